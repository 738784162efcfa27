"""`threshnet learn`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.results import network_fields
from threshnet.views.tables import percent, text_table

if TYPE_CHECKING:
    from threshnet.formats.tables.state_tables import StateTable

Order = Literal["patterns", "steady", "sequence", "series", "cycle"]


def command(
    patterns: Annotated[
        Path, typer.Argument(metavar="PATTERNS", help="A table of 0/1 or -1/+1 states.")
    ],
    destination: options.Output = None,
    order: Annotated[
        Order,
        typer.Option(
            "--as",
            help="Store fixed points (patterns, steady), or lead each state to the next (sequence, "
            "series) and the last to the first (cycle).",
        ),
    ] = "patterns",
    rule: Annotated[
        Literal["clamped", "delta", "subspace"],
        typer.Option(help="Hebb's matrix, error correction, or Oja's subspace rule."),
    ] = "clamped",
    crosstalk: Annotated[
        float, typer.Option(metavar="E", help="The fraction of each increment that goes astray.")
    ] = 0.0,
    kind: Annotated[
        Literal["chain", "ring", "onto-all"], typer.Option(help="Where that fraction lands.")
    ] = "chain",
    compensate: Annotated[bool, typer.Option("--compensate", help="Undo the crosstalk.")] = False,
    diagonal: Annotated[
        Literal["auto", "keep", "zero"], typer.Option(help="What becomes of the self-weights.")
    ] = "auto",
    coding: options.NewCoding = None,
    noise: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of nodes flipped in a test cue.")
    ] = 0.1,
    cues: Annotated[int, typer.Option(metavar="N", help="Test cues for each pattern.")] = 20,
    seed: options.Seed = 0,
    save_thresholds: options.SaveThresholds = None,
    states_in: options.StatesIn = None,
    blank_rows: options.BlankRows = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    top: options.Top = 20,
    as_json: options.Json = False,
) -> None:
    """Store patterns by a Hebbian rule, and test their recall."""
    options.spare_inputs([patterns], [destination, save_thresholds])
    options.require_output(destination, save_thresholds)
    order = "patterns" if order == "steady" else order
    table = tn.formats.read_states(patterns, states_in=states_in, sheet=sheet, encoding=encoding)
    rows, successors = _transitions(table, order, blank_rows)
    inputs, targets = table.states[rows], table.states[successors]
    network = tn.learn(
        inputs,
        targets,
        rule=rule,
        crosstalk=getattr(tn.Crosstalk, kind.replace("-", "_"))(len(table.names), crosstalk),
        compensate=compensate,
        diagonal=diagonal,
        names=table.names,
        coding=coding or table.coding,
    )
    wrong = ((network.step(inputs > 0) > 0) != (targets > 0)).sum(axis=1).tolist()
    steps = 30 if order == "patterns" else 1
    found = tn.learning.recall(
        network, inputs, targets=targets, noise=noise, cues=cues, steps=steps, seed=seed
    )
    if destination is not None:
        output.save_network(network, destination, thresholds=save_thresholds)

    places, shares = [table.places[row] for row in rows], found.successes.mean(axis=1).tolist()
    results = list(zip(places, wrong, shares, strict=True))
    if as_json:
        learning = {"rule": rule, "crosstalk": crosstalk, "kind": kind, "compensate": compensate}
        test = {
            "noise": noise,
            "cues": cues,
            "steps": steps,
            "overlap": found.overlap,
            "seed": seed,
        }
        keys = "place", "wrong_nodes", "recalled"
        outcome = {
            "stored": wrong.count(0),
            "patterns": [dict(zip(keys, result, strict=True)) for result in results],
            "weights": network.weights,
            "thresholds": network.thresholds,
        }
        output.show_json(network_fields(network) | learning | test | outcome)
        return
    things = "patterns" if order == "patterns" else "transitions"
    worst = sorted(results, key=lambda result: (-result[1], result[2]))
    shown = results if len(results) <= top else worst[:top]
    output.show(
        f"{network.describe()}\nThe {rule} rule stores {wrong.count(0)} of {len(rows)} {things} "
        f"exactly.\n{found.verdict()}",
        text_table(
            ["pattern", "wrong nodes", "recalled"],
            [(place, count, percent(share)) for place, count, share in shown],
        ),
        f"These are the worst {top}; --top and --json give the rest." * (len(results) > top),
    )
    if destination is None:
        output.note(output.UNSAVED)


def _transitions(
    table: "StateTable", order: Order, blank_rows: Literal["split", "ignore"] | None
) -> tuple[list[int], list[int]]:
    """The positions of the inputs, and of their targets."""
    if order == "patterns":
        return (every := list(range(len(table.states)))), every
    inputs, targets = [], []
    for series in table.series(blank_rows=blank_rows):
        closed = len(series) > 1 and (table.states[series[0]] == table.states[series[-1]]).all()
        path = [*series, series[0]] if order == "cycle" and not closed else series
        if len(path) < 2:
            raise ValueError(
                f"{table.path}: the sequence at {table.places[path[0]]} has one state, so there is "
                "no step to learn."
            )
        inputs += path[:-1]
        targets += path[1:]
    return inputs, targets
