"""The entry points of the sweep."""

import os
from typing import TYPE_CHECKING

import numpy as np

from threshnet.dynamics.basins import Landscape
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.sweep.assembly import assemble
from threshnet.dynamics.sweep.engine import BasinCounts, Engine
from threshnet.dynamics.sweep.layout import Layout
from threshnet.dynamics.sweep.plan import Plan, plan_sweep
from threshnet.dynamics.sweep.successor_table import MAX_TABULATED_NODES, tabulated_basins
from threshnet.errors import Undecided
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.first_runs import charged, seconds_left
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
    return _landscape(net, *assemble(net.form, plan, counts))


def is_tabulated(free_count: int) -> bool:
    """Whether a table of successors is to stand in for the sweep, which may need compiling."""
    return free_count <= MAX_TABULATED_NODES and seconds_left() > 0


def tabulated_landscape(net: Network, deadline: Deadline, progress: Progress) -> Landscape:
    """What `swept_landscape` gives, for a network that `is_tabulated`."""
    form = net.form
    with reporting(progress, "Sweeping") as report, charged(uncompiled=True):
        found = tabulated_basins(form, net.free, deadline)
        report(1, 1)
    return _landscape(net, *found)


def _landscape(net: Network, cycles: Cycles, basins: Integers, transients: Integers) -> Landscape:
    for array in cycles.packed, cycles.starts, basins, transients:
        array.flags.writeable = False
    return Landscape(net, cycles, basins, transients)


def sweep_cycles(form: IntegerForm, threads: int, deadline: Deadline, report: Report) -> Cycles:
    """Every cycle of a form that has at most `MAX_FREE_NODES` nodes, of which none is held."""
    if is_tabulated(form.node_count):
        with charged(uncompiled=True):
            return tabulated_basins(form, np.arange(form.node_count), deadline)[0]
    plan = plan_sweep(form, deadline=deadline)
    cycles, _, _ = assemble(form, plan, _sweep_at_once(plan, threads, deadline, report))
    return cycles


def _sweep_at_once(plan: Plan, threads: int, deadline: Deadline, report: Report) -> BasinCounts:
    total = plan.block_count
    return Engine(plan).run(range(total), threads, deadline, lambda done: report(done, total))
