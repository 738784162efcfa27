import json
import pickle

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from threshnet import synthesis

RING = ["00", "01", "11", "10"]
NET = tn.Network([[0, 1], [-1, 0]])
# Each makes one result for 0, and a different one for 1.
RESULTS = {
    "design": lambda k: tn.synthesize(cycles=[RING[:: 1 - 2 * k]]),
    "best fit": lambda k: tn.synthesize([["00", "01", "00", RING[2 + k]]], best_fit=True),
    "core": lambda k: tn.synthesize_core([RING[k:]]),
    "embedding": lambda k: tn.embed([3 + k]),
    "forced signs": lambda k: synthesis.forced_signs(tn.synthesize([RING[k:]])),
    "continuations": lambda k: tn.continuations(RING, coding=["binary", "spin"][k]),
    "automaton": lambda k: synthesis.embed_maps([[1, 2, k]]),
    "degeneration": lambda k: synthesis.degeneration(NET.replace(thresholds=2 * k)),
    "equivalence": lambda k: synthesis.equivalent(NET, NET.replace(thresholds=2 * k)),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_results_compare_pickle_and_export(kind):
    first, again, other = map(RESULTS[kind], (0, 0, 1))
    assert len({first, again, other}) == 2
    for result in first, other:
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, copy.summary(), copy.to_dict()) == (result, repr(result), result.to_dict())
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert result.to_dict()["evidence"] == result.evidence == "exact"
        assert "coding" in result.summary()
        assert "synchronous updates" in result.summary()


def test_what_time_leaves_unproved_is_partial():
    signs = synthesis.forced_signs(tn.synthesize([RING]), timeout=0)
    machine = synthesis.embed_maps([[1, 2, 0], [1, 0, 2]], timeout=0)
    for result in signs, tn.embed([1, 7], timeout=0), machine:
        assert result.evidence == "partial"


def test_a_design_does_not_change_with_the_table_that_it_came_from():
    frame = pd.DataFrame([[0, 0], [0, 1], [0, 0], [1, 1]], index=list("abcd"))
    design = tn.synthesize([frame], best_fit=True)
    before = design.to_dict()
    frame.loc["e"] = 1
    frame.index = list("vwxyz")
    assert design.to_dict() == before


@pytest.mark.parametrize(
    "call",
    [
        lambda **limit: synthesis.degeneration(NET, **limit),
        lambda **limit: synthesis.rank(NET, **limit),
        lambda **limit: synthesis.subspace_signs(NET, **limit),
        lambda **limit: synthesis.hadamard_network(8, 4, **limit),
        lambda **limit: synthesis.sufficient_criteria(RING, **limit),
        lambda **limit: synthesis.collapses(NET, "11", **limit),
        lambda **limit: synthesis.meets_cone_condition(NET, np.ones(2), **limit),
        lambda **limit: tn.continuations(RING, **limit),
        lambda **limit: tn.synthesize([RING], **limit),
        lambda **limit: tn.synthesize_core([RING], **limit),
    ],
)
def test_no_time_means_undecided(call):
    with pytest.raises(tn.Undecided):
        call(timeout=0)
