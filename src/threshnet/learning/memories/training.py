"""The network to which a learning rule converges."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from threshnet.learning.crosstalk import Compensation, CrosstalkLike, as_crosstalk
from threshnet.learning.memories.patterns import as_pairs
from threshnet.learning.memories.rules import Diagonal, find_rule, require_connections
from threshnet.learning.memories.ties import recoded
from threshnet.network import Network
from threshnet.network.names import default_names
from threshnet.network.states import Coding
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory


def learn(
    inputs: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    rule: str = "clamped",
    crosstalk: CrosstalkLike = 0.0,
    compensate: Compensation = False,
    diagonal: Diagonal = "auto",
    names: Iterable[object] | None = None,
    coding: Coding | None = None,
    timeout: float | None = None,
) -> Network:
    """Store patterns in a network, with the weights to which a Hebbian rule converges.

    Parameters
    ----------
    inputs : (P, N) array_like, DataFrame or list of str
        The patterns, one in each row, as -1/+1 or 0/1. Either way they are learned as spins.
    targets : (P, N) array_like, DataFrame, list of str or None
        The state that should follow each pattern. By default it is the pattern itself. For a
        sequence pass `states[:-1], states[1:]`, and for a cycle `np.roll(states, -1, axis=0)`.
    rule : {"clamped", "delta", "subspace"}
        "clamped" is Oja's rule with the output clamped to the target, which gives Hebb's matrix.
        "delta" corrects errors, and stores linearly independent patterns even if they are
        correlated. "subspace" is Oja's unsupervised subspace rule, which takes no targets.
    crosstalk : Crosstalk, matrix or float
        The crosstalk T. A number is the error rate of a chain.
    compensate : bool, Crosstalk, matrix or float
        True undoes the crosstalk exactly, by feeding T^-1 x to the Hebbian term. Pass an estimate
        of the crosstalk to undo that instead.
    diagonal : {"auto", "keep", "zero"}
        What becomes of the self-weights. "auto" sets them to 0, except for sequences, for the
        subspace rule, and for a neuron that the delta rule can store only by its self-weight.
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
    require_memory(56 * size**2, f"A memory of {size} neurons")
    mixing = as_crosstalk(crosstalk, size).compensated(compensate)
    kept = chosen.self_weights(pairs, diagonal)
    deadline.check()
    weights = chosen.limit(pairs, mixing, kept)
    require_connections(weights, "Store fewer patterns, or different ones.")
    deadline.check()
    # Checking the default names again would take a fifth of the time for a small network.
    labels = None if pairs.names == default_names(size).names else pairs.names
    return recoded(Network(weights, names=labels), coding or pairs.coding)
