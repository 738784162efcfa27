"""The words and symbols for activation and inhibition."""

import re

from threshnet.formats.tables.words import NUMBER

FLAGS = {"true": 1, "yes": 1, "t": 1, "y": 1, "1": 1, "1.0": 1} | dict.fromkeys(
    ("false", "no", "f", "n", "0", "0.0"), 0
)

_POSITIVE = re.compile(
    r"\+|-+>|→|a|act|pos|positive|plus|up|(activat|stimulat|excitat|excit|promot|induc|induct|"
    r"increas|enhanc|up-?regulat)(e|es|ion|or|er|ing|ory)( activity| quantity.*)?"
)
_NEGATIVE = re.compile(
    r"[-\u2212\u2013]|-+\||⊣|i|inh|rep|neg|negative|minus|down|(inhibit|repress|suppress)"
    r"(s|es|ion|or|ing|ory)?|(inactivat|decreas|down-?regulat)(e|es|ion|ing)"
    r"( activity| quantity.*)?"
)
_UNKNOWN = re.compile(r"\?|u|unknown|unsigned|any|dual|\+/?-|-/?\+|±")


def sign_of(cell: str) -> int | None:
    """Return 1 or -1 for a sign, 0 for one that is stated as unknown or dual, and else None."""
    for words, sign in (_POSITIVE, 1), (_NEGATIVE, -1), (_UNKNOWN, 0):
        if words.fullmatch(cell.casefold()):
            return sign
    return None


def is_sign(cell: str) -> bool:
    """Whether a cell holds a sign, known or not, in words or symbols."""
    return sign_of(cell) is not None


def is_value(cell: str) -> bool:
    """Whether a cell holds a number or a sign."""
    return bool(NUMBER.fullmatch(cell)) or is_sign(cell)
