"""From an attractor that misses the target to all the holds that leave it in place.

A set of holds is an integer, in which bit `2 * node + value` holds a node at a value.
"""

from typing import NamedTuple

import numpy as np

from threshnet.dynamics.asynchronous.rules import Rules, Values, evaluate
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.bits import from_integer, to_words
from threshnet.runtime.jit import kernel


class Counterexample(NamedTuple):
    """A trap space with an attractor in which a target node is wrong, at least at times."""

    space: Values
    node: int


class Refutation(NamedTuple):
    """Every set of holds that has all of `needs` and none of `removers` misses the target."""

    needs: int
    removers: int

    @classmethod
    def of(cls, rules: Rules, held: Values, found: Counterexample) -> "Refutation":
        """Generalise a counterexample to the holds of the subcube `held`.

        It rests on the free nodes that can affect the target node, and on enough fixed nodes to
        keep the inputs of these as they are.
        """
        space, node = found
        needed = np.arange(rules.size) == node
        if space[node] == FREE:
            needed[upstream(rules, space, needed)[0]] = True
        _add_support(rules, space, held, needed)
        return cls(
            as_holds((held == 0) & needed, (held == 1) & needed),
            as_holds((space != 0) & needed, (space != 1) & needed),
        )


def as_holds(off: Bits, on: Bits) -> int:
    """The set that holds some nodes off and some on."""
    return int.from_bytes(to_words(np.array((off, on)).T.ravel()).tobytes(), "little")


def as_subcube(holds: int, size: int) -> Values:
    """The states of `size` nodes that agree with a set of holds."""
    bits = from_integer(holds, 2 * size).view(np.int8)
    subcube: Values = FREE - 2 * bits[::2] - bits[1::2]
    return subcube


def upstream(rules: Rules, subcube: Values, chosen: Bits) -> tuple[Integers, Rules]:
    """The free nodes of a subcube that are chosen or can affect a chosen one, and their rules."""
    free = (subcube == FREE).nonzero()[0]
    inner, reached = rules.restricted(subcube, free), chosen[free]
    _add_upstream(inner, reached)
    if reached.all():
        return free, inner
    return free[reached], inner.restricted(inner.whole_space(), reached.nonzero()[0])


@kernel(interpretable=True)
def _add_upstream(rules: Rules, reached: Bits) -> None:
    size, count = len(reached), 0
    waiting = np.empty(size, np.int64)
    for node in range(size):
        if reached[node]:
            waiting[count] = node
            count += 1
    while count:
        count -= 1
        node = waiting[count]
        first, last = rules.gate_starts[node], rules.gate_starts[node + 1]
        for place in range(first, last + 1):
            row = node if place == last else place
            for entry in range(rules.starts[row], rules.starts[row + 1]):
                source = rules.sources[entry]
                if source < size and not reached[source]:
                    reached[source], waiting[count] = True, source
                    count += 1


@kernel(interpretable=True)
def _add_support(rules: Rules, space: Values, held: Values, needed: Bits) -> None:
    """Mark fixed nodes of a trap space, until they keep the rules of all marked nodes unchanged."""
    size, count = len(needed), 0
    values, waiting = np.empty(len(rules.bias), np.int8), np.empty(size, np.int64)
    for node in range(size):
        if needed[node]:
            waiting[count] = node
            count += 1
    while count:
        count -= 1
        node = waiting[count]
        if held[node] != FREE:
            continue
        for other in range(size):
            values[other] = space[other]
        first, last = rules.gate_starts[node], rules.gate_starts[node + 1]
        # Do without light inputs first, and without held ones last, as these need no support.
        for turn in range(2 * (last + 1 - first)):
            with_held, place = divmod(turn, last + 1 - first)
            row = node if place == 0 else first + place - 1
            for entry in range(rules.starts[row + 1] - 1, rules.starts[row] - 1, -1):
                source = np.int64(rules.sources[entry])
                if source >= size or needed[source] or values[source] == FREE:
                    continue
                if with_held or held[source] == FREE:
                    values[source] = FREE
                    if space[node] == FREE or evaluate(rules, node, values) != space[node]:
                        values[source], needed[source] = space[source], True
                        waiting[count] = source
                        count += 1
