"""Stepping states of a network of any size, exactly."""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import from_words, to_words
from threshnet.runtime.interpretation import give_meaning
from threshnet.runtime.intrinsics import in_every_lane
from threshnet.runtime.jit import inlined, intrinsic, kernel
from threshnet.runtime.parallel import spread

Bytes = NDArray[np.uint8]  # booleans as numbers, which the compiler does not turn into branches
Spins = NDArray[np.int8]
# An integer form's indptr, sources, weights and bias.
Rows = tuple[Integers, NDArray[np.int32], Integers, Integers]
# The neurons in the order of the schedule, and where each block ends among them.
Schedule = tuple[Integers, Integers]

_ONE = np.uint64(1)
_LANES = 64  # states that are stepped together, one to each bit of a word
_FEW = 3  # so few states go faster one by one
_ROWS_A_RUN, _WEIGHTS_A_RUN = 128, 2048  # short rows that are added up as one
_WEIGHTS_A_CALL = 1 << 24  # the work of one kernel call, during which Ctrl-C has to wait
_PRODUCTS_A_CALL = 1 << 32  # likewise for BLAS


class Stepper:
    """Steps an integer form by matrix products if it is dense, and by its rows otherwise."""

    def __init__(self, rows: Rows, schedule: Schedule) -> None:
        self._rows, self._schedule = rows, schedule
        (_, _, weights, bias), (_, ends) = rows, schedule
        self._size, self._cost = len(bias), len(weights) + len(bias)
        dense = self._size >= 64 and 8 * len(weights) > self._size**2
        self._by_products = dense and len(ends) == 1

    def step(self, states: Bits, times: int) -> Bits:
        """Where each row of `states` is after `times` steps."""
        states = np.array(states, order="C")
        if self._by_products:
            batch = max(1, _PRODUCTS_A_CALL // self._size**2)
            for start in range(0, len(states), batch):
                self._step_by_products(states[start : start + batch], times)
            return states

        stride = max(1, min(times, _WEIGHTS_A_CALL // self._cost))
        batch = _LANES * max(1, _WEIGHTS_A_CALL // 4 // (stride * self._cost))
        parts = [states[start : start + batch] for start in range(0, len(states), batch)]
        for done in range(0, times, stride):
            work = functools.partial(self._step_by_rows, times=min(stride, times - done))
            for _ in spread(work, parts):
                pass
        return states

    def orbit(self, state: Bits, length: int) -> Bits:
        """The `length` states that follow `state`."""
        orbit = np.empty((length, self._size), np.bool_)
        stride = 1 if self._by_products else max(1, _WEIGHTS_A_CALL // self._cost)
        for start in range(0, length, stride):
            part = orbit[start : start + stride]
            part[0] = orbit[start - 1] if start else state
            if self._by_products:
                self._step_by_products(part, 1)
            else:
                self._step_singly(part, 1, chain=True)
        return orbit

    def _step_by_rows(self, states: Bits, times: int) -> None:
        if len(states) <= _FEW:
            self._step_singly(states, times, chain=False)
        else:
            _step_in_lanes(self._rows, self._schedule, states.view(np.uint8), times)

    def _step_singly(self, states: Bits, times: int, *, chain: bool) -> None:
        spins, fresh = np.empty(self._size, np.int8), np.empty(self._size, np.int8)
        scratch = spins, fresh, np.empty(_WEIGHTS_A_RUN, np.int64)
        _step_each(self._rows, self._schedule, *scratch, states.view(np.uint8), times, chain)

    def _step_by_products(self, states: Bits, times: int) -> None:
        matrix, limits = self._rounded
        ones = states.astype(np.float32)
        sums = np.empty_like(ones)
        for _ in range(times):
            np.matmul(ones, matrix.T, out=sums)
            _decide(self._rows, limits, sums, ones)
            ones, sums = sums, ones
        np.greater(ones, 0, out=states)

    @functools.cached_property
    def _rounded(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        matrix = np.zeros((self._size, self._size), np.float32)
        limits = np.empty((2, self._size), np.float32)
        round_rows(self._rows, 1 << 23, 1 << 23, matrix, limits)  # float32 adds these exactly
        return matrix, limits


@inlined
def turns_on(rows: Rows, neuron: int, state: NDArray[Any]) -> bool:
    """Whether an update turns a node on, in a state of zeros and ones."""
    return bool(field_of(rows, neuron, state) > 0)


@inlined
def field_of(rows: tuple[Any, ...], neuron: int, state: NDArray[Any]) -> Any:
    """A node's field in a state of zeros and ones, from the rows of an integer or a real form."""
    indptr, sources, weights, bias = rows
    field = bias[neuron]
    for k in range(np.uint64(indptr[neuron]), np.uint64(indptr[neuron + 1])):
        field += weights[k] * (2 * np.int64(state[np.uint32(sources[k])]) - 1)
    return field


@kernel(_nrt=False, interpretable=True)
def _step_each(
    rows: Rows,
    schedule: Schedule,
    spins: Spins,
    fresh: Spins,
    totals: Integers,
    states: Bytes,
    times: int,
    chain: bool,
) -> None:
    """Step the states in place. With `chain`, each starts from where the one before ended."""
    order, ends = schedule
    for number in range(len(states)):
        state = states[number]
        for neuron in range(0 if chain and number else len(state)):
            spins[neuron] = 2 * np.int64(state[neuron]) - 1
        for _ in range(times):
            start = 0
            for end in ends:
                first = start
                while end - first > _FEW:
                    last = min(first + _ROWS_A_RUN, end)
                    if not _update_adjacent(rows, order[first:last], spins, totals, fresh):
                        _update(rows, order, first, last, spins, fresh)
                    first = last
                _update(rows, order, first, end, spins, fresh)
                if len(ends) == 1:
                    spins, fresh = fresh, spins
                else:
                    for k in range(np.uint64(start), np.uint64(end)):
                        spins[np.uint64(order[k])] = fresh[np.uint64(order[k])]
                start = end
        for neuron in range(len(state)):
            state[neuron] = spins[neuron] > 0


@inlined
def _update(rows: Rows, order: Integers, start: int, end: int, spins: Spins, fresh: Spins) -> None:
    """Write the next spins of the rows in a stretch of the `order` into `fresh`."""
    indptr, sources, weights, bias = rows
    for place in range(np.uint64(start), np.uint64(end)):
        row = np.uint64(order[place])
        field = bias[row]
        for k in range(np.uint64(indptr[row]), np.uint64(indptr[row + _ONE])):
            field += weights[k] * spins[np.uint32(sources[k])]
        fresh[row] = 2 * (field > 0) - 1


@inlined
def _update_adjacent(
    rows: Rows, chosen: Integers, spins: Spins, totals: Integers, fresh: Spins
) -> bool:
    """Do the same faster if some ascending rows are adjacent and short, and say if they are.

    The CPU cannot foresee where a short row ends. They are therefore added up as one, and a row's
    sum is the difference of two running totals, which holds even if these wrap round.
    """
    indptr, sources, weights, bias = rows
    first, last = np.uint64(chosen[0]), np.uint64(chosen[-1] + 1)
    offset = np.uint64(indptr[first])
    count = np.uint64(indptr[last]) - offset
    if chosen[-1] - chosen[0] >= len(chosen) or count >= _WEIGHTS_A_RUN:
        return False
    total = before = totals[0] = 0
    for k in range(count):
        total += weights[offset + k] * spins[np.uint32(sources[offset + k])]
        totals[k + _ONE] = total
    for row in range(first, last):
        total = totals[np.uint64(indptr[row + _ONE]) - offset]
        fresh[row], before = 2 * (total - before + bias[row] > 0) - 1, total
    return True


@kernel(interpretable=True)
def _step_in_lanes(rows: Rows, schedule: Schedule, states: Bytes, times: int) -> None:
    """Step the states in place, 64 at a time: bit b of `words[i]` is neuron i of state b."""
    words, fresh = np.empty(states.shape[1], np.uint64), np.empty(states.shape[1], np.uint64)
    for first in range(0, len(states), _LANES):
        lanes = min(_LANES, len(states) - first)
        for neuron in range(len(words)):
            words[neuron] = 0
        for lane in range(lanes):
            state = states[first + lane]
            for neuron in range(len(words)):
                words[neuron] |= np.uint64(state[neuron]) << np.uint64(lane)
        for _ in range(times):
            step_lanes(rows, schedule, words, fresh)
        for lane in range(lanes):
            state = states[first + lane]
            for neuron in range(len(words)):
                state[neuron] = words[neuron] >> np.uint64(lane) & _ONE


@kernel(_nrt=False)
def step_lanes(rows: Rows, schedule: Schedule, words: Words, fresh: Words) -> None:
    """One step of 64 states, in place. `fresh` is scratch space, a word for each neuron."""
    indptr, sources, weights, bias = rows
    order, ends = schedule
    start = 0
    for end in ends:
        for k in range(np.uint64(start), np.uint64(end)):
            i = np.uint64(order[k])
            row = slice(indptr[i], indptr[i + _ONE])
            fresh[k] = _lanes_that_turn_on(sources[row], weights[row], bias[i], words)
        for k in range(np.uint64(start), np.uint64(end)):
            words[np.uint64(order[k])] = fresh[k]
        start = end


@intrinsic
def _lanes_that_turn_on(typing: Any, sources: Any, weights: Any, bias: Any, words: Any) -> Any:
    """One row's verdict on 64 states, in vector code that LLVM lowers to what the CPU has."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def array(position: int) -> Any:
            return context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )

        def item(position: int, index: Any) -> Any:
            return builder.load(builder.gep(array(position).data, [index]))

        word, vector = ir.IntType(64), ir.VectorType(ir.IntType(64), _LANES)
        zeros = ir.Constant(vector, None)

        # field = 2 * (sum of the weights from neurons that are on) - (sum of all) + bias
        sums, needed = cgutils.alloca_once(builder, vector), cgutils.alloca_once(builder, word)
        builder.store(zeros, sums)
        builder.store(builder.neg(arguments[2]), needed)
        with cgutils.for_range(builder, array(0).nitems) as loop:
            weight, before = item(1, loop.index), builder.load(sums)
            on = builder.bitcast(item(3, item(0, loop.index)), ir.VectorType(ir.IntType(1), _LANES))
            builder.store(
                builder.select(
                    on, builder.add(before, in_every_lane(builder, vector, weight)), before
                ),
                sums,
            )
            builder.store(builder.add(builder.load(needed), weight), needed)
        level = in_every_lane(builder, vector, builder.ashr(builder.load(needed), word(1)))
        return builder.bitcast(builder.icmp_signed(">", builder.load(sums), level), word)

    return types.uint64(sources, weights, types.int64, words), generate


def _lanes_in_numpy(sources: Any, weights: Integers, bias: int, words: Words) -> np.uint64:
    on = from_words(words[sources, None], _LANES)
    return np.uint64(to_words(weights @ on > weights.sum() - int(bias) >> 1)[0])


give_meaning(_lanes_that_turn_on, _lanes_in_numpy)


@kernel
def round_rows(
    rows: Rows, most_weight: int, most_span: int, matrix: NDArray[Any], limits: NDArray[Any]
) -> None:
    """Round each row to integers of at most `most_weight`, and about `most_span` in absolute sum.

    A node is surely on if the sum over nodes that are on exceeds `limits[1]`, and surely off
    if it does not exceed `limits[0]`. The two are equal for a row that needed no rounding.
    """
    indptr, sources, weights, bias = rows
    for i in range(len(bias)):
        span, largest, needed, shift = 0, 0, -bias[i], 0
        row, first, last = matrix[i], np.uint64(indptr[i]), np.uint64(indptr[i + 1])
        for k in range(first, last):
            span, largest = span + abs(weights[k]), max(largest, abs(weights[k]))
            needed += weights[k]
        while span >> shift >= most_span or largest >> shift >= most_weight:
            shift += 1
        lost = gained = 0
        for k in range(first, last):
            rounded = (weights[k] + (1 << shift >> 1)) >> shift
            row[np.uint32(sources[k])] = np.int32(rounded)
            error = weights[k] - (rounded << shift)
            lost, gained = lost + max(error, 0), gained + max(-error, 0)
        limits[0, i], limits[1, i] = (needed // 2 - lost) >> shift, (needed // 2 + gained) >> shift


@kernel
def _decide(
    rows: Rows, limits: NDArray[np.float32], sums: NDArray[np.float32], ones: NDArray[np.float32]
) -> None:
    """Overwrite `sums` with the states after `ones`, redoing exactly what rounding left open."""
    low, high = limits[0], limits[1]
    for number in range(len(sums)):
        line, undecided = sums[number], 0
        for i in range(len(line)):
            open_ = (line[i] > low[i]) & (line[i] <= high[i])
            undecided += open_
            line[i] = -1 if open_ else line[i] > high[i]
        for i in range(len(line) if undecided else 0):
            if line[i] < 0:
                line[i] = turns_on(rows, i, ones[number])
