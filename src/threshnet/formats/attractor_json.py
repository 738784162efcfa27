"""A result's attractors as JSON, built from its flat arrays a piece at a time."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.cycles import Cycles
from threshnet.results import plain

Characters = NDArray[np.uint8]

_PIECE = 1 << 20  # characters of states


def json_pieces(result: AttractorResult) -> Iterator[str]:
    """Pieces of ASCII text that together are `json.dumps(result.to_dict())`."""
    yield json.dumps(result.overview())[:-1] + ', "attractors": ['
    if isinstance(result.listing, Cycles):
        yield from _cycle_pieces(result.listing, result.listing.descriptions() | result.columns())
    else:
        step = max(1, _PIECE // result.network.size)
        for start in range(0, len(result.listing), step):
            yield ", " * (start > 0) + json.dumps(result.entries(start, start + step))[1:-1]
    yield "]}"


def _cycle_pieces(cycles: Cycles, columns: dict[str, NDArray[Any]]) -> Iterator[str]:
    """The entries of the cycles, built as arrays of characters. One cycle may span many pieces."""
    total, step = int(cycles.starts[-1]), max(1, _PIECE // cycles.size)
    for start in range(0, total, step):
        rows = np.arange(start, min(start + step, total))
        owners = np.searchsorted(cycles.starts, rows, side="right") - 1
        first, last = rows == cycles.starts[owners], rows + 1 == cycles.starts[owners + 1]
        # Each state gets a row of characters. Unused places hold NUL, and are dropped at the end.
        opening = [_repeated("{", len(rows))]
        for key, column in columns.items():
            opening += (
                _repeated(f'"{key}": ', len(rows)),
                _as_json(column[owners]),
                _repeated(", ", len(rows)),
            )
        opening.append(_repeated('"states": [', len(rows)))
        bits = cycles.bits_at(rows) + np.uint8(ord("0"))
        parts = [
            _repeated(", ", len(rows)) * (rows > 0)[:, None],
            np.hstack(opening) * first[:, None],
            *(_repeated('"', len(rows)), bits, _repeated('"', len(rows))),
            _repeated("]}", len(rows)) * last[:, None],
        ]
        yield np.hstack(parts).tobytes().replace(b"\0", b"").decode("ascii")


def _repeated(text: str, count: int) -> Characters:
    return np.broadcast_to(np.frombuffer(text.encode(), np.uint8), (count, len(text)))


def _as_json(values: NDArray[Any]) -> Characters:
    """Each value as JSON. Equal basins and periods come in long runs, each converted once."""
    changes = (values[1:] != values[:-1]).any(axis=tuple(range(1, values.ndim)))
    new = np.concatenate(([True], changes))
    texts = np.array([json.dumps(value) for value in plain(values[new])], np.bytes_)
    return np.asarray(texts.view(np.uint8).reshape(len(texts), -1)[np.cumsum(new) - 1])
