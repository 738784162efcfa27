"""Crosstalk, the mean field, PCA and memories, beside SciPy, scikit-learn or plain NumPy."""

import subprocess
import sys

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.integrate import solve_ivp
from scipy.sparse.linalg import LinearOperator, eigs
from sklearn.decomposition import IncrementalPCA

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.harness import SCRATCH, command

ERROR = 0.3


def chain_matrix(size):
    bands = [ERROR / 2, 1 - ERROR, ERROR / 2]
    return sparse.diags_array(bands, offsets=[-1, 0, 1], shape=(size, size), format="csr")


def samples(rng, count, size):
    return rng.normal(size=(count, size)) / np.sqrt(np.arange(1, size + 1))


def moment(rng, size):
    return np.cov(samples(rng, 2 * size, size).T)


def spins(rng, count, size):
    return rng.choice([-1.0, 1.0], (count, size))


def hebb(patterns, T):
    weights = patterns.T @ (patterns @ T) / len(patterns)
    np.fill_diagonal(weights, 0)
    return weights


def run(weights, states, steps=30):
    for _ in range(steps):
        states = np.where(states @ weights.T >= 0, 1.0, -1.0)
    return states


def noisy(rng, patterns):
    return np.where(rng.random(patterns.shape) < 0.1, -patterns, patterns)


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


def round_trip(count, rng):
    X = samples(rng, count, 200)
    ours, peer = (kind(5).fit(X[:200]) for kind in (tn.OjaPCA, IncrementalPCA))
    return (
        lambda: ours.inverse_transform(ours.transform(X)),
        lambda: peer.inverse_transform(peer.transform(X)),
    )


def online(count, rng):
    X, T = samples(rng, count, 50), chain_matrix(50).toarray()

    def peer():
        w = np.eye(50)[1]
        for x, mixed in zip(X, X @ T, strict=True):
            output = w @ x
            w += 0.01 * output * (mixed - output * w)

    return lambda: tn.OjaPCA(crosstalk=ERROR, learning_rate=0.01, center=False).fit(X), peer


def learn(rule):
    def prepare(size, rng):
        X, T = spins(rng, size // 10, size), chain_matrix(size)

        def peer():
            if rule == "clamped":
                return tn.Network(hebb(X, T))
            return tn.Network(X.T @ np.linalg.lstsq(X @ T @ X.T, X @ T)[0])

        return lambda: tn.learn(X, rule=rule, crosstalk=ERROR), peer

    return prepare


def recall(size, rng):
    X = spins(rng, 10, size)
    network = tn.learn(X)
    return (
        lambda: tn.learning.recall(network, X),
        lambda: run(network.weights, noisy(rng, np.repeat(X, 20, axis=0))),
    )


def capacity(size, rng):
    loads, T = tn.learning.capacity(size, crosstalk=ERROR, trials=2).loads, chain_matrix(size)

    def peer():
        for load in np.repeat(loads, 5):
            weights = hebb(X := spins(rng, load, size), T)
            run(weights, X, 1), run(weights, noisy(rng, X[:16]))

    return lambda: tn.learning.capacity(size, crosstalk=ERROR, trials=5), peer


def coevolve(updates, rng):
    start = tn.Network(rng.normal(size=(50, 50)))

    def peer():
        network, x = start, spins(rng, 1, 50)[0]
        for _ in range(updates):
            y = network.step(x)
            network, x = tn.Network(0.99 * network.weights + 0.01 * np.outer(y, x)), y

    return lambda: tn.learning.coevolve(start, updates), peer


def learn_command(size, rng):
    path, patterns = SCRATCH / "patterns.csv", spins(rng, 10, size)
    header = ",".join(f"node{k}" for k in range(size))
    np.savetxt(path, patterns, "%d", ",", header=header, comments="")
    script = f"import pandas, threshnet as t; X = pandas.read_csv({str(path)!r}); "
    script += "t.learning.recall(t.learn(X), X)"
    return (
        lambda: command("learn", path),
        lambda: subprocess.run([sys.executable, "-c", script], check=True),
    )


def dense_rows(features):
    return lambda rng, count: samples(rng, count, features)


def sparse_rows(rng, count):
    return sparse.random_array((count, 5000), density=0.005, format="csr", rng=rng)


LONG, CUBIC, SQUARE = (100, 10**5, 10**6), (10, 300, 650), (30, 600, 1900)
ROWS, PEER_PCA = (200, 10_000, 100_000), "IncrementalPCA"
CASES = [
    Case("Crosstalk.apply", apply, LONG, "synapses", "SciPy sparse"),
    Case("Crosstalk.solve", solve, LONG, "synapses", "spsolve"),
    Case("Crosstalk.sqrt, eigenvalues", root_and_spectrum, SQUARE, "synapses", "eigh"),
    Case("MeanField.equilibria", equilibria, CUBIC, "inputs", "eig"),
    Case("MeanField.from_samples, limit", from_samples, (200, 20_000, 200_000), "inputs", "eigs"),
    Case("MeanField.trajectory", trajectory, CUBIC, "inputs", "solve_ivp"),
    Case("MeanField.iterate", iterate, (100, 10_000, 100_000), "steps", "NumPy loop"),
    Case("MeanField.angles", angles, (10, 150, 320), "inputs", "eig"),
    Case("OjaPCA.fit, 200 features", fit(dense_rows(200)), ROWS, "rows", PEER_PCA),
    Case("OjaPCA.fit, 400 features", fit(dense_rows(400)), ROWS, "rows", PEER_PCA),
    Case("OjaPCA.fit, sparse", fit(sparse_rows), (200, 3000, 30_000), "rows", PEER_PCA),
    Case("OjaPCA.partial_fit, row by row", row_by_row, (50, 1000, 10_000), "rows", PEER_PCA),
    Case("OjaPCA.transform and back", round_trip, ROWS, "rows", PEER_PCA),
    Case("OjaPCA with a learning rate", online, (1000, 30_000, 300_000), "rows", "NumPy loop"),
    Case("learn, clamped", learn("clamped"), SQUARE, "neurons", "NumPy, Network"),
    Case("learn, delta", learn("delta"), (30, 600, 1300), "neurons", "NumPy, Network"),
    Case("recall", recall, SQUARE, "neurons", "NumPy loop"),
    Case("capacity", capacity, (50, 200, 600), "neurons", "NumPy loop"),
    Case("coevolve", coevolve, (20, 500, 5000), "updates", "NumPy loop, Network"),
    Case("threshnet learn", learn_command, SQUARE, "neurons", "pandas, the library"),
]
