"""The entry point of the landscape by merging."""

from threshnet.dynamics.basins import Landscape
from threshnet.dynamics.symbolic.assembly import Assembler, require_states
from threshnet.dynamics.symbolic.budget import Budget
from threshnet.dynamics.symbolic.merging import Merger
from threshnet.dynamics.symbolic.parts import unrolled
from threshnet.dynamics.symbolic.plan import planned
from threshnet.network import Network
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import Progress, reporting

_TOTAL = 1000  # of the progress


def merged_landscape(
    net: Network, threads: int, deadline: Deadline, progress: Progress, seconds: float
) -> Landscape:
    """Find the attractors and basins by merging partial starts.

    Raise `TooLarge` if that needs too much memory, or more than `seconds` on a typical core.
    """
    budget = Budget(deadline, threads, allowance=seconds * 1e9)
    network = unrolled(net.form, budget)
    inputs = len(network.inputs)
    require_states(
        net.form, 1 << inputs, budget, f"Each value of the {inputs} inputs has an attractor"
    )
    network, plans = planned(net.form, network, budget)
    assembler = Assembler(net.form, network, len(net.free), budget)
    done, later, shown = 0.0, sum(plan.nanoseconds for plan in plans), 0
    with reporting(progress, "Merging") as report:
        for plan in plans:
            merger, later = Merger(plan, budget), max(0.0, later - plan.nanoseconds)
            for spent, left in merger.run():
                done += spent
                shown = max(shown, int((_TOTAL - 1) * done / (done + left + later)))
                report(shown, _TOTAL)
            assembler.add(plan, merger.finished())
        cycles, basins = assembler.landscape()
        report(_TOTAL, _TOTAL)
    return Landscape(net, cycles, basins, None)
