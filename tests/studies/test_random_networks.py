from collections import Counter

import numpy as np
import pytest
from scipy import sparse, stats

from threshnet.studies import random_network


def array(net):
    return sparse.csr_array(net.weights).toarray()


@pytest.mark.parametrize("law", ["gaussian", "uniform", "sign"])
@pytest.mark.parametrize("dilution", [0, 0.6])
@pytest.mark.parametrize("symmetry", [-1, -0.4, 0, 0.7, 1])
def test_symmetry_is_the_correlation_and_leaves_the_law_alone(symmetry, dilution, law):
    weights = random_network(250, symmetry=symmetry, dilution=dilution, law=law).weights
    above, below = weights[np.triu_indices(250, 1)], weights.T[np.triu_indices(250, 1)]
    assert np.corrcoef(above, below)[0, 1] == pytest.approx(symmetry, abs=0.025)
    assert np.mean(below == 0) == pytest.approx(dilution, abs=0.015)
    assert not weights.diagonal().any()
    drawn = below[below != 0]
    if law == "sign":
        assert (set(drawn), drawn.mean()) == ({-1, 1}, pytest.approx(0, abs=0.04))
    else:
        expected = stats.norm() if law == "gaussian" else stats.uniform(-1, 2)
        assert stats.kstest(drawn, expected.cdf).pvalue > 1e-4


@pytest.mark.parametrize("law", ["gaussian", "uniform", "sign"])
@pytest.mark.parametrize("symmetry", [-0.5, 0.5])
def test_a_tiny_dilution_does_not_change_the_law(symmetry, law):
    def copies(dilution):
        weights = random_network(150, symmetry=symmetry, dilution=dilution, law=law).weights
        return np.mean((weights == np.sign(symmetry) * weights.T)[np.triu_indices(150, 1)])

    expected = {"gaussian": 0, "uniform": 0.5, "sign": 0.75}[law]
    assert [copies(0), copies(1e-9)] == pytest.approx([expected] * 2, abs=0.02)


@pytest.mark.parametrize("symmetry", [-1, 1])
def test_full_symmetry_is_exact_at_any_dilution(symmetry):
    weights = random_network(30, symmetry=symmetry, dilution=0.7).weights
    assert (weights == symmetry * weights.T).all()


@pytest.mark.parametrize("self_loops", [False, True])
@pytest.mark.parametrize(("size", "in_degree"), [(6, 5), (30, 20), (300, 3)])
def test_in_degree_is_exact(size, in_degree, self_loops):
    weights = array(random_network(size, in_degree=in_degree, self_loops=self_loops, seed=1))
    assert set(np.count_nonzero(weights, axis=1)) == {in_degree}
    assert weights.diagonal().any() == self_loops


def test_every_set_of_inputs_is_as_likely():
    rows = (random_network(5, in_degree=2, seed=seed).weights[2] != 0 for seed in range(1200))
    counts = Counter(map(tuple, rows))
    assert len(counts) == 6
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
