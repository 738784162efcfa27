"""Missing values, against the enumeration of all fillings and all small networks."""

import functools
import itertools

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from tests.synthesis import truth
from tests.synthesis.truth import makes
from threshnet.synthesis import FilledValue, forced_signs
from threshnet.synthesis.missing import clauses

SEEDS = range(24)
ROWS = np.array(list(itertools.product(range(-2, 3), repeat=3)))  # enough for three inputs


@pytest.fixture(params=["truth tables", "conflicts alone"])
def encoding(request, monkeypatch):
    if request.param == "conflicts alone":
        monkeypatch.setattr(clauses, "MOST_TABULATED", 0)


class Tiny:
    """A random problem on three nodes, and its answers by brute force."""

    def __init__(self, seed, *, symmetric=False, noise=0.04):
        rng = np.random.default_rng(seed)
        self.self_dual, self.symmetric, self.closed = seed % 3 == 0, symmetric, seed % 4 == 1
        weights = rng.normal(size=(3, 3))
        weights += weights.T * symmetric
        self.signs = np.where(rng.random((3, 3)) < 0.5, np.nan, np.sign(weights))
        self.signs[rng.random((3, 3)) < 0.1] = 0
        net = tn.Network(weights * (self.signs != 0), rng.normal(size=3) * (not self.self_dual))
        starts = rng.choice([-1, 1], (3, 3))
        self.series = np.stack([starts, net.step(starts), net.step(starts, 2)], axis=1) * 1.0
        self.series *= np.where(rng.random((3, 3, 3)) < noise, -1, 1)
        self.series.flat[rng.choice(27, 5, replace=False)] = np.nan
        if self.closed:  # the last series becomes a fixed point
            self.series[2, 1:] = 1
            self.series[2, 0, 0] = np.nan
        self.gaps = np.isnan(self.series)

    def design(self, **options):
        given = {"sequences": self.series}
        if self.closed:
            given = {"sequences": self.series[:2], "fixed_points": self.series[2, :1]}
        options |= {"self_dual": self.self_dual, "symmetric": self.symmetric, "coding": "spin"}
        return tn.synthesize(**given, wiring=self.signs, **options)

    def steps(self, values):
        series = self.series.copy()
        series[self.gaps] = values
        before, after = series[:, :2].reshape(6, 3), series[:, 1:].reshape(6, 3)
        if self.closed:
            before, after = before[:5], np.vstack([after[:4], before[4]])
        return before.astype(int), after.astype(int)

    @functools.cached_property
    def fillings(self):
        return truth.cube(self.gaps.sum())

    @functools.cached_property
    def errors(self):
        """For each filling, node and row of weights, the fewest outputs that it gets wrong."""
        biases = np.array([0] if self.self_dual else np.arange(-6.5, 7))[:, None, None]
        found = []
        for before, after in map(self.steps, self.fillings):
            fields = ROWS @ before.T + biases
            found.append([(fields * wanted <= 0).sum(axis=2).min(axis=0) for wanted in after.T])
        signs = self.signs[:, None]
        barred = ((ROWS * signs < 0) | ((signs == 0) & (ROWS != 0))).any(axis=2)
        return np.where(barred, 99, found)

    @functools.cached_property
    def fits(self):
        """For each filling, node and row of weights, whether it is part of a network that fits."""
        fits = self.errors == 0
        return fits & fits.any(axis=2).all(axis=1)[:, None, None]

    def check(self, design, works):
        values = [value.value for value in design.filled]
        assert makes(design.network, *self.steps(values))
        assert not (design.network.weights * self.signs < 0).any()
        assert not design.network.weights[self.signs == 0].any()
        forced = (self.fillings[works] == values).all(axis=0).tolist()
        assert [value.forced for value in design.filled] == forced


