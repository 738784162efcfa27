import json
import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import sparse, stats

import threshnet as tn
from tests import oracle
from threshnet.dynamics.sampling.confidence import simultaneous_intervals
from threshnet.dynamics.simulation import simulator

TOGGLE = tn.Network([[0, -1], [-1, 0]], names=["A", "B"])
CHAOTIC = tn.Network(np.random.default_rng(0).normal(size=(60, 60)))


def hits(seen):
    """The hits of each fixed point and cycle."""
    return {tuple(map(oracle.text, a.states)): a.hits for a in seen.attractors if a.period}


def other_runs(seen):
    return {None: seen.runs - sum(hits(seen).values())}


def assert_follows(counts, chances, runs):
    """Every count is plausible under its exact chance."""
    assert counts.keys() <= {key for key, chance in chances.items() if chance > 0}
    for key, chance in chances.items():
        low, high = stats.binom.interval(1 - 1e-7, runs, np.clip(chance, 0, 1))
        assert low <= counts.get(key, 0) <= high, key


def absorption(net):
    """The exact chance of each fixed point, when one of all the neurons is picked at a time."""
    step, states = oracle.stepper(net.replace(schedule=None)), oracle.all_states(net)
    moves = np.zeros((len(states), len(states)))
    for row, state in enumerate(states):
        for i, value in enumerate(step(state)):
            moves[row, states.index((*state[:i], value, *state[i + 1 :]))] += 1 / net.size
    limit = np.linalg.matrix_power(moves, 1 << 14).mean(axis=0)
    return {(oracle.text(s),): p for s, p in zip(states, limit, strict=True) if step(s) == s}


