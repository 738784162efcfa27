"""Crosstalk, the mean field and PCA, beside SciPy, scikit-learn or plain NumPy."""

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.integrate import solve_ivp
from scipy.sparse.linalg import LinearOperator, eigs
from sklearn.decomposition import IncrementalPCA

import threshnet as tn
from benchmarks.breadth import Case

ERROR, FACTOR = 0.3, 0.999


def chain_matrix(size, error=ERROR):
    bands = [error / 2, 1 - error, error / 2]
    return sparse.diags_array(bands, offsets=[-1, 0, 1], shape=(size, size), format="csr")


def samples(rng, count, size):
    return rng.normal(size=(count, size)) / np.sqrt(np.arange(1, size + 1))


def moment(rng, size):
    return np.cov(samples(rng, 2 * size, size).T)


def apply(size, rng):
    x = rng.normal(size=size)
    return lambda: tn.Crosstalk.chain(size, ERROR).apply(x), lambda: chain_matrix(size) @ x


def solve(size, rng):
    x = rng.normal(size=size)
    return (
        lambda: tn.Crosstalk.chain(size, ERROR).solve(x),
        lambda: sparse.linalg.spsolve(chain_matrix(size), x),
    )


def root_and_spectrum(size, rng):
    def ours():
        crosstalk = tn.Crosstalk.chain(size, ERROR)
        return crosstalk.eigenvalues, crosstalk.sqrt()

    def peer():
        values, vectors = np.linalg.eigh(chain_matrix(size).toarray())
        return values, vectors * np.sqrt(values) @ vectors.T

    return ours, peer


def equilibria(size, rng):
    C, T = moment(rng, size), chain_matrix(size)
    return lambda: tn.MeanField(C, ERROR).equilibria, lambda: scipy.linalg.eig(T @ C)


def from_samples(size, rng):
    X, T = rng.normal(size=(100, size)), chain_matrix(size)
    product = LinearOperator((size, size), lambda w: T @ (X @ w @ X))
    return (
        lambda: tn.MeanField.from_samples(X, ERROR).limit(X[0]),
        lambda: eigs(product, 1, which="LR"),
    )


def trajectory(size, rng):
    C, T, w0 = moment(rng, size), chain_matrix(size), rng.normal(size=size)
    times = np.linspace(0, 100, 200)

    def velocity(t, w):
        drive = C @ w
        return T @ drive - w @ drive * w

    return (
        lambda: tn.MeanField(C, ERROR).trajectory(w0, times),
        lambda: solve_ivp(velocity, (0, 100), w0, "DOP853", times, rtol=1e-10, atol=1e-12),
    )


def iterate(steps, rng):
    C, T, w0 = moment(rng, 30), chain_matrix(30).toarray(), rng.normal(size=30) / 6

    def peer():
        path = [w := w0]
        for _ in range(steps):
            drive = C @ w
            path.append(w := w + 0.1 * (T @ drive - w @ drive * w))
        return np.array(path)

    flow = tn.MeanField(C, ERROR)
    return lambda: flow.iterate(w0, 0.1, steps), peer


def angles(size, rng):
    C, errors = moment(rng, size), np.linspace(0, 0.5, 10)
    return (
        lambda: tn.MeanField(C).angles(errors),
        lambda: [np.linalg.eig(tn.Crosstalk.chain(size, error).matrix @ C) for error in errors],
    )


def derivatives(size, rng):
    C, T, w = moment(rng, size), chain_matrix(size), rng.normal(size=size)
    flow = tn.MeanField(C, ERROR)

    def peer():
        drive = C @ w
        jacobian = T @ C - 2 * np.outer(w, drive) - w @ drive * np.eye(size)
        return np.vstack([T @ drive - w @ drive * w, jacobian])

    return lambda: np.vstack([flow.velocity(w), flow.jacobian(w)]), peer


def estimate_error(size, rng):
    X, leak = rng.normal(size=(100, size)), chain_matrix(size, 1)
    flow = tn.MeanField.from_samples(X, ERROR, center=False)
    w = flow.equilibria[0].basis[0]

    def peer():
        drive = X @ w @ X / len(X)
        return np.linalg.lstsq((leak @ drive - drive)[:, None], w @ drive * w - drive)[0]

    return lambda: flow.estimate_error(w), peer


def fit(make):
    def prepare(count, rng):
        X = make(rng, count)
        return (
            lambda: tn.OjaPCA(5).fit(X),
            lambda: IncrementalPCA(5, batch_size=100).fit(X),
        )

    return prepare


def row_by_row(count, rng):
    X = samples(rng, count, 100)

    def stream(estimator):
        for rows in X[:5], *X[5:, None]:
            estimator.partial_fit(rows)
        return estimator.components_

    return lambda: stream(tn.OjaPCA(5)), lambda: stream(IncrementalPCA(5))


