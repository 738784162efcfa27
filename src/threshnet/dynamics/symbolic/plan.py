"""Deciding how each part of a network is solved, and what that will cost."""

import contextlib
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.simulation.tally import distinct_states
from threshnet.dynamics.symbolic.budget import Budget
from threshnet.dynamics.symbolic.keys import KEY_WORDS, Keys, new_rows
from threshnet.dynamics.symbolic.ordering import Ordering
from threshnet.dynamics.symbolic.parts import Part, Unrolled, members, unrolled
from threshnet.dynamics.symbolic.residuals import Residuals, residuals_of
from threshnet.errors import TooLarge
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import from_numbers

_NANOSECONDS_TO_MERGE = 40  # one partial start, besides its key
_NANOSECONDS_TO_FINISH = 2000  # one that is left after the last level
_PLANNING_SHARE = 0.2  # of the estimated time, which an attempt at a better plan may take
_FIRST_ANNEALING, _MOST_ANNEALING = 2e7, 3e9  # nanoseconds
_BEYOND_REPAIR = 2.0**40  # a width that no annealing brings within reach; less after each round
_COPIES = 4  # of a level's partial starts, which are in memory while it is split and merged
_LEAST_SAVING = 4  # values of the inputs for each class, from which the inputs go first


class Plan(NamedTuple):
    """How to solve one part.

    Attributes
    ----------
    given
        The values of the first variables, in each of the partial starts with which the work begins.
    alike
        For each value of the part's inputs, as a number, the value that is solved in its place.
    order
        The other variables, in the order in which they are split.
    widths
        The estimated number of partial starts that are left after each of these is split.
    """

    part: Part
    given: Bits
    alike: Integers
    order: Integers
    widths: Floats
    keys: Keys
    mirrored: bool

    @property
    def nanoseconds_per_start(self) -> float:
        """Roughly the time in which one core splits a partial start and merges its halves."""
        return 2 * (self.keys.nanoseconds + _NANOSECONDS_TO_MERGE)

    @property
    def bytes_per_start(self) -> int:
        """The memory that is needed for each partial start of the widest level."""
        return _COPIES * new_rows(self.given[:1], len(self.part.variables)).nbytes

    @property
    def nanoseconds(self) -> float:
        """The estimated time on one core."""
        finishing = _NANOSECONDS_TO_FINISH * self.widths[-1:].sum()
        return float(self.widths.sum() * self.nanoseconds_per_start + finishing)


class _Planner:
    """Plans one part: first quickly, and then with an order that is worth its price."""

    def __init__(self, network: Unrolled, part: Part, budget: Budget) -> None:
        self._part, self._budget, self._residuals = (
            part,
            budget,
            residuals_of(network, part, budget),
        )
        self._given, self._alike = np.zeros((1, 0), np.bool_), np.arange(1 << part.input_count)
        if len(self._alike) >= _LEAST_SAVING and not self._residuals.mirrored:
            firsts, labels = _input_classes(self._residuals, part, budget)
            if len(self._alike) >= _LEAST_SAVING * len(firsts):
                self._given, self._alike = from_numbers(firsts, part.input_count), firsts[labels]
        self._ordering = Ordering(self._residuals, self._given, budget)
        self._ordering.choose_greedily(_neighbours(network, part))
        self.plan = self._planned()

    def improved(self) -> Plan:
        """The best plan after ever longer annealing."""
        plan, effort = self.plan, _FIRST_ANNEALING
        while effort < min(_worth(plan.nanoseconds, self._budget), _MOST_ANNEALING):
            if plan.widths.max() > _BEYOND_REPAIR * _FIRST_ANNEALING / effort:
                break
            self._ordering.anneal(effort)
            plan, effort = min(plan, self._planned(), key=lambda plan: plan.nanoseconds), 3 * effort
        return plan

    def _planned(self) -> Plan:
        (program, _, live, description, mirrored, _), order = self._residuals, self._ordering.order
        keys = Keys(program, [live[variable] for variable in order], description)
        widths = self._ordering.widths() / (1 + mirrored)
        return Plan(self._part, self._given, self._alike, order, widths, keys, mirrored)


def planned(form: IntegerForm, network: Unrolled, budget: Budget) -> tuple[Unrolled, list[Plan]]:
    """A plan for each part. The network is unrolled further for as long as that pays."""
    before = budget.spent
    planners = [_Planner(network, part, budget) for part in network.parts]
    with contextlib.suppress(TooLarge):  # a circuit may become too large
        while 2 * (budget.spent - before) < _worth(cost := _cost(planners), budget):
            if any(planner.plan.widths.max(initial=0) > _BEYOND_REPAIR for planner in planners):
                break
            before, longer = budget.spent, unrolled(form, budget, 2 * network.steps)
            others = [_Planner(longer, part, budget) for part in longer.parts]
            if _cost(others) >= cost:
                break
            network, planners = longer, others
    return network, [planner.improved() for planner in planners]


def _cost(planners: list[_Planner]) -> float:
    return sum(planner.plan.nanoseconds for planner in planners)


def _worth(nanoseconds: float, budget: Budget) -> float:
    """What an attempt to shorten some work may cost."""
    return _PLANNING_SHARE * min(nanoseconds, budget.allowance - budget.spent)


def _input_classes(residuals: Residuals, part: Part, budget: Budget) -> tuple[Integers, Integers]:
    """The first value of the inputs in each class that acts alike, and each value's class."""
    keys, size = Keys(residuals.program, [], residuals.dynamics), len(part.variables)
    assigned, found = np.arange(size) < part.input_count, []
    for first in range(0, 1 << part.input_count, keys.rows_per_call):
        numbers = np.arange(first, min(first + keys.rows_per_call, 1 << part.input_count))
        budget.spend(keys.nanoseconds * len(numbers))
        rows = new_rows(from_numbers(numbers, part.input_count), size)
        keys.write(rows, assigned)
        found.append(rows[:, :KEY_WORDS].copy())
    return distinct_states(np.concatenate(found))


def _neighbours(network: Unrolled, part: Part) -> list[list[int]]:
    """For each variable, those with which it meets in a gate that reads a start value."""
    circuit, variables = network.circuit, {node: k for k, node in enumerate(part.variables)}
    met = dict.fromkeys(part.variables, 0)
    for wire in circuit.wires_under([network.last[node] for node in part.outputs]):
        for literal in circuit.gates[wire].literals:
            if (node := (literal >> 1) - 1) in met:
                met[node] |= circuit.supports[wire]
    return [[variables[node] for node in members(nodes)] for nodes in met.values()]
