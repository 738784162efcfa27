"""The words and symbols for activation and inhibition."""

import re

from threshnet.formats.tables.words import NUMBER

FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "t", "y", "1", "1.0"), 1),
    **dict.fromkeys(("false", "no", "off", "f", "n", "0", "0.0"), 0),
}

_ENDING = "(e|e?s|ed|ion|or|er|ing|ory)?( activity| quantity.*)?"
_POSITIVE = re.compile(
    r"\+|-+>|→|a|act|exc|pos|positive( regulation)?|plus|up|(activat|stimulat|excitat|excit|"
    rf"promot|induc|induct|increas|enhanc|up[- ]?regulat){_ENDING}"
)
_NEGATIVE = re.compile(
    r"[-\u2212\u2013]|-+\||⊣|i|inh|rep|neg|negative( regulation)?|minus|down|(inhibit|repress|"
    rf"suppress|inactivat|decreas|down[- ]?regulat){_ENDING}"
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
