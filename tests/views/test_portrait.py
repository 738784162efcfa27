import numpy as np
import pytest

import threshnet as tn
from threshnet import views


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
    "moment", [[[2, 0.3], [0.3, 1]], [[1, 1], [1, 1]], [[2e-9, 0], [0, -1e-9]]]
)
def test_streamlines_and_their_arrows_follow_the_flow(moment, ax):
    flow = tn.MeanField(moment, 0.2)
    lines, heads = views.plot_phase_portrait(flow, ax).collections[:2]
    arrows = [[head.vertices[1:3].mean(axis=0), head.vertices[0]] for head in heads.get_paths()]
    assert len(lines.get_segments()) == len(arrows) > 20
    for path in map(np.array, [*lines.get_segments(), *arrows]):
        steps, velocity = np.diff(path, axis=0), flow.velocity((path[1:] + path[:-1]) / 2)
        lengths = np.linalg.norm(steps, axis=1) * np.linalg.norm(velocity, axis=1)
        assert np.median(np.vecdot(steps, velocity) / lengths) > 0.98
