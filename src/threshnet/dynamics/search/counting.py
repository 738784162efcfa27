"""`count_fixed_points`."""

from threshnet.dynamics.search import branching
from threshnet.dynamics.search.elimination import eliminate
from threshnet.dynamics.search.known_cycles import Full, KnownCycles
from threshnet.dynamics.search.portfolio import Attempt, Method, first_answer
from threshnet.dynamics.search.reduction import reduce
from threshnet.dynamics.search.strategy import SMALL, is_sparse, sat_rings
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.network.model import checked_network
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import thread_count

_HEAD_START = 0.1  # seconds that the first choice has to itself
_MOST_BY_SAT = 100_000  # it slows down with each fixed point that it has to avoid


def count_fixed_points(
    net: Network, *, timeout: float | None = None, threads: int | None = None
) -> int:
    """The exact number of fixed points, without listing them.

    It is the same under every schedule, and under asynchronous updates.

    Parameters
    ----------
    timeout
        Seconds after which to give up.
    threads
        By default, every core.

    Raises
    ------
    Undecided
        If the time runs out. A count is never partial.
    TooLarge
        If the network is beyond every method.

    Examples
    --------
    >>> import numpy as np, threshnet as tn
    >>> tn.count_fixed_points(tn.Network(np.eye(70))) == 2**70
    True
    """
    deadline, threads = Deadline(timeout), thread_count(threads)
    total, counts = 1, {}
    for part in reduce(checked_network(net).form, deadline).parts:
        deadline.check()
        if total and part.form.fingerprint not in counts:
            counts[part.form.fingerprint] = _count(part.form, deadline, threads)
        total = total and total * counts[part.form.fingerprint]
    return total


def _count(form: IntegerForm, deadline: Deadline, threads: int) -> int:
    methods, sparse = [], form.size > SMALL and is_sparse(form)
    if form.size <= branching.MOST_ROWS:
        methods.append(Method(_by_branching(form, threads), _HEAD_START * sparse))
    if sparse:
        methods.append(Method(_by_sat(form, deadline), _HEAD_START))
    if methods:
        methods.append(Method(eliminate(form), _HEAD_START * (not sparse)))
    count = first_answer(methods, deadline)
    if count is None:
        raise TooLarge(
            f"No exact count reaches a part of {form.size:,} nodes with {len(form.weights):,} "
            "weights. Hold some nodes, or use `sample` for the commonest fixed points."
        )
    return count


def _by_branching(form: IntegerForm, threads: int) -> Attempt[int]:
    count = 0
    for states in branching.fixed_points(form, threads):
        count += len(states)
        yield
    return count


def _by_sat(form: IntegerForm, deadline: Deadline) -> Attempt[int]:
    known = KnownCycles(form, max_period=1, limit=_MOST_BY_SAT)
    try:
        return len(known) if (yield from sat_rings(known, deadline)) else None
    except Full:
        return None
