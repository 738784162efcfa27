"""What is drawn is read back, from the pixels or the artists, and compared with the result."""

import dataclasses
import itertools

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.text import Text

import threshnet as tn
from threshnet import views
from threshnet.dynamics import Landscape, Orbit
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.state_sets import StateSet, StateSets
from threshnet.network.states import from_text, to_text
from threshnet.runtime.bits import pack
from threshnet.views import style
from threshnet.views.attractors import certainty
from threshnet.views.diagram import half_sizes
from threshnet.views.layout import place
from threshnet.views.saving import render
from threshnet.views.tables import attractor_lines
from threshnet.views.wiring import edge_arrays

TOGGLE = tn.Network([[0, -1], [-1, 0]])


def colours_at(ax, xs, ys):
    """(len(ys), len(xs), 3) from the rendered picture."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3] / 255
    x, y = ax.transData.transform([(x, y) for y in ys for x in xs]).astype(int).T
    return pixels[y, x].reshape(len(ys), len(xs), 3)


def dark_at(ax, xs, ys):
    return colours_at(ax, xs, ys).mean(axis=2) < 0.5


def words(ax):
    return " ".join(" ".join(text.get_text() for text in ax.findobj(Text)).split())


def arrows(ax):
    """(source label, target label, colour) for each line, by the boxes nearest to its ends."""
    boxes = [text for text in ax.texts if not text.get_in_layout()]
    centres = np.array([text.get_position() for text in boxes])
    halves = half_sizes([text.get_text() for text in boxes])

    def nearest(point):
        gaps = np.linalg.norm(np.maximum(np.abs(point - centres) - halves, 0), axis=1)
        return boxes[gaps.argmin()].get_text()

    return sorted(
        (nearest(line[0]), nearest(line[-1]), tuple(lines.get_color()[0][:3]))
        for lines in ax.findobj(LineCollection)
        for line in lines.get_segments()
    )


def test_heat_map_shows_the_states_under_their_basins(yeast, ax):
    assert views.plot_attractors(yeast, ax) is ax
    assert [label.get_text() for label in ax.get_yticklabels()] == list(yeast.network.names)
    assert (dark_at(ax, ax.get_xticks(), range(11)) == (yeast.core.T > 0)).all()
    bars = ax.child_axes[0].patches
    assert [bar.get_height() * 2048 for bar in bars] == [1764, 151, 109, 9, 7, 7, 1]
    assert np.allclose([bar.get_center()[0] for bar in bars], ax.get_xticks())
    assert "Exact" in words(ax)


def test_a_cycle_has_a_column_for_each_state(ax):
    views.plot_attractors(tn.landscape(TOGGLE), ax)
    middle = ax.get_xticks()[0]
    assert dark_at(ax, [middle - 0.5, middle + 0.5], [0, 1]).tolist() == [[False, True]] * 2


def test_a_sample_is_drawn_as_an_estimate(yeast, ax):
    seen = tn.sample(yeast.network, 300)
    bars = views.plot_attractors(seen, ax).child_axes[0]
    assert np.allclose(np.array(bars.collections[0].get_segments())[:, :, 1], seen.intervals)
    assert bars.patches[0].get_facecolor()[:3] == to_rgb(style.ESTIMATE)
    assert "Estimated from 300 runs" in words(ax)
    assert "Exact" not in words(ax)


def test_what_is_left_out_is_said(ax):
    ring = tn.Network(np.roll(np.eye(300), 1, axis=0))
    views.plot_attractors(tn.sample(ring, 30), ax)
    for phrase in "The first 3 of 30 are drawn", "16 of 300 states", "of the 300 is shown":
        assert phrase in words(ax)


def test_a_sample_without_attractors_says_so(ax):
    views.plot_attractors(tn.sample(tn.Network([[-1]]), 5, asynchronous=True), ax)
    assert "No attractor was found" in words(ax)
    assert "5 did not settle" in words(ax)


def test_raster_shows_the_trajectory(yeast, ax):
    net = yeast.network
    orbit = Orbit.of(net, net.state(["Cln3", "Cdh1", "Sic1"]))
    views.plot_trajectory(orbit, ax)
    assert (dark_at(ax, range(13), range(11)) == (orbit.states.T > 0)).all()
    assert ax.patches[0].get_x() == 11.5


def test_transients_are_the_landscapes(yeast, ax):
    heights, edges, _ = views.plot_transients(yeast, ax).patches[0].get_data()
    assert heights.tolist() == yeast.transients.tolist()
    assert edges[0] == -0.5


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


def test_ensemble_has_a_curve_for_each_other_setting(ax):
    table = tn.ensemble([6, 4], 10, symmetry=[1, -1, 0])
    means = table.to_frame().groupby(["size", "symmetry"]).basin_entropy.mean()
    views.plot_ensemble(table, ax, measure="basin_entropy")
    assert [curve.get_label() for curve in ax.containers] == ["N = 4", "N = 6"]
    for size, curve in zip((4, 6), ax.containers, strict=True):
        assert np.allclose(curve[0].get_xydata(), means[size].reset_index())


def test_null_models_are_a_histogram_beside_the_network(yeast, ax):
    views.plot_ensemble(tn.ensemble(yeast.network, 12, null="rewired"), ax)
    assert sum(bar.get_height() for bar in ax.patches) == 12
    assert ax.lines[0].get_xdata()[0] == 7


@pytest.mark.parametrize("moment", [[[2, 0.3], [0.3, 1]], np.diag([3, 2, 1])])
def test_portrait_marks_the_limit_of_a_trajectory(moment, ax):
    flow = tn.MeanField(moment, 0.2)
    views.plot_phase_portrait(flow, ax, starts=np.ones(flow.size))
    lines = {line.get_label(): line.get_xydata() for line in ax.lines}
    assert np.allclose(lines["trajectory"][-1], lines["attracting"][0])
    assert np.allclose(
        *(np.linalg.norm(w) for w in (lines["saddle"][0], flow.equilibria[1].weights))
    )


def test_portrait_draws_a_circle_of_equilibria(ax):
    views.plot_phase_portrait(tn.MeanField(np.eye(2)), ax)
    circle = ax.collections[-1].get_paths()[0].vertices
    assert np.allclose(np.linalg.norm(circle, axis=1), 1, atol=0.01)


def test_portrait_takes_an_indefinite_matrix(ax):
    flow = tn.MeanField([[2, 0], [0, -1]], 0.1)
    points = np.vstack([line.get_xydata() for line in views.plot_phase_portrait(flow, ax).lines])
    assert len(points) == 5
    assert np.allclose(flow.velocity(points), 0)


def test_portrait_draws_the_line_of_the_kernel(ax):
    views.plot_phase_portrait(tn.MeanField([[1, 1], [1, 1]], 0.2), ax)
    (line,) = [line for line in ax.lines if line.get_label().startswith("ker C")]
    assert sum(line.get_xy2()) == pytest.approx(0)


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


def test_an_attractor_that_is_a_set_prints_and_plots(ax):
    weights = [[1, 0, 0], [1, 0, -1], [1, 1, 0]]
    net = tn.Network(weights, [0, 0, 1], coding="binary", tie="off", names="SAB")
    found = StateSet.of(net, ["111", "100", "110", "101"])
    listing = StateSets.of(3, pack(from_text(["000"])), [found])
    land = Landscape(net, listing, np.array([4, 4]), None)
    views.plot_attractors(land, ax)
    assert dark_at(ax, ax.get_xticks(), [0]).tolist() == [[False, True]]
    assert "1 complex" in words(ax)
    table = views.attractor_table(land.attractors, net.names)
    assert "complex (4 states)  100    S" in table
    assert "111    S, A, B" in table
    assert attractor_lines(land.attractors[1], net.names, 3) == [("1??", "S")]
    with pytest.raises(ValueError, match="cannot be asynchronous"):
        views.plot_flow(land, ax)


def test_a_basin_of_2_to_the_100_plots(ax):
    cycles = Cycles.of(101, [from_text([digit * 101]) for digit in "01"])
    land = Landscape(tn.Network(np.eye(101)), cycles, np.array([2**100] * 2, object), None)
    bars = views.plot_attractors(land, ax).child_axes[0].patches
    assert [bar.get_height() for bar in bars] == [0.5, 0.5]
    assert "all 2^101 states" in words(ax)
    with pytest.raises(ValueError, match="not counted"):
        views.plot_transients(land, ax)
    counted = dataclasses.replace(land, transients=np.array([2, 2**101 - 2], object))
    assert b"Transients" in render(counted, "svg", picture=views.plot_transients, dpi=30)


def test_attractors_are_numbered_from_zero(yeast):
    for result, picture, labels in (
        (yeast, views.plot_attractors, [">0<", ">6<"]),
        (yeast, views.plot_flow, [">#0: 86%<"]),
        (tn.studies.robustness(yeast), views.plot_robustness, [">6<"]),
    ):
        drawn = render(result, "svg", picture=picture, dpi=30).decode()
        assert all(label in drawn for label in labels)
        assert ">7<" not in drawn


def test_a_sample_says_that_its_starts_were_not_all_random(yeast):
    assert "1 node set at the start" in certainty(tn.sample(yeast.network, 9, start={"Cln3": 1}))
