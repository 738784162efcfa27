"""MATLAB's .mat files and Matrix Market's .mtx files, which SciPy parses."""

import io
import math
import os
import re
from typing import Any

import numpy as np
import scipy.io

from threshnet.formats.repeats import advice_on, merge_repeats
from threshnet.formats.source import OptionNeeded, Source, library_reading, located, quoted
from threshnet.formats.square_matrices import BYTES_A_WEIGHT, matrix_fields, square_numbers
from threshnet.formats.tables.words import BIAS, THRESHOLD, keyword
from threshnet.network.constructors import weights_from_positions
from threshnet.network.weights import as_numbers
from threshnet.runtime.memory import require_memory

_BYTES_A_NODE = 400  # for its name, and its rows in the network
_REAL = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_CELLS = {"pattern": [], "integer": [r"[-+]?\d++"], "complex": [_REAL, _REAL]}
_ONE_DIGIT = str.maketrans("123456789", "0" * 9)
_CHOOSE = "Name the matrix of weights with --sheet (`sheet=` in Python)"


def read_matrix_market(source: Source) -> dict[str, Any]:
    """Return the arguments of `Network` for a Matrix Market file."""
    path, data = source.path, source.text.encode()
    with library_reading(path, "a Matrix Market file"):
        height, width, count, layout, field, _ = scipy.io.mminfo(io.BytesIO(data))
        if count > len(data):
            raise ValueError(f"it declares {count:,} entries, but has only {len(data):,} bytes")
        require_memory(max(height, width) * _BYTES_A_NODE, f"Reading {path}")
        matrix: Any = scipy.io.mmread(io.BytesIO(data + b"\n"), spmatrix=False)
    _check_entries(source, layout, field)
    if field == "pattern" and source.values is None:
        raise OptionNeeded(
            f"{path} says where the edges are, but gives them no sign or weight. If each has the "
            "weight 1, use --values weights (`values=` in Python)."
        )
    if not isinstance(matrix, np.ndarray) and height == width:
        down, across = (np.asarray(axis, np.int64) for axis in matrix.coords)
        merged = merge_repeats(source, down * width + across, matrix.data)
        for index in merged.conflicts[:1, 1]:
            entry = f"the entry in row {down[index] + 1}, column {across[index] + 1} is repeated"
            raise OptionNeeded(f"{path}: {entry}. {advice_on(len(merged.conflicts))}")
        matrix = weights_from_positions(
            across[merged.rows], down[merged.rows], merged.values, width
        )
    return matrix_fields(source, square_numbers(path, matrix))


def _check_entries(source: Source, layout: str, field: str) -> None:
    """Raise at a malformed entry. SciPy reads "1,5" as 1, and ignores what follows an entry."""
    cells = [r"\d++"] * 2 * (layout == "coordinate") + _CELLS.get(field, [_REAL])
    entry = r"[ \t]++".join(cells)
    is_entry = re.compile(rf"[ \t]*+({entry})?[ \t]*+").fullmatch
    sizes = re.search(r"(?m)^[ \t]*+\d.*", source.text)
    start = sizes.end() if sizes else len(source.text)
    shapes = source.text[start:].translate(_ONE_DIGIT).split("\n")  # few of them differ
    if not all(map(is_entry, set(shapes))):
        index = source.text.count("\n", 0, start) + next(
            k for k, shape in enumerate(shapes) if not is_entry(shape)
        )
        found = quoted(source.text.split("\n")[index].strip())
        raise located(
            source.path, index + 1, f"{found} is no entry of a matrix of the kind {field!r}."
        )


def read_matlab(source: Source) -> dict[str, Any]:
    """Return the arguments of `Network` for a .mat file: its matrix, names and thresholds."""
    variables = _variables(source)
    numeric = {name: value for name, value in variables.items() if value.dtype.kind in "biuf"}
    squares = [n for n, value in numeric.items() if value.ndim == 2 and len({*value.shape}) == 1]
    squares = [name for name in squares if numeric[name].shape[0] > 1] or squares
    chosen = source.sheet or (squares[0] if len(squares) == 1 else None)
    if chosen not in squares:
        listed = ", ".join(f"{name!r} {value.shape}" for name, value in variables.items())
        problem = f"no square matrix {source.sheet!r}" if source.sheet else "not one square matrix"
        raise OptionNeeded(f"{source.path} has {problem}, but {listed or 'nothing'}. {_CHOOSE}.")
    matrix = square_numbers(source.path, variables.pop(chosen))
    size = matrix.shape[0]
    found: dict[str, Any] = {}
    for name, value in variables.items():
        count, is_level = math.prod(value.shape), THRESHOLD.fullmatch(keyword(name))
        if name in numeric and is_level and "thresholds" not in found:
            found["thresholds"] = np.squeeze(
                value if isinstance(value, np.ndarray) else value.toarray()
            )
        elif (names := _texts(value)) and count == size and "names" not in found:
            found["names"] = names
        elif not (source.sheet or (names and count == 1) or _is_parameter(name, value)):
            raise OptionNeeded(
                f"{source.path}: the variable {name!r} would be left out, but could give weights, "
                f"thresholds or names. Thresholds must be called 'thresholds'. {_CHOOSE} to "
                "ignore the other variables."
            )
    if "thresholds" in found:
        found["thresholds"] = as_numbers(found["thresholds"], f"thresholds in {source.path}")
    return found | matrix_fields(source, matrix, found.get("names"))


def _variables(source: Source) -> dict[str, Any]:
    path = source.path
    with library_reading(path, "a MATLAB file of version 7 or lower (save it with -v7)"):
        sizes = (
            max(shape) * _BYTES_A_NODE if kind == "sparse" else math.prod(shape) * BYTES_A_WEIGHT
            for _, shape, kind in scipy.io.whosmat(os.fspath(path))
        )
        require_memory(sum(sizes), f"Reading {path}")
        variables = scipy.io.loadmat(os.fspath(path), spmatrix=False)
        for value in variables.values():
            if hasattr(value, "check_format"):
                value.check_format(full_check=True)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _texts(value: Any) -> list[str]:
    """Return the strings in a character matrix or a cell array, or none if it has anything else."""
    cells = [np.ravel(cell) for cell in value.ravel()] if value.dtype.kind in "UO" else []
    is_text = all(cell.dtype.kind == "U" and cell.size == 1 for cell in cells)
    return [str(cell[0]).strip() for cell in cells] if is_text else []


def _is_parameter(name: str, value: Any) -> bool:
    """Whether a variable is one number that is no threshold or bias, as T or h could be."""
    word = keyword(name)
    if value.dtype.kind not in "biuf" or math.prod(value.shape) > 1:
        return False
    return not (word in ("t", "h", "b") or THRESHOLD.fullmatch(word) or BIAS.fullmatch(word))
