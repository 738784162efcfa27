"""NETWORK and the options that say how to read it, declared once for every command."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import typer

from threshnet import formats
from threshnet.cli import options, output
from threshnet.cli.options import node_list, spare_inputs, switches
from threshnet.formats import file_types

if TYPE_CHECKING:
    from threshnet.network import Network


Command: TypeAlias = Callable[..., None]


def takes_network(command: Command) -> Command:
    """Give a command the parameters of `load`, and pass it the network as its first argument."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(load).parameters

    @functools.wraps(command)
    def loading(**values: Any) -> None:
        command(load(**{name: values.pop(name) for name in shared}), **values)

    return _with_parameters(loading, [*shared.values(), *own])


def may_take_network(command: Command) -> Command:
    """Give a command the parameters of `load` as its `**reading`, where NETWORK may be None."""
    *own, _ = inspect.signature(command).parameters.values()
    network, *reading = inspect.signature(load).parameters.values()
    return _with_parameters(command, [network.replace(default=None), *own, *reading])


def _with_parameters(command: Command, parameters: list[inspect.Parameter]) -> Command:
    @functools.wraps(command)
    def checked(**values: Any) -> None:
        inputs = "network", "thresholds"
        spare_inputs(map(values.get, inputs), [values[k] for k in values if k not in inputs])
        command(**values)

    by_keyword = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    vars(checked)["__signature__"] = inspect.Signature(by_keyword)
    checked.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return checked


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
    unsigned: options.Unsigned = None,
    repeated: options.Repeated = None,
    columns: options.Columns = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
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
    """Return the network that the command line describes."""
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
        encoding=encoding,
        unsigned=unsigned,
        repeated=repeated,
        columns=options.column_roles(columns),
    )
    if hasattr(found, "formulas") or file_types.by_suffix(network).holds == "rules":
        _list_inputs(found.inputs)
    if schedule is not None:
        found = found.replace(schedule=_blocks(schedule, found.names))
    if removed := node_list(without, set(found.names)):
        for name in held.keys() & removed:
            raise ValueError(f"{name!r} is given to both --hold and --without. Choose one.")
        found = found.without(removed)
    return found.hold(held) if held else found


def _list_inputs(inputs: tuple[str, ...]) -> None:
    """Show the inputs, because a mistyped name in a rule becomes one."""
    if inputs:
        count = f"{len(inputs):,} input{'s' * (len(inputs) > 1)}"
        output.note(f"The rules have {count}, which --hold can set: {', '.join(inputs)}.")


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
    if schedule.lower().startswith(("async", "random")) and schedule not in names:
        raise ValueError(
            "A schedule is a fixed order: synchronous, sequential, or blocks as in 'A,B;C'. For "
            "updates in random order, use `threshnet sample --asynchronous`."
        )
    known = set(names)
    return [node_list([block], known) for block in schedule.split(";")]
