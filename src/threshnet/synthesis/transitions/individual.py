"""Find a network that makes the given transitions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from threshnet.network import Network
from threshnet.network.names import default_names
from threshnet.network.states import Coding
from threshnet.runtime.checks import one_of
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.conflicts import (
    USE_BEST_FIT,
    USE_HIDDEN,
    refuse_contradictions,
    refuse_long_cycles,
    refuse_shared_states,
)
from threshnet.synthesis.design import DEFAULT_TIMEOUT, Design, confirmed
from threshnet.synthesis.hidden.values import hidden_count
from threshnet.synthesis.request import Request
from threshnet.synthesis.tables import read_request
from threshnet.synthesis.transitions.drafts import Goals, drafted
from threshnet.synthesis.transitions.objectives import OBJECTIVES, Objective
from threshnet.synthesis.wiring import Wiring, checked_wiring


def synthesize(
    sequences: Any = (),
    *,
    cycles: Any = (),
    fixed_points: Any = (),
    self_dual: bool = False,
    hidden: int | Literal["auto"] = 0,
    wiring: Any = None,
    self_loops: bool | None = None,
    symmetric: bool = False,
    objective: Objective | None = None,
    best_fit: bool = False,
    coding: Coding | None = None,
    names: Iterable[object] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Design:
    """Find small integer weights that make the given transitions without a tie.

    The network may have other attractors too. Use `synthesize_core` to rule those out.

    Parameters
    ----------
    sequences
        A list of tables, in each of which every state leads to the next. A table has a state in
        each row, as -1/+1, 0/1, booleans or text. A DataFrame also names the nodes and the rows.
        A value may be missing: NaN, None, masked, or "?" in text. The search fills it in. A
        dictionary of tables or the result of pandas' `groupby` also serves as a list.
    cycles
        A list of tables whose last state also leads to the first. Do not repeat the first state.
    fixed_points
        A table of steady states. Unless there is an `objective`, the weights are then chosen to
        draw nearby states in: margins are wide, and self-loops are a last resort.
    self_dual
        Whether the network must have spins and thresholds of zero.
    hidden
        How many hidden nodes to add, or "auto" for as few as can be found. A hidden node may take
        any values, and may connect to every node.
    wiring
        The edges that are allowed; by default all are. Give `{(source, target): sign}` or a list of
        `(source, target, sign)`, where a sign is 1, -1 or "unknown". Or give a DataFrame with
        these columns. Or give a matrix of signs with row = target and NaN for unknown, which may be
        sparse. Or give a `Network`, whose edges are then allowed with their signs; if it keeps
        values on a tie, positive self-loops are allowed too. An allowed edge may get weight 0.
    self_loops
        False forbids all self-loops. True also allows those that the wiring does not list.
    symmetric
        Whether each edge must have the same weight as its reverse.
    objective
        Which weights to prefer for each node: "widest-margin", "fewest-edges", or the
        "smallest-sum" or "smallest-max" of their absolute values.
    best_fit
        If no network makes all transitions, return one that gets the fewest values wrong.
    coding
        The network's coding, "spin" or "binary". By default it is that of the states. Numbers that
        are all 1 count as spins. Booleans and text such as "110" count as binary, unless
        `self_dual` is set.
    names
        The nodes' names, to which labelled states are matched. By default they are a DataFrame's
        columns, or the names of a `Network` given as `wiring`, or x0, x1, ...
    timeout
        The limit in seconds, or None for no limit. If it interrupts an optimisation, the best
        network so far is returned, and `proven_optimal` is False.

    Raises
    ------
    Unrealizable
        If it is proved that there is no such network, whatever the missing values are.
    Undecided
        If time runs out with neither a network nor a proof.

    Examples
    --------
    >>> design = synthesize(cycles=[["00", "01", "11", "10"]])
    >>> design.network.edges()
    [('x1', 'x0', 1), ('x0', 'x1', -1)]
    """
    deadline, count = Deadline(timeout), hidden_count(hidden)
    if objective is not None:
        one_of("objective", objective, OBJECTIVES)
    if best_fit and count != 0:
        raise ValueError("Ask for hidden nodes or for a best fit, not both.")
    request, allowed = read_problem(
        (sequences, cycles, fixed_points),
        wiring,
        self_dual=self_dual,
        self_loops=self_loops,
        symmetric=symmetric,
        coding=coding,
        names=names,
    )
    _refuse_lone_states(request)
    if count == 0 and not best_fit:
        refuse_contradictions(request, USE_HIDDEN, USE_BEST_FIT, symmetric=allowed.symmetric)
        cyclic = request.rows_where(lambda series: series.closed and series.length > 1)
        refuse_shared_states(request, cyclic)
        request = replace(request, distinct_rows=cyclic)
    if symmetric and not best_fit:
        refuse_long_cycles(request, hidden=count != 0)
    goals = Goals(count, best_fit, objective)
    if request.states.all():
        draft = drafted(request, allowed, goals, deadline)
    else:
        from threshnet.synthesis.missing.drafts import drafted_with_gaps

        draft = drafted_with_gaps(request, allowed, goals, deadline)
    return confirmed(
        draft.request,
        draft.problem,
        draft.weights,
        hidden=draft.request.size - request.size,
        goal=", then ".join(draft.proven),
        proven=bool(draft.proven) and all(draft.proven.values()),
        forced=draft.forced,
    )


def read_problem(
    given: tuple[Any, Any, Any],
    wiring: Any,
    *,
    self_dual: bool,
    self_loops: bool | None,
    symmetric: bool,
    coding: Coding | None,
    names: Iterable[object] | None,
) -> tuple[Request, Wiring]:
    """Check the user's sequences, cycles and fixed points, which may have gaps, and the wiring."""
    request = read_request(*given, self_dual=self_dual, coding=coding, names=names, missing=True)
    if isinstance(wiring, Network) and request.names == default_names(wiring.size).names:
        request = replace(request, names=wiring.names)
    return request, checked_wiring(
        wiring, request.names, self_loops=self_loops, symmetric=symmetric
    )


def _refuse_lone_states(request: Request) -> None:
    for series in request.series:
        if not series.closed and series.length < 2:
            raise ValueError(
                f"A sequence needs at least two states, but {series.place(0)} stands alone. "
                "Give a steady state as a fixed point."
            )
