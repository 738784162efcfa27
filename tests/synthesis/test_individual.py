import copy
import itertools

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from tests.synthesis import truth
from tests.synthesis.truth import cases, inequalities, makes, spins
from threshnet.solvers import exact
from threshnet.synthesis import fit_neuron
from threshnet.synthesis.cores.counters import full_cycle


@cases("individual")
def test_known_sequences(case):
    sequence, expected = spins(case["sequence"]), case["expected"]
    if expected["feasible"]:
        net = tn.synthesize([sequence], self_dual=True).network
        assert makes(net, sequence[:-1], sequence[1:])
        assert not net.thresholds.any()
        return
    with pytest.raises(tn.Unrealizable) as caught:
        tn.synthesize([sequence], self_dual=True)
    assert caught.value.neuron in expected["infeasible_neurons"]
    assert f"x{caught.value.neuron}" in str(caught.value)
    truth.check_certificate(caught.value, inequalities(sequence, caught.value.neuron, True))


@pytest.mark.parametrize(("inputs", "count"), [(1, 4), (2, 14), (3, 104)])
def test_threshold_functions_are_counted(inputs, count):
    """OEIS A000609."""
    table, found = truth.cube(inputs, 0), 0
    for outputs in itertools.product([0, 1], repeat=len(table)):
        try:
            weights, threshold = fit_neuron(table, outputs)
        except tn.Unrealizable as error:
            rows = np.column_stack([table, np.ones(len(table), int)])
            truth.check_certificate(error, rows * (2 * np.array(outputs)[:, None] - 1))
        else:
            assert (table @ weights > threshold).tolist() == list(outputs)
            found += 1
    assert found == count


def test_synthesize_counts_the_1882_threshold_functions_of_four_inputs():
    """Part of a threshold function's table can be realised too, so prune by prefixes."""
    states = truth.cube(4, 0)

    def completions(outputs):
        steps = [[state, [value, 0, 0, 0]] for state, value in zip(states, outputs, strict=False)]
        try:
            tn.synthesize(steps)
        except tn.Unrealizable:
            return 0
        return 1 if len(outputs) == 16 else completions([*outputs, 0]) + completions([*outputs, 1])

    assert 2 * completions([0]) == 1882  # the others are their negations


@pytest.mark.parametrize("seed", range(60))
def test_random_wirings_agree_with_linear_programming(seed):
    rng = np.random.default_rng(seed)
    size, self_dual = int(rng.integers(2, 9)), seed % 3 == 0
    sequence = rng.choice(
        [-1 if self_dual or seed % 2 else 0, 1], (rng.integers(2, size + 3), size)
    )
    signs = rng.choice([1, -1, 0, np.nan], (size, size), p=[0.15, 0.15, 0.1, 0.6])
    with_bias = signs if self_dual else np.column_stack([signs, np.full(size, np.nan)])
    try:
        net = tn.synthesize([sequence], wiring=signs, self_dual=self_dual).network
    except tn.Unrealizable as error:
        rows = inequalities(sequence, error.neuron, self_dual)
        truth.check_certificate(error, rows, with_bias[error.neuron])
    else:
        assert makes(net, sequence[:-1], sequence[1:])
        assert net.coding == ("binary" if 0 in sequence else "spin")
        assert not (net.weights * signs < 0).any()
        assert not net.weights[signs == 0].any()
        assert not net.can_tie()


@pytest.mark.parametrize("options", [{}, {"self_loops": False}, {"self_dual": True}])
def test_large_problems_get_small_weights(options):
    sequence = np.random.default_rng(1).choice([-1, 1], (91, 64))
    net = tn.synthesize([sequence], **options).network
    assert makes(net, sequence[:-1], sequence[1:])
    assert np.abs(net.weights).max() < 100
    assert net.weights.diagonal().any() == ("self_loops" not in options)


