"""Time courses, stationary distributions, energies and fields."""

import numpy as np

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.breadth._doors import both_doors, on_weights, through_python
from benchmarks.breadth.asynchronous import close
from benchmarks.breadth.logic import random_model
from benchmarks.breadth.network import real_weights, sparse_weights
from benchmarks.harness import SCRATCH, command, elsewhere, script

STEPS = 20


def gaussian(size, rng):
    return tn.Network(real_weights(size, rng) / np.sqrt(size))


def spin_glass(size, rng):
    half = np.triu(gaussian(size, rng).weights, 1)
    return tn.Network(half + half.T)


def exact_course(*, asynchronous):
    def analysis(net):
        how = {"start": net.state(), "temperature": 1, "asynchronous": asynchronous}
        return tn.simulate(net, STEPS, method="exact", **how).activity[1:]

    return analysis


def likeliest(*, asynchronous):
    return lambda net: tn.stationary(net, temperature=1, asynchronous=asynchronous).chances.max()


def glauber_run(net):
    course = tn.simulate(net, 5000, temperature=1, asynchronous=True, runs=1, method="sample")
    return net.energy(course.last_states[0]) / net.size


def by_dwave(net, run):
    np.savez(path := SCRATCH / "weights.npz", net.weights, np.ones(net.size))
    function = "last_energy" if run is elsewhere else "last_energy_with_set_up"
    return lambda: run(f"by_dwave.{function}", path, 1.0, 5000)


def parallel_runs(draw):
    def prepare(size, rng):
        weights = draw(size, rng)
        net, matrix = tn.Network(weights), weights.astype(np.float32)

        def peer():
            states, activity = np.ones((size, 200), np.float32), []
            for _ in range(STEPS):
                states = np.sign(np.tanh(matrix @ states) + 1 - 2 * rng.random(states.shape, "f"))
                activity.append(states.mean(axis=1))
            return (np.array(activity) + 1) / 2

        how = {"start": np.ones(size), "temperature": 1, "runs": 200, "method": "sample"}
        return lambda: tn.simulate(net, STEPS, **how).activity[1:], peer

    return prepare


def alike(ours, peers):
    """Two samples of the same activities."""
    return np.abs(ours - peers).mean() < 0.06


def annealing(size, rng):
    net = tn.Network(sparse_weights(size, rng).sign())
    how = {"temperature": np.linspace(2, 0, STEPS), "tie_noise": 0.1, "runs": 4, "method": "sample"}
    return lambda: tn.simulate(net, STEPS, asynchronous=True, **how).intervals, None


def logic_runs(*, as_command):
    def prepare(runs, rng):
        net = random_model(30, rng)
        tn.write(net, path := SCRATCH / "network.bnet")
        if as_command:
            words = "simulate", path, "--asynchronous", "--steps", STEPS, "--runs", runs
            return lambda: command(*words), lambda: script("by_maboss.last_activity", path, runs)
        return (
            lambda: tn.simulate(net, STEPS, asynchronous=True, runs=runs).activity[-1],
            lambda: elsewhere("by_maboss.last_activity", path, runs),
        )

    return prepare


def alike_by_name(ours, peers):
    return alike(ours, [peers.get(f"x{node}", 0) for node in range(len(ours))])


def of_states(method, draw, count):
    def prepare(size, rng):
        weights, states = draw(size, rng), rng.choice([-1.0, 1.0], (count, size))
        net = tn.Network(weights)

        def fields():
            return (weights @ states.T).T

        def energy():
            return np.einsum("ij,ij->i", fields(), states) / -2

        return lambda: getattr(net, method)(states), {"fields": fields, "energy": energy}[method]

    return prepare


DENSE, SPARSE, RUNS = (20, 600, 1900), (50, 10_000, 100_000), (300, 10_000, 100_000)
CASES = [
    *both_doors(
        "simulate, exact asynchronous",
        f"simulate --asynchronous --temperature 1 --steps {STEPS} --method exact",
        gaussian,
        exact_course(asynchronous=True),
        (8, 17, 20),
        "SciPy",
        on_weights("by_scipy.course", 1, True, STEPS),
        close,
    ),
    through_python(
        "simulate, exact synchronous",
        gaussian,
        exact_course(asynchronous=False),
        (6, 12, 14),
        "NumPy",
        on_weights("by_scipy.course", 1, False, STEPS),
        close,
    ),
    *both_doors(
        "simulate, one Glauber run",
        "simulate --asynchronous --temperature 1 --steps 5000 --runs 1 --method sample",
        spin_glass,
        glauber_run,
        (100, 700, 2200),
        "dwave-samplers",
        by_dwave,
        lambda ours, peers: abs(ours - peers) < 0.3,
    ),
    Case(
        "simulate, 200 noisy runs, dense",
        parallel_runs(lambda size, rng: gaussian(size, rng).weights),
        DENSE,
        "nodes",
        "NumPy",
        alike,
    ),
    Case(
        "simulate, 200 noisy runs, sparse",
        parallel_runs(lambda size, rng: sparse_weights(size, rng) / 2000),
        (50, 2000, 20_000),
        "nodes",
        "SciPy",
        alike,
    ),
    Case("simulate, annealing with ties", annealing, SPARSE, "nodes"),
    Case("simulate, logic", logic_runs(as_command=False), RUNS, "runs", "MaBoSS", alike_by_name),
    Case("threshnet simulate, logic", logic_runs(as_command=True), RUNS, "runs", "MaBoSS"),
    *both_doors(
        "stationary, asynchronous",
        "stationary --asynchronous --temperature 1",
        gaussian,
        likeliest(asynchronous=True),
        (8, 17, 20),
        "SciPy",
        on_weights("by_scipy.stationary", 1, True),
        close,
    ),
    through_python(
        "stationary, synchronous",
        gaussian,
        likeliest(asynchronous=False),
        (6, 12, 14),
        "SciPy",
        on_weights("by_scipy.stationary", 1, False),
        close,
    ),
    *(
        Case(f"{method}, {kind}", of_states(method, draw, count), sizes, "nodes", peer, np.allclose)
        for method in ("energy", "fields")
        for kind, draw, count, sizes, peer in (
            ("dense", real_weights, 1000, DENSE, "NumPy"),
            ("sparse", sparse_weights, 100, SPARSE, "SciPy"),
        )
    ),
]
