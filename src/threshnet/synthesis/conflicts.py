"""Turn proofs that transitions cannot all be made into error messages."""

import contextlib
from dataclasses import replace

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.results import counted
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.separation import Conflict
from threshnet.synthesis.cube import first_equal
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.wiring import Wiring

_SHOWN = 12
USE_HIDDEN = 'Hidden nodes (--hidden auto, or hidden="auto") make any transitions possible.'
_USE_SELF_LOOPS = (
    "With self-loops there is a network: add --self-loops, or self_loops=True. A model in which a "
    "node keeps its state on a tie has weak self-loops, though it does not list them."
)
USE_BEST_FIT = "A best fit (--best-fit, or best_fit=True) gets the fewest values wrong."


def refuse_contradictions(request: Request, *advice: str) -> None:
    """Raise `Unrealizable`, and list the rows, if a state would have two successors."""
    first = first_equal(request.inputs, self_dual=request.self_dual)
    outputs = request.outputs * request.inputs[:, -1:]  # the same for both states of a mirror pair
    differs = outputs != outputs[first]
    if not differs.any():
        return
    later, node = np.argwhere(differs)[0].tolist()
    clashing = np.unique(first[differs.any(axis=1)])
    lines = []
    for start in clashing[: _SHOWN + 1]:
        visits = np.flatnonzero(first == start)
        distinct = visits[np.unique(first_equal(outputs[visits]))]
        lines.append(", but ".join(map(request.describe, distinct[:_SHOWN])))
    pair = np.array([first[later], later])
    message = [
        f"No network makes these transitions: {counted(len(clashing), 'state')} would have more "
        f"than one successor{', counting mirror images' * request.self_dual}.",
        *_listed(lines, len(clashing)),
        f"So {request.names[node]} would turn both on and off.{_on_cycles(request, pair)}",
        *advice,
    ]
    certificate = np.isin(np.arange(len(first)), pair).tolist()
    raise Unrealizable("\n".join(message), neuron=node, certificate=certificate)


def refuse_shared_states(request: Request, rows: Integers) -> None:
    """Raise `ValueError` if a state occurs twice among these rows of cycles."""
    first = first_equal(request.states[rows])
    for row in np.flatnonzero(first != np.arange(len(rows)))[:1]:
        raise ValueError(
            f"Cycles cannot share a state, but {request.place(rows[first[row]])} and "
            f"{request.place(rows[row])} are the same. Give each cycle once, and once round."
        )


def refuse_long_cycles(request: Request) -> None:
    """Raise `Unrealizable` if a cycle is too long for symmetric weights."""
    following = np.zeros(len(request.states), np.int64)
    following[request.sources] = request.targets
    rows = request.rows_where(lambda series: series.closed)
    later = following[following[rows]]
    for k in np.flatnonzero((request.states[rows] != request.states[later]).any(axis=1))[:1]:
        raise Unrealizable(
            "With symmetric weights every cycle repeats after two steps (Goles and Olivos, 1980), "
            f"but {request.place(rows[k])} and {request.place(later[k])} differ."
        )


def weights_for(request: Request, problem: Problem, deadline: Deadline, *advice: str) -> Integers:
    """Solve a request's problem, or raise `Unrealizable` with the reason and the advice."""
    if isinstance(found := problem.solve(deadline), InfeasiblePart):
        if _self_loops_suffice(problem, found, deadline):
            advice = (_USE_SELF_LOOPS,)
        raise _unrealizable(request, problem.wiring, found, *advice)
    return found


def _self_loops_suffice(problem: Problem, infeasible: InfeasiblePart, deadline: Deadline) -> bool:
    """Whether self-loops that the user did not forbid are shown to solve the problem."""
    wiring = problem.wiring
    if wiring.self_loops and wiring.loopless[infeasible.part.nodes].any():
        with contextlib.suppress(Undecided):
            looped = replace(problem, wiring=wiring.with_self_loops())
            return not isinstance(looped.solve(deadline), InfeasiblePart)
    return False


def _unrealizable(
    request: Request, wiring: Wiring, infeasible: InfeasiblePart, *advice: str
) -> Unrealizable:
    """The exception that lists the transitions in conflict."""
    part, conflict = infeasible
    conflict = _opposite_rows(part.system.rows) or conflict
    transitions, nodes = part.transitions[conflict.rows], part.nodes[conflict.rows]
    lines = [
        f"{request.describe(t)}: {request.names[j]} {'on' if request.outputs[t, j] > 0 else 'off'}"
        for t, j in zip(transitions[: _SHOWN + 1], nodes, strict=False)
    ]
    listing = _listed(lines, len(transitions))
    if wiring.symmetric:  # hidden nodes may not help symmetric weights
        heading = "No symmetric weights do all of this:"
        return Unrealizable("\n".join([heading, *listing, *(a for a in advice if a != USE_HIDDEN)]))
    node = int(nodes[0])
    certificate = np.zeros(len(request.sources), object)
    certificate[transitions] = conflict.multipliers
    within = " within the wiring" * wiring.restricted
    heading = f"No weights{within} let {request.names[node]} do all of this without a tie:"
    message = "\n".join([heading, *listing, *advice])
    return Unrealizable(message, neuron=node, certificate=certificate.tolist())


def _opposite_rows(rows: Spins) -> Conflict | None:
    """Find the conflict that is easiest to read: the same inputs with opposite outputs."""
    if not rows.size or not rows.all():
        return None
    opposite = first_equal(np.vstack([rows, -rows]))[len(rows) :]
    for row in np.flatnonzero(opposite < len(rows))[:1]:
        return Conflict(np.sort([row, opposite[row]]), np.ones(2, object))
    return None


def _on_cycles(request: Request, pair: Integers) -> str:
    """A further hint, if both of two conflicting transitions lie on cycles."""
    rows = request.sources[pair]
    if not np.isin(rows, request.rows_where(lambda series: series.closed)).all():
        return ""
    numbers = np.searchsorted(request.starts, rows, side="right")
    if numbers[0] != numbers[1]:
        return " Cycles cannot share a state."
    return " A cycle is given once round, without repeating its first state."


def _listed(lines: list[str], total: int) -> list[str]:
    more = [f"and {total - _SHOWN} more"] * (total > _SHOWN)
    return [f"  {line}" for line in lines[:_SHOWN] + more]
