"""Choosing the methods that search a part, and when each of them starts."""

import contextlib
import math

import numpy as np

from threshnet.dynamics.search import branching
from threshnet.dynamics.search.known_cycles import KnownCycles
from threshnet.dynamics.search.model_counting import backtracking
from threshnet.dynamics.search.portfolio import Attempt, Method
from threshnet.dynamics.search.reduction import is_self_dual
from threshnet.dynamics.sweep.api import MAX_UNSAVED_BITS, sweep_cycles
from threshnet.dynamics.sweep.plan import MAX_FREE_NODES
from threshnet.errors import TooLarge
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.clock import Deadline
from threshnet.runtime.work import Work

SMALL = 18  # nodes; such a part is done in a moment, without simulation
_SPARSE = 10  # the most inputs of a typical node, if the SAT solver is to stand a chance
_SAT_WEIGHTS = 10_000  # in dense parts, which the solver gets if nothing else reaches them
_MOST_SPARSE_BY_BRANCHING = 100  # rows
_LONGEST_RING = 64  # the longest period for which closed paths are tried
_SHORT_RING = 8  # up to this period, closed paths are easier to rule out than open ones
_SWEEP_SECONDS = 2e-9  # for each state
_DENSE_SAT_SECONDS = 10.0
_HEAD_START = 0.3  # seconds before a second choice joins in


def is_sparse(form: IntegerForm) -> bool:
    """Whether the form suits a SAT solver: it comes from logic, or most nodes have few inputs."""
    return bool(form.gate_count or np.quantile(np.diff(form.indptr), 0.75) <= _SPARSE)


def suits_branching(form: IntegerForm) -> bool:
    """Whether branch and bound may find the fixed points sooner than the other methods."""
    return form.size <= (_MOST_SPARSE_BY_BRANCHING if is_sparse(form) else branching.MOST_ROWS)


def provers(known: KnownCycles, work: Work) -> list[Method[str]]:
    """The methods that may find the remaining cycles of a part. Each answers with its name."""
    form, period, methods = known.form, known.max_period, []
    if form.node_count <= SMALL:
        engine = _branch if period == 1 and not form.gate_count else _sweep
        return [Method(engine(known, work))]
    sparse, sweepable = is_sparse(form), form.node_count - is_self_dual(form) <= MAX_UNSAVED_BITS
    if period == 1:
        if sparse and form.node_count * form.size <= backtracking.MOST_CELLS:
            methods.append(Method(_backtrack(known)))
        if suits_branching(form):
            methods.append(Method(_branch(known, work)))
        return methods + [Method(sat_rings(known, work.deadline))] * sparse
    by_sat = [sat_rings(known, work.deadline)] * (period <= _LONGEST_RING)
    by_sat += [_sat_paths(known, work.deadline)] * (period > _SHORT_RING)
    if sparse:
        methods += map(Method, by_sat)
    elif not sweepable and len(form.weights) <= _SAT_WEIGHTS:
        methods += (Method(_with_time_limit(attempt, work.deadline)) for attempt in by_sat)
    if sweepable:
        # A sweep runs to its end, so it waits until the others have had as long as it will take.
        wait = math.ldexp(_SWEEP_SECONDS / work.threads, form.node_count)
        methods.append(Method(_sweep(known, work), wait))
    if sparse and form.node_count <= MAX_FREE_NODES:
        methods.append(Method(_sieve(known, work), _HEAD_START))
    return methods


def _with_time_limit(attempt: Attempt[str], deadline: Deadline) -> Attempt[str]:
    """Give up an attempt that seldom succeeds, unless a timeout says how long to try."""
    patience = Deadline(_DENSE_SAT_SECONDS if math.isinf(deadline.remaining) else None)
    with contextlib.closing(attempt):
        try:
            while not patience.expired:
                yield next(attempt)
        except StopIteration as end:
            method: str | None = end.value
            return method
    return None


def sat_rings(known: KnownCycles, deadline: Deadline) -> Attempt[str]:
    """The SAT search for short cycles. It imports the solver only when its turn comes."""
    from threshnet.dynamics.search.unrolling import rule_out_rings

    return (yield from rule_out_rings(known, deadline))


def _sat_paths(known: KnownCycles, deadline: Deadline) -> Attempt[str]:
    from threshnet.dynamics.search.unrolling import rule_out_paths

    return (yield from rule_out_paths(known, deadline))


def _sieve(known: KnownCycles, work: Work) -> Attempt[str]:
    from threshnet.dynamics.search.sieve import sift

    return (yield from sift(known, work.deadline, work.threads, work.report))


def _backtrack(known: KnownCycles) -> Attempt[str]:
    for states in backtracking.starts_of_fixed_points(known.form):
        if len(states):
            yield from known.follow(states)
        yield
    return "backtracking"


def _branch(known: KnownCycles, work: Work) -> Attempt[str]:
    for states in branching.fixed_points(known.form, work.threads):
        known.record_fixed_points(states)
        yield
    return "branch and bound"


def _sweep(known: KnownCycles, work: Work) -> Attempt[str]:
    yield
    try:
        cycles = sweep_cycles(known.form, work.threads, work.deadline, work.report)
    except TooLarge:
        return None
    known.record(cycles.least_words(), cycles.periods)
    return "sweep"
