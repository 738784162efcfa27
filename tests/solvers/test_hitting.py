import itertools

import numpy as np
import pytest

from threshnet.runtime.clock import Deadline
from threshnet.solvers.hitting import cheapest


@pytest.mark.parametrize("seed", range(10))
def test_the_cheapest_set_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    costs, conflicts = rng.integers(1, 9, 8), [rng.permutation(8)[:3] for _ in range(9)]

    def oracle(chosen):
        return next((conflict for conflict in conflicts if not chosen[conflict].any()), None)

    sets = np.array(list(itertools.product([False, True], repeat=8)))
    chosen, proven = cheapest(costs, oracle, sets[-1], Deadline(None))
    assert proven
    assert oracle(chosen) is None
    assert costs @ chosen == min(costs @ each for each in sets if oracle(each) is None)
    hurried, proven = cheapest(costs, oracle, sets[-1], Deadline(0))
    assert (oracle(hurried), proven) == (None, False)
