"""Find a state on which two threshold functions differ, or prove that there is none."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from threshnet.errors import Undecided
from threshnet.network import IntegerForm
from threshnet.network.states import all_fields
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.cp_sat import Model, Variable

_MOST_TO_MEET = 42  # inputs for which meeting in the middle takes under a second
_LIMB = 30  # bits of a weight that CP-SAT is given at once, so that its sums cannot overflow


class Rule(NamedTuple):
    """A node or gate that is on if `weights @ spins[sources] + bias > 0`. That sum is odd."""

    sources: Integers
    weights: Integers
    bias: int

    @classmethod
    def of(cls, form: IntegerForm, row: int) -> "Rule":
        """The rule in one row of a network."""
        sources, weights = form.row(row)
        return cls(sources.astype(np.int64), weights, int(form.bias[row]))

    def times(self, sign: int) -> "Rule":
        """The same rule for a sign of 1, and its negation for -1."""
        return Rule(self.sources, sign * self.weights, sign * self.bias)

    def on(self, sources: Integers) -> Integers:
        """The weights for a sorted superset of the sources, and then the bias."""
        row = np.zeros(len(sources) + 1, np.int64)
        row[np.searchsorted(sources, self.sources)], row[-1] = self.weights, self.bias
        return row


def disagreement(first: Rule, second: Rule, size: int, deadline: Deadline) -> Bits | None:
    """A state of `size` nodes in which one rule is on and the other off, or None."""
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


def output_variable(model: Model, rule: Rule, values: Mapping[int, Variable]) -> Variable:
    """A new Boolean that equals the rule's output, given a Boolean for each source."""
    (output,), inputs = model.booleans(1), [values[k] for k in rule.sources.tolist()]
    _require_on(model, inputs, rule.weights, rule.bias, output)
    _require_on(model, inputs, -rule.weights, -rule.bias, ~output)
    return output


def example(model: Model, bits: list[Variable], deadline: Deadline) -> Bits | None:
    """The values of `bits` in a solution of the model, or None if there is no solution."""
    values, proven = model.solve(bits, deadline)
    if values is None and not proven:
        raise Undecided("Time ran out with neither a difference nor a proof that there is none.")
    return None if values is None else np.array(values, bool)


def _coarsest(row: Integers) -> Integers:
    """The same function with smaller weights, if their remainders never decide the output."""
    for unit in np.unique(np.abs(row[row != 0]))[:4][::-1].tolist():
        coarse = np.sign(row) * ((np.abs(row) + (unit - 1) // 2) // unit)
        if coarse.sum() % 2 and np.abs(row - unit * coarse).sum() < unit:
            return np.asarray(coarse // np.gcd.reduce(coarse))
    return row


def _meet_in_the_middle(positive: Integers, negative: Integers, deadline: Deadline) -> Bits | None:
    """A state in which the first row is on and the second off, from the two halves of the inputs.

    Among the right halves that keep the first row on, each left half takes the one that gives the
    second row its least sum.
    """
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
    return example(model, bits, deadline)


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
