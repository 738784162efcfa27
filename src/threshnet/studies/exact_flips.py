"""The exact fate of every flip under asynchronous updates."""

import math
from dataclasses import replace

import numpy as np

from threshnet import dynamics
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.markov.chains import MOST_STATES
from threshnet.dynamics.markov.fates import fates_of_states
from threshnet.dynamics.simulation.tally import distinct_states
from threshnet.dynamics.state_sets import StateSets
from threshnet.errors import TooLarge
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.bits import from_words, text_order, to_words
from threshnet.runtime.memory import require_memory
from threshnet.runtime.work import Work
from threshnet.studies.robustness_result import Robustness

_MOST_ATTRACTORS = 1 << 22
_QUICK_WORK = 1 << 26  # states that the flips reach, times attractors


def exact_robustness(
    found: AttractorResult, examined: StateSets, work: Work, *, only_if_quick: bool
) -> Robustness:
    """Solve for the fates of all states that are one flip away from the examined attractors."""
    from scipy.sparse import csr_array

    net, count, everything = found.network, len(examined), _all_attractors(found, work)
    most = min(MOST_STATES, _QUICK_WORK // len(everything)) if only_if_quick else MOST_STATES
    states, owners = _states_of(examined, most)
    flips = len(states) * len(net.free)
    distinct = min(flips, 1 << len(net.free))
    require_memory(4 * flips + (64 + 2 * net.size) * distinct, "The flips of so many states")
    # Many flips may lead to the same state, as within a large attractor. It is solved once.
    starts, rows = states, []
    for flip in to_words(np.arange(net.size) == net.free[:, None]):
        work.check()
        both = np.concatenate((starts, states ^ flip))
        kept, labels = distinct_states(both)
        rows.append(labels[len(starts) :].astype(np.int32))
        starts = both[kept]
    fates, _ = fates_of_states(net, everything, from_words(starts, net.size), work, most)

    # The first starts are the examined attractors' own states, whose fates identify them.
    own = fates[owners.searchsorted(np.arange(count))].argmax(axis=1)
    weights = 1 / np.bincount(owners)[owners]
    mean = csr_array((weights, (owners, np.arange(len(owners)))))
    by_node, total = np.full((count, net.size), np.nan), csr_array((count, len(everything)))
    for node, flipped in zip(net.free, rows, strict=True):
        work.check()
        ends = mean @ fates[flipped]
        # As ratios, the chances of certain outcomes are exactly 1.
        by_node[:, node], total = ends[np.arange(count), own] / ends.sum(axis=1), total + ends
    moves = total.tocoo()
    others = np.setdiff1d(moves.col, own)
    others = others[text_order(everything.members.words()[others])]
    listed = np.concatenate((own, others))
    numbers = np.empty(len(everything), np.int64)
    numbers[listed] = np.arange(len(listed))
    sources, destinations = moves.row.astype(np.int64), numbers[moves.col]
    shares = moves.data / np.bincount(sources, moves.data)[sources]
    order = np.lexsort((destinations, -shares.round(9), sources))
    transitions = sources[order], destinations[order], shares[order]
    complete = count == len(everything)
    listing = replace(everything.take(listed), timeout=work.deadline.timeout)
    return Robustness(net, listing, by_node, *transitions, complete, None, None)


def _all_attractors(found: AttractorResult, work: Work) -> StateSets:
    if not found.lists_every_attractor:
        timeout, threads = work.deadline.remaining, work.threads
        found = dynamics.attractors(
            found.network,
            asynchronous=True,
            limit=_MOST_ATTRACTORS,
            timeout=timeout,
            threads=threads,
            progress=False,
        )
        work.check()
        if not found.complete:
            raise TooLarge(f"Exact robustness needs every attractor. {found.verdict()}")
    assert isinstance(found.listing, StateSets)
    return found.listing


def _states_of(attractors: StateSets, most: int) -> tuple[Words, Integers]:
    """All states, one attractor after another, and the attractor of each."""
    too_many = TooLarge("The attractors have too many states to flip each of them.")
    if sum(each.size or math.inf for each in attractors.complex.values()) > most:
        raise too_many
    owners = np.repeat(np.arange(len(attractors)), attractors.sizes)
    states = attractors.members.words()[owners]
    for place, each in attractors.complex.items():
        if (bits := each.bits()) is None:
            raise too_many
        first = owners.searchsorted(place)
        states[first : first + len(bits)] = to_words(bits)
    return states, owners
