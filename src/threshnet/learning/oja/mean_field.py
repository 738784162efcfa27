"""The average of Oja's rule with crosstalk, solved in closed form."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.learning.arrays import finite_array, length, rounding
from threshnet.learning.crosstalk import Crosstalk, CrosstalkLike, as_crosstalk
from threshnet.learning.oja.equilibria import Equilibria, of_indefinite, of_modes
from threshnet.learning.oja.modes import Modes, Moment
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import positive_number, whole_number
from threshnet.runtime.memory import require_memory


@dataclass(frozen=True, eq=False)
class Limit:
    """Where the weights go from one start.

    Attributes
    ----------
    outcome : {"equilibrium", "kernel", "zero", "unbounded"}
        An equilibrium with mu > 0, a point of ker C, decay like t^(-1/2), or growth like sqrt(t).
    mu : float
        The limit of w.Cw.
    weights : ndarray or None
        The limit of w, or None if it is unbounded.
    growth : ndarray or None
        If it is unbounded, the limit of w / sqrt(t).
    """

    outcome: Literal["equilibrium", "kernel", "zero", "unbounded"]
    mu: float
    weights: Floats | None
    growth: Floats | None = None


class MeanField:
    """The flow dw/dt = TCw - (w.Cw) w, which Oja's rule with crosstalk follows on average.

    Parameters
    ----------
    C : (n, n) array_like
        The inputs' second moment. `equilibria`, `velocity` and `jacobian` take any symmetric
        matrix; the rest needs a positive semidefinite one.
    crosstalk : Crosstalk, matrix or float
        A symmetric T. A number is the error rate of a chain.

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
        """The flow for C = X'X / len(X), which is not formed if there are more inputs than rows.

        With `center`, the mean row is subtracted first. The rule itself does not centre.
        """
        return cls(Moment.of_samples(X, center), crosstalk)

    def __repr__(self) -> str:
        return f"MeanField(<C of rank {len(self._moment.values)}>, {self.crosstalk!r})"

    @cached_property
    def equilibria(self) -> Equilibria:
        """Every equilibrium: families by descending `.mu`, and ker C as `.kernel`."""
        if self._moment.positive_semidefinite:
            return of_modes(self._moment, self._modes)
        return of_indefinite(self._moment, self.crosstalk)

    @property
    def eigenvalues(self) -> NDArray[Any]:
        """All n eigenvalues of TC, descending."""
        return self.equilibria.kernel.jacobian_eigenvalues

    @property
    def principal_axes(self) -> Floats:
        """The true principal component of C as a unit row, or orthonormal rows if several tie."""
        self._require_moment()
        return self._moment.principal_axes()

    @property
    def max_step(self) -> float | None:
        """The step below which `iterate` is stable at the top family, or None if there is none.

        A distant start needs a smaller step.
        """
        mu = self._modes.mu
        return float(2 / max(2 * mu[0], mu[0] - mu[-1])) if (mu > 0).any() else None

    def velocity(self, w: ArrayLike) -> Floats:
        """dw/dt at one point, or at each of an array of points whose last axis has length n."""
        points = self._points("w", w, many=True)
        drive = self._drive(points)
        return np.asarray(
            self.crosstalk.apply(drive) - np.vecdot(points, drive)[..., None] * points
        )

    def jacobian(self, w: ArrayLike) -> Floats:
        """The derivative of `velocity` at a point, as an (n, n) matrix."""
        point = self._points("w", w)
        drive = self._drive(point)
        linear = self._moment.apply(self.crosstalk.matrix)
        return np.asarray(linear - point @ drive * np.eye(self.size) - 2 * np.outer(point, drive))

    def trajectory(self, w0: ArrayLike, times: ArrayLike) -> Floats:
        """The exact weights at each of `times`, as rows. No time is too large."""
        t = finite_array("times", times)[..., None]
        if (t < 0).any():
            raise ValueError(f"`times` must not be negative, got {t.min()}.")
        start, unit = self._start(w0)
        mu, amplitudes, directions = self._modes.excited_by(start)
        # Everything is divided by exp(fastest t), so that no exponent is positive.
        fastest = mu.max(initial=0)
        with np.errstate(over="ignore"):
            fading = np.exp(-fastest * t)
            shares = amplitudes * np.exp((np.maximum(mu, 0) - fastest) * t)
            spreads = shares * np.sqrt(2) * np.sqrt(_saturation(2 * mu, t))
            terms = np.concatenate([fading * unit, spreads], axis=-1)
            norm = np.hypot.reduce(terms, axis=-1, keepdims=True)
            root = np.sqrt(_saturation(mu, t))  # in two halves, lest a partial product overflow
            return np.asarray(fading * start / norm + shares * root / norm * root @ directions)

    def limit(self, w0: ArrayLike) -> Limit:
        """Where the flow goes from `w0`. A start exactly on a basin's boundary goes to a saddle."""
        start, unit = self._start(w0)
        mu, amplitudes, directions = self._modes.excited_by(start)
        if (mu > 0).any():
            return Limit("equilibrium", float(mu[0]), directions[0] / np.sqrt(mu[0]))
        if (mu == 0).any():
            if directions[0].any():
                return Limit("unbounded", 0.0, None, directions[0] / np.sqrt(2))
            return Limit("zero", 0.0, np.zeros(self.size))
        norm = length(np.append(amplitudes / np.sqrt(-mu), unit))
        return Limit("kernel", 0.0, (start - amplitudes / mu @ directions) / norm)

    def iterate(self, w0: ArrayLike, step: float, steps: int) -> Floats:
        """The start and `steps` iterates of w += step * dw/dt, as rows. The paper's step is 1."""
        step, steps = positive_number("step", step), whole_number("steps", steps)
        bound = self.max_step
        require_memory(8 * (steps + 1) * self.size, f"A path of {steps} steps")
        path = np.empty((steps + 1, self.size))
        path[0] = w = self._points("w0", w0)
        factor = self._moment.factor
        blurred = self.crosstalk.apply(factor)
        with np.errstate(over="ignore", invalid="ignore"):
            for done in range(1, steps + 1):
                z = factor @ w
                path[done] = w = w + step * (z @ blurred - z @ z * w)
        if not np.isfinite(w).all():
            hint = f" It must be below {bound:.6g}, and less from a distant start." if bound else ""
            raise ValueError(f"The iteration diverged with step={step}; use a smaller step.{hint}")
        return path

    def angle(self) -> float:
        """Degrees between the attracting weights and the true principal component of C.

        If either is not unique, it is the largest angle from the former to the latter's space.
        """
        return self._angle(self._modes, self.crosstalk)

    def angles(self, errors: ArrayLike) -> Floats:
        """`angle` at each of several error rates, for this kind of crosstalk."""
        self._require_moment()
        rates = finite_array("errors", errors)
        kinds = map(self.crosstalk.with_error, rates.ravel().tolist())
        angles = [self._angle(Modes(self._moment, kind), kind) for kind in kinds]
        return np.reshape(angles, rates.shape)

    def estimate_error(self, w: ArrayLike) -> float:
        """The error rate at which learned weights `w` come nearest to rest, by least squares.

        Only the kind of this flow's crosstalk is used, not its error rate. The length of `w`
        matters, so do not normalise it. Noise in `w` can put the estimate outside [0, 1].
        """
        self._require_moment()
        point = self._points("w", w)
        drive = self._drive(point)
        slope = self.crosstalk.with_error(1).apply(drive) - drive
        size = length(slope)
        if size <= rounding(self.size) * self._moment.norm * length(point):
            raise ValueError(
                "These weights move alike at every error rate, so they say nothing about it. "
                "They lie in ker C, or Cw is a vector that this kind of crosstalk leaves alone."
            )
        return float(slope / size @ (point @ drive * point - drive) / size)

    @cached_property
    def _modes(self) -> Modes:
        self._require_moment()
        return Modes(self._moment, self.crosstalk)

    def _require_moment(self) -> None:
        if not self._moment.positive_semidefinite:
            raise ValueError(
                "This needs C to be a second moment (positive semidefinite), but it has the "
                f"eigenvalue {self._moment.values[-1]:.6g}. Only `equilibria` takes such a C. If "
                "it comes from rounded figures, use MeanField.from_samples."
            )

    def _points(self, name: str, w: ArrayLike, *, many: bool = False) -> Floats:
        points = finite_array(name, w)
        if points.shape[-1:] != (self.size,) or (points.ndim > 1 and not many):
            raise ValueError(f"`{name}` must hold {self.size} weights, got shape {points.shape}.")
        return points

    def _drive(self, points: Floats) -> Floats:
        """C w, for weights at which the cubic term fits a float."""
        largest = float(np.abs(points).max(initial=0))
        if largest * self.size * np.cbrt(self._moment.norm) > 1e100:
            raise ValueError(f"dw/dt overflows at weights of {largest:.3g}. Use smaller ones.")
        return self._moment.apply(points)

    def _start(self, w0: ArrayLike) -> tuple[Floats, float]:
        """The pair (w0, 1), scaled alike so that neither overflows nor underflows."""
        start = self._points("w0", w0)
        unit = 2.0 ** -(int(np.frexp(np.abs(start).max())[1]) // 2)
        return start * unit, unit

    def _angle(self, modes: Modes, crosstalk: Crosstalk) -> float:
        if not (modes.mu > 0).any():
            raise ValueError(
                f"Nothing is learned under {crosstalk!r}, since TC has no positive eigenvalue, so "
                "there is no angle. Use a smaller error rate."
            )
        learned, axes = np.linalg.qr(modes.top().T).Q.T, self._moment.principal_axes()
        inside = learned @ axes.T
        sine = np.linalg.norm(learned - inside @ axes, 2)
        cosine = np.linalg.svdvals(inside)[-1] if len(learned) <= len(axes) else 0.0
        return float(np.degrees(np.arctan2(sine, cosine)))


def _saturation(mu: Floats, t: Floats) -> Floats:
    """(1 - exp(-|mu| t)) / |mu|, which is t at mu = 0."""
    rate = np.abs(mu)
    return np.where(rate > 0, -np.expm1(-rate * t) / np.where(rate > 0, rate, 1), t)
