"""Reading and writing logical rules."""

import functools

import libsbml

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.breadth.logic import random_rules
from benchmarks.harness import SCRATCH, command, elsewhere, script
from threshnet.logic import gates


def _afresh(function, *arguments):
    """A user reads or writes a model once, so no call may reuse the last one's work on rules."""
    gates._rows_for_shape.cache_clear()
    gates._signs_of_shape.cache_clear()
    return function(*arguments)


def _long_rules(terms, rng):
    """Ten rules as exports have them: an "or" of "and"s, with a bracket for every connective."""

    def nested(connective, operands):
        return functools.reduce(f"({{}} {connective} {{}})".format, operands)

    def term():
        return nested("&", [f"{'!' * rng.integers(2)}x{k}" for k in rng.permutation(30)[:8]])

    rules = {f"x{node}": f"x{node}" for node in range(30)}
    return rules | {
        f"x{node}": nested("|", [term() for _ in range(terms // 10)]) for node in range(10)
    }


def _saved(suffix, rules):
    path = SCRATCH / f"rules{suffix}"
    if suffix == ".sbml":
        tn.write(tn.Network.from_rules(rules), path)
    elif suffix == ".aeon":
        elsewhere("by_aeon.write", _saved(".bnet", rules), path, patience=60)
    elif suffix == ".bnet":
        path.write_text("\n".join(["targets, factors", *map(", ".join, rules.items())]))
    else:
        text = "\n".join(map(" *= ".join, rules.items()))
        path.write_text(text.replace("&", "and").replace("|", "or").replace("!", "not "))
    return path


def _read(suffix, draw=random_rules):
    def prepare(size, rng):
        rules = draw(size, rng)
        # Nothing that is still kept up reads BooleanNet's notation, so AEON gets the same rules.
        theirs = _saved(".bnet" if suffix == ".txt" else suffix, rules)
        ours = _saved(suffix, rules) if suffix == ".txt" else theirs
        return lambda: _afresh(tn.read, ours).size, lambda: elsewhere("by_aeon.node_count", theirs)

    return prepare


def _read_by_libsbml(size, rng):
    path = _saved(".sbml", random_rules(size, rng))

    def peer():
        document = libsbml.readSBMLFromFile(str(path))
        return document.getModel().getPlugin("qual").getNumQualitativeSpecies()

    return lambda: _afresh(tn.read, path).size, peer


def _write(suffix):
    def prepare(size, rng):
        source = _saved(".bnet", random_rules(size, rng))
        net, path = tn.read(source), SCRATCH / f"out{suffix}"
        return lambda: _afresh(tn.write, net, path), lambda: elsewhere(
            "by_aeon.write", source, path
        )

    return prepare


def _convert_command(size, rng):
    paths = _saved(".bnet", random_rules(size, rng)), SCRATCH / "out.sbml"
    return lambda: command("convert", *paths), lambda: script("by_aeon.write", *paths)


def _reader(name, prepare, sizes, unit="nodes", peer="AEON"):
    return Case(f"read {name}", prepare, sizes, unit, peer, int.__eq__, goal=0.8)


_NODES, _FEWER = (10, 500, 5000), (10, 200, 2000)
CASES = [
    _reader(".bnet", _read(".bnet"), _NODES),
    _reader("long rules", _read(".bnet", _long_rules), (20, 1000, 10_000), "terms"),
    _reader("BooleanNet", _read(".txt"), _NODES),
    _reader(".aeon", _read(".aeon"), _FEWER),
    _reader("SBML", _read(".sbml"), _FEWER),
    _reader("SBML, beside a parser", _read_by_libsbml, _FEWER, peer="libSBML"),
    Case("write .bnet", _write(".bnet"), _NODES, "nodes", "AEON"),
    Case("write SBML", _write(".sbml"), _FEWER, "nodes", "AEON"),
    Case("threshnet convert rules", _convert_command, _NODES, "nodes", "AEON", goal=0.8),
]
