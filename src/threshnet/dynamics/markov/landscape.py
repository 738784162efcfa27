"""The work behind `landscape(net, asynchronous=True)`."""

import numpy as np

from threshnet.dynamics.asynchronous.rules import Values, rules_of
from threshnet.dynamics.asynchronous.search import search_attractors
from threshnet.dynamics.markov.fates import TOLERANCE, Reduction
from threshnet.dynamics.markov.result import AsynchronousLandscape
from threshnet.dynamics.starts import Start, given_values, start_subcube
from threshnet.dynamics.state_sets import StateSet, StateSets
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.subcube import FREE, Subcube
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import Progress, reporting
from threshnet.runtime.work import Work

_ALL_LISTED = 26  # free nodes; up to here, it costs little to find the attractors of chance 0 too
_MOST_ATTRACTORS = 1 << 24
_INSTEAD = (
    "`sample` with asynchronous updates estimates the chances at any size. Holding nodes also "
    "makes the work smaller."
)


def asynchronous_landscape(
    net: Network, start: Start, threads: int, deadline: Deadline, progress: Progress
) -> AsynchronousLandscape:
    """Find the attractors, and the chance of ending in each."""
    given = given_values(net, start)
    starts = start_subcube(net, given).values
    reduction = Reduction(rules_of(net.form), starts)
    symmetric = not given and not net.form.bias.any() and not net.form.gate_count
    complete = len(net.free) <= _ALL_LISTED or bool((reduction.hull[net.free] == FREE).all())
    try:
        reduction.require_room(symmetric)
        with reporting(progress, "Following the chances") as report:
            work = Work(deadline, threads, report)
            listing = _attractors(net, None if complete else reduction.hull, work)
            members = listing.members.bits().view(np.int8)
            chances, error = reduction.fates(members, symmetric, 0.9 * TOLERANCE, work)
            work.done(1)
    except (TooLarge, Undecided) as problem:
        raise type(problem)(f"{problem} {_INSTEAD}") from None
    order = np.argsort(-chances, kind="stable")
    return AsynchronousLandscape(net, listing.take(order), chances[order], error, given, complete)


def _attractors(net: Network, trap_space: Values | None, work: Work) -> StateSets:
    """All attractors, or all within a trap space. They are those of the network held to it."""
    held = net
    if trap_space is not None:
        held = net.hold(Subcube.from_values(trap_space).fixed_nodes(net.names))
    found = search_attractors(held, None, _MOST_ATTRACTORS, Work(work.deadline, work.threads))
    if found.stopped == "interrupt":
        raise KeyboardInterrupt
    work.check()
    if found.stopped in ("limit", "memory"):
        raise TooLarge("The network has too many attractors to list them with their chances.")
    if found.stopped:
        raise Undecided("It could not be proved that no attractor is missing.")
    listing = found.listing
    assert isinstance(listing, StateSets)
    if held is net:
        return listing
    sets = {place: StateSet(net, inner.member) for place, inner in listing.complex.items()}
    return StateSets(listing.members, sets, listing.timeout)
