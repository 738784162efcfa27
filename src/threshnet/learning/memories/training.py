"""Networks that have learned patterns or sequences to the end.

With the patterns as the columns of X and their targets as those of Y, and G = X'TX, the limits
are Y X'T / P for the clamped rule, Y G^-1 X'T for the delta rule, and T X G^-1 X'T for the
subspace rule. Each is a matrix of coefficients, with a column for each pattern, times X'T.
"""

from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from threshnet.learning.arrays import rounding
from threshnet.learning.crosstalk import Compensation, Crosstalk, CrosstalkLike, as_crosstalk
from threshnet.learning.memories.patterns import Pairs, as_pairs
from threshnet.learning.memories.ties import recoded, tie_safe_weights
from threshnet.network import Network
from threshnet.network.states import Coding
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import one_of
from threshnet.runtime.memory import require_memory

Rule: TypeAlias = Literal["clamped", "delta", "subspace"]
Diagonal: TypeAlias = Literal["auto", "keep", "zero"]


class Diverges(ValueError):
    """The rule has no limit for these patterns under this crosstalk."""


def learn(
    inputs: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    rule: Rule = "clamped",
    crosstalk: CrosstalkLike = 0.0,
    compensate: Compensation = False,
    diagonal: Diagonal = "auto",
    names: Iterable[object] | None = None,
    coding: Coding | None = None,
) -> Network:
    """The network that a Hebbian rule converges to, when shown patterns again and again.

    Parameters
    ----------
    inputs : (P, N) array_like, DataFrame or list of str
        Patterns of -1/+1 or 0/1. Both are learned as spins.
    targets : (P, N) array_like or None
        The state that should follow each pattern. By default it is the pattern itself. For a
        sequence pass `states[:-1], states[1:]`, and for a cycle `np.roll(states, -1, axis=0)`.
    rule : {"clamped", "delta", "subspace"}
        Oja's rule with the output clamped to the target, which gives Hebb's matrix; the
        error-correcting rule, which stores any independent patterns; or Oja's unsupervised
        subspace rule, which takes no targets.
    crosstalk : Crosstalk, matrix or float
        T; a number is the error rate of a chain.
    compensate : bool, Crosstalk, matrix or float
        True feeds T^-1 x to the Hebbian term. Anything else but False is the estimate of T to use.
    diagonal : {"auto", "keep", "zero"}
        "auto" zeroes the self-weights, but keeps them for sequences and for the subspace rule.
    names : iterable or None
        By default the columns of a DataFrame, or x0, x1, ...
    coding : {"spin", "binary"} or None
        By default that of the patterns. The dynamics are the same in both.

    Returns
    -------
    Network
        A neuron whose input is 0 keeps its state. Past its capacity a rule stores the patterns
        imperfectly, which `step` or `recall` will show.

    Examples
    --------
    >>> memory = learn(["0101010101", "1111100000"])
    >>> memory.step("0101010111")
    array([0, 1, 0, 1, 0, 1, 0, 1, 0, 1])
    """
    pairs = as_pairs(inputs, targets)
    size = pairs.inputs.shape[1]
    coefficients = _COEFFICIENTS[one_of("rule", rule, _COEFFICIENTS)]
    zeroed = zeroes_diagonal(diagonal, rule, pairs.associative)
    require_memory(56 * size**2, f"A memory of {size} neurons")
    blur = as_crosstalk(crosstalk, size).compensated(compensate)
    weights = tie_safe_weights(coefficients(pairs, blur), pairs.inputs, blur, zero_diagonal=zeroed)
    network = Network(weights, names=pairs.names if names is None else names)
    return recoded(network, coding or pairs.coding)


def zeroes_diagonal(diagonal: Diagonal, rule: str, associative: bool) -> bool:
    """What a `diagonal` option stands for. It also checks that the rule suits the targets."""
    unsupervised = rule in ("subspace", "oja")
    if unsupervised and not associative:
        raise ValueError(
            f"The {rule} rule is unsupervised, so it cannot learn targets or sequences. "
            "Use the clamped or the delta rule."
        )
    if one_of("diagonal", diagonal, ("auto", "keep", "zero")) == "auto":
        return associative and not unsupervised
    return diagonal == "zero"


def _clamped(pairs: Pairs, crosstalk: Crosstalk) -> Floats:
    return pairs.targets.T / len(pairs.targets)


def _delta(pairs: Pairs, crosstalk: Crosstalk) -> Floats:
    """Least squares, where the patterns are dependent and their targets conflict."""
    mix, sizes, _, blur = _span(pairs.inputs, crosstalk)
    unmix = mix / sizes
    return np.asarray(np.linalg.solve(blur.T, unmix.T @ pairs.targets).T @ unmix.T)


def _subspace(pairs: Pairs, crosstalk: Crosstalk) -> Floats:
    mix, sizes, axes, blur = _span(pairs.inputs, crosstalk)
    if not crosstalk.symmetric:
        from scipy.linalg import solve_continuous_lyapunov

        # The hidden rows keep turning, but W'W rests. G gives way to the K of G'K + KG = 2 G'G.
        drift = sizes[:, None] ** 2 * blur.T
        blur = np.asarray(solve_continuous_lyapunov(drift.T, 2 * blur @ drift), np.float64)
    return np.asarray(np.linalg.solve(blur, crosstalk.apply(axes)).T @ (mix / sizes).T)


def _span(inputs: Floats, crosstalk: Crosstalk) -> tuple[Floats, Floats, Floats, Floats]:
    """The patterns as `mix * sizes @ axes` with orthonormal axes, and T' between those axes."""
    mix, sizes, axes = np.linalg.svd(inputs, full_matrices=False)
    rank = np.sum(sizes > rounding(max(inputs.shape)) * sizes[0])
    mix, sizes, axes = mix[:, :rank], sizes[:rank], axes[:rank]
    blur = crosstalk.apply(axes) @ axes.T
    if crosstalk.symmetric:
        slowest = np.linalg.eigvalsh(blur)[0]
    else:
        slowest = np.linalg.eigvals(blur * sizes**2).real.min() / sizes[-1] ** 2
    if slowest <= rounding(crosstalk.size) * crosstalk.norm:
        raise Diverges(
            f"Under {crosstalk!r} this rule has no limit for these patterns, since X'TX is not "
            "positive definite. Compensate the crosstalk, lower it, or use the clamped rule."
        )
    return mix, sizes, axes, blur


_COEFFICIENTS: dict[Rule, Callable[[Pairs, Crosstalk], Floats]] = {
    "clamped": _clamped,
    "delta": _delta,
    "subspace": _subspace,
}
