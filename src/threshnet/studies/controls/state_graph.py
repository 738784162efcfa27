"""All asynchronous moves of a small network, for questions about many of its subcubes.

A set of states is an integer with bit s for state s, which has node k on if s has bit k.
"""

import numpy as np

from threshnet.dynamics.asynchronous.rules import Values
from threshnet.network import Network
from threshnet.network.subcube import FREE
from threshnet.runtime.bits import from_numbers

MOST_NODES = 15  # with more, it is quicker to lay out each subcube on its own


class StateGraph:
    """For each node, the states in which it is off or on, and in which it may rise or fall."""

    def __init__(self, net: Network) -> None:
        on = from_numbers(np.arange(1 << net.size), net.size)
        after = net.replace(schedule=None).form.step(on)
        off_sets, on_sets, self._rising, self._falling = (
            [int.from_bytes(row.tobytes(), "little") for row in np.packbits(bits.T, 1, "little")]
            for bits in (~on, on, ~on & after, on & ~after)
        )
        self._with_value = off_sets, on_sets
        self._every_state = off_sets[0] | on_sets[0]

    def recurs(self, space: Values, node: int, value: int) -> bool:
        """Whether a trap space has no fixed point, and all its states lead to a node's value.

        The nodes that are fixed in `space` count as held.
        """
        inside, moving, moves = self._every_state, 0, []
        for other, fixed in enumerate(space.tolist()):
            if fixed == FREE:
                moves.append((1 << other, self._rising[other], self._falling[other]))
                moving |= self._rising[other] | self._falling[other]
            else:
                inside &= self._with_value[fixed][other]
        if inside & moving != inside:
            return False
        leading, before = inside & self._with_value[value][node], 0
        while leading not in (inside, before):
            before = leading
            for distance, rising, falling in moves:
                leading |= leading >> distance & rising | leading << distance & falling
        return leading == inside
