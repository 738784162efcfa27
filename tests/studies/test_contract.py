"""What all studies share: evidence, comparison by value, and a time limit."""

import json
import pickle

import numpy as np
import pytest

import threshnet as tn
from threshnet.studies import derrida, robustness

YEAST = tn.model("fission-yeast")
HELD = tn.Network([[1]], held={0: True}).held

STUDIES = {
    "exact screen": ("exact", lambda k, **how: tn.screen(YEAST, markers=k, **how)),
    "sampled screen": (
        "estimate",
        lambda k, **how: tn.screen(YEAST, method="sample", runs=20, nodes=1, seed=k, **how),
    ),
    "robustness": ("exact", lambda k, **how: robustness(YEAST.hold({k: True}), **how)),
    "some attractors": ("partial", lambda k, **how: robustness(YEAST, top=1 + k, **how)),
    "asynchronous robustness": (
        "estimate",
        lambda k, **how: robustness(
            tn.sample(YEAST, 9, asynchronous=True), repeats=9, seed=k, **how
        ),
    ),
    "exact fates": ("exact", lambda k, **how: tn.screen(YEAST, asynchronous=True, nodes=k, **how)),
    "exact flips": (
        "exact",
        lambda k, **how: robustness(YEAST.hold({k: True}), asynchronous=True, **how),
    ),
    "derrida": ("estimate", lambda k, **how: derrida(YEAST, pairs=9, seed=k, **how)),
    "ensemble": ("estimate", lambda k, **how: tn.ensemble(4, 3, held=HELD, seed=k, **how)),
    "thresholds": ("estimate", lambda k, **how: tn.ensemble(4, 3, thresholds=k * 1e-9, **how)),
    "null models": ("estimate", lambda k, **how: tn.ensemble(YEAST, 2 + k, null="rewired", **how)),
}


@pytest.mark.parametrize("name", STUDIES)
def test_results_compare_by_value_and_state_their_evidence(name):
    evidence, study = STUDIES[name]
    result, again, other = study(0), study(0, timeout=600), study(1)
    assert result == again == pickle.loads(pickle.dumps(result)) != other
    assert hash(result) == hash(again)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["evidence"] == evidence


@pytest.mark.parametrize("name", STUDIES)
def test_no_time_gives_no_answer(name):
    with pytest.raises(tn.Undecided, match="timeout"):
        STUDIES[name][1](0, timeout=0)


@pytest.mark.parametrize(
    "endless",
    [
        lambda **how: tn.screen(
            tn.Network(-np.eye(40)), asynchronous=True, method="sample", max_steps=10**15, **how
        ),
        lambda **how: tn.screen(tn.studies.random_network(30), method="exact", **how),
        lambda **how: robustness(tn.sample(YEAST, 9, asynchronous=True), repeats=10**12, **how),
        lambda **how: derrida(YEAST, steps=10**12, **how),
        lambda **how: tn.ensemble(30, 1, **how),
    ],
)
def test_time_runs_out_in_the_middle_of_the_work(endless):
    with pytest.raises(tn.Undecided):
        endless(timeout=0.05)
