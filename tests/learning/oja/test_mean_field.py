import numpy as np
import pytest
from scipy.integrate import solve_ivp

from tests.learning.reference import assert_close, cases
from threshnet import Crosstalk, MeanField

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def flow_of(case):
    return MeanField(case["C"], case["T"] if case["E"] is None else case["E"])


def rule(T, C, w):
    return T @ C @ w - (w @ C @ w) * w


def random_system(seed):
    """A C of any rank, and a T of any signature."""
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 7)
    L, B = rng.normal(size=(n, rng.integers(1, n + 1))), rng.normal(size=(n, n))
    T = (B + B.T) / 4 if seed % 2 else Crosstalk.chain(n, rng.random()).matrix
    return T, L @ L.T / n, rng.normal(size=n)


def assert_same_spectrum(actual, matrix):
    assert_close(np.poly(actual), np.poly(matrix), 1e-6)


@cases("equilibria")
def test_reference_equilibria(case):
    flow, expected = flow_of(case), case["expected"]
    assert_close(flow.eigenvalues, expected["eigenvalues_TC"])
    assert flow.equilibria.kernel.dimension == expected["kernel_dimension"]
    assert_close(flow.equilibria.kernel.basis @ case["C"], 0)
    assert flow.max_step == pytest.approx(expected["max_euler_step"])
    assert len(flow.equilibria.to_frame()) == len(expected["families"]) + 1
    for family, want in zip(flow.equilibria, expected["families"], strict=True):
        assert_close(family.mu, want["mu"])
        assert_close(family.jacobian_eigenvalues, want["jacobian_eigenvalues"])
        assert (family.multiplicity, family.stability) == (want["multiplicity"], want["stability"])
        if want["w"]:
            assert_close(family.weights, want["w"])
        else:
            assert family.shape == "ellipsoid"
            assert_close(family.basis.T @ family.basis, want["outer_sum"])


@cases("trajectory")
def test_reference_trajectories(case):
    assert_close(flow_of(case).trajectory(case["w0"], case["times"]), case["expected"]["w"])


@cases("limit")
def test_reference_limits(case):
    flow, expected = flow_of(case), case["expected"]
    limit, (late,) = flow.limit(case["w0"]), flow.trajectory(case["w0"], [1e308])
    assert limit.outcome == expected["outcome"]
    assert_close(limit.mu, expected["mu"])
    if expected["w"] is None:
        assert limit.weights is None
        assert_close([limit.growth, late / 1e154], [expected["w_over_sqrt_t"]] * 2)
    else:
        assert_close([limit.weights, late], [expected["w"]] * 2)


@cases("estimate_E")
def test_reference_estimates(case):
    assert_close(MeanField(case["C"]).estimate_error(case["w"]), case["expected"]["E"])


@pytest.mark.parametrize("seed", range(20))
def test_closed_forms_match_an_ode_solver(seed):
    T, C, w0 = random_system(seed)
    flow, times = MeanField(C, T), [0, 0.1, 1, 10]
    solved = solve_ivp(
        lambda t, w: rule(T, C, w), (0, 10), w0, "DOP853", times, rtol=1e-11, atol=1e-12
    )
    assert_close(flow.trajectory(w0, times), solved.y.T, 1e-8)
    assert_close(flow.velocity(solved.y.T), [rule(T, C, w) for w in solved.y.T])
    assert_close(flow.limit(w0).weights, flow.trajectory(w0, 1e9), 1e-9)
    # A complex step differentiates a polynomial exactly.
    slopes = [rule(T, C, w0 + 1e-20j * axis).imag / 1e-20 for axis in np.eye(len(w0))]
    assert_close(flow.jacobian(w0), np.transpose(slopes))


