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
from threshnet.synthesis.cube import numbered_states, spins
from threshnet.synthesis.design import DEFAULT_TIMEOUT
from threshnet.synthesis.theory.degeneracy import is_self_dual, with_weights

_MOST_VISITED = 30
_CHUNK_BITS = 12
_TOLERANCE = 1e-9  # relative to the largest possible term; far above any rounding error


def collapsing_network(tau: ArrayLike, rank: int = 1) -> Network:
    """Build a network that sends every state to `tau` or its mirror image in one step.

    The network is symmetric and self-dual, and has no ties. It shows that a high rank does not
    force a large core.

    Parameters
    ----------
    tau
        A state, as spins, booleans or text. The labels of a Series name the nodes.
    rank
        The rank that the weights are to have, from 1 to the number of nodes.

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
        raise ValueError(f"The rank of {size} nodes' weights is at most {size}, got {rank}.")
    direction[0] *= 2 - size % 2  # an odd sum, so that no state is orthogonal to it
    weights = 2 * np.outer(direction, direction) + np.diag(np.arange(size) < rank - 1)
    return Network(weights, names=parsed.names)


def collapses(network: Network, tau: ArrayLike, *, timeout: float | None = DEFAULT_TIMEOUT) -> bool:
    """Decide exactly whether one step takes every state to `tau` or its mirror image.

    This is the case if all nodes compute the same function, once those that are off in `tau` are
    negated.

    Parameters
    ----------
    network
        A network with weights and synchronous updates.
    tau
        A state, in any form that `Network.step` takes.
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.
    """
    deadline, target = Deadline(timeout), _checked(network, tau)
    first, *others = (
        Rule.of(network.form, k).times(sign) for k, sign in enumerate(target.tolist())
    )
    return all(disagreement(first, rule, network.size, deadline) is None for rule in others)


def meets_cone_condition(
    network: Network, tau: ArrayLike, *, timeout: float | None = DEFAULT_TIMEOUT
) -> bool:
    """Apply the paper's cone condition, which implies `collapses` but is not necessary for it.

    With weights A and N nodes, the squared cosine between Ax and `tau` must exceed 1 - 1/N for
    every state x. Every state is visited, unless a bound on the weights settles the question.

    Parameters
    ----------
    network
        A self-dual network with synchronous updates.
    tau
        A state, in any form that `Network.step` takes.
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.
    """
    deadline, target, size = Deadline(timeout), _checked(network, tau), network.size
    if not is_self_dual(network):
        raise ValueError("The cone condition is for self-dual networks: spins, and no thresholds.")
    weights = as_dense(network.weights) * target[:, None]  # now tau is all ones
    if _cone_by_norm(weights):
        return True
    real, low = weights / (np.abs(weights).max() or 1), min(size - 1, _CHUNK_BITS)
    tolerance, states = _TOLERANCE * size**4, np.ones((2**low, size), np.int8)
    states[:, :low] = numbered_states(np.arange(2**low), low)
    for high in range(2 ** (size - 1 - low)):  # mirror images add nothing
        deadline.check()
        if high and size > _MOST_VISITED:
            raise TooLarge(f"This visits the states of up to {_MOST_VISITED} nodes, got {size}.")
        states[:, low:-1] = [1 if high >> k & 1 else -1 for k in range(size - 1 - low)]
        if (excess := _excess(states @ real.T)).min() < -tolerance:
            return False
        for state in states[excess <= tolerance]:
            if _excess(_fractions(weights) @ state.astype(object)) <= 0:
                return False
    return True


def _excess(fields: NDArray[Any]) -> Any:
    """A number that is positive if the fields lie inside the cone around the vector of ones."""
    return fields.sum(axis=-1) ** 2 - (fields.shape[-1] - 1) * (fields * fields).sum(axis=-1)


def _fractions(weights: NDArray[Any]) -> NDArray[Any]:
    """Each weight as the exact decimal that it prints as, which is what the user typed."""
    return np.array([[Fraction(str(weight)) for weight in row] for row in weights], dtype=object)


def _cone_by_norm(weights: NDArray[Any]) -> bool:
    """A quick sufficient test of the cone condition, for an odd number N of nodes.

    Let every column sum to mu in absolute value, and let E be the weights less their column means.
    The part of Ax along tau is at least mu / sqrt(N), and the rest is at most |E| sqrt(N). So mu >
    N sqrt(N - 1) |E| suffices. If the column sums differ, their deviations are taken off mu.
    """
    size, real = len(weights), weights.astype(np.float64)
    totals = np.abs(real.sum(axis=0))
    least = np.median(totals) * (size % 2) - np.abs(totals - np.median(totals)).sum()
    rest = np.linalg.norm(real - real.mean(axis=0), 2) if least > 0 else math.inf
    return bool(least > size * math.sqrt(size - 1) * rest + _TOLERANCE * np.abs(real).sum())


def _checked(network: Network, tau: ArrayLike) -> Integers:
    if with_weights(network, "A test of collapse").form.block_of.any():
        raise ValueError("Collapse is defined for synchronous updates, but this has a schedule.")
    return _one_state(parse_states(tau, network.names, coding=network.coding))


def _one_state(tau: ParsedStates) -> Integers:
    if tau.bits.size != len(tau.names):
        raise ValueError(f"`tau` must be one state, got shape {tau.bits.shape}.")
    return spins(tau.bits.ravel()).astype(np.int64)
