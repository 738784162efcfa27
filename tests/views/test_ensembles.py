import numpy as np

import threshnet as tn
from threshnet import views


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
