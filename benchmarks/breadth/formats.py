"""Reading and writing files, and the commands that do little else."""

import contextlib
import io
import json

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.harness import SCRATCH, command
from threshnet import formats
from threshnet.cli import output


def _sparse_network(edges, rng, *, signs=False):
    size, count = edges // 5, edges // 5 * 5
    sources = (rng.integers(size, size=(size, 1)) + np.arange(5) * (size // 5)).ravel() % size
    weights = rng.choice([-1, 1], count) if signs else rng.normal(size=count).round(4)
    matrix = sparse.coo_array((weights, (np.arange(size).repeat(5), sources)), shape=(size, size))
    return tn.Network(matrix, names=[f"gene{k}" for k in rng.permutation(size)])


def _dense_network(size, rng):
    return tn.Network(rng.normal(size=(size, size)).round(4))


def _saved(net, name, **options):
    tn.write(net, SCRATCH / name, **options)
    return SCRATCH / name


def _from_columns(sources, targets, weights):
    codes, names = pd.factorize(pd.concat([sources, targets]))
    columns, rows = codes.reshape(2, -1)
    matrix = sparse.coo_array((weights, (rows, columns)), shape=(len(names),) * 2)
    return tn.Network(matrix, names=names)


def _read_edges(edges, rng):
    path = _saved(_sparse_network(edges, rng), "edges.csv")

    def peer():
        frame = pd.read_csv(path, keep_default_na=False, float_precision="round_trip")
        return _from_columns(frame.source, frame.target, frame.weight)

    return lambda: tn.read(path, coding="spin"), peer


def _read_topo(edges, rng):
    path = _saved(_sparse_network(edges, rng, signs=True), "edges.topo")

    def peer():
        frame = pd.read_csv(path, sep=r"\s+", keep_default_na=False)
        return _from_columns(frame.Source, frame.Target, np.where(frame.Type == 2, -1, 1))

    return lambda: tn.read(path), peer


def _read_wiring(edges, rng):
    path = _saved(_sparse_network(edges, rng, signs=True), "wiring.sif")

    def peer():
        frame = pd.read_csv(path, sep="\t", names=["source", "sign", "target"]).dropna()
        pairs = zip(frame.source, frame.target, strict=True)
        return dict(zip(pairs, frame.sign.map({"+": 1, "-": -1}), strict=True))

    return lambda: formats.read_wiring(path), peer


def _read_export(edges, rng):
    """A database's export in OmniPath's layout, with unknown signs and repeated pairs."""
    ends = rng.integers(edges // 5, size=(2, edges)).astype(str)
    flags = rng.integers(2, size=(2, edges)).astype(bool)
    columns = {"source": "G" + ends[0], "target": "G" + ends[1], "is_directed": True}
    columns |= {"is_stimulation": flags[0], "is_inhibition": flags[1], "references": ends[0]}
    pd.DataFrame(columns).to_csv(path := SCRATCH / "export.tsv", sep="\t", index=False)

    def peer():
        frame = pd.read_csv(path, sep="\t")
        frame["sign"] = frame.is_stimulation.astype(int) - frame.is_inhibition
        frame = frame[frame.sign != 0].drop_duplicates(["source", "target", "sign"])
        frame = frame.drop_duplicates(["source", "target"], keep=False)
        return _from_columns(frame.source, frame.target, frame.sign)

    return lambda: tn.read(path, coding="spin", unsigned="drop", repeated="drop"), peer


def _read_graphml(edges, rng):
    graph, path = _sparse_network(edges, rng).to_graph(), SCRATCH / "edges.graphml"
    graph.graph.clear()
    nx.write_graphml(graph, path)
    return lambda: tn.read(path, coding="spin"), lambda: tn.Network.from_graph(
        nx.read_graphml(path)
    )


def _read_csv(path):
    return pd.read_csv(path, index_col=0, float_precision="round_trip")


def _read_matrix(name, load, *, signs=False):
    def prepare(size, rng):
        net = tn.Network(rng.integers(-1, 2, (size, size))) if signs else _dense_network(size, rng)
        path = _saved(net, name, layout="matrix")
        return (
            lambda: tn.read(path, coding="spin"),
            lambda: tn.Network.from_frame(load(path), rows="targets"),
        )

    return prepare


def _read_npz(size, rng):
    path = _saved(_dense_network(size, rng), "dense.npz")
    return lambda: tn.read(path), lambda: tn.Network(np.load(path)["weights"])


def _read_json(edges, rng):
    path = _saved(_sparse_network(edges, rng), "edges.json")
    return lambda: tn.read(path), lambda: tn.Network.from_edges(
        json.loads(path.read_bytes())["edges"]
    )


def _read_states(count, rng):
    path = SCRATCH / "states.csv"
    pd.DataFrame(rng.integers(2, size=(count, 100))).add_prefix("gene").to_csv(path, index=False)
    return lambda: formats.read_states(path), lambda: pd.read_csv(path).to_numpy()


def _read_rules(suffix):
    def prepare(edges, rng):
        path = _saved(_sparse_network(edges, rng, signs=True), f"rules{suffix}")
        return lambda: tn.read(path), None

    return prepare


def _write(suffix, save=None):
    def prepare(edges, rng):
        net, path = _sparse_network(edges, rng, signs=save is None), SCRATCH / f"out{suffix}"
        return lambda: tn.write(net, path), save and (lambda: save(net, path))

    return prepare


def _write_matrix(size, rng):
    net, path = _dense_network(size, rng), SCRATCH / "out.csv"
    frame = pd.DataFrame(net.weights, net.names, net.names)
    return lambda: tn.write(net, path, layout="matrix"), lambda: frame.to_csv(path)


def _attractors_as_json(size, rng):
    land = tn.landscape(tn.Network(np.eye(size)))

    def ours():
        with contextlib.redirect_stdout(io.StringIO()):
            output.show_attractors_json(land)

    return ours, lambda: json.dumps(land.to_dict())


def _command(name, *options):
    def prepare(edges, rng):
        path = _saved(_sparse_network(edges, rng), "command.json")
        return lambda: command(name, path, *options), None

    return prepare


_EDGES, _RULES = (100, 100_000, 1_000_000), (50, 1000, 10_000)
CASES = [
    Case("read edge list", _read_edges, _EDGES, "edges", "pandas"),
    Case("read .topo", _read_topo, _EDGES, "edges", "pandas"),
    Case("read OmniPath", _read_export, _EDGES, "edges", "pandas"),
    Case("read GraphML", _read_graphml, (100, 5000, 50_000), "edges", "NetworkX"),
    Case("read_wiring", _read_wiring, (100, 30_000, 300_000), "edges", "pandas"),
    Case(
        "read matrix",
        _read_matrix("matrix.csv", _read_csv),
        (10, 630, 2000),
        "nodes",
        "pandas",
    ),
    Case(
        "read .xlsx",
        _read_matrix("matrix.xlsx", lambda path: pd.read_excel(path, index_col=0)),
        (10, 100, 320),
        "nodes",
        "pandas",
    ),
    Case(
        "read sign matrix",
        _read_matrix("signs.csv", _read_csv, signs=True),
        (10, 630, 2000),
        "nodes",
        "pandas",
    ),
    Case("read .npz", _read_npz, (10, 630, 2000), "nodes", "numpy.load"),
    Case("read .json", _read_json, _EDGES, "edges", "json.loads"),
    Case("read_states", _read_states, (20, 5000, 50_000), "states of 100", "pandas"),
    Case("read .bnet", _read_rules(".bnet"), _RULES, "edges"),
    Case("read SBML", _read_rules(".sbml"), (50, 200, 2000), "edges"),
    Case(
        "write edge list",
        _write(".csv", lambda net, path: pd.DataFrame(net.edges()).to_csv(path, index=False)),
        _EDGES,
        "edges",
        "pandas",
    ),
    Case("write matrix", _write_matrix, (10, 630, 2000), "nodes", "pandas"),
    Case(
        "write .json",
        _write(".json", lambda net, path: path.write_text(json.dumps(net.edges()))),
        _EDGES,
        "edges",
        "json.dumps",
    ),
    Case("write .bnet", _write(".bnet"), _RULES, "edges"),
    Case("write SBML", _write(".sbml"), (50, 200, 2000), "edges"),
    Case("attractors as JSON", _attractors_as_json, (6, 17, 20), "nodes", "json.dumps"),
    Case("threshnet run", _command("run", "--steps", 10), (100, 10_000, 100_000), "edges"),
    Case(
        "threshnet convert",
        _command("convert", SCRATCH / "out.csv"),
        (100, 10_000, 100_000),
        "edges",
    ),
]
