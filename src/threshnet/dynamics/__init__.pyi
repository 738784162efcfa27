from .cycles import Attractor
from .sampling import Sample, sample
from .search import Search, attractors, count_fixed_points
from .sweep import Basin, Landscape, landscape

__all__ = [
    "Attractor",
    "Basin",
    "Landscape",
    "Sample",
    "Search",
    "attractors",
    "count_fixed_points",
    "landscape",
    "sample",
]
