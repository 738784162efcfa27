"""Sparse networks that are too large to sweep, and the recorded answers for some."""

import json
from pathlib import Path

import numpy as np

import threshnet as tn

CASES = {
    case["name"]: case
    for case in json.loads(Path(__file__).with_name("cases.json").read_text())["cases"]
}


def sparse(size, degree, seed, **conventions):
    """Each node reads `degree` nodes, with whole weights from -9 to 9."""
    rng, weights = np.random.default_rng(seed), np.zeros((size, size), int)
    for row in weights:
        signs = rng.choice([-1, 1], degree)
        row[rng.choice(size, degree, replace=False)] = signs * rng.integers(1, 10, degree)
    return tn.Network(weights, **conventions)


def case_network(case):
    given = case["network"]
    sources, targets, values = np.transpose(given["edges"])
    weights = np.zeros((given["n"], given["n"]), int)
    weights[targets, sources] = values
    return tn.Network(weights, given["thresholds"], coding=given["coding"], tie=given["tie"])


def as_recorded(land):
    """A landscape in the terms of a case."""
    first = land.cycles.take(np.arange(min(20, len(land.basins))))
    return {
        "attractors": len(land.attractors),
        "basins": {c[0]: str(basin) for c, basin in zip(first.texts(), land.basins, strict=False)},
        "periods": first.periods.tolist(),
        "smallest_basin": str(land.basins[-1]),
        "core_size": land.core_size,
    }
