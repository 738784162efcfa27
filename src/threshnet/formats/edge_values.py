"""The values in an edge list: weights, signs, or a topo file's 1 and 2."""

import math
from typing import Literal, TypeAlias

import numpy as np

from threshnet.formats.edge_columns import EdgeColumns
from threshnet.formats.numerals import is_number, read_numbers, value_of
from threshnet.formats.signs import is_sign, sign_of
from threshnet.formats.source import OptionNeeded, quoted
from threshnet.formats.table import mostly
from threshnet.network.weights import Numbers

Values: TypeAlias = Literal["signs", "weights"]

_MOST_SPELLINGS = 200  # of signs; a column with more distinct cells holds numbers
_CHOICE = (
    "Use --values signs if 1 is activation and 2 inhibition, or --values weights if the numbers "
    "are weights (`values=` in Python)."
)


def has_topo_header(layout: EdgeColumns, cells: list[str]) -> bool:
    """Whether this is a Source Target Type table of 1s and 2s."""
    if layout.signs is None or layout.weights is not None or not _is_headed_type(layout):
        return False
    return all(value_of(cell) in (1, 2) for cell in set(cells[layout.signs :: layout.width]))


def read_values(
    layout: EdgeColumns,
    cells: list[str],
    values: Values | None,
    *,
    topo: bool,
    unknown_allowed: bool,
) -> Numbers:
    """Each row's weight, or NaN for an unknown sign."""
    body, column = layout.body, layout.weights if layout.signs is None else layout.signs
    if not len(body):
        return np.zeros(0, np.int64)
    if column is None:
        if unknown_allowed:
            return np.full(len(body), math.nan)
        raise body.error(
            0,
            f"expected a source, a target, and a sign or weight, got {body.quote(0)}. Add that "
            "column, or head it 'sign' or 'weight'.",
        )
    written = cells[column :: layout.width]
    if layout.weights not in (None, column):
        signs = _signs(layout, written, coded=True, unknown_allowed=unknown_allowed)
        return _signed_weights(layout, signs)
    if values == "signs" or _has_words(written, unknown_allowed, column == layout.weights):
        coded = topo or values == "signs"
        return _signs(layout, written, coded=coded, unknown_allowed=unknown_allowed)
    numbers = read_numbers(body, [column], "weight")[:, 0]
    if values == "weights" or column == layout.weights:
        return numbers
    return _interpreted(layout, numbers, topo)


def _is_headed_type(layout: EdgeColumns) -> bool:
    columns = layout.source, layout.target, layout.signs or 0
    return [layout.headings[k] for k in columns if layout.headings] == ["source", "target", "type"]


def _has_words(written: list[str], unknown_allowed: bool, headed_weight: bool) -> bool:
    if len(set(written[: 5 * _MOST_SPELLINGS])) > _MOST_SPELLINGS:
        return False
    distinct = set(written)
    if headed_weight:
        return all(map(is_sign, distinct))
    if unknown_allowed and "" in distinct:
        return True
    if len(distinct) <= _MOST_SPELLINGS and any(map(is_sign, distinct)):
        return True
    return not mostly(is_number, written[:_MOST_SPELLINGS])


def _signs(
    layout: EdgeColumns, written: list[str], *, coded: bool, unknown_allowed: bool
) -> Numbers:
    codes: dict[float, int] = {1: 1, -1: -1} | ({2: -1} if coded else {})
    signs = {}
    for cell in dict.fromkeys(written):
        sign = codes.get(value_of(cell), sign_of(cell or "?"))
        if sign is None or (math.isnan(sign) and not unknown_allowed):
            raise layout.body.error(written.index(cell), _unknown_sign(layout, written, cell))
        signs[cell] = sign
    return np.array(list(map(signs.get, written)))


def _unknown_sign(layout: EdgeColumns, written: list[str], cell: str) -> str:
    message = (
        f"unknown sign {quoted(cell)}. Write +, 1 or activation, or else -, -1 or inhibition."
        if cell
        else f"the edge {layout.body.quote(written.index(cell))} has no sign or weight."
    )
    if is_sign(cell):
        return f"{message} Only a wiring for `threshnet synthesize` may leave a sign open."
    if not layout.headings and written.count(cell) == 1 and cell == written[0]:
        return f"{message} A header names its columns 'source', 'target', and 'sign' or 'weight'."
    return message


def _signed_weights(layout: EdgeColumns, signs: Numbers) -> Numbers:
    """Combine a column of signs with one of strengths."""
    weights = read_numbers(layout.body, [layout.weights or 0], "weight")[:, 0]
    signed = (weights < 0).any()
    for index in np.flatnonzero(signed & (weights * signs < 0))[:1].tolist():
        found = layout.body.quote(index)
        raise layout.body.error(index, f"the sign and the weight in {found} disagree.")
    return np.asarray(np.abs(weights) * signs)


def _interpreted(layout: EdgeColumns, numbers: Numbers, topo: bool) -> Numbers:
    """Numbers in a column that is not headed as weights, where the file settles their meaning."""
    one, two = numbers == 1, numbers == 2
    heading = layout.headings[layout.signs or 0] if layout.headings else ""
    if (np.abs(numbers) == 1).all():
        return numbers
    if topo and (one | two).all():
        return np.where(two, -1, 1)
    if two.any() and (topo or _is_headed_type(layout) or (one | two | (numbers == 0)).all()):
        others = np.flatnonzero(~(one | two))
        index = int(others[0] if len(others) else two.argmax())
        problem = f"has {numbers[index]}, so a 2" if len(others) else "has a 2, which"
        problem += " could mean inhibition or a weight of 2"
    elif heading not in ("", "value") or topo:
        # Among whole numbers 0 may mean inhibition, and RACIPE has further codes from 3 up.
        if numbers.dtype == float or (numbers < -1).any():
            return numbers
        index = int((np.abs(numbers) != 1).argmax())
        problem = f"has {numbers[index]}, which is an unknown sign"
    else:
        return numbers
    error = layout.body.error(index, f"{layout.body.quote(index)} {problem}. {_CHOICE}")
    raise OptionNeeded(str(error))
