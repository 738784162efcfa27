"""Memory for the tables that kernels read and write at random.

For a sweep of 20 nodes, getting the tables' pages from the system takes as long as the sweep.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64
_HUGE = 1 << 22  # NumPy asks for huge pages for arrays of at least this many bytes

# Once a block this large has been freed, glibc keeps smaller ones for the next sweep.
np.empty(_HUGE, np.uint8)


def empty_table(length: int, dtype: type[np.integer[Any]]) -> NDArray[Any]:
    """Zeros that start on a cache line, since vectors that straddle two are slow."""
    size = length * np.dtype(dtype).itemsize
    spare = (np.zeros if size >= _HUGE else np.empty)(size + _CACHE_LINE, np.uint8)
    if size < _HUGE:
        spare.fill(0)  # a page that is read before it is written faults twice
    start = -spare.__array_interface__["data"][0] % _CACHE_LINE
    return spare[start : start + size].view(dtype)
