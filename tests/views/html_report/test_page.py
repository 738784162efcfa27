import base64
import dataclasses
import pickle
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import sparse

import threshnet as tn
from threshnet import dynamics, views
from threshnet.dynamics.symbolic import parts
from threshnet.views.html_report import analyses


class Page(HTMLParser):
    """A page's tags, addresses and text."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.pieces = set(), [], []
        self.feed(Path(path).read_text("utf-8"))
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.pieces.append(data)


@pytest.fixture
def write(tmp_path):
    def report(net, **options):
        return views.report(net, tmp_path / "a.html", **options), Page(tmp_path / "a.html")

    return report


def statuses(survey):
    return [claim.status for claim in survey.claims()]


def test_a_small_network_is_exact_and_the_page_stands_alone(yeast, write):
    survey, page = write(yeast.network)
    assert statuses(survey) == ["proved", "proved"]
    assert "0 1 1,764 86.13% 00001000100 Cdh1, Sic1" in page.text
    assert "binary: a node counts as 1 when it is on, and as 0" in page.text
    assert "Knock-outs and over-expression proved" in page.text
    assert "Asynchronous" not in page.text
    assert all("synchronous updates" in claim.text for claim in survey.claims())
    assert not page.tags & {"script", "link", "iframe"}
    assert len(page.addresses) == 8
    for address in page.addresses:
        kind, data = address.split(",")
        assert kind == "data:image/svg+xml;base64"
        assert ElementTree.fromstring(base64.b64decode(data)).tag.endswith("svg")


def test_claims_name_their_updates(write):
    # The toggle's cycle exists only if both nodes are updated at once.
    toggle = tn.Network([[0, -1], [-1, 0]])
    survey, _ = write(toggle, asynchronous=True)
    assert survey.claims()[0].text.endswith("and 1 cycle, under synchronous updates.")
    scheduled, _ = write(toggle.replace(schedule=[0, 1]))
    assert scheduled.claims()[0].text.endswith("and 0 cycles, under the scheduled updates.")
    assert (survey.evidence, scheduled.to_dict()["evidence"]) == ("exact", "exact")
    assert survey.claims()[2].text.endswith("0 complex attractors, under asynchronous updates.")
    assert survey == pickle.loads(pickle.dumps(survey)) != scheduled
    assert hash(survey) == hash(pickle.loads(pickle.dumps(survey)))


def test_a_network_that_always_oscillates_is_still_screened(write):
    net = tn.Network.from_edges([("A", "A", -1), ("S", "M", 1)])
    survey, _ = write(net, asynchronous=True, runs=400)
    assert survey.screen.distances[0] == pytest.approx(0.5)


def test_a_logical_model_is_reported_with_its_rules(write):
    net = tn.Network.from_rules({"A": "B & !S | !B & S", "B": "A"})
    survey, page = write(net, asynchronous=True, runs=200)
    assert "A (B & !S) | (!B & S) B A" in page.text
    assert "Inputs S." in page.text
    assert "threshold" not in page.text
    assert len(survey.screen.labels) == 6
    assert survey.robustness.by_neuron.shape == (3, 3)


def test_names_stay_text(awkward, write):
    net = awkward.replace(schedule=[[4, 1], [0, 2, 3]]).hold({1: True})
    _, page = write(net, title="</title><i>x", markers=[1, 3])
    assert not page.tags & {"script", "i"}
    assert all(name in page.text for name in (*net.names, "</title><i>x"))


def test_asynchronous_findings_are_exact_for_a_small_network(write):
    net = tn.Network.from_rules({"A": "S & !B", "B": "A", "M": "B"})
    survey, page = write(net, asynchronous=True, runs=10)
    assert {survey.evidence, survey.screen.evidence, survey.robustness.evidence} == {"exact"}
    assert "exactly 1 fixed point and 1 complex attractor, under asynchronous" in page.text
    assert "look alike on the markers M." in page.text
    assert "off 1 50.00% oscillating 1 50.00%" in page.text
    assert "Their number is exactly 2. Of these, all but 1 are fixed points." in page.text
    assert survey.phenotypes("A").equals(survey.fates.phenotypes("A"))


def test_a_vast_attractor_is_shown_by_the_nodes_that_oscillate(write):
    weights = np.eye(30, k=-1)
    weights[0, 0] = -1
    survey, page = write(tn.Network(weights), asynchronous=True, runs=10, timeout=10)
    assert f"complex 100.00% {'?' * 30} (none); oscillating: x0, x1" in page.text
    assert survey.robustness is None


@pytest.fixture
def no_merging(monkeypatch):
    monkeypatch.setattr(parts, "_MOST_UNROLLED", 0)


def test_a_large_sparse_network_has_exact_basins_and_an_exact_screen(write):
    survey, page = write(tn.Network(np.eye(50, k=-1)), runs=100)
    assert survey.landscape.basins.tolist() == [2**49] * 2
    assert f"{2**49:,}" in page.text
    assert survey.screen.evidence == "exact"


@pytest.mark.usefixtures("no_merging")
def test_a_large_network_is_searched_and_its_shares_are_estimates(write, monkeypatch):
    monkeypatch.setattr(analyses, "_MOST_DECIDING", 0)
    chain = tn.Network(np.eye(60, k=-1))  # the first node keeps its value, and the rest copy it
    survey, page = write(chain, runs=100, asynchronous=True)
    assert statuses(survey) == ["proved", "estimated", "proved", "estimated"]
    assert "Among all attractors, pooled over the inputs proved" in page.text
    assert "Reached by random starts, pooled over the inputs estimated" in page.text
    assert survey.found is survey.search
    assert "exactly 2 fixed points and 0 cycles" in page.text
    assert "no exact basins" in page.text
    assert "Asynchronous frequencies estimated" in page.text
    assert f"% 0.000 {'1' * 60}" in page.text  # the frustration
    assert "Knock-outs and over-expression estimated" in page.text


def test_too_many_attractors_are_counted_and_not_claimed(write):
    survey, page = write(tn.Network(sparse.eye_array(300)), runs=50, markers=0)
    assert statuses(survey) == ["proved", "unknown", "estimated"]
    assert survey.phenotypes(0, by_inputs=False).evidence.tolist() == ["estimate"] * 2
    assert "The search stopped after 1,000" in page.text
    assert f"exactly {2**300:,}" in page.text
    assert "Attractors under synchronous updates proved" not in page.text


def test_a_count_too_long_to_print_is_given_as_a_power(write):
    survey, _ = write(tn.Network(np.roll(np.eye(40), 1, axis=0)), runs=10, timeout=0)
    assert "about 10^6020.60" in dataclasses.replace(survey, fixed_points=2**20_000).summary()


def test_fixed_points_are_listed_where_only_cycles_are_too_many(write):
    survey, page = write(tn.Network(np.roll(np.eye(40), 1, axis=0)), runs=20, timeout=15)
    assert survey.fixed_points == len(survey.steady.cycles) == 2
    assert "unknown" in statuses(survey)
    assert "Fixed points proved" in page.text


def test_without_time_there_is_still_an_honest_page(write):
    survey, page = write(tn.studies.random_network(200, seed=0), timeout=0)
    assert (statuses(survey), survey.evidence) == (["unknown", "estimated"], "partial")
    assert "10 synchronous runs from random starts (seed 0) reached no attractor in" in page.text
    assert "no time for all 10,000 runs" in page.text


def test_a_sweep_that_runs_out_of_time_is_given_up(write):
    survey, _ = write(tn.studies.random_network(36, seed=0), runs=10, timeout=0)
    assert survey.landscape is None


@pytest.mark.usefixtures("no_merging")
def test_the_analyses_share_the_timeout(write, monkeypatch):
    """On a clock that moves only when an analysis uses up all the time that it is given."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    net = tn.Network(np.eye(60, k=-1))

    def search(*_, timeout, **__):
        clock.now += timeout
        return dynamics.Search(net, dynamics.cycles.Cycles.of(60, []), None, "timeout", ())

    def count(*_, timeout, **__):
        clock.now += timeout
        return 2

    monkeypatch.setattr(analyses, "time", clock)
    monkeypatch.setattr(dynamics, "attractors", search)
    monkeypatch.setattr(dynamics, "count_fixed_points", count)
    write(net, runs=10, timeout=2700)
    assert clock.now == pytest.approx(900 + 600 + 400, abs=200)  # a third of what is left each


