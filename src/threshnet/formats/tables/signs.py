"""The words and symbols for activation and inhibition."""

import math
import re

_POSITIVE = re.compile(
    r"\+|-+>|→|a|act|pos|positive|plus|up|(activat|stimulat|excitat|excit|promot|induc|induct|"
    r"increas|enhanc|up-?regulat)(e|es|ion|or|er|ing|ory)( activity| quantity.*)?"
)
_NEGATIVE = re.compile(
    r"[-\u2212\u2013]|-+\||⊣|i|inh|rep|neg|negative|minus|down|(inhibit|repress|suppress)"
    r"(s|es|ion|or|ing|ory)?|(inactivat|decreas|down-?regulat)(e|es|ion|ing)"
    r"( activity| quantity.*)?"
)
_UNKNOWN = re.compile(r"\?|u|unknown|unsigned|any|\+/-|\+-|±")


def sign_of(cell: str) -> float | None:
    """1 or -1; NaN for a sign that is stated to be unknown; None for anything else."""
    for words, sign in (_POSITIVE, 1), (_NEGATIVE, -1), (_UNKNOWN, math.nan):
        if words.fullmatch(cell.casefold()):
            return sign
    return None


def is_sign(cell: str) -> bool:
    """Whether a cell holds a sign, known or not, in words or symbols."""
    return sign_of(cell) is not None
