"""Options that several commands share, and the reading of their values."""

import contextlib
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from threshnet.runtime.files import is_read_only
from threshnet.views.suffixes import PICTURE_SUFFIXES, picture_format

if TYPE_CHECKING:
    from distributed import Client

_SWITCH = re.compile(r"(.+?)=\s*(on|off|true|false|[+-]?1|0)\s*(?:,|\Z)", re.IGNORECASE | re.DOTALL)
_NOT_CSV = (".xlsx", ".xls", ".ods", ".json", ".npz", ".html", *PICTURE_SUFFIXES)
_ON = ("on", "true", "1", "+1")


def writable(path: Path | None) -> Path | None:
    """A callback that refuses an impossible output file before the work, and not after it."""
    if path is None:
        return None
    if path.is_dir():
        raise ValueError(f"Cannot write {path}: it is a folder. Give a file's name.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
    if is_read_only(path) or not (path.exists() or os.access(path.parent, os.W_OK)):
        raise ValueError(f"Cannot write {path}: permission denied.")
    return path


def _picture(path: Path | None) -> Path | None:
    if path is not None:
        picture_format(path)
    return writable(path)


def _table(path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() in _NOT_CSV:
        raise ValueError(f"--csv writes CSV, which a program would not open as {path}. Use .csv.")
    return writable(path)


Json = Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")]
Csv = Annotated[
    Path | None,
    typer.Option("--csv", metavar="FILE", callback=_table, help="Also save the table as CSV."),
]
Plot = Annotated[
    Path | None,
    typer.Option(
        "--plot", metavar="FILE", callback=_picture, help="Also save a picture (.png, .svg, .pdf)."
    ),
]
Picture = Annotated[
    Path,
    typer.Option(
        "--output", "-o", "--plot", metavar="FILE", callback=_picture, help="A .png, .svg or .pdf."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", callback=writable, help="Save the network."),
]
SaveThresholds = Annotated[
    Path | None,
    typer.Option(
        "--save-thresholds",
        metavar="FILE",
        callback=writable,
        help="Save the thresholds here, if the network goes in a table.",
    ),
]
NewCoding = Annotated[
    Literal["spin", "binary"] | None,
    typer.Option("--coding", help="The network's coding. Default: that of the table."),
]
Top = Annotated[
    int, typer.Option("--top", metavar="N", min=1, help="How many to show in the table.")
]
Threads = Annotated[
    int | None,
    typer.Option(
        "--threads", metavar="N", min=1, help="How many threads to use. Default: one a core."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
Seed = Annotated[
    int,
    typer.Option(
        "--seed", metavar="N", min=0, help="For the random numbers: one seed, one result."
    ),
]
Runs = Annotated[int, typer.Option(metavar="N", min=1, help="How many random starts to follow.")]
Asynchronous = Annotated[
    bool, typer.Option("--asynchronous", help="Update one random node at a time.")
]
Start = Annotated[
    list[str] | None,
    typer.Option(
        "--start",
        metavar="NODE=on|off",
        help="Give a node this initial value. May be repeated, or be a state such as 1??0.",
    ),
]
Method = Annotated[
    Literal["auto", "exact", "sample"], typer.Option(help="auto is exact where that is quick.")
]
Temperature = Annotated[
    float,
    typer.Option("--temperature", metavar="T", help="The noise, in the units of the weights."),
]
MemoryRule = Annotated[
    str,
    typer.Option(
        "--rule",
        metavar="NAME",
        help="The rule: clamped (Hebb's matrix), delta (error correction), max-stability, storkey, "
        "subspace or covariance (for sparse patterns).",
    ),
]
Dilution = Annotated[
    float, typer.Option("--dilution", metavar="SHARE", help="The share of missing connections.")
]
AsymmetricDilution = Annotated[
    bool,
    typer.Option("--asymmetric-dilution", help="Cut each direction of a connection on its own."),
]
TieNoise = Annotated[
    float | None,
    typer.Option(
        "--tie-noise",
        metavar="CHANCE",
        help="How often a tie goes against the tie rule. Default: 0.5 at a temperature, else 0.",
    ),
]
MaxSteps = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="When to give a run up as unsettled.")
]
Timeout = Annotated[
    float | None, typer.Option("--timeout", metavar="SECONDS", min=0, help="Stop after this long.")
]
Sheet = Annotated[
    str | None,
    typer.Option(
        "--sheet", metavar="NAME", help="The sheet to read, if a workbook has several tables."
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="The encoding of the text files, such as cp1253."
    ),
]
Unsigned = Annotated[
    Literal["drop"] | None,
    typer.Option("--unsigned", help="Leave out the edges whose sign is unknown or dual."),
]
Repeated = Annotated[
    Literal["sum", "drop"] | None,
    typer.Option(
        "--repeated", help="Add the rows of a repeated pair, or drop the pairs whose rows disagree."
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--columns",
        metavar="ROLE=NAME",
        help="Name an edge list's source, target, weight or sign column, or one to ignore.",
    ),
]
StatesIn = Annotated[
    Literal["rows", "columns"] | None,
    typer.Option("--states-in", help="Where the states are, if the table's labels do not say."),
]
BlankRows = Annotated[
    Literal["split", "ignore"] | None,
    typer.Option("--blank-rows", help="Whether a blank row between states starts a new series."),
]


def cluster(scheduler: str | None) -> contextlib.AbstractContextManager["Client | None"]:
    """The client that `--scheduler` asks for, or None, for a `with` block."""
    if scheduler is None:
        return contextlib.nullcontext()
    import logging

    from threshnet.runtime.cluster import connect

    client = connect(scheduler)
    # It would log tracebacks for a lost scheduler, which is reported as an error anyway.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    return client


def spare_inputs(inputs: Iterable[str | Path | None], values: Iterable[object]) -> None:
    """Refuse to run if a path among the options' values is an input file, or is given twice."""
    outputs = [value.resolve() for value in values if isinstance(value, Path)]
    for path in outputs:
        if outputs.count(path) > 1:
            raise ValueError(f"Two options would both write {path}. Give each a file of its own.")
    existing = [path for path in outputs if path.is_file()]
    for path in map(Path, filter(None, inputs)):
        if path.is_file() and any(map(path.samefile, existing)):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another name.")


def require_output(destination: Path | None, save_thresholds: Path | None) -> None:
    """Refuse to save thresholds without their network, which would save nothing."""
    if save_thresholds is not None and destination is None:
        raise ValueError("--save-thresholds goes with a table of the weights. Add --output FILE.")


def node_list(values: Iterable[str] | None, names: Collection[str]) -> list[str]:
    """Read `A,B` from an option that may be repeated. A name such as `Cln1,2` stays whole."""
    nodes: list[str] = []
    for value in values or ():
        parts = value.split(",")
        while parts:
            joined = [",".join(parts[:count]).strip() for count in range(1, len(parts) + 1)]
            count = max((k for k, name in enumerate(joined, 1) if name in names), default=1)
            nodes.append(joined[count - 1])
            del parts[:count]
    return list(filter(None, nodes))


def numbers(option: str, text: str | None) -> Any:
    """Read `1,2.5` as a list. Whole numbers stay whole."""
    if text is None:
        return None
    try:
        return [
            int(part) if part.removeprefix("-").isdecimal() else float(part)
            for part in text.split(",")
        ]
    except ValueError:
        raise ValueError(f"{option} takes numbers with commas between, got {text!r}.") from None


def column_roles(values: Iterable[str] | None) -> dict[str, list[str]] | None:
    """Read `source=pre,weight=synapses` from an option that may be repeated."""
    found: dict[str, list[str]] = {}
    for part in (part for value in values or () for part in re.split(r",(?=\s*\w+=)", value)):
        role, _, name = map(str.strip, part.partition("="))
        if not name:
            raise ValueError(f"Expected --columns ROLE=NAME, as in weight=synapses; got {part!r}.")
        found.setdefault(role, []).append(name)
    return found or None


def start(values: list[str] | None) -> str | dict[str | int, bool] | None:
    """Read `--start`: one state or subcube as text, or else the values of some nodes."""
    if values and len(values) == 1 and re.fullmatch(r"[01?]+", values[0]):
        return values[0]
    return switches(values) or None


def switches(values: Iterable[str] | None) -> dict[str | int, bool]:
    """Read `A=on,B=off` from an option that may be repeated."""
    found: dict[str | int, bool] = {}
    for value in values or ():
        if _SWITCH.sub("", value) or not value:
            raise ValueError(f"Expected NODE=on or NODE=off, got {value!r}.")
        for name, word in _SWITCH.findall(value):
            if found.setdefault(name.strip(), word.lower() in _ON) != (word.lower() in _ON):
                raise ValueError(f"Node {name.strip()!r} is given as both on and off.")
    return found
