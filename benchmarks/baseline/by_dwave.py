"""dwave-samplers on the weights and the start in an .npz file."""

import time

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

from benchmarks.worker import Timed


def last_energy(path, temperature, steps):
    """The energy a node after Gibbs sweeps in random order. Building the model is not timed."""
    weights, start = np.load(path).values()
    model = dimod.BinaryQuadraticModel(np.zeros(len(start)), -np.triu(weights, 1), 0, "SPIN")

    def timed(sweeps):
        began = time.process_time()
        found = SimulatedAnnealingSampler().sample(
            model,
            beta_schedule_type="custom",
            beta_schedule=np.full(sweeps, 1 / temperature),
            initial_states=(start[None].astype(np.int8), range(len(start))),
            randomize_order=True,
            proposal_acceptance_criteria="Gibbs",
            seed=1,
        )
        return time.process_time() - began, found.first.energy / len(start)

    (setup, _), (seconds, energy) = timed(1), timed(steps + 1)
    return Timed(energy, seconds - setup)
