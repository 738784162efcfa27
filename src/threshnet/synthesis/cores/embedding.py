"""Find the smallest network whose attractors have given periods."""

import collections
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from threshnet.errors import TooLarge, Undecided, Unrealizable
from threshnet.network.names import default_names
from threshnet.runtime.arrays import Spins
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cores.constructions import counter_hidden_count, with_counter
from threshnet.synthesis.cores.counters import mirror_cycle, selected_counter, shared_counter
from threshnet.synthesis.cores.fitter import Fitter, search_time
from threshnet.synthesis.cores.mirrored_counter import mirrored_counter
from threshnet.synthesis.cube import bits_for
from threshnet.synthesis.design import DEFAULT_TIMEOUT, Design, confirmed
from threshnet.synthesis.hidden.fewest import fewest
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.request import Series, request_from_series
from threshnet.synthesis.transition_graph import Solution, TransitionGraph

_MOST_STATES = 2**22


def embed(
    periods: Iterable[int], *, self_dual: bool = False, timeout: float | None = DEFAULT_TIMEOUT
) -> Design:
    """Find a network with the fewest nodes whose attractors have exactly these periods.

    Parameters
    ----------
    periods
        The length of every cycle, with 1 for a fixed point. If `self_dual`, list mirror images too.
    self_dual
        Whether the thresholds must be zero.
    timeout
        The seconds to spend on finding a smaller network, or None for no limit. A construction
        always gives a first network.

    Returns
    -------
    Design
        The network is in spins, and `states` holds its cycles in the order of `periods`.
        `proven_optimal` says whether it is proved that no smaller network without ties has these
        periods.

    Examples
    --------
    >>> design = embed([11])
    >>> design.network.size, design.proven_optimal
    (4, True)
    """
    deadline, self_dual = Deadline(timeout), bool(self_dual)
    lengths = _checked(periods, self_dual)
    least = max(1, bits_for(sum(lengths)))
    graph = next(_graphs(lengths, self_dual))
    built = _constructed(graph, Fitter(deadline))
    graphs = {built.hidden_count: graph}  # the graph that each size was solved for

    def attempt(size: int, share: Deadline) -> Solution | None:
        """A size is too small only if it is for every way of pairing cycles with mirrors."""
        from threshnet.synthesis.cores.core_search import CoreSearch

        refuted, share = True, search_time(len(built.hidden), share)
        for graph in _graphs(lengths, self_dual):
            share.check()
            try:
                if found := CoreSearch(graph).attempt(size, share):
                    graphs[size] = graph
                    return found
                refuted = False
            except Unrealizable:
                pass
            except Undecided:
                refuted = False
        if refuted:
            raise Unrealizable(f"{size} nodes are too few.")
        return None

    (states, weights), proven = fewest(attempt, least, built, deadline)
    cycles = _with_mirror_images(graphs[len(weights)], states)
    series = [Series(1, length, True, "row {}".format) for length in lengths]
    ordered = np.vstack([cycles[length].pop() for length in lengths])
    request = request_from_series(
        ordered, series, default_names(len(weights)).names, "spin", self_dual
    )
    claim = "The attractors have exactly the periods asked for."
    problem = Problem.of(request)
    return confirmed(request, problem, weights, goal="fewest nodes", proven=proven, claim=claim)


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


def _graphs(lengths: list[int], self_dual: bool) -> Iterator[TransitionGraph]:
    """The cycles, without any nodes yet, for each choice of which are their own mirror image."""
    copies = collections.Counter(lengths)
    choices = [range(n % 2, 1 + n * (length % 2 == 0), 2) for length, n in copies.items()]
    for own_mirrors in itertools.product(*choices) if self_dual else [()]:
        cycles = [] if self_dual else [(length, False) for length in lengths]
        for (length, n), own in zip(copies.items(), own_mirrors, strict=False):
            cycles += [(length // 2, True)] * own + [(length, False)] * ((n - own) // 2)
        listed, mirrored = map(list, zip(*cycles, strict=True))
        blank = np.empty((sum(listed), 0), np.int8)
        yield TransitionGraph.of_cycles(blank, listed, mirrored, self_dual=self_dual)


def _constructed(graph: TransitionGraph, fitter: Fitter) -> Solution:
    ends = np.flatnonzero(graph.targets <= graph.sources)
    lengths, halved = (ends - graph.targets[ends] + 1).tolist(), (graph.signs[ends] < 0).tolist()
    if not graph.self_dual:
        if lengths == [1]:  # a network needs a node
            return Solution(np.ones((1, 1), np.int8), np.array([[0, 1]]))
        orbit, selector = shared_counter(lengths, max(lengths), fitter)
        return selected_counter(orbit, lengths, selector)
    if halved == [True]:
        return mirror_cycle(lengths[0])
    limit = counter_hidden_count(graph)
    if (shared := mirrored_counter(lengths, halved, limit, fitter)) and (
        shared.hidden_count <= limit
    ):
        return shared
    built = with_counter(graph, Deadline(None))
    assert built is not None  # there is no visible node to fail
    return built


def _with_mirror_images(graph: TransitionGraph, states: Spins) -> dict[int, list[Spins]]:
    """All cycles, including mirror images, grouped by their length."""
    cycles = collections.defaultdict(list)
    for end in np.flatnonzero(graph.targets <= graph.sources).tolist():
        run = states[graph.targets[end] : end + 1]
        if graph.signs[end] < 0:
            cycles[2 * len(run)].append(np.vstack([run, -run]))
        else:
            cycles[len(run)] += [-run, run] if graph.self_dual else [run]
    return cycles
