"""`threshnet learn`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.runtime.clock import Deadline
from threshnet.views.tables import percent, text_table

if TYPE_CHECKING:
    from threshnet.formats.tables.state_tables import StateTable

Order = Literal["patterns", "steady", "sequence", "series", "cycle"]


def command(
    patterns: Annotated[
        Path, typer.Argument(metavar="PATTERNS", help="A table of patterns, as 0/1 or -1/+1.")
    ],
    destination: options.Output = None,
    order: Annotated[
        Order,
        typer.Option(
            "--as",
            help="Store each row as a fixed point (patterns, steady), or lead each row to "
            "the next (sequence, series), or also lead the last row to the first (cycle).",
        ),
    ] = "patterns",
    rule: options.MemoryRule = "clamped",
    crosstalk: Annotated[
        float,
        typer.Option(metavar="E", help="The share of each update that reaches other synapses."),
    ] = 0.0,
    kind: Annotated[
        Literal["chain", "ring", "onto-all"],
        typer.Option(help="Which synapses the crosstalk reaches."),
    ] = "chain",
    compensate: Annotated[bool, typer.Option("--compensate", help="Undo the crosstalk.")] = False,
    diagonal: Annotated[
        Literal["auto", "keep", "zero"],
        typer.Option(help="Whether to keep the self-weights, or set them to 0."),
    ] = "auto",
    dilution: options.Dilution = 0.0,
    asymmetric_dilution: options.AsymmetricDilution = False,
    coding: options.NewCoding = None,
    noise: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of nodes flipped in a test cue.")
    ] = 0.1,
    cues: Annotated[
        int, typer.Option(metavar="N", help="The number of test cues for each pattern.")
    ] = 20,
    asynchronous: options.Asynchronous = False,
    temperature: options.Temperature = 0.0,
    seed: options.Seed = 0,
    save_thresholds: options.SaveThresholds = None,
    states_in: options.StatesIn = None,
    blank_rows: options.BlankRows = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    timeout: options.Timeout = None,
    top: options.Top = 20,
    as_json: options.Json = False,
) -> None:
    """Store patterns by a learning rule, and test their recall."""
    deadline = Deadline(timeout)
    options.spare_inputs([patterns], [destination, save_thresholds])
    options.require_output(destination, save_thresholds)
    order = "patterns" if order == "steady" else order
    if asynchronous and order != "patterns":
        raise ValueError("A sequence advances only if all nodes are updated at once.")
    table = tn.formats.read_states(patterns, states_in=states_in, sheet=sheet, encoding=encoding)
    table.require_complete()
    rows, successors = _transitions(table, order, blank_rows)
    inputs, targets = table.states[rows], table.states[successors]
    network = tn.learn(
        inputs,
        targets,
        rule=rule,
        crosstalk=getattr(tn.Crosstalk, kind.replace("-", "_"))(len(table.names), crosstalk),
        compensate=compensate,
        diagonal=diagonal,
        dilution=dilution,
        symmetric_dilution=not asymmetric_dilution,
        seed=seed,
        names=table.names,
        coding=coding or table.coding,
        timeout=deadline.remaining,
    )
    wrong = ((network.step(inputs > 0) > 0) != (targets > 0)).sum(axis=1).tolist()
    steps = 30 if order == "patterns" else 1
    found = tn.learning.recall(
        network,
        inputs,
        targets=targets,
        noise=noise,
        cues=cues,
        steps=steps,
        asynchronous=asynchronous,
        temperature=temperature,
        seed=seed,
        timeout=deadline.remaining,
    )
    if destination is not None:
        output.save_network(network, destination, thresholds=save_thresholds)

    places, shares = [table.places[row] for row in rows], found.successes.mean(axis=1).tolist()
    tied = (network.fields(inputs > 0) == 0).sum(axis=1).tolist()
    if as_json:
        document = found.to_dict()
        for pattern, *values in zip(document["patterns"], places, wrong, tied, strict=True):
            pattern.update(zip(("place", "wrong_nodes", "tied_nodes"), values, strict=True))
        document.update(rule=rule, crosstalk=crosstalk, kind=kind, compensate=compensate)
        document.update(dilution=dilution, symmetric_dilution=not asymmetric_dilution)
        document.update(stored=wrong.count(0), weights=network.weights)
        output.show_json(document | {"thresholds": network.thresholds})
        return
    things = "patterns" if order == "patterns" else "transitions"
    stored = f"The {rule} rule stores {wrong.count(0)} of {len(rows)} {things} exactly."
    if by_tie := sum(ties > 0 and not errors for ties, errors in zip(tied, wrong, strict=True)):
        stored += f" In {by_tie} of those, a node has an input of 0 and only keeps its state."
    results = list(zip(places, wrong, shares, strict=True))
    worst = sorted(results, key=lambda result: (-result[1], result[2]))
    shown = results if len(results) <= top else worst[:top]
    output.show(
        f"{network.describe()}\n{stored}\n{found.verdict()}",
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
    """The rows of the table that are inputs, and the rows that are their targets."""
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
