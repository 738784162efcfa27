"""What all pictures share."""

import numpy as np
import pytest

import threshnet as tn
from threshnet import views
from threshnet.views.saving import render


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda land: views.plot_attractors(land.network), "needs the result of .* got a Network"),
        (lambda land: views.plot_transients(tn.sample(land.network, 5)), "got a Sample"),
        (lambda land: views.plot_wiring(land), "Expected a Network"),
        (lambda land: views.plot_attractors(land, top=0), "`top` must be"),
        (lambda land: views.plot_attractors(land, "out.png"), "`ax` must be"),
        (lambda _: views.plot_flow(tn.landscape(tn.Network(np.ones((15, 15))))), "at most 14"),
        (lambda _: views.plot_ensemble(tn.ensemble(3, 2), measure="cycles"), "one of 'attractors'"),
        (lambda _: views.plot_phase_portrait(tn.MeanField([[1]])), "at least 2 weights"),
    ],
)
def test_bad_input_is_named(yeast, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(yeast)


def test_attractors_are_numbered_from_zero(yeast):
    for result, picture, labels in (
        (yeast, views.plot_attractors, [">0<", ">6<"]),
        (yeast, views.plot_flow, [">#0: 86%<"]),
        (tn.studies.robustness(yeast), views.plot_robustness, [">6<"]),
    ):
        drawn = render(result, "svg", picture=picture, dpi=30).decode()
        assert all(label in drawn for label in labels)
        assert ">7<" not in drawn
