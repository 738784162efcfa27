"""How many states can reach an asynchronous attractor, and how many can reach no other."""

import numpy as np

from threshnet.dynamics.asynchronous.bit_sets import Closure, StateSpace
from threshnet.dynamics.asynchronous.rules import rules_of
from threshnet.dynamics.markov.fates import Reduction
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits
from threshnet.runtime.clock import Deadline


def basin_sizes(net: Network, member: Bits) -> tuple[int, int] | tuple[None, None]:
    """The weak and the strong basin of a state's attractor, or None twice if they are out of reach.

    A state can reach another attractor just if it can leave the weak basin.
    """
    state = member.view(np.int8)
    states = np.full(net.size, FREE, np.int8)
    constant = [net.index(name) for name in (*net.held, *net.inputs)]
    states[constant] = state[constant]
    reduction = Reduction(rules_of(net.form), states)
    weak = strong = 1 << net.size - len(constant) - sum(len(nodes) for nodes, _ in reduction.parts)
    try:
        for nodes, rules in reversed(reduction.parts):  # the largest first
            space = StateSpace(rules, Deadline(None), sets=2)
            reaching = Closure(space, forward=False)
            reaching.add(space.numbers(state[None, nodes]))
            reaching.close()
            leaving = Closure(space, forward=False)
            leaving.add_all_but(reaching)
            leaving.close()
            weak, strong = weak * reaching.count, strong * ((1 << rules.size) - leaving.count)
    except TooLarge:
        return None, None
    return weak, strong
