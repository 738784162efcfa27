"""The stationary distribution of a chain that has only one."""

import numpy as np

from threshnet.dynamics.markov import elimination, iteration
from threshnet.dynamics.markov.iteration import Chain
from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.work import Work

_WARM_UP = 24  # moves to find a likely state
_LEAST_RATE = 1e-200


def stationary_chances(
    chain: Chain,
    tolerance: float,
    work: Work,
    *,
    recurrent: Bits | None = None,
    few: int | None = None,
) -> tuple[Floats, float]:
    """Each state's chance, and a bound on the error of the chance of any set of states.

    Every state must reach all `recurrent` states, which by default are all. Up to `few` states are
    eliminated, which gets even tiny chances right. If no bound within `tolerance` can be proved,
    it raises `Undecided`.
    """
    count = len(chain.leaving)
    recurrent = np.ones(count, np.bool_) if recurrent is None else recurrent
    with np.errstate(all="ignore"):  # rates that have underflowed end in `Undecided`
        guess = _rough_chances(chain, recurrent, work)
        if count > (elimination.FEW_STATES if few is None else few):
            try:
                return iteration.long_run_chances(chain, guess, tolerance, work)
            except Undecided:
                if count > elimination.MOST_STATES or work.deadline.expired:
                    raise
        elimination.require_room(count, count)
        # The last state is the only one that need not be left within the range of floats.
        order = recurrent.nonzero()[0]
        order, chances = order[np.argsort(guess[order], kind="stable")], np.zeros(count)
        rates = chain.rates.toarray()[np.ix_(order, order)]
        chances[order] = elimination.long_run_chances(rates, work)
    return chances, elimination.ERROR


def _rough_chances(chain: Chain, recurrent: Bits, work: Work) -> Floats:
    """Where the chain spends its time after some moves, up to a factor."""
    forward, waits = chain.rates.T, 1 / np.maximum(chain.leaving, _LEAST_RATE)
    times = recurrent * waits
    for _ in range(_WARM_UP):
        work.check()
        times = (times + forward @ times * waits) / 2
    return times
