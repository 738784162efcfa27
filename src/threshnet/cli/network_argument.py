"""NETWORK and the options that say how to read it, declared once for every command."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from threshnet import formats
from threshnet.cli.options import Sheet, node_list, switches

if TYPE_CHECKING:
    from threshnet.network import Network


def takes_network(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the parameters of `load` in place of its first, which gets the network."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(load).parameters
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in (*shared.values(), *own)
    ]

    @functools.wraps(command)
    def loading(**values: Any) -> None:
        reading = {name: values.pop(name) for name in shared}
        _spare_inputs([reading["network"], reading["thresholds"]], list(values.values()))
        command(load(**reading), **values)

    loading.__dict__["__signature__"] = inspect.Signature(parameters)
    loading.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return loading


def load(
    network: Annotated[
        str,
        typer.Argument(metavar="NETWORK", help="A file, or a model that `threshnet models` lists."),
    ],
    coding: Annotated[
        Literal["spin", "binary"] | None,
        typer.Option(help="Whether an off node counts as -1 (spin) or as 0 (binary)."),
    ] = None,
    tie: Annotated[
        Literal["keep", "on", "off"] | None,
        typer.Option(help="What a node does when its input equals its threshold. Default: keep."),
    ] = None,
    thresholds: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of nodes and their thresholds.")
    ] = None,
    rows: Annotated[
        Literal["sources", "targets"] | None, typer.Option(help="What a matrix's rows are.")
    ] = None,
    values: Annotated[
        Literal["signs", "weights"] | None,
        typer.Option(help="Whether 2 means inhibition (signs) or a weight of 2."),
    ] = None,
    sheet: Sheet = None,
    schedule: Annotated[
        str | None,
        typer.Option(
            metavar="BLOCKS",
            help="The update order: synchronous, sequential, or blocks in turn, as in 'A,B;C'.",
        ),
    ] = None,
    hold: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE=on|off", help="Hold a node constant. May be repeated."),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="NODE", help="Remove a node. May be repeated.")
    ] = None,
) -> "Network":
    """The network that the command line describes."""
    held = switches(hold)
    # A folder for its results may well have a model's name.
    reader = formats.read if Path(network).exists() and not Path(network).is_dir() else _bundled
    found = reader(
        network,
        coding=coding,
        tie=tie,
        thresholds=thresholds,
        rows=rows,
        values=values,
        sheet=sheet,
    )
    if schedule is not None:
        found = found.replace(schedule=_blocks(schedule, found.names))
    if without:
        found = found.without(node_list(without, set(found.names)))
    return found.hold(held) if held else found


def _bundled(name: str, **conventions: Any) -> "Network":
    from threshnet.network.names import suggestion

    if name not in (names := formats.model_names()):
        hint = "" if Path(name).suffix else suggestion(name, names)
        raise ValueError(
            f"{name} is neither a file nor a model that `threshnet models` lists.{hint}"
        )
    return formats.model(name, **conventions)


def _blocks(schedule: str, names: tuple[str, ...]) -> list[list[str]] | None:
    if schedule == "synchronous":
        return None
    if schedule == "sequential":
        return [[name] for name in names]
    known = set(names)
    return [node_list([block], known) for block in schedule.split(";")]


def _spare_inputs(inputs: list[str | Path | None], values: list[object]) -> None:
    existing = [value for value in values if isinstance(value, Path) and value.is_file()]
    for path in map(Path, filter(None, inputs)):
        if path.is_file() and any(map(path.samefile, existing)):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another name.")