def forgetting(features):
    def prepare(count, rng):
        X = samples(rng, count, features)

        def peer():
            moment = np.cov(X.T, aweights=FACTOR ** np.arange(count)[::-1])
            return scipy.linalg.eigh(moment, subset_by_index=(features - 5, features - 1))[0][::-1]

        return lambda: tn.OjaPCA(5, forgetting_factor=FACTOR).fit(X).explained_variance_, peer

    return prepare


def close(ours, peers):
    return np.allclose(ours, peers, rtol=0.05)


def beyond_the_rank(count, rng):
    X = samples(rng, count, 10) @ rng.normal(size=(10, 400))
    return (
        lambda: tn.OjaPCA(20).fit(X).explained_variance_,
        lambda: IncrementalPCA(20, batch_size=100).fit(X).explained_variance_,
    )


def transform(count, rng):
    X = samples(rng, count, 200) + 10
    ours, peer = (kind(5).fit(X[:200]) for kind in (tn.OjaPCA, IncrementalPCA))
    return lambda: ours.transform(X), lambda: peer.transform(X)


def round_trip(**options):
    def prepare(count, rng):
        X = samples(rng, count, 200)
        ours, peer = (kind(5, **options).fit(X[:200]) for kind in (tn.OjaPCA, IncrementalPCA))
        return (
            lambda: ours.inverse_transform(ours.transform(X)),
            lambda: peer.inverse_transform(peer.transform(X)),
        )

    return prepare


def online(count, rng):
    X, T = samples(rng, count, 50), chain_matrix(50).toarray()

    def peer():
        w = np.eye(50)[1]
        for x, mixed in zip(X, X @ T, strict=True):
            output = w @ x
            w += 0.01 * output * (mixed - output * w)

    return lambda: tn.OjaPCA(crosstalk=ERROR, learning_rate=0.01, center=False).fit(X), peer


def dense_rows(features):
    return lambda rng, count: samples(rng, count, features)


def sparse_rows(rng, count):
    return sparse.random_array((count, 5000), density=0.005, format="csr", rng=rng)


LONG, CUBIC, SQUARE = (100, 10**5, 10**6), (10, 300, 650), (30, 600, 1900)
ROWS, WIDE, PEER_PCA = (200, 10_000, 100_000), (200, 20_000, 200_000), "IncrementalPCA"
CASES = [
    Case("Crosstalk.apply", apply, LONG, "synapses", "SciPy sparse"),
    Case("Crosstalk.solve", solve, LONG, "synapses", "spsolve"),
    Case("Crosstalk.sqrt, eigenvalues", root_and_spectrum, SQUARE, "synapses", "eigh"),
    Case("MeanField.equilibria", equilibria, CUBIC, "inputs", "eig"),
    Case("MeanField.from_samples, limit", from_samples, WIDE, "inputs", "eigs"),
    Case("MeanField.trajectory", trajectory, CUBIC, "inputs", "solve_ivp"),
    Case("MeanField.iterate", iterate, (100, 10_000, 100_000), "steps", "NumPy loop"),
    Case("MeanField.angles", angles, (10, 150, 320), "inputs", "eig"),
    Case("MeanField.velocity, jacobian", derivatives, SQUARE, "inputs", "NumPy", np.allclose),
    Case("MeanField.estimate_error", estimate_error, WIDE, "inputs", "lstsq", np.allclose),
    Case("OjaPCA.fit, 200 features", fit(dense_rows(200)), ROWS, "rows", PEER_PCA),
    Case("OjaPCA.fit, 400 features", fit(dense_rows(400)), ROWS, "rows", PEER_PCA),
    Case("OjaPCA.fit, sparse", fit(sparse_rows), (200, 3000, 30_000), "rows", PEER_PCA),
    Case("OjaPCA.partial_fit, row by row", row_by_row, (50, 1000, 10_000), "rows", PEER_PCA),
    Case("OjaPCA.fit, beyond the rank", beyond_the_rank, ROWS, "rows", PEER_PCA, np.allclose),
    Case("OjaPCA.transform, with a mean", transform, ROWS, "rows", PEER_PCA, np.allclose),
    Case("OjaPCA.transform and back", round_trip(), ROWS, "rows", PEER_PCA, np.allclose),
    Case("OjaPCA, whitened and back", round_trip(whiten=True), ROWS, "rows", PEER_PCA, np.allclose),
    Case("OjaPCA, forgetting, 200 features", forgetting(200), ROWS, "rows", "numpy.cov", close),
    Case("OjaPCA, forgetting, 400 features", forgetting(400), ROWS, "rows", "numpy.cov", close),
    Case("OjaPCA with a learning rate", online, (1000, 30_000, 300_000), "rows", "NumPy loop"),
]
