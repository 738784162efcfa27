import numpy as np

import threshnet as tn
from tests.views.reading import words
from threshnet import views
from threshnet.views import style

TOGGLE = tn.Network([[0, -1], [-1, 0]])


def test_screen_has_its_bars_intervals_and_markers(yeast, ax):
    effects = tn.screen(yeast.network, markers="Sic1", method="sample", runs=200)
    views.plot_screen(effects, ax, top=5)
    assert [label.get_text() for label in ax.get_yticklabels()][1:] == effects.labels[:5]
    assert [bar.get_width() for bar in ax.patches][1:] == effects.distances[:5].tolist()
    assert np.allclose(np.array(ax.collections[1].get_segments())[..., 0], effects.intervals[:5])
    shares = [*effects.baseline_activity, *effects.activity[:5, 0]]
    assert [text.get_text() for text in ax.texts[:6]] == list(map(style.short_percent, shares))
    assert "The largest 5 of 22" in words(ax)


def test_robustness_shows_where_flips_lead(ax):
    # Either flip of a fixed point of the toggle starts the cycle, which is attractor 1.
    views.plot_robustness(tn.studies.robustness(TOGGLE), ax)
    table = [text.get_text() for text in ax.texts[:9]]
    assert table == ["0%", "50%", "50%", "100%", "0%", "0%", "100%", "0%", "0%"]


def test_derrida_curve_has_its_intervals(yeast, ax):
    curve = tn.studies.derrida(yeast.network, pairs=50)
    spans = np.array(views.plot_derrida(curve, ax).collections[0].get_segments())[..., 1]
    assert np.allclose(spans, curve.means[:, None] + np.outer(curve.errors, [-1.96, 1.96]))