def among_constants(net, size):
    """`net` spread among held neurons, which takes it across words and to the sparse layout."""
    places = np.linspace(0, size - 1, net.size).astype(int)
    weights, thresholds = np.zeros((size, size), np.int64), np.zeros(size)
    weights[np.ix_(places, places)], thresholds[places] = net.weights, net.thresholds
    others = sorted(set(range(size)) - set(places))
    held = dict.fromkeys(others, False) | {places[net.index(k)]: on for k, on in net.held.items()}
    blocks = [[places[net.index(name)] for name in block] for block in net.schedule or ()]
    large = net.replace(
        weights=weights,
        thresholds=thresholds,
        names=None,
        held=held,
        schedule=[*blocks, others] if blocks else None,
    )
    return large, lambda cycle: tuple("".join(text[i] for i in places) for text in cycle)


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.kernels
def test_frequencies_follow_the_basins(seed):
    net = oracle.random_network(seed)
    large, shrink = among_constants(net, [net.size, 100, 400][seed % 3])
    seen = tn.sample(large, 4000, seed=seed)
    chances = {cycle: basin / 2 ** len(net.free) for cycle, basin in oracle.landscape(net)[0]}
    assert_follows({shrink(cycle): n for cycle, n in hits(seen).items()}, chances, 4000)
    assert seen.unsettled == 0
    assert list(hits(seen).items()) == sorted(hits(seen).items(), key=lambda x: (-x[1], x[0]))


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.kernels
def test_asynchronous_frequencies_follow_the_markov_chain(seed):
    net = oracle.random_network(seed, size=2 + seed % 5)
    large, shrink = among_constants(net, [net.size, 100, 400][seed % 3])
    seen = tn.sample(large, 2000, seed=seed, asynchronous=True, max_steps=2000 // large.size)
    counts, chances = {shrink(cycle): n for cycle, n in hits(seen).items()}, absorption(net)
    never = {None: max(1 - sum(chances.values()), 1e-12)}
    assert_follows(counts | other_runs(seen), chances | never, 2000)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.kernels
def test_large_dense_networks_end_where_their_trajectories_do(seed):
    rng = np.random.default_rng(seed)
    weights = tn.studies.random_network(90, symmetry=0.8, self_loops=True, seed=seed).weights
    net = tn.Network(
        np.rint(weights * [2, 3000, 10**12][seed % 3]),
        rng.integers(-2, 3, 90),
        coding=["spin", "binary"][seed % 2],
        tie=["keep", "on", "off"][seed // 4],
        schedule=np.array_split(rng.permutation(90), seed % 5 + 1),
        held={7: "on"},
    )
    for start in net.bits(rng.random((5, 90)) < 0.5):
        path = [oracle.text(state) for state in net.trajectory(start)]
        cycle = path[path.index(oracle.text(net.step(path[-1]))) :]
        turn = cycle.index(min(cycle))
        seen = tn.sample(net, 2, start=dict(enumerate(start)))
        assert hits(seen) == {(*cycle[turn:], *cycle[:turn]): 2}


@pytest.mark.parametrize("smallest", [0, 1])
@pytest.mark.kernels
def test_the_last_digits_of_wide_weights_decide_near_ties(smallest):
    rng = np.random.default_rng(smallest)
    upper = np.triu(rng.integers(smallest, 3, (90, 90)) * rng.choice([-1, 1], (90, 90)), 1)
    net = tn.Network((upper + upper.T) * 10**12 + rng.integers(-9, 10, (90, 90)))
    for start in rng.random((8, 90)) < 0.5:
        path = [oracle.text(state) for state in net.trajectory(start)]
        ((cycle, _),) = hits(tn.sample(net, 1, start=dict(enumerate(start)))).items()
        assert sorted(cycle) == sorted(path[path.index(oracle.text(net.step(path[-1]))) :])


def test_sclc_frequencies_and_frustration_are_as_published():
    # Chauhan et al. (2021), eLife 10:e64522: hits of 2^20 runs, and frustrated edges of 357.
    published = {
        "001000000000101010100001100000111": (255982, 51),
        "110111111111010100011110011111000": (268326, 52),
        "110111111111010101011110011111000": (255719, 51),
        "001000000000101011100001100000111": (267217, 52),
        "000000010000011111000010010011011": (112, 137),
        "010000010101001011001000100110111": (467, 134),
        "101111101010110100110111011001000": (429, 134),
        "111111101111100000111101101100100": (123, 137),
        "111111101101100000111101101100100": (91, 138),
        "000000010010011111000010010011011": (110, 138),
    }
    seen = tn.sample(tn.model("sclc-33"), 2**20, asynchronous=True)
    expected, edges = zip(*(published[text] for (text,) in oracle.cycle_texts(seen)), strict=True)
    assert (len(expected), seen.unsettled, seen.energies) == (10, 0, None)
    assert stats.chi2_contingency([seen.hits, expected]).pvalue > 0.001
    assert seen.frustrations * 357 == pytest.approx(edges)


def test_intervals_and_the_unseen_bound_cover():
    net = tn.model("fission-yeast")
    exact = {cycle: basin / 1024 for cycle, basin in oracle.landscape(net)[0]}
    listed, covered, bounded = Counter(), Counter(), 0
    for seed in range(400):
        seen = tn.sample(net, 100, seed=seed, threads=1)
        for cycle, (low, high) in zip(oracle.cycle_texts(seen), seen.intervals, strict=True):
            listed[cycle] += 1
            covered[cycle] += low <= exact[cycle] <= high
        bounded += 1 - sum(map(exact.get, hits(seen))) <= seen.unseen < 0.3
    assert all(covered[cycle] >= stats.binom.ppf(0.001, n, 0.95) for cycle, n in listed.items())
    assert bounded >= 0.95 * 400


@pytest.mark.parametrize(("size", "runs"), [(3, 1000), (7, 1000), (12, 2000)])
def test_the_intervals_of_the_most_frequent_attractors_cover(size, runs):
    """All 2^size attractors are equally likely, so the first owes its place to luck alone."""
    net, covered = tn.Network(np.eye(size)), 0
    for seed in range(100):
        low, high = tn.sample(net, runs, seed=seed, threads=1).intervals.T
        covered += low.max() <= 2.0**-size <= high.min()
    assert covered >= stats.binom.ppf(0.001, 100, 0.95)


def test_each_limit_spends_the_risk_that_its_share_allows():
    counts = np.array([2, 3, 40, 5000, 9999])
    low, high = simultaneous_intervals(counts, 10_000).T
    assert stats.binom.sf(counts - 1, 10_000, low) == pytest.approx(0.025 * low, rel=1e-4)
    assert stats.binom.cdf(counts, 10_000, high) == pytest.approx(0.025 * high, rel=1e-4)
    assert simultaneous_intervals(np.array([1]), 1).tolist() == [[0, 1]]


@pytest.mark.kernels
@pytest.mark.parametrize("asynchronous", [False, True])
def test_frequencies_with_gates_follow_the_oracle(asynchronous):
    for seed in range(40):
        net = oracle.random_rule_network(seed, 2 + seed % 4)
        seen = tn.sample(net, 1000, seed=seed, asynchronous=asynchronous, max_steps=200)
        if asynchronous:
            chances = absorption(net)
        else:
            chances = {c: basin / 2 ** len(net.free) for c, basin in oracle.landscape(net)[0]}
        never = {None: max(1 - sum(chances.values()), 1e-12)}
        assert_follows(hits(seen) | other_runs(seen), chances | never, 1000)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_gates_take_no_steps_and_have_no_weights(asynchronous, monkeypatch):
    """Each node of a long line is the parity of the three before it, so gates fill many words."""
    rules = {f"x{k}": f"x{k - 1} ^ x{k - 2} ^ x{k - 3}" for k in range(3, 70)}
    net = tn.Network.from_rules(rules)
    seen = tn.sample(net, 100, asynchronous=asynchronous)
    assert (len(seen.attractors), seen.fixed_point_count, seen.unsettled) == (8, 8, 0)
    start = tn.network.Subcube.enclosing(seen.attractors[0].states)
    again = tn.sample(net, 3, asynchronous=asynchronous, start=start, max_steps=1)
    assert hits(again) == {(str(start),): 3}
    monkeypatch.setattr(simulator, "_NANOSECONDS_PER_CALL", 20_000)  # pauses inside runs
    assert tn.sample(net, 100, asynchronous=asynchronous) == seen
    assert (seen.attractors[0].frustration, seen.energies) == (None, None)
    assert "frustration" not in seen.to_frame()
    with pytest.raises(ValueError, match=r"Frustration needs a weight.*x3"):
        _ = seen.frustrations


def test_a_sample_out_of_time_is_undecided():
    with pytest.raises(tn.Undecided, match="timeout"):
        tn.sample(TOGGLE, timeout=0)


def test_samples_compare_by_value_and_pickle():
    seen = tn.sample(TOGGLE, 100, start={"A": "on"})
    for other in tn.sample(TOGGLE, 100, start={"A": 1}), pickle.loads(pickle.dumps(seen)):
        assert (other, hash(other), other.attractors[0]) == (seen, hash(seen), seen.attractors[0])
    assert seen != tn.sample(TOGGLE, 100)
    assert seen.to_dict()["evidence"] == "estimate"


def test_rare_attractors_are_covered_though_each_was_lucky_to_be_seen():
    seen = tn.sample(tn.Network(np.eye(30)), 1000)
    assert all(a.interval[0] <= 2.0**-30 <= a.interval[1] for a in seen.attractors)
    assert seen.unseen == 1


def test_the_unseen_bound_is_small_once_nothing_new_turns_up():
    assert tn.sample(TOGGLE, 10_000).unseen == pytest.approx(1 - 0.05 ** (1 / 5000))


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(
    "wiring", [{"size": 20}, {"size": 100, "symmetry": 1}, {"size": 300, "in_degree": 2}]
)
def test_one_seed_one_result_however_the_work_is_cut(wiring, asynchronous, monkeypatch):
    net = tn.studies.random_network(**wiring, law="sign", coding="binary", seed=3)
    options = {"asynchronous": asynchronous, "max_steps": 30, "seed": 5}
    whole = tn.sample(net, 200, threads=1, **options)
    assert len(whole.hits) > 1
    assert tn.sample(net, 200, **options | {"seed": 6}).to_dict() != whole.to_dict() | {"seed": 6}
    monkeypatch.setattr(simulator, "_NANOSECONDS_PER_CALL", 20 * net.size * 3)  # pauses inside runs
    assert tn.sample(net, 200, threads=3, **options).to_dict() == whole.to_dict()


def test_a_start_is_not_a_hold():
    seen = tn.sample(TOGGLE, 4000, asynchronous=True, start={"A": "on"})
    assert_follows(hits(seen), {("10",): 0.75, ("01",): 0.25}, 4000)
    assert hits(tn.sample(TOGGLE, 5, start={"A": 1, "B": 1})) == {("00", "11"): 5}
    assert "starting with A=on" in seen.summary()


def test_runs_that_do_not_settle_are_counted_and_bounded():
    seen = tn.sample(CHAOTIC, 50, asynchronous=True, max_steps=5)
    assert (len(seen.attractors), seen.unsettled, seen.unseen) == (0, 50, 1)
    assert "50 runs did not settle" in seen.summary()
    assert seen.to_frame().empty


def test_a_cycle_is_noticed_within_three_periods():
    ring = tn.Network(sparse.eye_array(1001, k=1) + sparse.eye_array(1001, k=-1000))
    assert tn.sample(ring, 3, max_steps=1000).unsettled == 3
    seen = tn.sample(ring, 9, max_steps=3003)
    assert seen.periods.tolist() == [1001] * 9
    states = seen.attractors[0].states
    assert (ring.step(states) == np.roll(states, -1, axis=0)).all()
    assert oracle.text(states[0]) == min(map(oracle.text, states))


@pytest.mark.parametrize("coding", ["spin", "binary"])
@pytest.mark.parametrize("matrix", [np.array, sparse.csr_array])
def test_energy_and_frustration_are_those_of_the_weights_as_given(coding, matrix):
    weights = np.array([[0.5, 0.1, -0.3], [0.1, 0, 0.2], [-0.3, 0.2, 0]])
    levels = np.array([0.05, 0, -0.1])
    seen = tn.sample(tn.Network(matrix(weights), levels, coding=coding, held={2: "on"}), 100)
    for found in seen.attractors:
        (state,) = found.states
        spins = np.where(state > 0, 1, -1)
        assert found.energy == pytest.approx(-state @ weights @ state / 2 + levels @ state)
        assert found.frustration == np.sum(weights * np.outer(spins, spins) < 0) / 7
    assert seen.fixed_point_count


@pytest.mark.parametrize("weights", [[[0, 1], [2, 0]], [[-1, 2], [2, 0]]])
def test_no_energy_where_an_update_could_raise_it(weights):
    seen = tn.sample(tn.Network(weights), 100)
    assert "energy" not in seen.to_frame()
    assert seen.attractors[0].energy is None


def test_cycles_have_neither_energy_nor_frustration():
    seen = pickle.loads(pickle.dumps(tn.sample(TOGGLE, 1000)))
    document = json.loads(json.dumps(seen.to_dict(), allow_nan=False))
    rows = [(row["period"], row["energy"], row["frustration"]) for row in document["attractors"]]
    assert rows == [(2, None, None), (1, -1, 0), (1, -1, 0)]


def test_a_large_hopfield_network_recalls_from_a_partial_cue():
    patterns = np.random.default_rng(0).choice([-1, 1], (20, 1000))
    net = tn.Network(patterns.T @ patterns - 20 * np.eye(1000, dtype=int))
    cue = dict(enumerate(patterns[0, :500].tolist()))
    for asynchronous in False, True:
        (found,) = tn.sample(net, 20, start=cue, asynchronous=asynchronous).attractors
        assert (found.states == patterns[0]).all()


def test_a_sparse_network_of_100000_settles_in_true_attractors():
    half = tn.studies.random_network(100_000, in_degree=2).weights
    net = tn.Network(half + half.T)
    for asynchronous, period in (False, 2), (True, 1):
        seen = tn.sample(net, 2, asynchronous=asynchronous)
        assert seen.periods.tolist() == [period] * 2
        assert all((net.step(a.states) == a.states[::-1]).all() for a in seen.attractors)


def test_progress_counts_up_to_all_runs():
    calls = []
    tn.sample(TOGGLE, 2_000_000, progress=lambda *pair: calls.append(pair))
    assert calls == sorted(calls)
    assert calls[-1] == (2_000_000, 2_000_000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "`runs` must be a whole number of at least 1, got 0"),
        ({"runs": 2.5}, "got 2.5"),
        ({"seed": -1}, "`seed`"),
        ({"max_steps": 0}, "`max_steps`"),
        ({"threads": 0}, "`threads`"),
        ({"start": {"a": "on"}}, "Did you mean 'A'"),
        ({"start": tn.network.Subcube("1")}, "`start` has 1 node"),
        ({"timeout": -1}, "`timeout`"),
        ({"start": {"A": 2}}, "can be on"),
        ({"start": {"B": "off"}}, "cannot start off, since it is held on"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        tn.sample(TOGGLE.hold({"B": "on"}), **options)


def test_asynchronous_runs_do_not_claim_that_there_are_no_cycles():
    summary = tn.sample(CHAOTIC, 10, asynchronous=True, max_steps=5).summary()
    assert "reached 0 fixed points." in summary
    assert "oscillate" in summary
