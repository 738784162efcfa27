from .counting import count_fixed_points
from .listing import attractors
from .result import Search

__all__ = ["Search", "attractors", "count_fixed_points"]
