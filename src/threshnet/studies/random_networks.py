"""Random networks by size, symmetry, dilution or in-degree, and weight law."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.network import Network
from threshnet.network.weights import WeightsLike
from threshnet.runtime.checks import fraction, one_of, whole_number
from threshnet.runtime.memory import require_memory

Law: TypeAlias = Literal["gaussian", "uniform", "sign"]


class _Distribution(NamedTuple):
    draw: Callable[[np.random.Generator, Any], NDArray[Any]]
    mean_magnitude: float


LAWS: dict[Law, _Distribution] = {
    "gaussian": _Distribution(
        lambda rng, shape: rng.standard_normal(shape), math.sqrt(2 / math.pi)
    ),
    "uniform": _Distribution(lambda rng, shape: rng.uniform(-1, 1, shape), 0.5),
    "sign": _Distribution(lambda rng, shape: 2 * rng.integers(2, size=shape) - 1, 1),
}
_LARGEST_ARRAY = 256  # with an in-degree, larger networks get a sparse matrix


class Recipe(NamedTuple):
    """The checked settings of `random_network`."""

    size: int
    symmetry: float
    dilution: float
    in_degree: int | None
    law: Law
    self_loops: bool

    @classmethod
    def checked(
        cls, size: Any, symmetry: Any, dilution: Any, in_degree: Any, law: Any, self_loops: Any
    ) -> "Recipe":
        """Refuse settings that make no sense."""
        size = whole_number("size", size, least=1)
        symmetry = fraction("symmetry", symmetry, least=-1)
        dilution = fraction("dilution", dilution)
        if in_degree is not None:
            in_degree, most = whole_number("in_degree", in_degree, least=1), size - (not self_loops)
            if in_degree > most:
                raise ValueError(f"At size {size}, `in_degree` is at most {most}; got {in_degree}.")
            if symmetry or dilution:
                raise ValueError(
                    "With an `in_degree` each neuron picks its inputs alone, so `symmetry` and "
                    "`dilution` must be 0. For a sparse network with symmetry, use `dilution`."
                )
        return cls(size, symmetry, dilution, in_degree, one_of("law", law, LAWS), bool(self_loops))

    def weights(self, seed: int) -> WeightsLike:
        """Draw the matrix."""
        rng = np.random.default_rng(seed)
        return self._by_pairs(rng) if self.in_degree is None else self._by_rows(rng, self.in_degree)

    def _by_pairs(self, rng: np.random.Generator) -> NDArray[Any]:
        require_memory(64 * self.size**2, "Without an `in_degree`, a network of this size")
        shape = self.size, self.size
        weights = LAWS[self.law].draw(rng, shape)
        if self.dilution:
            weights *= rng.random(shape) >= self.dilution
        if self.symmetry:
            below = np.tri(self.size, k=-1, dtype=np.bool_)
            if self.law == "gaussian" and not self.dilution:
                mixed = self.symmetry * weights.T + math.sqrt(1 - self.symmetry**2) * weights
            else:  # a sum would change the law, but copying some of the pairs does not
                below &= rng.random(shape) < abs(self.symmetry)
                mixed = weights.T if self.symmetry > 0 else -weights.T
            weights = np.where(below, mixed, weights)
        if not self.self_loops:
            weights.flat[:: self.size + 1] = 0
        return weights

    def _by_rows(self, rng: np.random.Generator, in_degree: int) -> WeightsLike:
        require_memory(128 * self.size * in_degree, "A network of this size and in-degree")
        neurons, choices = np.arange(self.size)[:, None], self.size - (not self.self_loops)
        # Floyd's way to choose without repeats, in all rows at once.
        sources = np.empty((self.size, in_degree), np.int64)
        for column, newest in enumerate(range(choices - in_degree, choices)):
            picks = rng.integers(newest + 1, size=self.size)
            taken = (sources[:, :column] == picks[:, None]).any(axis=1)
            sources[:, column] = np.where(taken, newest, picks)
        if not self.self_loops:
            sources += sources >= neurons
        values = LAWS[self.law].draw(rng, sources.shape)
        if self.size <= _LARGEST_ARRAY:
            weights = np.zeros((self.size, self.size), values.dtype)
            weights[neurons, sources] = values
            return weights

        from scipy.sparse import csr_array

        indptr = np.arange(self.size + 1) * in_degree
        return csr_array((values.ravel(), sources.ravel(), indptr), shape=(self.size, self.size))


def random_network(
    size: int,
    *,
    symmetry: float = 0,
    dilution: float = 0,
    in_degree: int | None = None,
    law: Law = "gaussian",
    self_loops: bool = False,
    seed: int = 0,
    **conventions: Any,
) -> Network:
    """Draw a random network.

    Parameters
    ----------
    size
        The number of neurons.
    symmetry
        The correlation of W_ij and W_ji, from -1 to 1. Undiluted Gaussian pairs are jointly
        Gaussian. Otherwise that share of the pairs are exact copies, zeros included.
    dilution
        The chance that a weight is zero.
    in_degree
        Instead of those two: every neuron has exactly so many inputs.
    law
        Standard "gaussian", "uniform" from -1 to 1, or "sign" for -1 and +1.
    self_loops
        Whether the diagonal is drawn too, or is zero.
    seed
        One seed gives one network.
    **conventions
        For `Network`, such as `coding`, `tie` and `thresholds`.

    Examples
    --------
    >>> weights = random_network(5, symmetry=-1).weights
    >>> bool((weights == -weights.T).all())
    True
    """
    recipe = Recipe.checked(size, symmetry, dilution, in_degree, law, self_loops)
    return Network(recipe.weights(whole_number("seed", seed)), **conventions)
