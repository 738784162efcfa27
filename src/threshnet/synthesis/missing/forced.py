"""What every filling that works has in common: values, and signs of edges."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.max_sat import rule_out
from threshnet.synthesis.missing.clauses import ACTIVATION, INHIBITION
from threshnet.synthesis.missing.search import BRIEF_WORK, Fillings
from threshnet.synthesis.request import Request
from threshnet.synthesis.wiring import Wiring

_PATIENCE = 0.25  # the share of the work that may go by without a verdict
_FIRST_WORK = 5e7  # for one attempt; it grows with each pass over the questions that are left


def forced_values(search: Fillings, deadline: Deadline) -> list[bool | None]:
    """For each missing value, whether it is the same in every filling, or None if not decided."""
    gaps = search.gaps
    given = search.latest.states[gaps]
    denials = -search.clauses.values[gaps] * given

    def denied() -> Bits:
        return np.asarray(search.latest.states[gaps] != given)

    forced, decided = _settle(search, denials, denied, deadline, BRIEF_WORK)
    return [bool(yes) if known else None for yes, known in zip(forced, decided, strict=True)]


def tolerant_search(request: Request, wiring: Wiring, required: Bits, tolerance: int) -> Fillings:
    """A search in which each node may get `tolerance` of its required outputs wrong."""
    required = required & (required.sum(axis=0) > tolerance)
    search = Fillings(request, wiring, required=required, lenient=tolerance > 0)
    for node in np.flatnonzero(required.any(axis=0) & (tolerance > 0)).tolist():
        literals = search.clauses.required[required[:, node], node].tolist()
        search.clauses.add_clause([search.clauses.limits(literals, tolerance)[tolerance]])
    return search


def forced_edges(
    search: Fillings, edges: Integers, signs: Integers, deadline: Deadline
) -> tuple[Bits, Bits]:
    """Whether each edge has its sign under every filling, and whether that was decided."""
    wiring = search.wiring
    bans = (search.clauses.bans(kind, edges) for kind in (ACTIVATION, INHIBITION))
    denials, first, copies = np.unique(
        np.where(signs > 0, *bans), return_index=True, return_inverse=True
    )
    cells = wiring.targets[edges[first]], wiring.sources[edges[first]]

    def denied() -> Bits:
        return np.asarray(np.sign(search.latest.weights[cells]) != signs[first])

    forced, decided = _settle(search, denials, denied, deadline, math.inf)
    return forced[copies], decided[copies]


def _settle(
    search: Fillings,
    denials: Integers,
    denied: Callable[[], Bits],
    deadline: Deadline,
    most_work: float,
) -> tuple[Bits, Bits]:
    """For each literal, whether it holds in no filling, and whether that was decided."""
    forced, decided = np.zeros((2, len(denials)), bool)
    # With many inputs to each node, large groups are too hard to be of use.
    group_size = len(denials) if search.clauses.mostly_tabulated else 1
    start = progress = search.work
    settled = 0
    with contextlib.suppress(Undecided):
        for passes in itertools.takewhile(lambda _: not decided.all(), itertools.count()):
            attempt = functools.partial(
                search.attempt, deadline=deadline, most_work=_FIRST_WORK * 4**passes
            )
            for _ in rule_out(
                search.clauses, denials, attempt, denied, forced, decided, group_size
            ):
                deadline.check()
                if settled < (settled := int(decided.sum())):
                    progress = search.work
                if search.work > min(start + most_work, progress + most_work * _PATIENCE):
                    return forced, decided
    return forced, decided
