"""Choosing which node is which bit of a word, and which words the sweep visits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.sweep.rules import rule_inputs, without_rules
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.jit import kernel

_FEW_INPUTS = 8  # up to here, the influence of an input is counted in the truth table
_TRIALS = 128  # random states in which the influence on rules with gates is estimated
_LARGEST_SHARD_BITS = 28  # some seconds of work


class Layout(NamedTuple):
    """All the choices on which the counts of a partial sweep depend. Checkpoints store them.

    The sweep visits the words below `2**swept`, each of which stands for equally many states. The
    highest bits belong to nodes that no node reads, and are not swept. In a self-dual network, the
    bit below those is not swept either.
    """

    nodes: Integers  # the node of each bit
    swept: int
    mirrored: bool  # whether a state and its mirror image count as one
    shard_bits: int  # a shard has 2**shard_bits words

    @property
    def shard_count(self) -> int:
        """The number of shards."""
        return 1 << self.swept - self.shard_bits


def choose_layout(form: IntegerForm, free: Integers | None = None) -> Layout:
    """Give the least influential nodes the lowest bits, so that neighbours share a successor.

    `free` lists the nodes that are not held, which by default are all nodes.
    """
    nodes = np.arange(form.node_count) if free is None else free.copy()
    influence = _influence_on_rules(form) if form.gate_count else np.zeros(form.size)
    plain = without_rules(form)
    read, mirrored = _sort_by_influence(*plain.rows, plain.block_of, influence, nodes)
    swept = read - mirrored
    shard_bits = max(block_bits(swept), min(swept - 5, _LARGEST_SHARD_BITS))
    return Layout(nodes, swept, mirrored, shard_bits)


def block_bits(swept: int) -> int:
    """Threads take the words in blocks of 2 to this power. More states merge in larger blocks."""
    return min(swept, max(14, min(swept - 4, 22)))


def _influence_on_rules(form: IntegerForm) -> Floats:
    """How many of the nodes with gates a flip of each node changes. It is 0 only if none can."""
    influence, inputs = np.zeros(form.node_count), rule_inputs(form)
    for node, sources in inputs.items():
        influence[sources[form.block_of[sources] >= form.block_of[node]]] += 0.5 / _TRIALS
    (read,) = influence.nonzero()
    start = np.random.default_rng(0).random((_TRIALS, form.node_count)) < 0.5
    states = np.tile(start, (1 + len(read), 1, 1))
    states[1 + np.arange(len(read)), :, read] ^= True
    after = form.step(states.reshape(-1, form.node_count)).reshape(states.shape)[..., list(inputs)]
    influence[read] += (after[1:] != after[0]).sum(axis=(1, 2)) / _TRIALS
    return influence


@kernel
def _sort_by_influence(
    indptr: Integers,
    sources: NDArray[np.int32],
    weights: Integers,
    bias: Integers,
    block_of: Integers,
    influence: Floats,
    nodes: Integers,
) -> tuple[int, bool]:
    """Add each node's influence on these rows to `influence`, and sort `nodes` by the sum.

    Return how many nodes are read, and whether the network is self-dual.
    """
    for i in nodes:
        row = weights[indptr[i] : indptr[i + 1]]
        norm = 0.0
        for weight in row:
            norm += float(weight) ** 2
        for k in range(len(row)):
            source = sources[indptr[i] + k]
            if block_of[source] < block_of[i]:  # its first value is overwritten before it is read
                continue
            if len(row) > _FEW_INPUTS:
                influence[source] += abs(row[k]) / norm**0.5 / 2
            else:
                influence[source] += _decisive_share(row, bias[i], k)

    read, mirrored = 0, len(nodes) > 0
    for count in range(len(nodes)):
        i, place = nodes[count], count
        read += influence[i] > 0
        influence[i] = influence[i] if influence[i] else np.inf
        mirrored &= bias[i] == 0
        while place and influence[nodes[place - 1]] > influence[i]:
            nodes[place] = nodes[place - 1]
            place -= 1
        nodes[place] = i
    return read, mirrored


@kernel(inline="always")
def _decisive_share(row: Integers, bias: int, k: int) -> float:
    """The share of a node's input patterns in which input k decides the node's next value."""
    decisive = 0
    for pattern in range(1 << len(row)):
        others = bias
        for j in range(len(row)):
            others += (j != k) * row[j] * (2 * (pattern >> j & 1) - 1)
        decisive += abs(others) < abs(row[k])
    return decisive / (1 << len(row))
