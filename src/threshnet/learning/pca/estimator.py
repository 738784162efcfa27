"""Streaming principal components, as a scikit-learn transformer."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from threshnet.learning.arrays import finite_array
from threshnet.learning.crosstalk import Compensation, CrosstalkLike, as_crosstalk
from threshnet.learning.pca.components import Components, attracting_weights, with_statistics
from threshnet.learning.pca.samples import (
    Rows,
    as_rows,
    as_table,
    blocks,
    float_type,
    sum_of_squares,
)
from threshnet.learning.pca.scatter import Scatter
from threshnet.learning.pca.sketch import Sketch
from threshnet.learning.pca.streams import Problem, Stream, Summary
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import whole_number

if TYPE_CHECKING:
    from threshnet.learning.pca.online import OnlineWeights, Rate


@dataclass(frozen=True, eq=False)
class _State:
    """All that has been learned. It is replaced at once, so a failed call changes nothing."""

    settings: dict[str, Any]
    stream: Stream
    online: "OnlineWeights | None"

    @cached_property
    def summary(self) -> Summary:
        return self.stream.flushed()

    @cached_property
    def components(self) -> Components:
        weights = self.online.weights if self.online else attracting_weights(self.summary)
        return with_statistics(weights, self.summary)


class OjaPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Principal components in one pass over a stream, by Oja's rule, with or without crosstalk.

    By default it needs no learning rate. The result does not depend on the data's scale, or on
    how the stream is cut into calls of `partial_fit`. Memory-mapped and sparse input is read a
    block at a time.

    With up to 256 features, or up to six for each component, it keeps the whole second moment and
    finds the rule's fixed point exactly. With more features it takes one step of the rule for each
    block of rows. The components and their variances are then estimates.

    Parameters
    ----------
    n_components : int
        The number of components to learn.
    crosstalk : Crosstalk, matrix or float
        The crosstalk T. A number is the error rate of a chain. With crosstalk, the components are
        eigenvectors of TC, which are neither orthogonal nor of unit length.
    center : bool
        Whether to subtract the running mean from the samples.
    compensate : bool, Crosstalk, matrix or float
        True undoes the crosstalk exactly, by feeding T^-1 x to the Hebbian term. Pass an estimate
        of the crosstalk to undo that instead.
    learning_rate : float, callable or None
        If it is given, the weights follow w += rate V (Tx - Vw) sample by sample. A callable is
        given the sample's number, counting from 1. The weights converge only if the rate decays.
    initial_weights : (n_components, n_features) array_like or None
        The first weights, if there is a `learning_rate`. By default they are random orthonormal
        rows.
    record_every : int or None
        The number of samples between the records in `trajectory_`. It needs a `learning_rate`.
    random_state : int, RandomState or None
        The seed for the random initial directions.

    Attributes
    ----------
    components_ : (n_components, n_features) ndarray
        The weights. Without a `learning_rate`, the largest entry of each row is positive.
    explained_variance_ : (n_components,) ndarray
        The variance of each score.
    explained_variance_ratio_ : (n_components,) ndarray
        The share of the total variance that each score adds to the reconstruction.
    mean_ : (n_features,) ndarray
        The mean of the samples, or 0 without `center`.
    trajectory_ : (records, n_components, n_features) ndarray
        Row i holds the weights after i * `record_every` samples.
    n_components_ : int
        The number of components.
    n_samples_seen_ : int
        The number of samples that have been read.
    n_features_in_ : int
        The number of features in each sample.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100_000, 3)) * [1, 5, 2]
    >>> OjaPCA(2).fit(X).explained_variance_.round()
    array([25.,  4.])
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        crosstalk: CrosstalkLike = 0.0,
        center: bool = True,
        compensate: Compensation = False,
        learning_rate: "Rate | None" = None,
        initial_weights: ArrayLike | None = None,
        record_every: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_components = n_components
        self.crosstalk = crosstalk
        self.center = center
        self.compensate = compensate
        self.learning_rate = learning_rate
        self.initial_weights = initial_weights
        self.record_every = record_every
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Start afresh, and learn the components in one pass over the samples.

        Parameters
        ----------
        X : (samples, n_features) array_like or sparse matrix
            The samples, one in each row.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        """
        with self._unchanged_on_error():
            rows = self._rows(X, reset=True)
            self._state = self._learned(self._start(rows), rows)
            self._require_every_component()
        return self

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Continue to learn from more samples. A call that fails changes nothing.

        A component that the samples so far do not determine is 0, as are its scores and variance.

        Parameters
        ----------
        X : (samples, n_features) array_like or sparse matrix
            The samples, one in each row. A single sample may be given as a vector.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        """
        first = not self.__sklearn_is_fitted__()
        with self._unchanged_on_error():
            rows = self._rows(as_table(X), first)
            self._state = self._learned(self._start(rows) if first else self._state, rows)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """Compute the scores, `(X - mean_) @ components_.T`.

        Parameters
        ----------
        X : (samples, n_features) array_like or sparse matrix
            The samples, one in each row.
        """
        weights, mean = self._components.weights, self._components.mean
        rows = self._rows(X, reset=False)
        dtype = float_type(rows)
        scores = np.empty((rows.shape[0], len(weights)), dtype)
        # To keep sparse rows sparse, their mean is subtracted from the scores instead.
        origin = mean.astype(dtype) if isinstance(rows, np.ndarray) else 0
        offset, columns = weights @ (mean - origin), np.ascontiguousarray(weights.T, dtype)
        for place, block in blocks(rows):
            shifted = block - origin if isinstance(block, np.ndarray) else block.astype(np.float64)
            sum_of_squares(shifted)  # refuses what is not finite
            scores[place] = shifted @ columns - offset
        return scores

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """Reconstruct samples from their scores, by least squares.

        Parameters
        ----------
        X : (samples, n_components) array_like
            The scores, as `transform` gives them.
        """
        mixing, mean = self._components.mixing, self._components.mean
        scores = check_array(X, dtype=[np.float64, np.float32])
        if scores.shape[1] != len(mixing):
            raise ValueError(f"Expected rows of {len(mixing)} scores, got shape {scores.shape}.")
        rows: NDArray[Any] = scores @ mixing.astype(scores.dtype)
        rows += mean.astype(scores.dtype)
        return rows

    @property
    def components_(self) -> NDArray[Any]:
        return self._in_input_type(self._components.weights)

    @property
    def explained_variance_(self) -> NDArray[Any]:
        return self._in_input_type(self._components.variance)

    @property
    def explained_variance_ratio_(self) -> NDArray[Any]:
        return self._in_input_type(self._components.ratio)

    @property
    def mean_(self) -> NDArray[Any]:
        return self._in_input_type(self._fitted.summary.mean)

    @property
    def n_components_(self) -> int:
        return self._fitted.stream.summary.problem.n_components

    @property
    def n_samples_seen_(self) -> int:
        return self._fitted.stream.summary.seen + self._fitted.stream.waiting_rows

    @property
    def trajectory_(self) -> NDArray[Any]:
        online = self._fitted.online
        if online is None or not online.every:
            raise AttributeError("A trajectory needs `learning_rate` and `record_every`.")
        return self._in_input_type(np.concatenate(online.records))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _fitted(self) -> _State:
        check_is_fitted(self)
        return self._state

    @property
    def _components(self) -> Components:
        return self._fitted.components

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _in_input_type(self, values: Floats) -> NDArray[Any]:
        """Copy values into the type of the samples, or into float64 if they do not fit."""
        limits, largest = np.finfo(self._state.stream.summary.problem.dtype), np.abs(values).max()
        fits = not largest or limits.tiny <= largest <= limits.max
        return values.astype(limits.dtype if fits else np.float64)

    @contextlib.contextmanager
    def _unchanged_on_error(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _rows(self, X: Any, reset: bool) -> Rows:
        """Check the shape and the feature names. The values are checked as they are read."""
        plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind == "f"
        unnamed = not (reset or hasattr(self, "feature_names_in_"))
        # For a single row, scikit-learn's checks would cost many times the learning.
        if not (plain and unnamed and X.shape[1] == self.n_features_in_):
            X = validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
        return as_rows(X)

    def _settings(self) -> dict[str, Any]:
        names = "n_components", "crosstalk", "center", "compensate", "record_every"
        return {name: getattr(self, name) for name in names}

    def _start(self, rows: Rows) -> _State:
        size = rows.shape[1]
        n_components = whole_number("n_components", self.n_components, least=1)
        crosstalk = as_crosstalk(self.crosstalk, size).compensated(self.compensate)
        if n_components > size:
            raise ValueError(f"n_components={n_components}, but there are only {size} feature(s).")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        problem = Problem(n_components, crosstalk, bool(self.center), float_type(rows), seed)
        stream = Stream(Scatter.empty(problem) if Scatter.suits(problem) else Sketch.empty(problem))
        if self.learning_rate is not None:
            return _State(self._settings(), stream, self._online_weights(problem))
        if self.initial_weights is not None or self.record_every is not None:
            raise ValueError("`initial_weights` and `record_every` need a `learning_rate`.")
        if crosstalk.symmetric and n_components > crosstalk.inertia[0]:
            raise ValueError(
                f"n_components={n_components}, but {crosstalk!r} has only {crosstalk.inertia[0]} "
                "positive eigenvalues, so no more can be learned. Ask for fewer, or compensate."
            )
        return _State(self._settings(), stream, None)

    def _online_weights(self, problem: Problem) -> "OnlineWeights":
        from threshnet.learning.pca.online import OnlineWeights  # only this rule needs Numba

        shape = problem.n_components, problem.crosstalk.size
        if self.initial_weights is None:
            weights = np.linalg.qr(np.random.default_rng(problem.seed).normal(size=shape).T).Q.T
        else:
            weights = np.atleast_2d(finite_array("initial_weights", self.initial_weights))
        if weights.shape != shape:
            raise ValueError(f"`initial_weights` must have shape {shape}, got {weights.shape}.")
        every = self.record_every
        interval = 0 if every is None else whole_number("record_every", every, least=1)
        return OnlineWeights.starting_at(weights.copy(), interval)

    def _learned(self, state: _State, rows: Rows) -> _State:
        rate, online = self.learning_rate, state.online
        changed = [
            name
            for name, value in self._settings().items()
            if value is not state.settings[name] and not np.array_equal(value, state.settings[name])
        ]
        if changed or (rate is None) != (online is None):
            name = changed[0] if changed else "learning_rate"
            raise ValueError(f"`{name}` has changed since the stream began. Call `fit` to restart.")
        stream = state.stream.after(rows)
        if online is not None and rate is not None:
            online = online.after(rows, rate, stream.summary.problem)
        return replace(state, stream=stream, online=online)

    def _require_every_component(self) -> None:
        learned = np.count_nonzero(self._components.weights.any(axis=1))
        if self.learning_rate is None and learned < self.n_components_:
            raise ValueError(
                f"n_components={self.n_components_}, but only {learned} can be learned from these "
                f"{self.n_samples_seen_} sample(s): the data have no further direction of variance "
                "(below 1e-145, values count as 0), or the crosstalk leaves none with a real and "
                "positive eigenvalue. Ask for fewer components, or give more samples."
            )
