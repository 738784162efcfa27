"""The network to which a learning rule converges."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from threshnet.learning.crosstalk import Compensation, CrosstalkLike, as_crosstalk
from threshnet.learning.memories.connections import Connections
from threshnet.learning.memories.patterns import Learned, Training, as_pairs, known_names
from threshnet.learning.memories.rules import Diagonal, find_rule, require_connections
from threshnet.learning.memories.ties import MOST_MULTIPLES, binary_thresholds, proved_binary
from threshnet.network import Network
from threshnet.network.model import unchecked_network
from threshnet.network.states import Coding
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory

_BYTES_A_SPIN = 64  # for the copies of the patterns that a rule works on


def learn(
    inputs: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    rule: str = "clamped",
    crosstalk: CrosstalkLike = 0.0,
    compensate: Compensation = False,
    diagonal: Diagonal = "auto",
    dilution: float = 0.0,
    symmetric_dilution: bool = True,
    seed: int = 0,
    names: Iterable[object] | None = None,
    coding: Coding | None = None,
    timeout: float | None = None,
) -> Network:
    """Store patterns in a network, with the weights that a learning rule gives.

    Parameters
    ----------
    inputs : (P, N) array_like, DataFrame or list of str
        The patterns, one in each row, as -1/+1 or 0/1. Either way they are learned as spins.
    targets : (P, N) array_like, DataFrame, list of str or None
        The state that should follow each pattern. By default it is the pattern itself. For a
        sequence pass `states[:-1], states[1:]`, and for a cycle `np.roll(states, -1, axis=0)`.
    rule : {"clamped", "delta", "subspace", "covariance", "storkey", "max-stability"}
        "clamped" is Oja's rule with the output clamped to the target, which gives Hebb's matrix.
        "delta" corrects errors, and stores linearly independent patterns even if they are
        correlated. "subspace" is Oja's unsupervised subspace rule, which takes no targets.
        "covariance" suits sparse or biased patterns, and "storkey" stores more than Hebb's rule.
        They take no targets either. "max-stability" gives each neuron the widest margin. The last
        three take no crosstalk. Hebb's matrix is divided by P, where physicists often divide by N.
    crosstalk : Crosstalk, matrix or float
        The crosstalk T. A number is the error rate of a chain.
    compensate : bool, Crosstalk, matrix or float
        True undoes the crosstalk exactly, by feeding T^-1 x to the Hebbian term. Pass an estimate
        of the crosstalk to undo that instead.
    diagonal : {"auto", "keep", "zero"}
        What becomes of the self-weights. "auto" sets them to 0, except for sequences, for the
        subspace rule, and for a neuron that the delta rule can store only by its self-weight.
    dilution : float
        The chance that a connection between two neurons is missing. The last three rules learn
        with the connections that remain. Under the others, they are cut after learning.
    symmetric_dilution : bool
        Whether the two directions of a connection are cut together, or independently.
    seed : int
        The seed for choosing the missing connections.
    names : iterable or None
        The names of the neurons. Labelled patterns are matched to them. By default they are the
        patterns' labels, or x0, x1, ...
    coding : {"spin", "binary"} or None
        The coding of the network; by default that of the patterns. The dynamics are the same.
    timeout : float or None
        The seconds after which to raise `Undecided`. None sets no limit. The time is checked
        between matrix operations.

    Returns
    -------
    Network
        A neuron whose input is 0 keeps its state. Past its capacity a rule stores the patterns
        imperfectly, which `step` or `recall` will show.

    Raises
    ------
    ValueError
        If the rule does not converge, or if its weights cannot tell the patterns from other
        states. For the delta and subspace rules, that happens with N independent patterns.
    Unrealizable
        If the rule is "max-stability", and no weights store all the patterns.

    Examples
    --------
    >>> memory = learn(["0101010101", "1111100000"])
    >>> memory.step("0101010111")
    array([0, 1, 0, 1, 0, 1, 0, 1, 0, 1])
    """
    deadline, chosen = Deadline(timeout), find_rule(rule)
    if chosen.limit is None:
        raise ValueError(f"The {rule} rule depends on the initial weights, so use `coevolve`.")
    pairs = as_pairs(inputs, targets, names, rename=True)
    chosen.check_targets(pairs)
    size = pairs.inputs.shape[1]
    mixing = as_crosstalk(crosstalk, size).compensated(compensate)
    chosen.check_crosstalk(mixing)
    bytes_a_weight = 56 if mixing.error is None else 12 if chosen.hebbian else 28
    require_memory(
        bytes_a_weight * size**2 + _BYTES_A_SPIN * pairs.inputs.size, f"A memory of {size} neurons"
    )
    kept = chosen.self_weights(pairs, diagonal)
    connections = Connections.diluted(kept, dilution, seed, symmetric=symmetric_dilution)
    deadline.check()
    learned = chosen.limit(Training(pairs, mixing, connections, deadline))
    advice = "Lower the dilution." if dilution else "Store fewer patterns, or different ones."
    require_connections(learned.weights, advice)
    deadline.check()
    return _as_network(learned, pairs.names, coding or pairs.coding)


def _as_network(learned: Learned, names: tuple[str, ...], coding: Coding) -> Network:
    weights, thresholds, denominator = learned
    weights, known = np.ascontiguousarray(weights), known_names(names)
    spin = unchecked_network(weights.view(), np.full(len(names), thresholds), known, "spin")
    if coding == "spin":
        return spin
    if denominator:
        totals = np.rint(weights.sum(axis=1) * denominator)
        if np.abs(totals).max() <= MOST_MULTIPLES:
            return unchecked_network(weights, totals / (2 * denominator) + 0.0, known, coding)
    return proved_binary(spin) or unchecked_network(
        weights, binary_thresholds(weights, thresholds) + 0.0, known, coding
    )
