"""The paper's networks of low rank with a large core, built from Hadamard matrices."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.states import States
from threshnet.runtime.arrays import Integers
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.solvers.exact import row_basis
from threshnet.synthesis.cube import first_equal, numbered_states, spins

_MOST_NODES, _MOST_RANK = 32, 24
_CHUNK = 2**14


class HadamardNetwork(NamedTuple):
    """A network from `hadamard_network`. This is a plain named tuple, without `to_frame`.

    Attributes
    ----------
    network : Network
        A self-dual network without ties.
    states : array
        The states in the span of the chosen columns, as rows. They all lie on attractors.
    """

    network: Network
    states: States

    @property
    def lower_bound(self) -> int:
        """The number of `states`, which is a lower bound on the size of the core."""
        return len(self.states)


def hadamard_network(
    matrix: int | ArrayLike,
    columns: int | Iterable[int],
    *,
    times: ArrayLike | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> HadamardNetwork:
    """Build a network of rank K with many states on attractors, from a Hadamard matrix.

    It sends each state in the span of K of the matrix's columns to its mirror image.

    Parameters
    ----------
    matrix
        A Hadamard matrix of at most 32 rows, or a power of two for Sylvester's matrix of that size.
    columns
        The positions of the columns, or a number K for the first K columns.
    times
        A matrix B that permutes the states in the span, and whose entries are multiples of 1/N. The
        weights A are then replaced by AB, whose cycles on these states are the cycles of -B.
    seed
        The seed for the random part of the weights, which removes the ties.
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.

    Examples
    --------
    >>> hadamard_network(8, 4).lower_bound
    16
    """
    deadline, hadamard = Deadline(timeout), _hadamard(matrix)
    size = len(hadamard)
    given = columns if isinstance(columns, Iterable) else range(whole_number("columns", columns))
    chosen = [whole_number("columns", column) for column in given]
    if not chosen or len(set(chosen)) < len(chosen) or max(chosen) >= size:
        raise ValueError(f"`columns` must be distinct and from 0 to {size - 1}, got {chosen}.")
    inside, outside = hadamard[:, chosen], np.delete(hadamard, chosen, axis=1)
    states = _states_in_span(inside, deadline)
    factor = np.eye(size, dtype=np.int64) if times is None else _permuting(times, states)
    random = np.random.default_rng(whole_number("seed", seed))
    for bits in range(0, 46 - int(np.abs(factor).sum(axis=0).max()).bit_length(), 2):
        deadline.check()
        generic = inside @ random.integers(-(2**bits), 2**bits + 1, (len(chosen), outside.shape[1]))
        network = Network((generic @ outside.T - inside @ inside.T) @ factor)
        if not network.can_tie():
            return HadamardNetwork(network, states)
    raise ValueError("Every such network that was tried has a tie. Does `times` send a state to 0?")


def _hadamard(matrix: int | ArrayLike) -> Integers:
    given = np.asarray(matrix)
    size = len(given) if given.ndim else whole_number("matrix", matrix, least=1)
    if size > _MOST_NODES:
        raise TooLarge(
            f"Breaking the ties needs 64-bit weights at {_MOST_NODES} nodes; got {size}."
        )
    if not given.ndim:
        shared_bits = np.bitwise_count(np.arange(size)[:, None] & np.arange(size))
        given = np.where(shared_bits % 2, -1, 1)
    square = given.shape == (size, size) and np.isin(given, (-1, 1)).all()
    if not (square and np.array_equal(given @ given.T, size * np.eye(size))):
        raise ValueError(
            "`matrix` must be a power of two, or a square matrix of -1 and 1 with orthogonal rows; "
            f"this one of size {size} is neither."
        )
    return given.astype(np.int64)


def _states_in_span(columns: Integers, deadline: Deadline) -> States:
    """A vector in the span is determined by K of its entries, so try all signs for those."""
    if (count := columns.shape[1]) > _MOST_RANK:
        raise TooLarge(f"Listing the states takes at most {_MOST_RANK} columns, got {count}.")
    basis, denominator = row_basis(columns.T, deadline)
    common = np.gcd.reduce(basis, axis=None)
    basis, unit = (basis // common).astype(np.float64), abs(denominator // common)
    found = []
    for start in range(0, 2**count, _CHUNK):
        deadline.check()
        vectors = numbered_states(np.arange(start, min(start + _CHUNK, 2**count)), count) @ basis
        found.append(np.sign(vectors[(np.abs(vectors) == unit).all(axis=1)]).astype(np.int64))
    return np.vstack(found)


def _permuting(times: ArrayLike, states: States) -> Integers:
    """Check the matrix B, and return its smallest whole multiple."""
    size, given = states.shape[1], np.asarray(times, dtype=np.float64)
    if given.shape == (size, size) and np.allclose(whole := np.rint(size * given), size * given):
        images = states @ whole.T
        first = first_equal(spins(np.vstack([states, np.sign(images)])))[len(states) :]
        permutes = np.array_equal(np.sort(first), np.arange(len(states)))
        if permutes and (np.abs(images) == size).all():
            factor: Integers = whole.astype(np.int64)
            factor //= np.gcd.reduce(factor, axis=None)
            return factor
    raise ValueError(
        f"`times` must be a {size} by {size} matrix of multiples of 1/{size} that permutes the "
        f"{len(states)} states in the span."
    )
