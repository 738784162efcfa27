"""Asking for memory before taking it, since the system kills a process that takes too much."""

import contextlib
from pathlib import Path

from threshnet.errors import TooLarge

_TRIFLE = 1 << 26  # bytes that are not worth the question
# A container's or batch job's own limit and use, under versions 2 and 1 of Linux control groups.
_CONTROL_FILES = {
    "": ("memory.max", "anon"),
    "memory": ("memory.limit_in_bytes", "total_rss"),
}


def available_memory() -> int:
    """Bytes that this process can still take."""
    import psutil

    room = [psutil.virtual_memory().available, *_control_group_room()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - process.memory_info().vms)
    return max(0, min(room))


def require_memory(size: int, purpose: str) -> None:
    """Raise `TooLarge` unless `size` more bytes fit. `purpose` starts the message's sentence."""
    if size > _TRIFLE and size > (room := available_memory()):
        raise TooLarge(
            f"{purpose} needs {size / 2**30:.3g} GiB of memory, and {room / 2**30:.3g} GiB is free."
        )


def _control_group_room() -> list[int]:
    """What is left under each limit that binds this process, which psutil does not see."""
    membership, room = Path("/proc/self/cgroup"), []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _CONTROL_FILES:
            continue
        limit_file, used = _CONTROL_FILES[controller]
        for level in (Path(group), *Path(group).parents):
            folder = Path(f"/sys/fs/cgroup/{controller}{level}")
            with contextlib.suppress(OSError, ValueError, KeyError):  # no limit at this level
                usage = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                room.append(int((folder / limit_file).read_text()) - int(usage[used]))
    return room
