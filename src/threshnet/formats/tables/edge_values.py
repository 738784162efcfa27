"""The values in an edge list: weights, signs, or a topo file's 1 and 2."""

import math

import numpy as np

from threshnet.formats.source import OptionNeeded, Values, quoted
from threshnet.formats.tables.edge_columns import EdgeColumns, is_known, is_value
from threshnet.formats.tables.numerals import is_number, read_numbers, value_of
from threshnet.formats.tables.signs import is_sign, sign_of
from threshnet.formats.tables.table import mostly
from threshnet.network.weights import Numbers

_MOST_SPELLINGS = 30  # of signs; a column with more distinct cells holds numbers
_CHOICE = (
    "Use --values signs if 1 is activation and 2 inhibition, or --values weights if the numbers "
    "are weights (`values=` in Python). Otherwise write the signs as + and -."
)


def has_topo_header(layout: EdgeColumns) -> bool:
    """Whether this is a Source Target Type table of 1s and 2s."""
    if layout.signs is None or layout.weights is not None or not _is_headed_type(layout):
        return False
    return all(value_of(cell) in (1, 2) for cell in layout.body.cells([layout.signs]).distinct())


def read_values(
    layout: EdgeColumns,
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
    first = "".join(body.row(0)[column : column + 1])
    if first and not layout.headings and not is_value(first):
        raise body.error(
            0,
            f"{quoted(first)} is an unknown sign, and no finite number. If this line is a header, "
            "call its columns 'source', 'target', and 'sign' or 'weight'.",
        )
    if layout.weights not in (None, column):
        signs = _signs(layout, column, coded=True, unknown_allowed=unknown_allowed)
        return _signed_weights(layout, signs)
    if values == "signs" or _has_words(layout, column, unknown_allowed):
        coded = topo or values == "signs"
        return _signs(layout, column, coded=coded, unknown_allowed=unknown_allowed)
    numbers = read_numbers(body, [column], "weight")[:, 0]
    if values == "weights" or column == layout.weights:
        return numbers
    return _interpreted(layout, numbers, topo)


def _is_headed_type(layout: EdgeColumns) -> bool:
    columns = layout.source, layout.target, layout.signs or 0
    return [layout.headings[k] for k in columns if layout.headings] == ["source", "target", "type"]


def _has_words(layout: EdgeColumns, column: int, unknown_allowed: bool) -> bool:
    """Whether a column holds signs in words or symbols, rather than numbers."""
    body = layout.body
    sample = [row[column] for row in body.sample() if column < len(row)]
    if column == layout.weights:
        return all(map(is_sign, sample)) and bool(sample)
    if not mostly(is_number, sample):
        return True
    if len(set(sample)) > _MOST_SPELLINGS:
        return False
    distinct = body.cells([column]).distinct()
    return any(map(is_sign, distinct[:_MOST_SPELLINGS])) or (unknown_allowed and "" in distinct)


def _signs(layout: EdgeColumns, column: int, *, coded: bool, unknown_allowed: bool) -> Numbers:
    written = layout.body.cells([column])
    codes: dict[float, int] = {1: 1, -1: -1} | ({2: -1} if coded else {})
    signs = {}
    for cell in written.distinct():
        sign = codes.get(value_of(cell), sign_of(cell or "?"))
        if sign is None or (math.isnan(sign) and not unknown_allowed):
            raise _unknown_sign(layout, written.find(cell)[0], cell)
        signs[cell] = sign
    return written.translate(signs)[:, 0]


def _unknown_sign(layout: EdgeColumns, index: int, cell: str) -> ValueError:
    message = f"unknown sign {quoted(cell)}. Write +, 1 or activation, or else -, -1 or inhibition."
    if not cell:
        message = f"the edge {layout.body.quote(index)} has no sign or weight."
    elif is_sign(cell):
        message += " Only a wiring for `threshnet synthesize` may leave a sign open."
    return layout.body.error(index, message)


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
    if heading and not is_known(heading) and not (topo or (numbers < 0).any()):
        # It may hold confidences, delays or references.
        raise OptionNeeded(
            f"{layout.body.path} has no column of signs or weights, unless it is {heading!r}. If "
            f"so, give it such a heading. {_CHOICE}"
        )
    if (np.abs(numbers) == 1).all():
        return numbers
    if topo and (one | two).all():
        return np.where(two, -1, 1)
    if two.any() and (topo or _is_headed_type(layout) or (one | two | (numbers == 0)).all()):
        others = np.flatnonzero(~(one | two))
        index = int(others[0] if len(others) else two.argmax())
        problem = f"has {numbers[index]}, so a 2" if len(others) else "has a 2, which"
        problem += " could mean inhibition or a weight of 2"
    elif not heading and (one | (numbers == 0)).all():
        index, problem = int(one.argmin()), "has a 0, which could mean inhibition or no edge"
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
