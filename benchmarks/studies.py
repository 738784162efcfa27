"""Ensembles and screens, beside the C baseline; phenotypes; and ensembles, beside the theory."""

import argparse

import numpy as np

import threshnet as tn
from benchmarks.harness import best_time, duration, print_table, run_baseline


def ensemble_speed(seed):
    result, baseline = tn.ensemble(16, 1000, seed=seed), 0
    for row in range(1000):
        weights = np.rint(10**6 * result.network(row).weights)  # the baseline takes integers
        baseline += run_baseline(tn.Network(weights))["seconds"]
    one, every = (
        best_time(lambda t=t: tn.ensemble(16, 1000, seed=seed, threads=t)) for t in (1, None)
    )
    cells = (f"{duration(seconds)} ({baseline / seconds:.1f}x)" for seconds in (one, every))
    return "1000 dense networks, N = 16", "5x the summed searches", duration(baseline), *cells


def screen_speed():
    net = tn.model("emt-22")
    baseline = min(run_baseline(net)["seconds"] for _ in range(3))
    one, every = (best_time(lambda t=t: tn.screen(net, threads=t)) for t in (1, None))
    cells = (f"{duration(seconds)} ({seconds / baseline:.2f} runs)" for seconds in (one, every))
    return "44 perturbations of emt-22", "under 3 runs", duration(baseline), *cells


def asynchronous_speed():
    emt, markers = tn.model("emt-22"), ["CDH1", "VIM"]
    sets = tn.attractors(tn.model("emt-26"), asynchronous=True)
    million = tn.attractors(tn.model("emt-72"), max_period=1)
    jobs = {
        "Exact asynchronous screen of emt-22": lambda: tn.screen(emt, asynchronous=True),
        "Exact asynchronous robustness of emt-26": lambda: tn.studies.robustness(sets),
        "Exact fates and phenotypes of emt-22": lambda: tn.landscape(
            emt, asynchronous=True
        ).phenotypes(markers),
        "Phenotypes of a million fixed points of emt-72": lambda: million.phenotypes("Ecadherin"),
    }
    return [(name, duration(best_time(job))) for name, job in jobs.items()]


def theory(seed):
    (independent,) = tn.ensemble(10, 20_000, seed=seed).to_dict()["means"]
    for name, column, value in (
        ("Fixed points", "fixed_points", 1),
        ("2-cycles", "period_2", 0.8935),
    ):
        found = f"{independent[column]:.3f} ± {independent[f'{column}_error']:.3f}"
        yield f"{name}, independent weights, N = 10", value, found
    means = tn.ensemble(range(8, 19, 2), 2000, symmetry=1, seed=seed).means()
    precision = means.fixed_points / means.fixed_points_error
    line, cov = np.polyfit(
        means["size"], np.log(means.fixed_points), 1, w=precision, cov="unscaled"
    )
    found = f"{line[0]:.4f} ± {cov[0, 0] ** 0.5:.4f}"
    yield "Exponent of fixed points, symmetric, N = 8 to 18", 0.1992, found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    header = "Job", "Goal", "C baseline", "One thread", "All cores"
    print_table(header, [ensemble_speed(seed), screen_speed()])
    print_table(("Job", "All cores"), asynchronous_speed())
    print_table(("Gaussian ensembles", "Theory", "Measured"), theory(seed))


if __name__ == "__main__":
    main()
