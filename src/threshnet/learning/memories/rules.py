"""The learning rules for memories. To add a rule, write its functions and list it in `RULES`.

A is the weight matrix, and T the crosstalk. In formulas, the P patterns are the columns of X,
their targets are the columns of Y, and G = X'TX. In the code they are the rows of `x` and `y`,
and the rows of `mixed` are T x. The rules that have no updates are in `direct_rules`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from threshnet.learning.arrays import FEW_NEURONS, is_symmetric, rounding
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.memories import direct_rules
from threshnet.learning.memories.patterns import Learned, NoMemory, Pairs, Training, whole_products
from threshnet.learning.memories.ties import MOST_MULTIPLES, integer_terms, tie_safe_weights
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.checks import one_of

Diagonal: TypeAlias = Literal["auto", "keep", "zero"]


def require_connections(weights: object, advice: str) -> None:
    """Refuse weights that make every state a fixed point, and so seem to store anything."""
    matrix = np.asarray(weights)
    own = matrix.diagonal()
    # The first row settles most cases without a pass over the matrix.
    if not matrix[0, 1:].any() and np.count_nonzero(matrix) == np.sum(own > 0):
        raise NoMemory(
            "All the learned weights between neurons are 0, so every state would be a fixed point "
            f"and nothing could be recalled. {advice}"
        )


@dataclass(frozen=True)
class Rule:
    """Everything that `learn`, `coevolve` and `capacity` need to know about one rule.

    Attributes
    ----------
    name : str
        The value of the `rule` option.
    update : callable or None
        Gives the weights after one update, from (A, x, y, mixed, rate). The increments of all the
        patterns are taken at the same A, and summed. Crosstalk acts on the increments, so a rule
        without them takes none.
    limit : callable or None
        Gives the weights and thresholds that `learn` returns, to which any updates converge. It is
        None if the limit depends on the initial weights.
    supervised : bool
        Whether the rule can learn targets that differ from the patterns.
    needs_self_weights : callable
        Says which self-weights `diagonal="auto"` keeps when the patterns are to be fixed points.
    check_start : callable
        Raises a `ValueError` for weights from which the updates cannot start.
    hebbian : bool
        Whether the limit is Hebb's matrix times T, so that its theory of capacity applies.
    """

    name: str
    update: Callable[[Floats, Floats, Floats, Floats, float], Floats] | None
    limit: Callable[[Training], Learned] | None
    supervised: bool = True
    needs_self_weights: Callable[[Pairs], Bits | bool] = lambda pairs: False
    check_start: Callable[[Floats], None] = lambda weights: None
    hebbian: bool = False

    def check_targets(self, pairs: Pairs) -> None:
        """Refuse targets that the rule would ignore."""
        if not (self.supervised or pairs.associative):
            others = ", ".join(rule.name for rule in RULES if rule.supervised)
            raise ValueError(
                f"The {self.name} rule is unsupervised, so it cannot learn targets or sequences. "
                f"These rules can: {others}."
            )

    def check_crosstalk(self, crosstalk: Crosstalk) -> None:
        """Refuse crosstalk that the rule would ignore."""
        if self.update is None and crosstalk.error != 0:
            others = ", ".join(rule.name for rule in RULES if rule.update and rule.limit)
            raise ValueError(
                f"Crosstalk is not defined for the {self.name} rule. These rules take it: {others}."
            )

    def self_weights(self, pairs: Pairs, diagonal: Diagonal) -> Bits:
        """Which neurons keep their self-weight under the `diagonal` option."""
        size = pairs.inputs.shape[1]
        if one_of("diagonal", diagonal, ("auto", "keep", "zero")) != "auto":
            return np.full(size, diagonal == "keep")
        return np.full(size, not pairs.associative or self.needs_self_weights(pairs))


def _clamped_update(A: Floats, x: Floats, y: Floats, mixed: Floats, rate: float) -> Floats:
    return np.asarray((1 - rate * len(x)) * A + np.dot(rate * y.T, mixed))


def _clamped_limit(training: Training) -> Learned:
    """Y X'T / P."""
    pairs, count = training.pairs, len(training.pairs.inputs)
    match integer_terms(training.crosstalk, pairs.inputs):
        case [(unit, mixed)] if 2 * count * max(mixed.max(), -mixed.min()) <= MOST_MULTIPLES:
            targets = pairs.inputs if pairs.associative else pairs.targets
            weights = whole_products(targets, mixed, count / unit, training.deadline)
            return Learned(training.connections.cut(weights), denominator=count / unit)
    return Learned(tie_safe_weights(pairs.targets.T / count, training))


def _delta_update(A: Floats, x: Floats, y: Floats, mixed: Floats, rate: float) -> Floats:
    # A linear output is about sqrt(N) in size, so every rule that uses one divides the rate by N.
    updated: Floats = np.dot(rate / len(A) * (y.T - A.dot(x.T)), mixed)
    updated += A
    return updated


