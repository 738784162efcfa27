import itertools

import numpy as np

from threshnet.logic.implicants import prime_implicants
from threshnet.network import Subcube


def test_prime_implicants_are_the_largest_subcubes_on_which_a_row_is_on():
    rng = np.random.default_rng(0)
    for size in [0, 1, 2, 3, 4] * 8:
        weights = rng.integers(1, 6, size) * rng.choice([-1, 1], size)
        bias = 2 * int(rng.integers(-5, 5)) + 1 - int(weights.sum()) % 2
        spins = {"0": [-1], "1": [1], "?": [-1, 1]}
        implicants = [
            Subcube("".join(pattern))
            for pattern in itertools.product(spins, repeat=size)
            if all(weights @ s + bias > 0 for s in itertools.product(*map(spins.get, pattern)))
        ]
        primes = [cube for cube in implicants if not any(cube < other for other in implicants)]
        assert sorted(map(str, prime_implicants(weights.tolist(), bias))) == sorted(
            map(str, primes)
        )
