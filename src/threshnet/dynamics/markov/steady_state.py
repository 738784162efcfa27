"""The long-run distribution of a noisy network."""

import sys
from typing import Any

import numpy as np

from threshnet.dynamics.markov.equilibrium import closed_form
from threshnet.dynamics.markov.free_states import FreeStates
from threshnet.dynamics.markov.iteration import Chain
from threshnet.dynamics.markov.long_run import stationary_chances
from threshnet.dynamics.markov.steady_result import Stationary
from threshnet.dynamics.markov.transitions import MOST_NODES, Flips, Pass, excess
from threshnet.dynamics.noise import Noise
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting
from threshnet.runtime.work import Work

_TOLERANCE = 1e-8
_ELIMINATED = 1 << 11  # states; up to here, even the tiny chances are worth getting right
_ROUNDOFF = 2.0**-52
_INSTEAD = "`simulate` estimates the activity at any size."


def stationary(
    net: Network,
    *,
    temperature: float = 0,
    asynchronous: bool = False,
    tie_noise: float | None = None,
    timeout: float | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Stationary:
    """Find the exact chance of every state of a noisy network in the long run.

    Parameters
    ----------
    net
        A network with weights and at most 20 free nodes. If they all update at once and the weights
        are not symmetric, the limit is 16.
    temperature
        The noise, in the units of the weights. A node whose input exceeds its threshold by h turns
        on with chance 1 / (1 + exp(-2 h / T)) for spins, or 1 / (1 + exp(-h / T)) if binary.
    asynchronous
        Update one random node at a time, in place of the network's schedule.
    tie_noise
        The chance that a node at an exact tie goes against the tie rule. The default is 1/2 if the
        temperature is above 0, and otherwise 0.
    timeout
        The seconds after which to give up. The default is no limit.
    threads
        The number of threads for asynchronous updates. The default is one for each core.
    progress
        True shows a long computation on standard error, and False shows nothing. A function is
        called with the work done and the total.

    Raises
    ------
    ValueError
        If there is no noise, or if the long run depends on the start.
    TooLarge
        At once, if the network has too many free nodes.
    Undecided
        If time runs out, or if the chances cannot be proved to within 1e-8. That happens if a large
        network has several states that it hardly ever leaves.

    Examples
    --------
    >>> pair = Network([[0, 1], [1, 0]])
    >>> steady = stationary(pair, temperature=1, asynchronous=True)
    >>> steady.probability(["11", "10"]).round(4)
    array([0.4404, 0.0596])
    """
    deadline, threads = Deadline(timeout), thread_count(threads)
    noise = Noise.of(checked_network(net), temperature, tie_noise)
    if not noise:
        raise ValueError(
            "Without noise a run stays in the first attractor that it reaches, so the long run "
            "need not be unique. Give a `temperature` above 0, or use `landscape`."
        )
    deadline.check()
    states, asynchronous = FreeStates(net), bool(asynchronous)
    known = closed_form(states, noise, asynchronous) if states.size <= MOST_NODES else None
    if known and known[1] <= _TOLERANCE:
        chances, error, method = known
    elif reason := excess(net, asynchronous=asynchronous, noisy=True):
        raise TooLarge(f"{reason} {_INSTEAD}")
    else:
        with reporting(progress, "Solving") as report:
            work, method = Work(deadline, threads, report), "balance equations"
            chances, error = _solved(states, noise, asynchronous, work)
            work.done(1)
    return Stationary(net, chances, noise.temperature, noise.tie_noise, asynchronous, error, method)


def _solved(
    states: FreeStates, noise: Noise, asynchronous: bool, work: Work
) -> tuple[Floats, float]:
    recurrent = None
    if not (noise.temperature and 0 < noise.tie_noise < 1):
        # The same moves are possible with this noise, and none is so rare that it underflows.
        tie_noise = 0.5 if 0 < noise.tie_noise < 1 else noise.tie_noise
        plain = Noise(sys.float_info.max if noise.temperature else 0, tie_noise)
        recurrent = _only_closed_class(_chain(states, plain, asynchronous, work), work)
    chain = _chain(states, noise, asynchronous, work)
    try:
        return stationary_chances(chain, _TOLERANCE, work, recurrent=recurrent, few=_ELIMINATED)
    except Undecided as problem:
        work.check()
        raise Undecided(f"{problem} A higher temperature makes that easier.") from None


def _chain(states: FreeStates, noise: Noise, asynchronous: bool, work: Work) -> Chain:
    if asynchronous:
        flips = Flips(states, noise, work)
        return Chain(flips, flips.leaving, (states.size + 2) * _ROUNDOFF)
    # A matrix product adds in many short runs, so its error is far below that of one long sum.
    return Chain(Pass(states, noise, work), np.ones(states.count), 16 * states.size * _ROUNDOFF)


def _only_closed_class(chain: Chain, work: Work) -> Bits:
    """The states that every state can reach. If there are none, the long run is not unique."""
    state = 0
    while True:
        reached, latest = _linked_to(state, chain.rates.T, len(chain.leaving), work)
        reaching = _linked_to(state, chain.rates, len(chain.leaving), work)[0]
        if reaching.all():
            return reached
        if (reached <= reaching).all():
            raise ValueError(
                "The stationary distribution is not unique: with this noise, the long run depends "
                "on the start. Give a `temperature` above 0 and a `tie_noise` between 0 and 1, or "
                "follow a given start with `simulate`."
            )
        state = int(np.where(reaching, -1, latest).argmax())


def _linked_to(state: int, matrix: Any, count: int, work: Work) -> tuple[Bits, Any]:
    """The rows that powers of a matrix link to a column, and the least such power of each or -1."""
    powers = np.where(np.arange(count) == state, 0, -1)
    for power in range(count):
        work.check()
        new = (matrix @ (1.0 * (powers == power)) > 0) & (powers < 0)
        if not new.any():
            break
        powers[new] = power + 1
    return powers >= 0, powers
