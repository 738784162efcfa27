"""Asking for memory before taking it, since the system kills a process that takes too much."""

import contextlib
import gc
from collections.abc import Iterator

from threshnet.errors import TooLarge
from threshnet.runtime.control_groups import memory_left

_ALWAYS_FITS = 1 << 26  # bytes; asking about less would cost more time than it is worth


def available_memory() -> int:
    """The bytes of memory that this process can still take."""
    import psutil

    room = [psutil.virtual_memory().available, *memory_left()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - process.memory_info().vms)
    return max(0, min(room))


def require_memory(size: int, purpose: str) -> None:
    """Raise `TooLarge` unless `size` more bytes fit. `purpose` starts the message's sentence."""
    if size > _ALWAYS_FITS and size > (room := available_memory()):
        raise TooLarge(
            f"{purpose} needs {size / 2**30:.3g} GiB of memory, and {room / 2**30:.3g} GiB is free."
        )


@contextlib.contextmanager
def without_collection() -> Iterator[None]:
    """Pause the search for garbage, which would visit many new, live objects again and again."""
    with contextlib.ExitStack() as cleanup:
        if gc.isenabled():
            cleanup.callback(gc.enable)
            gc.disable()
        yield
