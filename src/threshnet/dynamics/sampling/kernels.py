"""The inner loops of a run.

A run keeps each neuron's excess, which is positive if its next update turns it on. A neuron that
changes adds its outgoing weights to the excesses or takes them away, so a run costs only what
moves. States are words, with neuron i in bit i % 64 of word i // 64.

Numba drops a branch on `argument is not None` when the argument is None. That is how one loop
serves dense and sparse weights, and both kinds of update, and compiles only what is used.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from threshnet.runtime.jit import kernel

Words = NDArray[np.uint64]
Integers = NDArray[np.int64]
Dense = NDArray[Any]  # a row for each source, padded to whole words
Sparse = tuple[Integers, NDArray[np.uint32], Integers]  # indptr by source, targets, weights
Schedule = tuple[Integers, Integers]  # the neurons in order, and where each block ends

LANES = 64
_ONE = np.uint64(1)

# Nothing here allocates, and counting references to the arrays would cost more than the work.
_loop = kernel(_nrt=False)


class Memory(NamedTuple):
    """What a run that is paused needs in order to go on, besides its state."""

    steps: Integers  # one number
    mark: Words  # Brent's method: the state after the last power of two, less one, of steps
    least: Words  # the least state since the mark


class Scratch(NamedTuple):
    """Working arrays."""

    excess: NDArray[Any]
    wanted: Words  # where the excess is positive; for dense weights only
    restless: Integers  # the neurons that an update would change
    places: Integers  # where each neuron is in `restless`, or -1


@_loop
def advance(
    dense: Dense | None,
    sparse: Sparse | None,
    schedule: Schedule | None,
    streams: Words | None,
    resting: NDArray[Any],
    states: Words,
    periods: Integers,
    max_steps: int,
    budget: int,
    memory: Memory,
    scratch: Scratch,
) -> int:
    """Finish runs until `budget` neurons have been updated, and return how many are finished.

    Updates follow the `schedule`, or are asynchronous, with one of `streams` for each run. A state
    becomes the least of its attractor, and its period stays 0 if it reached none.
    """
    size, steps = len(scratch.places), memory.steps[0]
    for run in range(len(states)):
        state = states[run]
        _load(dense, sparse, resting, state, scratch)
        while not periods[run] and steps < max_steps:
            if budget <= 0:
                memory.steps[0] = steps
                return run
            if schedule is not None:
                periods[run] = _step_in_order(
                    dense, sparse, schedule, state, steps, memory, scratch
                )
            if streams is not None:
                if dense is not None:
                    periods[run] = _wander_dense(dense, state, streams[run:], scratch)
                if sparse is not None:
                    periods[run] = _wander_sparse(sparse, state, streams[run:], scratch)
            steps, budget = steps + 1, budget - size
        steps = 0
    return len(states)


@_loop
def _load(
    dense: Dense | None,
    sparse: Sparse | None,
    resting: NDArray[Any],
    state: Words,
    scratch: Scratch,
) -> None:
    """Work out the excesses in `state`, from those when every neuron is off."""
    for neuron in range(len(resting)):
        scratch.excess[neuron] = resting[neuron]
    for word in range(len(state)):
        if dense is not None:
            scratch.wanted[word] = _add_lanes(scratch.excess, dense[0], word, 0)
    for word in range(len(state)):
        on = state[word]
        while on:
            _send(dense, sparse, word * LANES + _lowest(on), 1, scratch)
            on &= on - _ONE


@_loop
def _send(
    dense: Dense | None, sparse: Sparse | None, source: int, sign: int, scratch: Scratch
) -> None:
    """Tell the targets of `source` that it has turned on (+1) or off (-1)."""
    if dense is not None:
        for word in range(len(scratch.wanted)):
            scratch.wanted[word] = _add_lanes(scratch.excess, dense[np.uint64(source)], word, sign)
    if sparse is not None:
        indptr, targets, weights = sparse
        for k in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
            scratch.excess[targets[k]] += sign * weights[k]


@_loop
def _step_in_order(
    dense: Dense | None,
    sparse: Sparse | None,
    schedule: Schedule,
    state: Words,
    steps: int,
    memory: Memory,
    scratch: Scratch,
) -> int:
    """Make one pass of the schedule. Return the period if that closes a cycle, or else 0."""
    if not steps & (steps + 1):
        for word in range(len(state)):
            memory.mark[word] = memory.least[word] = state[word]
    order, ends = schedule
    start = changes = 0
    for end in ends:
        count = 0
        for k in range(np.uint64(start), np.uint64(end)):
            scratch.restless[np.uint64(count)] = order[k]
            count += _is_restless(state, order[k], scratch)
        for neuron in scratch.restless[:count]:
            _send(dense, sparse, neuron, _toggle(state, neuron), scratch)
        start, changes = end, changes + count
    if not changes:
        return 1
    if _compare(state, memory.mark):
        for word in range(len(state) if _compare(state, memory.least) < 0 else 0):
            memory.least[word] = state[word]
        return 0
    for word in range(len(state)):
        state[word] = memory.least[word]
    marked = 0
    while 2 * marked + 1 <= steps:
        marked = 2 * marked + 1
    return steps + 1 - marked


# Picking a neuron that is at rest changes nothing. So picking among the restless ones alone
# reaches each fixed point with the same probability as picking among all.


@_loop
def _wander_dense(dense: Dense, state: Words, stream: Words, scratch: Scratch) -> bool:
    """Make as many changes as there are neurons, or return True at a fixed point."""
    for _ in range(len(scratch.places)):
        count = 0
        for word in range(len(state)):
            count += _population(state[word] ^ scratch.wanted[word])
        if not count:
            return True
        neuron = _select(state, scratch.wanted, _draw(stream, count))
        _send(dense, None, neuron, _toggle(state, neuron), scratch)
    return False


@_loop
def _wander_sparse(sparse: Sparse, state: Words, stream: Words, scratch: Scratch) -> bool:
    """Like `_wander_dense`, with the restless neurons in a list."""
    indptr, targets, _ = sparse
    count = 0
    for neuron in range(len(scratch.places)):
        restless = _is_restless(state, neuron, scratch)
        scratch.restless[count], scratch.places[neuron] = neuron, count if restless else -1
        count += restless
    for _change in range(len(scratch.places)):
        if not count:
            return True
        neuron = scratch.restless[_draw(stream, count)]
        _send(None, sparse, neuron, _toggle(state, neuron), scratch)
        count = _enlist(state, neuron, count, scratch)
        for target in targets[indptr[neuron] : indptr[neuron + 1]]:
            count = _enlist(state, np.int64(target), count, scratch)
    return False


@_loop
def _enlist(state: Words, neuron: Any, count: int, scratch: Scratch) -> int:
    """Put a neuron on the list of the restless, or take it off. Return the new length."""
    place = scratch.places[np.uint64(neuron)]
    if _is_restless(state, neuron, scratch) == (place >= 0):
        return count
    if place < 0:
        scratch.restless[count], scratch.places[neuron] = neuron, count
        return count + 1
    last = scratch.restless[place] = scratch.restless[count - 1]
    scratch.places[last], scratch.places[neuron] = place, -1
    return count - 1


@_loop
def _is_restless(state: Words, neuron: int, scratch: Scratch) -> bool:
    on = state[np.uint64(neuron >> 6)] >> np.uint64(neuron & 63) & _ONE
    return bool((scratch.excess[np.uint64(neuron)] > 0) != (on != 0))


@_loop
def _toggle(state: Words, neuron: int) -> int:
    """Change a neuron, and return +1 if it is now on, or else -1."""
    word, bit = np.uint64(neuron >> 6), np.uint64(neuron & 63)
    state[word] ^= _ONE << bit
    return int(2 * np.int64(state[word] >> bit & _ONE) - 1)


@_loop
def _compare(first: Words, second: Words) -> int:
    """-1, 0 or +1 as the first state comes before the second as text, equals it, or follows."""
    for word in range(len(first)):
        differences = first[word] ^ second[word]
        if differences:
            return 1 if first[word] >> np.uint64(_lowest(differences)) & _ONE else -1
    return 0


@_loop
def _draw(stream: Words, count: int) -> int:
    """A random number below `count`, by SplitMix64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(np.int64(_mix(stream[0]) >> np.uint64(11)) * 2.0**-53 * count))


