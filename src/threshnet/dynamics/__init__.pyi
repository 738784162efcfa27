from .cycles import Attractor
from .orbit import Orbit
from .sampling import Sample, sample
from .search import Search, attractors, count_fixed_points
from .sweep import Basin, Landscape, landscape

__all__ = [
    "Attractor",
    "Basin",
    "Landscape",
    "Orbit",
    "Sample",
    "Search",
    "attractors",
    "count_fixed_points",
    "landscape",
    "sample",
]
