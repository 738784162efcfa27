"""Stationary distributions in closed form, for symmetric weights. Deep wells do them no harm."""

import numpy as np

from threshnet.dynamics.markov.free_states import FreeStates, sums
from threshnet.dynamics.noise import Noise
from threshnet.network.model import may_tie
from threshnet.runtime.arrays import Floats

_ROUNDOFF = 2.0**-53


def closed_form(
    states: FreeStates, noise: Noise, asynchronous: bool
) -> tuple[Floats, float, str] | None:
    """The chances, a bound on their error and the formula's name, or None if none applies.

    Boltzmann's formula holds if no nodes that update together affect each other or themselves.
    Peretto's (1984) holds if all nodes update together.
    """
    net = states.network
    weights, bias = states.couplings(net.real_form), net.real_form.bias[net.free]
    gain = noise.rule(net)[0]
    if gain == np.inf or (weights != weights.T).any() or (noise.tie_noise != 0.5 and may_tie(net)):
        return None
    block_of = np.arange(states.size) if asynchronous else net.form.block_of[net.free]
    together = block_of[:, None] == block_of
    boltzmann = not weights[together].any()
    if not (boltzmann or together.all()):
        return None

    # The logarithm of a chance is `gain / 2 * leading + rest`, up to a constant.
    leading, rest = sums(bias, 0), np.zeros(states.count)
    for bit, row in enumerate(weights):
        if boltzmann:
            leading += sums(row / 2, 0) * sums(1.0 * (np.arange(states.size) == bit), 0)
        else:
            leading += (strength := np.abs(sums(row, bias[bit])))
            rest += np.log1p(np.exp(-gain * strength))
    chances = np.exp(gain / 2 * (leading - leading.max()) + rest)
    numbers = np.append(weights, bias)
    scale = np.abs(numbers).sum()
    exact_sums = scale < 2.0**40 and not (256 * numbers % 1).any()
    error = 2 * _ROUNDOFF * (states.size + 4) * (16 + (0 if exact_sums else 2 * gain * scale))
    return chances / chances.sum(), float(error), "Boltzmann" if boltzmann else "Peretto"
