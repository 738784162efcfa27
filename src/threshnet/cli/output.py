"""Results to standard output and files, messages to standard error."""

import contextlib
import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threshnet import formats, views
from threshnet.formats import file_types
from threshnet.views.tables import printable, text_table

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.dynamics.search.result import SearchResult
    from threshnet.network import Network
    from threshnet.results import Result

UNSAVED = "To keep the network, add --output FILE.json."


def prepare_streams() -> None:
    """Let a name that the terminal's encoding lacks show as an escape, and not end the run."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def show(*paragraphs: str) -> None:
    """Print plain text, with a blank line between those paragraphs that are not empty."""
    stream([printable("\n\n".join(filter(None, paragraphs)))])


def show_json(document: Mapping[str, Any]) -> None:
    """Print one line of ASCII JSON. NumPy's arrays and numbers may stand in `document`."""
    stream([json.dumps(document, default=lambda value: value.tolist(), allow_nan=False)])


def stream(pieces: Iterable[str]) -> None:
    """Print text that is already safe for a terminal, a piece at a time, and end the line."""
    for piece in pieces:
        print(piece, end="")
    print(flush=True)


def note(message: str) -> None:
    """Tell the user something that is no part of the result."""
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            print(printable(message), file=sys.stderr, flush=True)


def present(
    result: "Result",
    text: Callable[[], Iterable[str]],
    *,
    as_json: bool,
    csv: Path | None = None,
    plot: Path | None = None,
) -> None:
    """Print a result as JSON or as the paragraphs of `text()`, and then save its files."""
    with saving(result, csv=csv, plot=plot):
        if as_json:
            _show_result_json(result)
        else:
            show(*text())


def end_search(found: "SearchResult", *, as_json: bool) -> None:
    """Let no cut-off list pass unnoticed, and after Ctrl-C end with its exit status."""
    if as_json and not found.complete:
        note(found.verdict())
    if found.stopped == "interrupt":
        raise KeyboardInterrupt  # the status stops a shell's loop


def _show_result_json(result: "Result") -> None:
    from threshnet.dynamics.attractor_result import AttractorResult
    from threshnet.formats.attractor_json import json_pieces

    if isinstance(result, AttractorResult):  # there may be millions, so build no object for each
        stream(json_pieces(result))
    else:
        show_json(result.to_dict())


def holds_a_network(path: Path) -> bool:
    """Whether a file's format has the coding and the thresholds, and not the weights alone."""
    return file_types.by_suffix(path).holds != "weights"


def save_network(network: "Network", path: Path, **how: Any) -> None:
    """Write a network as `threshnet.write` does, and say what reading it back will need."""
    renamings = formats.write(network, path, **how)
    kind, needs = file_types.by_suffix(path), []
    if kind.holds == "weights" and kind is not file_types.TOPO:
        needs.append(f"--coding {network.coding}" + " --rows targets" * (kind is file_types.NPY))
    if how.get("thresholds"):
        needs.append(f"--thresholds {how['thresholds']}")
    note(f"Wrote {path}." + f" Read it with {' '.join(needs)}." * bool(needs))
    if renamings and kind is file_types.NPY:
        note("It holds no names, only the weights in the nodes' order.")
    elif renamings:
        note(text_table(["node", "renamed to"], renamings.items()))


@contextlib.contextmanager
def saving(
    result: "Result | pd.DataFrame",
    *,
    csv: Path | None = None,
    plot: Path | None = None,
    **drawing: Any,
) -> Iterator[None]:
    """Write the files of `--csv` and `--plot` after a block that prints the result.

    A closed pipe then does not cost the files, nor a full disk the printed result. `drawing` has
    the options of the picture.
    """
    from threshnet.results import Result, write_csv

    failure = None
    try:
        yield
    except OSError as error:
        failure = error
    if csv is not None:
        result.to_csv(csv) if isinstance(result, Result) else write_csv(result, csv)
    if plot is not None:
        views.save_plot(result, plot, **drawing)
    if failure is not None:
        raise failure
