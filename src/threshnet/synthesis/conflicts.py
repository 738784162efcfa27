"""Turn proofs that transitions cannot all be made into error messages."""

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.results import counted
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.separation import Conflict
from threshnet.synthesis.cube import first_equal
from threshnet.synthesis.problem import InfeasiblePart, Matrix, Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.wiring import Wiring

_SHOWN = 12
USE_HIDDEN = 'Hidden nodes (--hidden auto, or hidden="auto") make any transitions possible.'
USE_SELF_LOOPS = (
    "With self-loops there is a network: add --self-loops, or self_loops=True. A model in which a "
    "node keeps its state on a tie has weak self-loops, though it does not list them."
)
USE_BEST_FIT = "A best fit (--best-fit, or best_fit=True) gets the fewest values wrong."


def refuse_contradictions(request: Request, *advice: str, symmetric: bool = False) -> None:
    """Raise `Unrealizable`, and list the rows, if a state would have two successors."""
    first = first_equal(request.inputs, self_dual=request.self_dual)
    outputs = request.outputs * request.inputs[:, -1:]  # the same for both states of a mirror pair
    if not request.states.all():  # compare only the transitions that are known in full
        known = np.flatnonzero(request.inputs.all(axis=1) & outputs.all(axis=1))
        first = np.arange(len(first))
        first[known] = known[first_equal(request.inputs[known], self_dual=request.self_dual)]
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
    raise _certified(message, request, pair, np.full(2, node), 1, symmetric=symmetric)


def refuse_shared_states(request: Request, rows: Integers) -> None:
    """Raise `ValueError` if a state occurs twice among these rows of cycles."""
    rows = rows[request.states[rows].all(axis=1)]
    first = first_equal(request.states[rows])
    for row in np.flatnonzero(first != np.arange(len(rows)))[:1]:
        raise ValueError(
            f"Cycles cannot share a state, but {request.place(rows[first[row]])} and "
            f"{request.place(rows[row])} are the same. Give each cycle once, and once round."
        )


def refuse_long_cycles(request: Request, *, hidden: bool = False) -> None:
    """Raise `Unrealizable` if a cycle is too long for symmetric weights.

    Around a cycle, the sum of (next state - previous state) @ W @ state is 0 for symmetric W. That
    gives a certificate, unless the cycle has missing values or may have `hidden` ones.
    """
    states, following = request.states, np.zeros(len(request.states), np.int64)
    following[request.sources] = request.targets
    rows = request.rows_where(lambda series: series.closed)
    changes = states[rows] * states[following[following[rows]]] < 0
    for row in rows[changes.any(axis=1)][:1]:
        message = (
            "With symmetric weights every cycle repeats after two steps (Goles and Olivos, 1980), "
            f"but {request.place(row)} and {request.place(following[following[row]])} differ."
        )
        end = np.searchsorted(request.starts, row, side="right")
        cycle = np.arange(request.starts[end - 1], request.starts[end])
        if hidden or not states[cycle].all():
            raise Unrealizable(message)
        steps, nodes = np.nonzero(changes[np.searchsorted(rows, cycle)])
        transitions = np.searchsorted(request.sources, following[cycle[steps]])
        raise _certified([message], request, transitions, nodes, 1, symmetric=True)


def weights_for(request: Request, problem: Problem, deadline: Deadline, *advice: str) -> Matrix:
    """Solve a request's problem, or raise `Unrealizable` with the reason and the advice."""
    if isinstance(found := problem.solve(deadline), InfeasiblePart):
        if _self_loops_suffice(problem, found, deadline.share(1 / 4)):
            advice = (USE_SELF_LOOPS,)
        raise unrealizable(request, problem.wiring, found, *advice)
    return found


def _self_loops_suffice(problem: Problem, infeasible: InfeasiblePart, deadline: Deadline) -> bool:
    """Whether self-loops that the user did not forbid are shown to solve the problem."""
    wiring = problem.wiring
    if wiring.self_loops and wiring.loopless[infeasible.part.nodes].any():
        with contextlib.suppress(Undecided):
            looped = replace(problem, wiring=wiring.with_self_loops())
            return not isinstance(looped.solve(deadline), InfeasiblePart)
    return False


def unrealizable(
    request: Request, wiring: Wiring, infeasible: InfeasiblePart, *advice: str
) -> Unrealizable:
    """The exception that lists the transitions in conflict."""
    part, conflict = infeasible
    conflict = _opposite_rows(part.system.rows) or conflict
    order = np.lexsort((part.nodes[conflict.rows], part.transitions[conflict.rows]))
    conflict = Conflict(conflict.rows[order], conflict.multipliers[order])
    transitions, nodes = part.transitions[conflict.rows], part.nodes[conflict.rows]
    listing = listed_outputs(request, transitions, nodes)
    if wiring.symmetric:  # hidden nodes may not help symmetric weights
        heading = "No symmetric weights do all of this:"
        advice = tuple(line for line in advice if line != USE_HIDDEN)
    else:
        within = " within the wiring" * wiring.restricted
        heading = f"No weights{within} let {request.names[nodes[0]]} do all of this without a tie:"
    proof = transitions, nodes, conflict.multipliers
    return _certified([heading, *listing, *advice], request, *proof, symmetric=wiring.symmetric)


def listed_outputs(request: Request, transitions: Integers, nodes: Integers) -> list[str]:
    """A line for each of the first few outputs."""
    words = {1: "on", -1: "off", 0: "(missing)"}
    lines = [
        f"{request.describe(t)}: {request.names[j]} {words[request.outputs[t, j]]}"
        for t, j in zip(transitions[:_SHOWN], nodes, strict=False)
    ]
    return _listed(lines, len(transitions))


def _certified(
    lines: list[str],
    request: Request,
    transitions: Integers,
    nodes: Integers,
    multipliers: Any,
    *,
    symmetric: bool,
) -> Unrealizable:
    """The exception whose certificate has these multipliers for these outputs."""
    certificate = np.zeros((len(request.sources), request.size if symmetric else 1), object)
    certificate[transitions, nodes if symmetric else 0] = multipliers
    message = "\n".join(lines)
    if symmetric:
        return Unrealizable(message, certificate=certificate.tolist())
    return Unrealizable(message, neuron=int(nodes[0]), certificate=certificate[:, 0].tolist())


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
