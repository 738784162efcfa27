"""Find a network whose attractors are exactly the given cycles."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from threshnet.errors import TooLarge, Undecided, Unrealizable
from threshnet.network.states import Coding
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.conflicts import (
    USE_HIDDEN,
    refuse_contradictions,
    refuse_shared_states,
    weights_for,
)
from threshnet.synthesis.cores.constructions import (
    counter_hidden_count,
    one_for_each_state,
    with_counter,
)
from threshnet.synthesis.cores.core_search import CoreSearch, can_confirm
from threshnet.synthesis.cube import bits_for, first_equal
from threshnet.synthesis.design import DEFAULT_TIMEOUT, Design, confirmed
from threshnet.synthesis.hidden.fewest import fewest, retry
from threshnet.synthesis.hidden.values import hidden_count, refuse_fewer_than
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.tables import read_request
from threshnet.synthesis.transition_graph import Solution, TransitionGraph


def synthesize_core(
    cycles: Any = (),
    *,
    fixed_points: Any = (),
    self_dual: bool = False,
    hidden: int | Literal["auto"] = 0,
    coding: Coding | None = None,
    names: Iterable[object] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Design:
    """Find a network that has these attractors and no other, and no tie on any state.

    Parameters
    ----------
    cycles
        A list of tables with a state in each row, in any form that `synthesize` takes. The last
        state of a table leads to the first, so a table of one row is a fixed point.
    fixed_points
        A table of further fixed points.
    self_dual
        Whether the network must have spins and thresholds of zero. The cycles' mirror images are
        then attractors too, whether they are listed or not.
    hidden
        How many hidden nodes to add. With "auto" there is always a network, and it has as few
        hidden nodes as can be found in time.
    coding
        The network's coding, "spin" or "binary". By default it is that of the states.
    names
        The nodes' names. By default they are a DataFrame's columns, or x0, x1, ...
    timeout
        The limit in seconds, or None for no limit.

    Returns
    -------
    Design
        With `hidden="auto"`, its `proven_optimal` says whether fewer hidden nodes are ruled out.

    Raises
    ------
    Unrealizable
        If it is proved that there is no such network.
    Undecided
        If the time or the methods run out with neither a network nor a proof.

    Examples
    --------
    >>> design = synthesize_core([["100", "010", "001"]])
    >>> design.network.trajectory("100").tolist()
    [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    """
    deadline, count = Deadline(timeout), hidden_count(hidden)
    request = read_request(
        (), cycles, fixed_points, self_dual=self_dual, coding=coding, names=names
    )
    graph, rows, signs = _without_mirror_images(request)
    least = bits_for(int(np.bincount(first_equal(graph.states, self_dual=self_dual)).max()))
    if count == 0:
        _refuse_the_impossible(request, graph, deadline)
        found, proven = retry(CoreSearch(graph).attempt, 0, deadline), False
    elif count is None:
        found, proven = _with_fewest_hidden(graph, least, deadline)
    else:
        refuse_fewer_than(least, count, "visits to one state")
        found, proven = _with_hidden(graph, count, deadline), False
    request = request.with_hidden(found.hidden[rows] * signs[:, None])
    mirrors = " and their mirror images" if self_dual else ""
    return confirmed(
        request,
        Problem.of(request),
        found.weights,
        hidden=found.hidden_count,
        goal="fewest hidden nodes" if count is None else "",
        proven=proven,
        claim=f"The attractors are exactly those asked for{mirrors}.",
    )


def _refuse_the_impossible(request: Request, graph: TransitionGraph, deadline: Deadline) -> None:
    refuse_contradictions(request, USE_HIDDEN)
    refuse_shared_states(request, request.sources)
    weights_for(request, Problem.of(request), deadline, USE_HIDDEN)
    if not can_confirm(graph):
        raise Undecided(
            f"The transitions are possible, but with {len(graph.states)} states of {graph.size} "
            "nodes no method here can rule out further cycles. With hidden nodes "
            '(--hidden auto, or hidden="auto") a construction can.'
        )


def _constructed(graph: TransitionGraph, deadline: Deadline) -> Solution:
    if counter_hidden_count(graph) < len(graph.states):
        with contextlib.suppress(Undecided, TooLarge):
            if found := with_counter(graph, deadline):
                return found
    return one_for_each_state(graph)


def _with_fewest_hidden(
    graph: TransitionGraph, least: int, deadline: Deadline
) -> tuple[Solution, bool]:
    search, best = CoreSearch(graph), _constructed(graph, deadline)
    with contextlib.suppress(Undecided):
        least = least or int(isinstance(Problem.of(graph).solve(deadline), InfeasiblePart))
    if not least and can_confirm(graph):  # no hidden node is the best answer, so it gets more time
        try:
            return retry(search.attempt, 0, deadline.share(1 / 2)), True
        except Unrealizable:
            least = 1
        except Undecided:
            pass
    return fewest(search.attempt, least, best, deadline)


def _with_hidden(graph: TransitionGraph, count: int, deadline: Deadline) -> Solution:
    constructible = min(counter_hidden_count(graph), len(graph.states)) <= count
    if constructible and (built := _constructed(graph, deadline)).hidden_count <= count:
        return built.padded(graph, count)
    return retry(CoreSearch(graph).attempt, count, deadline)


def _without_mirror_images(request: Request) -> tuple[TransitionGraph, Integers, Spins]:
    """The cycles without their mirror images, and each given state's row and sign there."""
    runs: list[Spins] = []
    mirrored: list[bool] = []
    rows, signs, total = [], [], 0
    unpaired: dict[bytes, list[Integers]] = defaultdict(list)  # cycles whose mirror may follow
    for run in np.split(request.states, request.starts[1:-1]):
        half = len(run) // 2
        own_mirror = request.self_dual and np.array_equal(run[half:], -run[:half])
        if request.self_dual and not own_mirror:
            key, shift = _rotated(-run)
            if unpaired[key]:
                rows.append(np.roll(unpaired[key].pop(), shift))
                signs += [-1] * len(run)
                continue
            key, shift = _rotated(run)
            unpaired[key].append(np.roll(total + np.arange(len(run)), -shift))
        kept = run[:half] if own_mirror else run
        rows.append(total + np.arange(len(run)) % len(kept))
        signs += [1] * len(kept) + [-1] * (len(run) - len(kept))
        runs.append(kept)
        mirrored.append(own_mirror)
        total += len(kept)
    lengths = [len(run) for run in runs]
    graph = TransitionGraph.of_cycles(
        np.vstack(runs), lengths, mirrored, self_dual=request.self_dual
    )
    return graph, np.concatenate(rows), np.array(signs, np.int8)


def _rotated(cycle: Spins) -> tuple[bytes, int]:
    """A key for a cycle that does not depend on its first state, and the row where it starts."""
    states = [state.tobytes() for state in cycle]
    least = min(states)
    return min((b"".join(states[k:] + states[:k]), k) for k, s in enumerate(states) if s == least)
