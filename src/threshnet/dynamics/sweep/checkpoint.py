"""The record of which shards are done and what they found, and its file."""

import hashlib
import os
import time
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from threshnet.dynamics.sweep.engine import BasinCounts, add_up
from threshnet.dynamics.sweep.layout import Layout
from threshnet.dynamics.sweep.layout_version_1 import layout_version_1
from threshnet.network import Network
from threshnet.runtime.arrays import Integers
from threshnet.runtime.files import atomic_write

_FORMAT, _FORMAT_1 = "threshnet checkpoint 2", "threshnet checkpoint 1"
_STORED_COUNTS = "leaders", "counts", "depths"  # the names of the fields of `BasinCounts` in a file
_ADVICE = "It was left as it is; name another file to start afresh."
_LEAST_INTERVAL = 1.0  # seconds between saves
_WORK_PER_SAVE = 50  # so that saving takes 2% of the time at most

# Some shards and their counts. One append adds both, so Ctrl-C cannot separate them.
Entry = tuple[Integers, BasinCounts]


def _sweep_digest(net: Network, layout: Layout) -> str:
    """A digest that is the same for two sweeps only if their shards can be added up."""
    return _digest(net.form.fingerprint, layout.nodes.tolist(), *map(int, layout[1:]))


class Checkpoint:
    """Adds up the counts of shards, and keeps the sum in a file if it is given a path.

    If the file exists, its layout replaces the one that is given.
    """

    def __init__(self, net: Network, layout: Layout, path: str | os.PathLike[str] | None) -> None:
        self._path = None if path is None else Path(path)
        none = np.zeros(0, np.int64)
        entry = none, BasinCounts(none, none, none)
        if self._path is not None and self._path.exists():
            layout, entry = _load(net, self._path)
        self.layout, self.digest = layout, _sweep_digest(net, layout)
        self._entries: list[Entry] = [entry]
        self._due = 0.0
        self.save()  # an unwritable place should fail now, and not after hours

    def missing(self) -> list[int]:
        """The shards that are still to do."""
        every_shard = np.arange(self.layout.shard_count)
        shards: list[int] = np.setdiff1d(every_shard, self._sum()[0]).tolist()
        return shards

    def add(self, shard: int, counts: BasinCounts) -> None:
        """Count a shard that was missing."""
        self._entries.append((np.array([shard]), counts))
        if time.monotonic() >= self._due:
            self.save()

    def total(self) -> BasinCounts:
        """The sum over the shards that are done."""
        return self._sum()[1]

    def save(self) -> None:
        """Add up the entries, and replace the file, if there is one, in one step."""
        start = time.monotonic()
        shards, counts = self._sum()
        if self._path is not None:
            arrays: dict[str, Any] = self.layout._asdict()
            arrays.update(zip(_STORED_COUNTS, counts, strict=True))
            with atomic_write(self._path) as draft, draft.open("wb") as file:
                np.savez(file, format=_FORMAT, network=self.digest, shards=shards, **arrays)
        now = time.monotonic()
        self._due = now + max(_LEAST_INTERVAL, _WORK_PER_SAVE * (now - start))

    def _sum(self) -> Entry:
        if len(self._entries) > 1:
            shards, counts = zip(*self._entries, strict=True)
            representatives, basins, depths = zip(*counts, strict=True)
            distinct, which = np.unique(np.concatenate(representatives), return_inverse=True)
            sums = np.zeros(len(distinct), np.int64)
            np.add.at(sums, which, np.concatenate(basins))
            self._entries = [(np.concatenate(shards), BasinCounts(distinct, sums, add_up(depths)))]
        return self._entries[0]


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _load(net: Network, path: Path) -> tuple[Layout, Entry]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as saved:
            kind = str(saved["format"])
            if kind in (_FORMAT, _FORMAT_1):
                layout, digest = _layout_and_digest(net, saved)
                same_network = digest == str(saved["network"])
                shards, counts = (
                    saved["shards"],
                    BasinCounts(*map(saved.__getitem__, _STORED_COUNTS)),
                )
    except PermissionError:
        raise
    except (
        zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, OSError, RuntimeError
    ) as error:  # fmt: skip
        raise ValueError(
            f"{path} is not a checkpoint, or is damaged ({error}). {_ADVICE}"
        ) from None
    if kind not in (_FORMAT, _FORMAT_1):
        raise ValueError(
            f"{path} has the format {kind!r}, and this version of threshnet reads formats up to "
            f"{_FORMAT!r}. {_ADVICE}"
        )
    # The digest does not tell a held node from a constant one that no node reads.
    if not (same_network and np.array_equal(np.sort(layout.nodes), net.free)):
        raise ValueError(
            f"{path} is the checkpoint of another network, or of other conventions. {_ADVICE}"
        )
    if not _is_consistent(layout, shards, counts):
        raise ValueError(f"{path} is damaged: its counts do not add up. {_ADVICE}")
    return layout, (shards, counts)


def _layout_and_digest(net: Network, saved: Any) -> tuple[Layout, str]:
    """The layout of a file, and the digest that the file has if it belongs to the network."""
    if str(saved["format"]) == _FORMAT_1:
        layout = layout_version_1(net)
        parts = net.form.fingerprint, layout.nodes.tolist(), layout.swept, layout.shard_count
        return layout, _digest(*parts)
    nodes, swept, mirrored, shard_bits = (saved[name] for name in Layout._fields)
    layout = Layout(nodes.astype(np.int64), int(swept), bool(mirrored), int(shard_bits))
    return layout, _sweep_digest(net, layout)


def _is_consistent(layout: Layout, shards: Integers, counts: BasinCounts) -> bool:
    if not all(a.dtype == np.int64 and a.ndim == 1 and (a >= 0).all() for a in (shards, *counts)):
        return False
    representatives, basins, depths = counts
    return bool(
        len(np.unique(shards[shards < layout.shard_count])) == len(shards)
        and len(np.unique(representatives)) == len(basins) == len(representatives)
        and basins.sum() == depths.sum() == len(shards) << layout.shard_bits
    )
