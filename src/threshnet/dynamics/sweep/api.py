"""The entry points of the sweep."""

import math
import os
from typing import TYPE_CHECKING, Literal, overload

from threshnet.dynamics.basins import Landscape
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.starts import Start
from threshnet.dynamics.sweep.assembly import assemble
from threshnet.dynamics.sweep.engine import BasinCounts, Engine
from threshnet.dynamics.sweep.layout import choose_layout
from threshnet.dynamics.sweep.plan import MAX_FREE_NODES, Plan, plan_sweep
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.network.model import checked_network
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, Report, reporting

if TYPE_CHECKING:
    from distributed import Client

    from threshnet.dynamics.markov.result import AsynchronousLandscape

MAX_UNSAVED_BITS = 38
_INSTEAD = (
    "`attractors` finds the attractors without their basins, and `sample` estimates the basins; "
    "both are commands and functions. Each node that you hold halves the work."
)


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

    The answer is the same on any CPU, thread count or cluster.

    Parameters
    ----------
    net
        A network with at most 48 free nodes, which are the nodes that are not held. Its rules may
        have any number of gates.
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
        given. Later, if the states on attractors do not fit in memory. With asynchronous
        updates, at once if the states do not fit in memory.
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
    if free > MAX_FREE_NODES:
        raise TooLarge(
            f"{free:,} free nodes are too many to sweep (the limit is {MAX_FREE_NODES}): "
            f"{_cost(free)}. {_INSTEAD}"
        )
    layout, in_shards = (
        choose_layout(net.form, net.free),
        client is not None or checkpoint is not None,
    )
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
                plan = plan_sweep(net.form, record.layout, deadline)
                counts = sweep_in_shards(net.form, plan, record, workers, client, deadline, report)
            except Undecided as error:
                if checkpoint is None:
                    raise
                raise Undecided(
                    f"{error} The work so far is saved in {checkpoint}; run again to continue."
                ) from None
        else:
            plan = plan_sweep(net.form, layout, deadline)
            counts = _sweep_at_once(plan, workers, deadline, report)
        report(plan.block_count, plan.block_count)
    return Landscape(net, *assemble(net.form, plan, counts))


def sweep_cycles(form: IntegerForm, threads: int, deadline: Deadline, report: Report) -> Cycles:
    """Every cycle of a form that has at most `MAX_FREE_NODES` nodes, of which none is held."""
    plan = plan_sweep(form, deadline=deadline)
    cycles, _, _ = assemble(form, plan, _sweep_at_once(plan, threads, deadline, report))
    return cycles


def _sweep_at_once(plan: Plan, threads: int, deadline: Deadline, report: Report) -> BasinCounts:
    total = plan.block_count
    return Engine(plan).run(range(total), threads, deadline, lambda done: report(done, total))


def _cost(bits: int) -> str:
    """A rough time for a dense network, extrapolated as in docs/performance.md."""
    seconds_per_state = 1e-8 * 1.16 ** (min(bits, MAX_FREE_NODES) - 32)
    log_hours = bits * math.log10(2) + math.log10(seconds_per_state / 3600)
    log_years = log_hours - math.log10(24 * 365)
    log, unit = (log_years, "years") if log_years > 0.3 else (log_hours, "hours")
    amount = f"10^{log:.0f}" if log > 4 else f"{float(f'{10**log:.2g}'):,.0f}"
    return f"its 2^{bits} states would take one core up to an estimated {amount} {unit}"
