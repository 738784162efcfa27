"""Asynchronous moves among listed states as a sparse matrix, and the fates of all those states."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.dynamics.asynchronous.bit_sets import Closure, StateSpace
from threshnet.dynamics.asynchronous.rules import Rules
from threshnet.dynamics.asynchronous.walks import Run, all_nodes, flip, place
from threshnet.dynamics.markov import elimination, iteration
from threshnet.dynamics.markov.iteration import Chain
from threshnet.dynamics.simulation.words import ONE
from threshnet.errors import TooLarge, Undecided
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.jit import inlined, kernel, signed
from threshnet.runtime.memory import require_memory
from threshnet.runtime.work import Work

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_STATES = 1 << 22
"""The most states that are listed."""

_STATES_A_TURN = 1 << 16


def require_room(count: int, size: int, most: int = MOST_STATES) -> None:
    """Raise `TooLarge` unless the chain on so many states of `size` nodes can be solved."""
    if count > most:
        raise TooLarge(f"{count:,} states are too many to list; the limit is {most:,}.")
    each = 8 * iteration.VECTORS + 16 * min(size, count.bit_length())
    require_memory(count * each, f"The moves among {count:,} states")


def chain_of(rules: Rules, states: Words, work: Work) -> Chain:
    """The moves among states that no move leaves. The states ascend, by their last word first."""
    from scipy.sparse import csr_array

    run, nodes = Run.of(rules), all_nodes(rules)
    place(rules, run, states[0])
    starts, targets = np.zeros(len(states) + 1, np.int32), []
    turn = 1 + 32 * _STATES_A_TURN // len(rules.bias)
    for first in range(0, len(states), turn):
        work.check()
        last = min(first + turn, len(states))
        found = np.empty((last - first) * rules.size, np.int32)
        _list_moves(rules, run, nodes, states, first, last, starts, found)
        targets.append(found[: starts[last] - starts[first]].copy())
    rates = csr_array((np.ones(starts[-1]), np.concatenate(targets), starts), (len(states),) * 2)
    return Chain(rates, np.diff(starts).astype(np.float64))


def fates_by_listing(
    rules: Rules,
    space: StateSpace,
    starts: Integers,
    members: Integers,
    tolerance: float,
    work: Work,
    most_states: int = MOST_STATES,
) -> tuple["csr_array", float]:
    """The chance that each start ends in the attractor of each member, all given by their numbers.

    Every attractor has one member. The second result bounds the sum of the errors in any row.
    """
    from scipy.sparse import csgraph, csr_array

    reached = Closure(space, forward=True)
    reached.add(starts)
    reached.close()
    require_room(reached.count, rules.size, most_states)
    numbers = reached.numbers()
    chain = chain_of(rules, numbers.view(np.uint64)[:, None], work)
    met = reached.holds(members).nonzero()[0]
    homes, rows = numbers.searchsorted(members[met]), numbers.searchsorted(starts)

    # Attractors that no moves connect, as with other values of the inputs, can share a column.
    regions, classes = (
        csgraph.connected_components(chain.rates, connection=kind)[1] for kind in ("weak", "strong")
    )
    order = np.argsort(regions[homes], kind="stable")
    met, homes = met[order], homes[order]
    firsts = regions[homes].searchsorted(np.arange(regions.max() + 1))
    columns = np.full(len(numbers), -1)
    columns[classes[homes]] = np.arange(len(met)) - firsts[regions[homes]]
    chances, error = _ends(chain, columns[classes], rows, tolerance, work)
    start, column = (chances > 0).nonzero()
    attractor = met[firsts[regions[rows[start]]] + column]
    shape = len(starts), len(members)
    return csr_array((chances[start, column].clip(0, 1), (start, attractor)), shape), error


def _ends(
    chain: Chain, labels: Integers, rows: Integers, tolerance: float, work: Work
) -> tuple[Floats, float]:
    """The chance that some rows end among the states of each label. Transient states have -1."""
    count, transient = labels.max() + 1, int((labels < 0).sum())
    require_memory(8 * len(rows) * int(count), f"The fates of {len(rows):,} starts")
    if count == 1:
        return np.ones((len(rows), 1)), 0.0
    if transient > elimination.FEW_STATES:
        try:
            return _ends_by_iteration(chain, labels, rows, tolerance, work)
        except Undecided:
            if transient > elimination.MOST_STATES or work.deadline.expired:
                raise
    return _ends_by_elimination(chain, labels, rows, work), elimination.ERROR


def _ends_by_elimination(chain: Chain, labels: Integers, rows: Integers, work: Work) -> Floats:
    transient, count = (labels < 0).nonzero()[0], labels.max() + 1
    chances: Floats = 1.0 * (labels[rows, None] == np.arange(count))
    if len(transient):
        elimination.require_room(len(transient), len(transient) + int(count))
        columns = np.where(labels < 0, np.cumsum(labels < 0) - 1, len(transient) + labels)
        moves, rates = chain.rates[transient].tocoo(), np.zeros((len(transient), columns.max() + 1))
        np.add.at(rates, (moves.row, columns[moves.col]), 1)
        moving = labels[rows] < 0
        chances[moving] = elimination.exit_chances(rates, work)[columns[rows[moving]]]
    return chances


def _ends_by_iteration(
    chain: Chain, labels: Integers, rows: Integers, tolerance: float, work: Work
) -> tuple[Floats, float]:
    stops, count = labels >= 0, labels.max() + 1
    longest = iteration.longest_times(chain, stops, work.part(0, count + 1))[rows].max(initial=1)
    chances, error = np.empty((len(rows), count)), 0.0
    for label in range(count):
        inside, allowed = labels == label, tolerance / longest / count
        found, residual = iteration.solve(
            chain,
            stops,
            chain.rates @ (1.0 * inside),
            np.max,
            allowed,
            work.part(label + 1, count + 1),
        )
        if not residual <= allowed:
            raise Undecided(iteration.TOO_SLOW)
        chances[:, label], error = (found + inside)[rows], error + residual * longest
    return chances, error


@kernel(_nrt=False)
def _list_moves(
    rules: Rules,
    run: Run,
    nodes: Words,
    states: Words,
    first: int,
    last: int,
    starts: Any,
    targets: Any,
) -> None:
    """Fill in the compressed rows from `first` to `last`. `targets` begins with row `first`."""
    count = 0
    for row in range(first, last):
        for word in range(len(nodes)):  # neighbours in the list differ in few nodes
            apart = (run.state[word] ^ states[row, word]) & nodes[word]
            while apart:
                flip(rules, run, 64 * word + signed(trailing_zeros(apart)))
                apart &= apart - ONE
        for word in range(len(nodes)):
            unstable = (run.state[word] ^ run.wanted[word]) & nodes[word]
            while unstable:
                targets[count] = _position(states, row, word, unstable & ~(unstable - ONE))
                count, unstable = count + 1, unstable & unstable - ONE
        starts[row + 1] = starts[first] + count


@inlined
def _position(states: Words, row: int, word: int, bit: int) -> int:
    """The row that differs from a given row in one bit of one word."""
    low, high = 0, len(states)
    if word == 0:  # the rows are distinct numbers, so the one sought is at most `bit` rows away
        reach = signed(bit) if bit < np.uint64(high) else high
        low, high = max(row - reach, 0), min(row + reach + 1, high)
    while high - low > 1:
        middle, at = (low + high) >> 1, states.shape[1] - 1
        while True:
            wanted = states[row, at] ^ bit if at == word else states[row, at]
            if not at or states[middle, at] != wanted:
                break
            at -= 1
        above = states[middle, at] > wanted
        low, high = low if above else middle, middle if above else high
    return low
