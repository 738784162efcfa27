"""`threshnet ensemble`."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import load, may_take_network
from threshnet.views.tables import text_table

if TYPE_CHECKING:
    from threshnet.studies import Ensemble

_HEADINGS = {
    "attractors": "attractors",
    "fixed_points": "fixed points",
    "period_2": "2-cycles",
    "longest_period": "longest period",
    "basin_entropy": "entropy (bits)",
    "mean_transient": "transient",
}


def _listing(text: str) -> Any:
    return typer.Option(metavar="LIST", help=f"{text} Several may be given, with commas.")


@may_take_network
def command(
    size: Annotated[str | None, _listing("Nodes in each random network.")] = None,
    count: Annotated[
        int, typer.Option(metavar="N", min=1, help="Networks for each combination of settings.")
    ] = 100,
    symmetry: Annotated[str, _listing("The correlation of W_ij and W_ji.")] = "0",
    dilution: Annotated[str, _listing("The chance that a weight is zero.")] = "0",
    in_degree: Annotated[str | None, _listing("Inputs to each node.")] = None,
    law: Annotated[
        Literal["gaussian", "uniform", "sign"] | None,
        typer.Option(
            help="The weights' distribution. Default: gaussian, or uniform for reweighting."
        ),
    ] = None,
    self_loops: Annotated[bool, typer.Option("--self-loops", help="Draw the diagonal.")] = False,
    null: Annotated[
        Literal["rewired", "reweighted", "sign-shuffled"] | None,
        typer.Option(help="Null models of NETWORK: with other sources, magnitudes or signs."),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    timeout: options.Timeout = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Sweep many random networks, or null models of one."""
    named = reading["network"] is not None
    if named == (size is not None) or named != (null is not None):
        raise ValueError("Give either --size, or a NETWORK with --null, such as --null rewired.")
    source = load(**reading) if named else options.numbers("--size", size)
    with options.cluster(scheduler) as client:
        table = tn.ensemble(
            source,
            count,
            symmetry=options.numbers("--symmetry", symmetry),
            dilution=options.numbers("--dilution", dilution),
            in_degree=options.numbers("--in-degree", in_degree),
            law=law,
            self_loops=self_loops,
            null=null,
            seed=seed,
            timeout=timeout,
            threads=threads,
            client=client,
            **({} if named else _conventions(reading)),
        )
    legend = "Means and standard errors; --csv and --json give a row for each network."
    output.present(
        table, lambda: [table.summary(), _table(table), legend], as_json=as_json, csv=csv, plot=plot
    )


def _conventions(reading: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in reading.items() if value}
    if stray := sorted(given.keys() - {"coding", "tie"}):
        raise ValueError(f"--{stray[0]} applies to a NETWORK, not to random networks of a --size.")
    return given


def _table(table: "Ensemble") -> str:
    means, rows = table.mean_columns(), []
    for row in range(len(means["networks"])):
        settings = [f"{means[name][row]:g}" for name in table.settings]
        pairs = ((means[name][row], means[f"{name}_error"][row]) for name in _HEADINGS)
        cells = [f"{mean:.2f}" + f" ± {error:.2f}" * math.isfinite(error) for mean, error in pairs]
        rows.append([*(["null models"] if table.observed else settings), *cells])
    if table.observed:
        rows.append(["the network", *(f"{table.observed[name]:.2f}" for name in _HEADINGS)])
        ranks = table.percentiles
        rows.append(["its percentile", *(f"{ranks[name]:.1f}" for name in _HEADINGS)])
    return text_table([*([""] if table.observed else table.settings), *_HEADINGS.values()], rows)
