"""Deciding whether an update flips a node.

An update draws a uniform number u, and flips the node if u is below the chance of a flip. By the
noise rule, that is so if the node's stability is below log((1 - u) / u) / gain. A table of this
logarithm and the bounds of the layout settle nearly every update with one comparison. The outcome
is always that of the rule itself, so a run depends only on its start and its random numbers.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.noise import chance_of
from threshnet.dynamics.simulation.words import LANES, ONE
from threshnet.network.stepping import Bytes, Rows, field_of, turns_on
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.bits import word_count
from threshnet.runtime.intrinsics import rarely
from threshnet.runtime.jit import inlined, signed

_PICKS_AT_ONCE = 512
TABLE_BITS = np.uint64(9)
_NEVER = 1000.0  # the logarithm for u = 0 and u = 1; any u that can be drawn gives far less
_EDGES = np.linspace(0, 1, 2 ** int(TABLE_BITS) + 1)[1:-1]
_LOGITS = np.concatenate(([_NEVER], np.log((1 - _EDGES) / _EDGES), [-_NEVER]))

RealRows = tuple[Integers, NDArray[np.int32], Floats, Floats] | None
Rule = tuple[float, int, float]  # the last three arguments of `chance_of`


class Tables(NamedTuple):
    """A layout, and the integer form behind it. It leaves ties unbroken if the noise needs that."""

    bounds: Floats
    starts: Integers
    weights: NDArray[Any]
    exact: Rows
    gate_starts: Integers


class Scratch(NamedTuple):
    """The run under way."""

    sums: NDArray[Any]  # padded to whole words
    on: Bytes  # of nodes and gates
    slopes: Floats  # of the bounds for the nodes' present values
    offsets: Floats
    limits: Floats  # for the leading bits of u, a stability above which a node stays as it is
    nodes: NDArray[np.uint32]  # room for a list of all
    signs: Integers  # +1 for each of `nodes` that turns on, or else -1
    picks: Words  # the next few: the node in the upper half, and the leading bits of u below it

    @classmethod
    def of(cls, tables: Tables, sum_type: type[np.integer[Any]]) -> "Scratch":
        """Allocate the arrays."""
        size = len(tables.gate_starts) - 1
        return cls(
            sums=empty_table(LANES * word_count(size), sum_type),
            on=np.zeros(tables.gate_starts[-1], np.uint8),
            slopes=np.empty(size),
            offsets=np.empty(size),
            limits=np.empty(len(_LOGITS) - 1),
            nodes=np.empty(size, np.uint32),
            signs=np.empty(size, np.int64),
            picks=np.empty(_PICKS_AT_ONCE, np.uint64),
        )


@inlined
def flips(
    tables: Tables, real: RealRows, rule: Rule, node: Any, place: Any, number: Any, scratch: Scratch
) -> bool:
    """Whether an update changes a node, given u's place in the table and its 64 bits."""
    least = scratch.slopes[node] * scratch.sums[node] + scratch.offsets[node]
    if not rarely(not least > scratch.limits[place]):
        return False
    heat, most = 1 / rule[0], least + tables.bounds[node, 3]
    untied = least > _tie_floor(rule) or most < 0
    if untied and most < heat * _LOGITS[place + ONE]:
        return True
    uniform = uniform_of(number)
    limit = heat * math.log((1 - uniform) / uniform)
    if untied and (least > limit or most < limit):
        return bool(most < limit)
    for gate in range(tables.gate_starts[node], tables.gate_starts[node + ONE]):
        scratch.on[gate] = turns_on(tables.exact, gate, scratch.on)
    return flips_by_rule(tables.exact, real, rule, np.int64(node), uniform, scratch.on)


@inlined
def flips_often(
    tables: Tables, real: RealRows, rule: Rule, node: Any, place: Any, number: Any, scratch: Scratch
) -> bool:
    """The same without a branch on the outcome, which the CPU could not foresee in strong noise."""
    least = scratch.slopes[node] * scratch.sums[node] + scratch.offsets[node]
    most = least + tables.bounds[node, 3]
    untied = (least > _tie_floor(rule)) | (most < 0)
    surely = untied & (most < 1 / rule[0] * _LOGITS[place + ONE])
    if rarely(surely == (least > scratch.limits[place])):
        return flips(tables, real, rule, node, place, number, scratch)
    return bool(surely)


@inlined
def uniform_of(number: Any) -> float:
    """The u of 64 random bits. It is neither 0 nor 1."""
    return float((np.int64(number >> np.uint64(12)) + 0.5) * 2.0**-52)


@inlined
def flips_by_rule(
    rows: Rows, real: RealRows, rule: Rule, node: Any, uniform: float, on: Bytes
) -> bool:
    """Whether an update changes a node, by the rows of the integer form and of the real form."""
    exact, spin = field_of(rows, node, on), 2 * signed(on[node]) - 1
    if real is None:
        return bool(exact * spin < 0)
    side = (exact > 0) - (exact < 0)
    return uniform < chance_of(-spin, spin, field_of(real, node, on), side, *rule)


@inlined
def set_node(tables: Tables, node: Any, on: Any, scratch: Scratch) -> None:
    """Give a node a value, and the bound that goes with it."""
    scratch.on[node] = on
    scratch.slopes[node] = tables.bounds[node, 2] * (2 * signed(on) - 1)
    scratch.offsets[node] = tables.bounds[node, on]


@inlined
def fill_limits(rule: Rule, limits: Floats) -> None:
    """Make a scratch's `limits` those of a rule."""
    heat, floor = 1 / rule[0], _tie_floor(rule)
    for place in range(len(limits)):
        limits[place] = max(heat * _LOGITS[place], floor)


@inlined
def _tie_floor(rule: Rule) -> float:
    """The stability above which ties are no concern. A coin toss needs no special care."""
    return -np.inf if rule[2] == 0.5 else 0.0
