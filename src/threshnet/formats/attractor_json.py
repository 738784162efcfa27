"""A result's attractors as JSON, built from its flat arrays a piece at a time."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import AttractorResult

Characters = NDArray[np.uint8]

_PIECE = 1 << 20  # characters of states


def json_pieces(result: AttractorResult) -> Iterator[str]:
    """Pieces of ASCII text that together are `json.dumps(result.to_dict())`."""
    yield json.dumps(result.overview())[:-1] + ', "attractors": ['
    cycles, columns = result.cycles, {"period": result.periods} | result.columns()
    total, step = int(cycles.starts[-1]), max(1, _PIECE // cycles.size)
    for start in range(0, total, step):
        rows = np.arange(start, min(start + step, total))
        owners = np.searchsorted(cycles.starts, rows, side="right") - 1
        first, last = rows == cycles.starts[owners], rows + 1 == cycles.starts[owners + 1]
        # One row of characters for each state. Those that it does not need are NUL, and dropped.
        opening = [_same("{", len(rows))]
        for key, column in columns.items():
            opening += (
                _same(f'"{key}": ', len(rows)),
                _spelled(column[owners]),
                _same(", ", len(rows)),
            )
        opening.append(_same('"states": [', len(rows)))
        bits = cycles.bits_at(rows) + np.uint8(ord("0"))
        parts = [
            _same(", ", len(rows)) * (rows > 0)[:, None],
            np.hstack(opening) * first[:, None],
            *(_same('"', len(rows)), bits, _same('"', len(rows))),
            _same("]}", len(rows)) * last[:, None],
        ]
        yield np.hstack(parts).tobytes().replace(b"\0", b"").decode("ascii")
    yield "]}"


def _same(text: str, count: int) -> Characters:
    return np.broadcast_to(np.frombuffer(text.encode(), np.uint8), (count, len(text)))


def _spelled(values: NDArray[Any]) -> Characters:
    """Each value as JSON. Basins and periods come in long runs, which are spelled once."""
    changes = (values[1:] != values[:-1]).any(axis=tuple(range(1, values.ndim)))
    new = np.concatenate(([True], changes))
    texts = np.array(
        [json.dumps(value).replace("NaN", "null") for value in values[new].tolist()], np.bytes_
    )
    return np.asarray(texts.view(np.uint8).reshape(len(texts), -1)[np.cumsum(new) - 1])
