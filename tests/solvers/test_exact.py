import numpy as np
import pytest

import threshnet as tn
from tests.synthesis import truth
from threshnet.runtime.clock import Deadline
from threshnet.solvers import exact


@pytest.mark.parametrize("seed", range(30))
def test_the_exact_method_recovers_from_any_hint(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice(np.int8([-1, 1]), (11, 5))
    found = exact.decide(rows, 11, rng.permutation(11)[: seed % 11], Deadline(None))
    assert found.weights.any() == truth.feasible(rows)
    assert min(found.multipliers) > 0
    assert (found.weights == found.multipliers @ rows[found.support]).all()
    assert not found.weights.any() or (rows @ found.weights > 0).all()


@pytest.mark.parametrize("rows", [9, 201])  # the larger matrix is reduced in a subprocess
def test_rank_row_basis_and_null_space_agree(rows):
    rng = np.random.default_rng(0)
    matrix = rng.integers(-9, 10, (rows, 4)) @ rng.integers(-9, 10, (4, 7))
    basis, denominator = exact.row_basis(matrix, Deadline(60))
    null = exact.null_space(matrix)
    assert exact.rank(matrix, Deadline(60)) == len(basis) == 4
    assert (basis[:, :4] == denominator * np.eye(4, dtype=int).astype(object)).all()
    assert np.linalg.matrix_rank(null.astype(float)) == 3
    assert not (matrix @ null.T).any()
    assert not (basis @ null.T).any()


def test_the_deadline_holds_inside_a_long_elimination():
    matrix = np.random.default_rng(0).choice([-1, 1], (900, 1800))
    with pytest.raises(tn.Undecided):
        exact.row_basis(matrix, Deadline(0.2))
