import dataclasses

import numpy as np
import pytest
from matplotlib.colors import to_rgb

import threshnet as tn
from tests.views.reading import dark_at, words
from threshnet import views
from threshnet.dynamics import Landscape, Orbit
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.state_sets import StateSet, StateSets
from threshnet.network.states import from_text
from threshnet.runtime.bits import pack
from threshnet.views import style
from threshnet.views.attractors import certainty
from threshnet.views.saving import render
from threshnet.views.tables import attractor_lines

TOGGLE = tn.Network([[0, -1], [-1, 0]])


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
    chaotic = tn.Network(np.random.default_rng(0).normal(size=(60, 60)))
    views.plot_attractors(tn.sample(chaotic, 5, asynchronous=True, max_steps=5), ax)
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


def test_an_attractor_that_is_a_set_prints_and_plots(ax):
    weights = [[1, 0, 0], [1, 0, -1], [1, 1, 0]]
    net = tn.Network(weights, [0, 0, 1], coding="binary", tie="off", names="SAB")
    found = StateSet(net, from_text("100"))
    listing = StateSets.of(3, pack(from_text(["000"])), [found])
    land = Landscape(net, listing, np.array([4, 4]), None)
    views.plot_attractors(land, ax)
    assert dark_at(ax, ax.get_xticks(), [0]).tolist() == [[False, True]]
    assert "1 ~" in words(ax)
    table = views.attractor_table(land.attractors, net.names)
    assert "complex (4 states)  100    S" in table
    assert "111    S, A, B" in table
    assert attractor_lines(land.attractors[1], net.names, 3) == [("1??", "S; oscillating: A, B")]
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


def test_a_sample_says_that_its_starts_were_not_all_random(yeast):
    assert "1 node set at the start" in certainty(tn.sample(yeast.network, 9, start={"Cln3": 1}))
