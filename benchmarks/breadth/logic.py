"""Networks of logic rules, beside BoolNet, AEON, biobalm, mpbn and NumPy."""

import time
from operator import eq

import numpy as np

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.breadth._doors import both_doors, on_rules
from benchmarks.harness import SCRATCH, elsewhere, run_boolnet_on_rules, script
from benchmarks.worker import Timed

# About as sensitive as published models. The last two rules need gates.
SHAPES = (
    "{0}",
    "{0} & {1}",
    "{0} | {1}",
    "{0} & ({1} | {2})",
    "{0} | {1} & {2}",
    "{0} & {1} | {2} & {3}",
    "{0} & {1} | !{0} & {2}",
)
PATIENCE = 4


def random_rules(size, rng, core=None):
    """With a `core`, only so many nodes have feedback, and the others read earlier nodes."""

    def rule(node):
        sources = rng.choice(min(size, max(node, core or size)), 4, replace=False)
        literals = (f"{'!' * (rng.random() < 0.3)}x{k}" for k in sources)
        return rng.choice(SHAPES).format(*literals).replace("!!", "")

    return {f"x{node}": rule(node) for node in range(size)}


def random_model(size, rng):
    return tn.Network.from_rules(random_rules(size, rng))


def layered_model(size, rng):
    """For searches whose time on a wholly random model has no bound, for any tool."""
    return tn.Network.from_rules(random_rules(size, rng, core=18))


def building(size, rng):
    rules = random_rules(size, rng)
    (path := SCRATCH / "rules.bnet").write_text("\n".join(map(", ".join, rules.items())))
    return lambda: tn.Network.from_rules(rules).size, lambda: elsewhere("by_aeon.compiled", path)


def stepping(size, rng):
    rules, states = random_rules(size, rng), rng.random((1000, size)) < 0.5
    net = tn.Network.from_rules(rules)
    step = eval(f"lambda {', '.join(rules)}: ({', '.join(rules.values())})".replace("!", "~"))

    def peer():
        columns = states.T.copy()
        for _ in range(10):
            columns = step(*columns)
        return np.transpose(columns)

    return lambda: net.step(states, 10), peer


def by_boolnet(method):
    """The basins that BoolNet finds. Only beside a command do starting R and reading count."""

    def work(net, run):
        tn.write(net, path := SCRATCH / "peer.bnet")

        def peer():
            start = time.perf_counter()
            if (found := run_boolnet_on_rules(path, method, PATIENCE + 1)) is None:
                return Timed(None, PATIENCE, finished=False)
            seconds = time.perf_counter() - start if run is script else found["seconds"]
            return Timed(sorted(each["basin"] for each in found["attractors"]), seconds)

        return peer

    return work


CASES = [
    Case("from_rules", building, (10, 500, 5000), "nodes", "AEON", eq),
    Case(
        "step 1000 states 10 times, logic",
        stepping,
        (10, 500, 5000),
        "nodes",
        "NumPy",
        np.array_equal,
    ),
    *both_doors(
        "landscape, logic",
        "landscape",
        random_model,
        lambda net: sorted(tn.landscape(net).basins),
        (10, 23, 25),
        "BoolNet",
        by_boolnet("exhaustive"),
        eq,
    ),
    *both_doors(
        "attractors, logic",
        "attractors",
        layered_model,
        tn.attractors,
        (10, 300, 3000),
        "BoolNet",
        by_boolnet("sat.exhaustive"),
        lambda found, basins: len(found.attractors) == len(basins),
    ),
    *both_doors(
        "count_fixed_points, logic",
        "attractors --count-fixed-points",
        random_model,
        tn.count_fixed_points,
        (10, 250, 400),
        "AEON",
        on_rules("by_aeon.fixed_points"),
        eq,
    ),
    *both_doors(
        "asynchronous attractors, logic",
        "attractors --asynchronous",
        layered_model,
        lambda net: len(tn.attractors(net, asynchronous=True).attractors),
        (10, 300, 3000),
        "biobalm",
        on_rules("by_biobalm.attractors"),
        eq,
    ),
    *both_doors(
        "trap_spaces, logic",
        "trap-spaces",
        random_model,
        lambda net: len(tn.trap_spaces(net).values),
        (10, 500, 700),
        "mpbn",
        on_rules("by_mpbn.trap_spaces"),
        eq,
    ),
    *both_doors(
        "control, logic",
        "control --asynchronous --target x0=on",
        random_model,
        lambda net: len(tn.control(net, {"x0": True}, asynchronous=True).sets),
        (8, 15, 18),
        "AEON",
        on_rules("by_aeon.controls"),
        eq,
    ),
]
