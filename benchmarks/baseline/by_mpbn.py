"""mpbn on a .bnet file. Reading is timed with the work."""

import mpbn


def trap_spaces(path):
    return sum(1 for _ in mpbn.MPBooleanNetwork(path).attractors())


def maximal_trap_spaces(path):
    return sum(1 for _ in mpbn.MPBooleanNetwork(path).maximal_trapspaces())
