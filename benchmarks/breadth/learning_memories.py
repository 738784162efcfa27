"""Storing and recalling patterns, beside plain NumPy and SciPy."""

import subprocess
import sys

import numpy as np
from scipy.optimize import nnls
from scipy.sparse.linalg import spsolve

import threshnet as tn
from benchmarks.baseline import by_numpy as plain
from benchmarks.baseline.by_numpy import hebb, noisy, run, spins
from benchmarks.breadth import Case
from benchmarks.breadth.learning import ERROR, chain_matrix
from benchmarks.harness import SCRATCH, command, script

DILUTION, HEATS = 0.5, (0, 0.3, 0.6)


def whole_chain(size):
    """20 T. With T itself, rounding leaves weights of 1e-17, which a Network refuses."""
    return (20 * chain_matrix(size)).rint()


def built(weights, thresholds=0, **conventions):
    """A Network. If it refuses rounding noise, this follows the advice in its message."""
    try:
        return tn.Network(weights, thresholds, **conventions)
    except ValueError:
        cleaned = (np.where(np.abs(part) < 1e-12, 0, part) for part in (weights, thresholds))
        return tn.Network(*cleaned, **conventions)


def learned(*patterns, **options):
    """`learn` leaves the integer form until it is needed, but the peer's Network builds it."""
    network = tn.learn(*patterns, **options)
    _ = network.form
    return network


def same_weights(ours, peers):
    """Apart from the diagonal and the scale."""
    first, second = (plain.without_diagonal(net.weights.copy()) for net in (ours, peers))
    return np.allclose(first / np.abs(first).max(), second / np.abs(second).max(), atol=1e-6)


