"""Streaming principal components, as a scikit-learn transformer."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from threshnet.learning.crosstalk import Compensation, CrosstalkLike
from threshnet.learning.pca.components import Components
from threshnet.learning.pca.samples import Rows, as_rows, as_table
from threshnet.learning.pca.state import State
from threshnet.runtime.arrays import Floats

if TYPE_CHECKING:
    from threshnet.learning.pca.online import Rate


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
        The number of components, up to the number of features. Those beyond the rank of the
        samples are orthonormal, orthogonal to the samples, and have a variance of 0.
    whiten : bool
        Whether `transform` scales each score to a variance of 1, and `inverse_transform` scales it
        back. The score of a component without variance is then 0.
    forgetting_factor : float
        The factor, above 0 and at most 1, by which each new sample shrinks the weight of all
        earlier ones. The mean, the components and their variances then describe about the last
        1 / (1 - factor) samples. With a `learning_rate`, that rate sets how fast the components
        forget.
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
        whiten: bool = False,
        forgetting_factor: float = 1.0,
        crosstalk: CrosstalkLike = 0.0,
        center: bool = True,
        compensate: Compensation = False,
        learning_rate: "Rate | None" = None,
        initial_weights: ArrayLike | None = None,
        record_every: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.forgetting_factor = forgetting_factor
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
            self._state = State.empty(self, rows).after(self, rows)
            self._state.require_every_component(rows)
        return self

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Continue to learn from more samples. A call that fails changes nothing.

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
            self._state = (State.empty(self, rows) if first else self._state).after(self, rows)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """Compute the scores, `(X - mean_) @ components_.T`, and whiten them if that is asked for.

        Parameters
        ----------
        X : (samples, n_features) array_like or sparse matrix
            The samples, one in each row.
        """
        return self._components.scores(self._rows(X, reset=False), whiten=self.whiten)

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        """Reconstruct samples from their scores, by least squares.

        Parameters
        ----------
        X : (samples, n_components) array_like
            The scores, as `transform` gives them.
        """
        found, scores = self._components, check_array(X, dtype=[np.float64, np.float32])
        if scores.shape[1] != (count := len(found.weights)):
            raise ValueError(f"Expected rows of {count} scores, got shape {scores.shape}.")
        return found.reconstruction(scores, whiten=self.whiten)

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
    def _fitted(self) -> State:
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
