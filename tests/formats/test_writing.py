import csv
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

import threshnet as tn
from tests import oracle

RNG = np.random.default_rng(0)
SPECIAL = [
    tn.Network(np.float32([[0.1, 0.2, -0.3]] * 3), np.float32([0, 0.1, 1 / 3])),
    tn.Network(RNG.normal(size=(4, 4)).astype(np.float32), 0.25, coding="binary"),
    tn.Network([[2**59 + 1, -(2**59)], [0, 1]], [2**55 + 1, 0]),
    tn.Network([[1.2345678901234568e17, -1.0], [1e-300, 3e-290]]),
    tn.Network(RNG.normal(size=(60, 60))),
    tn.Network(np.zeros((2, 2))),
    tn.Network(np.eye(300)),
    tn.Network(sparse.csr_array([[0, 2], [-1, 0]])),
    tn.Network(sparse.random_array((300, 300), density=0.01, rng=RNG, dtype=np.float32)),
]
RANDOM = [oracle.random_network(seed) for seed in range(40)]
AWKWARD = ["=1+1", "-x", "a,b", "a;b", 'say "hi"', "a b", "<b>&amp;", "TGFβ", "7", "source", "NA"]


def dense(net):
    return net.weights.toarray() if sparse.issparse(net.weights) else net.weights


@pytest.mark.parametrize("suffix", [".json", ".npz", ".NPZ"])
def test_our_own_formats_hold_every_network_exactly(tmp_path, suffix):
    named = tn.Network(np.eye(4), names=["", "a\n\0", "e\u0301 ", "\ud800"], held={"": True})
    for net in [*SPECIAL, *RANDOM, named]:
        assert tn.write(net, tmp_path / f"net{suffix}") == {}
        back = tn.read(tmp_path / f"net{suffix}")
        assert (back.names, back.conventions()) == (net.names, net.conventions())
        assert sparse.issparse(back.weights) == sparse.issparse(net.weights)
        np.testing.assert_array_equal(dense(back), dense(net), strict=True)
        np.testing.assert_array_equal(back.thresholds, net.thresholds, strict=True)


@pytest.mark.parametrize(
    ("suffix", "layout"),
    [(".csv", None), (".tsv", "matrix"), (".xlsx", "matrix"), (".xlsx", None), (".npy", None)],
)
def test_tables_keep_the_dynamics(tmp_path, suffix, layout):
    plain = [net.replace(schedule=None, held=None, tie="keep") for net in RANDOM[:8]]
    nodes = tmp_path / "nodes.csv"
    for net in [*SPECIAL[:4], *plain] if suffix == ".xlsx" else [*SPECIAL, *plain]:
        tn.write(net, path := tmp_path / f"net{suffix}", layout=layout, thresholds=nodes)
        rows = "targets" if suffix == ".npy" else None
        back = tn.read(path, coding=net.coding, thresholds=nodes, rows=rows)
        assert back.names == net.names
        assert tn.synthesis.equivalent(net, back)
        if net.weights.dtype != np.float32:
            assert dense(back).tolist() == dense(net).tolist()


@pytest.mark.parametrize("suffix", [".csv", ".sif", ".topo", ".npy"])
def test_a_format_keeps_the_dynamics_or_refuses(tmp_path, suffix):
    kept = 0
    for seed in range(200):
        net = oracle.random_network(seed, size=3)
        net = net.replace(weights=np.sign(net.weights)) if seed % 4 else net
        path = tmp_path / f"{seed}{suffix}"
        try:
            tn.write(net, path)
        except ValueError:
            assert not path.exists()
            continue
        rows = "targets" if suffix == ".npy" else None
        back = tn.read(path, coding=None if suffix == ".topo" else net.coding, rows=rows)
        order = [back.index(name) for name in net.names]
        back = back.replace(weights=back.weights[order][:, order])
        assert oracle.fates(back) == oracle.fates(net)
        kept += 1
    assert 5 < kept < 190


