"""From a `Network` to a file of any format, or to the reason why that format cannot hold it."""

import contextlib
from pathlib import Path
from typing import Any, Literal

import numpy as np

from threshnet.errors import Undecided
from threshnet.formats import file_types
from threshnet.formats.renaming import renamed
from threshnet.formats.source import FilePath
from threshnet.formats.tables import writing as table_writing
from threshnet.logic.step_comparison import step_disagreement
from threshnet.network import Network
from threshnet.network.model import checked_network, may_tie
from threshnet.network.names import default_names
from threshnet.network.weights import Numbers
from threshnet.runtime.checks import one_of
from threshnet.runtime.clock import Deadline
from threshnet.runtime.files import atomic_write

_TABLES = (*file_types.TABLE.suffixes, ".xlsx")
_LAYOUTS = {"edges": table_writing.write_edges, "matrix": table_writing.write_matrix}


def write(
    network: Network,
    path: FilePath,
    *,
    layout: Literal["edges", "matrix"] | None = None,
    thresholds: FilePath | None = None,
) -> dict[str, str]:
    """Save a network. The end of the file's name gives the format.

    The file is written whole or not at all. The formats .json and .npz hold every network
    exactly. Other formats refuse a network whose dynamics they would change.

    Parameters
    ----------
    network
        The network to save.
    path
        A name that ends in .json, .npz, .bnet, .sbml, .xml, .csv, .tsv, .txt, .xlsx, .topo, .tpo,
        .sif or .npy.
    layout
        How a .csv, .tsv, .txt or .xlsx file lists the weights: as "edges", which is the default,
        or as a "matrix".
    thresholds
        A second file for the nodes and their thresholds, if the format holds only weights.

    Returns
    -------
    dict
        What each node is called in the file, for the names that the format cannot hold.
    """
    network = checked_network(network)
    _check_arguments(path, layout, thresholds)
    kind = file_types.by_suffix(path)
    writer: Any = _LAYOUTS[layout] if layout else file_types.function(kind.writer or "")
    if kind.holds == "weights":
        network.require_weights(f"A {Path(path).suffix} file")
        _check_conventions(network, path, with_thresholds=thresholds is not None)
        network = _widened(network, weights=kind is not file_types.NPY)
        names = _names(network, kind)
        with contextlib.ExitStack() as drafts:
            writer(network, names, drafts.enter_context(atomic_write(path)))
            if thresholds is not None:
                draft = drafts.enter_context(atomic_write(thresholds))
                table_writing.write_thresholds(network, names, draft)
    else:
        with atomic_write(path) as draft:
            names = writer(network, draft) or list(network.names)
    return {was: name for was, name in zip(network.names, names, strict=True) if was != name}


def _check_arguments(path: FilePath, layout: str | None, thresholds: FilePath | None) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in file_types.WRITTEN:
        known = ", ".join(file_types.WRITTEN)
        raise ValueError(f"The end of a file's name gives its format ({known}); got {path}.")
    if layout is not None and one_of("layout", layout, _LAYOUTS) and suffix not in _TABLES:
        raise ValueError(f"Only {', '.join(_TABLES)} files have a choice of layout; got {path}.")
    if thresholds is not None:
        if file_types.by_suffix(path).holds != "weights":
            raise ValueError(f"{path} holds the thresholds itself, and needs no file for them.")
        same = Path(thresholds).resolve() == Path(path).resolve()
        if same or Path(thresholds).suffix.lower() not in _TABLES:
            kinds = ", ".join(_TABLES)
            raise ValueError(f"Thresholds go in a table of their own ({kinds}); got {thresholds}.")


def _names(network: Network, kind: file_types.FileType) -> list[str]:
    """Return what the nodes are called in a format that holds weights."""
    if kind.naming is None:
        return list(default_names(network.size).names)
    return renamed(network.names, file_types.function(kind.naming))


def _check_conventions(network: Network, path: FilePath, *, with_thresholds: bool) -> None:
    """Refuse a network that would be read back from a file of weights with other dynamics."""
    lost = {
        "binary coding (topo files are spins)": network.coding == "binary"
        and file_types.by_suffix(path) is file_types.TOPO,
        "thresholds (--save-thresholds FILE, or `thresholds=` in Python, saves them beside it)": (
            network.thresholds.any() and not with_thresholds
        ),
        f"tie rule {network.tie!r} (--tie keep drops it)": network.tie != "keep"
        and may_tie(network),
        "schedule (--schedule synchronous drops it)": network.form.block_of.any(),
        "held nodes": bool(network.held),
    }
    if found := [what for what, is_lost in lost.items() if is_lost]:
        raise ValueError(
            f"{path} would have other dynamics, because it cannot hold this network's "
            f"{', nor its '.join(found)}. A .json file holds everything."
        )


def _widened(network: Network, *, weights: bool) -> Network:
    """Turn float32 into float64 with the same dynamics, since text does not record the type."""
    fields = ["thresholds", "weights"] if weights else ["thresholds"]
    narrow = {f: array for f in fields if (array := getattr(network, f)).dtype == np.float32}
    if not narrow:
        return network
    for widen in _as_printed, lambda array: array.astype(np.float64):
        wide = network.replace(**{field: widen(array) for field, array in narrow.items()})
        with contextlib.suppress(Undecided):
            if step_disagreement(network.form, wide.form, Deadline(10)) is None:
                return wide
    raise ValueError(
        "As text, these float32 numbers might tie in other states. Use .json or .npz, which keep "
        "their type."
    )


def _as_printed(array: Numbers) -> Numbers:
    """Widen the numbers as they print, so that 0.1 does not become 0.10000000149."""
    wide = array.astype(np.float64)
    values, source = (a if isinstance(a, np.ndarray) else a.data for a in (wide, array))
    values[...] = source.astype(str).astype(np.float64)
    return wide
