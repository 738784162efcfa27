"""Asynchronous attractors beside AEON and biobalm: `python -m benchmarks.asynchronous --help`.

Times are CPU seconds on one thread. Ours are warm, and include building or reading the network.
Beside AEON they also include every attractor's size, as AEON's do. The variable PEERS names a
Python that has biodivine-aeon and biobalm.
"""

import argparse
import json
import re
import statistics
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np

import threshnet as tn
from benchmarks.harness import (
    SCRATCH,
    duration,
    elsewhere,
    print_table,
    random_weights,
    run_baseline,
)
from tests.dynamics.asynchronous.networks import case_network
from tests.dynamics.search.networks import sparse_weights

AEON = "by_aeon.attractors", "by_aeon.attractors_after_fixed_points"
HEADER = "Network", "Attractors", "threshnet", "Peer", "Speed-up"


def ours(build, *, sizes, timeout=None):
    """The result and the least time of some runs."""
    times = []
    while len(times) < 20 and sum(times[1:]) < 0.3 and sum(times) < 5:  # the first may compile
        start = time.process_time()
        found = tn.attractors(
            build(), asynchronous=True, threads=1, timeout=timeout, progress=False
        )
        if sizes and found.complete:
            _ = found.sizes
        times.append(time.process_time() - start)
    return found, min(times)


def theirs(options, peers, texts):
    """The quickest answer of the peers on the texts of one network, or None."""
    best, path = None, SCRATCH / "peer.bnet"
    for text in texts:
        path.write_text(text)
        for peer in peers:
            found = elsewhere(peer, path, patience=best.seconds + 1 if best else options.patience)
            if found.finished and (not best or found.seconds < best.seconds):
                best = found
    return best


def exports(net):
    """The network as nested formulas, and as prime implicants if those are few enough."""

    def nested(inputs, field):
        if abs(field) > sum(abs(weight) for _, weight in inputs):
            return field > 0
        (source, weight), *rest = inputs
        literal = f"{'!' * (weight < 0)}x{source}"
        helped, alone = nested(rest, field + abs(weight)), nested(rest, field - abs(weight))
        term = literal if helped is True else f"{literal} & {helped}"
        return f"({term})" if alone is False else f"({term} | {alone})"

    lines = ["targets,factors"]
    for node in range(net.size):
        inputs = zip(*(part.tolist() for part in net.form.row(node)), strict=True)
        rule = nested(sorted(inputs, key=lambda pair: -abs(pair[1])), int(net.form.bias[node]))
        lines.append(f"x{node}, {str(rule).lower()}")
    yield "\n".join(lines)
    try:
        tn.write(net.replace(names=None), SCRATCH / "primes.bnet")
    except tn.TooLarge:
        return
    yield (SCRATCH / "primes.bnet").read_text()


def compared(options, name, net, peers):
    found, seconds = ours(net.replace, sizes=peers == AEON, timeout=options.patience)
    peer = theirs(options, peers, exports(net))
    if peer and found.complete:
        assert peer.answer == len(found.attractors), name
    return (
        name,
        found.census() if found.complete else "unproved",
        duration(seconds),
        duration(peer.seconds) if peer else f"over {options.patience} s",
        f"{peer.seconds / seconds:,.0f}x" if peer and found.complete else "",
    )


def beside_aeon(options):
    rng = np.random.default_rng(options.seed)
    nets = [(name.upper(), case_network(name)) for name in ("emt22", "emt26")]
    nets += [(f"dense {n}", tn.Network(random_weights(rng, n))) for n in (14, 14, 16, 16, 18, 20)]
    print_table(HEADER, (compared(options, *each, AEON) for each in nets))


def beside_biobalm(options):
    rng = np.random.default_rng(options.seed)
    kinds = (
        ("spin", 3, 60),
        ("spin", 3, 100),
        ("spin", 4, 60),
        ("binary", 3, 200),
        ("binary", 5, 100),
    )
    nets = (
        (
            f"{coding}, in-degree {degree}, N = {size}",
            tn.Network(sparse_weights(rng, size, degree), coding=coding, tie="off"),
        )
        for coding, degree, size in kinds
        for _ in range(2)
    )
    print_table(HEADER, (compared(options, *each, ["by_biobalm.attractors"]) for each in nets))


def beyond_the_peers(options):
    rng = np.random.default_rng(options.seed)
    nets = [(name.upper(), case_network(name)) for name in ("sclc33", "emt72")]
    nets += [("dense 32", tn.Network(random_weights(rng, 32))) for _ in range(2)]
    sweep = run_baseline(tn.Network(random_weights(rng, 28)))["seconds"]
    print(f"The C baseline sweeps a dense N = 28 in {duration(sweep)}.\n")
    rows = []
    for name, net in nets:
        found, seconds = ours(net.replace, sizes=False)
        rows.append((name, found.census(), found.all_complex_listed, duration(seconds)))
    print_table(("Network", "Attractors", "Proved", "threshnet"), rows)


def logic_models(options):
    """Inputs are held as the cases say. AEON gets them as constant rules."""
    warnings.simplefilter("ignore")
    proved, speed_ups, slow = 0, [], []
    cases = json.loads(options.cases.read_text())["cases"]
    for case in cases:
        path = Path(zipfile.ZipFile(options.archive).extract(f"{case['id']}.bnet", SCRATCH))
        text = path.read_text()
        ruled = set(re.findall(r"^\s*(\w+)\s*,", text, re.MULTILINE))
        held = {name: name in case["on"] for name in tn.read(path).names if name not in ruled}
        finishes = case["held_cpu_s"] is not None
        found, seconds = ours(lambda: tn.read(path).hold(held), sizes=finishes, timeout=10)  # noqa: B023
        proved += found.complete and seconds <= 10
        if finishes:
            sizes = dict(zip(*np.unique(found.sizes, return_counts=True), strict=True))
            assert {str(size): count for size, count in sizes.items()} == case["sizes"], case["id"]
            constants = "".join(f"\n{name}, {str(on).lower()}" for name, on in held.items())
            peer = theirs(options, AEON[:1], [text.rstrip() + constants])
            if peer and peer.seconds > 0.1:
                speed_ups.append(peer.seconds / seconds)
        if seconds > 1 or not found.complete:
            slow.append((case["id"], found.census(), found.stopped or "", duration(seconds)))
    print_table(("Slow model", "Found", "Stopped by", "threshnet"), slow)
    print(
        f"{proved} of {len(cases)} models are proved within 10 s. On the {len(speed_ups)} where "
        f"AEON needs over 0.1 s, the speed-up is {statistics.geometric_mean(speed_ups):.0f}x in "
        "the geometric mean."
    )


SECTIONS = {
    "aeon": beside_aeon,
    "biobalm": beside_biobalm,
    "beyond": beyond_the_peers,
    "logic": logic_models,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archive", type=Path, help="the zip file of the logic models")
    parser.add_argument("--cases", type=Path, help="the JSON file with their inputs and answers")
    parser.add_argument("--only", choices=SECTIONS, action="append", help="run this section alone")
    parser.add_argument("--patience", type=int, default=20, help="seconds for a peer")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    for section in options.only or SECTIONS:
        if section != "logic" or (options.archive and options.cases):
            SECTIONS[section](options)
