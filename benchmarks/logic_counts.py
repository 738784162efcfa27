"""Reading published logic models and counting their fixed points, beside AEON.

Times are CPU seconds, without imports and compilation. Inputs are free. The variable PEERS names a
Python that has biodivine-aeon.
"""

import argparse
import statistics
import time
import warnings
import zipfile
from pathlib import Path

import threshnet as tn
from benchmarks.harness import SCRATCH, duration, elsewhere, print_table

SLOW = 0.1  # seconds; models on which AEON is quicker are checked, but not compared


def ours(path, timeout):
    start = time.process_time()
    net = tn.read(path)
    reading = time.process_time() - start
    try:
        count = tn.count_fixed_points(net, timeout=max(0, timeout - reading), threads=1)
    except (tn.Undecided, tn.TooLarge):
        count = None
    return net, count, reading, time.process_time() - start


def aeon(path, timeout):
    """Its count and time. The count is None if it runs out of time or crashes."""
    try:
        return elsewhere("by_aeon.fixed_points", path, patience=timeout)[:2]
    except ChildProcessError:
        return None, timeout


def rows(paths, options, ratios, beyond):
    """Yield a row for each slow model, and note its speed-up, or whether it was counted."""
    for path in paths:
        net, count, reading, seconds = ours(path, options.timeout)
        expected, peer = aeon(path, options.timeout)
        assert None in (count, expected) or count == expected, path.name
        if expected is None:
            beyond.append(count is not None)
        elif peer > SLOW or count is None:
            ratios.append(peer / seconds)
        else:
            continue
        theirs = (
            ("(no answer)", "-") if expected is None else (duration(peer), f"{ratios[-1]:.1f}x")
        )
        shown = "(timeout)" if count is None else f"{count:,}"
        yield path.stem, net.size, shown, duration(reading), duration(seconds), *theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", help="a zip file of .bnet models")
    parser.add_argument("--timeout", type=int, default=10, help="for each model and program")
    parser.add_argument("--every", type=int, default=1, help="take only every so many models")
    options = parser.parse_args()
    with zipfile.ZipFile(options.archive) as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".bnet"))
        paths = [Path(archive.extract(name, SCRATCH)) for name in names[:: options.every]]
    warnings.simplefilter("ignore")  # about the spelling of some models' inputs
    tn.count_fixed_points(tn.model("emt-72"))  # compile
    ours(paths[0], options.timeout)

    ratios, beyond = [], []
    header = "Model", "Nodes", "Fixed points", "Reading", "In all", "AEON", "Speed-up"
    print_table(header, rows(paths, options, ratios, beyond))
    print(f"Of {len(paths)} models, no count differs from AEON's.")
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"Speed-up on the {len(ratios)} that take AEON over {SLOW} s: {mean:.1f}x.")
    print(f"Counted {sum(beyond)} of the {len(beyond)} that AEON did not finish.")


if __name__ == "__main__":
    main()