def _delta_limit(training: Training) -> Learned:
    """Y G^-1 X'T, which is a least-squares fit if dependent patterns have conflicting targets."""
    pairs, crosstalk = training.pairs, training.crosstalk
    within, dual = _crosstalk_in_span(pairs, crosstalk), pairs.span.left / pairs.span.values
    if crosstalk.size > FEW_NEURONS and len(within) == len(dual):  # P right sides instead of N
        coefficients = pairs.targets.T @ (dual @ np.linalg.solve(within, dual.T))
    else:
        coefficients = np.linalg.solve(within.T, dual.T @ pairs.targets).T @ dual.T
    return Learned(tie_safe_weights(coefficients, training))


def _independent_neurons(pairs: Pairs) -> Bits:
    """The neurons whose values in the patterns are no linear function of the others' values.

    The delta rule stores such a neuron's values through its self-weight alone. Without that
    weight, its input would be 0 in every pattern.
    """
    axes = pairs.span.axes
    return np.asarray(np.vecdot(axes.T, axes.T) > 1 - rounding(axes.shape[1]))


def _subspace_update(A: Floats, x: Floats, y: Floats, mixed: Floats, rate: float) -> Floats:
    """The hidden rows move as W += W x r', with r = rate (T x - A x), so A = W'W needs no W."""
    outputs = x @ A
    residuals = rate / len(A) * (mixed - outputs)
    half = (outputs.T + residuals.T @ (outputs @ x.T) / 2) @ residuals
    return np.asarray(A + (half + half.T))


def _subspace_limit(training: Training) -> Learned:
    """T X G^-1 X'T."""
    pairs, crosstalk = training.pairs, training.crosstalk
    within, (left, values, axes) = _crosstalk_in_span(pairs, crosstalk), pairs.span
    if not crosstalk.symmetric:
        from scipy.linalg import solve_continuous_lyapunov

        # W keeps rotating, but W'W converges. G is replaced by the K that has G'K + KG = 2 G'G.
        drift = values[:, None] ** 2 * within.T / crosstalk.norm
        within = np.asarray(solve_continuous_lyapunov(drift.T, 2 * within @ drift), np.float64)
    coefficients = np.linalg.solve(within, crosstalk.apply(axes)).T @ (left / values).T
    return Learned(tie_safe_weights(coefficients, training))


def _check_subspace_start(weights: Floats) -> None:
    _check_not_zero(weights)
    noise = rounding(len(weights)) * 1e3  # learned weights are rounded to keep their ties
    if not (
        is_symmetric(weights, noise)
        and np.linalg.eigvalsh(weights)[0] >= -noise * np.abs(weights).sum(axis=1).max()
    ):
        raise ValueError(
            "The subspace rule needs weights of the form W'W: symmetric and positive "
            "semidefinite. Start from `W.T @ W` for a small random W with a row for each pattern."
        )


def _oja_update(A: Floats, x: Floats, y: Floats, mixed: Floats, rate: float) -> Floats:
    outputs, step = A @ x.T, rate / len(A)
    decay = 1 - step * np.vecdot(outputs, outputs)
    return np.asarray(A * decay[:, None] + step * outputs @ mixed)


def _check_not_zero(weights: Floats) -> None:
    if not weights.any():
        raise ValueError("This rule never leaves zero weights. Start from random weights.")


def _crosstalk_in_span(pairs: Pairs, crosstalk: Crosstalk) -> Floats:
    """T' in the axes that span the patterns, for the rules that project onto that span."""
    _, values, axes = pairs.span
    if pairs.associative and len(axes) == crosstalk.size:
        raise NoMemory(
            f"These {len(pairs.inputs)} patterns span all states of the {len(axes)} neurons, so "
            "this rule cannot tell them from any other state. Store fewer patterns than there "
            "are neurons."
        )
    within = crosstalk.apply(axes) @ axes.T
    floor = rounding(crosstalk.size) * crosstalk.norm
    if crosstalk.symmetric:
        # No eigenvalue within the span is below the least of T itself.
        least = crosstalk.eigenvalues[-1]
        slowest = least if least > floor else np.linalg.eigvalsh(within)[0]
    else:
        slowest = np.linalg.eigvals(within * values**2).real.min() / values[-1] ** 2
    if slowest <= floor:
        raise NoMemory(
            f"Under {crosstalk!r} this rule does not converge for these patterns, since X'TX is "
            "not positive definite. Compensate the crosstalk, lower it, or use the clamped rule."
        )
    return within


RULES = (
    Rule("clamped", _clamped_update, _clamped_limit, hebbian=True),
    Rule("delta", _delta_update, _delta_limit, needs_self_weights=_independent_neurons),
    Rule(
        "subspace",
        _subspace_update,
        _subspace_limit,
        supervised=False,
        needs_self_weights=lambda pairs: True,
        check_start=_check_subspace_start,
    ),
    Rule(
        "oja",
        _oja_update,
        limit=None,
        supervised=False,
        needs_self_weights=lambda pairs: True,
        check_start=_check_not_zero,
    ),
    Rule("covariance", update=None, limit=direct_rules.covariance, supervised=False),
    Rule("storkey", update=None, limit=direct_rules.storkey, supervised=False),
    Rule("max-stability", update=None, limit=direct_rules.max_stability),
)


def find_rule(name: str) -> Rule:
    """The rule that the `rule` option names."""
    by_name = {rule.name: rule for rule in RULES}
    return by_name[one_of("rule", name, by_name)]
