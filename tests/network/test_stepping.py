import numpy as np
import pytest
from scipy import sparse

import threshnet as tn
from tests import oracle


def assert_steps_like(net, truth, states, times=1):
    step, expected = oracle.stepper(truth), [tuple(state) for state in states]
    for _ in range(times):
        expected = [step(state) for state in expected]
    assert list(map(tuple, net.step(states, times).tolist())) == expected


@pytest.mark.kernels
def test_every_convention_follows_the_definition():
    for seed in range(400):
        net = oracle.random_network(seed)
        states = oracle.all_states(net)
        assert_steps_like(net, net, states)
        assert_steps_like(net, net, states[-2:], times=3)


@pytest.mark.parametrize("scale", [0.1, 1 / 3, np.pi, 1e-300, 1e290, 1e15, 1e18, 7e-9])
def test_scaling_changes_nothing(scale):
    for seed in range(120):
        net = oracle.random_network(seed)
        if np.abs(net.weights).max() <= 1000:
            scaled = net.replace(weights=net.weights * scale, thresholds=net.thresholds * scale)
            assert scaled.form.fingerprint == net.form.fingerprint


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("row", [[0.1, 0.2, -0.3], [1.234, 2.5, -3.734], [1 / 7, 2 / 7, -3 / 7]])
def test_numbers_mean_what_was_typed(row, dtype):
    weights = np.array([row] * 3, dtype)
    assert tn.Network(weights, tie="on").step([1, 1, 1]).tolist() == [1, 1, 1]
    assert tn.Network(weights, tie="off").step([1, 1, 1]).tolist() == [-1, -1, -1]


def test_long_decimals_tie_too():
    weights = [[0.123456789, 0.2, -0.323456789]] * 3
    assert tn.Network(weights).step([[1, 1, 1], [-1, -1, -1]]).tolist() == [[1] * 3, [-1] * 3]


@pytest.mark.parametrize(
    "row", [[1, -1 + 1e-14], [2**55 + 1, -(2**55)], [2.0**52 + 1, -(2.0**52)], [1e-20, 0]]
)
def test_a_near_tie_is_no_tie(row):
    assert tn.Network([row, row], tie="off").step([1, 1]).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("threshold", "under_on", "under_off"),
    [(0.1 * 3 * 10, 1, 0), (3 + 1e-12, 0, 0), (3 - 1e-12, 1, 1), (1e300, 0, 0), (-1e300, 1, 1)],
)
def test_real_threshold_beside_whole_weights(threshold, under_on, under_off):
    for weights in [[3]], [[3.0]]:
        net = tn.Network(weights, threshold, coding="binary")
        assert [net.replace(tie=tie).step([1])[0] for tie in ("on", "off")] == [under_on, under_off]


@pytest.mark.parametrize("kind", ["small", "huge", "real", "sparse", "scheduled"])
@pytest.mark.kernels
def test_large_networks_are_exact(kind):
    rng, size = np.random.default_rng(5), 70
    weights = rng.integers(-1, 2, (size, size))
    if kind == "huge":  # the small part alone breaks the large part's many ties
        weights = weights * 2**50 + rng.integers(-1, 2, (size, size))
    elif kind == "real":
        weights = weights + 1e-9 * rng.normal(size=(size, size))
    elif kind == "sparse":
        weights = sparse.csr_matrix(weights * (rng.random((size, size)) < 0.1))
    schedule = np.array_split(rng.permutation(size), 3) if kind == "scheduled" else None
    net = tn.Network(weights, schedule=schedule, held={3: True})
    states = rng.choice([-1, 1], (5 if kind == "real" else 67, size))
    assert_steps_like(net, net, states, times=2)
    path = net.trajectory(states[0], max_steps=9)
    assert len(path) == 10
    assert np.array_equal(net.step(path[:-1]), path[1:])


@pytest.mark.parametrize("largest", [3, 2**56])  # running totals of the larger ones wrap round
def test_one_state_of_a_sparse_network_with_a_hub(largest):
    rng, size = np.random.default_rng(6), 300
    weights = rng.integers(-largest // 2, largest, (size, size))
    weights[rng.random((size, size)) > 0.02] = 0
    weights[140:150] = rng.integers(-3, 4, (10, size))
    net = tn.Network(sparse.csr_array(weights), held={200: False})
    assert_steps_like(net, net, [np.where(rng.random(size) < 0.9, 1, -1)], times=2)


def test_trajectory_stops_before_the_first_repeat():
    for seed in range(100):
        net = oracle.random_network(seed)
        step, visited = oracle.stepper(net), [oracle.all_states(net)[-1]]
        while step(visited[-1]) not in visited:
            visited.append(step(visited[-1]))
        assert list(map(tuple, net.trajectory(visited[0]).tolist())) == visited


def test_recoding_keeps_the_dynamics():
    rng = np.random.default_rng(0)
    for seed in range(150):
        net = oracle.random_network(seed)
        if seed % 2:  # irrational weights that can still cancel
            net = net.replace(
                weights=np.sign(net.weights) * rng.choice([1, np.e], net.weights.shape)
            )
        other = net.recode("binary" if net.coding == "spin" else "spin")
        states = np.array(oracle.all_states(net)) > 0
        assert other.coding != net.coding
        assert np.array_equal(other.step(states) > 0, net.step(states) > 0)


def test_recoding_keeps_ordinary_weights():
    net = tn.Network([[0.1, 0.2], [-0.3, 0.4]]).recode("binary")
    assert net.weights.tolist() == [[0.1, 0.2], [-0.3, 0.4]]
    assert net.thresholds == pytest.approx([0.15, 0.05])


@pytest.mark.kernels
def test_ties_are_found_exactly():
    answers = set()
    for seed in range(300):
        net = oracle.random_network(seed, schedule=None)
        on, off = (oracle.stepper(net.replace(tie=tie)) for tie in ("on", "off"))
        answers.add(expected := any(on(state) != off(state) for state in oracle.all_states(net)))
        assert net.can_tie() == expected
    assert answers == {True, False}


@pytest.mark.kernels
def test_ties_in_wide_rows():
    rng = np.random.default_rng(1)
    assert tn.Network(np.round(1000 * rng.normal(size=(300, 300)))).can_tie()
    assert not tn.Network(np.ones((301, 301))).can_tie()
    assert not tn.Network(rng.normal(size=(30, 30))).can_tie()
    with pytest.raises(tn.Undecided, match="subset-sum"):
        tn.Network(rng.normal(size=(60, 60))).can_tie()
