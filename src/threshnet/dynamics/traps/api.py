"""`trap_spaces`."""

import itertools
from typing import Literal

import numpy as np

from threshnet.dynamics.asynchronous.job import Job
from threshnet.dynamics.asynchronous.rules import Values, rules_of
from threshnet.dynamics.search.portfolio import Method, first_answer
from threshnet.dynamics.search.result import Interrupted
from threshnet.dynamics.starts import start_subcube
from threshnet.dynamics.traps.collection import Collection
from threshnet.dynamics.traps.minimal import filled_in, minimal_spaces
from threshnet.dynamics.traps.result import TrapSpaces
from threshnet.errors import Undecided
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.runtime.bits import sort_keys
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting

_MOST_VALUES = 1 << 29  # of all listed trap spaces together, which take a byte each


def trap_spaces(
    net: Network,
    which: Literal["minimal", "maximal"] = "minimal",
    *,
    limit: int = 1_000_000,
    timeout: float | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> TrapSpaces:
    """Find the minimal or the maximal trap spaces, with a proof that none is missing.

    A trap space is a subcube that no update leaves. The trap spaces are the same under every kind
    of update. If the search reaches `limit` or `timeout`, the result has those found until then,
    and its `complete` is false.

    Parameters
    ----------
    net
        The network to search. Its held nodes have their values in every trap space.
    which
        "minimal" gives the trap spaces that hold no other. They include the fixed points.
        "maximal" gives those that lie in no other, apart from the whole state space.
    limit
        The largest number of trap spaces to list.
    timeout
        The seconds after which to stop searching. Without it, the search gives up once it has
        found nothing new for a minute.
    threads
        The number of threads. The default is one for each core.
    progress
        True shows a long search on standard error, and False shows nothing. A function is called
        with the work done and the total.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its attribute `found` is the result so far.

    Examples
    --------
    >>> import threshnet as tn
    >>> net = tn.Network.from_rules({"A": "S & !B", "B": "A"})
    >>> net.names, tn.trap_spaces(net).subcubes
    (('A', 'B', 'S'), (Subcube('000'), Subcube('??1')))
    """
    which = one_of("which", which, ("minimal", "maximal"))
    most = min(whole_number("limit", limit, least=1), _MOST_VALUES // checked_network(net).size)
    spaces = np.empty((0, net.size), np.int8)
    with reporting(progress, "Trap spaces (at worst)") as report:
        job = Job(Deadline(timeout), thread_count(threads), report, most + 1)
        with job.stoppable():
            job.check()
            minimal = which == "minimal"
            spaces = minimal_spaces(rules_of(net.form), job) if minimal else _maximal(net, job)
    stopped, spaces = job.stopped or ("limit" if len(spaces) > most else None), spaces[:most]
    found = TrapSpaces(net, which, spaces[sort_keys(spaces.view(np.uint8)).argsort()], stopped)
    if stopped == "interrupt":
        raise Interrupted(found)
    return found


def _maximal(net: Network, job: Job) -> Values:
    from threshnet.dynamics.traps.solver import TrapSolver

    whole = start_subcube(net, {}).values
    if not len(net.free):
        return whole[None][:0]
    rules = rules_of(net.form).restricted(whole)
    found = Collection(rules, job)
    with job.stoppable():
        solver = TrapSolver(rules)
        attempt = found.add_all(itertools.chain(solver.encode(), solver.extremes(minimal=False)))
        if not first_answer([Method(attempt)], job.deadline):
            raise Undecided("A rule is too intricate for the solver.")
    return filled_in(whole, found.spaces())
