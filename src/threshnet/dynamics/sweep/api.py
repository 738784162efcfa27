"""The front door of the sweep."""

import math
import os
from typing import TYPE_CHECKING

from threshnet.dynamics.basins import Landscape
from threshnet.dynamics.sweep.assembly import assemble
from threshnet.dynamics.sweep.engine import Engine
from threshnet.dynamics.sweep.plan import MAX_FREE_NEURONS, plan_sweep
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    from distributed import Client

MAX_UNSAVED_BITS = 38
_INSTEAD = (
    "`attractors` finds the attractors without their basins, and `sample` estimates the basins; "
    "both are commands and functions. Holding nodes halves the work with each one."
)


def landscape(
    net: Network,
    *,
    threads: int | None = None,
    client: "Client | None" = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Progress = True,
) -> Landscape:
    """Find exactly where every state ends up: all attractors, their basins, and the transients.

    The answer is the same on any CPU, thread count or cluster.

    Parameters
    ----------
    net
        A network with at most 48 free neurons.
    threads
        By default, all cores.
    client
        A Dask client, whose workers then do the sweep.
    checkpoint
        A file in which the run is saved as it goes, and from which it resumes if that exists.
    progress
        True to show long runs on standard error, False not to, or a function of (done, total).

    Raises
    ------
    TooLarge
        At once if there are more than 2^38 states to sweep and no `checkpoint` or `client`, and
        later if the core outgrows memory.

    Examples
    --------
    >>> land = landscape(Network([[0, -1], [-1, 0]]))
    >>> land.attractors[0]
    Basin(period=2, basin=2, fraction=0.5, states=00 11)
    >>> land.attractor_of([1, -1])
    2
    """
    free, workers = len(checked_network(net).free), thread_count(threads)
    if free > MAX_FREE_NEURONS:
        raise TooLarge(
            f"{free:,} free nodes are too many to sweep (the limit is {MAX_FREE_NEURONS}): "
            f"{_cost(free)}. {_INSTEAD}"
        )
    plan, in_shards = plan_sweep(net), client is not None or checkpoint is not None
    if plan.swept > MAX_UNSAVED_BITS and not in_shards:
        raise TooLarge(
            f"This network is too large to sweep in one go: {_cost(plan.swept)}. With a checkpoint "
            f"file or a cluster it will run all the same. {_INSTEAD}"
        )
    with reporting(progress, "Sweeping") as report:
        total = plan.block_count
        if in_shards:
            from threshnet.dynamics.sweep.shards import sweep_in_shards

            tally = sweep_in_shards(net, plan, workers, client, checkpoint, report)
        else:
            tally = Engine(plan).run(range(total), workers, lambda done: report(done, total))
        report(total, total)
    return assemble(net, plan, tally)


def _cost(bits: int) -> str:
    """A rough time for a dense network, extrapolated as in docs/performance.md."""
    seconds_a_state = 1e-8 * 1.16 ** (min(bits, MAX_FREE_NEURONS) - 32)
    log_hours = bits * math.log10(2) + math.log10(seconds_a_state / 3600)
    log_years = log_hours - math.log10(24 * 365)
    log, unit = (log_years, "years") if log_years > 0.3 else (log_hours, "hours")
    amount = f"10^{log:.0f}" if log > 4 else f"{float(f'{10**log:.2g}'):,.0f}"
    return f"its 2^{bits} states would take one core up to an estimated {amount} {unit}"
