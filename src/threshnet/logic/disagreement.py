"""A state on which two neurons, or two whole steps, differ. None proves that they agree."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from threshnet.errors import Undecided
from threshnet.network import IntegerForm
from threshnet.network.states import all_fields
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline

if TYPE_CHECKING:
    from ortools.sat.python.cp_model import CpModel

_MOST_TO_MEET = 42  # inputs for which meeting in the middle takes under a second
_LIMB = 30  # bits of a weight that CP-SAT is given at once, lest its sums overflow


class Rule(NamedTuple):
    """A neuron that is on if `weights @ spins[sources] + bias > 0`. That field is always odd."""

    sources: Integers
    weights: Integers
    bias: int

    @classmethod
    def of(cls, form: IntegerForm, neuron: int) -> "Rule":
        """The rule of one neuron of a network."""
        sources, weights = form.row(neuron)
        return cls(sources.astype(np.int64), weights, int(form.bias[neuron]))

    def times(self, sign: int) -> "Rule":
        """The same rule, or its opposite."""
        return Rule(self.sources, sign * self.weights, sign * self.bias)

    def on(self, sources: Integers) -> Integers:
        """The weights for a sorted superset of the sources, and then the bias."""
        row = np.zeros(len(sources) + 1, np.int64)
        row[np.searchsorted(sources, self.sources)], row[-1] = self.weights, self.bias
        return row


def disagreement(first: Rule, second: Rule, size: int, deadline: Deadline) -> Bits | None:
    """A state of `size` neurons after which one rule is on and the other off."""
    deadline.check()
    sources = np.union1d(first.sources, second.sources)
    one, other = _coarsest(first.on(sources)), _coarsest(second.on(sources))
    if np.array_equal(one, other):
        return None
    search = _meet_in_the_middle if len(sources) <= _MOST_TO_MEET else _by_solver
    for positive, negative in (one, other), (other, one):
        if (found := search(positive, negative, deadline)) is not None:
            state = np.zeros(size, bool)
            state[sources] = found
            return state
    return None


def step_disagreement(first: IntegerForm, second: IntegerForm, deadline: Deadline) -> Bits | None:
    """A state that two networks send to different states, under any schedules."""
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    start = [model.new_bool_var("") for _ in range(first.size)]
    differences = []
    for one, other in zip(_after(model, first, start), _after(model, second, start), strict=True):
        differences.append(model.new_bool_var(""))
        model.add(one != other).only_enforce_if(differences[-1])
    model.add_bool_or(differences)
    return _example(model, start, deadline)


def _coarsest(row: Integers) -> Integers:
    """A row with the same signs everywhere, without the small parts that never decide anything."""
    for unit in np.unique(np.abs(row[row != 0]))[:4][::-1].tolist():
        coarse = np.sign(row) * ((np.abs(row) + (unit - 1) // 2) // unit)
        if coarse.sum() % 2 and np.abs(row - unit * coarse).sum() < unit:
            return np.asarray(coarse // np.gcd.reduce(coarse))
    return row


def _meet_in_the_middle(positive: Integers, negative: Integers, deadline: Deadline) -> Bits | None:
    """For each left half, take the right half least in `negative` that keeps `positive` so."""
    count = len(positive) - 1
    half = count // 2
    rights = all_fields(positive[half:-1])
    order = np.argsort(-rights)
    against = all_fields(negative[half:-1])[order]
    deadline.check()
    lefts = all_fields(positive[:half]) + positive[-1]
    by_size = np.argsort(lefts)  # sorted keys keep the search within the cache
    enough = np.searchsorted(-rights[order], lefts[by_size])
    totals = np.minimum.accumulate(against)[enough - 1] + all_fields(negative[:half])[by_size]
    for hit in np.flatnonzero((enough > 0) & (totals + negative[-1] < 0))[:1]:
        number = by_size[hit] | order[against[: enough[hit]].argmin()] << half
        return np.asarray(number >> np.arange(count) & 1, bool)
    return None


def _by_solver(positive: Integers, negative: Integers, deadline: Deadline) -> Bits | None:
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    bits = [model.new_bool_var("") for _ in positive[:-1]]
    for row in positive, -negative:
        _fires(model, bits, row[:-1], int(row[-1]), True)
    return _example(model, bits, deadline)


def _after(model: "CpModel", form: IntegerForm, start: list[Any]) -> list[Any]:
    """Variables for the state after one pass."""
    state = start
    for block in np.unique(form.block_of):
        before, state = state, list(state)
        for neuron in np.flatnonzero(form.block_of == block).tolist():
            sources, weights, bias = Rule.of(form, neuron)
            state[neuron], inputs = model.new_bool_var(""), [before[k] for k in sources]
            _fires(model, inputs, weights, bias, state[neuron])
            _fires(model, inputs, -weights, -bias, ~state[neuron])
    return state


def _fires(model: "CpModel", bits: Sequence[Any], weights: Integers, bias: int, when: Any) -> None:
    """Require a positive field `when` a literal holds."""
    from ortools.sat.python import cp_model

    def total(factors: Integers) -> Any:
        return cp_model.LinearExpr.weighted_sum(bits, factors.tolist())

    needed = (int(weights.sum()) - bias + 1) // 2  # of the weights of the inputs that are on
    if np.abs(weights).max(initial=0) < 2**_LIMB:
        model.add(total(weights) >= needed).only_enforce_if(when)
        return
    carry = model.new_int_var(-1, len(bits), "")
    model.add(total(weights % 2**_LIMB) - needed % 2**_LIMB >= carry * 2**_LIMB)
    model.add(total(weights >> _LIMB) + carry >= needed >> _LIMB).only_enforce_if(when)


def _example(model: "CpModel", bits: list[Any], deadline: Deadline) -> Bits | None:
    from threshnet.solvers.cp_sat import solve

    values, proven = solve(model, bits, deadline)
    if values is None and not proven:
        raise Undecided("Time ran out with neither a difference nor a proof that there is none.")
    return None if values is None else np.array(values, bool)