@pytest.mark.parametrize("most_in_process", [0, 700])
def test_large_problems_get_exact_certificates(monkeypatch, most_in_process):
    monkeypatch.setattr(exact, "_MOST_IN_PROCESS", most_in_process)
    sequence = np.random.default_rng(1).choice([-1, 1], (161, 64))
    with pytest.raises(tn.Unrealizable) as caught:
        tn.synthesize([sequence])
    truth.check_certificate(caught.value, inequalities(sequence, caught.value.neuron, False))
    assert np.count_nonzero(caught.value.certificate) <= 66


def test_exponentially_large_weights_are_found():
    source = tn.Network(full_cycle(10))
    cycle = source.trajectory(np.ones(10))
    assert makes(tn.synthesize(cycles=[cycle]).network, cycle, np.roll(cycle, -1, axis=0))


@pytest.mark.parametrize(("size", "count"), [(6, 2), (40, 30)])
@pytest.mark.parametrize("self_dual", [False, True])
def test_symmetric_memories(size, count, self_dual):
    patterns = np.random.default_rng(4).choice([-1, 1], (count, size))
    options = {"symmetric": True, "self_loops": False, "self_dual": self_dual}
    net = tn.synthesize(fixed_points=patterns, **options).network
    assert makes(net, patterns, patterns)
    assert (net.weights == net.weights.T).all()
    assert not net.weights.diagonal().any()


def test_budding_yeast():
    yeast = tn.model("budding-yeast")
    pathway = yeast.trajectory(yeast.state(["Cln3", "Cdh1", "Sic1"]))
    assert len(pathway) == 13
    assert makes(tn.synthesize([pathway]).network, pathway[:-1], pathway[1:])
    published, others = np.sign(yeast.weights), ~np.eye(11, dtype=bool)
    named = {"wiring": yeast.edges(), "names": yeast.names, "self_loops": True}
    for options in {"wiring": yeast}, {"wiring": published, "self_loops": True}, named:
        net = tn.synthesize([pathway], **options).network
        assert makes(net, pathway[:-1], pathway[1:])
        assert ((np.sign(net.weights) == published) | (net.weights == 0))[others].all()
    # The published model needs its ties: MBF stays as it is while it has no input.
    with pytest.raises(tn.Unrealizable, match=r"(?s)MBF.*add --self-loops, or self_loops=True"):
        tn.synthesize([pathway], wiring=published, names=yeast.names)
    with pytest.raises(ValueError, match="`names=`"):
        tn.synthesize([pathway], wiring=yeast.edges())


def test_self_loops_are_advised_only_if_they_suffice():
    with pytest.raises(tn.Unrealizable, match="With self-loops there is"):
        tn.synthesize(fixed_points=["00", "10"], wiring=[])
    with pytest.raises(tn.Unrealizable) as caught:  # they would help x0, but not x1
        tn.synthesize([["10", "11"]], fixed_points=["00"], wiring=[])
    assert "self-loop" not in str(caught.value)


def test_a_network_that_never_ties_implies_no_self_loops():
    states = ["00", "10"]
    net = tn.synthesize(fixed_points=states, wiring=tn.Network(np.zeros((2, 2)))).network
    assert net.edges() == [("x0", "x0", 1)]
    with pytest.raises(tn.Unrealizable):
        tn.synthesize(fixed_points=states, wiring=tn.Network(np.zeros((2, 2)), 0.5))


def test_numpy_booleans_are_options_like_any_other():
    net = tn.synthesize([["00", "01", "00", "11"]], self_loops=np.False_, hidden="auto").network
    assert not net.weights.diagonal().any()
    with pytest.raises(tn.Unrealizable, match="mirror images"):
        tn.synthesize([["++", "--", "-+"]], self_dual=np.True_)
    assert "mirror images" in repr(tn.synthesize_core([["++"]], self_dual=np.True_))


