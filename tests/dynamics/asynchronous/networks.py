"""The reference cases of asynchronous dynamics, and random networks beyond the naive oracle."""

import json
from pathlib import Path

import numpy as np

import threshnet as tn
from tests import oracle
from tests.dynamics.search.networks import sparse_weights

CASES = {
    case["name"]: case
    for case in json.loads(Path(__file__).with_name("asynchronous_cases.json").read_text())["cases"]
}
MODELS = {
    "budding_yeast_li2004": lambda: tn.model("budding-yeast"),
    "emt22_hari2022": lambda: tn.model("emt-22"),
    "emt26_hari2022": lambda: tn.model("emt-26"),
    "sclc33_chauhan2021": lambda: tn.model("sclc-33"),
    "emt72_fontclos2018": lambda: tn.model("emt-72"),
}


def case_network(name):
    case = CASES[name]
    if "model" in case:
        return MODELS[case["model"]]().hold(case.get("held", {}))
    given = case["network"]
    weights = np.zeros((given["n"], given["n"]), int)
    sources, targets, values = np.transpose(given["edges"])
    weights[targets, sources] = values
    return tn.Network(weights, given["thresholds"], coding=given["coding"], tie=given["tie"])


def small_network(seed, size=None):
    """Weights for an even seed, and rules with gates for an odd one, under random conventions."""
    return (oracle.random_rule_network if seed % 2 else oracle.random_network)(seed, size)


def sparse_network(seed, size):
    """Two to four inputs a node: weights for an even seed, and rules for an odd one."""
    rng = np.random.default_rng(seed)
    if seed % 2:
        names = [f"x{i}" for i in range(size)]
        inputs = (rng.choice(names, rng.integers(1, 4)) for _ in names)
        rules = [oracle.random_rule(rng, some, rng.integers(3)) for some in inputs]
        return tn.Network.from_rules(dict(zip(names, rules, strict=True)))
    weights = sparse_weights(rng, size, rng.integers(2, 5))
    return oracle.random_network(seed, size).replace(weights=weights, thresholds=0)
