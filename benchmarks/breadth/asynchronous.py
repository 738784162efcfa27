"""Exact analysis of threshold networks under asynchronous updates, beside AEON and SciPy."""

import functools
from operator import eq

import numpy as np
import pandas as pd

import threshnet as tn
from benchmarks.asynchronous import exports
from benchmarks.breadth import Case
from benchmarks.breadth._doors import both_doors, on_weights, through_python
from benchmarks.breadth.search import majority_ring
from benchmarks.harness import SCRATCH, command, random_weights

close = functools.partial(np.allclose, rtol=0, atol=1e-7)


def dense(size, rng):
    return tn.Network(random_weights(rng, size))


def restless(size, rng):
    """Without a fixed point, and with most states in one attractor."""
    while True:
        found = tn.attractors(net := dense(size, rng), asynchronous=True)
        if len(found.attractors) == 1 and found.sizes[0] > 2 ** (size - 1):
            return net


def settling(size, rng):
    """Symmetric, so that every run ends in one of many fixed points, whatever is held."""
    half = np.triu(random_weights(rng, size), 1)
    return tn.Network(half + half.T)


def by_aeon(function):
    """AEON gets nested formulas, which it reads faster than prime implicants."""

    def work(net, run):
        (path := SCRATCH / "peer.bnet").write_text(next(exports(net)))
        return lambda: run(f"by_aeon.{function}", path)

    return work


def fates(net):
    return tn.landscape(net, asynchronous=True)


def oscillating(analysis):
    def prepare(runs, rng):
        net = restless(12, rng)
        return lambda: analysis(net.replace(), runs=runs, asynchronous=True), None

    return prepare


def phenotypes(count, rng):
    found, markers = tn.attractors(majority_ring(60), max_period=1, limit=count), [0, 30, 59]

    def peer():
        return pd.DataFrame(found.cycles.bits()[:, markers]).value_counts().to_numpy()

    return lambda: found.phenotypes(markers).attractors.to_numpy(), peer


def phenotypes_command(count, rng):
    options = "--max-period", 1, "--limit", count, "--markers", "Ecadherin,ZEB1"
    return lambda: command("attractors", "emt-72", *options), None


CASES = [
    *both_doors(
        "asynchronous attractors, dense",
        "attractors --asynchronous",
        dense,
        lambda net: len(tn.attractors(net, asynchronous=True).sizes),
        (8, 18, 21),
        "AEON",
        by_aeon("attractors_after_fixed_points"),
        eq,
    ),
    through_python(
        "trap_spaces, dense",
        dense,
        lambda net: len(tn.trap_spaces(net).values),
        (8, 14, 18),
        "AEON",
        by_aeon("trap_spaces"),
        eq,
    ),
    through_python(
        "control, dense without a fixed point",
        restless,
        lambda net: len(tn.control(net, {0: True}, asynchronous=True).sets),
        (7, 12, 15),
        "AEON",
        by_aeon("controls"),
        eq,
    ),
    through_python(
        "weak and strong basins",
        settling,
        lambda net: sorted([fate.weak_basin, fate.strong_basin] for fate in fates(net).attractors),
        (7, 12, 15),
        "AEON",
        by_aeon("basins"),
        eq,
    ),
    *both_doors(
        "fates",
        "landscape --asynchronous",
        settling,
        lambda net: np.sort(fates(net).fractions),
        (8, 20, 23),
        "SciPy",
        on_weights("by_scipy.fates"),
        close,
    ),
    through_python(
        "activity",
        restless,
        lambda net: tn.attractors(net, asynchronous=True).attractors[0].activity,
        (8, 14, 17),
        "SciPy",
        on_weights("by_scipy.activity"),
        close,
    ),
    *both_doors(
        "screen, exact asynchronous",
        "screen --asynchronous --method exact",
        settling,
        lambda net: np.sort(tn.screen(net, asynchronous=True, method="exact").distances),
        (8, 17, 20),
        "SciPy",
        on_weights("by_scipy.screen"),
        close,
    ),
    *both_doors(
        "robustness, exact asynchronous",
        "robustness --asynchronous --method exact",
        settling,
        lambda net: np.sort(tn.studies.robustness(net, asynchronous=True, method="exact").survival),
        (8, 17, 20),
        "SciPy",
        on_weights("by_scipy.robustness"),
        close,
    ),
    Case("sample, complex attractor", oscillating(tn.sample), (100, 1000, 10_000), "runs"),
    Case(
        "screen, sampled with oscillations",
        oscillating(functools.partial(tn.screen, method="sample", nodes=0)),
        (10, 200, 2000),
        "runs",
    ),
    Case("phenotypes", phenotypes, (100, 30_000, 300_000), "attractors", "pandas", np.array_equal),
    Case("threshnet phenotypes", phenotypes_command, (100, 30_000, 300_000), "attractors"),
]
