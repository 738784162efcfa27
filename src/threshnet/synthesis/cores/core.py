"""Find a network whose attractors are exactly the given cycles."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from threshnet.errors import TooLarge, Undecided, Unrealizable
from threshnet.network.states import Coding
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.conflicts import (
    USE_HIDDEN,
    refuse_contradictions,
    refuse_long_cycles,
    refuse_shared_states,
    weights_for,
)
from threshnet.synthesis.cores.core_search import CoreSearch
from threshnet.synthesis.cores.exact_weights import OutOfReach
from threshnet.synthesis.cube import bits_for, first_equal
from threshnet.synthesis.design import DEFAULT_TIMEOUT, Design, confirmed
from threshnet.synthesis.hidden.fewest import fewest
from threshnet.synthesis.hidden.values import hidden_count, refuse_fewer_than
from threshnet.synthesis.missing.search import Fillings
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.transition_graph import Solution, TransitionGraph
from threshnet.synthesis.transitions.individual import read_problem
from threshnet.synthesis.wiring import Wiring


def synthesize_core(
    cycles: Any = (),
    *,
    fixed_points: Any = (),
    self_dual: bool = False,
    hidden: int | Literal["auto"] = 0,
    wiring: Any = None,
    self_loops: bool | None = None,
    symmetric: bool = False,
    coding: Coding | None = None,
    names: Iterable[object] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Design:
    """Find a network that has these attractors and no other, and no tie on any state.

    Parameters
    ----------
    cycles
        A list of tables with a state in each row, in any form that `synthesize` takes. The last
        state of a table leads to the first, so a table of one row is a fixed point. Missing
        values (NaN, or ? in text) are filled in.
    fixed_points
        A table of further fixed points.
    self_dual
        Whether the network must have spins and thresholds of zero. The cycles' mirror images are
        then attractors too, whether they are listed or not. Cycles that are listed as mirror
        images, of themselves or of each other, stay so with hidden nodes if no value is missing.
    hidden
        How many hidden nodes to add, or "auto" for as few as can be found in time. A hidden node
        may connect to every node. With "auto" there is a construction for nearly every request
        that allows self-loops.
    wiring
        The edges that are allowed and their signs, in any form that `synthesize` takes. By
        default all are allowed. An allowed edge may get weight 0.
    self_loops
        False forbids all self-loops. True also allows those that the wiring does not list.
    symmetric
        Whether each edge must have the same weight as its reverse.
    coding
        The network's coding, "spin" or "binary". By default it is that of the states.
    names
        The nodes' names. By default they are a DataFrame's columns, or the names of a `Network`
        given as `wiring`, or x0, x1, ...
    timeout
        The limit in seconds, or None for no limit.

    Returns
    -------
    Design
        With `hidden="auto"`, its `proven_optimal` says whether fewer hidden nodes are ruled out.

    Raises
    ------
    Unrealizable
        If it is proved that there is no such network, whatever values are filled in.
    Undecided
        If the time or the methods run out with neither a network nor a proof.

    Examples
    --------
    >>> design = synthesize_core([["100", "010", "001"]])
    >>> design.network.trajectory("100").tolist()
    [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    """
    deadline, count = Deadline(timeout), hidden_count(hidden)
    request, allowed = read_problem(
        ((), cycles, fixed_points),
        wiring,
        self_dual=self_dual,
        self_loops=self_loops,
        symmetric=symmetric,
        coding=coding,
        names=names,
    )
    if count == 0:
        refuse_contradictions(request, USE_HIDDEN, symmetric=allowed.symmetric)
        refuse_shared_states(request, request.sources)
    if allowed.symmetric:
        refuse_long_cycles(request, hidden=count != 0)
        _refuse_long_periods(request)
        if not allowed.self_loops or (count == 0 and allowed.loopless.all()):
            _refuse_unlisted_extremes(request)
    graph, rows, signs = _without_mirror_images(request)
    distinct = replace(request, distinct_rows=request.sources)
    fillings = None if request.states.all() else Fillings(distinct, allowed)
    search, least = CoreSearch(graph, allowed, fillings), _bits_to_tell_apart(graph)

    def without_hidden(share: Deadline) -> Solution:
        if fillings is None:
            weights_for(request, Problem.of(request, allowed), share, USE_HIDDEN)
        return search.solve(0, share)

    try:
        if count is None:
            found, proven = _with_fewest_hidden(search, without_hidden, least, deadline)
        else:
            refuse_fewer_than(least, count, "visits to one state")
            found, proven = _with_hidden(search, without_hidden, least, count, deadline), False
    except OutOfReach:
        raise Undecided(_out_of_reach(graph, allowed)) from None
    if fillings is not None:
        request = request.filled(search.filled[found.hidden_count])
    request = request.with_hidden(found.hidden[rows] * signs[:, None])
    mirrors = " and their mirror images" if self_dual else ""
    return confirmed(
        request,
        Problem.of(request, allowed.with_hidden(found.hidden_count)),
        found.weights,
        hidden=found.hidden_count,
        goal="fewest hidden nodes" if count is None else "",
        proven=proven,
        claim=f"The attractors are exactly those asked for{mirrors}.",
    )


def _out_of_reach(graph: TransitionGraph, wiring: Wiring) -> str:
    """Say that no method suits the request, and what would make a construction possible."""
    advice = 'With more hidden nodes (--hidden auto, or hidden="auto") a construction can.'
    if wiring.symmetric and (graph.signs < 0).any():
        advice = "No construction has symmetric weights and a cycle that is its own mirror image."
    elif not wiring.self_loops:
        advice += (
            " It needs self-loops on the hidden nodes. To forbid only the others, give a wiring"
            " without self-loops in place of --no-self-loops or self_loops=False."
        )
    return (
        "No method here can rule out further cycles, since too many nodes would need feedback. "
        + advice
    )


def _refuse_long_periods(request: Request) -> None:
    """Raise `Unrealizable` for a long cycle whose known values repeat after two steps."""
    lengths = np.diff(request.starts)
    for cycle in np.flatnonzero(lengths > 2)[:1]:
        raise Unrealizable(
            "With symmetric weights no cycle has more than two states (Goles and Olivos, 1980), "
            f"but the one that starts at {request.place(request.starts[cycle])} has "
            f"{lengths[cycle]}."
        )


def _refuse_unlisted_extremes(request: Request) -> None:
    """Raise `Unrealizable` if a cycle is missing that symmetric weights without self-loops have.

    No flip of one node lowers the least energy, so its state is a fixed point. Without thresholds,
    the state of most energy likewise leads to its mirror image.
    """
    lengths, firsts = np.diff(request.starts), request.starts[:-1]
    pairs = firsts[lengths == 2]
    alternating = (request.states[pairs] * request.states[pairs + 1] <= 0).all(axis=1)
    if 1 not in lengths:
        cycle = "a fixed point"
    elif request.self_dual and not alternating.any():
        cycle = "a cycle between a state and its mirror image"
    else:
        return
    raise Unrealizable(
        f"Every {'self-dual ' * request.self_dual}network with symmetric weights and no self-loop "
        f"has {cycle}, and none was asked for. Allow self-loops."
    )


def _bits_to_tell_apart(graph: TransitionGraph) -> int:
    """The fewest hidden nodes that tell apart the visits to one state."""
    known = graph.states[graph.states.all(axis=1)]
    paired = graph.self_dual and len(known) == len(graph.states)
    return bits_for(int(np.bincount(first_equal(known, self_dual=paired)).max(initial=1)))


def _with_fewest_hidden(
    search: CoreSearch,
    without_hidden: Callable[[Deadline], Solution],
    least: int,
    deadline: Deadline,
) -> tuple[Solution, bool]:
    best = search.constructed(deadline)
    if not least:  # no hidden node is the best answer, so it gets more time
        try:
            return without_hidden(deadline.share(1 / 2)), True
        except Unrealizable:
            least = 1
        except (TooLarge, Undecided):
            pass
    best = best or search.with_enough_hidden(max(1, least), deadline)
    return fewest(search.attempt, least, best, deadline, failed=0)


def _with_hidden(
    search: CoreSearch,
    without_hidden: Callable[[Deadline], Solution],
    least: int,
    count: int,
    deadline: Deadline,
) -> Solution:
    if not count:
        return without_hidden(deadline)
    if built := search.constructed(deadline, most=count):
        return search.padded(built, count)
    # Under a wiring, hidden nodes read more nodes than the others, which makes the search harder.
    if not least and (search.wiring.restricted or not search.hidden_nodes_may_lead):
        share = deadline.share(1 / 3 if search.hidden_nodes_may_lead else 3 / 4)
        with contextlib.suppress(TooLarge, Undecided, Unrealizable):
            return search.padded(without_hidden(share), count)
    return search.solve(count, deadline)


def _without_mirror_images(request: Request) -> tuple[TransitionGraph, Integers, Spins]:
    """The cycles without their mirror images, and each given state's row and sign there.

    If values are missing, any cycle may turn out to be a mirror image, and all are kept.
    """
    paired = request.self_dual and bool(request.states.all())
    runs: list[Spins] = []
    mirrored: list[bool] = []
    rows, signs, total = [], [], 0
    unpaired: dict[bytes, list[Integers]] = defaultdict(list)  # cycles whose mirror may follow
    for run in np.split(request.states, request.starts[1:-1]):
        half = len(run) // 2
        own_mirror = paired and np.array_equal(run[half:], -run[:half])
        if paired and not own_mirror:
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