def clamped(size, rng):
    X, T = spins(rng, size // 10, size), whole_chain(size)
    return lambda: learned(X, crosstalk=ERROR), lambda: tn.Network(hebb(X, T))


def delta(size, rng):
    X, T = spins(rng, size // 10, size), chain_matrix(size)
    return (
        lambda: learned(X, rule="delta", crosstalk=ERROR),
        lambda: built(plain.projection(X, T)),
    )


def binary_delta(size, rng):
    X, T = spins(rng, size // 10, size), chain_matrix(size)

    def peer():
        weights = plain.projection(X, T)
        return built(weights, weights.sum(axis=1) / 2, coding="binary")

    return lambda: learned(X > 0, rule="delta", crosstalk=ERROR), peer


def subspace(size, rng):
    X, T = spins(rng, size // 10, size), chain_matrix(size)
    return (
        lambda: learned(X, rule="subspace", crosstalk=ERROR),
        lambda: built(T @ plain.projection(X, T)),
    )


def compensated_cycle(size, rng):
    X, T = spins(rng, size // 10, size), chain_matrix(size)
    Y, estimate = np.roll(X, -1, axis=0), chain_matrix(size, 0.25)
    return (
        lambda: learned(X, Y, crosstalk=ERROR, compensate=0.25),
        lambda: built(Y.T @ (T @ spsolve(estimate, X.T)).T / len(X)),
    )


def covariance(size, rng):
    X = np.where(rng.random((size // 10, size)) < 0.2, 1.0, -1.0)
    return lambda: learned(X, rule="covariance"), lambda: built(*plain.covariance(X))


def storkey(size, rng):
    X = spins(rng, size // 10, size)
    return lambda: learned(X, rule="storkey"), lambda: built(plain.storkey(X))


def max_stability(size, rng):
    X = spins(rng, size // 2, size)

    def peer():
        """The shortest w with A w >= 1, by Lawson and Hanson's least-distance programming."""
        weights, goal = np.zeros((size, size)), np.eye(size + 1)[-1]
        for neuron, row in enumerate(weights):
            A = X * X[:, [neuron]]
            A[:, neuron] = 0
            row[:] = nnls(np.vstack([A.T, np.ones(len(X))]), goal)[0] @ A
        return built(weights / np.linalg.norm(weights, axis=1, keepdims=True))

    return lambda: learned(X, rule="max-stability"), peer


def diluted(size, rng):
    X = spins(rng, size // 10, size)
    return (
        lambda: learned(X, dilution=DILUTION),
        lambda: tn.Network(hebb(X) * plain.connections(rng, size, DILUTION)),
    )


def diluted_storkey(size, rng):
    X = spins(rng, size // 10, size)
    return (
        lambda: learned(X, rule="storkey", dilution=DILUTION),
        lambda: built(plain.storkey(X, plain.connections(rng, size, DILUTION))),
    )


def learn_and_recall(rule):
    """From patterns to the recall of ten cues, so that nothing that `learn` defers is left out."""

    def prepare(size, rng):
        X, T = spins(rng, size // 10, size), chain_matrix(size)
        options = {"crosstalk": ERROR} if rule == "delta" else {}

        def peer():
            weights = plain.without_diagonal(plain.projection(X, T)) if options else hebb(X)
            return run(weights, noisy(rng, X[:10]))

        return lambda: tn.learning.recall(tn.learn(X, rule=rule, **options), X[:10], cues=1), peer

    return prepare


def recall(size, rng):
    X = spins(rng, 10, size)
    network = tn.learn(X)
    return (
        lambda: tn.learning.recall(network, X),
        lambda: run(network.weights, noisy(rng, np.repeat(X, 20, axis=0))),
    )


def hot_recall(follow, **options):
    def prepare(size, rng):
        X, heat = spins(rng, 10, size), 0.5 * size / 10
        network, targets = tn.learn(X), np.repeat(X, 20, axis=0)
        return (
            lambda: tn.learning.recall(network, X, temperature=heat, **options).overlaps.mean(),
            lambda: np.mean(follow(rng, network.weights, noisy(rng, targets), heat) * targets),
        )

    return prepare


def near(ours, peers):
    return abs(ours - peers) < 0.1


def overlap(count, rng):
    states, X = rng.choice([-1, 1], (count, 1000)), rng.choice([-1, 1], (100, 1000))
    return lambda: tn.learning.overlap(states, X), lambda: states @ X.T.astype(float) / 1000


def corrupt(count, rng):
    X = rng.choice([-1, 1], (count, 1000))
    signs = np.broadcast_to(np.where(np.arange(1000) < 100, -1, 1), X.shape)
    return lambda: tn.learning.corrupt(X, 0.1), lambda: X * rng.permuted(signs, axis=1)


def plain_trials(size, error, rng):
    """Five trials at each load that the search for the capacity tries."""
    loads = tn.learning.capacity(size, crosstalk=error, trials=5).loads
    T = chain_matrix(size, error) if error else None

    def peer():
        for load in np.repeat(loads, 5):
            weights = hebb(X := spins(rng, load, size), T)
            run(weights, X, 1), run(weights, noisy(rng, X[:16]))

    return peer


def capacity(size, rng):
    peer = plain_trials(size, ERROR, rng)
    return lambda: tn.learning.capacity(size, crosstalk=ERROR, trials=5), peer


def capacity_curve(size, rng):
    errors = 0, 0.2, 0.4
    peers = [plain_trials(size, error, rng) for error in errors]
    return (
        lambda: tn.learning.capacity_curve(size, errors, trials=5, progress=False),
        lambda: [peer() for peer in peers],
    )


def replica_theory(count, rng):
    points = rng.uniform(0, [0.14, 1], (count, 2))
    return lambda: [tn.learning.hopfield_overlap(*point) for point in points.round(2)], None


def loads_of(size):
    return [size // 20, size // 10, size // 5]


def phase_diagram(size, rng):
    return (
        lambda: tn.learning.phase_diagram(size, loads_of(size), HEATS, progress=False),
        lambda: plain.phase_diagram(size, loads_of(size), HEATS),
    )


def coevolve(updates, rng):
    start = tn.Network(rng.normal(size=(50, 50)))

    def peer():
        network, x = start, spins(rng, 1, 50)[0]
        for _ in range(updates):
            y = network.step(x)
            network, x = tn.Network(0.99 * network.weights + 0.01 * np.outer(y, x)), y

    return lambda: tn.learning.coevolve(start, updates), peer


def coevolve_on_patterns(updates, rng):
    X, start = spins(rng, 10, 100), tn.Network(rng.normal(size=(100, 100)) / 100)

    def peer():
        weights, mixed, records = start.weights.copy(), X @ chain_matrix(100), []
        for update in range(1, updates + 1):
            weights += 0.5 / X.size * (X.T - weights @ X.T) @ mixed
            if update % (updates // 10) == 0:
                records.append(built(plain.without_diagonal(weights.copy())))
        return records[-1]

    options = {"patterns": X, "rule": "delta", "rate": 0.5, "crosstalk": ERROR}
    return lambda: tn.learning.coevolve(start, updates, **options).network, peer


def pattern_file(size, rng):
    path, header = SCRATCH / "patterns.csv", ",".join(f"node{k}" for k in range(size))
    np.savetxt(path, spins(rng, 10, size), "%d", ",", header=header, comments="")
    return path


def learn_command(size, rng):
    path = pattern_file(size, rng)
    program = f"import pandas, threshnet as t; X = pandas.read_csv({str(path)!r}); "
    program += "t.learning.recall(t.learn(X), X)"
    return (
        lambda: command("learn", path),
        lambda: subprocess.run([sys.executable, "-c", program], check=True),
    )


def storkey_command(size, rng):
    path, heat = pattern_file(size, rng), 0.2
    options = "--rule", "storkey", "--dilution", DILUTION, "--temperature", heat
    return (
        lambda: command("learn", path, *options),
        lambda: script("by_numpy.storkey_recall", path, DILUTION, heat, patience=20),
    )


def phase_command(size, rng):
    loads, heats = (",".join(map(str, values)) for values in (loads_of(size), HEATS))
    return (
        lambda: command("phase-diagram", "--size", size, "--loads", loads, "--temperatures", heats),
        lambda: script("by_numpy.phase_diagram", size, loads_of(size), HEATS, patience=20),
    )


SQUARE, CUBIC = (30, 600, 1900), (30, 600, 1300)
UNIT, BUILT, LOOP = "neurons", "NumPy, Network", "NumPy loop"
CASES = [
    Case("learn, clamped", clamped, CUBIC, UNIT, BUILT, same_weights),
    Case("learn, delta", delta, CUBIC, UNIT, BUILT, same_weights),
    Case("learn, delta, 0/1 patterns", binary_delta, CUBIC, UNIT, BUILT, same_weights),
    Case("learn, subspace", subspace, CUBIC, UNIT, BUILT, same_weights),
    Case("learn, compensated cycle", compensated_cycle, CUBIC, UNIT, BUILT, same_weights),
    Case("learn, covariance", covariance, CUBIC, UNIT, BUILT, same_weights),
    Case("learn, storkey", storkey, CUBIC, UNIT, BUILT, same_weights),
    Case("learn, max-stability", max_stability, (20, 150, 270), UNIT, "nnls", same_weights),
    Case("learn, diluted", diluted, CUBIC, UNIT, BUILT),
    Case("learn, diluted storkey", diluted_storkey, (30, 400, 860), UNIT, BUILT),
    Case("learn and recall, clamped", learn_and_recall("clamped"), CUBIC, UNIT, LOOP),
    Case("learn and recall, delta", learn_and_recall("delta"), CUBIC, UNIT, LOOP),
    Case("recall", recall, SQUARE, UNIT, LOOP),
    Case("recall at a temperature", hot_recall(plain.run_hot), SQUARE, UNIT, LOOP, near),
    Case(
        "recall at a temperature, asynchronous",
        hot_recall(plain.run_one_at_a_time, asynchronous=True),
        (30, 300, 950),
        UNIT,
        LOOP,
        near,
    ),
    Case("overlap", overlap, (10, 2000, 20_000), "states", "NumPy", np.allclose),
    Case("corrupt", corrupt, (10, 1000, 10_000), "patterns", "NumPy"),
    Case("capacity", capacity, (50, 200, 600), UNIT, LOOP),
    Case("capacity_curve", capacity_curve, (50, 200, 600), UNIT, LOOP),
    Case("hopfield_overlap, hopfield_capacity", replica_theory, (5, 100, 1000), "points"),
    Case("phase_diagram", phase_diagram, (40, 300, 950), UNIT, LOOP),
    Case("coevolve", coevolve, (20, 500, 5000), "updates", "NumPy loop, Network"),
    Case(
        "coevolve, on patterns",
        coevolve_on_patterns,
        (20, 500, 5000),
        "updates",
        BUILT,
        same_weights,
    ),
    Case("threshnet learn", learn_command, SQUARE, UNIT, "pandas, the library"),
    Case("threshnet learn, diluted storkey, noisy", storkey_command, (30, 1500, 4700), UNIT, LOOP),
    Case("threshnet phase-diagram", phase_command, (40, 1000, 3200), UNIT, LOOP),
]
