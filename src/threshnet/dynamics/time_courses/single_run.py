"""One asynchronous run, step by step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.dynamics.orbit import Orbit
from threshnet.dynamics.sampling.result import ASYNCHRONOUS
from threshnet.dynamics.time_courses.api import simulate
from threshnet.network import Network
from threshnet.network.states import from_bits
from threshnet.results import Evidence, counted


@dataclass(frozen=True, eq=False, repr=False)
class RandomRun(Orbit):
    """The state after each asynchronous step, up to a fixed point. States may repeat."""

    seed: int

    @property
    def evidence(self) -> Evidence:
        """It is always "estimate", since another seed gives another run."""
        return "estimate"

    def summary(self) -> str:
        """The network's conventions, and where the run ended."""
        steps = counted(len(self.states) - 1, "step")
        ending = "no fixed point in" if self.transient is None else "a fixed point after"
        return (
            f"{self.network.describe(updates=ASYNCHRONOUS)}\n"
            f"One random run (seed {self.seed}) reaches {ending} {steps} of "
            f"{counted(self.network.size, 'pick')}."
        )

    def _data(self) -> dict[str, Any]:
        return super()._data() | {"asynchronous": True, "seed": self.seed}


def random_run(net: Network, start: ArrayLike, steps: int, seed: int) -> RandomRun:
    """Follow one state without noise, until it is at a fixed point or the steps are over."""
    course = simulate(
        net, steps, start=start, asynchronous=True, method="sample", runs=1, seed=seed
    )
    states = course.activity > 0
    if (net.form.step(states[-1:]) != states[-1]).any():
        return RandomRun(net, from_bits(states, net.coding), None, seed)
    arrival = int(np.argmax((states == states[-1]).all(axis=1)))
    return RandomRun(net, from_bits(states[: arrival + 1], net.coding), arrival, seed)
