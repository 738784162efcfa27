"""Collapse in one step: every state goes to a state tau or to its mirror image."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.errors import TooLarge
from threshnet.logic.disagreement import Rule, disagreement
from threshnet.network import Network
from threshnet.network.state_parser import ParsedStates, parse_states
from threshnet.network.weights import as_dense
from threshnet.runtime.arrays import Integers
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cube import spins, spins_of
from threshnet.synthesis.design import DEFAULT_TIMEOUT
from threshnet.synthesis.theory.degeneracy import is_self_dual, with_weights

_MOST_VISITED = 30
_CHUNK_BITS = 12
_DOUBT = 1e-9  # relative to the largest possible term; far above any rounding error


def collapsing_network(tau: ArrayLike, rank: int = 1) -> Network:
    """A symmetric, self-dual network of this rank, without ties, that collapses to tau or -tau.

    So rank puts no lower bound on the core. `tau` is in spins, booleans or text.

    Examples
    --------
    >>> collapsing_network([1, -1, 1], rank=3).weights
    array([[ 3, -2,  2],
           [-2,  3, -2],
           [ 2, -2,  2]])
    """
    direction = _one_state(parsed := parse_states(tau, coding="spin"))
    size = len(direction)
    if (rank := whole_number("rank", rank, least=1)) > size:
        raise ValueError(f"The rank of {size} neurons' weights is at most {size}, got {rank}.")
    direction[0] *= 2 - size % 2  # an odd sum, so that no state is orthogonal to it
    weights = 2 * np.outer(direction, direction) + np.diag(np.arange(size) < rank - 1)
    return Network(weights, names=parsed.names)


def collapses(network: Network, tau: ArrayLike, *, timeout: float | None = DEFAULT_TIMEOUT) -> bool:
    """Whether one synchronous step takes every state to tau or its mirror image. It is exact.

    That is so if all neurons, each read relative to tau, compute one and the same function.
    """
    deadline, target = Deadline(timeout), _checked(network, tau)
    first, *others = (
        Rule.of(network.form, k).times(sign) for k, sign in enumerate(target.tolist())
    )
    return all(disagreement(first, rule, network.size, deadline) is None for rule in others)


def meets_cone_condition(
    network: Network, tau: ArrayLike, *, timeout: float | None = DEFAULT_TIMEOUT
) -> bool:
    """The paper's test, which is sufficient for `collapses` and not necessary.

    For every state x, the squared cosine between Ax and tau must be strictly above 1 - 1/N. The
    network must be self-dual. Every state is visited unless the size of the weights settles it.
    """
    deadline, target, size = Deadline(timeout), _checked(network, tau), network.size
    if not is_self_dual(network):
        raise ValueError("The cone condition is for self-dual networks: spins, and no thresholds.")
    weights = as_dense(network.weights) * target[:, None]  # now tau is all ones
    if _cone_by_norm(weights):
        return True
    real, low = weights / (np.abs(weights).max() or 1), min(size - 1, _CHUNK_BITS)
    doubt, states = _DOUBT * size**4, np.ones((2**low, size), np.int8)
    states[:, :low] = spins_of(np.arange(2**low), low)
    for high in range(2 ** (size - 1 - low)):  # mirror images add nothing
        deadline.check()
        if high and size > _MOST_VISITED:
            raise TooLarge(f"This visits the states of up to {_MOST_VISITED} neurons, got {size}.")
        states[:, low:-1] = [1 if high >> k & 1 else -1 for k in range(size - 1 - low)]
        if (excess := _excess(states @ real.T)).min() < -doubt:
            return False
        for state in states[excess <= doubt]:
            if _excess(_fractions(weights) @ state.astype(object)) <= 0:
                return False
    return True


def _excess(fields: NDArray[Any]) -> Any:
    """Positive where the fields lie inside the cone about all ones."""
    return fields.sum(axis=-1) ** 2 - (fields.shape[-1] - 1) * (fields * fields).sum(axis=-1)


def _fractions(weights: NDArray[Any]) -> NDArray[Any]:
    """Each weight as the decimal that it prints as, which is what was typed."""
    return np.array([[Fraction(str(weight)) for weight in row] for row in weights], dtype=object)


def _cone_by_norm(weights: NDArray[Any]) -> bool:
    """For odd N, with columns that all add up to mu in size: mu > N sqrt(N - 1) |E| suffices.

    The part of Ax along tau is then at least mu / sqrt(N), and the rest is at most |E| sqrt(N).
    Columns that differ a little take their differences off mu.
    """
    size, real = len(weights), weights.astype(np.float64)
    totals = np.abs(real.sum(axis=0))
    least = np.median(totals) * (size % 2) - np.abs(totals - np.median(totals)).sum()
    rest = np.linalg.norm(real - real.mean(axis=0), 2) if least > 0 else math.inf
    return bool(least > size * math.sqrt(size - 1) * rest + _DOUBT * np.abs(real).sum())


def _checked(network: Network, tau: ArrayLike) -> Integers:
    if with_weights(network, "A test of collapse").form.block_of.any():
        raise ValueError("Collapse is defined for synchronous updates, but this has a schedule.")
    return _one_state(parse_states(tau, network.names, coding=network.coding))


def _one_state(tau: ParsedStates) -> Integers:
    if tau.bits.size != len(tau.names):
        raise ValueError(f"`tau` must be one state, got shape {tau.bits.shape}.")
    return spins(tau.bits.ravel()).astype(np.int64)
