"""Studies of networks whose rules need auxiliary gates."""

import pytest

import threshnet as tn
from tests import oracle
from tests.studies.test_attractor_counts import assert_matches_the_chain
from tests.studies.test_flips import assert_flips_follow_the_definition
from tests.studies.test_screening import distance
from threshnet.studies import derrida, reweighted, rewired

XOR = tn.Network.from_rules({"A": "B ^ S", "B": "A"})
GATED = [
    net
    for seed in range(12)
    if (net := oracle.random_rule_network(seed, size=4, held=None)).form.gate_count
]


@pytest.mark.parametrize("knockout", ["hold", "remove"])
@pytest.mark.parametrize("net", GATED)
def test_exact_screens_match_the_rules(net, knockout):
    markers = None if knockout == "hold" else ["x1", "x2"]
    effects = tn.screen(net, markers=markers, knockout=knockout)
    assert len(effects.labels) == 8
    assert effects.distances.tolist() == [distance(net, row, markers) for row in effects.labels]
    sampled = tn.screen(net, markers=markers, knockout=knockout, method="sample", runs=2000)
    assert sampled.distances == pytest.approx(effects.distances, abs=0.05)


@pytest.mark.parametrize("net", GATED)
def test_asynchronous_screens_match_the_markov_chain(net):
    assert_matches_the_chain(net, [0, 3], max_steps=30)


@pytest.mark.parametrize("net", GATED)
def test_flips_follow_the_rules(net):
    assert_flips_follow_the_definition(tn.landscape(net))


def test_the_derrida_curve_counts_nodes_only():
    # A flip of A changes B, one of B changes A, and one of S changes A and S.
    curve = derrida(XOR)
    assert curve.distances.tolist() == [1, 2, 3]
    assert curve.means == pytest.approx([4 / 3, 2, 2], abs=0.1)


@pytest.mark.parametrize(
    "study",
    [
        lambda: tn.screen(XOR, kinds=["knockout", "flip"]),
        lambda: tn.ensemble(XOR, null="rewired"),
        lambda: rewired(XOR),
        lambda: reweighted(XOR),
        lambda: tn.views.plot_weights(XOR),
    ],
)
def test_what_needs_weights_names_the_rule(study):
    with pytest.raises(ValueError, match=r"^(?!This).* needs a weight .* rule of '?A"):
        study()
