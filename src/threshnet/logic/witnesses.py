"""Facts about a long rule that a few states prove, found by trying many states at once.

Bit k of each integer here belongs to state k. A search that finds nothing proves nothing.
"""

import functools
import operator
import random
from collections.abc import Iterator

from threshnet.logic.formulas import Formula

_PAIRS = 512
_STATES = 2 * _PAIRS
_ALL = (1 << _STATES) - 1


def refutes_weights(formula: Formula) -> bool:
    """Whether states were found which prove that the rule is no threshold function.

    If two states exchange some of their values, the total of their weighted sums stays the same.
    So weights cannot put both on one side of a threshold before, and on the other side after.
    """
    rng = random.Random(0)
    for states, before in _near_the_boundary(formula, rng):
        moved = ((x ^ x >> _PAIRS) & rng.getrandbits(_PAIRS) for x in states)
        exchanged = [x ^ m ^ m << _PAIRS for x, m in zip(states, moved, strict=True)]
        changed = before ^ _literals(formula, exchanged)[formula.output]
        if changed & changed >> _PAIRS & ~(before ^ before >> _PAIRS):
            return True
    return False


def confirms_signs(formula: Formula, signs: dict[int, int]) -> bool:
    """Whether each name was seen to activate (1), to inhibit (-1) or to do both (0), as given."""
    unseen = {k: {sign} if sign else {1, -1} for k, sign in signs.items()}
    for states, before in _near_the_boundary(formula, random.Random(0)):
        for k, effects in list(unseen.items()):
            flipped = [*states[:k], states[k] ^ _ALL, *states[k + 1 :]]
            changed = before ^ _literals(formula, flipped)[formula.output]
            opposed = before ^ states[k]
            effects -= {bool(changed & ~opposed), -bool(changed & opposed)}
            if not effects:
                del unseen[k]
        if not unseen:
            return True
    return False


def _near_the_boundary(formula: Formula, rng: random.Random) -> Iterator[tuple[list[int], int]]:
    """A few batches of states, each with the rule's values.

    Most long rules have the same value in nearly all random states. So each batch is the last
    one, changed just enough to turn the rule on, or off.
    """
    literals = _literals(formula, [rng.getrandbits(_STATES) for _ in formula.names])
    for off in (1, 1, 0, 0, 1, 0, 1, 1):
        states = _repaired(formula, literals, formula.output ^ off, rng)
        literals = _literals(formula, states)
        yield states, literals[formula.output]


def _repaired(formula: Formula, literals: list[int], goal: int, rng: random.Random) -> list[int]:
    """The states after one step of a random walk towards those in which a literal is true."""
    wanted, states = [0] * len(literals), []
    wanted[goal] = _ALL
    for number, part in reversed(list(enumerate(formula.parts))):
        value = literals[2 * number]
        wrong = wanted[2 * number] & ~value, wanted[2 * number + 1] & value
        if part is None:
            states.append(value ^ wrong[0] ^ wrong[1])
            continue
        level, operands = part
        for negated, needed in enumerate((level, len(operands) - level + 1)):
            # Each state goes to one operand in about as many as could stand in for it.
            shares = [wrong[negated]]
            while wrong[negated] and needed * len(shares) < len(operands):
                coins = rng.getrandbits(_STATES)
                shares = [share & side for side in (coins, ~coins) for share in shares]
            for k in range(max(len(operands), len(shares)) if wrong[negated] else 0):
                wanted[operands[k % len(operands)] ^ negated] |= shares[k % len(shares)]
    return states[::-1]


def _literals(formula: Formula, states: list[int]) -> list[int]:
    """The values of all literals, given those of the names."""
    literals: list[int] = []
    unread = iter(states)
    for part in formula.parts:
        value = _at_least(part[0], [literals[k] for k in part[1]]) if part else next(unread)
        literals += value, value ^ _ALL
    return literals


def _at_least(level: int, operands: list[int]) -> int:
    if level in (1, len(operands)):
        return functools.reduce(operator.or_ if level == 1 else operator.and_, operands)
    # A binary counter that starts `level` short of its overflow.
    digits, reached = [_ALL * (-level >> k & 1) for k in range(level.bit_length())], 0
    for operand in operands:
        carry = operand
        for k, digit in enumerate(digits):
            digits[k], carry = digit ^ carry, digit & carry
        reached |= carry
    return reached
