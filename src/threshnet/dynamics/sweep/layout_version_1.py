"""The layout of a checkpoint of version 1, which does not store its layout.

Users' files depend on every detail here, down to the order of floating-point operations. Do not
change it when `layout.choose_layout` changes.
"""

import itertools
import math

import numpy as np

from threshnet.dynamics.sweep.layout import Layout
from threshnet.network import Network


def layout_version_1(net: Network) -> Layout:
    """The layout in which a network was swept when checkpoints had version 1."""
    form, influence = net.form, dict.fromkeys(net.free.tolist(), 0.0)
    for node in influence:
        sources, weights = (array.tolist() for array in form.row(node))
        for source, share in zip(sources, _shares(weights, int(form.bias[node])), strict=True):
            if form.block_of[source] >= form.block_of[node]:
                influence[source] += share
    nodes = np.array(sorted(influence, key=lambda node: influence[node] or math.inf), np.int64)
    mirrored = len(nodes) > 0 and not form.bias[nodes].any()
    swept = sum(map(bool, influence.values())) - mirrored
    shard_bits = min(swept, max(14, min(swept - 4, 22), min(swept - 5, 28)))
    return Layout(nodes, swept, mirrored, shard_bits)


def _shares(weights: list[int], bias: int) -> list[float]:
    """The influence of each input on one node."""
    if len(weights) > 8:
        *_, squares = itertools.accumulate(
            float(w) * float(w) for w in weights
        )  # `sum` rounds less
        return [abs(weight) / math.sqrt(squares) / 2 for weight in weights]
    terms = np.array(list(itertools.product((-1, 1), repeat=len(weights))), np.int64) * weights
    others = bias + terms.sum(axis=1, keepdims=True) - terms
    return list((abs(others) < abs(terms)).mean(axis=0))
