"""Least networks: the fewest neurons whose attractors have given periods."""

import collections
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from threshnet.errors import TooLarge, Undecided, Unrealizable
from threshnet.network.names import default_names
from threshnet.runtime.arrays import Spins
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cores.constructions import clocked
from threshnet.synthesis.cores.counters import mirror_cycle
from threshnet.synthesis.cube import bits_for
from threshnet.synthesis.design import DEFAULT_TIMEOUT, Design, confirmed
from threshnet.synthesis.hidden.fewest import fewest
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.request import Series, laid_out
from threshnet.synthesis.transition_graph import Chart, Solution

_MOST_STATES = 2**22


def embed(
    periods: Iterable[int], *, self_dual: bool = False, timeout: float | None = DEFAULT_TIMEOUT
) -> Design:
    """Find the fewest neurons whose attractors have exactly these periods.

    Parameters
    ----------
    periods
        The length of every cycle, with 1 for a fixed point. If `self_dual`, list mirror images too.
    self_dual
        Whether the thresholds must be zero.
    timeout
        Seconds. A construction always gives a network; the time goes on finding a smaller one.

    Returns
    -------
    Design
        In spins, with the cycles as its `states`, in the order of `periods`. Its `proven_optimal`
        says whether it is proved that no smaller network without ties has these periods.

    Examples
    --------
    >>> design = embed([11])
    >>> design.network.size, design.proven_optimal
    (4, True)
    """
    deadline, self_dual = Deadline(timeout), bool(self_dual)
    lengths = _checked(periods, self_dual)
    least = max(1, bits_for(sum(lengths)))
    chart = next(_charts(lengths, self_dual))
    built = _constructed(chart)
    charts = {built.hidden_count: chart}  # the one that each size was solved for

    def attempt(size: int, share: Deadline) -> Solution | None:
        """Refuting a size takes refuting each way of pairing cycles with their mirror images."""
        from threshnet.synthesis.cores.core_search import CoreSearch

        refuted = True
        for chart in _charts(lengths, self_dual):
            share.check()
            try:
                if found := CoreSearch(chart).attempt(size, share):
                    charts[size] = chart
                    return found
                refuted = False
            except Unrealizable:
                pass
            except Undecided:
                refuted = False
        if refuted:
            raise Unrealizable(f"{size} neurons are too few.")
        return None

    (states, weights), proven = fewest(attempt, least, built, deadline)
    cycles = _unfolded(charts[len(weights)], states)
    series = [Series(1, length, True, "row {}".format) for length in lengths]
    ordered = np.vstack([cycles[length].pop() for length in lengths])
    request = laid_out(ordered, series, default_names(len(weights)).names, "spin", self_dual)
    claim = "The attractors have exactly the periods asked for."
    problem = Problem.of(request)
    return confirmed(request, problem, weights, goal="fewest neurons", proven=proven, claim=claim)


def _checked(periods: Iterable[int], self_dual: bool) -> list[int]:
    if not isinstance(periods, Iterable) or not (given := list(periods)):
        raise ValueError(f"`periods` must list at least one cycle's length, got {periods!r}.")
    lengths = [whole_number("periods", period, least=1) for period in given]
    if sum(lengths) > _MOST_STATES:
        raise TooLarge(f"The periods may add up to {_MOST_STATES:,}, got {sum(lengths):,}.")
    for length, copies in collections.Counter(lengths).items():
        if self_dual and length % 2 and copies % 2:
            raise Unrealizable(
                "In a self-dual network a cycle of odd length has a mirror image that is another "
                f"cycle. So the period {length} must come an even number of times, not {copies}."
            )
    return lengths


def _charts(lengths: list[int], self_dual: bool) -> Iterator[Chart]:
    """The cycles, with no neurons yet, for each choice of those that are their own mirror image."""
    copies = collections.Counter(lengths)
    choices = [range(n % 2, 1 + n * (length % 2 == 0), 2) for length, n in copies.items()]
    for own_mirrors in itertools.product(*choices) if self_dual else [()]:
        cycles = [] if self_dual else [(length, False) for length in lengths]
        for (length, n), own in zip(copies.items(), own_mirrors, strict=False):
            cycles += [(length // 2, True)] * own + [(length, False)] * ((n - own) // 2)
        listed, mirrored = map(list, zip(*cycles, strict=True))
        blank = np.empty((sum(listed), 0), np.int8)
        yield Chart.of_cycles(blank, listed, mirrored, self_dual=self_dual)


def _constructed(chart: Chart) -> Solution:
    if len(chart.states) == 1 and not chart.self_dual:  # no neuron at all would be no network
        return Solution(np.ones((1, 1), np.int8), np.array([[0, 1]]))
    if chart.targets[-1] == 0 and chart.signs[-1] < 0:
        return mirror_cycle(len(chart.states))
    built = clocked(chart, Deadline(None))
    assert built is not None  # there is no visible neuron to fail
    return built


def _unfolded(chart: Chart, states: Spins) -> dict[int, list[Spins]]:
    """Every cycle, mirror images included, by its length."""
    cycles = collections.defaultdict(list)
    for end in np.flatnonzero(chart.targets <= chart.sources).tolist():
        run = states[chart.targets[end] : end + 1]
        if chart.signs[end] < 0:
            cycles[2 * len(run)].append(np.vstack([run, -run]))
        else:
            cycles[len(run)] += [-run, run] if chart.self_dual else [run]
    return cycles
