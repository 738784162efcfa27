"""Reading and writing tables and arrays, and the commands that do little else."""

import functools
import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
from scipy import sparse

import threshnet as tn
from benchmarks.baseline import by_pandas
from benchmarks.breadth import Case
from benchmarks.harness import SCRATCH, command
from threshnet import formats
from threshnet.formats.attractor_json import json_pieces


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


def _read_states_with_gaps(count, rng):
    values = rng.choice([0, 1, np.nan], (count, 100), p=[0.45, 0.45, 0.1])
    frame = pd.DataFrame(values).astype("Int8").add_prefix("gene").rename_axis("time")
    frame.to_csv(path := SCRATCH / "gaps.csv")
    return lambda: formats.read_states(path), lambda: pd.read_csv(path, index_col=0).to_numpy()


def _read_npy(size, rng):
    path = _saved(_dense_network(size, rng), "dense.npy")
    return lambda: tn.read(path, coding="spin", rows="targets"), lambda: tn.Network(np.load(path))


def _read_matlab(size, rng):
    scipy.io.savemat(path := SCRATCH / "dense.mat", {"W": _dense_network(size, rng).weights})
    return (
        lambda: tn.read(path, coding="spin", rows="targets"),
        lambda: tn.Network(scipy.io.loadmat(path)["W"]),
    )


def _read_matrix_market(edges, rng):
    scipy.io.mmwrite(path := SCRATCH / "edges.mtx", _sparse_network(edges, rng).weights)
    return (
        lambda: tn.read(path, coding="spin", rows="targets"),
        lambda: tn.Network(scipy.io.mmread(path, spmatrix=False)),
    )


def _read_trrust(edges, rng):
    """A database's table without a header, with signs in words and a column of references."""
    sources, targets, weights = zip(*_sparse_network(edges, rng).edges(), strict=True)
    words = np.where(np.array(weights) > 0, "Activation", "Repression")
    frame = pd.DataFrame(
        zip(sources, targets, words, rng.integers(1e7, 3e7, len(words)), strict=True)
    )
    frame.to_csv(path := SCRATCH / "trrust.tsv", sep="\t", header=False, index=False)

    def peer():
        frame = pd.read_csv(path, sep="\t", header=None)
        return _from_columns(frame[0], frame[1], frame[2].map({"Activation": 1, "Repression": -1}))

    return lambda: tn.read(path, coding="spin"), peer


def _write(suffix, save, *, signs=False):
    def prepare(edges, rng):
        net, path = _sparse_network(edges, rng, signs=signs), SCRATCH / f"out{suffix}"
        return lambda: tn.write(net, path), lambda: save(net, path)

    return prepare


def _write_dense(suffix, save, **options):
    def prepare(size, rng):
        net, path = _dense_network(size, rng), SCRATCH / f"out{suffix}"
        return lambda: tn.write(net, path, **options), lambda: save(net, path)

    return prepare


def _edges_by_pandas(separator):
    return lambda net, path: pd.DataFrame(net.edges()).to_csv(path, sep=separator, index=False)


def _frame(net):
    return pd.DataFrame(net.weights, net.names, net.names)


def _attractors_as_json(size, rng):
    land = tn.landscape(tn.Network(np.eye(size)))
    return lambda: "".join(json_pieces(land)), lambda: json.dumps(land.to_dict())


def _expression(genes, rng):
    """Each gene switches between two levels, in 50 samples."""
    return (rng.normal(size=(genes, 50)) + 8 * (rng.random((genes, 50)) < 0.5)).round(4)


def _binarize(genes, rng):
    values = _expression(genes, rng)
    return lambda: tn.binarize(values, genes_in="rows"), lambda: by_pandas.binarize(values)


def _pandas_script(function, *paths):
    code = f"import sys, {by_pandas.__name__} as m; m.{function}(*sys.argv[1:])"
    return lambda: subprocess.run([sys.executable, "-c", code, *paths], check=True)


def _binarize_command(genes, rng):
    paths = SCRATCH / "levels.csv", SCRATCH / "states.csv"
    pd.DataFrame(_expression(genes, rng)).rename("g{}".format).to_csv(paths[0], index_label="gene")
    ours = functools.partial(command, "binarize", paths[0], "--output", paths[1])
    return ours, _pandas_script("binarize_file", *paths)


def _convert_command(edges, rng):
    paths = _saved(_sparse_network(edges, rng), "command.csv"), SCRATCH / "out.json"
    ours = functools.partial(command, "convert", *paths, "--coding", "spin")
    return ours, _pandas_script("edges_to_json", *paths)


