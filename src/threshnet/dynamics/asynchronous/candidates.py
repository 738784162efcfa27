"""Listing candidates: states of which every attractor holds at least one.

Some nodes are chosen so that they cut every negative loop, and each gets a resting value. In a
candidate every node is stable, or is a chosen node at rest. From any state the other nodes can
settle while the chosen nodes only move to their rest, so every state reaches a candidate
(Van Giang, Akutsu and Hiraishi, 2022). Without chosen nodes, the candidates are the fixed points.

Candidates have an order, and one that reaches a lesser candidate is dropped. The least candidate
of each attractor survives that. The order compares the first stages of the wiring first, so the
test also applies to the first stages alone, and then drops all of their completions at once.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.asynchronous.depth_first import ON, OTHER_VALUE_PENDING, search
from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.walks import Run
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.bits import to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import spread

_VALUES_A_TURN = 1 << 20
_BRANCHES = 32  # of a long search, however many threads there are, so that results stay the same


class Plan(NamedTuple):
    """Which states to list.

    Attributes
    ----------
    rests
        For each row, its resting value if it is a chosen node, and otherwise `FREE`.
    ends
        Where each stage ends among the nodes.
    masks
        For each stage: the nodes up to its end, those of them that may rise on the way to a
        candidate, those that may fall, and the nodes of this stage alone.
    last_chosen
        The last chosen node, or -1 to list fixed points. Otherwise fixed points are left out.
    """

    rests: Values
    ends: Integers
    masks: Words
    last_chosen: int

    @classmethod
    def of(cls, rules: Rules, rests: Values, ends: Integers) -> "Plan":
        """The plan for given resting values of the nodes, and given stages."""
        within = np.arange(rules.size) < ends[:, None]
        own = np.diff(within, axis=0, prepend=False)
        masks = to_words(np.stack((within, within & (rests != 0), within & (rests != 1), own), 1))
        gates = np.full(len(rules.bias) - rules.size, FREE, np.int8)
        last_chosen = int((rests != FREE).nonzero()[0].max(initial=-1))
        return cls(np.concatenate((rests, gates)), ends, masks, last_chosen)

    @classmethod
    def for_fixed_points(cls, rules: Rules) -> "Plan":
        """The plan that lists the fixed points."""
        rests = np.full(len(rules.bias), FREE, np.int8)
        return cls(rests, np.array([rules.size]), np.empty((0, 4, 0), np.uint64), -1)


def listed(
    rules: Rules, plan: Plan, threads: int, deadline: Deadline
) -> Iterator[tuple[Values, float]]:
    """Yield the states of a plan in batches, each with the share of the search that is left.

    It yields after every moment of work, so batches may be empty. The last share is 0. At the
    deadline it raises `Undecided`.
    """
    # Decisions go first to the nodes that took part in the most contradictions.
    scores = np.diff(rules.reader_starts) + np.diff(rules.starts) + 1.0
    branches, wanted = [np.empty(0, np.int64)], 1
    while branches:
        while len(branches) < wanted and _split_widest(branches):
            pass
        work = functools.partial(_advance, rules, plan, scores, branches)
        by_number = dict(spread(work, range(len(branches)), threads=threads, deadline=deadline))
        outcomes = [by_number[number] for number in range(len(branches))]
        branches = [branch for _, branch, _ in outcomes if branch is not None]
        scores = sum(changed for _, _, changed in outcomes) / len(outcomes)
        left = max(sum(map(_share, branches)), np.finfo(float).tiny) if branches else 0.0
        yield np.concatenate([states for states, _, _ in outcomes]), left
        wanted = _BRANCHES if plan.last_chosen >= 0 else 1  # fixed points may be cut short soon


def _advance(
    rules: Rules, plan: Plan, scores: Floats, branches: list[Integers], number: int
) -> tuple[Values, Integers | None, Floats]:
    """Work on a branch for a moment. Return the states found, what is left, and new scores."""
    branch, decisions, scores = branches[number], np.empty(rules.size + 1, np.int64), scores.copy()
    decisions[: len(branch)] = branch
    found = np.empty((1 + _VALUES_A_TURN // rules.size, rules.size), np.int8)
    run = Run.of(rules)
    count, depth = search(rules, plan, run, decisions, len(branch), scores, found)
    return found[:count], decisions[:depth] if depth >= 0 else None, scores


def _share(branch: Integers) -> float:
    """How much of the whole tree of decisions a branch stands for."""
    pending = (branch & OTHER_VALUE_PENDING).nonzero()[0]
    return float((0.5 ** (pending + 1)).sum() + 0.5 ** len(branch))


def _split_widest(branches: list[Integers]) -> bool:
    """Make the earliest pending decision a branch of its own. Return whether there was one."""
    pending = [
        (places[0], number)
        for number, branch in enumerate(branches)
        if len(places := (branch & OTHER_VALUE_PENDING).nonzero()[0])
    ]
    if pending:
        depth, number = min(pending)
        branches[number][depth] ^= OTHER_VALUE_PENDING
        branches.append(branches[number][: depth + 1].copy())
        branches[-1][depth] ^= ON
    return bool(pending)
