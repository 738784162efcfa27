"""`threshnet synthesize`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import threshnet as tn
from threshnet.cli import network_argument, options, output
from threshnet.runtime.checks import one_of
from threshnet.runtime.clock import Deadline
from threshnet.views.tables import text_table

if TYPE_CHECKING:
    from threshnet.formats.tables.state_tables import StateTable
    from threshnet.synthesis import Design, ForcedSigns

_KINDS = {
    "series": "sequences",
    "sequence": "sequences",
    "cycle": "cycles",
    "steady": "fixed_points",
}


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="STATES...", help="Tables of 0/1 or -1/+1 states, or NA."),
    ],
    kinds: Annotated[
        list[str] | None,
        typer.Option(
            "--as",
            metavar="series|cycle|steady",
            help="What the states are. Required: once, or once for each table.",
        ),
    ] = None,
    destination: options.Output = None,
    exact_core: Annotated[
        bool, typer.Option("--exact-core", help="Allow no attractors besides those given.")
    ] = False,
    wiring: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The edges allowed: an edge list, matrix or network."),
    ] = None,
    rows: Annotated[
        Literal["sources", "targets"] | None,
        typer.Option(help="What the rows are, if the wiring is a matrix."),
    ] = None,
    self_loops: Annotated[
        bool | None,
        typer.Option(
            "--self-loops/--no-self-loops", help="Allow or forbid self-loops on all nodes."
        ),
    ] = None,
    symmetric: Annotated[
        bool, typer.Option("--symmetric", help="Give each edge the weight of its reverse.")
    ] = False,
    self_dual: Annotated[
        bool, typer.Option("--self-dual", help="Use spins, and thresholds of zero.")
    ] = False,
    objective: Annotated[
        Literal["widest-margin", "smallest-sum", "smallest-max", "fewest-edges"] | None,
        typer.Option(help="Which weights to prefer."),
    ] = None,
    best_fit: Annotated[
        bool, typer.Option("--best-fit", help="Get the fewest values wrong, and list them.")
    ] = False,
    hidden: Annotated[str, typer.Option(metavar="N|auto", help="Add hidden nodes.")] = "0",
    forced: Annotated[
        bool, typer.Option("--forced-signs", help="Say which edges the data force.")
    ] = False,
    tolerance: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, help="Call a sign forced only despite N wrong values for each node."
        ),
    ] = 0,
    coding: options.NewCoding = None,
    values: Annotated[
        Literal["signs", "weights"] | None,
        typer.Option(help="Whether 2 in the wiring means inhibition (signs) or a weight of 2."),
    ] = None,
    unsigned: options.Unsigned = None,
    repeated: options.Repeated = None,
    columns: options.Columns = None,
    save_thresholds: options.SaveThresholds = None,
    states_in: options.StatesIn = None,
    blank_rows: options.BlankRows = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    timeout: options.Timeout = 60.0,
    top: options.Top = 50,
    as_json: options.Json = False,
    csv: options.Csv = None,
) -> None:
    """Find a network with given dynamics, or prove there is none."""
    options.spare_inputs([*paths, wiring], [destination, save_thresholds, csv])
    options.require_output(destination, save_thresholds)
    if destination and not (output.holds_a_network(destination) or save_thresholds or self_dual):
        raise ValueError(
            f"{destination} could not hold the thresholds. Use a .json file, or a table with "
            "--save-thresholds FILE."
        )
    if tolerance and not forced:
        raise ValueError("--tolerance goes with --forced-signs. To fit noisy data, use --best-fit.")
    roles = _roles(kinds or [], len(paths))
    edges = _wiring(
        wiring,
        rows,
        values=values,
        encoding=encoding,
        unsigned=unsigned,
        repeated=repeated,
        columns=options.column_roles(columns),
    )
    nodes = edges.names if isinstance(edges, tn.Network) else [n for e in edges or () for n in e]
    tables = [
        tn.formats.read_states(
            path, states_in=states_in, nodes=nodes, sheet=sheet, encoding=encoding
        )
        for path in paths
    ]
    deadline = Deadline(timeout)
    arguments: dict[str, Any] = _states(tables, roles, blank_rows) | {
        "self_dual": self_dual,
        "hidden": int(hidden) if hidden.isdecimal() else hidden,
        "coding": coding or ("spin" if self_dual else tables[0].coding),
        "timeout": deadline.share(1 / 2 if forced else 1).remaining,
    }
    arguments |= {"wiring": edges, "self_loops": self_loops, "symmetric": symmetric}
    if exact_core and ("sequences" in arguments or objective or best_fit):
        raise ValueError(
            "--exact-core takes cycles and steady states, and no --objective or --best-fit."
        )
    try:
        design = (
            tn.synthesize_core(**arguments)
            if exact_core
            else tn.synthesize(**arguments, objective=objective, best_fit=best_fit)
        )
    except tn.Unrealizable as proof:
        if as_json:
            output.show_json({"neuron": proof.neuron, "certificate": proof.certificate})
        raise
    try:
        signs = None
        if forced:
            limit = deadline.remaining
            signs = tn.synthesis.forced_signs(design, tolerance=tolerance, timeout=limit)
        with output.saving(signs or design, csv=csv):
            output.show_json(_document(design, signs)) if as_json else _show(design, signs, top)
    finally:
        if destination is None:
            output.note(output.UNSAVED)
        else:
            output.save_network(design.network, destination, thresholds=save_thresholds)


def _roles(kinds: list[str], count: int) -> list[str]:
    """For each table, the argument of `synthesize` that it goes into."""
    if len(kinds) not in (1, count):
        raise ValueError(
            "Say what the states are, once or once for each table: --as series (each leads to the "
            "next), --as cycle (and the last to the first) or --as steady (each leads to itself)."
        )
    return [_KINDS[one_of("--as", kind, _KINDS)] for kind in kinds * (count // len(kinds))]


def _wiring(name: str | None, rows: Literal["sources", "targets"] | None, **reading: Any) -> Any:
    if name is None:
        return None
    if not Path(name).is_file() or output.holds_a_network(Path(name)):
        return network_argument.load(name, encoding=reading["encoding"])
    if rows:  # only its edges count, so it gets a tie rule that implies no self-loop
        return tn.read(name, rows=rows, coding="spin", tie="off", **reading)
    try:
        return tn.formats.read_wiring(name, **reading)
    except ValueError as error:
        advice = "If the wiring is a matrix, add --rows sources or --rows targets."
        raise ValueError(f"{error}\n{advice}") from None


def _states(
    tables: list["StateTable"], roles: list[str], blank_rows: Literal["split", "ignore"] | None
) -> dict[str, Any]:
    """The tables as labelled frames, by the argument that takes them."""
    import pandas as pd

    arguments: dict[str, Any] = {}
    for table, role in zip(tables, roles, strict=True):
        if odd := set(table.names) ^ set(tables[0].names):
            raise ValueError(f"Only one of {tables[0].path} and {table.path} has {min(odd)!r}.")
        places = [f"{table.path}, {place}" if tables[1:] else place for place in table.places]
        frame = pd.DataFrame(table.states.clip(0), index=places, columns=table.names)
        if role == "fixed_points":
            arguments[role] = pd.concat([arguments.get(role), frame])
        else:
            runs = table.series(blank_rows=blank_rows)
            arguments.setdefault(role, []).extend(frame.iloc[rows] for rows in runs)
    return arguments


def _show(design: "Design", signs: "ForcedSigns | None", top: int) -> None:
    network, header = design.network, ["source", "target", "weight"]
    edges: list[tuple[object, ...]] = list(network.edges())
    if signs is not None:
        header.append("forced")
        edges = [(*edge, word) for edge, word in zip(edges, signs.verdicts(), strict=True)]
    thresholds = list(zip(network.names, network.thresholds.tolist(), strict=True))
    words = {True: "yes", False: "no", None: "undecided"}
    filled = [(v.place, v.node, v.value, words[v.forced]) for v in design.filled[:top]]
    output.show(
        design.summary(),
        "" if signs is None else signs.summary().rpartition("\n")[0],  # without the network
        text_table(header, edges[:top]),
        text_table(["node", "threshold"], thresholds[:top]) * bool(network.thresholds.any()),
        text_table(["missing in", "node", "filled in", "forced"], filled) if filled else "",
        f"These are the first {top}; --top, --csv and --json give the rest."
        * (max(len(edges), network.size, len(design.filled)) > top),
    )


def _document(design: "Design", signs: "ForcedSigns | None") -> dict[str, Any]:
    """The JSON of both results, whose evidence is exact only if it is exact for both."""
    if signs is None:
        return design.to_dict()
    evidence = signs.evidence if design.evidence == "exact" else design.evidence
    return design.to_dict() | signs.to_dict() | {"evidence": evidence}
