"""`threshnet binarize`."""

import functools
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from threshnet.cli import options, output
from threshnet.views.tables import rows_left_out, text_table

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.expression.binarization import Binarized


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="EXPRESSION...", help="Tables of numbers, which share thresholds."),
    ],
    destination: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", callback=options.writable, help="Save the states."
        ),
    ] = None,
    genes_in: Annotated[
        Literal["rows", "columns"] | None,
        typer.Option(help="Where the genes are, if the table's first cell does not say."),
    ] = None,
    genes: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Use only these genes.")
    ] = None,
    names_from: Annotated[
        str | None,
        typer.Option(metavar="HEADING", help="The column that names the genes, if not the first."),
    ] = None,
    log: Annotated[
        bool | None, typer.Option("--log/--no-log", help="Whether to take log2(1 + value) first.")
    ] = None,
    doubt: Annotated[
        float,
        typer.Option(metavar="SHARE", help="How much of the gap between two levels is doubtful."),
    ] = 0.3,
    min_explained: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The variance that two levels must explain. Default: more than noise would.",
        ),
    ] = None,
    min_change: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="The levels must differ by more. Default: 1 with --log, or else 0."
        ),
    ] = None,
    csv: options.Csv = None,
    blank_rows: options.BlankRows = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    top: options.Top = 20,
    as_json: options.Json = False,
) -> None:
    """Turn measured expression into on, off and missing."""
    import pandas as pd

    from threshnet.expression.binarization import binarized
    from threshnet.expression.frames import with_same_genes
    from threshnet.formats.source import Source
    from threshnet.formats.tables.expression_tables import GeneChoice, read_expression
    from threshnet.formats.tables.writing import write_states

    options.spare_inputs(paths, [destination, csv])
    choice = GeneChoice(genes_in, names_from, functools.partial(_wanted, genes) if genes else None)
    tables = read_expression([Source(p, encoding, sheet) for p in paths], choice, blank_rows)
    found = binarized(with_same_genes(tables), log, doubt, min_explained, min_change)
    states, judged = pd.concat(found.states), found.genes.reset_index()
    if destination is not None:
        write_states(states, destination)
    with output.saving(judged, csv=csv):
        if as_json:
            document = {"genes": _plain(judged).to_dict("records"), "labels": states.index.tolist()}
            output.show_json(document | {"states": _plain(states).to_numpy()})
        else:
            _show(found, states, top)
    output.note(f"Wrote {destination}." if destination else "To keep the states, add -o FILE.csv.")


def _wanted(genes: list[str], names: Collection[str]) -> list[str]:
    if not (wanted := list(dict.fromkeys(options.node_list(genes, names)))):
        raise ValueError("--genes takes names with commas between.")
    return wanted


def _plain(frame: "pd.DataFrame") -> "pd.DataFrame":
    """JSON has null for a missing value."""
    return frame.astype(object).where(frame.notna(), None)


def _show(found: "Binarized", states: "pd.DataFrame", top: int) -> None:
    values = states.to_numpy()
    on, off = (values == 1).sum(), (values == 0).sum()
    counts = f"{on:,} values are on, {off:,} off and {values.size - on - off:,} missing."
    shown = found.genes.head(top)
    rows = [
        [gene, verdict, *(f"{number:.3g}".replace("nan", "-") for number in numbers)]
        for gene, verdict, *numbers in shown.itertuples()
    ]
    header = ["gene", *(name.replace("_", " ") for name in shown.columns)]
    output.show(
        f"In {len(states):,} samples, {counts}\n{found.notice()}".strip(),
        text_table(header, rows) + rows_left_out(len(found.genes) - top),
    )
