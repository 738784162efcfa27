"""How soon the command answers, beside the time that Python takes to import Numba."""

import argparse
import subprocess
import sys

import numpy as np

import threshnet as tn
from benchmarks.harness import SCRATCH, best_time, command, duration, print_table, random_weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=None)
    rng = np.random.default_rng(parser.parse_args().seed)
    tn.write(tn.Network(np.sign(random_weights(rng, 12, 3))), SCRATCH / "network.topo")
    jobs = [
        ("--help", ["--help"], "under 1"),
        ("landscape budding-yeast", ["landscape", "budding-yeast"], "at most 4"),
        ("landscape network.topo (12 nodes)", ["landscape", SCRATCH / "network.topo"], ""),
    ]

    def row(name, arguments, goal):
        command(*arguments)  # compiles, if that is needed
        ours = best_time(lambda: command(*arguments), repeats=7)
        numba = best_time(lambda: subprocess.run([sys.executable, "-c", "import numba"]), repeats=7)
        return f"`threshnet {name}`", duration(ours), duration(numba), f"{ours / numba:.2f}", goal

    print_table(["Command", "Time", "`import numba`", "Ratio", "Goal"], (row(*job) for job in jobs))


if __name__ == "__main__":
    main()
