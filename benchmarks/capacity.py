"""The capacity of each memory rule at N = 200, beside reference values.

A cue has 10% of its nodes flipped, and succeeds with an overlap of 0.9 after 30 steps. The
references come from an independent floating-point simulation with 60 to 100 sets at each load.
"""

import argparse
import sys

import threshnet as tn
from benchmarks.harness import print_table

SIZE = 200
ERRORS = 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7
TOLERANCE = 0.1
FEW = 2  # a reference of this stands for "fewer than 2"
# Each row: its options, the share of the error that is compensated, and its references.
ROWS = {
    "Clamped, patterns": ({}, 0, (35.9, 35.8, 35.2, 32.3, 28.8, 23.3, 17.1, 10.9)),
    "Clamped, sequence": ({"sequence": True}, 0, (50.4, 50.2, 49.3, 45.9, 41.0, 33.8, 23.4, 12.7)),
    "Clamped, patterns, compensated": ({}, 1, (35.9,) * 8),
    "Clamped, sequence, compensated": ({"sequence": True}, 1, (50.4,) * 6 + (50.3,) * 2),
    "Clamped, patterns, compensated for 0.8 E": ({}, 0.8, (35.9, 35.9, 35.9, 35.7, 35.2, 29, 2.2)),
    "Delta, patterns": ({"rule": "delta"}, 0, (98.8, 98.7, 98.0, 96.2, 91.9, 75.6)),
    "Delta, sequence": (
        {"rule": "delta", "sequence": True},
        0,
        (106.4, 106.1, 106, 103.3, 99.1, 82.6),
    ),
    "Subspace": ({"rule": "subspace"}, 0, (95.0, 94.6, 92.4, 80.9, 35.0, FEW, FEW)),
}
# The rules without crosstalk: their options, and their references.
DIRECT = {
    "Storkey": ({"rule": "storkey"}, 88),
    "Covariance, 20 nodes on": ({"rule": "covariance", "activity": 0.1}, 80),
    "Maximum stability": ({"rule": "max-stability"}, 107),
}
DIRECT_TOLERANCE = 0.05


def measure(options, share, error, reference, seed, trials):
    # A small capacity is noisy, and cheap to measure.
    trials = round(trials * min(10, max(1, 40 / reference)))
    compensate = share * error if 0 < share < 1 else bool(share)
    return tn.learning.capacity(
        SIZE, crosstalk=error, compensate=compensate, trials=trials, seed=seed, **options
    )


def rows(seed, trials, deviations):
    for name, (options, share, references) in ROWS.items():
        found, cells = [], []
        for error, reference in zip(ERRORS, references, strict=False):
            found.append(measure(options, share, error, reference, seed, trials))
            value = found[-1].capacity
            deviations.append(
                max(0, value / FEW - 1) if reference == FEW else value / reference - 1
            )
            cells.append(f"{value:.1f} ({'< 2' if reference == FEW else reference})")
        yield name, *cells, *[""] * (len(ERRORS) - len(cells))
        if found[0].efficiency and not share:
            yield "… predicted", *(f"{found[0].capacity * point.efficiency:.1f}" for point in found)


def direct_rows(seed, trials, deviations):
    for name, (options, reference) in DIRECT.items():
        value = tn.learning.capacity(SIZE, trials=trials, seed=seed, **options).capacity
        deviations.append(value / reference - 1)
        yield name, f"{value:.1f}", reference, f"{deviations[-1]:+.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=20, help="sets of patterns at each load")
    options, deviations = parser.parse_args(), []
    header = ["Measured (reference) at E =", *map(str, ERRORS)]
    print_table(header, rows(options.seed, options.trials, deviations))
    worst = max(map(abs, deviations))
    print(
        f"The largest deviation of {len(deviations)} is {worst:.1%}; the goal is {TOLERANCE:.0%}."
    )
    header, direct = (
        ["Rule", "Measured", "Reference", f"Deviation (goal {DIRECT_TOLERANCE:.0%})"],
        [],
    )
    print_table(header, direct_rows(options.seed, options.trials, direct))
    sys.exit(int(worst > TOLERANCE or max(map(abs, direct)) > DIRECT_TOLERANCE))


if __name__ == "__main__":
    main()
