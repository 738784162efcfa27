"""The complete search beside BoolNet and a plain SAT search, and exact counts."""

import argparse
import contextlib
import functools
import time

import numpy as np

import threshnet as tn
from benchmarks.harness import best_time, duration, print_table, random_weights, run_boolnet
from tests.dynamics.search.networks import CASES, case_network, sparse_weights
from threshnet.logic.clauses import Step
from threshnet.network.states import from_bits
from threshnet.runtime.clock import Deadline
from threshnet.solvers.sat import Solver


def timed(function, *arguments, **options):
    """The result and the time. Quick work is repeated, since its first call loads code."""
    work, start = functools.partial(function, *arguments, **options), time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return result, best_time(work) if seconds < 1 else seconds


def outcome(found, seconds):
    count = f"{len(found.attractors):,}{'' if found.complete else ' or more'}"
    longest = found.periods.max(initial=0)
    return count, longest, duration(seconds), ", ".join(found.methods) or f"({found.stopped})"


def reference_cases(options):
    for name, case in CASES.items():
        net = case_network(name)
        found, seconds = timed(tn.attractors, net)
        assert found.complete
        assert case["periods"] in (None, sorted(found.periods))
        peer = ["-", "-"]
        if case["boolnet"] and (answer := run_boolnet(net, "sat.exhaustive", 120)):
            assert sorted(a["period"] for a in answer["attractors"]) == sorted(found.periods)
            peer = duration(answer["search_wall"]), f"{answer['search_wall'] / seconds:.0f}x"
        yield name, *outcome(found, seconds), *peer


def plain_sat(net, timeout):
    """The periods by Dubrova and Teslenko's loop alone, on the same solver; None at the timeout."""
    deadline, step, length, known = Deadline(timeout), Step(net.form, Deadline(None)), 1, []
    constants = np.flatnonzero(np.diff(net.form.indptr) == 0)
    step.add(step.shifted((constants + 1) * net.form.bias[constants], 1)[:, None].tolist())

    def add_step(frame):
        for clauses in step.at(frame):
            solver.append_formula(clauses.tolist())

    def avoid(cycle):
        last = step.shifted(np.arange(1, net.size + 1), length)
        solver.append_formula(np.where(cycle, -last, last).tolist())

    with Solver() as solver, contextlib.suppress(tn.Undecided):
        add_step(0)
        while solver.decide(deadline):
            end = np.array(solver.get_model()[-net.size :]) > 0
            run = net.bits(net.trajectory(from_bits(end, net.coding)))
            cycle = run[(run == net.form.step(run[-1:])).all(axis=1).argmax() :]
            if not any((other == cycle[0]).all(axis=1).any() for other in known):
                known.append(cycle)
                avoid(known[-1])
                continue
            for frame in range(length, 2 * length):
                add_step(frame)
            length *= 2
            for cycle in known:
                avoid(cycle)
        return sorted(map(len, known))
    return None


def sparse(options):
    for coding, in_degree, size in ("binary", 3, 200), ("binary", 5, 100), ("spin", 3, 50):
        for seed in range(options.seed, options.seed + options.networks):
            weights = sparse_weights(np.random.default_rng(seed), size, in_degree)
            net = tn.Network(weights, coding=coding, tie="off")
            found, seconds = timed(tn.attractors, net, timeout=options.timeout)
            periods, plain = timed(plain_sat, net, options.timeout)
            assert not (periods and found.complete) or periods == sorted(found.periods)
            peer = duration(plain) if periods else "(timeout)"
            yield (
                f"{coding}, in-degree {in_degree}, N = {size}",
                seed,
                *outcome(found, seconds),
                peer,
            )


def fixed_points(options):
    rng = np.random.default_rng(options.seed)
    weights = random_weights(rng, 44)
    couplings = np.triu(weights, 1)
    networks = {
        "dense, N = 44": tn.Network(weights),
        "dense symmetric, N = 44": tn.Network(couplings + couplings.T),
        "dense binary, N = 44": tn.Network(weights, coding="binary"),
        "in-degree 3, N = 2000": tn.Network(
            sparse_weights(rng, 2000, 3), coding="binary", tie="off"
        ),
    }
    for name, net in networks.items():
        found, seconds = timed(tn.attractors, net, max_period=1)
        assert found.complete
        yield name, "listed", f"{len(found.attractors):,}", duration(seconds)
    count, seconds = timed(tn.count_fixed_points, tn.model("emt-72"))
    yield "EMT, N = 72", "counted", f"{count:,}", duration(seconds)


FOUND = "Attractors", "Longest", "Time", "Proof"
TABLES = {
    "cases": (("Case", *FOUND, "BoolNet", "Speed-up"), reference_cases),
    "fixed": (("Network", "Job", "Fixed points", "Time"), fixed_points),
    "sparse": (("Network", "Seed", *FOUND, "Plain SAT"), sparse),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--networks", type=int, default=1, help="of each sparse kind")
    parser.add_argument("--timeout", type=float, default=8, help="for each of those")
    options = parser.parse_args()
    for name in "pm3n50", "k3n50s1":  # compile
        tn.attractors(case_network(name), timeout=2)
    for name in options.tables:
        header, rows = TABLES[name]
        print_table(header, rows(options))


if __name__ == "__main__":
    main()
