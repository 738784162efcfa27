import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import subspace_angles
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.learning.reference import assert_close
from threshnet import Crosstalk, MeanField, OjaPCA, TooLarge

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WIDE = 260  # enough features to be sketched
SKEWED = 0.8 * np.eye(4) + 0.2 * np.roll(np.eye(4), 1, axis=0)


def gaussian(count, variances, seed=0):
    return np.random.default_rng(seed).normal(size=(count, len(variances))) * np.sqrt(variances)


def falling(count, size):
    return gaussian(count, 1 / np.arange(1, size + 1))


def error(learned, true):
    return np.sqrt(np.mean(np.sin(subspace_angles(learned.T, true.T)) ** 2))


def top_weights(X, crosstalk, count):
    return np.array([f.weights for f in MeanField.from_samples(X, crosstalk).equilibria[:count]])


def assert_same_up_to_sign(actual, expected, tolerance):
    assert_close(actual * np.sign(np.vecdot(actual, expected))[:, None], expected, tolerance)


@parametrize_with_checks(
    [
        OjaPCA(),
        OjaPCA(2, crosstalk=0.2, whiten=True, forgetting_factor=0.99),
        OjaPCA(learning_rate=1e-6, whiten=True, forgetting_factor=0.99),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("whiten", [False, True])
def test_in_a_pipeline(whiten):
    X, y = load_digits(return_X_y=True, as_frame=True)
    steps = OjaPCA(20, whiten=whiten), PCA(20, whiten=whiten)
    models = [make_pipeline(step, RidgeClassifier()).fit(X, y) for step in steps]
    assert models[0].score(X, y) == pytest.approx(models[1].score(X, y), abs=0.005)
    assert list(models[0][0].set_output(transform="pandas").transform(X))[-1] == "ojapca19"


@pytest.mark.parametrize("load", [load_wine, load_digits])
@pytest.mark.parametrize("whiten", [False, True])
def test_few_features_give_batch_pca_exactly(load, whiten):
    X = load().data  # the wines are sorted by class, with variances from 1e5 down to 1e-2
    ours, batch = OjaPCA(8, whiten=whiten).fit(X), PCA(8, whiten=whiten, svd_solver="full").fit(X)
    for name in "components_", "explained_variance_", "explained_variance_ratio_", "mean_":
        assert_close(getattr(ours, name), getattr(batch, name), 1e-8)
    assert_close(ours.transform(X), batch.transform(X), 1e-7)
    assert_close(ours.inverse_transform(X[:, :8]), batch.inverse_transform(X[:, :8]), 1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "variances",
    [
        np.r_[np.linspace(8, 4, 5), np.ones(WIDE - 5)],
        np.r_[np.linspace(3, 2, 5), np.ones(WIDE - 5)],
        np.r_[np.geomspace(1e7, 10, 5), np.ones(WIDE - 5)],
        1 / np.arange(1, WIDE + 1),
    ],
    ids=["spiked", "weak", "steep", "falling"],
)
def test_one_pass_is_nearly_as_accurate_as_batch_pca(variances, dtype):
    turn = np.linalg.qr(gaussian(WIDE, np.ones(WIDE), seed=1)).Q
    X = gaussian(8000, variances) @ turn + 3
    ours, batch = OjaPCA(5).fit(X.astype(dtype)), PCA(5).fit(X)
    assert error(ours.components_, turn[:5]) <= 1.15 * error(batch.components_, turn[:5])
    for name in "explained_variance_", "explained_variance_ratio_":
        np.testing.assert_allclose(getattr(ours, name), getattr(batch, name), rtol=0.04)
    assert ours.components_.dtype == ours.explained_variance_.dtype == ours.mean_.dtype == dtype


@pytest.mark.parametrize("options", [{}, {"learning_rate": 0.01, "record_every": 7}])
@pytest.mark.parametrize("size", [40, WIDE])
@pytest.mark.parametrize("factor", [1, 0.995])
def test_the_cut_of_the_stream_does_not_matter(factor, size, options):
    X = falling(2500, size) + 2
    whole, pieces = (
        OjaPCA(3, crosstalk=0.2, forgetting_factor=factor, **options) for _ in range(2)
    )
    for piece in np.split(X, [*range(1, 60), 61, 300, 1024, 2499]):
        buffer = piece.copy()
        pieces.partial_fit(buffer[0] if len(buffer) == 1 else buffer)
        buffer[:] = np.nan
        assert np.isfinite(pieces.components_).all()  # looking must not disturb it
        pieces = pickle.loads(pickle.dumps(pieces))
    whole.fit(X)
    assert pieces.n_samples_seen_ == 2500
    for name in "components_", "explained_variance_", "mean_", *["trajectory_"] * bool(options):
        np.testing.assert_array_equal(getattr(pieces, name), getattr(whole, name))


@pytest.mark.parametrize(
    ("scale", "offset", "dtype", "tolerance"),
    [
        (1e-120, 0, np.float64, 1e-10),
        (1e120, 0, np.float64, 1e-10),
        (1, 1e6, np.float64, 1e-7),
        (1e-25, 0, np.float32, 1e-4),
        (1e25, 0, np.float32, 1e-4),
        (1, 100, np.float32, 1e-3),
    ],
)
@pytest.mark.parametrize("size", [40, WIDE])
def test_scale_and_offset_do_not_matter(size, scale, offset, dtype, tolerance):
    X = falling(2000, size)
    plain, moved = OjaPCA(3).fit(X), OjaPCA(3).fit((X * scale + offset).astype(dtype))
    assert_close(moved.components_, plain.components_, tolerance)
    assert_close(moved.explained_variance_ratio_, plain.explained_variance_ratio_, tolerance)
    assert_close(moved.explained_variance_ / scale / scale, plain.explained_variance_, tolerance)


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("size", [40, WIDE])
@pytest.mark.parametrize("more", [{}, {"whiten": True, "forgetting_factor": 0.995}])
def test_sparse_rows_give_the_dense_result(more, size, center):
    X = falling(1500, size)
    X[np.abs(X) < 0.3] = 0
    X[:, 5] += 4
    expected, pca = OjaPCA(3, center=center, **more).fit(X), OjaPCA(3, center=center, **more)
    pca.partial_fit(sparse.coo_matrix(X[:70])).partial_fit(X[70:75])
    pca.partial_fit(sparse.csc_array(X[75:]))
    assert_close(pca.components_, expected.components_, 1e-9)
    assert_close(pca.explained_variance_ratio_, expected.explained_variance_ratio_, 1e-9)
    assert_close(pca.transform(sparse.csr_array(X)), expected.transform(X), 1e-9)


@pytest.mark.parametrize("kind", ["mapped", "sparse"])
def test_large_input_is_read_in_bounded_memory(kind, tmp_path):
    if kind == "mapped":
        np.save(
            tmp_path / "X.npy", np.random.default_rng(0).integers(9, size=(50_000, 200), dtype="u1")
        )
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    else:
        X = sparse.random_array((5000, 4000), density=0.002, format="csr", rng=0)
    tracemalloc.start()
    OjaPCA(2).fit_transform(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * X.shape[0] * X.shape[1] / 8


def test_features_that_appear_late_are_found():
    early, pca = gaussian(1024, np.r_[100, np.ones(99), np.zeros(WIDE - 100)]), OjaPCA(center=False)
    # No one block of the late features is strong enough to stand out.
    for block in [early] * 20 + [early[:, ::-1]] * 50:
        pca.partial_fit(block)
    assert pca.components_[0, -1] > 0.99


def test_two_rows_give_one_of_many_components():
    for seed in range(20):
        X = gaussian(2, np.ones(WIDE), seed)
        variances = OjaPCA(42).partial_fit(X).explained_variance_
        assert_close(variances, np.eye(42)[0] * X.var(axis=0, ddof=1).sum())


@pytest.mark.parametrize("crosstalk", [0, 0.3])
def test_sorted_classes_get_their_true_components_and_variances(crosstalk):
    centres = gaussian(8, np.ones(WIDE), seed=1) * np.linspace(0.3, 1, 8)[:, None]
    X = gaussian(4000, np.ones(WIDE)) + np.repeat(centres, 500, axis=0)
    pca = OjaPCA(4, crosstalk=crosstalk).fit(X)
    assert error(pca.components_, top_weights(X, crosstalk, 4)) < 0.02
    np.testing.assert_allclose(pca.explained_variance_, pca.transform(X).var(axis=0), rtol=0.01)


@pytest.mark.parametrize(("size", "tolerance"), [(100, 1e-9), (WIDE, 0.1)])
def test_weights_that_have_not_converged_get_the_variance_of_their_scores(size, tolerance):
    X = gaussian(3000, np.linspace(2, 1, size))
    pca = OjaPCA(2, learning_rate=1e-5).fit(X)
    variances = pca.transform(X).var(axis=0, ddof=1)
    np.testing.assert_allclose(pca.explained_variance_, variances, rtol=tolerance)


@pytest.mark.parametrize("size", [5, WIDE])
@pytest.mark.parametrize("form", [np.array, list, pd.Series])
def test_a_stream_can_be_used_from_its_first_row(size, form):
    X, pca = falling(4, size), OjaPCA(3)
    for seen, row in enumerate(X, 1):
        scores = pca.partial_fit(form(row)).transform(X[:seen])
        assert_close(pca.inverse_transform(scores), X[:seen])
        assert_close(pca.components_ @ pca.components_.T, np.eye(3))
        assert np.count_nonzero(pca.explained_variance_) == seen - 1
        assert_close(pca.explained_variance_ * (seen - 1), np.sum(scores**2, axis=0))
        assert_close(pca.explained_variance_ratio_.sum(), float(seen > 1))


@pytest.mark.parametrize(("size", "tolerance"), [(32, 1e-9), (WIDE, 0.01)])
@pytest.mark.parametrize(("kind", "rate"), [("chain", 0.2), ("chain", 1), ("ring", 0.8)])
def test_crosstalk_leads_where_the_mean_field_says(kind, rate, size, tolerance):
    X = gaussian(5000, np.random.default_rng(3).permutation(0.8 ** np.arange(size)))
    crosstalk = getattr(Crosstalk, kind)(size, rate)
    pca = OjaPCA(3, crosstalk=crosstalk).fit(X)
    assert_same_up_to_sign(pca.components_, top_weights(X, crosstalk, 3), tolerance)


def test_a_sketch_under_skewed_crosstalk_finds_the_top_eigenvector():
    X, T = falling(5000, WIDE), 0.8 * np.eye(WIDE) + 0.2 * np.roll(np.eye(WIDE), 1, axis=0)
    values, vectors = np.linalg.eig(T @ np.cov(X.T))
    top = vectors.T[[values.real.argmax()]].real
    assert error(OjaPCA(crosstalk=T).fit(X).components_, top) < 0.01


def test_strong_negative_modes_do_not_hide_the_positive_ones():
    waves = np.linalg.eigh(Crosstalk.chain(WIDE, 1).matrix)[1].T
    X = gaussian(10_000, np.r_[np.full(25, 50), np.full(WIDE - 27, 0.1), 2, 4]) @ waves
    assert_same_up_to_sign(OjaPCA(2, crosstalk=1).fit(X).components_, top_weights(X, 1, 2), 0.02)


def test_variance_that_the_crosstalk_hides_makes_up_no_components():
    X = falling(5000, WIDE) * np.resize([1, 1e-3], WIDE)  # T sends each loud input to quiet ones
    assert error(OjaPCA(3, crosstalk=1).fit(X).components_, top_weights(X, 1, 3)) < 0.02


@pytest.mark.parametrize("size", [3, WIDE])
def test_rows_that_the_crosstalk_turns_aside_still_count(size):
    X = np.repeat(np.eye(3, size) * [[3], [2], [1]], 100, axis=0)  # each has x.Tx = 0
    expected = MeanField.from_samples(X, 1, center=False).equilibria[0].weights
    assert_close(OjaPCA(crosstalk=1, center=False).fit(X).components_, [expected], 1e-9)


@pytest.mark.parametrize("crosstalk", [0.4, SKEWED], ids=["chain", "skewed"])
def test_variance_and_reconstruction_under_crosstalk(crosstalk):
    X = gaussian(500, [16, 1, 6, 0.2]) + 1
    pca = OjaPCA(2, crosstalk=crosstalk).fit(X)
    scores, centred = pca.transform(X), X - X.mean(axis=0)
    best = scores @ np.linalg.lstsq(scores, centred)[0]
    assert_close(pca.explained_variance_, scores.var(axis=0, ddof=1))
    assert_close(pca.inverse_transform(scores), best + X.mean(axis=0))
    assert_close(pca.explained_variance_ratio_.sum(), np.sum(best**2) / np.sum(centred**2))


def test_compensation_restores_the_principal_components():
    X = falling(1000, 8)
    for compensate in True, 0.7:
        pca = OjaPCA(3, crosstalk=0.7, compensate=compensate).fit(X)
        assert_close(pca.components_, PCA(3).fit(X).components_, 1e-9)


@pytest.mark.kernels
def test_the_online_rule_is_the_printed_one():
    X, W = gaussian(20, [4, 3, 2, 1]), np.eye(4)[:2] + 0.1
    options = {"center": False, "initial_weights": W, "record_every": 5}
    pca = OjaPCA(2, crosstalk=SKEWED, learning_rate=lambda t: 0.1 / t, **options).fit(X)
    path = [W]
    for t, x in enumerate(X, 1):
        V = W @ x
        W = W + 0.1 / t * (np.outer(V, SKEWED @ x) - np.tril(np.outer(V, V)) @ W)
        path.append(W)
    assert_close(pca.trajectory_, path[::5])
    assert_close(pca.explained_variance_, np.mean((X @ W.T) ** 2, axis=0))


@pytest.mark.parametrize("crosstalk", [0.3, 0.9, SKEWED], ids=["weak", "indefinite", "skewed"])
def test_the_online_rule_converges_to_the_prediction(crosstalk):
    X = gaussian(200_000, [6, 4, 2, 1]) + 5
    online = OjaPCA(2, crosstalk=crosstalk, learning_rate=lambda t: 2 / (500 + t)).fit(X)
    if np.ndim(crosstalk):
        expected = OjaPCA(2, crosstalk=crosstalk).fit(X).components_
    else:
        expected = top_weights(X, crosstalk, 2)
    assert_same_up_to_sign(online.components_, expected, 0.02)


def test_a_slow_online_rule_follows_the_mean_trajectory():
    w0, options = [0.1, -1], {"learning_rate": 2e-5, "record_every": 20_000, "center": False}
    pca = OjaPCA(crosstalk=0.4, initial_weights=w0, **options).fit(gaussian(200_000, [2, 1]))
    expected = MeanField(np.diag([2, 1]), 0.4).trajectory(w0, np.linspace(0, 4, 11))
    assert_close(pca.trajectory_[:, 0], expected, 0.015)


@pytest.mark.parametrize("count", [3, 1500])
@pytest.mark.parametrize("size", [20, WIDE])
@pytest.mark.parametrize(
    ("options", "value", "message"),
    [
        ({}, np.nan, "contains NaN"),
        ({}, -np.inf, "contains infinity"),
        ({}, 1e200, "overflows"),
        ({"learning_rate": 0.01}, 1e40, "smaller `learning_rate`"),
    ],
)
def test_a_failed_partial_fit_changes_nothing(size, count, options, value, message):
    X = falling(1500, size)
    spoiled = X[:count].copy()
    spoiled[count // 3] = value
    pca = OjaPCA(2, **options)
    for _ in range(2):
        before = pickle.dumps(pca)
        with pytest.raises(ValueError, match=message):
            pca.partial_fit(spoiled)
        assert pickle.dumps(pca) == before
        pca.partial_fit(X)


@pytest.mark.parametrize(
    ("pca", "X", "message"),
    [
        (OjaPCA(5), falling(50, 4), "only 4 feature"),
        (OjaPCA(0), falling(50, 4), "at least 1"),
        (OjaPCA(forgetting_factor=0), falling(50, 4), "above 0 and at most 1"),
        (OjaPCA(whiten="no"), falling(50, 4), "True or False"),
        (OjaPCA(forgetting_factor=100), falling(50, 4), "pass 1 - 1 / n"),
        (OjaPCA(forgetting_factor=None), falling(50, 4), "got None"),
        (OjaPCA(), 1e-200 * falling(50, 4), "count as 0"),
        (OjaPCA(), 1e-160 * falling(50, 4), "count as 0"),
        (OjaPCA(), 1e-160 * falling(500, WIDE), "count as 0"),
        (OjaPCA(3, crosstalk=1), falling(50, 4), "only 2 positive"),
        (OjaPCA(crosstalk=SKEWED), np.eye(4), "real and positive"),
        (OjaPCA(crosstalk=2), falling(50, 4), r"\[0, 1\]"),
        (OjaPCA(crosstalk=1, compensate=True), falling(50, 3), "singular"),
        (OjaPCA(learning_rate=0), falling(50, 4), "above 0"),
        (OjaPCA(learning_rate=lambda t: 1e-3 * (9 - t)), falling(50, 4), "for sample 10"),
        (OjaPCA(record_every=1), falling(50, 4), "need a `learning_rate`"),
        (OjaPCA(learning_rate=1, initial_weights=[1]), falling(50, 4), r"shape \(1, 4\)"),
    ],
)
def test_bad_input(pca, X, message):
    with pytest.raises(ValueError, match=message):
        pca.fit(X)
    assert not hasattr(pca, "n_features_in_")


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_transform_refuses_what_is_not_finite_in_a_feature_of_weight_0(value, message, count, form):
    X = falling(50, 4) * [1, 1, 1, 0]
    pca = OjaPCA(count).fit(X)
    X[7, 3] = value
    with pytest.raises(ValueError, match=message):
        pca.transform(form(X))


def test_a_stream_keeps_its_settings_and_columns():
    frame = pd.DataFrame(falling(9, 3), columns=list("abc"))
    pca = OjaPCA().partial_fit(frame)
    with pytest.raises(ValueError, match="feature names"):
        pca.partial_fit(frame[list("cba")])
    with pytest.raises(ValueError, match="`crosstalk` has changed"):
        pca.set_params(crosstalk=0.1).partial_fit(frame)


def test_too_many_components_for_the_memory_are_refused_at_once():
    with pytest.raises(TooLarge, match="1,000,000 components"):
        OjaPCA(10**6).fit(sparse.eye_array(2, 10**6))


@pytest.mark.parametrize("mean", [1e2, 1e5, 1e12])
def test_scores_keep_their_digits_beside_a_large_mean(mean):
    X = falling(200, 6) + mean
    pca = OjaPCA(3).fit(X)
    assert_close(pca.transform(X), (X - pca.mean_) @ pca.components_.T, 1e-11)
