from .counting import count_fixed_points
from .listing import attractors
from .result import Interrupted, Search

__all__ = ["Interrupted", "Search", "attractors", "count_fixed_points"]