@pytest.mark.parametrize("seed", range(40))
def test_any_symmetric_matrix_has_the_equilibria_that_a_general_eigensolver_finds(seed):
    T, C, _ = random_system(seed)
    C = C - (seed % 4 > 0) * 0.4 * np.eye(len(C))
    flow = MeanField(C, T)
    pairs = zip(*(part.T for part in np.linalg.eig(T @ C)), strict=True)
    expected = [mu.real for mu, v in pairs if not mu.imag and (mu * v @ C @ v).real > 1e-14]
    assert_close([family.mu for family in flow.equilibria], sorted(expected, reverse=True))
    for family in flow.equilibria:
        assert_close(rule(T, C, family.weights), 0, 1e-9)
        assert_close(family.weights @ C @ family.weights, family.mu, 1e-9)
        assert_same_spectrum(family.jacobian_eigenvalues, flow.jacobian(family.weights))


@pytest.mark.parametrize(
    ("C", "T", "shapes"),
    [
        ([[0, 1], [1, 0]], [[0, 0.5], [0.5, 0]], ["hyperboloid"]),
        ([[1, 0], [0, -1]], [[0, 0.5], [0.5, 0]], []),  # TC is a rotation
        ([[0, 1], [1, 0]], [[1, 1], [1, 0]], []),  # a Jordan block, whose eigenvector has w.Cw = 0
        ([[0, 1, 0], [1, 0, 0], [0, 0, 1]], [[1, 1, 0], [1, 0, 0], [0, 0, 1]], ["cylinder"]),
        (np.diag([1, 1, -1]), np.diag([1, 0, 0]), ["points", "cone"]),
        (np.diag([1, -1]), np.diag([1, 0]), ["points"]),
        ([[-1]], [[1]], ["points"]),
    ],
)
def test_quadrics_of_an_indefinite_matrix(C, T, shapes):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=np.shape(C))).Q
    C, T = turn @ C @ turn.T, turn @ T @ turn.T
    families = MeanField(C, T).equilibria
    assert [family.shape for family in families] == shapes
    for family in families:
        c = np.full(family.multiplicity, 0.75)
        c[0] = np.sqrt(bool(family.mu) - family.signs[1:] @ c[1:] ** 2)
        for w in family.weights, c @ family.basis:
            assert np.linalg.norm(C @ w) > 0.1
            assert_close(rule(T, C, w), 0, 1e-7)


@pytest.mark.parametrize(
    ("xi", "error", "stability"),
    [([1, 2], 0.25, "repelling"), ([1, -1], 1, "attracting_set"), ([1, 0], 1, "marginal")],
)
def test_the_hyperplane_of_a_rank_one_moment(xi, error, stability):
    assert MeanField(np.outer(xi, xi), error).equilibria.kernel.stability == stability


@pytest.mark.parametrize("size", [5e-324, 1e-200, 1, 1e200, 1.7e308])
@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_starts_and_moments_of_any_size(size, scale):
    flow = MeanField(np.diag([2, 1]) * scale, 0.5)
    start, late = flow.trajectory([size, size], [0, 1e300])
    assert start == pytest.approx([size, size], rel=1e-12, abs=0)
    assert_close([late, flow.limit([size, size]).weights], [[(1 + 3**0.5) / 4, 0.5]] * 2)


@pytest.mark.parametrize(("C", "w0"), [([[0, 0], [0, 0]], [1, 2]), ([[1, 1], [1, 1]], [3, -3])])
def test_the_kernel_never_moves(C, w0):
    flow = MeanField(C, 0.3)
    assert flow.limit(w0).outcome == "kernel"
    assert_close([flow.limit(w0).weights, *flow.trajectory(w0, [0, 1e9])], [w0] * 3)


@pytest.mark.parametrize(("C", "error"), [([[2, 0], [0, 1]], 0.25), ([[5, -3], [-3, 2]], 1)])
def test_the_iteration_is_stable_just_below_the_largest_step(C, error):
    flow = MeanField(C, error)
    top = flow.equilibria[0].weights
    assert_close(flow.iterate(top + 1e-5, 0.98 * flow.max_step, 1000)[-1], top)
    assert np.abs(flow.iterate(top + 1e-5, 1.02 * flow.max_step, 200)[-1] - top).max() > 1e-4
    with pytest.raises(ValueError, match="smaller step"):
        flow.iterate([3, -3], 10, 100)


