import numpy as np
import pytest

import threshnet as tn
from tests.views.reading import dark_at, words
from threshnet import views

YEAST = tn.model("budding-yeast")


def test_a_sampled_curve_has_its_band(ax):
    course = tn.simulate(YEAST, 6, temperature=0.5, method="sample", runs=50)
    views.plot_activity(course, ax, nodes="Sic1")
    node, band = YEAST.index("Sic1"), ax.collections[0].get_paths()[0].vertices
    assert ax.lines[0].get_ydata() == pytest.approx(course.activity[:, node])
    assert np.unique(band[band[:, 0] == 3, 1]) == pytest.approx(course.intervals[3, node])
    assert "Sampled" in words(ax)


def test_each_node_has_its_row(ax):
    course = tn.simulate(YEAST, 6, start="10001000100")
    views.plot_activity(course, ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(YEAST.names)
    drawn = np.array([line.get_ydata() < row for row, line in enumerate(ax.lines)])
    assert np.array_equal(drawn.T, course.activity)
    assert "Exact" in words(ax)


def test_many_nodes_are_shades(ax):
    course = tn.simulate(tn.Network(-np.eye(41)), 3, start=np.arange(41) % 3 == 0)
    views.plot_activity(course, ax)
    assert np.array_equal(dark_at(ax, range(4), range(41)), course.activity.T)


def test_the_nearest_patterns_get_the_colours(ax):
    patterns = np.random.default_rng(0).choice([-1, 1], (5, 60))
    course = tn.simulate(tn.learn(patterns), 4, start=patterns[3], patterns=patterns, temperature=2)
    views.plot_overlaps(course, ax, top=1)
    assert ax.lines[0].get_ydata() == pytest.approx(course.overlaps[:, 3])
    assert ax.get_legend().get_texts()[0].get_text().strip() == "pattern 3"
    with pytest.raises(ValueError, match="no overlaps"):
        views.plot_overlaps(tn.simulate(YEAST, 1), ax)


def test_names_stay_text(tmp_path):
    net = tn.Network(np.eye(2), names=["_a", r"$\bad$"])
    views.save_plot(tn.simulate(net, 0), path := tmp_path / "course.svg")
    assert all(name in path.read_text() for name in net.names)


def test_long_run_activity(ax):
    steady = tn.stationary(tn.Network(np.zeros((2, 2)), [0, 1], coding="binary"), temperature=1)
    views.plot_stationary(steady, ax)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.5, 1 / (1 + np.e)])
