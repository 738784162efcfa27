"""Noisy dynamics from the definition, as dense matrices over `oracle.all_states`, and its cases."""

import itertools
import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np

import threshnet as tn
from tests import oracle

_FILE = json.loads(Path(__file__).with_name("noise_cases.json").read_text())
CASES = {case["name"]: case for case in _FILE["cases"] + _FILE["tie_noise_cases"]}
_MODELS = {"budding_yeast_li2004": "budding-yeast", "fission_yeast_davidich2008": "fission-yeast"}


def case_network(case):
    if "model" in case:
        return tn.model(_MODELS[case["model"]]).hold(case.get("held", {}))
    given = case["network"]
    weights = np.zeros((given["n"], given["n"]))
    for source, target, weight in given["edges"]:
        weights[target, source] = weight
    return tn.Network(weights, given["thresholds"], coding=given["coding"], tie=given["tie"])


def transition_matrix(net, temperature=0, tie_noise=None, *, asynchronous):
    """The chance of going from each row to each column in one pick, or in one pass."""
    states, update = oracle.all_states(net), oracle.updater(net)
    off, rows = -(net.coding == "spin"), {state: row for row, state in enumerate(states)}
    tie_noise = (temperature > 0) / 2 if tie_noise is None else tie_noise

    def chance(node, state, value):
        if temperature or tie_noise:
            terms = zip(net.weights[node].tolist(), state, strict=True)
            field = sum(Fraction(w) * x for w, x in terms) - Fraction(net.thresholds[node].item())
            if not field:
                return 1 - tie_noise if value == update(node, state) else tie_noise
            if temperature:
                gap = float(field) * (1 - off) * (1 if value == 1 else -1) / temperature
                return 1 / (1 + math.exp(-gap))
        return float(value == update(node, state))

    def updating(names):
        nodes, matrix = [net.index(n) for n in names if n not in net.held], 0 * np.eye(len(states))
        for state in states:
            chances = [[(v, chance(node, state, v)) for v in (off, 1)] for node in nodes]
            for draws in itertools.product(*chances):
                new = {node: value for node, (value, _) in zip(nodes, draws, strict=True)}
                after = tuple(new.get(node, value) for node, value in enumerate(state))
                matrix[rows[state], rows[after]] = math.prod(p for _, p in draws)
        return matrix

    if asynchronous:
        return np.mean([updating([name]) for name in net.names], axis=0)
    matrix = np.eye(len(states))
    for block in net.schedule or [net.names]:
        matrix = matrix @ updating(block)
    return matrix


def limit(matrix):
    """The long-run chances from each start. Squaring subtracts nothing, so wells do no harm."""
    matrix = (matrix + np.eye(len(matrix))) / 2
    for _ in range(600):
        matrix = matrix @ matrix
        matrix /= matrix.sum(axis=1, keepdims=True)
    return matrix


def noisy_network(seed, size=None):
    """Small weights, which often tie, under random conventions."""
    rng, net = np.random.default_rng(seed), oracle.random_network(seed, size or 1 + seed % 5)
    weights = rng.integers(-2, 3, (net.size, net.size))
    return net.replace(weights=weights, thresholds=rng.integers(-1, 2, net.size))
