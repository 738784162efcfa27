"""How long runs from a sample's starts take to reach an attractor.

`sample` itself does not know. It notices a cycle only some time after entering it, and it skips
the asynchronous updates that change nothing. So the starts are followed again.
"""

import collections

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.noise import Noise
from threshnet.dynamics.sampling.random_starts import random_batches
from threshnet.dynamics.time_courses.protocol import Protocol
from threshnet.dynamics.time_courses.sampler import Sampler, first_states
from threshnet.network import Network
from threshnet.network.subcube import Subcube
from threshnet.runtime.arrays import Integers
from threshnet.runtime.bits import from_words, pack, sort_keys
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.work import Work

_VALUES_PER_BATCH = 1 << 24  # states times nodes
_LONGEST_WAIT = 100_000  # asynchronous steps
_STEPS_PER_STRETCH = 32  # after each stretch, the runs that are at rest are dropped


def scheduled_transients(
    net: Network, starts: Subcube, runs: int, seed: int, cycles: Cycles
) -> Integers:
    """How many runs first reach one of the cycles after 0, 1, ... steps. All runs must do so."""
    known, arrived = np.sort(sort_keys(cycles.packed)), collections.Counter[int]()
    for batch in random_batches(starts, runs, 1 + _VALUES_PER_BATCH // net.size, seed):
        states, time = from_words(batch.states, net.size), 0
        while len(states):
            keys = sort_keys(pack(states))
            there = known.take(known.searchsorted(keys), mode="clip") == keys
            arrived[time] += int(there.sum())
            states, time = net.form.step(states[~there]), time + 1
    return np.array([arrived[time] for time in range(len(arrived))])


def asynchronous_transients(net: Network, starts: Subcube, runs: int, seed: int) -> Integers | None:
    """How many runs are first at a fixed point after 0, 1, ... steps, or None if not all are."""
    noises, patterns = ((Noise(0, 0),), np.zeros(_LONGEST_WAIT, int)), np.zeros((0, net.size), bool)
    protocol = Protocol(net, starts.values[None], True, *noises, patterns, runs, seed)
    sampler = Sampler(protocol, Work(threads=thread_count(None)))
    (states, streams), times = first_states(protocol), []
    for first, last in sampler.stretches(_STEPS_PER_STRETCH):
        arrivals = np.empty(len(states), np.int64)
        for which, records in sampler.follow(states, streams, first, last):
            arrivals[which] = records.arrivals
        times.append(arrivals[arrivals >= 0])
        states, streams = states[arrivals < 0], streams[arrivals < 0]
        if not len(states):
            return np.bincount(np.concatenate(times))
    return None
