"""The stationary distribution of a chain in which all states reach each other."""

from threshnet.dynamics.markov import elimination, iteration
from threshnet.dynamics.markov.iteration import Chain
from threshnet.dynamics.markov.work import Work
from threshnet.errors import Undecided
from threshnet.runtime.arrays import Floats


def stationary_chances(chain: Chain, tolerance: float, work: Work) -> tuple[Floats, float]:
    """Each state's chance, and a bound on the error of the chance of any set of states.

    If no bound within `tolerance` can be proved, it raises `Undecided`.
    """
    count = len(chain.leaving)
    if count > elimination.FEW_STATES:
        try:
            return iteration.long_run_chances(chain, tolerance, work)
        except Undecided:
            if count > elimination.MOST_STATES or work.deadline.expired:
                raise
    elimination.require_room(count, count)
    return elimination.long_run_chances(chain.rates.toarray(), work), elimination.ERROR
