"""Random networks by size, symmetry, dilution or in-degree, and weight law."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.network import Network
from threshnet.network.weights import WeightsLike
from threshnet.runtime.arrays import Bits, Floats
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
_LARGEST_ARRAY = 256  # with an in-degree, a network of more nodes gets a sparse matrix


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
        """Check the settings, and refuse those that contradict each other."""
        size = whole_number("size", size, least=1)
        symmetry = fraction("symmetry", symmetry, least=-1)
        dilution = fraction("dilution", dilution)
        if in_degree is not None:
            in_degree, most = whole_number("in_degree", in_degree, least=1), size - (not self_loops)
            if in_degree > most:
                raise ValueError(f"At size {size}, `in_degree` is at most {most}; got {in_degree}.")
            if symmetry or dilution:
                raise ValueError(
                    "With an `in_degree` the nodes pick their inputs independently, so `symmetry` "
                    "and `dilution` must be 0. For a sparse network with symmetry, use `dilution`."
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
        if self.symmetry and self.law == "gaussian":
            weights = self._correlated_gaussian(rng, weights)
        else:
            if self.dilution:
                weights *= rng.random(shape) >= self.dilution
            if self.symmetry:  # a sum would change the law, but copying some pairs does not
                copies = weights.T if self.symmetry > 0 else -weights.T
                weights = np.where(self._shared_pairs(rng), copies, weights)
        if not self.self_loops:
            weights.flat[:: self.size + 1] = 0
        return weights

    def _correlated_gaussian(self, rng: np.random.Generator, independent: Floats) -> Floats:
        """Make each pair of weights jointly Gaussian, and then dilute them."""
        # A pair loses its correlation if only one of its weights is kept. The values make up for
        # that by a stronger correlation, which is still at most 1.
        both_kept = abs(self.symmetry) + (1 - abs(self.symmetry)) * (1 - self.dilution)
        correlation = self.symmetry / both_kept
        mixed = correlation * independent.T + math.sqrt(1 - correlation**2) * independent
        weights = np.where(np.tri(self.size, k=-1, dtype=np.bool_), mixed, independent)
        if self.dilution:
            kept = rng.random(weights.shape) >= self.dilution
            weights *= np.where(self._shared_pairs(rng), kept.T, kept)
        return weights

    def _shared_pairs(self, rng: np.random.Generator) -> Bits:
        """Choose a share |symmetry| of the entries below the diagonal."""
        chosen = rng.random((self.size, self.size)) < abs(self.symmetry)
        return np.tril(chosen, k=-1)

    def _by_rows(self, rng: np.random.Generator, in_degree: int) -> WeightsLike:
        require_memory(128 * self.size * in_degree, "A network of this size and in-degree")
        nodes, choices = np.arange(self.size)[:, None], self.size - (not self.self_loops)
        # Floyd's algorithm chooses without repeats, here in all rows at once.
        sources = np.empty((self.size, in_degree), np.int64)
        for column, newest in enumerate(range(choices - in_degree, choices)):
            picks = rng.integers(newest + 1, size=self.size)
            taken = (sources[:, :column] == picks[:, None]).any(axis=1)
            sources[:, column] = np.where(taken, newest, picks)
        if not self.self_loops:
            sources += sources >= nodes
        values = LAWS[self.law].draw(rng, sources.shape)
        if self.size <= _LARGEST_ARRAY:
            weights = np.zeros((self.size, self.size), values.dtype)
            weights[nodes, sources] = values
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
        The number of nodes.
    symmetry
        The correlation of the weights W_ij and W_ji, from -1 to 1. Under the Gaussian law, the two
        are jointly Gaussian, and a share |symmetry| of the pairs are diluted together. Under the
        other laws, that share of the pairs are exact copies, negated if `symmetry` is below 0.
    dilution
        The chance that a weight is zero.
    in_degree
        Give every node exactly this many inputs. `symmetry` and `dilution` must then be 0.
    law
        The distribution of a weight: standard "gaussian", "uniform" from -1 to 1, or "sign" for
        -1 and +1.
    self_loops
        Whether the diagonal is drawn too. By default it is zero.
    seed
        The seed of the random numbers. The same seed gives the same network.
    **conventions
        Further arguments of `Network`, such as `coding`, `tie` and `thresholds`.

    Examples
    --------
    >>> weights = random_network(5, symmetry=-1).weights
    >>> bool((weights == -weights.T).all())
    True
    """
    recipe = Recipe.checked(size, symmetry, dilution, in_degree, law, self_loops)
    return Network(recipe.weights(whole_number("seed", seed)), **conventions)