@settings(
    deadline=None,
    derandomize=True,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(
        st.sampled_from(AWKWARD) | st.text("ab1 ,;\t\n\"'#=+-{<é\u0301\xa0", max_size=4),
        min_size=1,
        max_size=4,
        unique=True,
    )
)
@pytest.mark.parametrize(
    ("suffix", "layout"), [(".csv", None), (".csv", "matrix"), (".sif", None), (".topo", None)]
)
def test_names_come_back_as_reported(tmp_path, suffix, layout, names):
    net = tn.Network(np.triu(-np.ones((len(names),) * 2)), names=names)
    renamings = tn.write(net, tmp_path / f"net{suffix}", layout=layout)
    back = tn.read(tmp_path / f"net{suffix}", coding="spin")
    assert back.names == tuple(renamings.get(name, name) for name in names)
    assert back.weights.tolist() == net.weights.tolist()
    unfit = {
        ".csv": [],
        ".sif": ["=1+1", "-x"],
        ".topo": ["=1+1", "-x", "a b", 'say "hi"', "<b>&amp;"],
    }
    assert renamings.keys() & AWKWARD == set(names) & set(unfit[suffix])


def test_a_spreadsheet_shows_names_as_text(tmp_path):
    net = tn.Network(np.eye(len(AWKWARD)), names=AWKWARD)
    tn.write(net, tmp_path / "net.csv")
    rows = list(csv.reader((tmp_path / "net.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1][:2] == ["'=1+1"] * 2
    tn.write(net, tmp_path / "net.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "net.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert tn.read(tmp_path / "net.xlsx", coding="spin").names == net.names


def test_a_refusal_leaves_what_was_there(file, tmp_path):
    path = file("precious", "net.sif")
    with pytest.raises(ValueError, match=r"only signs.*x1 -> x0.*2"):
        tn.write(tn.Network([[0, 2], [1, 0]]), path, thresholds=tmp_path / "nodes.csv")
    with pytest.raises(ValueError, match=r"gives its format.*net.doc"):
        tn.write(tn.Network([[1]]), tmp_path / "net.doc")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "precious")


DOCUMENT = {
    "format": "threshnet",
    "version": 1,
    "coding": "spin",
    "tie": "keep",
    "nodes": ["A", "B"],
    "edges": [["A", "B", 1]],
}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 3}, "version 3"),
        ({"format": None}, "not a threshnet network"),
        ({"treshold": 1}, "Did you mean 'thresholds'"),
        ({"coding": "ising"}, r"net.json.*'ising'"),
        ({"nodes": ["A", "B", "A"]}, "'A' is repeated"),
        ({"edges": [["A", "b", 1]]}, "Did you mean 'B'"),
        ({"edges": [["A", 1, 1]]}, "in quotes"),
        ({"edges": [["A", "B"]]}, r"\[source, target, weight\]"),
        ({"edges": [["A", "B", float("nan")]]}, "finite.*nan"),
        ({"edges": [["A", "B", "1"]]}, "'1'"),
        ({"edges": [["A", "B", 2**63]]}, r"2\^63"),
        ({"edges": [["A", "B", 1], ["A", "B", 2]]}, "A -> B is listed more than once"),
        ({"thresholds": {"C": 1}}, "no node 'C'"),
        ({"held": {"A": "up"}}, "'up'"),
    ],
)
def test_bad_json(file, changes, message):
    with pytest.raises(ValueError, match=message):
        tn.read(file(json.dumps(DOCUMENT | changes), "net.json"))


def test_json_that_does_not_parse(file):
    for text, message in [
        ('{\n"a": 1,\n}', "line [23]"),
        ("[" * 10**5, "JSON"),
        ('{"a":1,"a":2}', "'a'"),
    ]:
        with pytest.raises(ValueError, match=message):
            tn.read(file(text, "net.json"))


def test_an_edit_is_not_rounded_to_the_stated_type(file):
    edited = DOCUMENT | {"weight_type": "int64", "edges": [["A", "B", 0.5]]}
    assert tn.read(file(json.dumps(edited), "net.json")).weights[1, 0] == 0.5


@pytest.mark.parametrize("name", ["net.json", "net.csv", "nodes.csv"])
def test_a_read_only_file_is_not_replaced(file, tmp_path, name):
    path = file("precious", name)
    path.chmod(0o444)
    beside = {"path": tmp_path / "net.csv", "thresholds": path}
    with pytest.raises(PermissionError, match=f"read-only.*{name}"):
        tn.write(tn.Network([[1]]), **(beside if name == "nodes.csv" else {"path": path}))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "precious")
