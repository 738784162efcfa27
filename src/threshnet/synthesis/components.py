"""Graphs that are given as two arrays of numbers, and their connected components."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from threshnet.runtime.arrays import Integers


def links(size: int, firsts: Integers, seconds: Integers) -> coo_array:
    """The graph with an arrow from each first element to its second."""
    arrows = np.ones(firsts.size, bool), (firsts.ravel(), seconds.ravel())
    return coo_array(arrows, shape=(size, size))


def linked(size: int, firsts: Integers, seconds: Integers) -> Integers:
    """The finest partition in which each first element shares a block with its second."""
    blocks = connected_components(links(size, firsts, seconds), directed=False)[1]
    return np.asarray(blocks, np.int64)
