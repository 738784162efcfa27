"""Testing many networks for ties at once."""

import numpy as np

from threshnet.network import ties
from threshnet.network.integer_form import integer_form
from threshnet.network.model import Network
from threshnet.network.weights import GivenRows, rows_of


def which_can_tie(networks: list[Network]) -> list[bool]:
    """`can_tie` of each network. All must have the same size and conventions.

    Real weights hardly ever tie, and one test of all the rows together shows that much faster than
    a test of each network.
    """
    first = networks[0]
    if not first.held:
        rows = [rows_of(net.weights, net.thresholds) for net in networks]
        indptrs, *others = map(np.concatenate, zip(*rows, strict=True))
        lengths = np.diff(indptrs.reshape(len(networks), -1))
        joined = GivenRows(np.concatenate(([0], np.cumsum(lengths))), *others)
        names = first.names * len(networks)
        block_of = np.zeros(len(names), np.int64)
        if not ties.can_tie(integer_form(joined, first.coding, None, {}, block_of, names)):
            return [False] * len(networks)
    return [net.can_tie() for net in networks]
