"""Random small tables, saved in random ways, give what was put in."""

import os
import random

import numpy as np
import pytest

import threshnet as tn
from threshnet.formats import read_states

pytestmark = pytest.mark.filterwarnings("ignore:.*Windows-1252")
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "200"))
NAMES = ["A", "b", "NA", "miR-200a", "TGFé", "x1", "Cln1,2", "cell size", "I", "p53", "cdk/cyc"]
TITLES = [[], [], ["Results"], ["Table S2: the network", ""], ["Model, version 2", "by us, 2024"]]


def saved(rows, rng, *, titled):
    """The bytes of a table in some dialect."""
    separator = rng.choice([",", ";", "\t", " ", "   ", ", "])
    point = rng.choice(".,") if "," not in separator else "."
    quote_all = rng.random() < 0.2

    def cell(value):
        text = value if isinstance(value, str) else str(value).replace(".", point)
        return f'"{text}"' if quote_all or separator[0] in text else text

    ending = rng.choice(["", "", separator])
    lines = [separator.join(map(cell, row)) + ending for row in rows]
    lines.insert(rng.randrange(len(lines) + 1), rng.choice(["", "  ", "# note"]))
    text = rng.choice(["\n", "\r\n"]).join((rng.choice(TITLES) if titled else []) + lines)
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def cases():
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        names = rng.sample(NAMES, rng.randint(2, 5))
        yield rng, names, [[rng.choice([0, 1, -1, 3, 0.5, -2.25]) for _ in names] for _ in names]


@pytest.mark.parametrize("header", [[], [["Source", "Target", "Weight"]]])
def test_edge_lists(file, header):
    for rng, names, weights in cases():
        edges = [
            (s, t, weights[i][j] or 7) for i, t in enumerate(names) for j, s in enumerate(names)
        ]
        edges = rng.sample(edges, rng.randint(1, len(edges)))
        data = saved(header + edges, rng, titled=header)
        assert set(tn.read(file(data), coding="spin").edges()) == set(edges), data


@pytest.mark.parametrize("labelled", [False, True])
def test_matrices(file, labelled):
    for rng, names, weights in cases():
        rows = [["", *names], *([name, *row] for name, row in zip(names, weights, strict=True))]
        data = saved(rows if labelled else weights, rng, titled=labelled)
        net = tn.read(file(data), coding="spin", rows="targets")
        assert net.weights.tolist() == weights, data
        assert not labelled or list(net.names) == names


@pytest.mark.parametrize("transposed", [False, True])
def test_states(file, transposed):
    for rng, names, weights in cases():
        states = (np.array(weights) > 0).astype(int).tolist()[: rng.randint(1, 5)]
        rows = [["gene" if transposed else "time", *names]]
        rows += [[f"t{k}", *state] for k, state in enumerate(states)]
        data = saved(list(zip(*rows, strict=True)) if transposed else rows, rng, titled=True)
        table = read_states(file(data))
        assert (list(table.names), table.states.tolist()) == (names, states), data
