"""Synthesis. Where no tool does the job, the peer is the obvious SciPy or NumPy code."""

import contextlib

import numpy as np
from scipy.optimize import LinearConstraint, linprog, milp

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.harness import SCRATCH, command, random_weights
from benchmarks.inference import observed, planted
from benchmarks.synthesis import highs, planted_steps, random_steps
from threshnet import synthesis

HIGHS, NUMPY = "HiGHS, neuron by neuron", "NumPy"


def cube(size):
    return np.where(np.arange(2**size)[:, None] >> np.arange(size) & 1, 1.0, -1.0)


def by_highs(before, after):
    return lambda: [highs(before, wanted) for wanted in after.T]


def sequence(size, rng):
    given, before, after = random_steps(rng, size, size * 4 // 3)
    return lambda: tn.synthesize(given, self_dual=True), by_highs(before, after)


def single_steps(count, rng):
    given, before, after = planted_steps(rng, 16, count)
    return lambda: tn.synthesize(given), by_highs(before, after)


def refusal(size, rng):
    states = rng.choice([-1, 1], (3 * size, size))

    def ours():
        with contextlib.suppress(tn.Unrealizable):
            tn.synthesize([states])

    return ours, lambda: highs(states[:-1], states[1:, 0])


def sparse_wiring(size, rng):
    net = tn.Network(random_weights(rng, size, in_degree=5), 0.5)
    before = rng.choice([-1, 1], (50, size))
    given, signs = np.stack([before, after := net.step(before)], axis=1), np.sign(net.weights)

    def peer():
        for row, wanted in zip(signs, after.T, strict=True):
            rows = np.column_stack([before[:, row != 0] * row[row != 0], -np.ones(50)])
            linprog(np.zeros(rows.shape[1]), -rows * wanted[:, None], -np.ones(50))

    return lambda: tn.synthesize(given, wiring=signs), peer


def symmetric(size, rng):
    patterns = rng.choice([-1, 1], (size // 2, size))
    return lambda: tn.synthesize(fixed_points=patterns, symmetric=True, self_loops=False), None


def memories(size, rng):
    patterns = rng.choice([-1, 1], (size // 2, size))
    return lambda: tn.synthesize(fixed_points=patterns), None


def incomplete(size, rng):
    network, prior = planted(rng, size)
    _, series = observed(rng, network, 30)
    return lambda: tn.synthesize(series, wiring=prior), None


def incomplete_signs(size, rng):
    design = incomplete(size, rng)[0]()
    return lambda: synthesis.forced_signs(design), None


def objective(name):
    def prepare(size, rng):
        given, before, after = random_steps(rng, size, size)

        def least_sums():
            for wanted in after.T:
                rows = np.hstack([before, -before]) * wanted[:, None]
                milp(np.ones(2 * size), integrality=1, constraints=LinearConstraint(rows, lb=1))

        peer = least_sums if name == "smallest-sum" else None
        return lambda: tn.synthesize(given, self_dual=True, objective=name), peer

    return prepare


def best_fit(count, rng):
    given, _, _ = planted_steps(rng, 8, count)
    given[:, 1] *= np.where(rng.random((count, 8)) < 0.03, -1, 1)
    return lambda: tn.synthesize(given, best_fit=True), None


def hidden(size, rng):
    states = rng.choice([0, 1], (3 * size, size))
    return lambda: tn.synthesize([states], hidden="auto"), None


def forced_signs(size, rng):
    given, before, after = random_steps(rng, size, size * 3 // 2)
    design = tn.synthesize(given, self_dual=True)
    edges = np.argwhere(design.network.weights)
    return (
        lambda: synthesis.forced_signs(design),
        lambda: [highs(np.delete(before, j, axis=1), after[:, i]) for i, j in edges],
    )


def continuations(size, rng):
    (states,), _, after = random_steps(rng, size, size * 4 // 3)
    trials = [np.vstack([after, np.full(size, value)]) for value in (-1, 1)]
    return lambda: tn.continuations(states, self_dual=True), by_highs(states, np.hstack(trials))


def criteria(size, rng):
    states = rng.choice([-1, 1], (size, size))
    halves = [(states[:-1] * wanted[:, None] + 1) / 2 for wanted in states[1:].T]
    rank = np.linalg.matrix_rank
    return (
        lambda: synthesis.sufficient_criteria(states, self_dual=True),
        lambda: [rank(np.vstack([half, np.ones(size)])) > rank(half) for half in halves],
    )


def truth_table(inputs, rng):
    table = cube(inputs)
    outputs = table @ rng.normal(size=inputs) > 0
    return lambda: synthesis.fit_neuron(table > 0, outputs), lambda: highs(table, 2 * outputs - 1)


def core(size, rng):
    cycle = rng.choice([-1, 1], (size * 2 // 3, size))
    return lambda: tn.synthesize_core([cycle], self_dual=True), None


def core_by_construction(size, rng):
    cycle = rng.choice([-1, 1], (size, size))
    return lambda: tn.synthesize_core([cycle], hidden="auto"), None


def embed(length, rng):
    return lambda: tn.embed([length]), None


def embed_maps(size, rng):
    maps = [rng.permutation(size), rng.permutation(size)]
    return lambda: synthesis.embed_maps(maps, timeout=2), None


def bounds(size, rng):
    v = rng.integers(-9, 10, (60, size // 10))
    return lambda: (tn.core_bound(size, size // 2), synthesis.refined_bound(v)), None


def hadamard(rank, rng):
    return lambda: synthesis.hadamard_network(32, rank), None


def collapse(size, rng):
    tau = rng.choice([-1, 1], size)
    return lambda: synthesis.collapses(synthesis.collapsing_network(tau, size // 2), tau), None


def cone(size, rng):
    net = tn.Network(weights := 300 * np.ones((size, size), int) + np.eye(size, dtype=int))
    net = net.replace(weights=weights * (1 + (np.arange(size) == 0)))

    def peer():
        fields = cube(size) @ net.weights.T
        return (fields.sum(axis=1) ** 2 > (size - 1) * (fields**2).sum(axis=1)).all()

    return lambda: synthesis.meets_cone_condition(net, np.ones(size)), peer


def degeneration(size, rng):
    net = tn.Network(random_weights(rng, size))

    def peer():
        return np.bincount(np.bincount((cube(size) @ net.weights.T > 0) @ 2 ** np.arange(size)))

    return lambda: synthesis.degeneration(net), peer


def equivalent(size, rng):
    first = tn.Network(2 * random_weights(rng, size), 1)
    second = tn.Network(first.weights + rng.uniform(-0.5, 0.5, (size, size)) / size, 1)

    def peer():
        states = cube(size)
        return ((states @ first.weights.T > 1) == (states @ second.weights.T > 1)).all()

    return lambda: synthesis.equivalent(first, second), peer


def conjugate(size, rng):
    weights, order = 2 * random_weights(rng, size, in_degree=3), rng.permutation(size)
    flips = rng.choice([-1, 1], size)
    first = tn.Network(weights, 1)
    second = tn.Network((weights * np.outer(flips, flips))[np.ix_(order, order)], flips[order])
    return lambda: synthesis.conjugate(first, second), None


def synthesize_command(size, rng):
    (states,), _, _ = random_steps(rng, size, size)
    header = ",".join(f"g{k}" for k in range(size))
    np.savetxt(path := SCRATCH / "states.csv", states, "%d", ",", header=header, comments="")
    return lambda: command("synthesize", path, "--as", "series", "-o", SCRATCH / "net.json"), None


CASES = [
    Case("synthesize", sequence, (12, 100, 215), "neurons", HIGHS),
    Case("synthesize, single steps", single_steps, (30, 2000, 20_000), "transitions", HIGHS),
    Case("synthesize, refusal", refusal, (12, 150, 320), "neurons", "HiGHS, no certificate"),
    Case("synthesize, sparse wiring", sparse_wiring, (12, 300, 3000), "neurons", HIGHS),
    Case("synthesize, symmetric", symmetric, (12, 150, 320), "neurons"),
    Case("synthesize, fixed points", memories, (12, 300, 650), "neurons"),
    Case("synthesize, missing values", incomplete, (12, 80, 800), "neurons"),
    Case("synthesize, widest margin", objective("widest-margin"), (12, 50, 90), "neurons"),
    Case("synthesize, smallest sum", objective("smallest-sum"), (8, 16, 20), "neurons", HIGHS),
    Case("synthesize, fewest edges", objective("fewest-edges"), (8, 12, 15), "neurons"),
    Case("synthesize, best fit", best_fit, (20, 80, 160), "transitions"),
    Case("synthesize, hidden", hidden, (4, 60, 130), "neurons"),
    Case("forced_signs", forced_signs, (10, 25, 50), "neurons", "HiGHS, edge by edge"),
    Case("forced_signs, missing values", incomplete_signs, (12, 80, 800), "neurons"),
    Case("continuations", continuations, (12, 80, 170), "neurons", HIGHS),
    Case("sufficient_criteria", criteria, (12, 80, 140), "neurons", "NumPy, inexact"),
    Case("fit_neuron", truth_table, (4, 13, 16), "inputs", "HiGHS"),
    Case("synthesize_core", core, (12, 30, 36), "neurons"),
    Case("synthesize_core, hidden", core_by_construction, (50, 200, 430), "neurons"),
    Case("embed", embed, (11, 30_000, 300_000), "states"),
    Case("embed_maps", embed_maps, (3, 30, 100), "elements"),
    Case("core_bound and refined_bound", bounds, (20, 3000, 10_000), "neurons"),
    Case("hadamard_network", hadamard, (4, 16, 19), "columns"),
    Case("collapsing_network and collapses", collapse, (12, 300, 1000), "neurons"),
    Case("meets_cone_condition", cone, (8, 18, 22), "neurons", NUMPY),
    Case("degeneration", degeneration, (8, 19, 22), "neurons", NUMPY),
    Case("equivalent", equivalent, (8, 19, 26), "neurons", NUMPY),
    Case("conjugate", conjugate, (8, 100, 1000), "neurons"),
    Case("threshnet synthesize", synthesize_command, (12, 200, 600), "neurons"),
]
