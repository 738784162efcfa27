"""The values in an edge list: weights, signs, flags, or a topo file's 1 and 2."""

import difflib
import warnings

import numpy as np
from numpy.typing import NDArray

from threshnet.formats.source import OptionNeeded, Source, quoted
from threshnet.formats.tables.edge_columns import NAME_THEM, EdgeColumns
from threshnet.formats.tables.edge_header import is_known
from threshnet.formats.tables.numerals import is_number, read_numbers, value_of
from threshnet.formats.tables.signs import FLAGS, is_sign, is_value, sign_of
from threshnet.formats.tables.table import mostly
from threshnet.formats.tables.words import is_missing, keyword
from threshnet.network.weights import Numbers

SPELL_SIGNS = "Write +, 1 or activation, or else -, -1 or inhibition."
_MOST_SPELLINGS = 30  # of signs; a column with more distinct cells holds numbers
_OFTEN_MISTYPED = ("activation", "activates", "inhibition", "inhibits", "repression", "represses")
_CHOICE = (
    "Use --values signs if 1 is activation and 2 inhibition, or --values weights if the numbers "
    "are weights (`values=` in Python). Otherwise write the signs as + and -."
)


def has_topo_header(layout: EdgeColumns) -> bool:
    """Whether this is a Source Target Type table of 1s and 2s."""
    if layout.weights is not None or not _is_headed_type(layout):
        return False
    return all(value_of(cell) in (1, 2) for cell in layout.body.cells(layout.signs[:1]).distinct())


def read_values(
    layout: EdgeColumns, source: Source, *, topo: bool, wiring: bool
) -> tuple[Numbers, NDArray[np.bool_]]:
    """Return each row's weight, and whether its sign is unknown or dual."""
    body, column = layout.body, next(iter(layout.signs), layout.weights)
    if not len(body) or (column is None and not layout.flags):
        return np.zeros(len(body), np.int64), np.ones(len(body), np.bool_)
    if column is not None:
        _refuse_unknown_header(layout, column)
    if layout.flags or column is None:
        signs = _flagged(layout)
    elif layout.weights not in (None, column) or _holds_signs(layout, column, source):
        coded = topo or source.values == "signs"
        signs = _signs(layout, column, source, coded=coded, wiring=wiring)
    else:
        numbers = read_numbers(body, [column], "weight")[:, 0]
        if source.values != "weights" and column != layout.weights:
            numbers = _interpreted(layout, numbers, topo)
        _require_agreement(layout, numbers, layout.signs[1:])
        return numbers, np.zeros(len(body), np.bool_)
    _require_agreement(layout, signs, layout.signs[not layout.flags :])
    if layout.weights is None or (layout.weights == column and not layout.flags):
        return signs, signs == 0
    weights = read_numbers(body, [layout.weights], "weight")[:, 0]
    for index in np.flatnonzero((weights < 0).any() & (weights * signs < 0))[:1].tolist():
        raise body.error(index, f"the sign and the weight in {body.quote(index)} disagree.")
    return np.abs(weights) * signs, signs == 0


def _is_headed_type(layout: EdgeColumns) -> bool:
    columns = layout.sources[0], layout.targets[0], *layout.signs[:1]
    return [keyword(layout.header[k]) for k in columns] == ["source", "target", "type"]


def _refuse_unknown_header(layout: EdgeColumns, column: int) -> None:
    """Raise if the first row of a table without a known header may be a header after all."""
    first = layout.body.cell(0, column)
    if any(layout.header) or is_value(first) or is_missing(first):
        return
    if layout.body.column(column).count(first) == 1:
        raise layout.body.error(
            0,
            f"{quoted(first)} is an unknown sign, and no finite number. If this line is a header, "
            "call its columns 'source', 'target', and 'sign' or 'weight', or say which is which "
            "with --columns (`columns=` in Python).",
        )


def _holds_signs(layout: EdgeColumns, column: int, source: Source) -> bool:
    """Whether the only column of values holds signs, rather than weights."""
    sample = [row[column] for row in layout.body.sample() if column < len(row)]
    if source.values == "signs" or (sample and all(map(is_sign, set(sample)))):
        return True
    if column == layout.weights or (
        len(set(sample)) > _MOST_SPELLINGS and mostly(is_number, sample)
    ):
        return False
    distinct = layout.body.cells([column]).distinct()
    if not mostly(is_number, sample) or any(map(is_sign, distinct[:_MOST_SPELLINGS])):
        return True
    # Among 1 and -1, a gap is an unknown sign. So is 0, if such edges are to be left out.
    numbers = [cell for cell in distinct if is_number(cell)]
    open_to_zero = source.unsigned is not None and source.values is None
    codes = {1, -1, 0} if open_to_zero else {1, -1, 2}
    return {*map(value_of, numbers)} <= codes and (open_to_zero or len(numbers) < len(distinct))


