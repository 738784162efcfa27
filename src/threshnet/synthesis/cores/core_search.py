"""One attempt at an exact core with a given number of hidden neurons, by whatever method suits."""

import contextlib
from dataclasses import replace

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.rounding import without_ties
from threshnet.solvers.separation import Conflict, unsigned
from threshnet.synthesis.cores import rank_one
from threshnet.synthesis.cores.constructions import clock_size, clocked
from threshnet.synthesis.cores.repair import repaired
from threshnet.synthesis.cube import identities, spins
from threshnet.synthesis.hidden.sat_search import place, within_reach
from threshnet.synthesis.hidden.values import walk
from threshnet.synthesis.transition_graph import Chart, Solution
from threshnet.synthesis.wiring import Wiring

_QUICK_SWEEP = 28  # neurons whose landscape is quick enough to take many times
_LONGEST_SWEEP = 34
_FEWEST_READERS = 12
_FUNNEL_TRIES = 4
_FIRST_SWEEPS, _MOST_SWEEPS = 2, 8


class CoreSearch:
    """Attempts on one chart of cycles. Each repeated attempt is more thorough."""

    def __init__(self, chart: Chart) -> None:
        self._chart, self._random = chart, np.random.default_rng(0)
        self._sweeps: dict[int, int] = {}

    def attempt(self, count: int, deadline: Deadline) -> Solution | None:
        """A solution if one is found; `Unrealizable` if it is proved that there is none."""
        chart = self._chart
        if chart.size and (spare := count - clock_size(chart)) >= 0:
            extra = spins(self._random.integers(2, size=(len(chart.states), spare)))
            if found := clocked(chart.with_hidden(extra), deadline):
                return Solution(np.hstack([extra, found.hidden]), found.weights)
        complete = within_reach(chart, count)
        with contextlib.suppress(Undecided):
            if found := self._guess(count, deadline.share(1 / 3 if complete else 1)):
                return found
        if not complete:
            return None
        return place(chart, count, deadline, owners=chart.sources, exact_core=True)

    def _guess(self, count: int, deadline: Deadline) -> Solution | None:
        """Find hidden values that allow the transitions, and then weights with no other cycle."""
        chart = self._chart
        if min(chart.size + count, len(chart.states)) > rank_one.MOST_NEURONS and count:
            return None
        if not (start := walk(chart, Wiring.complete(chart.size), count, self._random, deadline)):
            return None
        placed = chart.with_hidden(start.hidden)
        if (identities(placed.states, self_dual=chart.self_dual) != chart.sources).any():
            return None
        sweeps = self._sweeps[count] = self._sweeps.get(count, _FIRST_SWEEPS - 1) + 1
        readers = _readers(placed, self._random)
        inner = replace(placed, states=placed.states[:, readers])
        weights = None
        if _QUICK_SWEEP < inner.size <= rank_one.MOST_NEURONS:
            tries = (
                rank_one.funnelled(inner, self._random, deadline) for _ in range(_FUNNEL_TRIES)
            )
            weights = next((found for found in tries if found is not None), None)
        if weights is None and inner.size <= _LONGEST_SWEEP:
            weights = repaired(inner, min(sweeps, _MOST_SWEEPS), self._random, deadline)
        whole = None if weights is None else _with_followers(placed, readers, weights, deadline)
        return None if whole is None else Solution(start.hidden, whole)


def can_confirm(chart: Chart) -> bool:
    """Whether, without hidden neurons, any method here could show that a core is exact."""
    readers = len(_readers(chart, np.random.default_rng(0)))
    has_funnel = len(chart.states) <= readers + 1 or readers < chart.size
    return readers <= (rank_one.MOST_NEURONS if has_funnel else _LONGEST_SWEEP)


def _readers(chart: Chart, random: np.random.Generator) -> Integers:
    """Neurons whose values span those of all the others, and one more for a funnel.

    If only these are read, the others can still make their transitions, and add no cycle.
    """
    rest = chart.states.astype(np.float64)
    rest -= 0 if chart.self_dual else rest.mean(axis=0)
    order = random.permutation(chart.size)
    spanning: list[int] = []
    while len(spanning) <= rank_one.MOST_NEURONS:
        lengths = np.linalg.norm(rest, axis=0)
        if not (independent := order[lengths[order] > 1e-6]).size:
            break
        spanning.append(neuron := independent[0])
        rest -= np.outer(rest[:, neuron], rest[:, neuron] @ rest) / lengths[neuron] ** 2
    others = order[~np.isin(order, spanning)][: max(1, _FEWEST_READERS - len(spanning))]
    return np.sort(np.array([*spanning, *others], np.int64))


def _with_followers(
    chart: Chart, readers: Integers, inner: Integers, deadline: Deadline
) -> Integers | None:
    """The readers' weights, with rows for the neurons that follow them and are read by none."""
    biased = not chart.self_dual
    columns = np.append(readers, np.arange(chart.size, chart.size + biased))
    inputs: Spins = chart.inputs.take(columns, axis=1)
    rows = np.zeros((chart.size, len(columns)), np.int64)
    for neuron in np.setdiff1d(np.arange(chart.size), readers).tolist():
        found = unsigned(inputs * chart.outputs[:, [neuron]], biased=biased).solve(deadline)
        if isinstance(found, Conflict):
            return None
        rows[neuron] = found
    rows = without_ties(rows, biased=biased)
    rows[readers] = inner
    weights = np.zeros((chart.size, chart.size + biased), np.int64)
    weights[:, columns] = rows
    return weights
