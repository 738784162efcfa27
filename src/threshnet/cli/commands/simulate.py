"""`threshnet simulate`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.views.tables import percent, rows_left_out, text_table

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from threshnet.dynamics import TimeCourse
    from threshnet.network import Network
    from threshnet.runtime.arrays import Floats

_MOST_COLUMNS = 10  # after that of the start


@takes_network
def command(
    network: "Network",
    steps: Annotated[int, typer.Option(metavar="N", min=0, help="How many steps to take.")] = 20,
    start: options.Start = None,
    cues: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table of states to start from.")
    ] = None,
    asynchronous: options.Asynchronous = False,
    temperature: options.Temperature = 0,
    final_temperature: Annotated[
        float | None,
        typer.Option(metavar="T", help="Anneal: change the temperature evenly to this one."),
    ] = None,
    tie_noise: options.TieNoise = None,
    patterns: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Show the overlaps with the states in this table."),
    ] = None,
    states_in: options.StatesIn = None,
    nodes: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The nodes to show in the table and the picture."),
    ] = None,
    method: Annotated[
        Literal["auto", "exact", "sample"], typer.Option(help="Exact chances, or sampled runs.")
    ] = "auto",
    runs: Annotated[int, typer.Option(metavar="N", min=1, help="How many runs to sample.")] = 1000,
    seed: options.Seed = 0,
    timeout: options.Timeout = None,
    top: options.Top = 30,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find each node's activity against time, also with noise."""
    import numpy as np

    from threshnet.dynamics.noise import Noise

    options.spare_inputs([cues, patterns], [csv, plot])
    if start and cues:
        raise ValueError("Give the start either as --start or as --cues, not both.")
    if nodes and patterns:
        raise ValueError("--patterns shows overlaps in place of nodes, so leave out --nodes.")
    shown = [network.index(name) for name in options.node_list(nodes, network.names)]
    heat: float | Floats = temperature
    if final_temperature is not None:
        ends = (Noise.of(network, end, tie_noise) for end in (temperature, final_temperature))
        first, last = (noise.temperature for noise in ends)
        heat = np.linspace(first, last, steps)
    with options.cluster(scheduler) as client:
        course = tn.simulate(
            network,
            steps,
            start=_states(cues, network, states_in) if cues else options.start(start),
            asynchronous=asynchronous,
            temperature=heat,
            tie_noise=tie_noise,
            patterns=_states(patterns, network, states_in) if patterns else None,
            method=method,
            runs=runs,
            seed=seed,
            timeout=timeout,
            threads=threads,
            client=client,
        )
    drawing: dict[str, Any] = {"nodes": [network.names[node] for node in shown]} if shown else {}
    with (
        output.saving(course, plot=plot, **drawing),
        output.saving(course.overlap_frame() if patterns and csv else course, csv=csv),
    ):
        if as_json:
            output.show_json(course.to_dict())
        elif patterns:
            output.show(course.summary(), *_overlaps(course, top))
        else:
            output.show(course.summary(), *_activity(course, shown or range(network.size), top))


def _states(path: str, network: "Network", states_in: Literal["rows", "columns"] | None) -> Any:
    """A file's states. If it names the nodes, they are matched to the network's."""
    import pandas as pd

    from threshnet.network.names import default_names

    table = tn.formats.read_states(path, states_in=states_in, nodes=network.names)
    table.require_complete()
    named = table.names != default_names(len(table.names)).names or {*table.names} == {
        *network.names
    }
    return pd.DataFrame(table.states > 0, columns=list(table.names) if named else None)


def _activity(course: "TimeCourse", nodes: "Sequence[int]", top: int) -> tuple[str, str]:
    shown = list(nodes[:top])
    names, values = [course.network.names[node] for node in shown], course.activity[:, shown]
    table = _by_step("node", names, values.round(12), percent) + rows_left_out(len(nodes) - top)
    if course.exact:
        return table, ""
    reach = abs(course.intervals_of(shown) - values[..., None]).max()
    return table, f"No 95% interval reaches further than {percent(reach)} from its estimate."


def _overlaps(course: "TimeCourse", top: int) -> tuple[str, str]:
    """The patterns that the network comes nearest to are first."""
    order = (-abs(course.overlaps).max(axis=0)).argsort(kind="stable")
    table = _by_step("pattern", order[:top], course.overlaps[:, order[:top]], "{:.3f}".format)
    errors = f"The largest standard error is {course.overlap_errors.max():.2g}."
    return table + rows_left_out(len(order) - top), errors * (not course.exact and course.runs > 1)


def _by_step(heading: str, labels: Any, values: "Floats", written: "Callable[[float], str]") -> str:
    """A row for each label, and a column for the last step and some evenly spaced ones."""
    last = len(values) - 1
    times = [*range(0, last, -(-last // _MOST_COLUMNS) or 1), last]
    rows = [[label, *map(written, row)] for label, row in zip(labels, values[times].T, strict=True)]
    return text_table([heading, "step 0", *map(str, times[1:])], rows)
