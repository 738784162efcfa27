import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import threshnet as tn
from threshnet.network.state_parser import parse_states, parse_tables

NAMES = ("A", "B", "C", "D")
SPINS = np.array([[1, -1, -1, -1], [1, 1, -1, 1]])
FRAME = pd.DataFrame(SPINS, columns=NAMES)
SHUFFLED = FRAME[["C", "A", "D", "B"]]
KEEPER = tn.Network(np.eye(4), names=NAMES)  # every state is a fixed point

# Each form of the two states, and the coding that it stands for.
FORMS = {
    "array": (SPINS, "spin"),
    "floats": (SPINS.astype(float), "spin"),
    "lists": (SPINS.tolist(), "spin"),
    "objects": (SPINS.astype(object), "spin"),
    "sparse": (sparse.csr_array(SPINS), "spin"),
    "booleans": (SPINS > 0, "binary"),
    "digits": (["1000", "1101"], "binary"),
    "signs": (("+---", "++-+"), "spin"),
    "array of texts": (np.array(["1000", "1101"]), "binary"),
    "column of texts": (pd.Series(["1000", "1101"]), "binary"),
    "frame": (SHUFFLED, "spin"),
    "named tuples": (list(SHUFFLED.itertuples(index=False)), "spin"),
    "nullable frame": (SHUFFLED.astype("Int64"), "spin"),
    "boolean frame": ((SHUFFLED > 0).astype("boolean"), "binary"),
    "default labels": (pd.DataFrame(SPINS), "spin"),
    "series": ([SHUFFLED.iloc[0], FRAME.iloc[1]], "spin"),
    "list and series": ([SPINS[0].tolist(), SHUFFLED.iloc[1]], "spin"),
    "text and series": (["+---", SHUFFLED.iloc[1]], "spin"),
}
CALLS = {
    "step": KEEPER.step,
    "learn": lambda states: tn.learn(states, names=NAMES),
    "recall": lambda states: tn.learning.recall(KEEPER, states),
    "synthesize": lambda states: tn.synthesize(fixed_points=states, names=NAMES),
    "collapses": lambda states: tn.synthesis.collapses(KEEPER, states),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_function_reads_the_same_states(form):
    states, coding = FORMS[form]
    assert np.array_equal(KEEPER.step(states), SPINS)
    design = tn.synthesize(fixed_points=states, names=NAMES)
    assert np.array_equal(np.vstack(design.states) > 0, SPINS > 0)
    assert design.network.coding == coding
    learned = tn.learn(states, names=NAMES)
    assert (learned.names, learned.coding) == (NAMES, coding)
    assert np.array_equal(learned.weights, tn.learn(SPINS).weights)
    assert (tn.learning.recall(KEEPER, states, targets=SPINS, noise=0).overlaps == 1).all()


@pytest.mark.parametrize(
    "state", [SPINS[1], "1101", "++-+", SHUFFLED.iloc[1], SHUFFLED.iloc[1:], [SHUFFLED.iloc[1]]]
)
def test_every_function_reads_the_same_single_state(state):
    assert KEEPER.step(state).ravel().tolist() == SPINS[1].tolist()
    design = tn.synthesize(fixed_points=state, names=NAMES)
    assert np.array_equal(design.states[0] > 0, SPINS[1:] > 0)
    assert np.array_equal(tn.learn(state, names=NAMES).weights, tn.learn(SPINS[1]).weights)
    assert (tn.learning.recall(KEEPER, state, targets=SPINS[1], noise=0).overlaps == 1).all()
    for tau, expected in (SPINS[1], True), (SHUFFLED.to_numpy()[1], False):
        net = tn.synthesis.collapsing_network(tau).replace(names=NAMES)
        assert tn.synthesis.collapses(net, state) == expected


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("states", "message"),
    [
        (FRAME.rename(columns={"B": "b"}), "label 'b', which is no node. Did you mean 'B'"),
        (SHUFFLED.rename(columns=str.lower), "label 'c', which is no node"),
        ([FRAME.iloc[0], FRAME.iloc[1].rename({"D": "E"})], "label 'E'"),
        (FRAME.assign(E=1), "label 'E'"),
        (FRAME[["A", "B", "C"]], "no value for the node 'D'"),
        (FRAME[["A", "B", "C", "C"]], "'C' is repeated"),
        (pd.DataFrame(np.ones((4, 4)), index=list("DCBA")), "rows are the nodes"),
        ([[1, 1, 1, 1], [1, 1]], "each of 4 nodes, but row 1 has 2"),
        (["1111", "11x1"], "'x' for C in row 1"),
        ([[1, 1, 1, 0.5]], "0.5 for D in row 0"),
        ([[1, 1, 0, -1]], "mix. Got 0 for C in row 0, and -1 for D in row 0"),
        (["+0-+"], "not a mix"),
    ],
)
def test_every_function_refuses_the_same_input(call, states, message):
    with pytest.raises(ValueError, match=message):
        CALLS[call](states)


def test_a_network_refuses_numbers_in_the_other_coding_but_takes_any_text():
    binary = KEEPER.recode("binary")
    with pytest.raises(ValueError, match="0 or 1, got -1 for B"):
        binary.step(SPINS[0])
    assert binary.step("+---").tolist() == [1, 0, 0, 0]
    assert binary.step([1, 1, 1, 1]).tolist() == [1, 1, 1, 1]


def test_labels_that_name_no_node_need_unnamed_nodes_or_a_renaming():
    other = SHUFFLED.set_axis(list("pqrs"), axis=1)
    assert np.array_equal(tn.Network(np.eye(4)).step(other), other)
    with pytest.raises(ValueError, match="label 'p'"):
        KEEPER.step(other)
    first, second = parse_tables([other, other[list("srqp")]], NAMES, rename=True)
    assert first.names == NAMES
    assert first.bits.tolist() == second.bits.tolist() == (other > 0).to_numpy().tolist()
    assert np.array_equal(parse_states(SHUFFLED, NAMES, rename=True).bits, SPINS > 0)
    with pytest.raises(ValueError, match="label 'c'"):
        parse_states(SHUFFLED.rename(columns=str.lower), NAMES, rename=True)


def test_tables_share_their_names_and_their_coding():
    plain, labelled = parse_tables([["1000"], SHUFFLED])
    assert (plain.names, plain.coding) == (labelled.names, "spin") == (tuple("CADB"), "spin")
    with pytest.raises(ValueError, match="not a mix"):
        parse_tables([[1, 0], [1, -1]])


def test_labels_are_matched_in_any_sequence_of_several():
    plain, labelled = SPINS.tolist(), [FRAME.iloc[0], SHUFFLED.iloc[1]]
    design = tn.synthesize([plain, labelled])
    assert [states.tolist() for states in design.states] == [plain, plain]


@pytest.mark.parametrize("states", [None, 1, {"A": 1}, np.ones((1, 2, 4)), [], ""])
def test_what_is_no_state_is_refused(states):
    with pytest.raises(ValueError, match="state"):
        KEEPER.step(states)
