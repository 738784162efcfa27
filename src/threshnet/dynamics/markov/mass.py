"""Probability mass on all states of some rules, and its flow under random moves.

Every move changes the parity of the number of active nodes. The mass therefore alternates between
the even and the odd states, and one half can be computed from the other in any order. A half needs
no bit for node 6, which follows from the parity: nodes 0 to 5 pick a lane, and the others a row.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.asynchronous.blocks import INNER_NODES, WORDS_A_BLOCK
from threshnet.dynamics.asynchronous.move_tables import MoveTables, empty_blocks, mask_at
from threshnet.dynamics.asynchronous.rules import Values
from threshnet.dynamics.markov.lanes import (
    LANE_BITS,
    LANES,
    add_divided,
    add_flipped,
    add_reversed,
    add_where,
    filled,
    load,
    store,
    weighted_norm,
    zero_lanes,
)
from threshnet.dynamics.simulation.words import population
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.jit import inlined, kernel
from threshnet.runtime.parallel import spread
from threshnet.runtime.work import Work

_ROW_SHIFT = LANE_BITS + 1
_ROWS_A_TURN = 1 << 12
_ODD_LANES = np.uint64(0x6996966996696996)
_ALL_LANES, _NO_LANES = ~np.uint64(0), np.uint64(0)
_ROUNDOFF = 2.0**-53


class _Arrays(NamedTuple):
    """The rows of the even half, followed by those of the odd half.

    Attributes
    ----------
    shares
        What a state will send along each of its moves. An absorbing state has its whole mass.
    degrees
        The number of moves of each state, which is 0 for an absorbing state.
    arrivals
        For each row and node, the lanes of the neighbouring row in which that node can move.
    moving
        The absolute mass of each row's transient states.
    """

    shares: Floats
    degrees: NDArray[np.uint8]
    arrivals: Words
    moving: Floats


def bytes_needed(size: int) -> int:
    """The memory that `Mass` takes for the states of so many nodes."""
    return (75 + size << size) // 8


class Mass:
    """Mass that starts evenly on a subcube, and stops in the `absorbing` set and in fixed points.

    If the rules and the start are `symmetric` under reversing all nodes, and the nodes are even in
    number, a state and its mirror image have the same parity. They then share one entry.

    Attributes
    ----------
    left
        The absolute mass of the transient states.
    roundoff
        A bound on the error that one step makes, as a share of the mass that it handles.
    """

    def __init__(
        self, tables: MoveTables, absorbing: Words, start: Values, symmetric: bool, work: Work
    ) -> None:
        size = len(tables.highest)
        self.folded = symmetric and size % 2 == 0 and size > INNER_NODES
        self.left, self.roundoff = 1.0, (size + 4) * _ROUNDOFF
        self._size, self._work = size, work
        self._rows = rows = 1 << size - self.folded - _ROW_SHIFT
        self._arrays = arrays = _Arrays(
            empty_blocks(2 * rows * LANES // WORDS_A_BLOCK).view(np.float64),
            np.empty(2 * rows * LANES, np.uint8),
            np.empty((2 * rows, size), np.uint64),
            np.empty(2 * rows),
        )
        self._source, self._sent_above = 1, np.inf
        bits, free = 1 << np.arange(len(start)), start == FREE
        subcube = ~int(bits @ free), int(bits @ (start == 1)), 0.5 ** int(free.sum())
        self._in_turns(functools.partial(_lay_out, tables, absorbing, arrays, *subcube))

    @property
    def even_shares(self) -> Floats:
        """The shares of the even states. After `advance` with a floor of 0 no others can move."""
        return self._arrays.shares[: self._rows * LANES]

    def places(self, numbers: Integers) -> Integers:
        """Where the states with these numbers have their entries."""
        if self.folded:
            numbers = np.minimum(numbers, numbers ^ (1 << self._size) - 1)
        halves = (np.bitwise_count(numbers) & 1).astype(np.int64)
        places: Integers = (halves * self._rows + (numbers >> _ROW_SHIFT)) * LANES + numbers % LANES
        return places

    def take(self, places: Integers) -> Floats:
        """Remove the mass of some absorbing states, and return it."""
        taken = self._arrays.shares[places]
        self._arrays.shares[places] = 0
        return taken

    def even_states(self) -> tuple[Integers, Floats]:
        """The numbers of the even states that have moving mass, and their masses."""
        places = self.even_shares.nonzero()[0]
        numbers = places // LANES << _ROW_SHIFT | places % LANES
        numbers |= (np.bitwise_count(numbers) & 1).astype(np.int64) << LANE_BITS
        masses = self.even_shares[places] * self._arrays.degrees[places]
        if self.folded:
            return np.concatenate((numbers, numbers ^ (1 << self._size) - 1)), np.tile(masses, 2)
        return numbers, masses

    def recount(self) -> None:
        """Take note of a change to `even_shares`."""
        self._in_turns(functools.partial(_recount, self._arrays))
        self.left = float(self._arrays.moving[: self._rows].sum()) * (1 + self.folded)

    def advance(self, rounds: int, floor: float) -> None:
        """Move the odd half and then the even half in turn, and end with the odd half.

        A row waits while its mass is at most `floor` times the mean. Most rows are soon that light.
        """
        moving = self._arrays.moving.reshape(2, -1)
        for _ in range(2 * rounds - (self._source == 1)):
            least = floor * float(moving[self._source].sum()) / self._rows if floor else 0.0
            options = self._source, least, self._sent_above
            self._in_turns(functools.partial(_step, self._arrays, *options))
            self._source, self._sent_above = 1 - self._source, least
        waiting = moving[1].sum(where=moving[1] <= self._sent_above)
        self.left = float(moving[0].sum() + waiting) * (1 + self.folded)

    def _in_turns(self, task: "functools.partial[None]") -> None:
        """Run a kernel on all rows of a half, in pieces if they are many."""
        work, rows = self._work, self._rows
        work.check()
        if rows <= _ROWS_A_TURN:
            task(0, rows)
            return
        turn = min(max(_ROWS_A_TURN, rows // (4 * work.threads)), 16 * _ROWS_A_TURN)
        turn = 1 << turn.bit_length() - 1
        starts = range(0, rows, turn)
        for _ in spread(
            lambda row: task(row, row + turn), starts, threads=work.threads, deadline=work.deadline
        ):
            work.check()


@kernel(_nrt=False)
def _lay_out(
    tables: MoveTables,
    absorbing: Words,
    arrays: _Arrays,
    fixed: int,
    values: int,
    mass: float,
    start: int,
    stop: int,
) -> None:
    """Fill some rows of both halves. A state gets `mass` if its `fixed` bits have the `values`."""
    rows, size = len(arrays.moving) // 2, arrays.arrivals.shape[1]
    starting_off = starting_on = _NO_LANES  # by the value of node 6
    for lane in range(LANES):
        conflicts = (lane ^ values) & fixed & LANES - 1
        starting_off |= np.uint64(not conflicts | values & LANES) << np.uint64(lane)
        starting_on |= np.uint64(not conflicts | fixed & ~values & LANES) << np.uint64(lane)
    for row in range(start, stop):
        block, word = divmod(2 * row, WORDS_A_BLOCK)
        low = tables.low_levels[block & (1 << tables.low_bits) - 1]
        high = tables.high_levels[block >> tables.low_bits]
        for half in range(2):
            # In these lanes the state has node 6 on, so it is in the second of two words of a set.
            on = ~_ODD_LANES if (population(np.uint64(row)) + half) & 1 else _ODD_LANES
            transient = ~(absorbing[2 * row] & ~on | absorbing[2 * row + 1] & on)
            degrees = filled(0.0)
            for node in range(size):
                at = WORDS_A_BLOCK * mask_at(tables, node, low[node] + high[node]) + word
                mask = tables.masks[at] & ~on | tables.masks[at + 1] & on
                if node >= INNER_NODES and row >> node - _ROW_SHIFT & 1:
                    mask = ~mask
                degrees = add_where(degrees, mask & transient, filled(1.0))
                arrays.arrivals[(1 - half) * rows + _neighbour(row, node, rows), node] = (
                    mask & transient
                )
            starting = starting_off & ~on | starting_on & on
            if (row ^ values >> _ROW_SHIFT) & fixed >> _ROW_SHIFT:
                starting = _NO_LANES
            masses = add_where(filled(0.0), starting, filled(mass))
            store(arrays.degrees, half * rows + row, degrees)
            _put(arrays, half * rows + row, add_divided(filled(0.0), masses, degrees))


@inlined
def _neighbour(row: int, node: int, rows: int) -> int:
    """The row that a move of a node leads to. Past the rows, that is the mirror image's."""
    return row ^ min(1 << node >> _ROW_SHIFT, rows - 1)


