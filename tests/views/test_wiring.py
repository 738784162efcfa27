import numpy as np
import pytest
from matplotlib.colors import to_rgb

import threshnet as tn
from tests.views.reading import arrows, colours_at, words
from threshnet import views
from threshnet.views import style
from threshnet.views.diagram import half_sizes
from threshnet.views.layout import place
from threshnet.views.wiring import edge_arrays


def test_every_edge_is_an_arrow_of_its_sign(ax):
    net = tn.model("c-elegans")
    colours = {True: to_rgb(style.BLUE), False: to_rgb(style.VERMILION)}
    expected = sorted((source, target, colours[w > 0]) for source, target, w in net.edges())
    assert arrows(views.plot_wiring(net, ax)) == expected


def test_logical_rules_are_drawn_without_their_gates(ax):
    net = tn.Network.from_rules({"A": "B ^ S", "B": "A & !S"})
    blue, red, green = map(to_rgb, (style.BLUE, style.VERMILION, style.GREEN))
    expected = [("A", "B", blue), ("B", "A", green), ("S", "A", green), ("S", "B", red)]
    assert arrows(views.plot_wiring(net, ax)) == expected
    assert "3 nodes (1 input) and 4 edges" in words(ax)


def test_a_large_logical_model_is_a_matrix_of_signs(ax):
    rules = {f"x{k}": f"x{k}" for k in range(101)} | {"x0": "x1 ^ x2", "x1": "x0 & !x2"}
    image = views.plot_wiring(tn.Network.from_rules(rules), ax).images[0]
    colours = image.to_rgba(image.get_array())[..., :3]
    assert np.argwhere(colours.min(axis=2) < 1).tolist() == [[0, 1], [0, 2], [1, 0], [1, 2]]
    expected = map(to_rgb, (style.GREEN, style.BLUE, style.VERMILION))
    assert np.allclose(colours[[0, 1, 1], [1, 0, 2]], list(expected))


@pytest.mark.parametrize(("size", "in_degree"), [(2, 1), (5, 4), (30, 1), (70, 2), (100, 3)])
def test_boxes_never_overlap(size, in_degree):
    net = tn.studies.random_network(size, in_degree=in_degree, seed=size)
    halves = half_sizes(["w" * (1 + node % 12) for node in range(size)])
    centres = place(halves, *edge_arrays(net)[:2])
    overlaps = (np.abs(centres[:, None] - centres) < halves[:, None] + halves).all(axis=2)
    assert (overlaps == np.eye(size)).all()


def test_dense_wiring_is_a_matrix_in_which_the_least_weight_keeps_its_sign(ax):
    weights = np.random.default_rng(0).choice([-1000, -1, 0, 1, 1000], (12, 12))
    red, _, blue = colours_at(views.plot_wiring(tn.Network(weights), ax), range(12), range(12)).T
    assert (np.sign((blue - red).T) == np.sign(weights)).all()


def test_a_huge_matrix_is_drawn_in_blocks(ax):
    views.plot_wiring(tn.Network.from_edges([(0, 999, -1)], names=range(1000)), ax)
    assert np.argwhere(ax.images[0].get_array() < 0.5).tolist() == [[249, 0]]
    assert "4 by 4 nodes" in words(ax)
