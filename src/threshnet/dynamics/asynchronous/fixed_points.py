"""Listing fixed points, which are the same under every kind of update."""

import numpy as np

from threshnet.dynamics.asynchronous.candidates import Plan, listed
from threshnet.dynamics.asynchronous.job import Found, Job
from threshnet.dynamics.asynchronous.rules import Rules
from threshnet.dynamics.search.listing import attractors
from threshnet.errors import Undecided
from threshnet.network import Network

_TURNS = 8  # that the depth-first search gets, with one more for each so many fixed points:
_FIXED_POINTS_A_TURN = 256


def list_fixed_points(rules: Rules, job: Job) -> Found:
    """Up to `job.most` fixed points.

    A plain depth-first search starts at once and lists many quickly. Where fixed points are hard
    to find, the methods of the synchronous search take over.
    """
    job.methods.add("fixed points")
    found = Found.nothing(rules.size)
    batches, count, finished = [found.fixed], 0, False
    with job.stoppable():
        depth_first = listed(rules, Plan.for_fixed_points(rules), job.threads, job.deadline)
        for turn, (states, left) in enumerate(depth_first):
            batches.append(states)
            count += len(states)
            if finished := count >= job.most or not left:
                break
            if turn >= _TURNS + count // _FIXED_POINTS_A_TURN:
                search = attractors(
                    _with_gates_as_nodes(rules),
                    max_period=1,
                    limit=job.most,
                    timeout=job.step_deadline().remaining,
                    threads=job.threads,
                    progress=job.report,
                )
                finished = search.stopped in (None, "limit")
                if finished or len(search.listing) > count:
                    batches = [search.cycles.bits()[:, : rules.size].view(np.int8)]
                if not finished:
                    raise Undecided("The fixed points are too hard to find.")
                break
    return Found(np.concatenate(batches)[: job.most], found.complex, finished)


def _with_gates_as_nodes(rules: Rules) -> Network:
    """A network whose fixed points, without the gates, are those of the rules."""
    from scipy.sparse import csr_array

    shape = len(rules.bias), len(rules.bias)
    weights = csr_array((rules.weights, rules.sources, rules.starts), shape, copy=True)
    return Network(weights, -rules.bias, coding="binary", tie="off")
