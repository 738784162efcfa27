import itertools

import numpy as np
import pytest

from threshnet.runtime.clock import Deadline
from threshnet.solvers.cp_sat import Model


@pytest.mark.parametrize("seed", range(10))
def test_the_optimum_matches_enumeration(seed):
    rng, model = np.random.default_rng(seed), Model()
    row, other, costs = rng.integers(-4, 5, (3, 4)).tolist()
    a, b, c = model.booleans(3)
    variables = [a, b, c, model.integer(-2, 3)]
    model.require_any([a, ~b])
    model.require_at_least(variables, row, 2)
    model.require_at_least(variables, other, 1, when=[~c])
    model.minimize(variables, costs)
    allowed = [
        list(x)
        for x in itertools.product([0, 1], [0, 1], [0, 1], range(-2, 4))
        if x[0] >= x[1] and np.dot(row, x) >= 2 and (x[2] or np.dot(other, x) >= 1)
    ]
    values, proven = model.solve(variables, Deadline(None))
    assert proven
    assert values in allowed
    assert np.dot(costs, values) == min(np.dot(allowed, costs))


def test_no_solution_is_told_from_no_time():
    model = Model()
    bits = model.booleans(3)
    model.require_at_least(bits, [2, 2, 2], 3)
    model.require_at_least(bits, [-2, -2, -2], -3)
    assert model.solve(bits, Deadline(None)) == (None, True)
    assert model.solve(bits, Deadline(0)) == (None, False)
