"""Trap spaces and control beside mpbn and AEON: `python -m benchmarks.control --help`.

Times are CPU seconds on one thread. Ours are warm, and include building or reading the network.
The variable PEERS names a Python that has biodivine-aeon and mpbn.
"""

import argparse
import functools
import statistics
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np

import threshnet as tn
from benchmarks.asynchronous import exports, theirs
from benchmarks.harness import SCRATCH, duration, print_table, random_weights, run_baseline
from tests.dynamics.search.networks import sparse_weights

TRAP_PEERS = "by_aeon.trap_spaces", "by_mpbn.trap_spaces"
SPARSE = ("spin", 3, 100), ("spin", 4, 60), ("binary", 3, 200), ("binary", 5, 100)
HEADER = "Network", "Found", "threshnet", "Peer", "Speed-up"


def ours(analysis, build, options):
    """The result and the least time of some runs."""
    times = []
    while len(times) < 3 and sum(times[1:]) < 0.3:
        start = time.process_time()
        found = analysis(build(), timeout=options.timeout, threads=1, progress=False)
        times.append(time.process_time() - start)
    return found, min(times)


def row(options, name, count, seconds, peer):
    """`count` is None if the list is not complete."""
    if peer and count is not None:
        assert peer.answer == count, name
    return (
        name,
        "(partial)" if count is None else f"{count:,}",
        duration(seconds),
        duration(peer.seconds) if peer else f"over {options.patience} s",
        f"{peer.seconds / seconds:,.1f}x" if peer and count is not None else "",
    )


def trap_space_row(options, name, net):
    found, seconds = ours(tn.trap_spaces, net.replace, options)
    peer = theirs(options, TRAP_PEERS, exports(net))
    return row(options, name, len(found.values) if found.complete else None, seconds, peer)


def trap_spaces(options):
    rng = np.random.default_rng(options.seed)
    nets = [(name.upper(), tn.model(name)) for name in ("emt-22", "emt-26")]
    nets.append(("dense 16", tn.Network(random_weights(rng, 16))))
    for coding, degree, size in SPARSE:
        net = tn.Network(sparse_weights(rng, size, degree), coding=coding, tie="off")
        nets.append((f"{coding}, in-degree {degree}, N = {size}", net))
    print("Minimal trap spaces, beside the faster of mpbn and AEON.\n")
    print_table(HEADER, (trap_space_row(options, name, net) for name, net in nets))


def logic_rows(options, speed_ups):
    """Inputs are free. The peers get them as rules that keep their value."""
    archive = zipfile.ZipFile(options.archive)
    names = sorted(name for name in archive.namelist() if name.endswith(".bnet"))
    for name in names[:: options.every]:
        path = Path(archive.extract(name, SCRATCH))
        found, seconds = ours(tn.trap_spaces, functools.partial(tn.read, path), options)
        if not found.complete:
            yield path.stem, f"(stopped: {found.stopped})", duration(seconds), "", ""
            continue
        text = path.read_text().rstrip()
        ruled = {line.partition(",")[0].strip() for line in text.splitlines()}
        text += "".join(f"\n{node}, {node}" for node in found.network.names if node not in ruled)
        if peer := theirs(options, TRAP_PEERS, [text]):
            speed_ups.append(peer.seconds / seconds)
        yield row(options, path.stem, len(found.values), seconds, peer)


def logic_models(options):
    warnings.simplefilter("ignore")
    speed_ups = []
    print("Minimal trap spaces of logic models. AEON counts them without listing them.\n")
    print_table(HEADER, logic_rows(options, speed_ups))
    mean = statistics.geometric_mean(speed_ups)
    print(f"On the {len(speed_ups)} that both finish, the geometric mean is {mean:.1f}x.\n")


def control(options):
    rng = np.random.default_rng(options.seed)
    sweep = run_baseline(tn.Network(random_weights(rng, 24)))["seconds"]
    print(f"Control with up to 3 holds. The C baseline sweeps dense N = 24 in {duration(sweep)}.\n")
    rows = []
    for asynchronous in True, False:
        analysis = functools.partial(tn.control, target={"CDH1": True}, asynchronous=asynchronous)
        plan, seconds = ours(analysis, tn.model("emt-22").replace, options)
        name = f"EMT-22, {'a' * asynchronous}synchronous"
        rows.append(
            (name, len(plan.sets) if plan.complete else "(partial)", duration(seconds), "", "")
        )

    dense = (tn.Network(random_weights(rng, 12)) for _ in range(100))
    nets = {"budding yeast": tn.model("budding-yeast"), "dense 12": next(dense)}
    nets["dense 12, no fixed point"] = next(net for net in dense if not tn.count_fixed_points(net))
    for name, net in nets.items():
        # Reverse the nodes, since the peer's target is the first one, and yeast's is an input.
        net = net.replace(
            weights=net.weights[::-1, ::-1], thresholds=net.thresholds[::-1], names=None
        )
        analysis = functools.partial(tn.control, target={0: True}, asynchronous=True)
        plan, seconds = ours(analysis, net.replace, options)
        peer = theirs(options, ["by_aeon.controls"], exports(net))
        rows.append(row(options, name, len(plan.sets) if plan.complete else None, seconds, peer))
    print_table(HEADER, rows)


SECTIONS = {"trap-spaces": trap_spaces, "control": control, "logic": logic_models}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archive", type=Path, help="the zip file of the logic models")
    parser.add_argument("--every", type=int, default=8, help="take only every so many models")
    parser.add_argument("--only", choices=SECTIONS, action="append", help="run this section alone")
    parser.add_argument("--patience", type=int, default=5, help="seconds for a peer")
    parser.add_argument("--timeout", type=int, default=60, help="seconds for threshnet")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    for section in options.only or SECTIONS:
        if section != "logic" or options.archive:
            SECTIONS[section](options)
