import itertools

import numpy as np
import pytest

import threshnet as tn
from tests.views.reading import arrows
from threshnet import views
from threshnet.network.states import to_text


@pytest.mark.parametrize("gated", [False, True])
def test_small_flow_has_an_arrow_from_every_state_to_its_successor(awkward, gated, ax):
    rules = {"A": "B ^ C", "B": "A", "C": "D & E"}
    net = (tn.Network.from_rules(rules) if gated else awkward).hold({3: True})
    states = {to_text(net.bits(bits))[0] for bits in itertools.product([False, True], repeat=5)}
    views.plot_flow(tn.landscape(net), ax)
    expected = sorted((state, to_text(net.step(state))[0]) for state in states)
    assert [arrow[:2] for arrow in arrows(ax)] == expected


def test_large_flow_has_a_line_for_every_transient_state(yeast, ax):
    lines = np.array(views.plot_flow(yeast, ax).collections[0].get_segments())
    assert np.bincount(lines[:, 0, 0].astype(int))[1:].tolist() == yeast.transients[1:].tolist()
    starts = {tuple(point) for point in lines[:, 0].round(6)}
    assert all(tuple(end) in starts or not end[0] for end in lines[:, -1].round(6))
