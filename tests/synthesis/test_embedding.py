import itertools

import numpy as np
import pytest

import threshnet as tn
from tests.synthesis.truth import cases, cycles_of, wanted_cycles


def embedded(periods, self_dual, **options):
    design = tn.embed(periods, self_dual=self_dual, **options)
    assert [len(cycle) for cycle in design.states] == list(periods)
    assert cycles_of(design.network) == wanted_cycles(design, False)
    assert sorted(map(len, wanted_cycles(design, False))) == sorted(periods)
    assert not (self_dual and design.network.thresholds.any())
    return design


def partitions(total, largest=99):
    if not total:
        yield ()
    for first in range(1, min(total, largest) + 1):
        yield from ((first, *rest) for rest in partitions(total - first, first))


def cycle_types(states, self_dual):
    for periods in itertools.chain.from_iterable(map(partitions, range(1, states + 1))):
        if not self_dual or all(p % 2 == 0 or periods.count(p) % 2 == 0 for p in periods):
            yield periods


@cases("least_n")
def test_known_least_sizes(case):
    periods, self_dual = case["cycle_lengths"], case["model"] == "self_dual"
    if case["expected"]["least_n"] is None:
        with pytest.raises(tn.Unrealizable, match="even number"):
            tn.embed(periods, self_dual=self_dual)
    else:
        design = embedded(periods, self_dual)
        assert (design.network.size, design.proven_optimal) == (case["expected"]["least_n"], True)


@pytest.mark.parametrize(
    ("size", "self_dual", "occur", "types"),
    [(1, True, 2, 2), (2, True, 6, 6), (3, True, 27, 28), (2, False, 10, 11), (3, False, 57, 66)],
)
def test_cycle_types_match_the_enumeration_of_all_networks(size, self_dual, occur, types):
    designs = [embedded(periods, self_dual) for periods in cycle_types(2**size, self_dual)]
    assert all(design.proven_optimal for design in designs)
    assert (sum(design.network.size <= size for design in designs), len(designs)) == (occur, types)


@pytest.mark.parametrize("length", [*range(1, 19), 63, 64, 65, 200])
def test_a_single_cycle_takes_the_counting_bound(length):
    twins = [length] * (1 + length % 2)
    for periods, self_dual in ([length], False), (twins, True):
        design = embedded(periods, self_dual, timeout=0)
        assert design.network.size == max(1, (sum(periods) - 1).bit_length())
        assert design.proven_optimal


@pytest.mark.parametrize("seed", range(30))
def test_the_construction_handles_any_periods(seed):
    rng, self_dual = np.random.default_rng(seed), bool(seed % 2)
    periods = np.repeat(rng.integers(1, 12, 3), rng.integers(1, 6, 3)).tolist()
    periods += [p for p in set(periods) if self_dual and p % 2 and periods.count(p) % 2]
    design = embedded(periods, self_dual, timeout=0)
    assert design.proven_optimal == (design.network.size == (sum(periods) - 1).bit_length())


PRIMES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47]


@pytest.mark.parametrize(
    ("periods", "self_dual", "most"),
    [
        (range(1, 21), False, 10),
        (range(50, 0, -1), False, 12),
        (range(1, 40, 2), False, 11),
        (PRIMES, False, 12),
        ([k * k for k in range(1, 10)], False, 13),
        ([2] * 100 + [3] * 27, False, 9),
        ([*range(1, 13)] * 3, False, 10),
        ([*range(1, 21)] * 2, True, 11),
        (range(2, 17, 2), True, 13),
        ([*range(1, 9), 1, 3, 5, 7], True, 12),
    ],
)
def test_periods_share_a_selector(periods, self_dual, most):
    assert embedded(periods, self_dual, timeout=0).network.size <= most


@pytest.mark.parametrize("seed", range(25))
def test_cycles_that_are_their_own_mirror_image_share_detectors(seed):
    rng = np.random.default_rng(seed)
    halves = rng.permutation(np.arange(1, 9))[: rng.integers(2, 8)]
    periods = [*(2 * halves).tolist(), *rng.integers(1, 5, seed % 3).tolist() * 2]
    embedded(periods, True, timeout=0)


@pytest.mark.parametrize("periods", [[], [0], [2.5], 3, [2**40]])
def test_bad_periods(periods):
    with pytest.raises(ValueError, match="periods"):
        tn.embed(periods)
