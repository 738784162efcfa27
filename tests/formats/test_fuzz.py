"""A damaged file gives a result, or a ValueError that names it, and never another exception."""

import os
import random

import networkx as nx
import pytest

import threshnet as tn
from tests.formats.rules.test_sbml import SBML
from threshnet.formats import read_states, read_wiring

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
PIECES = [
    *"\n\n\t ,;\"'#-+.01129A!&|()[]{}:<>/\\\r\x0b\x1c\x85\u2028\ufeff²\u0663é",
    *("nan", "1e999", "9" * 30, "9" * 5000, "source", "target", "type", "weight", "series", "gene"),
    *("time", "threshold", "note", "true", "null", "[]", "{}", "\n\n", ",,", "\t\t", "total"),
]
NET = tn.Network([[0, 1], [-0.5, 2]], [1, 0], names=["A", "B"], held={"A": 1}, schedule=[[0], [1]])
GRAPH = nx.DiGraph([("A", "B", {"weight": 0.5})])
GRAPH.nodes["A"]["threshold"] = 1
GRAPHML = "".join(nx.generate_graphml(GRAPH, prettyprint=False))
READERS = {
    "network": lambda path: tn.read(path, coding="binary", rows="targets"),
    "database": lambda path: tn.read(path, coding="spin", unsigned="drop", repeated="sum"),
    "thresholds": lambda path: tn.model("c-elegans", thresholds=path),
    "wiring": read_wiring,
    "states": lambda path: read_states(path).series(),
    "columns": lambda path: read_states(path, states_in="columns").series(),
}
SAMPLES = [
    ("network", ".csv", "Title\nsource,target,sign,weight\nA,B,+,0.5\nB,A,-,2\n"),
    ("network", ".topo", "Source\tTarget\tType\nA B 1\nB A 2\n"),
    ("network", ".sif", "C\nA + B C\nB - A\n"),
    ("network", ".csv", ";A;B\nA;0;1,5\nB;-1;0\n"),
    ("network", ".txt", "0 1\n2 0\n"),
    ("network", ".bnet", 'targets, factors\n# a stands for "A"\na, !b & (a | 1)\nb, a\n'),
    ("network", ".sbml", SBML),
    ("network", ".json", NET),
    ("network", ".npz", NET),
    ("network", ".npy", tn.Network([[0, 1], [2, 3]])),
    ("network", ".xlsx", tn.Network([[0, 1], [2, 3]])),
    ("network", ".tsv", "from\tto\tis_directed\tis_stimulation\tis_inhibition\nA\tB\t1\t1\t0\n"),
    ("database", ".tsv", "A\tB\tActivation\t12345\nB\tA\tUnknown\t1;2\nA\tB\t-\t12345\n"),
    ("network", ".txt", '"V1" "V2" "V3"\n"1" "A" "B" 1\n"2" "B" "A" -1\n'),
    ("network", ".csv", "x,A,B,C,notes\nA,0,1,2,new\nD,-1,0,0,\n"),
    ("network", ".sif", "A\t1\tand1\nB\t-1\tand1\nand1\t1\tC\n"),
    ("network", ".mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 0.5\n2 1 -1\n"),
    ("network", ".graphml", GRAPHML),
    ("thresholds", ".txt", '"x"\n"cki-1" 1\n"fzr-1" 0.5\n'),
    ("states", ".csv", "condition,wt,wt,ko,ko\ntime,0 h,1 h,0 h,1 h\nA,1,0,1,1\n"),
    ("thresholds", ".csv", "node,threshold\ncki-1,1\nfzr-1,0.5\n"),
    ("wiring", ".tsv", "A\tB\tu\nB\tA\ta\n"),
    ("states", ".csv", "series,time,A,B\nx,0,1,0\nx,1,0,1\n"),
    ("states", ".txt", "011\n101\n"),
    ("columns", ".tsv", "gene\tp\tq\nA\t0\t1\nB\t1\t1\n"),
]


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 2, 5, 20])
        data = data[:start] + rng.choice([b"", rng.choice(PIECES).encode()]) + data[end:]
    return data


@pytest.mark.filterwarnings(
    "ignore:.*(two nodes|letter case|has no effect|Windows-1252|no known sign)",
    "error::RuntimeWarning",
)
@pytest.mark.parametrize(("reader", "suffix", "sample"), SAMPLES, ids=range(len(SAMPLES)))
def test_damaged_files(tmp_path, reader, suffix, sample):
    path, rng = tmp_path / f"damaged{suffix}", random.Random(0)
    path.write_text(sample) if isinstance(sample, str) else tn.write(sample, path)
    READERS[reader](path)
    original, messages = path.read_bytes(), []
    for _ in range(ROUNDS):
        path.write_bytes(damaged(original, rng))
        try:
            READERS[reader](path)
        except ValueError as error:
            messages.append(str(error))
    assert messages
    assert [message for message in messages if "damaged." not in message] == []
