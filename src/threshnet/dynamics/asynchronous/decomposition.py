"""Finding the attractors within a trap space, by cutting the network down to independent parts."""

from collections.abc import Sequence

import numpy as np

from threshnet.dynamics.asynchronous.candidates import Plan, listed
from threshnet.dynamics.asynchronous.exhaustive import search_all_states, suits_bit_sets
from threshnet.dynamics.asynchronous.fixed_points import list_fixed_points
from threshnet.dynamics.asynchronous.job import Found, Job
from threshnet.dynamics.asynchronous.products import combinations
from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.subcubes import propagated
from threshnet.dynamics.asynchronous.survivors import Survivors
from threshnet.dynamics.asynchronous.walks import walked
from threshnet.dynamics.asynchronous.wiring import negative_feedback_set, parts_of, stages_of
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits, Integers

_PROBES = 16  # random walks that choose the resting values
_VALUES_A_TURN = 1 << 22
_STEPS = 1 << 30  # that progress is counted in


def attractors_within(rules: Rules, trap_space: Values, job: Job) -> Found:
    """The attractors of a trap space. If some may be missing, `job.stopped` says why."""
    subcube = propagated(rules, trap_space)
    free = (subcube == FREE).nonzero()[0]
    if not len(free):
        return Found(subcube[None], subcube[None][:0], all_fixed=True)
    inner = rules.restricted(subcube, free)
    if (found := job.solved.get(key := inner.key)) is None:
        found = job.solved[key] = _by_parts(inner, job)
    if len(free) == rules.size:
        return found
    fixed, members = (combinations(subcube, [free], [some], len(some)) for some in found[:2])
    return Found(fixed, members, found.all_fixed)


def _by_parts(rules: Rules, job: Job) -> Found:
    """Each choice of one attractor from every part is an attractor of the whole.

    Nodes that lead to no feedback loop belong to no part. They add no attractors, and once they
    have followed the parts' state, the whole state lies in the attractor.
    """
    parts = parts_of(rules, np.ones(rules.size, np.bool_), self_loops=False)
    if len(parts[0]) == rules.size:
        return _of_part(rules, job)
    solved = []
    for nodes in parts:
        solved.append(_of_part(rules.restricted(rules.whole_space(), nodes), job))
        if job.halted and len(solved) < len(parts):
            return Found.nothing(rules.size)

    fixed = [found.fixed for found in solved]
    members, room = [Found.nothing(rules.size).complex], job.most
    if any(len(found.complex) for found in solved):
        every = [np.concatenate((found.complex, found.fixed)) for found in solved]
        for first, found in enumerate(solved):  # the first part that oscillates
            if room and len(found.complex):
                choices = *fixed[:first], found.complex, *every[first + 1 :]
                members.append(joined(rules, parts, choices, room))
                room -= len(members[-1])
            if not len(found.fixed):
                break
    all_fixed = all(found.all_fixed for found in solved)
    return Found(joined(rules, parts, fixed, job.most), np.concatenate(members), all_fixed)


def joined(rules: Rules, parts: list[Integers], choices: Sequence[Values], most: int) -> Values:
    """Up to `most` combinations of the parts' states, which the other nodes have followed."""
    states = combinations(rules.whole_space(), parts, choices, most)
    if sum(map(len, parts)) < rules.size:
        step = 1 + _VALUES_A_TURN // rules.size
        for start in range(0, len(states), step):
            states[start : start + step] = propagated(rules, states[start : start + step])
    return states


def _of_part(rules: Rules, job: Job) -> Found:
    found = Found.nothing(rules.size)
    with job.stoppable():
        job.check()
        if job.only_fixed:
            return list_fixed_points(rules, job)
        if suits_bit_sets(rules) and (exhaustive := search_all_states(rules, job)):
            return exhaustive
        chosen = negative_feedback_set(rules, job.step_deadline())
        if suits_bit_sets(rules, chosen) and (exhaustive := search_all_states(rules, job)):
            return exhaustive
        found = list_fixed_points(rules, job)
        if chosen.any():
            job.check()
            survivors = Survivors(rules, found.fixed, job, attractors_within)
            with job.stoppable():
                _search_candidates(rules, chosen, survivors, job)
            found = found._replace(complex=survivors.members())
    return found


def _search_candidates(rules: Rules, chosen: Bits, survivors: Survivors, job: Job) -> None:
    job.methods.add("candidates")
    starts = np.random.default_rng(0).integers(2, size=(_PROBES, rules.size), dtype=np.int8)
    probes = walked(rules, starts, 4 * rules.size)[0]
    # Resting where a node usually is gives the fewest candidates.
    rests = np.where(chosen, 2 * probes.sum(axis=0) > _PROBES, FREE).astype(np.int8)
    order, ends = stages_of(rules)
    ordered, places = rules.restricted(rules.whole_space(), order), order.argsort()

    batches = listed(
        ordered, Plan.of(ordered, rests[order], ends), job.threads, job.step_deadline()
    )
    for turn, (states, left) in enumerate(batches):
        survivors.add(states[:, places])
        if survivors.count >= job.most:
            return
        if left:
            if not turn:  # if the search is cut short, it has the common attractors to show
                survivors.probe(probes)
            job.report(int(_STEPS * (1 - left)), _STEPS)
    survivors.finish()