@pytest.mark.parametrize("seed", SEEDS)
def test_fillings_and_forced_signs_match_enumeration(seed, encoding):
    tiny = Tiny(seed)
    if not tiny.fits.any():
        with pytest.raises(tn.Unrealizable) as caught:
            tiny.design()
        for before, after in map(tiny.steps, tiny.fillings) if caught.value.certificate else ():
            node, bias = caught.value.neuron, [np.nan] * (not tiny.self_dual)
            rows = np.hstack([before, np.ones((len(before), len(bias)), int)]) * after[:, [node]]
            truth.check_certificate(caught.value, rows, [*tiny.signs[node], *bias])
        return
    tiny.check(design := tiny.design(), tiny.fits.any(axis=(1, 2)))
    found = forced_signs(design)
    for node, fits in enumerate(tiny.fits.any(axis=0)):
        expected = (ROWS[fits] > 0).all(axis=0) * 1 - (ROWS[fits] < 0).all(axis=0)
        assert found.signs[node].tolist() == expected.tolist()
    assert found.evidence == "exact"


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_the_best_fit_is_best_over_all_fillings(seed, encoding):
    tiny = Tiny(seed + seed // 3, noise=0.25)
    design = tiny.design(best_fit=True)
    before, after = tiny.steps([value.value for value in design.filled])
    wrong = (truth.fields(design.network, before) * after <= 0).sum()
    assert (wrong, design.proven_optimal) == (tiny.errors.min(axis=2).sum(axis=1).min(), True)
    assert not (wrong and any(value.forced for value in design.filled))


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_objectives_are_proved_only_over_all_fillings(seed, encoding):
    if not (tiny := Tiny(seed + seed // 3, noise=0)).fits.any():
        return
    measures = {"fewest-edges": np.count_nonzero, "smallest-sum": np.sum, "widest-margin": None}
    for objective, measure in measures.items():
        tiny.check(design := tiny.design(objective=objective), tiny.fits.any(axis=(1, 2)))
        assert design.proven_optimal or objective != "fewest-edges"
        if design.proven_optimal and measure:
            least = np.where(tiny.fits, measure(np.abs(ROWS), axis=1), 99).min(axis=2).sum(axis=1)
            assert measure(np.abs(design.network.weights)) == least.min()


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_symmetric_weights_match_the_complete_problems(seed, encoding):
    tiny = Tiny(seed + seed // 2, symmetric=True)
    options = {"wiring": tiny.signs, "self_dual": tiny.self_dual, "symmetric": True}
    signs = {}
    for number, values in enumerate(tiny.fillings):
        try:
            complete = tn.synthesize(np.stack(tiny.steps(values), axis=1), **options)
        except tn.Unrealizable:
            continue
        signs[number] = forced_signs(complete).signs
    if not signs:
        with pytest.raises(tn.Unrealizable) as caught:
            tiny.design()
        for steps in map(tiny.steps, tiny.fillings) if caught.value.certificate else ():
            truth.check_symmetric_certificate(caught.value, *steps, tiny.signs, tiny.self_dual)
        return
    tiny.check(design := tiny.design(), list(signs))
    assert (design.network.weights == design.network.weights.T).all()
    each = np.array(list(signs.values()))
    assert (forced_signs(design).signs == each[0] * (each == each[0]).all(axis=0)).all()


@pytest.mark.parametrize("seed", SEEDS[::6])
def test_the_fewest_hidden_nodes_are_fewest_over_all_fillings(seed):
    series = np.random.default_rng(seed).choice([0.0, 1.0], (9, 2))
    series[[2, 5], [0, 1]] = np.nan
    counts = []
    for values in truth.cube(2, 0):
        complete = series.copy()
        complete[[2, 5], [0, 1]] = values
        counts.append(tn.synthesize([complete], hidden="auto").hidden)
    design = tn.synthesize([series], hidden="auto")
    assert (design.hidden, design.proven_optimal) == (min(counts), True)
    for found in design, tn.synthesize([series], hidden=design.hidden + 1):
        (states,) = found.states
        assert makes(found.network, states[:-1], states[1:])
        assert ((states[:, :2] == series) | np.isnan(series)).all()
        assert len(found.filled) == 2
    if design.hidden:
        with pytest.raises(tn.Unrealizable):
            tn.synthesize([series], hidden=design.hidden - 1)


ARRAY = np.array([[0, 0], [0, 1], [1, 1], [np.nan, 0], [0, 0], [0, np.nan]])
MASKED = np.ma.masked_array(np.nan_to_num(ARRAY).astype(int), np.isnan(ARRAY))
NOTATIONS = {
    "array": ARRAY,
    "text": ["00", "01", "11", "?0", "00", "0?"],
    "None": MASKED.tolist(),
    "masked": MASKED,
    "masked booleans": MASKED > 0,
    "masked rows": list(MASKED),
    "frame": pd.DataFrame(ARRAY, columns=["x0", "x1"]),
    "integers with NA": pd.DataFrame(ARRAY, columns=["x0", "x1"]).astype("Int64"),
    "booleans with NA": pd.DataFrame(ARRAY, columns=["x0", "x1"]).astype("boolean"),
}


@pytest.mark.parametrize("notation", NOTATIONS)
def test_every_notation_gives_the_same_design(notation):
    series = NOTATIONS[notation]
    design = tn.synthesize([series])
    assert design.states[0].tolist() == [[0, 0], [0, 1], [1, 1], [1, 0], [0, 0], [0, 1]]
    assert design.filled == ((0, 3, "x0", 1, True, "row 3"), (0, 5, "x1", 1, True, "row 5"))
    assert "2 missing values (2 forced by the data, 0 arbitrary)" in design.summary()
    assert design.to_dict()["filled"][0] == design.filled[0]._asdict()
    assert len(tn.synthesize([series, series]).filled) == 4
    for refuses in tn.continuations, design.network.step, tn.learn:
        with pytest.raises(ValueError, match=r"x0 in row 3.*missing values"):
            refuses(series)


def test_a_stack_keeps_its_mask():
    assert len(tn.synthesize(np.ma.stack([MASKED, MASKED])).filled) == 4


def test_a_cycle_keeps_its_period():
    design = tn.synthesize(cycles=[["10", "1?"]])
    assert design.filled == (FilledValue(0, 1, "x1", 1, True, "row 1"),)
    with pytest.raises(tn.Unrealizable, match="whatever is filled in"):
        tn.synthesize(cycles=[["?", "?", "?"]])


def test_signs_that_time_leaves_open_are_not_called_forced():
    found = forced_signs(tn.synthesize([NOTATIONS["text"]]), timeout=0)
    assert (found.signs.any(), found.evidence) == (False, "partial")


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_a_tolerance_admits_every_network_with_that_many_mistakes(seed, encoding):
    tiny = Tiny(seed + seed // 3, noise=0)
    tiny.signs[tiny.signs == 0] = np.nan  # so that the planted network fits
    tiny.closed = False
    tiny.series[2] = tiny.series[0]
    tiny.gaps = np.isnan(tiny.series)
    fits = tiny.errors <= 1
    fits &= fits.any(axis=2).all(axis=1)[:, None, None]
    found = forced_signs(tiny.design(), tolerance=1)
    for node, rows in enumerate(ROWS[chosen] for chosen in fits.any(axis=0)):
        assert (found.signs[node] == (rows > 0).all(axis=0) * 1 - (rows < 0).all(axis=0)).all()
    assert found.evidence == "exact"


def test_forced_signs_say_what_they_rest_on():
    series = ["000", "100", "110", "100", "101"]
    assert "the 2 values that" in forced_signs(tn.synthesize([series], best_fit=True)).summary()
    assert "hidden values" in forced_signs(tn.synthesize([series], hidden=1)).conditions[0]
    assert forced_signs(tn.synthesize([series[:3]])).conditions == ()


def test_a_refusal_lists_outputs_that_no_filling_reconciles():
    steps = [["0?", "0?"], ["00", "1?"], ["01", "1?"], ["11", "1?"]]
    with pytest.raises(tn.Unrealizable, match="whatever is filled in") as caught:
        tn.synthesize(steps)
    assert [f"of sequence {k}: x0" in str(caught.value) for k in range(4)] == [1, 1, 1, 0]


def test_a_node_that_always_ties_leaves_the_best_fit_proved():
    design = tn.synthesize(
        [["++", "-?", "+-"]], wiring=[("x0", "x1")], self_dual=True, best_fit=True
    )
    assert design.proven_optimal


def test_a_dense_network_is_found_far_beyond_what_random_data_allow():
    rng = np.random.default_rng(0)
    net, states = tn.Network(rng.normal(size=(30, 30))), [rng.choice([-1, 1], (40, 30))]
    for _ in range(5):
        states.append(net.step(states[-1]))
    complete = np.stack(states, axis=1)
    gaps = rng.random(complete.shape) < 0.1
    design = tn.synthesize(np.where(gaps, np.nan, complete), timeout=1.5)
    found = np.array(design.states)
    assert (found == complete)[~gaps].all()
    assert makes(design.network, found[:, :-1], found[:, 1:])
