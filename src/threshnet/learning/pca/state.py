"""All that an `OjaPCA` has learned, and how its settings start a stream."""

import numbers
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from threshnet.learning.arrays import finite_array
from threshnet.learning.crosstalk import as_crosstalk
from threshnet.learning.pca.components import Components, attracting_components, online_components
from threshnet.learning.pca.samples import Rows, float_type
from threshnet.learning.pca.scatter import Scatter
from threshnet.learning.pca.sketch import Sketch
from threshnet.learning.pca.streams import Problem, Stream, Summary
from threshnet.runtime.checks import whole_number
from threshnet.runtime.memory import require_memory

if TYPE_CHECKING:
    from threshnet.learning.pca.estimator import OjaPCA
    from threshnet.learning.pca.online import OnlineWeights

_FIXED = "n_components", "crosstalk", "center", "compensate", "forgetting_factor", "record_every"
_BYTES_A_WEIGHT = 64  # at least, for the copies that a block works on
_SMALLEST = 1e-140  # the variance of smaller samples underflows


@dataclass(frozen=True, eq=False)
class State:
    """What has been learned. It is replaced at once, so that a failed call changes nothing."""

    settings: dict[str, Any]
    stream: Stream
    online: "OnlineWeights | None"

    @classmethod
    def empty(cls, pca: "OjaPCA", rows: Rows) -> "State":
        """Check the estimator's settings, for a stream of such rows."""
        problem, online = _problem(pca, rows), None
        if pca.learning_rate is not None:
            online = _online_weights(problem, pca.initial_weights, pca.record_every)
        elif pca.initial_weights is not None or pca.record_every is not None:
            raise ValueError("`initial_weights` and `record_every` need a `learning_rate`.")
        elif problem.crosstalk.symmetric and problem.n_components > problem.crosstalk.inertia[0]:
            raise ValueError(
                f"n_components={problem.n_components}, but {problem.crosstalk!r} has only "
                f"{problem.crosstalk.inertia[0]} positive eigenvalues, so no more can be learned. "
                "Ask for fewer, or compensate."
            )
        stream = Stream(Scatter.empty(problem) if Scatter.suits(problem) else Sketch.empty(problem))
        return cls({name: getattr(pca, name) for name in _FIXED}, stream, online)

    def after(self, pca: "OjaPCA", rows: Rows) -> "State":
        """The state after more rows. Of the settings, only the size of the rate may change."""
        rate, online = pca.learning_rate, self.online
        changed = [
            name
            for name, value in self.settings.items()
            if (now := getattr(pca, name)) is not value and not np.array_equal(now, value)
        ]
        if changed or (rate is None) != (online is None):
            name = changed[0] if changed else "learning_rate"
            raise ValueError(f"`{name}` has changed since the stream began. Call `fit` to restart.")
        stream = self.stream.after(rows)
        if online is not None and rate is not None:
            online = online.after(rows, rate, stream.summary.problem)
        return replace(self, stream=stream, online=online)

    @cached_property
    def summary(self) -> Summary:
        return self.stream.flushed()

    @cached_property
    def components(self) -> Components:
        if self.online:
            return online_components(self.online.weights, self.summary)
        return attracting_components(self.summary)

    def require_every_component(self, rows: Rows) -> None:
        """Refuse a result that lacks some of the variance of `rows`, which are the whole stream."""
        found, summary = self.components, self.summary
        learned = np.count_nonzero(found.weights.any(axis=1))
        if self.online is None and learned < len(found.weights):
            raise ValueError(
                f"n_components={len(found.weights)}, but only {learned} can be learned from these "
                f"{summary.seen} sample(s): the crosstalk leaves no further direction with a real "
                "and positive eigenvalue. Ask for fewer components, or compensate."
            )
        faint = not found.variance.all() and found.total_variance < _SMALLEST**2 * len(found.mean)
        if faint and 0 < (largest := max(float(rows.max()), -float(rows.min()))) < _SMALLEST:
            raise ValueError(
                f"X reaches only {largest:.3g}, so its variance would count as 0. Scale it up."
            )


def _problem(pca: "OjaPCA", rows: Rows) -> Problem:
    size, factor = rows.shape[1], pca.forgetting_factor
    n_components = whole_number("n_components", pca.n_components, least=1)
    crosstalk = as_crosstalk(pca.crosstalk, size).compensated(pca.compensate)
    if n_components > size:
        raise ValueError(f"n_components={n_components}, but there are only {size} feature(s).")
    if isinstance(factor, bool) or not (isinstance(factor, numbers.Real) and 0 < factor <= 1):
        raise ValueError(
            f"`forgetting_factor` must be above 0 and at most 1, got {factor!r}. To remember about "
            "n samples, pass 1 - 1 / n. To forget nothing, pass 1."
        )
    if not isinstance(pca.whiten, bool | np.bool_):
        raise ValueError(f"`whiten` must be True or False, got {pca.whiten!r}.")
    require_memory(_BYTES_A_WEIGHT * n_components * size, f"Learning {n_components:,} components")
    seed = int(check_random_state(pca.random_state).randint(2**31 - 1))
    return Problem(n_components, crosstalk, bool(pca.center), float_type(rows), seed, float(factor))


def _online_weights(
    problem: Problem, initial: ArrayLike | None, every: int | None
) -> "OnlineWeights":
    from threshnet.learning.pca.online import OnlineWeights  # only this rule needs Numba

    shape = problem.n_components, problem.crosstalk.size
    if initial is None:
        weights = np.linalg.qr(np.random.default_rng(problem.seed).normal(size=shape).T).Q.T
    else:
        weights = np.atleast_2d(finite_array("initial_weights", initial))
    if weights.shape != shape:
        raise ValueError(f"`initial_weights` must have shape {shape}, got {weights.shape}.")
    interval = 0 if every is None else whole_number("record_every", every, least=1)
    return OnlineWeights.starting_at(weights.copy(), interval)
