"""dwave-samplers on the weights and the start in an .npz file."""

import time

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from benchmarks.worker import Timed


def _sampler(path, temperature):
    """A function from a number of Gibbs sweeps in random order to the energy for each node."""
    weights, start = np.load(path).values()
    model = dimod.BinaryQuadraticModel(np.zeros(len(start)), -np.triu(weights, 1), 0, "SPIN")

    def sample(sweeps):
        found = SimulatedAnnealingSampler().sample(
            model,
            beta_schedule_type="custom",
            beta_schedule=np.full(sweeps, 1 / temperature),
            initial_states=(start[None].astype(np.int8), range(len(start))),
            randomize_order=True,
            proposal_acceptance_criteria="Gibbs",
            seed=1,
        )
        return found.first.energy / len(start)

    return sample


def last_energy(path, temperature, steps):
    """Only the sweeps are timed."""
    sample, start = _sampler(path, temperature), time.process_time()
    sample(1)
    middle = time.process_time()
    energy = sample(steps + 1)
    return Timed(energy, time.process_time() - middle - (middle - start))


def last_energy_with_set_up(path, temperature, steps):
    return _sampler(path, temperature)(steps)
