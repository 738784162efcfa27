"""`threshnet phase-diagram`."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.views.tables import text_table

if TYPE_CHECKING:
    from threshnet.learning import PhaseDiagram


def command(
    size: Annotated[int, typer.Option(metavar="N", help="The number of nodes.")],
    loads: Annotated[str, typer.Option(metavar="LIST", help="Numbers of patterns, with commas.")],
    temperatures: Annotated[
        str,
        typer.Option(
            metavar="LIST",
            help="Temperatures, with commas. For the clamped rule, Hebb's matrix is divided by N.",
        ),
    ] = "0",
    rule: options.MemoryRule = "clamped",
    dilution: options.Dilution = 0.0,
    asymmetric_dilution: options.AsymmetricDilution = False,
    activity: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="The share of nodes that are on in a pattern. Default: unbiased."
        ),
    ] = None,
    asynchronous: options.Asynchronous = False,
    noise: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of nodes flipped at the start.")
    ] = 0.0,
    steps: Annotated[int, typer.Option(metavar="N", help="The steps in each run.")] = 50,
    trials: Annotated[int, typer.Option(metavar="N", help="Sets of patterns at each load.")] = 4,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    timeout: options.Timeout = None,
) -> None:
    """Measure a memory's overlap by load and temperature."""
    diagram = tn.learning.phase_diagram(
        size,
        options.numbers("--loads", loads),
        options.numbers("--temperatures", temperatures),
        rule=rule,
        dilution=dilution,
        symmetric_dilution=not asymmetric_dilution,
        activity=activity,
        asynchronous=asynchronous,
        noise=noise,
        steps=steps,
        trials=trials,
        seed=seed,
        timeout=timeout,
    )
    output.present(diagram, lambda: _text(diagram), as_json=as_json, csv=csv, plot=plot)


def _text(diagram: "PhaseDiagram") -> list[str]:
    columns = diagram.loads.tolist(), diagram.overlaps.T, diagram.overlap_errors.T
    rows = [
        (load, *map(_cell, means, errors)) for load, means, errors in zip(*columns, strict=True)
    ]
    table = text_table(["patterns", *(f"T = {heat:g}" for heat in diagram.temperatures)], rows)
    return [diagram.summary(), table, "Means and standard errors."]


def _cell(mean: float, error: float) -> str:
    return "not stored" if math.isnan(mean) else f"{mean:.3f} ± {error:.3f}"
