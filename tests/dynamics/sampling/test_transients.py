"""The transients of a sample, against orbits and exact time courses."""

import numpy as np
import pytest

import threshnet as tn
from threshnet.dynamics import Orbit

YEAST = tn.model("budding-yeast")


@pytest.mark.parametrize("size", [9, 70])
def test_scheduled_runs_are_those_of_the_sample(size):
    weights = np.random.default_rng(size).integers(-3, 4, (size, size))
    net, how = tn.Network(weights + weights.T), {"runs": 40, "seed": 3, "start": {0: True}}
    starts = tn.simulate(net, 0, **how).last_states
    lengths = [Orbit.of(net, start).transient for start in starts]
    seen = tn.sample(net, **how)
    assert seen.transients.tolist() == np.bincount(lengths).tolist()
    assert seen.mean_transient == pytest.approx(np.mean(lengths))


def test_asynchronous_steps_count_idle_picks():
    seen = tn.sample(YEAST, 20_000, asynchronous=True)
    fixed = np.concatenate([attractor.states for attractor in seen.attractors])
    assert seen.transients.sum() == seen.runs
    for steps in 0, 1, 5, 20, 33:
        exact = tn.simulate(YEAST, steps, asynchronous=True).probability(fixed).sum()
        error = 5 * np.sqrt(exact * (1 - exact) / seen.runs)
        assert seen.transients[: steps + 1].sum() / seen.runs == pytest.approx(exact, abs=error)


def test_they_are_unknown_unless_every_run_comes_to_an_end():
    assert tn.sample(YEAST, 100, max_steps=3).transients is None
    assert tn.sample(tn.Network([[-1]]), 10, asynchronous=True).mean_transient is None
