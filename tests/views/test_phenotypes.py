import numpy as np
import pytest

import threshnet as tn
from tests.views.reading import dark_at, words
from threshnet import views


def test_similar_rows_and_markers_are_neighbours(ax):
    # B copies A and D copies C, so the markers form two pairs.
    net = tn.Network.from_edges([("A", "B", 1), ("C", "D", 1)])
    table = tn.landscape(net).phenotypes(["A", "C", "B", "D"])
    views.plot_phenotypes(table, ax)
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert {*names[:2]} in ({"A", "B"}, {"C", "D"})
    drawn = np.array(dark_at(ax, range(4), range(4)))
    assert sorted(drawn.tolist()) == sorted((table[names] == "on").to_numpy().tolist())
    assert "Exact: every attractor" in words(ax)


def test_bars_stay_with_their_rows(yeast, ax):
    table = yeast.phenotypes(["Sic1", "Cdh1", "SBF", "MBF"])
    views.plot_phenotypes(table, ax)
    names = [label.get_text() for label in ax.get_xticklabels()]
    widths = np.array([bar.get_width() for bar in ax.patches])
    drawn = map(tuple, dark_at(ax, range(4), range(len(table))).tolist())
    truth = map(tuple, (table[names] == "on").to_numpy().tolist())
    expected = dict(zip(truth, table.fraction, strict=True))
    assert dict(zip(drawn, widths / widths.sum(), strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("find", "note"),
    [
        (lambda net: tn.sample(net, 99, max_steps=4), "did not settle"),
        (lambda net: tn.sample(net, 99), "Estimated"),
        (lambda net: tn.attractors(net, limit=2), "≥ "),
        (lambda net: tn.attractors(net, timeout=0, asynchronous=True), "No phenotype"),
    ],
)
def test_the_picture_says_how_certain_it_is(yeast, ax, find, note):
    views.plot_phenotypes(find(yeast.network).phenotypes("Sic1"), ax)
    assert note in words(ax)


def test_only_a_table_of_phenotypes_is_drawn(yeast, ax):
    for wrong in yeast, yeast.to_frame():
        with pytest.raises(ValueError, match="needs the table"):
            views.plot_phenotypes(wrong, ax)
