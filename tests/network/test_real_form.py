import numpy as np
import pytest
from scipy import sparse

import threshnet as tn
from tests import oracle


def fields(form, spins):
    rows = sparse.csr_array((form.weights, form.sources, form.indptr), (len(spins),) * 2)
    return rows @ spins + form.bias


@pytest.mark.parametrize("scale", [1, 0.3])
def test_fields_are_the_inputs_minus_the_thresholds_at_the_given_scale(scale):
    for seed in range(40):
        net = oracle.random_network(seed, 4)
        scaled = net.replace(weights=scale * net.weights, thresholds=scale * net.thresholds)
        for state in map(np.array, oracle.all_states(net)):
            expected = scale * (net.weights @ state - net.thresholds)
            for name, on in net.held.items():
                expected[net.index(name)] = np.inf if on else -np.inf
            found = fields(scaled.real_form, np.where(state > 0, 1, -1))
            assert found == pytest.approx(expected, abs=1e-12 * max(1, abs(net.weights).max()))


def test_rules_without_weights_have_no_real_form():
    with pytest.raises(ValueError, match="rule of A"):
        _ = tn.Network.from_rules({"A": "B ^ C"}).real_form