def _run_command(edges, rng):
    path = _saved(_sparse_network(edges, rng), "command.json")
    return lambda: command("run", path, "--steps", 10), None


def _same_edges(ours, theirs):
    return set(ours.edges()) == set(theirs.edges())


def _same_states(table, values):
    return np.array_equal(table.states, values, equal_nan=True)


def _same_calls(states, labels):
    return np.mean((states == labels) | states.isna()) > 0.999


def _reader(name, prepare, sizes, unit, peer, agree=_same_edges):
    return Case(f"read{name}", prepare, sizes, unit, peer, agree, goal=0.8)


_EDGES, _FEWER, _NODES = (100, 100_000, 1_000_000), (100, 30_000, 300_000), (10, 630, 2000)
_STATES = (20, 5000, 50_000), "states of 100", "pandas", _same_states
_read_excel = functools.partial(pd.read_excel, index_col=0)
CASES = [
    _reader(" edge list", _read_edges, _EDGES, "edges", "pandas"),
    _reader(" .topo", _read_topo, _EDGES, "edges", "pandas"),
    _reader(" OmniPath", _read_export, _FEWER, "edges", "pandas"),
    _reader(" TRRUST", _read_trrust, _FEWER, "edges", "pandas"),
    _reader(" GraphML", _read_graphml, (100, 2000, 20_000), "edges", "NetworkX"),
    _reader("_wiring", _read_wiring, _FEWER, "edges", "pandas", dict.__eq__),
    _reader(
        " matrix",
        _read_matrix("matrix.csv", _read_csv),
        _NODES,
        "nodes",
        "pandas",
        tn.Network.__eq__,
    ),
    _reader(
        " sign matrix",
        _read_matrix("signs.csv", _read_csv, signs=True),
        _NODES,
        "nodes",
        "pandas",
        tn.Network.__eq__,
    ),
    _reader(" .xlsx", _read_matrix("matrix.xlsx", _read_excel), (10, 70, 220), "nodes", "pandas"),
    _reader(" .npz", _read_npz, _NODES, "nodes", "NumPy", tn.Network.__eq__),
    _reader(" .npy", _read_npy, _NODES, "nodes", "NumPy", tn.Network.__eq__),
    _reader(" .mat", _read_matlab, _NODES, "nodes", "SciPy", tn.Network.__eq__),
    _reader(" .mtx", _read_matrix_market, _FEWER, "edges", "SciPy"),
    _reader(" .json", _read_json, _FEWER, "edges", "json.loads"),
    _reader("_states", _read_states, *_STATES),
    _reader("_states with gaps", _read_states_with_gaps, *_STATES),
    Case("write edge list", _write(".csv", _edges_by_pandas(",")), _FEWER, "edges", "pandas"),
    Case(
        "write .topo",
        _write(".topo", _edges_by_pandas("\t"), signs=True),
        _FEWER,
        "edges",
        "pandas",
    ),
    Case(
        "write .sif", _write(".sif", _edges_by_pandas("\t"), signs=True), _FEWER, "edges", "pandas"
    ),
    Case(
        "write .json",
        _write(".json", lambda net, path: path.write_text(json.dumps(net.edges()))),
        _EDGES,
        "edges",
        "json.dumps",
    ),
    Case(
        "write matrix",
        _write_dense(".csv", lambda net, path: _frame(net).to_csv(path), layout="matrix"),
        (10, 320, 1000),
        "nodes",
        "pandas",
    ),
    Case(
        "write .xlsx",
        _write_dense(".xlsx", lambda net, path: _frame(net).to_excel(path), layout="matrix"),
        (10, 50, 160),
        "nodes",
        "pandas",
    ),
    Case(
        "write .npz",
        _write_dense(".npz", lambda net, path: np.savez(path, net.weights)),
        _NODES,
        "nodes",
        "NumPy",
    ),
    Case(
        "write .npy",
        _write_dense(".npy", lambda net, path: np.save(path, net.weights)),
        _NODES,
        "nodes",
        "NumPy",
    ),
    Case("attractors as JSON", _attractors_as_json, (6, 14, 17), "nodes", "json.dumps"),
    Case("binarize", _binarize, (20, 2000, 20_000), "genes", "KMeans", _same_calls),
    Case("threshnet binarize", _binarize_command, (20, 2000, 20_000), "genes", "KMeans"),
    Case("threshnet convert", _convert_command, _FEWER, "edges", "pandas", goal=0.8),
    Case("threshnet run", _run_command, (100, 10_000, 100_000), "edges"),
]
