"""`control`."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from threshnet.dynamics.asynchronous.job import Job
from threshnet.dynamics.search.result import Interrupted
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.names import Node, Switch
from threshnet.runtime.bits import from_integer
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting
from threshnet.studies.controls.judge import Judge
from threshnet.studies.controls.refutations import as_holds
from threshnet.studies.controls.result import Control, Holds
from threshnet.studies.controls.search import ControlSearch
from threshnet.studies.options import listed
from threshnet.studies.perturbations import NODE_KINDS

Kind: TypeAlias = Literal["knockout", "overexpression"]


def control(
    net: Network,
    target: Mapping[Any, Switch],
    max_size: int = 3,
    *,
    asynchronous: bool = False,
    nodes: Node | Iterable[Node] | None = None,
    kinds: Kind | Iterable[Kind] = ("knockout", "overexpression"),
    timeout: float | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Control:
    """Find every minimal set of holds that makes a target true in all attractors.

    After the holds of such a set, the target is true in every state of every attractor, for all
    values of the inputs that are not held. No smaller part of the set does the same. A set is
    listed only if both facts are proved.

    Parameters
    ----------
    net
        The network to control. Nodes that it holds already stay as they are.
    target
        `{node: on or off}` for one node or several. These nodes are never held.
    max_size
        The largest number of holds in a set.
    asynchronous
        Update one random node at a time, whatever the schedule.
    nodes
        Hold only these nodes. The default is all.
    kinds
        "knockout" holds nodes off and "overexpression" holds them on. The default is both.
    timeout
        The seconds after which to return the sets found so far. Without it, a set of holds is
        left undecided if a step of its proof has not ended within a minute.
    threads
        The number of threads. The default is one for each core.
    progress
        True shows a long search on standard error, and False shows nothing. A function is called
        with the work done and the total, which start anew for each size.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its attribute `found` is the result so far.

    Examples
    --------
    >>> import threshnet as tn
    >>> net = tn.Network.from_rules({"A": "!B", "B": "!A", "C": "A & S"})
    >>> tn.control(net, {"C": True}).sets
    [{'A': True, 'S': True}, {'B': False, 'S': True}]
    """
    deadline, threads = Deadline(timeout), thread_count(threads)
    max_size = whole_number("max_size", max_size)
    if not hasattr(target, "keys") or not len(target):
        raise ValueError(
            "`target` must give the value of at least one node, as in "
            f"{{{checked_network(net).names[0]!r}: True}}; got {target!r}."
        )
    wanted = dict(sorted(checked_network(net).switches(target).items()))
    chosen = {one_of("kinds", kind, NODE_KINDS) for kind in listed("kinds", kinds)}
    may_hold = np.zeros(net.size, np.bool_)
    may_hold[net.free if nodes is None else list(map(net.index, listed("nodes", nodes)))] = True
    may_hold[[*wanted, *map(net.index, net.held)]] = False
    allowed = as_holds(*(may_hold & (kind in chosen) for kind in NODE_KINDS))

    with reporting(progress, "Trying sets of holds of one size") as report:
        job = Job(deadline, threads, report)
        search = ControlSearch(Judge(net, wanted, asynchronous, job), allowed, job)
        with job.stoppable():
            search.run(max_size)
    plan = Control(
        net,
        {net.names[node]: on for node, on in wanted.items()},
        bool(asynchronous),
        max_size,
        None if nodes is None else tuple(net.names[node] for node in may_hold.nonzero()[0]),
        tuple(kind for kind in NODE_KINDS if kind in chosen),
        job.stopped or ("reach" if search.undecided else None),
        _named(net, search.controls),
        _named(net, search.undecided),
    )
    if plan.stopped == "interrupt":
        raise Interrupted(plan)
    return plan


def _named(net: Network, sets: Iterable[int]) -> tuple[Holds, ...]:
    """The sets by size, and then in the order of the nodes."""
    places = [from_integer(holds, 2 * net.size).nonzero()[0].tolist() for holds in sets]
    places.sort(key=lambda some: (len(some), some))
    return tuple(tuple((net.names[k // 2], k % 2 == 1) for k in some) for some in places)