@pytest.mark.parametrize(
    ("states", "self_dual", "coding"),
    [
        ([[1, 1]], False, "spin"),
        (["++"], False, "spin"),
        (["11"], False, "binary"),
        (np.ones((1, 2), bool), False, "binary"),
        (["10"], True, "spin"),
        (np.eye(2, dtype=bool), True, "spin"),
        (pd.DataFrame({"A": [True], "B": [False]}, dtype="boolean"), True, "spin"),
    ],
)
def test_the_coding_follows_the_notation(states, self_dual, coding):
    assert tn.synthesize(fixed_points=states, self_dual=self_dual).network.coding == coding


def test_rows_of_frames_are_aligned_by_name():
    on, off = pd.Series({"A": 1, "B": 0}), pd.Series({"B": 1, "A": 0})
    design = tn.synthesize([[on, off], [off, off]], fixed_points=off)
    assert design.network.names == ("A", "B")
    assert np.vstack(design.states).tolist() == [[1, 0]] + [[0, 1]] * 4


def test_certificates_follow_the_order_given():
    with pytest.raises(tn.Unrealizable) as caught:
        tn.synthesize([["00", "01", "11"]], cycles=[["10"]], fixed_points=["01"])
    assert (caught.value.neuron, caught.value.certificate) == (0, (0, 1, 0, 1))


