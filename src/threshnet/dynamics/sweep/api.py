"""The public function of the sweep."""

import math
import os
from typing import TYPE_CHECKING

from threshnet.dynamics.basins import Landscape
from threshnet.dynamics.sweep.assembly import assemble
from threshnet.dynamics.sweep.engine import Engine
from threshnet.dynamics.sweep.layout import choose_layout
from threshnet.dynamics.sweep.plan import MAX_FREE_NODES, plan_sweep
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    from distributed import Client

MAX_UNSAVED_BITS = 38
_INSTEAD = (
    "`attractors` finds the attractors without their basins, and `sample` estimates the basins; "
    "both are commands and functions. Each node that you hold halves the work."
)


def landscape(
    net: Network,
    *,
    threads: int | None = None,
    client: "Client | None" = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Progress = True,
    timeout: float | None = None,
) -> Landscape:
    """Find exactly where every state ends up: all attractors, their basins, and the transients.

    The answer is the same on any CPU, thread count or cluster.

    Parameters
    ----------
    net
        A network with at most 48 free nodes, which are the nodes that are not held.
    threads
        The number of threads to use. By default, there is one for each available core.
    client
        A Dask client. If it is given, the cluster's workers do the sweep.
    checkpoint
        A file in which the sweep is saved as it goes. If the file exists, the sweep resumes from
        it.
    progress
        True shows the progress of a long sweep on standard error, and False shows nothing. A
        function is called with the work done and the total work.
    timeout
        The most seconds to spend on the sweep. By default, there is no limit.

    Raises
    ------
    TooLarge
        At once, if there are more than 2^38 states to sweep and no `checkpoint` or `client` is
        given. Later, if the states on attractors do not fit in memory.
    Undecided
        If time runs out. The checkpoint is saved first, so the same call can continue the sweep.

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
    if free > MAX_FREE_NODES:
        raise TooLarge(
            f"{free:,} free nodes are too many to sweep (the limit is {MAX_FREE_NODES}): "
            f"{_cost(free)}. {_INSTEAD}"
        )
    layout, in_shards = choose_layout(net), client is not None or checkpoint is not None
    if layout.swept > MAX_UNSAVED_BITS and not in_shards:
        raise TooLarge(
            f"This network is too large to sweep in one go: {_cost(layout.swept)}. It can be swept "
            f"with a checkpoint file or on a cluster. {_INSTEAD}"
        )
    with reporting(progress, "Sweeping") as report:
        if in_shards:
            from threshnet.dynamics.sweep.checkpoint import Checkpoint
            from threshnet.dynamics.sweep.shards import sweep_in_shards

            record = Checkpoint(net, layout, checkpoint)
            try:
                plan = plan_sweep(net, record.layout)
                counts = sweep_in_shards(net, plan, record, workers, client, deadline, report)
            except Undecided as error:
                if checkpoint is None:
                    raise
                raise Undecided(
                    f"{error} The work so far is saved in {checkpoint}; run again to continue."
                ) from None
        else:
            plan = plan_sweep(net, layout)
            blocks = range(plan.block_count)
            counts = Engine(plan).run(blocks, workers, deadline, lambda n: report(n, len(blocks)))
        report(plan.block_count, plan.block_count)
    return assemble(net, plan, counts)


def _cost(bits: int) -> str:
    """A rough time for a dense network, extrapolated as in docs/performance.md."""
    seconds_per_state = 1e-8 * 1.16 ** (min(bits, MAX_FREE_NODES) - 32)
    log_hours = bits * math.log10(2) + math.log10(seconds_per_state / 3600)
    log_years = log_hours - math.log10(24 * 365)
    log, unit = (log_years, "years") if log_years > 0.3 else (log_hours, "hours")
    amount = f"10^{log:.0f}" if log > 4 else f"{float(f'{10**log:.2g}'):,.0f}"
    return f"its 2^{bits} states would take one core up to an estimated {amount} {unit}"
