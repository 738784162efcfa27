"""`attractors`."""

import contextlib
import dataclasses
import math

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.search.known_cycles import Catalogue, Full, Stop
from threshnet.dynamics.search.portfolio import Attempt, Entrant, race
from threshnet.dynamics.search.products import combine, write_out
from threshnet.dynamics.search.reduction import reduce
from threshnet.dynamics.search.result import Interrupted, Search
from threshnet.dynamics.search.strategy import SMALL, Means, provers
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
        found = _by_parts(net, max_period, limit, Means(deadline, threads, report))
    if found.stopped == "interrupt":
        raise Interrupted(found)
    return found


def _by_parts(net: Network, max_period: int | None, limit: int, means: Means) -> Search:
    try:
        reduction, longest = reduce(net.form, means.deadline), max_period or math.inf
    except (Undecided, KeyboardInterrupt) as error:
        return Search(net, Cycles.of(net.size, []), max_period, _reason(error), ())
    forms = {part.form.fingerprint: part.form for part in reduction.parts}
    distinct = {key: _catalogue(form, longest, limit) for key, form in forms.items()}
    catalogues = [distinct[part.form.fingerprint] for part in reduction.parts]
    stopped, cycles = _search(catalogues, limit, means), Cycles.of(net.size, [])
    if all(catalogues):
        seconds = _GRACE if stopped == "interrupt" else max(_GRACE, means.deadline.remaining)
        starts, cut = combine(reduction, catalogues, longest, limit, seconds)
        cycles, late = write_out(net.form, starts, Deadline(seconds))
        stopped = min(filter(None, (stopped, cut, late)), key=_URGENCY.index, default=None)
    methods = sorted({c.proof for c in catalogues if c.proof}) or ["reduction"]
    return Search(net, cycles, max_period, stopped, () if stopped else tuple(methods))


def _catalogue(form: IntegerForm, max_period: float, limit: int) -> Catalogue:
    if max_period == 1:  # every schedule has the same fixed points, and this one finds them best
        form = dataclasses.replace(form, block_of=np.arange(form.size))
    return Catalogue(form, max_period, limit)


def _search(catalogues: list[Catalogue], limit: int, means: Means) -> Stop | None:
    """Fill the catalogues. Return why they may lack a cycle that matters, or None."""
    stopped: Stop | None = None
    distinct = list(dict.fromkeys(catalogues))
    try:
        # Until every part has a cycle, a search that is cut short has nothing to show.
        for catalogue in distinct:
            if catalogue.form.size > SMALL and len(distinct) > 1:
                with contextlib.suppress(Full):
                    race([Entrant(_first_cycle(catalogue))], means.deadline)
        for catalogue in distinct:
            if catalogue.form.size > SMALL and _overflows(catalogues, limit):
                return "limit"
            stopped = _complete(catalogue, means) or stopped
            if catalogue.proof and not catalogue:
                return None  # so the whole network has no such cycle either
    except (Undecided, KeyboardInterrupt) as error:
        return _reason(error)
    return stopped


def _reason(error: BaseException) -> Stop:
    return "timeout" if isinstance(error, Undecided) else "interrupt"


def _first_cycle(catalogue: Catalogue) -> Attempt[str]:
    for _ in catalogue.explore(_SCARCE):
        if catalogue:
            break
        yield
    return None


def _overflows(catalogues: list[Catalogue], limit: int) -> bool:
    """Whether the known cycles surely make more attractors than the limit."""
    any_pair_will_do = catalogues[0].max_period in (1, 2, math.inf)
    return any_pair_will_do and math.prod(map(len, catalogues)) > limit


def _complete(catalogue: Catalogue, means: Means) -> Stop | None:
    entrants = provers(catalogue, means)
    try:
        if catalogue.form.size > SMALL:
            race([Entrant(catalogue.explore(_PLENTY))], means.deadline)
            entrants.insert(0, Entrant(catalogue.explore(_SCARCE)))
        catalogue.proof = race(entrants, means.deadline)
    except Full as full:
        return full.reason
    return None if catalogue.proof else "reach"
