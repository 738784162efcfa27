"""The limits of a container or batch job, which Linux keeps in control groups (cgroups)."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MEMBERSHIP, _MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_NO_LIMIT = OSError, ValueError, KeyError  # a file or entry is missing, or says "max"


def cpu_limits() -> list[int]:
    """Each CPU quota that binds this process, rounded up to whole cores."""
    limits = []
    for version, folder in _groups("cpu"):
        files = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with contextlib.suppress(*_NO_LIMIT):
            quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
            if quota > 0:
                limits.append(math.ceil(quota / period))
    return limits


def memory_left() -> list[int]:
    """The bytes that are left under each memory limit that binds this process."""
    left = []
    for version, folder in _groups("memory"):
        limit, used = (
            ("memory.max", "anon") if version == 2 else ("memory.limit_in_bytes", "total_rss")
        )
        with contextlib.suppress(*_NO_LIMIT):
            usage = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            left.append(int((folder / limit).read_text()) - int(usage[used]))
    return left


def _groups(controller: str) -> Iterator[tuple[int, Path]]:
    """The version and folder of this process's group, and of each group that contains it.

    A container may see its own group at the top of the mount, and no folder for the levels below.
    """
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            version, mount = (1, _MOUNT / controller) if controllers else (2, _MOUNT)
            group = PurePosixPath(name.lstrip("/"))
            yield from ((version, mount / level) for level in (group, *group.parents))
