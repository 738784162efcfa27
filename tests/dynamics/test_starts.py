"""The forms that a `start` may take."""

import pandas as pd
import pytest

import threshnet as tn
from threshnet.dynamics.starts import given_values

NET = tn.Network.from_rules({"A": "B", "B": "C", "C": "A"})
WHOLE = {"A": True, "B": False, "C": False}
LABELLED = pd.Series({"C": 0, "A": 1, "B": 0})


@pytest.mark.parametrize("start", ["100", [1, 0, 0], WHOLE, LABELLED, LABELLED.to_frame().T])
def test_a_whole_state(start):
    assert given_values(NET, start) == WHOLE


@pytest.mark.parametrize("start", ["1??", {"A": "on"}, {0: 1}, pd.Series({"A": 1})])
def test_some_nodes(start):
    assert given_values(NET, start) == {"A": True}


def test_held_nodes_overwrite_a_state_but_not_a_named_value():
    held = NET.hold({"B": True})
    assert given_values(held, "100") == WHOLE | {"B": True}
    with pytest.raises(ValueError, match="cannot start off"):
        given_values(held, {"B": False})


def test_a_batch_is_refused():
    with pytest.raises(ValueError, match="one state, got 2"):
        given_values(NET, ["100", "010"])
