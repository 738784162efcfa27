"""Selectors: small networks that have a fixed point for each of some items, and no other attractor.

Each item has some labels, and every label must be a threshold function of the item's fixed point. A
counter can then read from the selector at which length it is to be cut.
"""

import bisect
import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Integers, Spins
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cube import (
    bits_for,
    digits_of,
    first_equal,
    serials,
    spins,
    with_ones,
)

_MOST_ITEMS = 2**16  # for a cascade
_MOST_TRIES = 100
_WORK_FOR_TRIES = 10**7  # after which no further cascade is started
_SINGLE_POINTS = 16  # that are tried one by one for a helper


class Selector(NamedTuple):
    """Each item's fixed point, the weights, and a row of weights for each label."""

    codes: Spins
    weights: Integers
    readout: Integers


def one_for_each_kind(labels: Spins) -> Selector:
    """Give a node to each kind of item but the first, and number the items of a kind in binary."""
    firsts, kinds, counts = np.unique(first_equal(labels), return_inverse=True, return_counts=True)
    flags, digits = len(firsts) - 1, bits_for(int(counts.max()))

    def by_kind(values: Integers) -> Integers:
        """Rows whose fields are `values[k]` for kind k. The values must have one parity."""
        halves = (values[1:] - values[0]).T // 2
        unread = np.zeros((len(halves), digits), np.int64)
        return np.column_stack([halves, unread, values[0] + halves.sum(axis=1)])

    # A flag stays on only while it is alone.
    alone = np.zeros((flags, flags + digits + 1), np.int64)
    alone[:, :flags], alone[:, -1] = 2 * np.eye(flags, dtype=np.int64) - 1, 1 - flags
    # A digit stays on only while the number is below the count of its kind.
    below = by_kind(np.repeat(2 * counts[:, None] - 2 ** (digits + 1), digits, axis=1))
    below[:, flags:-1] = 2**digits * np.eye(digits, dtype=np.int64) - 2 ** np.arange(digits)
    flagged = spins(kinds[:, None] == np.arange(1, len(firsts)))
    codes = np.hstack([flagged, digits_of(serials(kinds))])
    return Selector(codes, np.vstack([alone, below]), by_kind(labels[firsts].astype(np.int64)))


def cascade(
    labels: Spins, limit: int, fitter: Fitter, *, leading: Spins | None = None
) -> Selector | None:
    """The smallest cascade found that has fewer than `limit` nodes, or None.

    In a cascade each node reads only itself and earlier nodes, which either force its value or let
    it keep it. So the nodes settle one after another. If `leading` gives a value for each item,
    node 0 takes that value.
    """
    best, random, enough = None, np.random.default_rng(0), fitter.work + _WORK_FOR_TRIES
    with contextlib.suppress(Undecided):
        for turn in range(_MOST_TRIES if len(labels) <= _MOST_ITEMS else 0):
            shuffled = turn > 1
            if limit <= bits_for(len(labels)) or (shuffled and fitter.work > enough):
                break
            nodes = _Cascade(labels, limit, fitter)
            if leading is not None:
                nodes.add(leading)
            # Labels first suits many kinds of item, and numbers first many items of few kinds.
            if turn % 2:
                nodes.number(_ranks(labels, random if shuffled else None))
            order = (random.permutation if shuffled else np.arange)(labels.shape[1])
            if found := nodes.completed(order[::-1].tolist()):
                best, limit = found, len(found.weights)
    return best


def _ranks(labels: Spins, random: np.random.Generator | None) -> Integers:
    """A number for each item, such that the items of one kind come in a row."""
    kinds = first_equal(labels)
    keys = kinds if random is None else random.permutation(len(kinds))[kinds]
    return np.argsort(np.argsort(keys, kind="stable"))