@_loop
def _mix(word: Any) -> Any:
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@_loop
def _lowest(word: Any) -> Any:
    return _population(~word & (word - _ONE))


@_loop
def _select(state: Words, wanted: Words, rank: int) -> Any:
    """The restless neuron that has `rank` others before it."""
    for word in range(len(state)):
        restless = state[word] ^ wanted[word]
        if rank < _population(restless):
            for _ in range(rank):
                restless &= restless - _ONE
            return word * LANES + _lowest(restless)
        rank -= _population(restless)
    return -1


@_loop
def find_first_equals(states: Words, table: Integers, firsts: Integers) -> None:
    """Note for each row the first that equals it. `table` is a power of two of -1s, with room."""
    for row in range(len(states)):
        digest = np.uint64(0)
        for word in states[row]:
            digest = _mix(digest ^ word)
        slot = np.int64(digest) & (len(table) - 1)
        while table[slot] >= 0 and _compare(states[table[slot]], states[row]):
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = row
        firsts[row] = table[slot]


@intrinsic  # type: ignore[untyped-decorator]
def _population(typing: Any, word: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@intrinsic  # type: ignore[untyped-decorator]
def _add_lanes(typing: Any, excess: Any, weights: Any, word: Any, sign: Any) -> Any:
    """Add `sign` times one word's worth of weights to the excesses; return which are positive."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def lanes(position: int) -> Any:
            array = signature.args[position]
            data = context.make_array(array)(context, builder, arguments[position]).data
            vector = ir.VectorType(ir.IntType(array.dtype.bitwidth), LANES)
            return builder.gep(builder.bitcast(data, vector.as_pointer()), [arguments[2]])

        before, change = (builder.load(lanes(position), align=1) for position in (0, 1))
        if change.type != before.type:
            change = builder.sext(change, before.type)
        zeros, factor = ir.Constant(before.type, None), arguments[3]
        factor = builder.insert_element(
            zeros, builder.trunc(factor, before.type.element), factor.type(0)
        )
        every = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        factors = builder.shuffle_vector(factor, zeros, every)
        after = builder.add(before, builder.mul(change, factors))
        builder.store(after, lanes(0), align=1)
        return builder.bitcast(builder.icmp_signed(">", after, zeros), ir.IntType(LANES))

    return types.uint64(excess, weights, types.int64, types.int64), generate
