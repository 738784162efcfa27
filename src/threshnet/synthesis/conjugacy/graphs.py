"""The profiles of a network as a labelled graph, and colour refinement on it.

Labels and colours are 64-bit hashes. Equal things always get equal hashes, so a difference is a
proof. A collision could only add a mapping to those that are checked.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from threshnet.runtime.arrays import Words
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.components import linked
from threshnet.synthesis.conjugacy.profiles import Profile

_EDGE, _OPPOSITE, _IMPLIES, _PART_OF, _TERM = range(5)


class Graph:
    """A vertex for each literal, and then one for each prime implicant.

    `kinds` gives each node a number that a mapping must keep.
    """

    def __init__(self, profiles: list[Profile], kinds: Sequence[int]) -> None:
        self.literals = 2 * len(profiles)
        reach = _component_sizes(profiles)
        colours = [
            hash((kind, reach[2 * node + off], _signed(mean), _signed(profile.inputs.get(node, 0))))
            for node, (profile, kind) in enumerate(zip(profiles, kinds, strict=True))
            for off, mean in enumerate((profile.mean, -profile.mean))
        ]
        edges = [(literal, literal ^ 1, _OPPOSITE) for literal in range(self.literals)]
        for node, profile in enumerate(profiles):
            for source, value in profile.inputs.items():
                same, opposite = (hash((_EDGE, _signed(term))) for term in (value, -value))
                on, off = 2 * node, 2 * node + 1
                edges += (2 * source, on, same), (2 * source + 1, off, same)
                edges += (2 * source, off, opposite), (2 * source + 1, on, opposite)
            for literal, terms in enumerate(profile.implicants, 2 * node):
                for term in terms:
                    edges += [(part, len(colours), _PART_OF) for part in term]
                    edges.append((len(colours), literal, _IMPLIES))
                    colours.append(_TERM)
        starts, ends, labels = np.array(edges, np.int64).T
        forwards = mixed(labels)
        places = np.append(starts, ends), np.append(ends, starts)
        entries = np.append(forwards, mixed(forwards)) | np.uint64(1)
        self._matrix = csr_array((entries, places), shape=(len(colours), len(colours)))
        self.colours = mixed(colours)

    def refined(self, colours: Words, deadline: Deadline) -> Words:
        """Mix each vertex's colour with its neighbours', until no more vertices come apart."""
        before = 0
        while before < (count := int(np.count_nonzero(np.diff(np.sort(colours)))) + 1):
            deadline.check()
            before, colours = count, mixed(colours + self._matrix @ mixed(colours))
        return colours


def _component_sizes(profiles: list[Profile]) -> list[int]:
    """For each literal, the number of literals linked to it by a chain of activations.

    Refinement cannot see this. It tells rings of different lengths or signs apart at once.
    """
    pairs = [
        (2 * source + (off ^ (value < 0)), 2 * node + off)
        for node, profile in enumerate(profiles)
        for source, value in profile.inputs.items()
        for off in (0, 1)
        if value
    ]
    blocks = linked(2 * len(profiles), *np.array(pairs, np.int64).reshape(-1, 2).T)
    sizes: list[int] = np.bincount(blocks)[blocks].tolist()
    return sizes


def mixed(numbers: ArrayLike) -> Words:
    """A hash of each number, by the finaliser of SplitMix64."""
    words = np.asarray(numbers).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return words


def _signed(value: Fraction | int) -> tuple[bool, int, int]:
    """A number in parts, since Python gives -1 and -2 one hash."""
    return value < 0, abs(value.numerator), value.denominator
