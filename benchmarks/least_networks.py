"""The sizes that `embed` and `embed_maps` reach, beside the counting bound.

Run as `python -m benchmarks.least_networks [--seed N] [--timeout SECONDS]`. The elements of all
maps are renumbered at random. Every network is checked here by a plain matrix product.
"""

import argparse
import time

import numpy as np

import threshnet as tn
from benchmarks.harness import duration, print_table
from threshnet.synthesis import embed_maps


def bits(count):
    return (count - 1).bit_length()


def stepped(net, states):
    return np.sign(states @ net.weights.T - net.thresholds).astype(int)


def map_jobs(rng):
    def adding(size, *steps):
        return np.add.outer(steps, np.arange(size)) % size

    def register(size, symbols=2):
        return np.add.outer(np.arange(symbols), symbols * np.arange(size)) % size

    for size in 16, 64, 12, 100, 10_000:
        yield f"cycle of {size:,}", adding(size, 1)
    for size in 16, 64, 32, 4096:
        yield f"shift register of {size:,}", register(size)
    yield "register of 81, three symbols", register(81, 3)
    yield "counter of 100 with reset", np.vstack([adding(100, 1), np.zeros(100, int)])
    yield "counter of 48, up and down", adding(48, 1, -1)
    yield "binary numbers modulo 31", register(31)
    yield "random permutation of 200", rng.permutation(200)[None]
    for count, size in (1, 200), (2, 6), (2, 40), (4, 12):
        yield f"{count} random of {size}", rng.integers(size, size=(count, size))


def map_rows(rng, timeout):
    for name, maps in map_jobs(rng):
        numbers = rng.permutation(maps.shape[1])
        maps, cells = numbers[maps][:, np.argsort(numbers)], []
        for one_state in False, True:
            start = time.perf_counter()
            machine = embed_maps(maps, one_state=one_state, timeout=timeout)
            seconds = time.perf_counter() - start
            check_machine(machine, maps)
            steps = ", two steps" * (machine.steps == 2)
            cells += size_of(machine) + steps, duration(seconds)
        yield name, bits(maps.shape[1]) + bits(len(maps)), *cells


def check_machine(machine, maps):
    element_of = dict(zip(map(tuple, machine.states), machine.elements, strict=True))
    for images, inputs in zip(maps, machine.input_values, strict=True):
        states = np.hstack([machine.states, np.tile(inputs, (len(machine.states), 1))])
        for _ in range(machine.steps):
            states = stepped(machine.network, states)
        reached = [element_of[tuple(state)] for state in states[:, : machine.states.shape[1]]]
        assert reached == images[machine.elements].tolist()


def period_rows(rng, timeout):
    jobs = [(f"1 to {last}", range(1, last + 1), False) for last in (20, 12, 32, 100)]
    jobs += [("primes below 30", [2, 3, 5, 7, 11, 13, 17, 19, 23, 29], False)]
    jobs += [(f"{n} random below 60", rng.integers(1, 60, n).tolist(), False) for n in (4, 25)]
    jobs += [("1 to 20 twice, self-dual", [*range(1, 21)] * 2, True)]
    jobs += [("2, 4, ..., 20, self-dual", range(2, 21, 2), True)]
    for name, periods, self_dual in jobs:
        start = time.perf_counter()
        design = tn.embed(periods, self_dual=self_dual, timeout=timeout)
        seconds = time.perf_counter() - start
        assert periods_of(design.network) == sorted(periods)
        yield name, bits(sum(periods)), size_of(design), duration(seconds)


def periods_of(net):
    digits = 1 << np.arange(net.size)
    states = np.where(np.arange(2**net.size)[:, None] & digits, 1, -1)
    later = following = (stepped(net, states) > 0) @ digits
    for _ in range(net.size):
        later = later[later]
    cyclic, periods = set(later.tolist()), []
    while cyclic:
        state, period = cyclic.pop(), 1
        while (state := following[state]) in cyclic:
            cyclic.remove(state)
            period += 1
        periods.append(period)
    return sorted(periods)


def size_of(result):
    return f"{result.network.size}{' (least)' * result.proven_optimal}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=None)
    parser.add_argument("--timeout", type=float, default=5)
    arguments = parser.parse_args()
    rng, timeout = np.random.default_rng(arguments.seed), arguments.timeout
    tn.embed([1, 7], timeout=None)  # so that compiling is not timed
    header = ["Maps", "Counting bound", "Nodes", "Time", "With one state each", "Time"]
    print_table(header, map_rows(rng, timeout))
    print_table(["Periods", "Counting bound", "Nodes", "Time"], period_rows(rng, timeout))


if __name__ == "__main__":
    main()
