"""A state on which two neurons, or two whole steps, differ. None proves that they agree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from threshnet.errors import Undecided
from threshnet.network import IntegerForm
from threshnet.network.states import all_fields
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.bits import from_numbers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.cp_sat import Model, Variable

_SAMPLE_BITS = 8  # so many nodes have all their states tried; more get as many random states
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
    """A state that two networks of one size send to different states, or None if there is none."""
    if first.fingerprint == second.fingerprint:
        return None
    if few := first.size <= _SAMPLE_BITS:
        samples = from_numbers(np.arange(2**first.size), first.size)
    else:
        samples = np.random.default_rng(0).random((2**_SAMPLE_BITS, first.size), np.float32) < 0.5
    for row in np.flatnonzero((first.step(samples) != second.step(samples)).any(axis=1))[:1]:
        return np.asarray(samples[row])
    return None if few else _exact_disagreement(first, second, deadline)


def _exact_disagreement(first: IntegerForm, second: IntegerForm, deadline: Deadline) -> Bits | None:
    if np.array_equal(first.block_of, second.block_of):
        rules = ((Rule.of(first, k), Rule.of(second, k)) for k in range(first.size))
        found = (disagreement(*pair, first.size, deadline) for pair in rules)
        state = next((state for state in found if state is not None), None)
        # Under a schedule, the earlier blocks may never produce that state.
        if state is None or not first.block_of.any():
            return state
    model = Model()
    start, differences = model.booleans(first.size), model.booleans(first.size)
    ends = _after(model, first, start), _after(model, second, start)
    for differs, one, other in zip(differences, *ends, strict=True):
        model.require_any([~differs, one, other])
        model.require_any([~differs, ~one, ~other])
    model.require_any(differences)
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
    model = Model()
    bits = model.booleans(len(positive) - 1)
    for row in positive, -negative:
        _require_on(model, bits, row[:-1], int(row[-1]))
    return _example(model, bits, deadline)


def _after(model: Model, form: IntegerForm, start: list[Variable]) -> list[Variable]:
    """Variables for the state after one step."""
    state = start
    for block in np.unique(form.block_of):
        before, state = state, list(state)
        for node in np.flatnonzero(form.block_of == block).tolist():
            sources, weights, bias = Rule.of(form, node)
            (state[node],), inputs = model.booleans(1), [before[k] for k in sources]
            _require_on(model, inputs, weights, bias, state[node])
            _require_on(model, inputs, -weights, -bias, ~state[node])
    return state


def _require_on(
    model: Model, bits: Sequence[Variable], weights: Integers, bias: int, *when: Variable
) -> None:
    """Require a positive field, provided that the literals `when` are true."""
    needed = (int(weights.sum()) - bias + 1) // 2  # of the weights of the inputs that are on
    if np.abs(weights).max(initial=0) < 2**_LIMB:
        model.require_at_least(bits, weights.tolist(), needed, when=when)
        return
    terms, unit = [*bits, model.integer(-1, len(bits))], 2**_LIMB  # the last term is the carry
    model.require_at_least(terms, [*(weights % unit).tolist(), -unit], needed % unit)
    model.require_at_least(terms, [*(weights // unit).tolist(), 1], needed // unit, when=when)


def _example(model: Model, bits: list[Variable], deadline: Deadline) -> Bits | None:
    values, proven = model.solve(bits, deadline)
    if values is None and not proven:
        raise Undecided("Time ran out with neither a difference nor a proof that there is none.")
    return None if values is None else np.array(values, bool)