def test_time_spent_compiling_is_given_back(monkeypatch):
    runner, timeouts = analyses.AnalysisRunner(tn.Network([[1]]), 1, 0, 30, None), []
    monkeypatch.setattr(analyses, "compile_seconds", lambda: min(len(timeouts), 1))

    def analysis(*, timeout, **_):
        timeouts.append(timeout)
        raise tn.Undecided

    assert runner._attempt(10, 0, analysis) is None
    assert timeouts == pytest.approx([10, 11], abs=0.9)  # only the first try had compiled
    assert runner._attempt(10, 1000, analysis) is None
    assert len(timeouts) == 2


def test_every_node_may_be_held(write):
    survey, page = write(tn.Network([[1]], held={0: False}), asynchronous=True)
    assert survey.screen is None
    assert "Held x0 off." in page.text


def test_an_interrupted_search_leaves_the_old_page(tmp_path, monkeypatch):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    net = tn.Network(np.eye(40))
    monkeypatch.setattr(dynamics, "attractors", interrupted)
    (path := tmp_path / "a.html").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        views.report(net, path, runs=10)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"markers": "Sic2"}, "Sic1"),
        ({"markers": []}, "`markers` is empty"),
        ({"timeout": None}, "finite `timeout`"),
        ({"runs": 0}, "`runs` must be"),
    ],
)
def test_bad_options_are_refused(yeast, write, options, message):
    with pytest.raises(ValueError, match=message):
        write(yeast.network, **options)
