"""Choosing which node is which bit of a word, and which words the sweep visits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.network import Network
from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import kernel

_FEW_INPUTS = 8  # up to here, the influence of an input is counted in the truth table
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


def choose_layout(net: Network) -> Layout:
    """Give the least influential nodes the lowest bits, so that neighbours share a successor."""
    form, nodes = net.form, net.free.copy()
    read, mirrored = _sort_by_influence(*form.rows, form.block_of, nodes)
    swept = read - mirrored
    shard_bits = max(block_bits(swept), min(swept - 5, _LARGEST_SHARD_BITS))
    return Layout(nodes, swept, mirrored, shard_bits)


def block_bits(swept: int) -> int:
    """Threads take the words in blocks of 2 to this power. More states merge in larger blocks."""
    return min(swept, max(14, min(swept - 4, 22)))


@kernel
def _sort_by_influence(
    indptr: Integers,
    sources: NDArray[np.int32],
    weights: Integers,
    bias: Integers,
    block_of: Integers,
    nodes: Integers,
) -> tuple[int, bool]:
    """Sort `nodes` in place. Return how many are read, and whether the network is self-dual."""
    influence = np.empty(len(bias))
    for i in nodes:
        influence[i] = 0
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
