"""The landscapes of published logic models beside BoolNet's, whose answers must be the same.

The archive is a zip file with a .bnet file for each model. Times are of the search alone, without
reading. Ours are warm. The goal is 20 times BoolNet's speed from 20 free nodes up. The variable
RSCRIPT may name R.
"""

import argparse
import os
import statistics
import warnings
import zipfile

import threshnet as tn
from benchmarks.harness import SCRATCH, best_time, duration, print_table, run_boolnet_on_rules

FEWEST_TIMED = 20
MOST_SWEPT_BY_BOOLNET = 29  # held nodes included


def models(archive, sizes):
    """Each model's file and network. Nodes with a constant rule are held, as BoolNet holds them."""
    with zipfile.ZipFile(archive) as files, warnings.catch_warnings(action="ignore"):
        paths = [
            files.extract(name, SCRATCH) for name in files.namelist() if name.endswith(".bnet")
        ]
        networks = {path: tn.read(path) for path in sorted(paths)}
    for path, net in networks.items():
        regulated = {target for _, target, _ in net.regulations()}
        values = zip(net.names, net.step(net.state([])) > 0, strict=True)
        net = net.hold({name: bool(on) for name, on in values if name not in regulated})
        if len(net.free) in sizes and net.size <= MOST_SWEPT_BY_BOOLNET:
            yield path, net


def same_answer(net, theirs):
    land = tn.landscape(net, progress=False)
    worth = [1 << theirs["genes"].index(name) for name in net.names]
    ours = {frozenset(((a.states > 0) @ worth).tolist()): a.basin for a in land.attractors}
    return ours == {frozenset(a["states"]): a["basin"] for a in theirs["attractors"]}


def our_time(net, threads):
    tn.landscape(net, progress=False)
    return best_time(lambda: tn.landscape(net, threads=threads, progress=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive")
    parser.add_argument("--smallest", type=int, default=0, help="free nodes")
    parser.add_argument("--largest", type=int, default=24, help="free nodes")
    parser.add_argument("--timeout", type=float, default=10, help="for BoolNet, on each model")
    options, ratios = parser.parse_args(), []

    def rows():
        for path, net in models(options.archive, range(options.smallest, options.largest + 1)):
            model = os.path.relpath(path, SCRATCH), len(net.free), net.form.gate_count
            ours, alone = our_time(net, None), our_time(net, 1)
            if (theirs := run_boolnet_on_rules(path, "exhaustive", options.timeout)) is None:
                yield *model, "stopped", duration(ours), "", ""
                continue
            assert same_answer(net, theirs), path
            seconds = theirs["seconds"]
            if len(net.free) >= FEWEST_TIMED:
                ratios.append(seconds / ours)
            times = duration(seconds), duration(ours)
            yield *model, *times, f"{seconds / ours:.0f}x", f"{seconds / alone:.0f}x"

    header = "Model", "Free nodes", "Gates", "BoolNet", "threshnet", "Ratio", "One thread"
    print_table(header, rows())
    if ratios:
        least, mean = min(ratios), statistics.geometric_mean(ratios)
        print(f"From {FEWEST_TIMED} nodes up: at least {least:.0f}x, geometric mean {mean:.0f}x.")


if __name__ == "__main__":
    main()
