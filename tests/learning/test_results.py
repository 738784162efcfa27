import json
import pickle

import numpy as np
import pytest

import threshnet as tn
from tests.learning.reference import spins
from threshnet.learning import capacity, capacity_curve, coevolve, phase_diagram, recall

X = spins(2, 12)
MEMORY, FLOW = tn.learn(X), tn.MeanField([[2, 0], [0, 1]], 0.2)
# Each makes different values for k = 0 and k = 1.
RESULTS = {
    "recall": (lambda k: recall(MEMORY, X, seed=k), "estimate"),
    "clean recall": (lambda k: recall(MEMORY, X, noise=0, steps=k), "exact"),
    "capacity": (lambda k: capacity(8, rule="delta", trials=2, loads=[20], seed=k), "estimate"),
    "curve": (lambda k: capacity_curve(12, [k / 4], trials=2), "estimate"),
    "phases": (lambda k: phase_diagram(8, [2, 20], 0, rule="delta", seed=k), "estimate"),
    "coevolution": (lambda k: coevolve(MEMORY, 3 + k), "exact"),
    "equilibria": (lambda k: tn.MeanField(np.diag([2, 1, 0]), k / 4).equilibria, "exact"),
    "complex": (lambda k: tn.MeanField(np.diag([1 + k, -1]), 1).equilibria, "exact"),
}
RECORDS = {
    "chain": lambda k: tn.Crosstalk.chain(4, k / 4),
    "kind": lambda k: (tn.Crosstalk.chain, tn.Crosstalk.ring)[k](4, 0.5),
    "matrix": lambda k: tn.Crosstalk([[1, k], [0, 1]]),
    "limit": lambda k: FLOW.limit([1 - 2 * k, 0]),
    "family": lambda k: tn.MeanField(np.diag([2, 1])).equilibria[k],
    "kernel": lambda k: tn.MeanField(np.diag([k, 1 - k])).equilibria.kernel,
} | {name: make for name, (make, _) in RESULTS.items()}


@pytest.mark.parametrize("name", RECORDS)
def test_values_compare_hash_and_pickle(name):
    make = RECORDS[name]
    assert make(0) == pickle.loads(pickle.dumps(make(0))) != make(1)
    assert len({make(0), make(0), make(1)}) == 2


@pytest.mark.parametrize("name", RESULTS)
def test_results_are_strict_json_with_their_evidence(name):
    make, evidence = RESULTS[name]
    data = make(0).to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data != make(1).to_dict()
    assert data["evidence"] == evidence


@pytest.mark.parametrize(
    "call",
    [
        lambda: tn.learn(X, timeout=0),
        lambda: recall(MEMORY, X, timeout=0),
        lambda: capacity(12, timeout=0),
        lambda: phase_diagram(12, 2, 0, timeout=0),
        lambda: capacity_curve(12, [0.1], timeout=0),
        lambda: coevolve(MEMORY, 10**9, patterns=X, timeout=0.01),
        lambda: FLOW.iterate([1, 0], 0.1, 10, timeout=0),
        lambda: FLOW.angles([0.1], timeout=0),
    ],
)
def test_long_calls_stop_at_their_timeout(call):
    with pytest.raises(tn.Undecided):
        call()
