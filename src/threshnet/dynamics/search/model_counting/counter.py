"""The search that counts, with a stack of its own so that it can pause."""

from typing import NamedTuple

import numpy as np

from threshnet.dynamics.search.model_counting.components import (
    Cache,
    empty_cache,
    slot_of,
    split,
    write_key,
)
from threshnet.dynamics.search.model_counting.decomposition import node_levels
from threshnet.dynamics.search.model_counting.long_numbers import (
    add,
    multiply,
    room_for,
    to_integer,
)
from threshnet.dynamics.search.model_counting.propagation import (
    COLUMNS,
    Wiring,
    assign,
    branching_variable,
    full_queue,
    lay_out,
    propagate,
)
from threshnet.dynamics.search.portfolio import Attempt
from threshnet.dynamics.simulation.words import loop
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import signed

MOST_NODES = 10_000  # the decomposition takes memory in proportion to their square

_QUICK_CACHE, _FULL_CACHE = 1 << 17, 1 << 26  # words of 8 bytes
_STACK_WORDS = 1 << 24
_WEIGHTS_PER_CALL = 1 << 21

# The columns of a frame, which is the count of one component. Most are positions.
_ROWS = 0  # on the stack: its rows, after their number
_SAVED = 1  # on the stack: its part of the table before the branch
_NEXT, _END = 2, 3  # on the stack: the components that the branch has left to count
_KEY = 4  # in the cache's store
_VARIABLE, _BRANCH = 5, 6  # the row that is fixed, and its spin: first -1 and then +1

_PAUSED, _DONE, _OUT_OF_ROOM = 0, 1, 2


class _Search(NamedTuple):
    """The state of a search. `frames`, `totals` and `products` have a row for each depth."""

    levels: Integers
    table: Integers
    queue: Integers
    stack: Integers
    frames: Integers
    totals: Integers  # the count of the branches that are finished
    products: Integers  # the product of the finished components of the present branch
    registers: Integers  # the depth, and the words in use in the cache's store
    scratch: Integers


def count_by_components(form: IntegerForm) -> Attempt[int]:
    """The number of fixed points of a connected form, unless the cache cannot hold the work."""
    # Most models are counted in less time than it takes to decompose them.
    count = yield from _count(form, np.zeros(form.node_count, np.int64), _QUICK_CACHE)
    if count is None:
        count = yield from _count(form, (yield from node_levels(form)), _FULL_CACHE)
    return count


def _count(form: IntegerForm, node_levels: Integers, cache_words: int) -> Attempt[int]:
    # No gate is branched on: it is set once the nodes that it reads are. Sorting by level keeps
    # the rows of a component together, which shortens its key.
    levels = np.concatenate((node_levels, np.full(form.gate_count, form.size)))
    order = np.argsort(np.concatenate((node_levels, node_levels[form.gate_owners])), kind="stable")
    wiring, table = lay_out(form, np.argsort(order))
    cache, queue = empty_cache(table, cache_words), full_queue(form.size)
    depths, digits = form.node_count + 1, room_for(form.node_count)
    stack = np.empty(_STACK_WORDS + 2 * form.size, np.int64)
    scratch = np.empty((2, form.size + digits), np.int64)
    frames = np.zeros((depths, _BRANCH + 1), np.int64)
    totals, products = np.zeros((2, depths, digits), np.int64)

    products[0, :2] = propagate(wiring, table, queue), 1
    frames[0, [_END, _BRANCH]] = split(wiring, table, np.arange(form.size), scratch, stack), 1
    registers = np.zeros(2, np.int64)
    search = _Search(
        levels[order], table, queue, stack, frames, totals, products, registers, scratch
    )
    budget = 1 + _WEIGHTS_PER_CALL * form.size // (form.size + len(form.weights))
    while (outcome := _advance(wiring, cache, search, budget)) == _PAUSED:
        yield
    return to_integer(totals[0]) if outcome == _DONE else None


@loop
def _advance(wiring: Wiring, cache: Cache, search: _Search, budget: int) -> int:
    """Search until components with `budget` rows in all have been handled."""
    levels, table, queue, stack, frames, totals, products, registers, scratch = search
    depth, used, store = registers[0], registers[1], cache.store
    while budget > 0:
        frame = frames[depth]
        if frame[_NEXT] < frame[_END] and products[depth, 0]:
            # Take the branch's next component from the cache, or else start to count it.
            start, saved, key = frame[_NEXT], frame[_END], used + 1
            rows = stack[start + 1 : start + 1 + stack[start]]
            frame[_NEXT], budget = start + 1 + len(rows), budget - len(rows)
            stack_needed, store_needed = saved + (COLUMNS + 2) * len(rows), key + 3 * len(rows) + 2
            if stack_needed > len(stack) or store_needed > len(store):
                return _OUT_OF_ROOM
            write_key(cache, table, rows, store[key:])
            known = cache.slots[slot_of(cache, key)]
            if known:
                multiply(products[depth], store[store[known - 1] :], scratch[0])
                continue
            depth, used = depth + 1, key + store[key]
            frame, totals[depth, 0] = frames[depth], 0
            frame[_ROWS], frame[_SAVED], frame[_KEY] = start, saved, key
            frame[_VARIABLE], frame[_BRANCH] = branching_variable(table, rows, levels), -1
            for k in range(len(rows)):
                for column in range(COLUMNS):
                    stack[saved + COLUMNS * k + column] = table[rows[k], column]
        else:
            total = totals[depth]
            add(total, products[depth], signed(1), signed(0))
            if not depth:
                return _DONE
            if frame[_BRANCH] > 0:
                # Both branches are counted: cache their sum, and return it.
                if used + 1 + total[0] > len(store):
                    return _OUT_OF_ROOM
                cache.slots[slot_of(cache, frame[_KEY])], store[frame[_KEY] - 1] = frame[_KEY], used
                for k in range(1 + total[0]):
                    store[used + k] = total[k]
                depth, used = depth - 1, used + 1 + total[0]
                multiply(products[depth], total, scratch[0])
                continue
            start, saved, frame[_BRANCH] = frame[_ROWS], frame[_SAVED], 1
            rows = stack[start + 1 : start + 1 + stack[start]]
            for k in range(len(rows)):
                for column in range(COLUMNS):
                    table[rows[k], column] = stack[saved + COLUMNS * k + column]

        # Start a branch. Its product is 1, or 0 after a contradiction.
        assign(wiring, table, queue, frame[_VARIABLE], frame[_BRANCH])
        products[depth, 0], products[depth, 1] = propagate(wiring, table, queue), 1
        frame[_NEXT] = frame[_END] = saved + COLUMNS * len(rows)
        if products[depth, 0]:
            frame[_END] += split(wiring, table, rows, scratch, stack[frame[_NEXT] :])
        budget -= len(rows)
    registers[0], registers[1] = depth, used
    return _PAUSED
