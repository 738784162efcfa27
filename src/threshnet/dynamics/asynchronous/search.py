"""The search behind `attractors(net, asynchronous=True)`."""

import contextlib
from typing import Any

import numpy as np

from threshnet.dynamics.asynchronous.decomposition import attractors_within
from threshnet.dynamics.asynchronous.job import Found, Job
from threshnet.dynamics.asynchronous.result import AsynchronousSearch
from threshnet.dynamics.asynchronous.rules import rules_of
from threshnet.dynamics.search.counting import count_fixed_points
from threshnet.dynamics.state_sets import StateSet, StateSets
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.runtime.bits import pack
from threshnet.runtime.work import Work

_MOST_VALUES = 1 << 29  # of all listed states together, which take a byte each during the search
_MOST_SORTED = 1 << 14  # complex attractors times nodes, for which least states are found at once
_GRACE = 0.5  # seconds for counting the fixed points, however little time is left
_SMALL = 16  # nodes; the search is quicker than to look for a symmetry


def search_attractors(
    net: Network, max_period: int | None, limit: int, work: Work
) -> AsynchronousSearch:
    """Find the attractors. At the deadline or on Ctrl-C, return those that are proved so far."""
    if max_period not in (None, 1):
        raise ValueError(
            "Asynchronous attractors have no period, so `max_period` can only be 1, for fixed "
            f"points alone; got {max_period}."
        )
    room = min(limit, _MOST_VALUES // net.size)
    deadline, threads, report = work.deadline, work.threads, work.report
    job = Job(deadline, threads, report, room + 1, only_fixed=max_period == 1)
    if net.size > _SMALL and _is_symmetric(net):
        job.only_fixed = True
        job.methods.add("energy")
    found = Found.nothing(net.size)
    with job.stoppable():
        job.check()
        found = _using_mirror_images(net, job)

    count = len(found.fixed) if found.all_fixed and len(found.fixed) <= room else None
    if len(found.fixed) > room and job.stopped != "interrupt":
        with job.stoppable(), contextlib.suppress(Undecided, TooLarge):
            timeout = max(job.step_deadline().remaining, _GRACE)
            count = count_fixed_points(net, timeout=timeout, threads=threads)
    members = found.complex[:room].view(np.bool_)
    fixed = found.fixed[: room - len(members)].view(np.bool_)
    sets = [StateSet(net, state) for state in members]
    if len(sets) * net.size <= _MOST_SORTED and not job.halted:
        with job.stoppable():
            sets = [found.by_least_state() for found in sets]
    listing = StateSets.of(net.size, pack(fixed), sets, deadline.timeout)

    stopped, methods = (
        job.stopped,
        () if job.stopped else tuple(sorted(job.methods) or ["reduction"]),
    )
    if not stopped and len(listing) < len(found.fixed) + len(found.complex):
        stopped = "limit" if room == limit else "memory"
    all_complex = not job.stopped and max_period is None and len(found.complex) <= room
    return AsynchronousSearch(net, listing, max_period, stopped, methods, all_complex, count)


def _is_symmetric(net: Network) -> bool:
    """Whether the weights are exactly symmetric, with no negative self-loop.

    Then no move raises Hopfield's energy, and moves that keep it go one way only. So no walk
    returns to a state, and all attractors are fixed points.
    """
    if not net.has_weights:
        return False
    weights: Any = net.weights
    return bool(weights.diagonal().min() >= 0 and not (weights != weights.T).sum())


def _using_mirror_images(net: Network, job: Job) -> Found:
    """In a self-dual network, the attractors with an input on mirror those with the input off."""
    rules = rules_of(net.form)
    half = rules.whole_space()
    if net.size <= _SMALL or net.form.bias.any() or net.form.gate_count or not net.inputs:
        return attractors_within(rules, half, job)
    half[net.index(net.inputs[0])] = 0
    job.most = (job.most + 1) // 2
    fixed, members, all_fixed = attractors_within(rules, half, job)
    return Found(np.vstack((fixed, 1 - fixed)), np.vstack((members, 1 - members)), all_fixed)
