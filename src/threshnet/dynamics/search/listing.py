"""`attractors`."""

import contextlib
import dataclasses
import math

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.search.known_cycles import Full, KnownCycles, Stop
from threshnet.dynamics.search.portfolio import Attempt, Method, first_answer
from threshnet.dynamics.search.products import combine, write_out
from threshnet.dynamics.search.reduction import reduce
from threshnet.dynamics.search.result import Interrupted, Search
from threshnet.dynamics.search.strategy import SMALL, Resources, provers
from threshnet.dynamics.sweep.api import landscape
from threshnet.errors import Undecided
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.network.model import checked_network
from threshnet.runtime.bits import text_order
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting

# Runs for each new cycle. Simulation works alone while they are few, and then beside the proofs.
_PLENTY, _SCARCE = 8, 1024
_GRACE = 1.0  # seconds for writing out the cycles, however little time is left
_URGENCY = ("interrupt", "timeout", "memory", "limit", "reach")
_TINY = 14  # free neurons; sweeping them takes less time than looking for a shorter way


def attractors(
    net: Network,
    *,
    max_period: int | None = None,
    limit: int = 1_000_000,
    timeout: float | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Search:
    """Find all attractors, or all up to a period, with a proof that none is missing.

    The method is chosen to suit the network. At the limit or the timeout, the result has what
    was found until then, and its `complete` is false.

    Parameters
    ----------
    max_period
        1 for fixed points alone. A small value can make a hard search easy.
    limit
        The most attractors to list.
    timeout
        Seconds after which to stop searching.
    threads
        By default, every core.
    progress
        True to show long sweeps on standard error, False not to, or a function of (done, total).

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its `found` is the result so far.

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

    if len(checked_network(net).free) <= _TINY:
        cycles = landscape(net, threads=1, progress=False).cycles
        wanted = np.flatnonzero(cycles.periods <= (max_period or math.inf))
        if len(wanted) <= limit:
            order = text_order(cycles.least_words()[wanted])
            return Search(net, cycles.take(wanted[order]), max_period, None, ("sweep",))
    with reporting(progress, "Searching") as report:
        found = _by_parts(net, max_period, limit, Resources(deadline, threads, report))
    if found.stopped == "interrupt":
        raise Interrupted(found)
    return found


def _by_parts(net: Network, max_period: int | None, limit: int, resources: Resources) -> Search:
    try:
        reduction, longest = reduce(net.form, resources.deadline), max_period or math.inf
    except (Undecided, KeyboardInterrupt) as error:
        return Search(net, Cycles.of(net.size, []), max_period, _reason(error), ())
    forms = {part.form.fingerprint: part.form for part in reduction.parts}
    distinct = {key: _known_cycles(form, longest, limit) for key, form in forms.items()}
    known_by_part = [distinct[part.form.fingerprint] for part in reduction.parts]
    stopped, cycles = _search(known_by_part, limit, resources), Cycles.of(net.size, [])
    if all(known_by_part):
        seconds = _GRACE if stopped == "interrupt" else max(_GRACE, resources.deadline.remaining)
        starts, cut = combine(reduction, known_by_part, longest, limit, seconds)
        cycles, late = write_out(net.form, starts, Deadline(seconds))
        stopped = min(filter(None, (stopped, cut, late)), key=_URGENCY.index, default=None)
    methods = sorted({c.proof for c in known_by_part if c.proof}) or ["reduction"]
    return Search(net, cycles, max_period, stopped, () if stopped else tuple(methods))


def _known_cycles(form: IntegerForm, max_period: float, limit: int) -> KnownCycles:
    if max_period == 1:  # every schedule has the same fixed points, and this one finds them best
        form = dataclasses.replace(form, block_of=np.arange(form.size))
    return KnownCycles(form, max_period, limit)


def _search(known_by_part: list[KnownCycles], limit: int, resources: Resources) -> Stop | None:
    """Fill the known_by_part. Return why they may lack a cycle that matters, or None."""
    stopped: Stop | None = None
    distinct = list(dict.fromkeys(known_by_part))
    try:
        # Until every part has a cycle, a search that is cut short has nothing to show.
        for known in distinct:
            if known.form.size > SMALL and len(distinct) > 1:
                with contextlib.suppress(Full):
                    first_answer([Method(_first_cycle(known))], resources.deadline)
        for known in distinct:
            if known.form.size > SMALL and _overflows(known_by_part, limit):
                return "limit"
            stopped = _complete(known, resources) or stopped
            if known.proof and not known:
                return None  # so the whole network has no such cycle either
    except (Undecided, KeyboardInterrupt) as error:
        return _reason(error)
    return stopped


def _reason(error: BaseException) -> Stop:
    return "timeout" if isinstance(error, Undecided) else "interrupt"


def _first_cycle(known: KnownCycles) -> Attempt[str]:
    for _ in known.explore(_SCARCE):
        if known:
            break
        yield
    return None


def _overflows(known_by_part: list[KnownCycles], limit: int) -> bool:
    """Whether the known cycles surely make more attractors than the limit."""
    any_pair_will_do = known_by_part[0].max_period in (1, 2, math.inf)
    return any_pair_will_do and math.prod(map(len, known_by_part)) > limit


def _complete(known: KnownCycles, resources: Resources) -> Stop | None:
    methods = provers(known, resources)
    try:
        if known.form.size > SMALL:
            first_answer([Method(known.explore(_PLENTY))], resources.deadline)
            methods.insert(0, Method(known.explore(_SCARCE)))
        known.proof = first_answer(methods, resources.deadline)
    except Full as full:
        return full.reason
    return None if known.proof else "reach"
