"""The entry points of the sweep."""

import os
from typing import TYPE_CHECKING

from threshnet.dynamics.basins import Landscape
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.sweep.assembly import assemble
from threshnet.dynamics.sweep.engine import BasinCounts, Engine
from threshnet.dynamics.sweep.layout import Layout
from threshnet.dynamics.sweep.plan import Plan, plan_sweep
from threshnet.errors import Undecided
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import Progress, Report, reporting

if TYPE_CHECKING:
    from distributed import Client

MAX_UNSAVED_BITS = 38


def swept_landscape(
    net: Network,
    layout: Layout,
    threads: int,
    deadline: Deadline,
    progress: Progress,
    client: "Client | None" = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Landscape:
    """Sweep a network that has at most `MAX_FREE_NODES` free nodes."""
    with reporting(progress, "Sweeping") as report:
        if client is not None or checkpoint is not None:
            from threshnet.dynamics.sweep.checkpoint import Checkpoint
            from threshnet.dynamics.sweep.shards import sweep_in_shards

            record = Checkpoint(net, layout, checkpoint)
            try:
                plan = plan_sweep(net.form, record.layout, deadline)
                counts = sweep_in_shards(net.form, plan, record, threads, client, deadline, report)
            except Undecided as error:
                if checkpoint is None:
                    raise
                raise Undecided(
                    f"{error} The work so far is saved in {checkpoint}; run again to continue."
                ) from None
        else:
            plan = plan_sweep(net.form, layout, deadline)
            counts = _sweep_at_once(plan, threads, deadline, report)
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
