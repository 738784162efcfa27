"""Whitening, components beyond the rank of the samples, and forgetting, under every solver."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA

from tests.learning.pca.test_estimator import WIDE, error, falling, gaussian
from tests.learning.reference import assert_close
from threshnet import Crosstalk, OjaPCA

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SOLVERS = pytest.mark.parametrize(
    ("size", "options"),
    [(12, {}), (WIDE, {}), (12, {"learning_rate": 0.002}), (WIDE, {"learning_rate": 0.002})],
    ids=["scatter", "sketch", "online", "online sketch"],
)
FORMS = pytest.mark.parametrize(
    ("form", "tolerance"), [(np.array, 1e-9), (sparse.csr_array, 1e-9), (np.float32, 1e-4)]
)


def drifting(count, size):
    """Two strong directions that turn through a right angle, about a mean that moves."""
    angle, strong = np.linspace(0, np.pi / 2, count)[:, None], gaussian(count, [36, 9], seed=1)
    X = gaussian(count, np.full(size, 0.04)) + angle / 10
    X[:, :4] += np.hstack([strong * np.cos(angle), strong * np.sin(angle)])
    return X


def ages(X, factor):
    return factor ** np.arange(len(X))[::-1]


@SOLVERS
@FORMS
@pytest.mark.parametrize("crosstalk", [0, 0.3])
def test_whitened_scores_have_unit_variance_and_the_same_reconstruction(
    crosstalk, form, tolerance, size, options
):
    X = gaussian(3000, 0.6 ** np.arange(size)) + 2
    pca = OjaPCA(3, whiten=True, crosstalk=crosstalk, **options).fit(form(X))
    white = pca.transform(form(X))
    assert white.dtype == form(X).dtype
    assert_close(white.var(axis=0, ddof=1), np.ones(3), tolerance if size < WIDE else 0.01)
    back = pca.inverse_transform(white)
    pca.set_params(whiten=False)
    assert_close(back, pca.inverse_transform(pca.transform(form(X))), tolerance)


@SOLVERS
@FORMS
@pytest.mark.parametrize("crosstalk", [0, 0.3])
@pytest.mark.parametrize(("count", "rank"), [(1, 0), (3, 2), (1500, 0), (1500, 2)])
def test_components_beyond_the_rank(count, rank, crosstalk, form, tolerance, size, options):
    X = gaussian(count, np.ones(rank)) @ gaussian(rank, np.full(size, 1 / size), seed=1) + 0.1
    pca = OjaPCA(5, whiten=True, crosstalk=crosstalk, **options).fit(form(X))
    extra = pca.components_[rank:]
    assert (pca.explained_variance_ > 0).tolist() == [k < rank for k in range(5)]
    assert_close(pca.explained_variance_ratio_.sum(), float(rank > 0), tolerance)
    assert_close(extra @ extra.T, np.eye(5 - rank), tolerance)
    assert np.abs((X - X.mean(axis=0)) @ extra.T).max() < tolerance
    assert_close(pca.inverse_transform(pca.transform(form(X))), X, tolerance)
    assert not pca.transform(falling(5, size))[:, rank:].any()


@pytest.mark.parametrize("size", [12, WIDE])
def test_with_few_samples_the_rest_is_that_of_batch_pca(size):
    X = falling(6, size)
    ours, batch = OjaPCA(9).fit(X), PCA(5, svd_solver="full").fit(X)
    assert_close(ours.components_[:5], batch.components_, 1e-9)
    assert_close(ours.explained_variance_, np.pad(batch.explained_variance_, (0, 4)), 1e-9)
    assert_close(ours.components_ @ ours.components_.T, np.eye(9))


@pytest.mark.parametrize("options", [{}, {"crosstalk": 0.3}, {"learning_rate": 0.01}])
def test_as_many_components_as_features_reconstruct_any_sample(options):
    pca, others = OjaPCA(6, **options).fit(falling(4, 6)), gaussian(5, np.ones(6), seed=1)
    assert_close(pca.inverse_transform(pca.transform(others)), others, 1e-9)


def test_a_long_stream_gains_no_rank_from_rounding():
    X = falling(2_000_000, 1) @ [[0.3, 0.7, -1.1]]
    assert np.count_nonzero(OjaPCA(3).fit(X).explained_variance_) == 1


@FORMS
@pytest.mark.parametrize("factor", [0.5, 0.99, 0.9995])
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("size", [12, WIDE])
def test_forgetting_gives_the_weighted_covariance(size, center, factor, form, tolerance):
    X = drifting(2500, size)
    weights = ages(X, factor)
    moment = np.cov(X.T, aweights=weights) if center else X.T * weights @ X / weights.sum()
    values, vectors = np.linalg.eigh(moment)
    pca = OjaPCA(2, forgetting_factor=factor, center=center).fit(form(X))
    assert_close(pca.mean_, np.average(X, 0, weights) * center, tolerance)
    tolerance = tolerance if size < WIDE else 0.01
    assert error(pca.components_, vectors.T[-2:]) < tolerance
    np.testing.assert_allclose(pca.explained_variance_, values[:-3:-1], tolerance)
    shares = values[:-3:-1] / values.sum()
    np.testing.assert_allclose(pca.explained_variance_ratio_, shares, tolerance)


@SOLVERS
def test_forgetting_under_crosstalk(size, options):
    X = drifting(4000, size)
    moment = np.cov(X.T, aweights=ages(X, 0.99))
    values, vectors = np.linalg.eig(Crosstalk.chain(size, 0.3).matrix @ moment)
    pca = OjaPCA(forgetting_factor=0.99, crosstalk=0.3, **options).fit(X)
    (w,), top = pca.components_, vectors.T[[values.real.argmax()]].real
    assert error(pca.components_, top) < (0.2 if options else 0.01)
    assert pca.explained_variance_[0] == pytest.approx(w @ moment @ w, rel=0.01)


def test_the_online_rule_subtracts_the_weighted_mean():
    X, w = drifting(30, 4), np.array([1.0, 0, 0, 0])
    pca = OjaPCA(forgetting_factor=0.8, learning_rate=0.01, initial_weights=w).fit(X)
    for t in range(1, len(X)):
        weights = ages(X[: t + 1], 0.8)
        x = (X[t] - np.average(X[:t], 0, weights[:t])) * np.sqrt(1 - 1 / weights.sum())
        w = w + 0.01 * (w @ x) * (x - (w @ x) * w)
    assert_close(pca.components_[0], w)


@pytest.mark.parametrize("size", [12, WIDE])
@pytest.mark.parametrize("factor", [1e-3, 0.7])
def test_a_distant_past_leaves_no_trace(factor, size):
    recent = falling(900, 1) @ falling(1, size)
    X = np.vstack([falling(1100, size) + 1e9, recent])
    pca = OjaPCA(2, forgetting_factor=factor).fit(X)
    total = np.cov(recent.T, aweights=ages(recent, factor)).trace()
    np.testing.assert_allclose(pca.explained_variance_, [total, 0], 1e-9)