def test_frames_are_aligned_by_name():
    first = pd.DataFrame({"A": [1, 0], "B": [0, 0]})
    design = tn.synthesize([first, pd.DataFrame({"B": [1, 0], "A": [0, 1]})])
    assert design.network.names == ("A", "B")
    assert design.network.step([[1, 0], [0, 1]]).tolist() == [[0, 0], [1, 0]]
    assert not design.proven_optimal
    assert design.missed == ()
    assert repr(copy.deepcopy(design)) == repr(design)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to realise"),
        ({"sequences": [[[1, 0]]]}, "at least two states"),
        ({"sequences": [[[1, 0], [1]]]}, "2 nodes, but row 1 has 1"),
        ({"sequences": [["10", "11"], ["101", "111"]]}, "row 0 of sequence 1 has 3"),
        ({"sequences": [[[1, 0], [1, 2]]]}, "2 for x1 in row 1"),
        ({"sequences": [["10", "1x"]]}, "'x' for x1 in row 1"),
        ({"sequences": [[[1, 0], [-1, 1]]]}, "mix. Got 0 for x1 in row 0, and -1 for x0 in row 1"),
        ({"sequences": [np.empty((0, 3))]}, "no states"),
        ({"sequences": [np.eye(2), np.eye(3, 2) * 2]}, "2.0 for x0 in row 0 of sequence 1"),
        ({"sequences": 3}, "must be a list"),
        ({"cycles": [[1, 0], [0, 1]]}, r"pass `\[states\]`"),
        ({"cycles": [["10", "01"], ["11", "01"]]}, "(?s)row 1 of cycle 0.*row 1 of cycle 1.*share"),
        ({"cycles": [["10", "01"], ["01", "10"]]}, "row 1 of cycle 0 and row 0 of cycle 1"),
        ({"cycles": [["10", "01", "10"]]}, "once round"),
        ({"fixed_points": [[1, 0]], "self_dual": True}, "has spins"),
        ({"fixed_points": ["10"], "names": "ABC"}, "3 nodes"),
        ({"fixed_points": ["10"], "hidden": "some"}, "'some'"),
        ({"fixed_points": ["10"], "hidden": -1}, "-1"),
        ({"fixed_points": ["10"], "hidden": 1, "best_fit": True}, "not both"),
        ({"fixed_points": ["10"], "objective": "small"}, "smallest-sum"),
        ({"fixed_points": ["10"], "wiring": np.ones((3, 3))}, r"\(3, 3\)"),
        ({"fixed_points": ["10"], "wiring": {("x0", "x7"): 1}}, "no node 'x7'"),
        ({"fixed_points": ["10"], "wiring": {("x0", "x1"): "up"}}, "'up'"),
        ({"fixed_points": ["10"], "wiring": [("x0", "x1", 1), ("x0", "x1", -1)]}, "different"),
        ({"fixed_points": ["10"], "wiring": {"x0": "x1"}}, "a source, a target and the sign"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        tn.synthesize(**options)


def test_series_by_name_and_a_prior_as_a_frame():
    index = pd.MultiIndex.from_product([["wt", "ko"], [0, 1]])
    states = pd.DataFrame([[0, 0], [1, 0], [1, 1], [0, 1]], index, ["A", "B"])
    prior = pd.DataFrame({"source": ["A", "B"], "target": ["B", "A"], "sign": [np.nan, -1]})
    groups, expected = states.groupby(level=0), [("B", "A", -1), ("A", "B", 1)]
    weighted = pd.DataFrame(
        [("B", "A", -0.3), ("A", "B", 2), ("A", "A", 0)], columns=["source", "target", "weight"]
    )
    for series in groups, dict(iter(groups)):
        for wiring in prior, prior.iloc[:, :2], weighted, prior.itertuples(index=False):
            assert tn.synthesize(series, wiring=wiring).network.edges() == expected
    with pytest.raises(ValueError, match="several series"):
        tn.synthesize(states)
    with pytest.raises(ValueError, match="columns source and target"):
        tn.synthesize(groups, wiring=prior.assign(score=1))


@pytest.mark.parametrize(
    ("count", "on", "options"),
    [
        (50, 0.5, {}),
        (50, 0.5, {"symmetric": True}),
        (40, 0.5, {"self_dual": True}),
        (30, 0.2, {"coding": "binary"}),
    ],
)
def test_fixed_points_draw_damaged_patterns_back(count, on, options):
    rng = np.random.default_rng(count)
    patterns = rng.random((count, 100)) < on
    net = tn.synthesize(fixed_points=patterns, **options).network
    wanted = np.repeat(patterns, 4, axis=0)
    damaged = wanted ^ (rng.random(wanted.shape).argsort(axis=1) < 10)
    assert ((net.step(damaged, 30) > 0) == wanted).all(axis=1).mean() > 0.8


def test_only_a_node_that_needs_a_self_loop_gets_one():
    weights = tn.synthesize(fixed_points=["000", "001", "110"]).network.weights
    assert (weights.diagonal() != 0).tolist() == [False, False, True]


@pytest.mark.parametrize("size", [4, 70, 1100])
def test_symmetric_weights_within_a_ring_or_a_certificate(size):
    rng, nodes = np.random.default_rng(size), np.arange(size)
    weights = np.zeros((size, size), int)
    weights[nodes, nodes - 1] = rng.choice([-2, 2], size)
    ring, before = weights + weights.T, rng.choice([-1, 1], (20, size))
    after, options = tn.Network(ring, 1).step(before), {"wiring": ring != 0, "symmetric": True}
    net = tn.synthesize(np.stack([before, after], axis=1), **options).network
    assert (net.step(before) == after).all()
    assert isinstance(net.weights, np.ndarray) == (size < 1000)
    assert not abs(net.weights - net.weights.T).sum()
    after[:, 0], after[:, 1] = before[:, 1], -before[:, 0]
    with pytest.raises(tn.Unrealizable) as caught:
        tn.synthesize(np.stack([before, after], axis=1), self_loops=False, **options)
    weighted = np.array(caught.value.certificate) * after
    sums = weighted.T @ before
    assert weighted.any()
    assert (weighted * after >= 0).all()
    assert not (sums + sums.T)[ring != 0].any()
    assert not weighted.sum(axis=0).any()


def test_a_network_with_gates_gives_its_regulations_as_the_wiring():
    model = tn.Network.from_rules({"A": "B & !C | !B & C", "B": "!A", "C": "C"})
    for with_b, without_b, sign in ("110", "010", 1), ("010", "110", -1):  # B acts both ways on A
        net = tn.synthesize([["010", with_b], ["000", without_b]], wiring=model).network
        assert net.names == model.names
        assert np.sign(net.weights[0, 1]) == sign
    with pytest.raises(tn.Unrealizable, match="within the wiring let B"):
        tn.synthesize([["000", "000"], ["100", "010"]], wiring=model)