def _flagged(layout: EdgeColumns) -> Numbers:
    """Return the signs that flags give. A lone flag that is false gives the other sign."""
    factors = {1: 1, 0: -1 if len(layout.flags) == 1 else 0, None: 0}
    cells = layout.body.cells(list(layout.flags))
    raised = cells.translate(lambda cell: factors[FLAGS.get(cell.casefold())], np.int64)
    signs = raised * np.array(list(layout.flags.values()))
    return np.asarray((signs > 0).any(axis=1).astype(np.int64) - (signs < 0).any(axis=1))


def _signs(
    layout: EdgeColumns, column: int, source: Source, *, coded: bool, wiring: bool
) -> Numbers:
    """Return 1 or -1 for each row, or 0 where the sign is unknown or dual."""
    written = layout.body.cells([column])
    codes: dict[float, int] = {1: 1, -1: -1} | ({2: -1} if coded else {})
    signs = {cell: codes.get(value_of(cell), sign_of(cell)) for cell in written.distinct()}
    others = [cell for cell, sign in signs.items() if sign is None and not is_missing(cell)]
    for cell in others:
        index, number = written.find(cell)[0], value_of(cell)
        if number == 0 and source.unsigned and -1 in signs.values():
            continue
        if number == 2:
            message = f"the sign '2' may mean inhibition. If so, use --values signs. {SPELL_SIGNS}"
            raise layout.body.error(index, message, OptionNeeded)
        near = (*_OFTEN_MISTYPED, layout.header[column].casefold())
        mistyped = difflib.get_close_matches(cell.casefold(), near, 1, 0.8)
        if is_number(cell) or mistyped or (wiring and not source.unsigned):
            raise layout.body.error(index, f"unknown sign {quoted(cell)}. {SPELL_SIGNS}")
    if source.unsigned and (words := [quoted(cell) for cell in others if not is_number(cell)]):
        message = f"{', '.join(words[:8])} is no known sign, so such edges are left out."
        warnings.warn(f"{source.path}: {message}", stacklevel=7)
    return written.translate(signs.get, np.int64)[:, 0]


def _require_agreement(layout: EdgeColumns, values: Numbers, columns: list[int]) -> None:
    """Raise where a further column of signs contradicts the values that were read."""
    for column in columns:
        cells = layout.body.cells([column])
        signs = cells.translate(lambda cell: sign_of(cell) or value_of(cell), float)[:, 0]
        for index in np.flatnonzero(values * signs < 0)[:1].tolist():
            problem = f"the column {quoted(layout.header[column])} gives another sign than the rest"
            message = f"{problem} of {layout.body.quote(index)}. {NAME_THEM}"
            raise layout.body.error(index, message, OptionNeeded)


def _interpreted(layout: EdgeColumns, numbers: Numbers, topo: bool) -> Numbers:
    """Read numbers that may be signs or weights, where the file settles which they are."""
    body, heading = layout.body, layout.header[layout.signs[0]]
    one, two, typed = numbers == 1, numbers == 2, topo or _is_headed_type(layout)
    if heading and not is_known(heading) and not (topo or (numbers < 0).any()):
        raise OptionNeeded(  # it may hold confidences, delays or references
            f"{body.path} has no column of signs or weights, unless it is {heading!r}. {_CHOICE} "
            f"{NAME_THEM}"
        )
    if (np.abs(numbers) == 1).all():
        return numbers
    if topo and (one | two).all():
        return np.where(two, -1, 1)
    if typed and np.isin(numbers, range(1, 7)).all() and (numbers > 2).any():
        index = int((numbers > 2).argmax())
        raise body.error(
            index,
            f"{body.quote(index)} has {numbers[index]}, which is an unknown sign. RACIPE's codes "
            "above 2 stand for other mechanisms. Write 1 for activation and 2 for inhibition.",
        )
    if two.any() and (typed or (one | two | (numbers == 0)).all()):
        others = np.flatnonzero(~(one | two))
        index = int(others[0] if len(others) else two.argmax())
        problem = f"has {numbers[index]}, so a 2" if len(others) else "has a 2, which"
        problem += " could mean inhibition or a weight of 2"
    elif not heading and (one | (numbers == 0)).all():
        index, problem = int(one.argmin()), "has a 0, which could mean inhibition or no edge"
    elif (keyword(heading) not in ("", "value") or topo) and not (
        numbers.dtype == float or (numbers < -1).any()
    ):
        index = int((np.abs(numbers) != 1).argmax())  # among whole numbers, 0 may mean inhibition
        problem = f"has {numbers[index]}, which is an unknown sign"
        if numbers[index] == 0 and (numbers < 0).any():
            problem += f". Use --unsigned drop to leave out the {(numbers == 0).sum():,} such rows"
    else:
        return numbers
    raise body.error(index, f"{body.quote(index)} {problem}. {_CHOICE}", OptionNeeded)