class _Cascade:
    """A cascade that grows node by node, until it is complete or has `limit` nodes."""

    def __init__(self, labels: Spins, limit: int, fitter: Fitter) -> None:
        self.labels, self.limit, self.fitter = labels, limit, fitter
        self.codes = labels[:, :0]
        self.rows: list[Integers] = []

    @property
    def has_room(self) -> bool:
        """Whether another node may be added."""
        return len(self.rows) + 1 < self.limit

    def completed(self, unread: list[int]) -> Selector | None:
        """Add nodes until each label can be read and each item has its own code."""
        labels, readout = self.labels, {}
        while True:
            for label in unread:
                if (row := self.fitter.row(self.codes, labels[:, label])) is not None:
                    readout[label] = row
            if not (unread := [label for label in unread if label not in readout]):
                break
            added = any(self.add(labels[:, label]) for label in unread)
            if not (added or self._add_with_helpers(labels[:, unread[0]])):
                return None
        self.number(np.arange(len(labels)))
        size = len(self.rows)
        if size >= self.limit or serials(first_equal(self.codes)).any():
            return None
        rows = np.zeros((size + len(readout), size + 1), np.int64)
        for place, row in enumerate([*self.rows, *map(readout.get, range(len(readout)))]):
            assert row is not None
            rows[place, : len(row) - 1], rows[place, -1] = row[:-1], row[-1]
        return Selector(self.codes, rows[:size], rows[size:])

    def number(self, ranks: Integers) -> None:
        """Tell apart the items that share a code, by numbering them in binary in this order."""
        order, numbers = np.argsort(ranks), np.empty(len(ranks), np.int64)
        numbers[order] = serials(first_equal(self.codes)[order])
        for digit in digits_of(numbers).T[::-1]:
            if not self._add_with_helpers(digit):
                return

    def add(self, values: Spins) -> bool:
        """Add a node that has these values, if a threshold function can force or keep them."""
        if not self.has_room:
            return False
        may_be_on, may_be_off = self._allowed(values)
        own = spins(np.repeat([True, False], len(values)))
        points = np.column_stack([np.tile(self.codes, (2, 1)), own])
        row = self.fitter.row(points, spins(np.concatenate([may_be_on, ~may_be_off])))
        if row is not None:
            self.rows.append(row)
            self.codes = np.column_stack([self.codes, values])
        return row is not None

    def _allowed(self, values: Spins) -> tuple[Bits, Bits]:
        """For each item, whether some item with the same code has the value on, and off."""
        groups = first_equal(self.codes)
        return np.isin(groups, groups[values > 0]), np.isin(groups, groups[values < 0])

    def _add_with_helpers(self, values: Spins) -> bool:
        """Add a node, after as many helpers as it needs.

        A helper is on for some codes that force one value, and off for all others that no helper
        covers yet. Large enough weights from the helpers thus always give the node its values.
        """
        may_be_on, may_be_off = self._allowed(values)
        left = np.unique(first_equal(self.codes))
        while not self.add(values):
            sides = [side[left] for side in (~may_be_off, ~may_be_on) if side[left].any()]
            if not (self.has_room and sides):
                return False
            cuts = (row for side in sides for row in self._cuts(self.codes[left], side))
            row = max(cuts, key=lambda row: (with_ones(self.codes[left]) @ row > 0).sum())
            helper = spins(with_ones(self.codes) @ row > 0)
            if not self.add(helper):
                return False
            left = left[helper[left] < 0]
        return True

    def _cuts(self, points: Spins, allowed: Bits) -> Iterator[Integers]:
        """Rows that are on for ever more of the `allowed` points, and off for all other points."""

        def cut(chosen: list[int]) -> Integers | None:
            kept = np.concatenate([chosen, np.flatnonzero(~allowed)])
            return self.fitter.row(points[kept], spins(allowed[kept]))

        # The points that a least-squares fit puts farthest on the allowed side are the easiest.
        real = with_ones(points).astype(np.float64)
        order = np.argsort(-(real @ np.linalg.lstsq(real, spins(allowed))[0]).round(9))
        easiest = order[allowed[order]].tolist()
        counts = range(2, len(easiest) + 1)
        count = 1 + bisect.bisect(counts, False, key=lambda k: cut(easiest[:k]) is None)
        chosen = easiest[: count - 1]
        for point in easiest[count - 1 : count + _SINGLE_POINTS]:
            if (row := cut([*chosen, point])) is not None:
                chosen.append(point)
                yield row
