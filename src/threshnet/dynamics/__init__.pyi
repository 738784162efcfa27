from .asynchronous.result import AsynchronousSearch
from .attractor import Attractor
from .basins import Basin, Landscape
from .orbit import Orbit
from .sampling import Sample, sample
from .search import Interrupted, Search, attractors, count_fixed_points
from .sweep import landscape

__all__ = [
    "AsynchronousSearch",
    "Attractor",
    "Basin",
    "Interrupted",
    "Landscape",
    "Orbit",
    "Sample",
    "Search",
    "attractors",
    "count_fixed_points",
    "landscape",
    "sample",
]
