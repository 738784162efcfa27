"""The mean field of Oja's rule with crosstalk: its average flow, solved in closed form."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.learning.arrays import finite_array, length, rounding
from threshnet.learning.crosstalk import Crosstalk, CrosstalkLike, as_crosstalk
from threshnet.learning.oja.equilibria import Equilibria, of_indefinite, of_modes
from threshnet.learning.oja.modes import Modes, Moment
from threshnet.learning.oja.solution import Limit, limit_from, weights_at
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import positive_number, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory

_STEPS_PER_CHECK = 64  # of the clock


class MeanField:
    """The flow dw/dt = TCw - (w.Cw) w, which Oja's rule with crosstalk follows on average.

    Parameters
    ----------
    C : (n, n) array_like
        The inputs' second moment, which is the mean of x x'. `equilibria`, `velocity` and
        `jacobian` accept any symmetric matrix. The other members need a positive semidefinite one.
    crosstalk : Crosstalk, matrix or float
        The crosstalk T, which must be symmetric. A number is the error rate of a chain.

    Attributes
    ----------
    size : int
        The number of inputs, n.
    crosstalk : Crosstalk
        The crosstalk T.

    Examples
    --------
    >>> flow = MeanField([[2, 0], [0, 1]], 0.5)
    >>> flow.equilibria
    mu = 1.18301: points, attracting
    mu = 0.316987: points, saddle
    ker C: dimension 0, repelling
    >>> flow.limit([1, 0]).weights.round(3)
    array([0.683, 0.5  ])
    >>> round(flow.angle())
    36
    """

    def __init__(self, C: ArrayLike | Moment, crosstalk: CrosstalkLike = 0.0) -> None:
        self._moment = C if isinstance(C, Moment) else Moment.of_matrix(C)
        self.size = self._moment.size
        self.crosstalk = as_crosstalk(crosstalk, self.size)
        if not self.crosstalk.symmetric:
            raise ValueError(
                "The mean field is solved for symmetric crosstalk only: with a non-symmetric T the "
                "weights can cycle for ever. To simulate that, use OjaPCA with a `learning_rate`."
            )

    @classmethod
    def from_samples(
        cls, X: ArrayLike, crosstalk: CrosstalkLike = 0.0, *, center: bool = True
    ) -> "MeanField":
        """Make the flow for C = X'X / len(X). With more inputs than samples, C is never formed.

        Parameters
        ----------
        X : (samples, n) array_like
            The samples, one in each row.
        crosstalk : Crosstalk, matrix or float
            The crosstalk T, which must be symmetric. A number is the error rate of a chain.
        center : bool
            Whether to subtract the mean sample first. Oja's rule itself does not do that.
        """
        return cls(Moment.of_samples(X, center), crosstalk)

    def __repr__(self) -> str:
        return f"MeanField(<C of rank {len(self._moment.values)}>, {self.crosstalk!r})"

    @cached_property
    def equilibria(self) -> Equilibria:
        """Every equilibrium: the families in descending order of `.mu`, and ker C as `.kernel`."""
        if self._moment.positive_semidefinite:
            return of_modes(self._moment, self._modes)
        return of_indefinite(self._moment, self.crosstalk)

    @property
    def eigenvalues(self) -> NDArray[Any]:
        """All n eigenvalues of TC, in descending order."""
        return self.equilibria.kernel.jacobian_eigenvalues

    @property
    def principal_axes(self) -> Floats:
        """The true principal component of C as a unit row, or orthonormal rows if several tie."""
        self._require_moment()
        return self._moment.principal_axes()

    @property
    def max_step(self) -> float | None:
        """The step size below which `iterate` is stable near the attracting equilibria.

        A distant start needs a smaller step. It is None if TC has no positive eigenvalue.
        """
        mu = self._modes.mu
        return float(2 / max(2 * mu[0], mu[0] - mu[-1])) if (mu > 0).any() else None

    def velocity(self, w: ArrayLike) -> Floats:
        """Compute dw/dt.

        Parameters
        ----------
        w : (..., n) array_like
            One vector of weights, or an array of them.
        """
        points = self._points("w", w, many=True)
        correlation = self._correlation(points)
        return np.asarray(
            self.crosstalk.apply(correlation) - np.vecdot(points, correlation)[..., None] * points
        )

    def jacobian(self, w: ArrayLike) -> Floats:
        """Compute the derivative of `velocity`, as an (n, n) matrix.

        Parameters
        ----------
        w : (n,) array_like
            The weights at which to take the derivative.
        """
        point = self._points("w", w)
        correlation = self._correlation(point)
        matrix = np.dot(point[:, None], -2 * correlation[None])
        matrix += self._linear_part
        matrix.flat[:: self.size + 1] -= point @ correlation
        return np.asarray(matrix)

    def trajectory(self, w0: ArrayLike, times: ArrayLike) -> Floats:
        """Compute the weights at given times from the exact solution, with a row for each time.

        Parameters
        ----------
        w0 : (n,) array_like
            The initial weights.
        times : array_like
            The times, which must not be negative. They may be arbitrarily large.
        """
        t = finite_array("times", times)[..., None]
        if (t < 0).any():
            raise ValueError(f"`times` must not be negative, got {t.min()}.")
        return weights_at(t, self._modes, self._points("w0", w0))

    def limit(self, w0: ArrayLike) -> Limit:
        """Find where the weights go in the long run. From a basin's boundary they go to a saddle.

        Parameters
        ----------
        w0 : (n,) array_like
            The initial weights.
        """
        return limit_from(self._modes, self._points("w0", w0))

    def iterate(
        self, w0: ArrayLike, step: float, steps: int, *, timeout: float | None = None
    ) -> Floats:
        """Take discrete steps w += step * dw/dt, and return the start and every iterate as rows.

        Parameters
        ----------
        w0 : (n,) array_like
            The initial weights.
        step : float
            The step size. Botelho and Jamison use 1. See `max_step` for what is stable.
        steps : int
            The number of steps.
        timeout : float or None
            The seconds after which to raise `Undecided`. None sets no limit.
        """
        deadline = Deadline(timeout)
        step, steps = positive_number("step", step), whole_number("steps", steps)
        bound = self.max_step
        require_memory(8 * (steps + 1) * self.size, f"A path of {steps} steps")
        path = np.empty((steps + 1, self.size))
        path[0] = w = self._points("w0", w0)
        factor = self._moment.factor
        pull = step * self.crosstalk.apply(factor)
        with np.errstate(over="ignore", invalid="ignore"):
            for done in range(1, steps + 1):
                if done % _STEPS_PER_CHECK == 1:
                    deadline.check()
                z = factor.dot(w)  # for short vectors, `dot` has half the overhead of `@`
                w = np.add(z.dot(pull), w * (1 - step * z.dot(z)), path[done])
        if not np.isfinite(w).all():
            hint = f" It must be below {bound:.6g}, and less from a distant start." if bound else ""
            raise ValueError(f"The iteration diverged with step={step}; use a smaller step.{hint}")
        return path

    def angle(self) -> float:
        """The angle in degrees between the attracting weights and the principal component of C.

        If either is not unique, it is the largest angle from any attracting weights to the space of
        the principal components.
        """
        return self._angle(self._modes, self.crosstalk)

    def angles(self, errors: ArrayLike, *, timeout: float | None = None) -> Floats:
        """Compute `angle` at several error rates of this kind of crosstalk.

        Parameters
        ----------
        errors : array_like
            The error rates, each from 0 to 1.
        timeout : float or None
            The seconds after which to raise `Undecided`. None sets no limit.
        """
        self._require_moment()
        deadline, rates, angles = Deadline(timeout), finite_array("errors", errors), []
        for crosstalk in map(self.crosstalk.with_error, rates.ravel().tolist()):
            deadline.check()
            angles.append(self._angle(Modes(self._moment, crosstalk), crosstalk))
        return np.reshape(angles, rates.shape)

    def estimate_error(self, w: ArrayLike) -> float:
        """Estimate the error rate under which given weights were learned, by least squares.

        This uses the kind of this flow's crosstalk, but not its error rate. Noise in the weights
        can put the estimate outside [0, 1].

        Parameters
        ----------
        w : (n,) array_like
            The learned weights. Their length matters, so do not normalise them.
        """
        self._require_moment()
        point = self._points("w", w)
        correlation = self._correlation(point)
        slope = self.crosstalk.with_error(1).apply(correlation) - correlation
        size = length(slope)
        if size <= rounding(self.size) * self._moment.norm * length(point):
            raise ValueError(
                "These weights change alike at every error rate, so they say nothing about it. "
                "They lie in ker C, or Cw is a vector that this kind of crosstalk leaves alone."
            )
        return float(slope / size @ (point @ correlation * point - correlation) / size)

    @cached_property
    def _modes(self) -> Modes:
        self._require_moment()
        return Modes(self._moment, self.crosstalk)

    @cached_property
    def _linear_part(self) -> Floats:
        """TC."""
        return self._moment.apply(self.crosstalk.matrix)

    def _require_moment(self) -> None:
        if not self._moment.positive_semidefinite:
            raise ValueError(
                "This needs C to be a second moment (positive semidefinite), but it has the "
                f"eigenvalue {self._moment.values[-1]:.6g}. Only `equilibria` takes such a C. If "
                "C was rounded, use MeanField.from_samples."
            )

    def _points(self, name: str, w: ArrayLike, *, many: bool = False) -> Floats:
        points = finite_array(name, w)
        if points.shape[-1:] != (self.size,) or (points.ndim > 1 and not many):
            raise ValueError(f"`{name}` must hold {self.size} weights, got shape {points.shape}.")
        return points

    def _correlation(self, points: Floats) -> Floats:
        """C w, the mean product of input and output. Refuse weights at which dw/dt overflows."""
        largest = float(np.abs(points).max(initial=0))
        if largest * self.size * np.cbrt(self._moment.norm) > 1e100:
            raise ValueError(f"dw/dt overflows at weights of {largest:.3g}. Use smaller ones.")
        return self._moment.apply(points)

    def _angle(self, modes: Modes, crosstalk: Crosstalk) -> float:
        if not (modes.mu > 0).any():
            raise ValueError(
                f"Nothing is learned under {crosstalk!r}, since TC has no positive eigenvalue. So "
                "there is no angle. Use a smaller error rate."
            )
        learned, axes = np.linalg.qr(modes.top().T).Q.T, self._moment.principal_axes()
        inside = learned @ axes.T
        sine = np.linalg.norm(learned - inside @ axes, 2)
        cosine = np.linalg.svdvals(inside)[-1] if len(learned) <= len(axes) else 0.0
        return float(np.degrees(np.arctan2(sine, cosine)))
