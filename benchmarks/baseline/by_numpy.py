"""Hopfield memories as a physicist would write them in NumPy. Patterns are rows of spins."""

import numpy as np


def spins(rng, count, size):
    return rng.choice([-1.0, 1.0], (count, size))


def noisy(rng, patterns):
    return np.where(rng.random(patterns.shape) < 0.1, -patterns, patterns)


def without_diagonal(weights):
    np.fill_diagonal(weights, 0)
    return weights


def hebb(patterns, T=None):
    return without_diagonal(patterns.T @ (patterns if T is None else patterns @ T) / len(patterns))


def projection(patterns, T):
    return patterns.T @ np.linalg.lstsq(patterns @ T @ patterns.T, patterns @ T)[0]


def covariance(patterns):
    bias = patterns.mean()
    centred = patterns - bias
    weights = without_diagonal(centred.T @ centred / (patterns.shape[1] * (1 - bias**2)))
    return weights, bias * (weights.sum(axis=1) - 1)


def storkey(patterns, present=None):
    size = patterns.shape[1]
    weights = np.zeros((size, size))
    for s in patterns:
        half = np.outer(s / 2 - weights @ s, s) + weights
        weights += without_diagonal(half + half.T) / size
        if present is not None:
            weights *= present
    return weights


def connections(rng, size, dilution):
    present = np.triu(rng.random((size, size)) >= dilution)
    return present | present.T


def run(weights, states, steps=30):
    on, off = np.array(1, states.dtype), np.array(-1, states.dtype)
    for _ in range(steps):
        states = np.where(states @ weights.T >= 0, on, off)
    return states


def run_hot(rng, weights, states, temperature, steps=30):
    for _ in range(steps):
        pull = np.tanh(states @ weights.T / temperature)
        states = np.where(rng.uniform(-1, 1, states.shape) < pull, 1.0, -1.0)
    return states


def run_one_at_a_time(rng, weights, states, temperature, steps=30):
    """All runs update the same random neuron together, which spares a loop over them."""
    for neuron in rng.integers(len(weights), size=steps * len(weights)):
        pull = np.tanh(states @ weights[neuron] / temperature)
        states[:, neuron] = np.where(rng.uniform(-1, 1, len(states)) < pull, 1.0, -1.0)
    return states


def phase_diagram(size, loads, temperatures, trials=4):
    rng, overlaps = np.random.default_rng(0), np.zeros((len(temperatures), len(loads)))
    for column, load in enumerate(loads):
        for _ in range(trials):
            patterns = spins(rng, load, size)
            weights, cued = hebb(patterns) * (load / size), patterns[:16]
            for row, heat in enumerate(temperatures):
                ends = run_hot(rng, weights, cued, heat, 50) if heat else run(weights, cued, 50)
                overlaps[row, column] += np.mean(ends * cued) / trials
    return overlaps


def storkey_recall(path, dilution, temperature):
    """The mean overlap of 20 cues for each pattern in a CSV file."""
    rng, patterns = np.random.default_rng(0), np.loadtxt(path, delimiter=",", skiprows=1)
    weights = storkey(patterns, connections(rng, patterns.shape[1], dilution))
    targets = np.repeat(patterns, 20, axis=0)
    return np.mean(run_hot(rng, weights, noisy(rng, targets), temperature) * targets)
