import itertools
import pickle

import numpy as np
import pytest

from threshnet.network import Subcube

PATTERNS = ["".join(pattern) for pattern in itertools.product("01?", repeat=3)]
STATES = [pattern for pattern in PATTERNS if "?" not in pattern]


def states_of(pattern):
    return {s for s in STATES if all(p in ("?", c) for p, c in zip(pattern, s, strict=True))}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_subcube_acts_like_the_set_of_its_states(pattern):
    subcube, states = Subcube(pattern), states_of(pattern)
    bits = np.array([[int(c) for c in state] for state in states])
    assert subcube.size == len(states)
    assert {state for state in STATES if state in subcube} == states
    assert all(row in subcube for row in 2 * bits - 1)
    assert Subcube.enclosing(bits) == Subcube.enclosing(2 * bits - 1) == subcube
    assert Subcube.from_values(subcube.values) == subcube
    for other in PATTERNS:
        assert (subcube <= Subcube(other)) == (states <= states_of(other))
        assert (subcube < Subcube(other)) == (states < states_of(other))


def test_subcubes_hash_and_pickle():
    assert {pickle.loads(pickle.dumps(Subcube("1?"))), Subcube("1?")} == {Subcube("1?")}


def test_bad_patterns_are_refused():
    with pytest.raises(ValueError, match=r"0, 1 and \?"):
        Subcube("1*0")
    with pytest.raises(ValueError, match="2 nodes with 3"):
        assert "10" in Subcube("1??")
