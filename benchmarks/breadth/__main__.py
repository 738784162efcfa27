"""Run the jobs whose module or name has one of the given words, or else all.

The variable PEERS names a Python with AEON, biobalm, mpbn, cmaboss and dwave-samplers, and RSCRIPT
an R with BoolNet. Jobs run in a process of their own, so one that fails loses only its own row.
"""

import argparse
import os
import statistics
import sys
from typing import NamedTuple

from benchmarks.breadth import Case
from benchmarks.breadth._measuring import MODULES, cases_of
from benchmarks.harness import duration, print_table
from benchmarks.worker import Worker
from threshnet.runtime.first_runs import ALWAYS_COMPILE

HEADER = "Job", "Sizes", "Peer", "Small (speed-up)", "Large", "Tenfold job: time, memory"
SMALL, LARGE = 0, 1
PATIENCE = 180  # seconds for a job, which may have to compile
MOST_GROWTH = 20, 15  # of time and memory; sorting and outgrown caches explain this much


class Row(NamedTuple):
    """A job with what `measure` found."""

    case: Case
    times: list
    peers: list
    peaks: list

    def speed_up(self, position):
        return self.peers[position][0] / self.times[position]

    def growth(self):
        return [series[-1] / series[-2] for series in (self.times, self.peaks) if series]

    def cell(self, position):
        if not self.peers:
            return duration(self.times[position])
        over, ratio = "" if self.peers[position][1] else "over ", self.speed_up(position)
        return f"{duration(self.times[position])} ({over}{float(f'{ratio:.3g}'):,g}x)"

    def cells(self):
        sizes = f"{' / '.join(f'{size:,}' for size in self.case.sizes)} {self.case.unit}"
        growth = ", ".join(f"{factor:.1f}x" for factor in self.growth())
        return self.case.name, sizes, self.case.peer or "-", *map(self.cell, (SMALL, LARGE)), growth


def run(options, rows, failures):
    """Yield each job's cells, and add it to `rows` or to `failures`."""
    worker = Worker()
    for module in MODULES:
        try:
            cases = cases_of(module)
        except ImportError as error:
            failures.append(f"all of {module} ({error})")
            continue
        for number, case in enumerate(cases):
            if not any(word in f"{module} {case.name}" for word in options.words):
                continue
            job = module, number, options.seed, options.cpu
            try:
                found = worker.call("breadth._measuring.measure", *job, patience=PATIENCE)
                if not found.finished:
                    raise TimeoutError(f"over {PATIENCE} s")
            except (TimeoutError, ChildProcessError) as error:
                failures.append(f"{case.name} ({error})")
                yield case.name, "", "", "failed", "", ""
                continue
            rows.append(Row(case, *found.answer))
            yield rows[-1].cells()
            if options.verbose:
                print(f"That took {found.seconds:.1f} s.", file=sys.stderr)


def summary(rows, failures):
    def listed(label, items):
        return f"- {label}: {'; '.join(items) or 'none'}."

    def median(numbers, written):
        return [written(statistics.median(numbers))] if numbers else []

    compared = sorted((row for row in rows if row.peers), key=lambda row: row.speed_up(LARGE))
    checked = sum(bool(row.case.agree) and row.peers[SMALL][1] for row in compared)
    below = [row for row in compared if row.speed_up(LARGE) < row.case.goal]
    steep = [row for row in rows if any(map(float.__gt__, row.growth(), MOST_GROWTH))]
    slower = sum(row.speed_up(SMALL) < 1 for row in compared)
    ratios = [row.speed_up(LARGE) for row in compared]
    starts = [row.times[SMALL] for row in rows if row.case.is_command]

    def gaps(*, commands):
        chosen = (row for row in below if row.case.is_command == commands)
        return [f"{row.case.name} ({row.speed_up(LARGE):.2f}x)" for row in chosen]

    return [
        f"Of {len(rows)} jobs, {len(compared)} have a peer, and {checked} compare their answers.\n",
        listed("Median speed-up on the large input", median(ratios, "{:.1f}x".format)),
        listed("Below 1x on the large input (0.8x for readers), in Python", gaps(commands=False)),
        listed("The same among commands, whose start counts", gaps(commands=True)),
        listed("Median time of a command on the small input", median(starts, duration)),
        f"- Slower than the peer on the small input: {slower}.",
        listed(
            "Over {}x the time or {}x the memory for the tenfold job".format(*MOST_GROWTH),
            [f"{row.case.name} ({row.cells()[-1]})" for row in steep],
        ),
        listed("Failed", failures),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cpu", action="store_true", help="take CPU times on one core")
    parser.add_argument("--verbose", action="store_true", help="say how long each job took in all")
    options, rows, failures = parser.parse_args(), [], []
    os.environ[ALWAYS_COMPILE] = "1"  # a new installation would interpret its first small jobs
    if options.cpu:
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_table(HEADER, run(options, rows, failures))
    print(*summary(rows, failures), sep="\n")
    sys.exit(bool(failures))


main()
