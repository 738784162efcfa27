"""How long a new user's first command takes, beside the same command once it is compiled.

Each cold run is a process with an empty folder for Numba's cache. The whole table takes about ten
minutes, so name the commands to run: `python -m benchmarks.first_run landscape sample`.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np

import threshnet as tn
from benchmarks.harness import SCRATCH, print_table, random_weights
from threshnet.runtime.first_runs import ALWAYS_COMPILE

BUNDLED = ["c-elegans", "fission-yeast", "budding-yeast", "arabidopsis", "emt-22"]
OWN_FILES = ["dense-22.json", "rules-22.bnet"]
COMMANDS = [
    "landscape {model}",
    "attractors {model}",
    "run {model} {node}",
    "sample {model}",
    "sample {model} --asynchronous",
    "landscape {model} --asynchronous",
    "attractors {model} --asynchronous",
    "trap-spaces {model}",
    "control {model} --target {node}=on",
    "control {model} --target {node}=on --asynchronous",
    "simulate {model} --steps 20 --temperature 0.25",
    "stationary {model} --temperature 0.25",
    "screen {model}",
    "robustness {model}",
    "plot {model} -o wiring.svg",
    "report {model} -o report.html",
    "convert {model} model.bnet",
    "synthesize states.csv --as cycle -o clock.json",
]


def write_own_files():
    """What a user might bring: 22 nodes with real weights or with rules, and a cycle of states."""
    rng = np.random.default_rng(0)
    dense = tn.Network(random_weights(rng, 22) * np.pi, thresholds=rng.normal(size=22))
    tn.write(dense, SCRATCH / "dense-22.json")
    rules = [
        "x{}, (x{} & !x{}) | (x{} & x{}) | (!x{} & x{})".format(node, *rng.choice(22, 6, False))
        for node in range(22)
    ]
    (SCRATCH / "rules-22.bnet").write_text("\n".join(["targets, factors", *rules, ""]))
    (SCRATCH / "states.csv").write_text("a,b,c\n0,0,1\n0,1,1\n0,1,0\n1,1,0\n1,0,0\n")


def timed(arguments, cache, *, compiled, cpu):
    """The seconds that a command takes and what it prints, or None if it is refused."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, ALWAYS_COMPILE: "1" * compiled}

    def clock():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) if cpu else time.perf_counter()

    start, program = clock(), [sys.executable, "-m", "threshnet", *arguments]
    done = subprocess.run(program, cwd=SCRATCH, env=environment, capture_output=True, text=True)
    return (clock() - start, done.stdout) if done.returncode == 0 else None


def cell(command, model, options):
    net = tn.model(model) if model in BUNDLED else tn.read(SCRATCH / model)
    arguments = command.format(model=model, node=net.names[-1]).split()
    cold = timed(arguments, tempfile.mkdtemp(dir=SCRATCH), compiled=False, cpu=options.cpu)
    if cold is None:
        return "refused"
    if options.cold:
        return f"{cold[0]:.1f}"
    for _ in "compiling", "warm":
        warm = timed(arguments, str(SCRATCH / "warm"), compiled=True, cpu=options.cpu)
    return f"{cold[0]:.1f} / {warm[0]:.1f}" + " (output differs)" * (cold[1] != warm[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", help="by default, all")
    parser.add_argument("--models", nargs="+", default=BUNDLED + OWN_FILES)
    parser.add_argument("--cold", action="store_true", help="leave out the warm runs")
    parser.add_argument("--cpu", action="store_true", help="give CPU time instead of wall time")
    options = parser.parse_args()
    write_own_files()
    chosen = [line for line in COMMANDS if line.split()[0] in (options.commands or line.split())]
    print_table(
        ["Seconds, cold" + " / warm" * (not options.cold), *options.models],
        (
            [f"`{line}`", *(cell(line, model, options) for model in options.models)]
            for line in chosen
        ),
    )


if __name__ == "__main__":
    main()
