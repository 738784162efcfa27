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
from .time_courses.api import simulate
from .time_courses.result import TimeCourse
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
    "TimeCourse",
    "TrapSpaces",
    "attractors",
    "count_fixed_points",
    "landscape",
    "sample",
    "simulate",
    "stationary",
    "trap_spaces",
]
