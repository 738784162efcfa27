"""`simulate`: checking its options, and choosing between exact chances and sampled runs."""

import dataclasses
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from threshnet.dynamics.markov.courses import exact_course
from threshnet.dynamics.markov.free_states import FreeStates
from threshnet.dynamics.markov.transitions import excess
from threshnet.dynamics.starts import Start, start_values
from threshnet.dynamics.time_courses.protocol import Protocol, noise_schedule
from threshnet.dynamics.time_courses.result import TimeCourse
from threshnet.dynamics.time_courses.sampler import observe
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.state_parser import parse_states
from threshnet.network.subcube import Subcube
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting
from threshnet.runtime.work import Work

if TYPE_CHECKING:
    from distributed import Client

_AFFORDABLE = 1 << 37  # operations of the exact engine, which take two or three minutes
_PRODUCTS_AN_OPERATION = 16  # a noisy synchronous step is a matrix product, which is fast


def simulate(
    net: Network,
    steps: int,
    *,
    start: Start = None,
    asynchronous: bool = False,
    temperature: ArrayLike = 0,
    tie_noise: float | None = None,
    patterns: ArrayLike | None = None,
    per_run: bool = False,
    method: Literal["auto", "exact", "sample"] = "auto",
    runs: int = 1000,
    seed: int = 0,
    timeout: float | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
    progress: Progress = True,
) -> TimeCourse:
    """Find the chance that each node is on, at the start and after each step.

    Parameters
    ----------
    net
        The network, which may have any size. With noise, it must have weights.
    steps
        How many steps to take.
    start
        A state, or a batch of states (cues) that are equally likely. It may also give the initial
        values of some nodes, as `{node: on or off}` or as text such as "1??0". The other nodes
        then start on or off with equal chance, as all do by default.
    asynchronous
        Update one random node at a time, in place of the network's schedule. A step is N such
        picks among all N nodes, whether or not they change anything.
    temperature
        The noise, in the units of the weights; 0 is none. To anneal, give one for each step.
    tie_noise
        The chance that a node at an exact tie goes against the tie rule. The default is 1/2 at a
        temperature above 0, and otherwise 0.
    patterns
        States whose overlaps with the network's state are followed, one in each row.
    per_run
        Keep each run's overlaps too, and not only their mean. This needs sampled runs.
    method
        "exact" follows the chances of all states, and "sample" makes runs. "auto" is exact if the
        network is small enough and that takes no more than a few minutes.
    runs
        How many runs to make in all. It is rounded up, so that every cue gets equally many.
    seed
        The seed of the random numbers. One seed gives one result, on any threads or cluster.
    timeout
        The seconds after which to give up. The default is no limit.
    threads
        The number of threads. The default is one for each core.
    client
        A Dask client, whose workers then make the runs.
    progress
        True shows long runs on standard error, and False shows nothing. A function is called
        with the work done and the total.

    Raises
    ------
    TooLarge
        If the method is "exact" and the network is too large, or the result does not fit in memory.
    Undecided
        If the time runs out.

    Examples
    --------
    >>> toggle = Network([[0, -1], [-1, 0]], names=["A", "B"])
    >>> course = simulate(toggle, 2, start={"A": "on"}, asynchronous=True)
    >>> course.evidence, course.activity[:, 0].tolist()
    ('exact', [1.0, 0.75, 0.75])
    """
    deadline, method = Deadline(timeout), one_of("method", method, ("auto", "exact", "sample"))
    steps, starts = whole_number("steps", steps), start_values(checked_network(net), start)
    require_memory((steps + 1) * (net.size + 16), f"Recording {steps:,} steps")
    protocol = Protocol(
        net,
        starts,
        bool(asynchronous),
        *noise_schedule(net, steps, temperature, tie_noise),
        patterns=_checked_patterns(net, patterns),
        runs=-(-whole_number("runs", runs, least=1) // len(starts)) * len(starts),
        seed=whole_number("seed", seed),
    )
    if per_run and not len(protocol.patterns):
        raise ValueError("`per_run` keeps each run's overlaps, so it needs `patterns`.")
    with reporting(progress, "Simulating") as report:
        work = Work(deadline, thread_count(threads), report)
        work.check()
        if exact := protocol.deterministic and method != "sample":
            protocol = dataclasses.replace(protocol, runs=len(starts))
        elif _follows_all_states(protocol, method, per_run=per_run):
            return TimeCourse(protocol, True, _exact_chances(protocol, work))
        return TimeCourse(protocol, exact, observe(protocol, work, client=client, per_run=per_run))


def _checked_patterns(net: Network, patterns: ArrayLike | None) -> Bits:
    if patterns is None:
        return np.zeros((0, net.size), np.bool_)
    # Not `net.bits`: a pattern may be in either coding, and may differ from a held node.
    return parse_states(patterns, net.names).bits.reshape(-1, net.size).copy()


def _follows_all_states(protocol: Protocol, method: str, *, per_run: bool) -> bool:
    net = protocol.network
    if method == "exact" and per_run:
        raise ValueError('`per_run` needs sampled runs, so it cannot go with method="exact".')
    if method == "sample" or per_run:
        return False
    reason = excess(net, asynchronous=protocol.asynchronous, noisy=protocol.noisy)
    if reason and method == "exact":
        raise TooLarge(f"{reason} Sample the course instead.")
    return method == "exact" or not (reason or _operations(protocol) > _AFFORDABLE)


def _operations(protocol: Protocol) -> int:
    """Roughly the work of following the chances of all states."""
    net, free = protocol.network, len(protocol.network.free)
    each = free * net.size if protocol.asynchronous else free
    if protocol.noisy and not protocol.asynchronous:
        largest = int(np.bincount(net.form.block_of[net.free]).max(initial=0))
        each += (1 << largest) // _PRODUCTS_AN_OPERATION
    return protocol.steps * each << free


def _exact_chances(protocol: Protocol, work: Work) -> tuple[Floats, Floats]:
    net, cues = protocol.network, protocol.starts
    require_memory(24 * (protocol.steps + 1) * (net.size + 8), "The table of activities")
    start: Subcube | Floats = Subcube.from_values(cues[0])
    if len(cues) > 1:
        states = FreeStates(net)
        start = np.bincount(states.numbers(cues == 1), minlength=states.count) / len(cues)
    noises = [protocol.noises[position] for position in protocol.noise_of.tolist()]
    return exact_course(net, start, noises, protocol.asynchronous, work)
