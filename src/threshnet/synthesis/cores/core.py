"""Global synthesis: a network whose attractors are exactly the given cycles."""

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
    solved,
)
from threshnet.synthesis.cores.constructions import clock_size, clocked, one_for_each_state
from threshnet.synthesis.cores.core_search import CoreSearch, can_confirm
from threshnet.synthesis.cube import bits_for, identities
from threshnet.synthesis.design import DEFAULT_TIMEOUT, Design, confirmed
from threshnet.synthesis.hidden.fewest import fewest, insist
from threshnet.synthesis.hidden.values import hidden_count, refuse_fewer_than
from threshnet.synthesis.problem import Obstacle, Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.tables import read_request
from threshnet.synthesis.transition_graph import Chart, Solution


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
        A list of tables with a state in each row, each once round. One row is a fixed point.
    fixed_points
        A table of further fixed points.
    self_dual
        Whether the states are spins and the thresholds zero. The cycles' mirror images are then
        attractors too, whether they are listed or not.
    hidden
        How many neurons to add. With "auto" it always succeeds, with as few as it finds in time.
    coding, names, timeout
        As for `synthesize`.

    Returns
    -------
    Design
        With "auto", `proven_optimal` says whether it is proved that no fewer would do.

    Raises
    ------
    Unrealizable
        If it is proved that there is no such network.
    Undecided
        If there is neither a network nor a proof in time.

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
    chart, rows, signs = _folded(request)
    least = bits_for(int(np.bincount(identities(chart.states, self_dual=self_dual)).max()))
    if count == 0:
        _refuse_the_impossible(request, chart, deadline)
        found, proven = insist(CoreSearch(chart).attempt, 0, deadline), False
    elif count is None:
        found, proven = _with_fewest_hidden(chart, least, deadline)
    else:
        refuse_fewer_than(least, count, "visits to one state")
        found, proven = _with_hidden(chart, count, deadline), False
    request = request.with_hidden(found.hidden[rows] * signs[:, None])
    mirrors = " and their mirror images" if self_dual else ""
    return confirmed(
        request,
        Problem.of(request),
        found.weights,
        hidden=found.hidden_count,
        goal="fewest hidden neurons" if count is None else "",
        proven=proven,
        claim=f"The attractors are exactly those asked for{mirrors}.",
    )


def _refuse_the_impossible(request: Request, chart: Chart, deadline: Deadline) -> None:
    refuse_contradictions(request, USE_HIDDEN)
    refuse_shared_states(request, request.sources)
    solved(request, Problem.of(request), deadline, USE_HIDDEN)
    if not can_confirm(chart):
        raise Undecided(
            f"The transitions are possible, but with {len(chart.states)} states of {chart.size} "
            "neurons no method here can rule out further cycles. With hidden neurons "
            '(--hidden auto, or hidden="auto") a construction can.'
        )


def _constructed(chart: Chart, deadline: Deadline) -> Solution:
    if clock_size(chart) < len(chart.states):
        with contextlib.suppress(Undecided, TooLarge):
            if found := clocked(chart, deadline):
                return found
    return one_for_each_state(chart)


def _with_fewest_hidden(chart: Chart, least: int, deadline: Deadline) -> tuple[Solution, bool]:
    search, best = CoreSearch(chart), _constructed(chart, deadline)
    with contextlib.suppress(Undecided):
        least = least or int(isinstance(Problem.of(chart).solve(deadline), Obstacle))
    if not least and can_confirm(chart):  # none at all is the best answer, and worth more time
        try:
            return insist(search.attempt, 0, deadline.share(1 / 2)), True
        except Unrealizable:
            least = 1
        except Undecided:
            pass
    return fewest(search.attempt, least, best, deadline)


def _with_hidden(chart: Chart, count: int, deadline: Deadline) -> Solution:
    in_reach = min(clock_size(chart), len(chart.states)) <= count
    if in_reach and (built := _constructed(chart, deadline)).hidden_count <= count:
        return built.padded(chart, count)
    return insist(CoreSearch(chart).attempt, count, deadline)


def _folded(request: Request) -> tuple[Chart, Integers, Spins]:
    """The cycles without mirror images, and each given row as a row of that chart and a sign."""
    runs: list[Spins] = []
    mirrored: list[bool] = []
    rows, signs, total = [], [], 0
    twins: dict[bytes, list[Integers]] = defaultdict(list)  # the rows of cycles that await theirs
    for run in np.split(request.states, request.starts[1:-1]):
        half = len(run) // 2
        folds = request.self_dual and np.array_equal(run[half:], -run[:half])
        if request.self_dual and not folds:
            key, turn = _rotated(-run)
            if twins[key]:
                rows.append(np.roll(twins[key].pop(), turn))
                signs += [-1] * len(run)
                continue
            key, turn = _rotated(run)
            twins[key].append(np.roll(total + np.arange(len(run)), -turn))
        kept = run[:half] if folds else run
        rows.append(total + np.arange(len(run)) % len(kept))
        signs += [1] * len(kept) + [-1] * (len(run) - len(kept))
        runs.append(kept)
        mirrored.append(folds)
        total += len(kept)
    lengths = [len(run) for run in runs]
    chart = Chart.of_cycles(np.vstack(runs), lengths, mirrored, self_dual=request.self_dual)
    return chart, np.concatenate(rows), np.array(signs, np.int8)


def _rotated(cycle: Spins) -> tuple[bytes, int]:
    """A cycle written in the same way wherever it starts, and the row at which that begins."""
    states = [state.tobytes() for state in cycle]
    least = min(states)
    return min((b"".join(states[k:] + states[:k]), k) for k, s in enumerate(states) if s == least)