@inlined
def _put(arrays: _Arrays, row: int, shares: Any) -> None:
    store(arrays.shares, row, shares)
    arrays.moving[row] = weighted_norm(shares, load(arrays.degrees, row))


@kernel(_nrt=False)
def _recount(arrays: _Arrays, start: int, stop: int) -> None:
    for row in range(start, stop):
        _put(arrays, row, load(arrays.shares, row))


@kernel(_nrt=False)
def _step(
    arrays: _Arrays, source: int, least: float, sent_above: float, start: int, stop: int
) -> None:
    """Let some rows gather what the rows of the `source` half send, which are those above `least`.

    The gathering rows still hold what they sent in the last step, if they were above `sent_above`.
    """
    shares, moving = arrays.shares, arrays.moving
    rows, size = len(moving) // 2, arrays.arrivals.shape[1]
    outer = size - (1 << size - _ROW_SHIFT > rows)
    for row in range(start, stop):
        target, opposite = (1 - source) * rows + row, source * rows + row
        masks, gathered = arrays.arrivals[target], filled(0.0)
        changed = moving[np.uint64(opposite)] > least
        if changed:
            sent = load(shares, opposite)
            gathered = add_flipped(add_where(gathered, masks[LANE_BITS], sent), masks, sent)
        for node in range(_ROW_SHIFT, outer):
            other, mask = opposite ^ 1 << node - _ROW_SHIFT, masks[np.uint64(node)]
            if (mask != 0) & (moving[np.uint64(other)] > least):
                gathered, changed = add_where(gathered, mask, load(shares, other)), True
        if outer < size and moving[np.uint64(opposite ^ rows - 1)] > least:
            gathered = add_reversed(gathered, masks[outer], load(shares, opposite ^ rows - 1))
            changed = True
        has_sent = moving[np.uint64(target)] > sent_above
        if changed or has_sent:
            degrees = load(arrays.degrees, target)
            staying = zero_lanes(degrees) if has_sent else _ALL_LANES
            kept = add_where(filled(0.0), staying, load(shares, target))
            _put(arrays, target, add_divided(kept, gathered, degrees))
