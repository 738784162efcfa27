"""The account of which shards are done and what they found, and its checkpoint file."""

import hashlib
import os
import time
import zipfile
from pathlib import Path

import numpy as np

from threshnet.dynamics.sweep.engine import Tally, add_up
from threshnet.dynamics.sweep.plan import Plan
from threshnet.network import Network
from threshnet.runtime.arrays import Integers
from threshnet.runtime.files import atomic_write

_FORMAT = "threshnet checkpoint 1"
_LEAST_INTERVAL = 1.0  # seconds between saves
_WORK_A_SAVE = 50  # so that saving takes 2% of the time at most

# Shards with the tally of exactly those. One append adds both, so Ctrl-C cannot part them.
Entry = tuple[Integers, Tally]


class Ledger:
    """Adds up shards, and keeps the sum in a file if it is given one."""

    def __init__(self, net: Network, plan: Plan, path: str | os.PathLike[str] | None) -> None:
        layout = net.form.fingerprint, plan.neurons.tolist(), plan.swept, plan.shard_count
        self.identity = hashlib.sha256(repr(layout).encode()).hexdigest()
        self._plan, self._path = plan, None if path is None else Path(path)
        none = np.zeros(0, np.int64)
        self._entries: list[Entry] = [(none, Tally(none, none, none))]
        self._due = 0.0
        if self._path is not None and self._path.exists():
            self._entries = [self._load(self._path)]
        self.save()  # an unwritable place should fail now, and not after hours

    def missing(self) -> list[int]:
        """The shards that are still to do."""
        shards: list[int] = np.setdiff1d(np.arange(self._plan.shard_count), self._sum()[0]).tolist()
        return shards

    def add(self, shard: int, tally: Tally) -> None:
        """Count a shard that was missing."""
        self._entries.append((np.array([shard]), tally))
        if time.monotonic() >= self._due:
            self.save()

    def total(self) -> Tally:
        """The sum so far."""
        return self._sum()[1]

    def save(self) -> None:
        """Add up the entries, and replace the file, if there is one, in one step."""
        start = time.monotonic()
        shards, tally = self._sum()
        if self._path is not None:
            with atomic_write(self._path) as draft, draft.open("wb") as file:
                np.savez(
                    file, format=_FORMAT, network=self.identity, shards=shards, **tally._asdict()
                )
        now = time.monotonic()
        self._due = now + max(_LEAST_INTERVAL, _WORK_A_SAVE * (now - start))

    def _sum(self) -> Entry:
        if len(self._entries) > 1:
            shards, tallies = zip(*self._entries, strict=True)
            leaders, counts, depths = zip(*tallies, strict=True)
            distinct, which = np.unique(np.concatenate(leaders), return_inverse=True)
            sums = np.zeros(len(distinct), np.int64)
            np.add.at(sums, which, np.concatenate(counts))
            self._entries = [(np.concatenate(shards), Tally(distinct, sums, add_up(depths)))]
        return self._entries[0]

    def _load(self, path: Path) -> Entry:
        advice = "It was left as it is; name another file to start afresh."
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as saved:
                kind, network = str(saved["format"]), str(saved["network"])
                shards, tally = saved["shards"], Tally(*(saved[name] for name in Tally._fields))
        except PermissionError:
            raise
        except (zipfile.BadZipFile, KeyError, ValueError, EOFError, OSError, RuntimeError) as error:
            raise ValueError(
                f"{path} is not a checkpoint, or is damaged ({error}). {advice}"
            ) from None
        if kind != _FORMAT:
            raise ValueError(f"{path} has the format {kind!r}, not {_FORMAT!r}. {advice}")
        if network != self.identity:
            raise ValueError(
                f"{path} is the checkpoint of another network, or of other conventions. {advice}"
            )
        if not self._is_consistent(shards, tally):
            raise ValueError(f"{path} is damaged: its counts do not add up. {advice}")
        return shards, tally

    def _is_consistent(self, shards: Integers, tally: Tally) -> bool:
        plan = self._plan
        if not all(
            a.dtype == np.int64 and a.ndim == 1 and (a >= 0).all() for a in (shards, *tally)
        ):
            return False
        words = len(shards) * plan.blocks_a_shard << plan.block_bits
        return bool(
            len(np.unique(shards[shards < plan.shard_count])) == len(shards)
            and len(np.unique(tally.leaders)) == len(tally.counts) == len(tally.leaders)
            and tally.counts.sum() == tally.depths.sum() == words
        )
