"""`attractors`."""

import contextlib
import dataclasses
import itertools
import math
import operator
from collections.abc import Callable

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.exact_landscape import landscape
from threshnet.dynamics.search.known_cycles import Full, KnownCycles, Stop, stop_reason
from threshnet.dynamics.search.portfolio import Attempt, Method, first_answer
from threshnet.dynamics.search.products import combine
from threshnet.dynamics.search.reduction import reduce
from threshnet.dynamics.search.result import Interrupted, Search
from threshnet.dynamics.search.strategy import SMALL, provers
from threshnet.dynamics.search.writing_out import write_out
from threshnet.errors import Undecided
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.network.model import checked_network
from threshnet.runtime.bits import text_order
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting
from threshnet.runtime.work import Work

# Runs for each new cycle. Simulation works alone while they are few, and then beside the proofs.
_PLENTY, _SCARCE = 8, 1024
_GRACE = 0.5  # seconds for writing out the cycles, however little time is left
_WRITING_SHARE = 0.7  # of that time; the rest is for sorting them
_URGENCY = ("interrupt", "timeout", "memory", "limit", "reach")
_TINY = 14  # free nodes; sweeping them takes less time than reducing the network


def attractors(
    net: Network,
    *,
    asynchronous: bool = False,
    max_period: int | None = None,
    limit: int = 1_000_000,
    timeout: float | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Search:
    """Find all attractors, or all up to a period, with a proof that none is missing.

    The method is chosen to suit the network. If the search reaches `limit` or `timeout`, the
    result has the attractors found until then, and its `complete` is false.

    Parameters
    ----------
    net
        The network to search.
    asynchronous
        Update one random node at a time, whatever the schedule. The attractors are then fixed
        points and complex attractors, and the result is an `AsynchronousSearch`.
    max_period
        Ignore cycles that are longer than this; 1 asks for fixed points alone. A small value can
        make a hard search easy.
    limit
        The largest number of attractors to list.
    timeout
        The seconds after which to stop searching. The default is no limit, except that an
        asynchronous search gives up on a step that has not ended within a minute.
    threads
        The number of threads. The default is one for each core.
    progress
        True shows long sweeps on standard error, and False shows nothing. A function is called
        with the work done and the total.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its attribute `found` is the result so far.

    Examples
    --------
    >>> import threshnet as tn
    >>> found = tn.attractors(tn.Network([[0, -1], [-1, 0]]))
    >>> found.complete, [attractor.period for attractor in found.attractors]
    (True, [2, 1, 1])
    """
    deadline, threads = Deadline(timeout), thread_count(threads)
    limit = whole_number("limit", limit, least=1)
    if max_period is not None:
        max_period = whole_number("max_period", max_period, least=1)

    if len(checked_network(net).free) <= _TINY and not asynchronous:
        cycles = landscape(net, threads=1, progress=False).cycles
        wanted = np.flatnonzero(cycles.periods <= (max_period or math.inf))
        if len(wanted) <= limit:
            order = text_order(cycles.least_words()[wanted])
            return Search(net, cycles.take(wanted[order]), max_period, None, ("sweep",))
    with reporting(progress, "Searching") as report:
        search: Callable[[Network, int | None, int, Work], Search] = _by_parts
        if asynchronous:
            from threshnet.dynamics.asynchronous.search import search_attractors as search
        found = search(net, max_period, limit, Work(deadline, threads, report))
    if found.stopped == "interrupt":
        raise Interrupted(found)
    return found


def _by_parts(net: Network, max_period: int | None, limit: int, work: Work) -> Search:
    longest, deadline = max_period or math.inf, work.deadline
    cycles, found, by_form = Cycles.of(net.size, []), [], {}
    try:
        reduction = reduce(net.form, deadline)
        for part in reduction.parts:  # parts with the same form are searched once
            deadline.check()
            if part.form.fingerprint not in by_form:
                by_form[part.form.fingerprint] = _known_cycles(part.form, longest, limit)
            found.append(by_form[part.form.fingerprint])
    except (Undecided, KeyboardInterrupt) as error:
        return Search(net, cycles, max_period, stop_reason(error), ())
    stopped = _search(found, limit, work)
    if all(found):
        seconds = _GRACE if stopped == "interrupt" else max(_GRACE, deadline.remaining)
        writing = Deadline(_WRITING_SHARE * seconds)
        starts, cut = combine(reduction, found, longest, limit, seconds)
        cycles, late = write_out(reduction, starts, writing)
        stopped = min(filter(None, (stopped, cut, late)), key=_URGENCY.index, default=None)
    methods = sorted({known.proof for known in by_form.values() if known.proof}) or ["reduction"]
    return Search(net, cycles, max_period, stopped, () if stopped else tuple(methods))


def _known_cycles(form: IntegerForm, max_period: float, limit: int) -> KnownCycles:
    if max_period == 1:  # every schedule has the same fixed points, and this one finds them best
        owners = np.concatenate((np.arange(form.node_count), form.gate_owners))
        one_by_one = np.lexsort((np.arange(form.size) < form.node_count, owners))  # gates first
        form = dataclasses.replace(form, block_of=np.argsort(one_by_one))
    return KnownCycles(form, max_period, limit)


def _search(found: list[KnownCycles], limit: int, work: Work) -> Stop | None:
    """Find the cycles of each part. Return why one that matters may be missing, or None."""
    stopped: Stop | None = None
    distinct = list(dict.fromkeys(found))
    try:
        # Until every part has a cycle, a search that is cut short has nothing to show.
        for known in distinct:
            if known.form.node_count > SMALL and len(distinct) > 1:
                with contextlib.suppress(Full):
                    first_answer([Method(_first_cycle(known))], work.deadline)
        for known in distinct:
            if known.form.node_count > SMALL and _overflows(found, limit):
                return "limit"
            stopped = _complete(known, work) or stopped
            if known.proof and not known:
                return None  # so the whole network has no such cycle either
    except (Undecided, KeyboardInterrupt) as error:
        return stop_reason(error)
    return stopped


def _first_cycle(known: KnownCycles) -> Attempt[str]:
    for _ in known.explore(_SCARCE):
        if known:
            break
        yield
    return None


def _overflows(found: list[KnownCycles], limit: int) -> bool:
    """Whether the known cycles surely make more attractors than the limit."""
    any_pair_will_do = found[0].max_period in (1, 2, math.inf)
    products = itertools.accumulate(map(len, found), operator.mul)
    return any_pair_will_do and all(found) and any(count > limit for count in products)


def _complete(known: KnownCycles, work: Work) -> Stop | None:
    methods = provers(known, work)
    try:
        if known.form.node_count > SMALL:
            first_answer([Method(known.explore(_PLENTY))], work.deadline)
            methods.insert(0, Method(known.explore(_SCARCE)))
        known.proof = first_answer(methods, work.deadline)
    except Full as full:
        return full.reason
    return None if known.proof else "reach"
