"""`count_fixed_points`."""

from threshnet.dynamics.search import branching
from threshnet.dynamics.search.elimination import eliminate
from threshnet.dynamics.search.known_cycles import Full, KnownCycles
from threshnet.dynamics.search.model_counting import counter
from threshnet.dynamics.search.portfolio import Attempt, Method, first_answer
from threshnet.dynamics.search.reduction import reduce
from threshnet.dynamics.search.strategy import is_sparse, sat_rings, suits_branching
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

    The number is the same under every schedule, and under asynchronous updates.

    Parameters
    ----------
    net
        The network. If it has inputs, the count is over all of their values.
    timeout
        The seconds after which to give up. The default is no limit.
    threads
        The number of threads, which only dense networks use. The default is one for each core.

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
    count = first_answer(_methods(form, deadline, threads), deadline)
    if count is None:
        raise TooLarge(
            f"No exact count reaches a part of {form.node_count:,} nodes that is so densely "
            "connected. Hold some nodes, or use `sample` for the commonest fixed points."
        )
    return count


def _methods(form: IntegerForm, deadline: Deadline, threads: int) -> list[Method[int]]:
    """The methods that may count a part. The first has a head start."""
    attempts, sparse = [], is_sparse(form)
    by_components = sparse and form.node_count <= counter.MOST_NODES
    if by_components:
        attempts.append(counter.count_by_components(form))
    if suits_branching(form):
        attempts.append(_by_branching(form, threads))
    # Elimination is for hubs and for long lines of nodes. Gates only widen its tables.
    if (sparse or suits_branching(form)) and not (by_components and form.gate_count):
        attempts.append(eliminate(form))
    if sparse:
        attempts.insert(1, _by_sat(form, deadline))
    return [Method(attempt, _HEAD_START * (k > 0)) for k, attempt in enumerate(attempts)]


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
