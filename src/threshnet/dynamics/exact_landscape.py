"""The function `landscape`, and its choice among the exact methods."""

import contextlib
import math
import os
from typing import TYPE_CHECKING, Literal, overload

from threshnet.dynamics.basins import Landscape
from threshnet.dynamics.starts import Start
from threshnet.dynamics.sweep.api import (
    MAX_UNSAVED_BITS,
    is_tabulated,
    swept_landscape,
    tabulated_landscape,
)
from threshnet.dynamics.sweep.layout import Layout, choose_layout
from threshnet.dynamics.sweep.plan import MAX_FREE_NODES
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.runtime.clock import Deadline, duration
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress

if TYPE_CHECKING:
    from distributed import Client

    from threshnet.dynamics.markov.result import AsynchronousLandscape

_QUICK_SECONDS = 0.3  # of a sweep of 2^26 states; trying to merge would seldom pay
_AFFORDABLE_SECONDS = 10  # of a sweep of 2^30 states, which the transients are always worth
_LONGEST_SECONDS = 200  # of a sweep of 2^34 states, past which merging is always tried first
_MERGING_SHARE = 0.25  # of the time of a dense sweep, since a sparse network is swept faster


@overload
def landscape(
    net: Network,
    *,
    asynchronous: Literal[False] = ...,
    start: Start = ...,
    threads: int | None = ...,
    client: "Client | None" = ...,
    checkpoint: str | os.PathLike[str] | None = ...,
    progress: Progress = ...,
    timeout: float | None = ...,
) -> Landscape: ...
@overload
def landscape(
    net: Network,
    *,
    asynchronous: Literal[True],
    start: Start = ...,
    threads: int | None = ...,
    client: "Client | None" = ...,
    checkpoint: str | os.PathLike[str] | None = ...,
    progress: Progress = ...,
    timeout: float | None = ...,
) -> "AsynchronousLandscape": ...
@overload
def landscape(
    net: Network,
    *,
    asynchronous: bool,
    start: Start = ...,
    threads: int | None = ...,
    client: "Client | None" = ...,
    checkpoint: str | os.PathLike[str] | None = ...,
    progress: Progress = ...,
    timeout: float | None = ...,
) -> "Landscape | AsynchronousLandscape": ...
def landscape(
    net: Network,
    *,
    asynchronous: bool = False,
    start: Start = None,
    threads: int | None = None,
    client: "Client | None" = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Progress = True,
    timeout: float | None = None,
) -> "Landscape | AsynchronousLandscape":
    """Find exactly where every state ends up: all attractors, their basins, and the transients.

    A network that is too large for a sweep of all its states is solved by merging partial starts,
    which reaches 100 nodes and more if the network is sparse. The basins are then exact too, but
    `transients` is None. The basins are the same on any CPU, thread count or cluster.

    Parameters
    ----------
    net
        The network. A sweep takes at most 48 free nodes, which are the nodes that are not held.
    asynchronous
        Update one random node at a time, whatever the schedule. The result is then an
        `AsynchronousLandscape`, with the chance of ending in each attractor to within 1e-9. That
        takes about 12 bytes for each state, and neither a `client` nor a `checkpoint`.
    start
        Where asynchronous runs start: a whole state, a `Subcube`, or `{node: on or off}` for some
        nodes. Every other free node starts on or off with equal chance.
    threads
        The number of threads to use. By default, there is one for each available core.
    client
        A Dask client. If it is given, the cluster's workers do the sweep. A network with more
        than 48 free nodes is solved without them.
    checkpoint
        A file in which the sweep is saved as it goes. If the file exists, the sweep resumes from
        it.
    progress
        True shows the progress of a long sweep on standard error, and False shows nothing. A
        function is called with the work done and the total work.
    timeout
        The most seconds to spend. By default, there is no limit.

    Raises
    ------
    TooLarge
        If merging needs more memory than there is, and there are more than 2^38 states to sweep
        without a `checkpoint` or `client`. Also if the states on attractors do not fit in memory.
        With asynchronous updates, at once if the states do not fit in memory.
    Undecided
        If time runs out. The checkpoint is saved first, so the same call can continue the sweep.
        With asynchronous updates, also if the chances cannot be proved.

    Examples
    --------
    >>> land = landscape(Network([[0, -1], [-1, 0]]))
    >>> land.attractors[0]
    Basin(period=2, basin=2, fraction=0.5, states=00 11)
    >>> land.attractor_of([1, -1])
    2
    """
    deadline = Deadline(timeout)
    free, workers = len(checked_network(net).free), thread_count(threads)
    if asynchronous:
        from threshnet.dynamics.markov.landscape import asynchronous_landscape

        if client is not None or checkpoint is not None:
            raise ValueError("An asynchronous landscape takes neither a cluster nor a checkpoint.")
        return asynchronous_landscape(net, start, workers, deadline, progress)
    if start is not None:
        raise ValueError(
            "A start needs asynchronous updates. Without them, `attractor_of` on the landscape "
            "and the command `run` tell where a state ends."
        )
    if free <= MAX_FREE_NODES and (client is not None or checkpoint is not None):
        layout = choose_layout(net.form, net.free)
        return swept_landscape(net, layout, workers, deadline, progress, client, checkpoint)
    if checkpoint is not None:
        raise TooLarge(
            f"Only a sweep has a checkpoint, and {free:,} free nodes are too many to sweep (the "
            f"limit is {MAX_FREE_NODES}). Without one, a sparse network may be solved by merging."
        )
    # Only the sweep counts transients. With gates its steps take too long to insist on them.
    longest = 0 if net.form.gate_count else min(deadline.remaining * workers, _LONGEST_SECONDS)
    return _cheapest(net, workers, deadline, progress, max(longest, _AFFORDABLE_SECONDS), math.inf)


