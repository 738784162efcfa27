"""Solving small chains by removing their states (Grassmann, Taksar and Heyman, 1985).

The rate of leaving a state is always found as the sum of its other rates, so nothing is ever
subtracted. Every result is then right to nearly all digits, however rare some moves are. The
states are removed in halves, which puts the work into matrix products. Diagonals are ignored.
"""

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Floats
from threshnet.runtime.memory import require_memory
from threshnet.runtime.work import Work

FEW_STATES = 1 << 9
"""Up to here, elimination is as quick as iteration."""
MOST_STATES = 1 << 13
"""Up to here, elimination is the last resort."""
ERROR = 1e-11
"""What is allowed for rounding. Each state removed costs a few units in the last digit."""

_LEAST_RATE = 1e-280  # below it, the rates that have underflowed might matter
_PRODUCTS_A_TURN = 1 << 31


def require_room(count: int, columns: int) -> None:
    """Raise `TooLarge` unless a chain of so many states and columns can be eliminated."""
    require_memory(24 * count * columns, f"Solving a chain of {count:,} states")


def exit_chances(rates: Floats, work: Work, carried: int = 0) -> Floats:
    """For each state, the chance of leaving by each exit.

    `rates` has a row for each state, and a column for each state and then for each exit. The last
    `carried` columns are no exits, but amounts that accrue at these rates; their expected totals
    are returned in the same columns.
    """
    count, half = len(rates), len(rates) // 2
    if count == 1:
        leaving = rates[0, 1 : rates.shape[1] - carried].sum()
        if not leaving > _LEAST_RATE:
            raise Undecided("Some states are left too rarely for floating point to tell how often.")
        chances: Floats = rates[:, 1:] / leaving
        return chances
    first = exit_chances(rates[:half], work, carried)
    second = exit_chances(
        plus_product(rates[half:, half:], rates[half:, :half], first, work), work, carried
    )
    rest = count - half
    return np.vstack((plus_product(first[:, rest:], first[:, :rest], second, work), second))


def long_run_chances(rates: Floats, work: Work) -> Floats:
    """The stationary distribution of a chain in which every state reaches the last."""
    count, half = len(rates), len(rates) // 2
    if count == 1:
        return np.ones(1)
    first = exit_chances(np.hstack((rates[:half], np.eye(half))), work, half)
    returns, times = first[:, :-half], first[:, -half:]
    second = long_run_chances(
        plus_product(rates[half:, half:], rates[half:, :half], returns, work), work
    )
    chances = np.concatenate((second @ rates[half:, :half] @ times, second))
    if not np.isfinite(total := chances.sum()):
        raise Undecided("Some states are left too rarely for floating point to tell how often.")
    shares: Floats = chances / total
    return shares


def plus_product(base: Floats, left: Floats, right: Floats, work: Work) -> Floats:
    """`base + left @ right`, in turns that are short enough for Ctrl-C."""
    turn = 1 + _PRODUCTS_A_TURN // right.size
    if turn >= len(base):
        return base + left @ right
    total = base.copy()
    for start in range(0, len(base), turn):
        work.check()
        total[start : start + turn] += left[start : start + turn] @ right
    return total