@pytest.mark.parametrize("shape", [(4, 9), (30, 5)])
@pytest.mark.parametrize("center", [True, False])
def test_samples_give_the_flow_of_their_moment(shape, center):
    X = np.random.default_rng(0).normal(1, size=shape)
    C = np.cov(X.T, bias=True) if center else X.T @ X / len(X)
    flow, expected = MeanField.from_samples(X, 0.7, center=center), MeanField(C, 0.7)
    assert_close(flow.eigenvalues, expected.eigenvalues)
    assert flow.equilibria.kernel.dimension == shape[1] - np.linalg.matrix_rank(C)
    assert_close(flow.trajectory(X[0], [0.5, 50]), expected.trajectory(X[0], [0.5, 50]))


def test_wide_samples_form_no_matrix():
    X = np.random.default_rng(0).normal(size=(4, 200_000))
    top = MeanField.from_samples(X, 0.3, center=False).equilibria[0]
    drive = Crosstalk.chain(200_000, 0.3).apply(X @ top.weights @ X / 4)
    assert_close(drive / top.mu, top.weights)


def test_segregation_is_lost_at_the_published_quality():
    """Radulescu and Adams (2013): the limit jumps by 90 degrees at Q = v / (v - c)."""
    flow = MeanField([[1, -0.25], [-0.25, 1]], Crosstalk.onto_all(2, 0))
    assert_close(flow.angles([0, 0.199, 0.2, 0.201]), [0, 0, 90, 90])


@pytest.mark.parametrize("kind", [Crosstalk.chain, Crosstalk.ring, Crosstalk.onto_all])
def test_angle_and_error_of_the_learned_weights(kind):
    L = np.random.default_rng(0).normal(size=(5, 5))
    flow = MeanField(L @ L.T, kind(5, 0.35))
    w = flow.limit(np.ones(5)).weights
    cosine = abs(np.linalg.svd(L).U[:, 0] @ w) / np.linalg.norm(w)
    assert_close(flow.angle(), np.degrees(np.arccos(cosine)))
    assert_close(MeanField(L @ L.T, kind(5, 0)).estimate_error(w), 0.35)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MeanField([[1, 2], [0, 1]]), r"symmetric, but C\[0, 1\] = 2"),
        (lambda: MeanField([[np.nan]]), "finite"),
        (lambda: MeanField(np.eye(2), 1.1), r"\[0, 1\]"),
        (lambda: MeanField(np.eye(2), [[1, 0.1], [0, 1]]), "can cycle"),
        (lambda: MeanField(np.eye(2), Crosstalk.chain(3, 0)), "for 3 inputs"),
        (lambda: MeanField([[0, 1], [1, 0]]).limit([1, 0]), "positive semidefinite"),
        (lambda: MeanField(np.eye(2)).trajectory([1, 0], [-1]), "negative"),
        (lambda: MeanField(np.eye(2)).trajectory([1, 0, 0], [1]), "2 weights"),
        (lambda: MeanField([[1, -1], [-1, 1]], 1).angle(), "Nothing is learned"),
        (lambda: MeanField(np.ones((2, 2))).estimate_error([1, -1]), "say nothing"),
        (lambda: MeanField(np.eye(2)).velocity([1e200, 0]), "overflows"),
        (lambda: MeanField.from_samples([[1, np.inf]]), "finite"),
        (lambda: MeanField.from_samples([[1e200], [0], [1]]), "overflows"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_principal_axes_are_those_of_the_inputs_alone():
    assert_close(np.abs(MeanField(np.diag([1, 3, 2]), 0.4).principal_axes), [[0, 1, 0]])
    assert MeanField(np.diag([3, 3, 2])).principal_axes.shape == (2, 3)