def landscape_within(
    net: Network, seconds: float, *, threads: int | None, progress: Progress, timeout: float | None
) -> Landscape:
    """Like `landscape`, for callers that need no transients and may have another way.

    Raise `TooLarge` if neither method would take at most `seconds` on a typical core. That does
    not depend on the machine's speed.
    """
    deadline, workers = Deadline(timeout), thread_count(threads)
    return _cheapest(checked_network(net), workers, deadline, progress, _QUICK_SECONDS, seconds)


def _cheapest(
    net: Network,
    threads: int,
    deadline: Deadline,
    progress: Progress,
    affordable: float,
    most: float,
) -> Landscape:
    """Sweep if that takes `affordable` seconds. Else try to merge in less time than a sweep."""
    free = len(net.free)
    if is_tabulated(free) and 2.0 ** _log_sweep_seconds(free) <= min(affordable, most):
        return tabulated_landscape(net, deadline, progress)
    layout = choose_layout(net.form, net.free) if free <= MAX_FREE_NODES else None
    if layout is not None and layout.swept <= MAX_UNSAVED_BITS:
        seconds = 2.0 ** _log_sweep_seconds(layout.swept)
        if seconds <= most:
            if seconds > affordable:
                with contextlib.suppress(TooLarge):
                    share = seconds * _MERGING_SHARE
                    return _merged_landscape(net, threads, deadline, progress, share)
            return swept_landscape(net, layout, threads, deadline, progress)
    try:
        return _merged_landscape(net, threads, deadline, progress, most)
    except TooLarge as error:
        raise TooLarge(_refusal(error, free, layout)) from None


def _merged_landscape(
    net: Network, threads: int, deadline: Deadline, progress: Progress, seconds: float
) -> Landscape:
    from threshnet.dynamics.symbolic.api import merged_landscape

    return merged_landscape(net, threads, deadline, progress, seconds)


def _log_sweep_seconds(bits: int) -> float:
    """The binary logarithm of one core's time for a dense network, as in docs/performance.md."""
    return bits + math.log2(7.7e-9 * 1.13 ** (min(bits, MAX_FREE_NODES) - 32))


def _refusal(merging: TooLarge, free: int, layout: Layout | None) -> str:
    """What both methods would cost, and what can be done instead."""
    bits = free if layout is None else layout.swept
    cost = f"its 2^{bits} states would take one core up to {duration(_log_sweep_seconds(bits))}"
    if layout is None:
        sweep = (
            f"{free:,} free nodes are too many to sweep (the limit is {MAX_FREE_NODES}): {cost}."
        )
    else:
        sweep = (
            f"This network is too large to sweep in one go: {cost}. It can be swept with a "
            "checkpoint file or on a cluster."
        )
    return (
        f"{sweep} {merging} `attractors` finds the attractors without their basins, and `sample` "
        "estimates the basins; both are commands and functions. Holding nodes lowers the cost."
    )
