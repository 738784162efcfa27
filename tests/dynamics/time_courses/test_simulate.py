"""`simulate` as users call it: published values, intervals, starts, methods and bad input."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from tests.dynamics.noise_oracle import CASES, case_network

YEAST, START, G1 = tn.model("budding-yeast"), "10001000100", "00001000100"


def hopfield(count, size=1000):
    patterns = np.random.default_rng(0).choice([-1.0, 1.0], (count, size))
    return tn.Network((patterns.T @ patterns - count * np.eye(size)) / size), patterns


@pytest.mark.parametrize("name", [name for name in CASES if "course" in CASES[name]])
def test_reference_cases(name):
    case, wanted, runs = CASES[name], CASES[name]["course"], 20_000
    how = {key: case.get(key) for key in ("asynchronous", "temperature", "tie_noise")}
    how |= {"net": case_network(case), "steps": wanted["steps"], "start": wanted["start"]}
    exact, sampled = tn.simulate(**how), tn.simulate(**how, method="sample", runs=runs)
    assert (exact.evidence, sampled.evidence) == ("exact", "estimate")
    assert exact.activity[-1] == pytest.approx(wanted["activity"], abs=1e-8)
    errors = np.sqrt(exact.activity * (1 - exact.activity) / runs)
    assert (abs(sampled.activity - exact.activity) <= 5 * errors + 5 / runs).all()


@pytest.mark.parametrize(("start", "runs"), [(None, 4), (START, 200), ([START, "01100011001"], 60)])
def test_intervals_cover_at_their_stated_rate(start, runs):
    how = {"start": start, "asynchronous": True, "temperature": 0.4}
    truth = tn.simulate(YEAST, 3, **how).activity
    samples = [tn.simulate(YEAST, 3, method="sample", runs=runs, seed=k, **how) for k in range(300)]
    low, high = np.moveaxis([each.intervals for each in samples], -1, 0)
    covered = ((low <= truth + 1e-12) & (truth - 1e-12 <= high)).mean(axis=0)
    assert covered.min() > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 300)
    assert covered[1:].mean() > 0.95
    assert (high - low).max() < 2.2 / np.sqrt(runs)


def test_what_is_known_in_advance_has_no_interval():
    net = YEAST.hold({"Cln3": True})
    course = tn.simulate(net, 1, start={"MBF": "off"}, temperature=1, method="sample")
    widths = np.diff(course.intervals)[..., 0]
    assert np.argwhere(widths == 0).tolist() == [[0, 0], [0, net.index("MBF")], [1, 0]]
    some = course.intervals[:, [net.index("MBF"), 5, 0]]
    assert np.array_equal(course.intervals_of(["MBF", 5, "Cln3"]), some)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_one_pattern_follows_the_curie_weiss_law(asynchronous):
    net, pattern = hopfield(1)
    how = {"start": pattern, "patterns": pattern, "asynchronous": asynchronous, "runs": 4}
    for temperature, overlap in (0.5, 0.9575), (0.8, 0.7104), (1.5, 0):
        course = tn.simulate(net, 300, temperature=temperature, **how)
        assert course.overlaps[100:].mean() == pytest.approx(overlap, abs=0.012)


@pytest.mark.parametrize(("count", "overlap", "error"), [(100, 0.998, 0.002), (200, 0.38, 0.08)])
def test_retrieval_as_amit_gutfreund_and_sompolinsky_predict(count, overlap, error):
    net, patterns = hopfield(count)
    last = tn.simulate(net, 200, start=patterns[:40], asynchronous=True, runs=1).last_states
    assert (last * patterns[:40]).mean() == pytest.approx(overlap, abs=error)
    assert np.array_equal(net.step(last), last)


@pytest.mark.parametrize(("method", "error"), [("exact", 5e-5), ("sample", 0.015)])
def test_budding_yeast_returns_to_g1(method, error):
    how = {"start": START, "asynchronous": True, "method": method, "runs": 20_000}
    found = [tn.simulate(YEAST, steps, **how).probability(G1) for steps in (1, 10, 20, 200)]
    assert found == pytest.approx([0.3233, 0.3685, 0.5701, 0.5774], abs=error)
    held = tn.simulate(YEAST.hold({"Cln3": False}), 0, **how)
    assert held.probability([START, G1]).tolist() == [0, 1]


def test_every_form_of_start():
    partial = [1, 0.5, 0, *[0.5] * 8]
    named = {"Cln3": "on", YEAST.names[2]: False}
    for start in named, pd.Series(named), "1?0????????":
        assert tn.simulate(YEAST, 0, start=start, temperature=1).activity.tolist() == [partial]
    cues = pd.DataFrame(YEAST.bits([START, G1]), columns=YEAST.names).iloc[:, ::-1]
    course = tn.simulate(YEAST, 0, start=cues, method="sample", runs=3)
    assert np.array_equal(course.last_states, YEAST.bits([START, G1] * 2))


def test_cues_are_equally_likely():
    how = {"temperature": 0.3, "patterns": [G1, START]}
    each = [tn.simulate(YEAST, 3, start=start, **how) for start in (START, G1, G1)]
    together = tn.simulate(YEAST, 3, start=[START, G1, G1], **how)
    assert together.activity == pytest.approx(np.mean([one.activity for one in each], axis=0))
    assert each[0].overlaps[0] == pytest.approx([9 / 11, 1])


def test_an_exact_course_has_the_last_states_of_the_sampled_one():
    exact, sampled = (tn.simulate(YEAST, 3, temperature=1, method=m) for m in ("exact", "sample"))
    assert np.array_equal(exact.last_states, sampled.last_states)


def test_the_choice_of_method():
    small, large = tn.Network(np.eye(20)), tn.Network(-np.eye(21))
    assert tn.simulate(small, 0, asynchronous=True).exact
    assert not tn.simulate(small, 1000, asynchronous=True, runs=1).exact
    assert not tn.simulate(small, 1, temperature=1).exact
    assert not tn.simulate(large, 1).exact
    one_way = tn.simulate(large, 3, start=np.ones(21), method="exact")
    assert (one_way.exact, one_way.runs, one_way.activity[:, 0].tolist()) == (True, 1, [1, 0, 1, 0])
    with pytest.raises(tn.TooLarge, match=r"20 free nodes.*Sample"):
        tn.simulate(large, 1, asynchronous=True, method="exact")
    with pytest.raises(tn.TooLarge, match="memory"):
        tn.simulate(large, 10**13)


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_the_result_contract(method):
    how = {"temperature": [1, 0.5], "patterns": G1, "method": method}
    course = tn.simulate(YEAST, 2, **how)
    assert course == pickle.loads(pickle.dumps(course)) == tn.simulate(YEAST, 2, **how)
    assert hash(course) == hash(tn.simulate(YEAST, 2, **how))
    data = json.loads(json.dumps(course.to_dict(), allow_nan=False))
    assert (data["activity"], data["temperatures"]) == (course.activity.tolist(), [1, 0.5])
    frame = course.to_frame().set_index(["step", "node"])
    assert frame.activity[2, "Sic1"] == course.activity[2, YEAST.index("Sic1")]
    assert ("intervals" in data) == ("low" in frame) == (method == "sample")
    assert course.overlap_frame().overlap.tolist() == course.overlaps.ravel().tolist()
    assert "ties are coin tosses" in course._repr_html_()


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_progress_and_timeout(method):
    calls = []
    tn.simulate(YEAST, 5, method=method, progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]
    with pytest.raises(tn.Undecided):
        tn.simulate(YEAST, 10**5, temperature=1, method=method, runs=10**5, timeout=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"temperature": -1}, "finite number of at least 0, got -1"),
        ({"temperature": [1, np.nan]}, "finite number of at least 0, got nan"),
        ({"temperature": 10**400}, "finite number"),
        ({"tie_noise": -(10**400)}, "fraction"),
        ({"temperature": "hot"}, "finite number"),
        ({"temperature": [1, 2, 3]}, "one for each of the 2 steps"),
        ({"tie_noise": 2}, "fraction"),
        ({"steps": -1}, "`steps`"),
        ({"runs": 0}, "`runs`"),
        ({"method": "fast"}, "`method`"),
        ({"start": "101"}, "11"),
        ({"start": np.zeros((0, 11))}, "no states"),
        ({"start": {"Cln4": True}}, "Cln3"),
        ({"patterns": [[1, -1]]}, "11"),
        ({"per_run": True}, "needs `patterns`"),
        ({"per_run": True, "patterns": G1, "method": "exact"}, "sampled runs"),
        ({"net": tn.Network.from_rules({"A": "B ^ C"}), "temperature": 1}, "A temperature"),
        ({"net": np.eye(2)}, "Expected a Network"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        tn.simulate(**{"net": YEAST, "steps": 2} | options)
