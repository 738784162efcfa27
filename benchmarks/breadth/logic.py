"""Networks of logic rules, beside BoolNet, AEON, biobalm, mpbn and NumPy."""

import copy
import time
from operator import eq

import numpy as np

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.breadth._doors import both_doors, on_rules, through_python
from benchmarks.harness import SCRATCH, cpu_time, elsewhere, run_boolnet_on_rules, script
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
CORE = 18  # nodes
PATIENCE, STARTING = 4, 0.25  # seconds for BoolNet, and the share of them that R may need to start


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
    while len(tn.attractors(random_model(CORE, copy.deepcopy(rng))).attractors) < 4:
        rng.random()  # most small models settle in one state, which leaves nothing to search
    return tn.Network.from_rules(random_rules(size, rng, core=CORE))


def with_fixed_points(size, rng):
    """That there are none is mostly seen at once."""
    while not tn.count_fixed_points(net := random_model(size, rng)):
        pass
    return net


def controllable(size, rng):
    """With several ways to turn x0 on."""
    while len(tn.control(net := random_model(size, rng), {"x0": True}, asynchronous=True).sets) < 3:
        pass
    return net


def building(size, rng):
    rules = random_rules(size, rng)
    (path := SCRATCH / "rules.bnet").write_text("\n".join(map(", ".join, rules.items())))
    return lambda: tn.Network.from_rules(rules).size, lambda: elsewhere("by_aeon.compiled", path)


def as_function(rules):
    """A step, from an array of values for each node to such arrays."""
    return eval(f"lambda {', '.join(rules)}: ({', '.join(rules.values())})".replace("!", "~"))


def sampling(runs, rng):
    rules = random_rules(100, rng, core=CORE)
    net, step = tn.Network.from_rules(rules), as_function(rules)

    def peer():
        """Brent's method for all runs at once. It does not count its ends."""
        mark = states = rng.random((100, runs)) < 0.5
        for number in range(1, 1000):
            states = np.array(step(*states))
            if (done := (states == mark).all(axis=0)).any():
                states, mark = states.compress(~done, axis=1), mark.compress(~done, axis=1)
            if not states.size:
                break
            mark = mark if number & (number + 1) else states

    return lambda: tn.sample(net, runs).to_frame(), peer


def stepping(size, rng):
    rules, states = random_rules(size, rng), rng.random((1000, size)) < 0.5
    net, step = tn.Network.from_rules(rules), as_function(rules)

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
            cpu, wall = cpu_time(), time.perf_counter()
            found = run_boolnet_on_rules(path, method, PATIENCE)
            seconds = min(cpu_time() - cpu, time.perf_counter() - wall)
            if found is None:
                return Timed(None, seconds * (1 - STARTING * (run is elsewhere)), finished=False)
            seconds = seconds if run is script else min(seconds, found["seconds"])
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
        with_fixed_points,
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
        (10, 500, 5000),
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
        controllable,
        lambda net: len(tn.control(net, {"x0": True}, asynchronous=True).sets),
        (8, 26, 30),
        "AEON",
        on_rules("by_aeon.controls"),
        eq,
    ),
    *both_doors(
        "synchronous control, logic",
        "control --target x0=on",
        controllable,
        lambda net: tn.control(net, {"x0": True}),
        (8, 22, 26),
    ),
    through_python(
        "maximal trap_spaces, logic",
        random_model,
        lambda net: len(tn.trap_spaces(net, "maximal").values),
        (10, 100, 300),
        "mpbn",
        on_rules("by_mpbn.maximal_trap_spaces"),
        eq,
    ),
    Case("sample, logic", sampling, (100, 20_000, 200_000), "runs", "NumPy"),
    through_python("landscape by merging, logic", layered_model, tn.landscape, (10, 100, 300)),
    through_python(
        "fates, logic",
        layered_model,
        lambda net: tn.landscape(net, asynchronous=True),
        (10, 18, 21),
    ),
    through_python("screen, logic", layered_model, tn.screen, (10, 18, 21)),
    through_python("robustness, logic", layered_model, tn.studies.robustness, (10, 60, 190)),
]
