from .asynchronous.result import AsynchronousSearch
from .attractor import Attractor
from .basins import Basin, Landscape
from .exact_landscape import landscape
from .markov.result import AsynchronousLandscape, Fate
from .markov.steady_result import Stationary
from .markov.steady_state import stationary
from .orbit import Orbit
from .sampling import Sample, sample
from .search import Interrupted, Search, attractors, count_fixed_points
from .traps.api import trap_spaces
from .traps.result import TrapSpaces

__all__ = [
    "AsynchronousLandscape",
    "AsynchronousSearch",
    "Attractor",
    "Basin",
    "Fate",
    "Interrupted",
    "Landscape",
    "Orbit",
    "Sample",
    "Search",
    "Stationary",
    "TrapSpaces",
    "attractors",
    "count_fixed_points",
    "landscape",
    "sample",
    "stationary",
    "trap_spaces",
]
