"""A damaged file gives a result, or a ValueError that names it, and never another exception."""

import os
import random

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
READERS = {
    "network": lambda path: tn.read(path, coding="binary", rows="targets"),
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
    "ignore:.*(read as two nodes|has no effect|Windows-1252)", "error::RuntimeWarning"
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
