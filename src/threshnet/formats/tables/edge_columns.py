"""The layout of an edge list: which columns hold its ends, its signs and its weights."""

import dataclasses

from threshnet.formats.source import OptionNeeded, quoted
from threshnet.formats.tables import edge_header
from threshnet.formats.tables.edge_header import Chosen
from threshnet.formats.tables.edge_positions import by_position
from threshnet.formats.tables.numerals import value_of
from threshnet.formats.tables.signs import FLAGS, is_sign, is_value, sign_of
from threshnet.formats.tables.spare_columns import (
    are_edge_kinds,
    entries,
    has_inhibitions,
    is_evidence,
    is_quantity,
)
from threshnet.formats.tables.table import Table, mostly
from threshnet.formats.tables.words import keyword, words_of

NAME_THEM = (
    "Say what the columns are, by heading or number, as in --columns weight=NAME or --columns "
    'sign=NAME (`columns={"weight": "NAME"}` in Python). Once one is named, unknown columns are '
    "ignored."
)
_SAMPLE = 200  # distinct cells; a column of signs has far fewer
_SIGN_WORDS = {"sign", "effect", "mode", "regulation", "polarity", "function", "action", "type"}


@dataclasses.dataclass(frozen=True)
class EdgeColumns:
    """The rows of an edge list, and the positions of its columns.

    Attributes
    ----------
    titles
        The rows above the header.
    body
        The rows below the header.
    header
        The headings, which are empty if the table has none.
    sources, targets
        The columns that name each end. A later one is used where an earlier one is empty.
    weights
        The column that is known to hold weights, if any.
    signs
        The columns of signs. If the first is the only column of values, it may hold weights.
    flags
        Columns that say whether an edge activates (1) or inhibits (-1), with that sign.
    spare
        The other columns, apart from those that are known to be harmless.
    """

    titles: Table
    body: Table
    header: list[str]
    sources: list[int]
    targets: list[int]
    weights: int | None
    signs: list[int]
    flags: dict[int, int]
    spare: list[int]


def find_columns(table: Table, chosen: Chosen, *, is_sif: bool = False) -> EdgeColumns:
    """Work out the layout from the header, the user's choices and the cells."""
    if found := edge_header.find_header(table, chosen):
        header, start = found
        titles, body = table.above(start - 1), table.below(start)
        roles = edge_header.roles_of(header, chosen)
    else:
        titles, body, roles = by_position(table, is_sif)
        header = [""] * (3 if is_sif else body.width)
        roles |= {role: edge_header.positions(header, names) for role, names in chosen.items()}
        named = {k for role in chosen for k in roles[role]}
        roles |= {r: [k for k in roles[r] if k not in named] for r in roles.keys() - chosen.keys()}
    if not len(body):
        raise ValueError(f"{table.path} has a header, but no edges.")
    edge_header.require_columns(table, header, chosen)
    body.require_width(len(header), least=1)
    _require_one_each(table, header, roles)
    sources, targets = (
        sorted(roles[end], key=lambda k: _name_rank(header[k])) for end in ("source", "target")
    )
    used = {k for role in roles.keys() - {"sign", "type"} for k in roles[role]}
    if 0 not in (*used, *roles["sign"]) and _is_index(body, header[0]):
        used.add(0)
    others = [k for k in range(len(header)) if k not in used]
    flags, provenance = _flag_columns(body, header, others, roles["sign"] * ("sign" in chosen))
    others = [k for k in others if k not in flags and k not in provenance]
    weights, signs = _value_columns(body, header, others, roles, chosen, bool(flags))
    spare = [k for k in others if k != weights and k not in signs]
    return EdgeColumns(titles, body, header, sources, targets, weights, signs, flags, spare)


def _require_one_each(table: Table, header: list[str], roles: dict[str, list[int]]) -> None:
    """Raise unless it is plain which column has each role. Both ends may have ids and names."""
    paired = len(roles["source"]) > 1 and len(roles["target"]) > 1
    for role in "source", "target", "weight":
        ranks = {_name_rank(header[k]) for k in roles[role]}
        if len(roles[role]) > (len(ranks) if paired and role != "weight" else 1):
            twins = " and ".join(quoted(header[column]) for column in roles[role])
            problem = f"{twins} both name the {role}. Choose one"
        elif not roles[role] and role != "weight":
            problem = f"no column holds the {role}. Name it"
        else:
            continue
        raise OptionNeeded(
            f"{table.path}: {problem} with --columns {role}=NAME (`columns=` in Python)."
        )


