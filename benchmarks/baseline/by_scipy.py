"""The obvious NumPy and SciPy code for the Markov chains of spins whose ties keep their value.

State s has node k on in bit k. A matrix of moves or chances goes from column to row.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def all_states(size):
    numbers = np.arange(1 << size, dtype=np.int32)
    return (numbers[:, None] >> np.arange(size, dtype=np.int32) & 1).astype(bool)


def spins_and_fields(weights):
    spins = 2.0 * all_states(len(weights)) - 1
    return spins, spins @ np.transpose(weights)


def unstable(weights):
    """Whether an update changes each node in each state."""
    return np.multiply(*spins_and_fields(weights)) < 0


def moves_of(changes):
    sources, nodes = changes.nonzero()
    starts = sources.searchsorted(np.arange(len(changes) + 1))
    targets = (sources ^ 1 << nodes).astype(np.int32)
    columns = np.ones(len(targets)), targets, starts.astype(np.int32)
    return sparse.csc_array(columns, shape=(len(changes), len(changes)))


def attractors_of(moves):
    """The states of each strong component that no move leaves."""
    count, labels = connected_components(moves.T, connection="strong")
    before, left = labels.repeat(np.diff(moves.indptr)), np.zeros(count, bool)
    left[before[before != labels[moves.indices]]] = True
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(~left)]


def absorbed(moves, attractors):
    """The chance of each attractor: step the chain of moves until at most 1e-9 is still moving."""
    transient = np.ones(moves.shape[0], bool)
    transient[np.concatenate(attractors)] = False
    shares = transient / np.maximum(np.diff(moves.indptr), 1)
    mass, resting = np.full(len(shares), 1 / len(shares)), np.flatnonzero(~transient)
    while mass.sum(where=transient) > 1e-9:
        kept, mass = mass[resting], moves @ (mass * shares)
        mass[resting] += kept
    return np.array([mass[states].sum() for states in attractors])


def activity_of(chances):
    size = len(chances).bit_length() - 1
    return np.array([chances.reshape(-1, 2, 1 << k)[:, 1].sum() for k in range(size)])


def settled(step, chances):
    """Step until the chances change by less than 1e-12."""
    while np.abs((after := step(chances)) - chances).sum() > 1e-12:
        chances = after
    return after


def activity_in(moves, attractor):
    chances, degrees = np.zeros(moves.shape[0]), np.diff(moves.indptr)
    chances[attractor], size = 1 / len(attractor), len(chances).bit_length() - 1
    return activity_of(settled(lambda p: p + (moves @ p - degrees * p) / size, chances))


def fates(weights):
    moves = moves_of(unstable(weights))
    return np.sort(absorbed(moves, attractors_of(moves)))


def activity(weights):
    """In the largest attractor."""
    moves = moves_of(unstable(weights))
    return activity_in(moves, max(attractors_of(moves), key=len))


def screen(weights):
    """For each node and each value to hold it at, the distance between the fixed points reached."""
    size, changes, distances = len(weights), unstable(weights), []

    def outcomes(changes):
        moves, chances = moves_of(changes), np.zeros(len(changes))
        fixed = np.flatnonzero(np.diff(moves.indptr) == 0)
        chances[fixed] = absorbed(moves, fixed[:, None])
        return chances

    before = outcomes(changes)
    for node in range(size):
        halves = np.delete(changes, node, axis=1).reshape(-1, 2, 1 << node, size - 1)
        others = before.reshape(-1, 2, 1 << node).sum(axis=1).ravel()
        for value in 0, 1:
            after = outcomes(halves[:, value].reshape(-1, size - 1))
            distances.append(np.abs(after - others).sum() / 2)
    return np.sort(distances)


def robustness(weights):
    """For each fixed point, the chance of returning after a flip, by stepping backwards."""
    moves = moves_of(unstable(weights))
    degrees = np.diff(moves.indptr)
    fixed = np.flatnonzero(degrees == 0)
    ahead = sparse.diags_array(1 / np.maximum(degrees, 1)) @ moves.T
    ends, own = np.zeros((len(degrees), len(fixed))), np.arange(len(fixed))
    flipped, ends[fixed, own] = fixed[:, None] ^ 1 << np.arange(len(weights)), 1
    while ends[flipped].sum(axis=2).min() < 1 - 1e-9:
        ends = ahead @ ends
        ends[fixed, own] = 1
    return np.sort(ends[flipped, own[:, None]].mean(axis=1))


def noisy_chain(weights, temperature, asynchronous):
    """The chances of one pick, or of one synchronous step."""
    size, (spins, fields) = len(weights), spins_and_fields(weights)
    if not asynchronous:
        fields /= temperature
        return np.exp(spins @ fields.T - np.log(2 * np.cosh(fields)).sum(axis=1))
    flips, numbers = 1 / (1 + np.exp(2 * spins * fields / temperature)) / size, np.arange(1 << size)
    targets = np.column_stack((numbers[:, None] ^ 1 << np.arange(size), numbers)).astype(np.int32)
    chances = np.column_stack((flips, 1 - flips.sum(axis=1)))
    starts = np.arange(0, chances.size + 1, size + 1, dtype=np.int32)
    return sparse.csc_array((chances.ravel(), targets.ravel(), starts))


def course(weights, temperature, asynchronous, steps):
    """The activity after each step, from the state in which all nodes are off."""
    chain = noisy_chain(weights, temperature, asynchronous)
    chances, activities = np.eye(1, chain.shape[0])[0], []
    for _ in range(steps):
        for _ in range(len(weights) if asynchronous else 1):
            chances = chain @ chances
        activities.append(activity_of(chances))
    return activities


def stationary(weights, temperature, asynchronous):
    """The largest chance of a state, by Arnoldi's method."""
    from scipy.sparse.linalg import eigs

    chain = noisy_chain(weights, temperature, asynchronous)
    vector = eigs(chain, 1, v0=np.ones(chain.shape[0]), tol=1e-10)[1].real
    return (vector / vector.sum()).max()
