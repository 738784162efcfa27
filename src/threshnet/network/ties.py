"""Whether a node's input can ever equal its threshold: a subset-sum problem, solved exactly."""

import numpy as np
from numpy.typing import NDArray

from threshnet.errors import Undecided
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import kernel

_MOST_SUMS = 1 << 24  # for each half of a row: enough for any 48 inputs, or many small ones
_MOST_INPUTS = 48
_QUICK_SUMS = 1 << 12
_NO_TIE, _TIE, _UNKNOWN = 0, 1, 2


def can_tie(unbroken: IntegerForm, *, to_rule_out: bool = False) -> bool:
    """Whether some field of a form whose ties were left unbroken is 0 in some state.

    With `to_rule_out`, it gives up at once where a long search could only find a tie.
    """
    verdicts = np.full(unbroken.size, _UNKNOWN, np.int8)
    rows = unbroken.indptr, unbroken.weights, unbroken.bias
    if _find_tie(*rows, 0, unbroken.size, _QUICK_SUMS, verdicts):
        return True
    # The hard rows go one to a call, so that Ctrl-C is heard.
    for row in np.flatnonzero(verdicts == _UNKNOWN).tolist():
        sizes = np.unique(np.abs(unbroken.row(row)[1]))
        hopeless = len(sizes) > _MOST_INPUTS and sizes[-_MOST_INPUTS] > _MOST_SUMS
        if not (to_rule_out and hopeless) and _find_tie(*rows, row, row + 1, _MOST_SUMS, verdicts):
            return True
        if verdicts[row] == _UNKNOWN:
            raise Undecided(
                f"Whether node {row} can tie is a subset-sum problem that is too large: it has "
                f"more than {_MOST_INPUTS} inputs, and their weights are not small multiples of "
                "one unit."
            )
    return False


@kernel(interpretable=True)
def _find_tie(
    indptr: Integers,
    weights: Integers,
    bias: Integers,
    first: int,
    last: int,
    cap: int,
    verdicts: NDArray[np.int8],
) -> bool:
    left, right, spare = np.empty(cap, np.int64), np.empty(cap, np.int64), np.empty(cap, np.int64)
    for i in range(first, last):
        # Start from the lowest field; each input that flips raises it by twice its weight.
        span = 0
        for k in range(indptr[i], indptr[i + 1]):
            span += abs(weights[k])
        verdicts[i] = _NO_TIE
        if (span - bias[i]) % 2:
            continue
        goal = (span - abs(bias[i])) // 2
        left[0] = right[0] = 0
        lefts = rights = 1
        # Meet in the middle, giving the inputs to the two halves in turn. In a wide row the last
        # few inputs can often finish the job, so the others are taken greedily if room runs out.
        used = 0
        for k in range(indptr[i], indptr[i + 1]):
            if 2 * lefts > cap:
                verdicts[i] = _UNKNOWN
                if goal - abs(weights[k]) >= used // 2:
                    goal -= abs(weights[k])
                continue
            used += abs(weights[k])
            lefts = _add_input(left, lefts, abs(weights[k]), spare)
            left, right, spare, lefts, rights = right, spare, left, rights, lefts
        low, high = 0, rights - 1
        while low < lefts and high >= 0:
            total = left[low] + right[high]
            if total == goal:
                verdicts[i] = _TIE
                return True
            low, high = low + (total < goal), high - (total > goal)
    return False


@kernel(inline="always")
def _add_input(sums: Integers, count: int, weight: int, merged: Integers) -> int:
    """Merge ascending sums with themselves plus `weight`, without repeats; return how many."""
    plain = shifted = length = 0
    while shifted < count:
        without = sums[plain] if plain < count else 1 << 62
        merged[length] = least = min(without, sums[shifted] + weight)
        plain, shifted = plain + (without == least), shifted + (sums[shifted] + weight == least)
        length += 1
    return length
