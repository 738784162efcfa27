"""Exact time courses: the chances of all states, carried forward step by step."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from threshnet.dynamics.markov.free_states import FreeStates
from threshnet.dynamics.markov.transitions import Flips, Pass, excess
from threshnet.dynamics.noise import Noise
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.subcube import Subcube
from threshnet.runtime.arrays import Floats
from threshnet.runtime.work import Work


def exact_course(
    net: Network, start: Subcube | Floats, noises: Sequence[Noise], asynchronous: bool, work: Work
) -> tuple[Floats, Floats]:
    """Each node's activity at the start and after each step, and the last chances of the states.

    `start` is a subcube whose states are equally likely, or the chances of the `FreeStates`.
    `noises` has the noise of each step.
    """
    if reason := excess(net, asynchronous=asynchronous, noisy=any(noises)):
        raise TooLarge(reason)
    states = FreeStates(net)
    chances = states.uniform(start) if isinstance(start, Subcube) else start
    activity = [states.activity(chances)]
    for number, step in enumerate(_steps(states, noises, asynchronous, work), 1):
        work.check()
        chances = step(chances)
        activity.append(states.activity(chances))
        work.done(number / len(noises))
    return np.array(activity), chances


def _steps(
    states: FreeStates, noises: Sequence[Noise], asynchronous: bool, work: Work
) -> Iterator[Callable[[Floats], Floats]]:
    """The function that makes each step. It is built again only when the noise changes."""
    for number, noise in enumerate(noises):
        if not number or noise != noises[number - 1]:
            step = (_picks if asynchronous else _pass)(states, noise, work)
        yield step


def _picks(states: FreeStates, noise: Noise, work: Work) -> Callable[[Floats], Floats]:
    """A step is as many picks as there are nodes. A pick of a held node counts too."""
    flips, picks = Flips(states, noise, work).T, states.network.size
    staying = (picks - flips.leaving).clip(0)

    def step(chances: Floats) -> Floats:
        for _ in range(picks):
            chances = (flips @ chances + staying * chances) / picks
        return chances

    return step


def _pass(states: FreeStates, noise: Noise, work: Work) -> Callable[[Floats], Floats]:
    if noise:
        return Pass(states, noise, work).T.__matmul__
    successors = states.successors(states.network.form, work)
    return lambda chances: np.bincount(successors, chances, states.count).astype(np.float64)
