import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from threshnet.studies import derrida, random_network


@pytest.mark.parametrize("seed", range(12))
def test_derrida_curve_matches_all_pairs(seed):
    net, damage = oracle.random_network(seed, size=5), {}
    step, states = oracle.stepper(net), oracle.all_states(net)
    after = {state: np.array(step(step(state))) for state in states}
    for a in states:
        for b in states:
            damage.setdefault(np.not_equal(a, b).sum(), []).append((after[a] != after[b]).sum())
    curve = derrida(net, steps=2, pairs=2000, seed=seed)
    assert curve.distances.tolist() == list(range(1, len(net.free) + 1))
    for distance, mean, error in curve.to_frame().to_numpy():
        assert error == pytest.approx(np.std(damage[distance]) / np.sqrt(2000), rel=0.2)
        assert abs(mean - np.mean(damage[distance])) <= 4.5 * error


def test_derrida_curve_of_a_dense_network_follows_the_arccosine_law():
    curve = derrida(random_network(400), distances=[40, 100, 300], pairs=200)
    assert curve.means / 400 == pytest.approx(
        np.arccos(1 - curve.distances / 200) / np.pi, abs=0.01
    )


def test_derrida_cannot_flip_more_than_there_are():
    with pytest.raises(ValueError, match="Cannot flip 3 of the network's 2 free nodes"):
        derrida(tn.Network(np.eye(3), held={0: "on"}), distances=[3])