def _name_rank(heading: str) -> int:
    """Order the columns of one end: gene symbols first, and a database's identifiers last."""
    ranks = {"symbol": 0, "genename": 0, "name": 1, "id": 3}
    return next((rank for end, rank in ranks.items() if keyword(heading).endswith(end)), 2)


def _is_index(body: Table, heading: str) -> bool:
    """Whether the first column only numbers or names the rows, as pandas and R write it."""
    if keyword(heading) not in ("", "no", "nr", "row", "edge"):
        return False
    cells = entries(body, 0)
    return len(cells) == len(body) and not mostly(is_sign, cells)


def _flag_columns(
    body: Table, header: list[str], others: list[int], named: list[int]
) -> tuple[dict[int, int], list[int]]:
    """Find columns such as OmniPath's is_stimulation and is_inhibition, with the sign of each.

    Also return the columns beside them that say only which of OmniPath's sources agree.
    """
    for prefix in "is", "consensus":
        stems = {k: keyword(header[k]).removeprefix(prefix) for k in named or others}
        flags = {
            k: sign
            for k, stem in stems.items()
            if len(stem) > 3 and (sign := sign_of(stem)) and _are_flags(entries(body, k))
        }
        if len(set(flags.values())) == 2 or (flags and named):
            return flags, [
                k for k in others if k not in flags and _is_provenance(body, header[k], k)
            ]
    return {}, []


def _is_provenance(body: Table, heading: str, column: int) -> bool:
    if heading.lower().startswith("consensus"):
        return True
    matters = is_direction(heading) or is_quantity(heading) or edge_header.is_known(heading)
    return not matters and (is_evidence(heading) or _are_flags(entries(body, column)))


def is_direction(heading: str) -> bool:
    """Whether a heading is one such as "directed" or "direction"."""
    return any(word in ("directed", "direction") for word in words_of(heading))


def _are_flags(cells: list[str]) -> bool:
    return all(cell.casefold() in FLAGS for cell in cells)


def _value_columns(
    body: Table,
    header: list[str],
    others: list[int],
    roles: dict[str, list[int]],
    chosen: Chosen,
    has_flags: bool,
) -> tuple[int | None, list[int]]:
    """Return the column of weights, and the columns of signs."""
    weights = next(iter(roles["weight"]), None)
    if "sign" in chosen:
        return weights, [] if has_flags else roles["sign"]
    headed = [k for k in (*roles["sign"], *roles["type"]) if k in others]
    if weights is None and not has_flags and len(headed) == len(others) == 1:
        column = headed[0]
        is_remark = is_evidence(header[column]) and not mostly(is_value, entries(body, column))
        return None, [] if is_remark else headed
    if weights is None and len(headed) + has_flags > 1:
        weights = next((k for k in headed if keyword(header[k]) == "value"), None)
    unknown = [k for k in others if k not in headed and header[k] and not is_evidence(header[k])]
    cells = {k: entries(body, k) for k in headed + unknown if k != weights}
    signs = [k for k in cells if _are_signs(cells[k], header[k], headed=k in headed)]
    if signs or has_flags or "weight" in chosen:
        return weights, signs
    # The heading is all there is to go by. Reading the column will show what is wrong with it.
    return weights, [
        k
        for k in headed
        if k in cells
        and not are_edge_kinds(cells[k])
        and (weights is None or k in roles["sign"] or set(map(value_of, cells[k])) <= {1, -1, 2})
    ][:1]


def _are_signs(cells: list[str], heading: str, *, headed: bool) -> bool:
    """Whether a column plainly holds signs. Without a fitting heading, + may be a strand."""
    if headed:
        are_ones = bool(cells) and all(value_of(cell) in (1, -1) for cell in cells)
        return are_ones or any(map(sign_of, cells[:_SAMPLE]))
    fitting = not _SIGN_WORDS.isdisjoint(words_of(heading))
    fitting |= is_direction(heading) and has_inhibitions(cells)
    spelled_out = any(sign_of(cell) and len(cell) > 4 for cell in cells[:_SAMPLE])
    return (fitting or spelled_out) and mostly(is_sign, cells)
