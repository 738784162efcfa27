"""Networks whose input nodes select one of several maps of a finite set.

In general an element needs more than one state. With one state each, the sets of elements after
which a node turns on would be nested from map to map, which two different permutations rule out. An
element therefore has a state for each map that can lead to it, as in Minsky's construction.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.network import Network, to_text
from threshnet.network.states import States
from threshnet.results import Evidence, Result
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.synthesis.cube import bits_for, first_equal, numbered_states, spins
from threshnet.synthesis.design import (
    DEFAULT_TIMEOUT,
    assert_verified,
    designed_fields,
    network_of,
    optimality,
)
from threshnet.synthesis.hidden.fewest import fewest
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.transition_graph import Solution, TransitionGraph

if TYPE_CHECKING:
    import pandas as pd

_TRIES = 8


@dataclass(frozen=True, eq=False, repr=False)
class Automaton(Result):
    """A network in which one step applies the map that its held input nodes select.

    Attributes
    ----------
    network : Network
        The network, in spins. Its input nodes come last.
    inputs : tuple of str
        The input nodes. They select a map by its number in binary, with the lowest digit first.
    maps : array
        `maps[k, v]` is the element to which map k sends element v.
    states : array
        The states that stand for elements, as rows, without the input nodes.
    elements : array
        The element that each of `states` stands for.
    proven_optimal : bool
        Whether it is proved that no network with fewer nodes applies these maps.
    """

    network: Network
    inputs: tuple[str, ...]
    maps: Integers
    states: States
    elements: Integers
    proven_optimal: bool

    @property
    def evidence(self) -> Evidence:
        """It is "exact" if the size is proved least, and else "partial". The maps are checked."""
        return "exact" if self.proven_optimal else "partial"

    def select(self, number: int) -> Network:
        """The network with its inputs held so that each step applies one map.

        Parameters
        ----------
        number
            The map's position in `maps`, from 0.
        """
        if number not in range(len(self.maps)):
            raise ValueError(f"The maps are numbered 0 to {len(self.maps) - 1}, got {number!r}.")
        return self.network.hold({name: number >> k & 1 for k, name in enumerate(self.inputs)})

    def encode(self, element: int) -> States:
        """A state that stands for an element, with the input nodes off.

        Parameters
        ----------
        element
            The element's number, from 0.
        """
        if not (rows := np.flatnonzero(self.elements == element)).size:
            raise ValueError(f"The elements are 0 to {self.maps.shape[1] - 1}, got {element!r}.")
        return np.append(self.states[rows[0]], np.full(len(self.inputs), -1))

    def decode(self, state: ArrayLike) -> int:
        """The element that a state stands for.

        Parameters
        ----------
        state
            One state of the network, including the input nodes.
        """
        if (given := self.network.bits(state)).ndim != 1:
            raise ValueError(f"Expected one state, got shape {given.shape}.")
        bits = given[: self.states.shape[1]]
        if not (rows := np.flatnonzero(((self.states > 0) == bits).all(axis=1))).size:
            raise ValueError(f"The state {to_text(bits)[0]} stands for no element.")
        return int(self.elements[rows[0]])

    def summary(self) -> str:
        count, size = self.maps.shape
        return (
            f"Applies any of {count} maps of {size} elements, as its inputs select.\n"
            f"Network: {self.network.describe()}; inputs: {', '.join(self.inputs) or 'none'}\n"
            f"Goal: fewest nodes ({optimality(self.proven_optimal)})"
        )

    def to_frame(self) -> "pd.DataFrame":
        """Each state that stands for an element, as text and without the inputs."""
        import pandas as pd

        return pd.DataFrame({"element": self.elements, "state": to_text(self.states)})

    def _data(self) -> dict[str, Any]:
        return designed_fields(self.network) | {
            "inputs": self.inputs,
            "maps": self.maps,
            "states": to_text(self.states),
            "elements": self.elements,
            "proven_optimal": self.proven_optimal,
        }


def embed_maps(maps: Iterable[ArrayLike], *, timeout: float | None = DEFAULT_TIMEOUT) -> Automaton:
    """Build a small network in which held input nodes select one of several maps.

    Parameters
    ----------
    maps
        Each map lists where it sends the elements 0, 1, 2, ... It need not be a permutation.
    timeout
        The seconds to spend on finding a smaller network, or None for no limit. A construction
        always gives a first network.

    Examples
    --------
    >>> machine = embed_maps([[1, 2, 0], [0, 0, 0]])  # count to three, or reset
    >>> machine.decode(machine.select(0).step(machine.encode(1)))
    2
    """
    from threshnet.synthesis.hidden.sat_search import is_tractable, search_by_sat

    def attempt(count: int, share: Deadline) -> Solution | None:
        if is_tractable(graph, count):
            return search_by_sat(graph, count, share, classes=elements)
        # Each map has its own block of nodes, in which the elements have random codes.
        own = np.arange(count) * len(table) // count == arrivals[:, None]
        for _ in range(_TRIES):
            codes = spins(own & (random.random(own.shape) < 0.5))
            if (elements[first_equal(codes)] == elements).all():
                weights = Problem.of(graph.with_hidden(codes)).solve(share)
                if not isinstance(weights, InfeasiblePart):
                    return Solution(codes, weights)
        return None

    deadline, table, random = Deadline(timeout), _checked(maps), np.random.default_rng(0)
    graph, arrivals, elements = _graph(table)
    least = max(1, bits_for(table.shape[1]))
    (codes, weights), _ = fewest(attempt, least, _one_for_each_row(graph), deadline)
    names = [f"x{k}" for k in range(codes.shape[1])]
    inputs = tuple(f"input{k}" for k in range(bits_for(len(table))))
    network, extended = network_of(weights, names=(*names, *inputs)), graph.with_hidden(codes)
    assert_verified(
        np.array_equal(network.form.step(extended.inputs[:, :-1] > 0), extended.outputs > 0)
    )
    # The search omits networks with more states for each element, so only counting gives a proof.
    proven = network.size == least + bits_for(len(np.unique(table, axis=0)))
    return Automaton(network, inputs, table, codes.astype(np.int64), elements, proven)


def _checked(maps: Iterable[ArrayLike]) -> Integers:
    rows = [np.asarray(row) for row in maps]
    if not rows:
        raise ValueError("`maps` must list at least one map.")
    for number, row in enumerate(rows):
        size = rows[0].size
        if row.shape != (size,) or row.dtype.kind not in "iu" or not size:
            raise ValueError(
                f"Every map lists a whole number for each element, and map 0 has {size}. "
                f"Map {number} is {row.tolist()}."
            )
        if (bad := row[(row < 0) | (row >= size)]).size:
            raise ValueError(f"The elements are 0 to {size - 1}, but map {number} has {bad[0]}.")
    return np.array(rows, np.int64)


def _graph(table: Integers) -> tuple[TransitionGraph, Integers, Integers]:
    """The transitions, without any nodes yet, and each row's map and element."""
    count = len(table)
    reached = np.zeros(table.shape, bool)
    reached[np.arange(count)[:, None], table] = True
    reached[0] |= ~reached.any(axis=0)  # an element that no map leads to still needs a state
    arrivals, elements = np.nonzero(reached)
    require_memory(32 * count * len(elements) ** 2, f"A network with {len(elements)} nodes")
    row_of = np.cumsum(reached).reshape(table.shape) - 1
    chosen, sources = np.divmod(np.arange(count * len(elements)), len(elements))
    targets = row_of[chosen, table[chosen, elements[sources]]]
    blank, input_values = (
        np.empty((len(elements), 0), np.int8),
        numbered_states(chosen, bits_for(count)),
    )
    return (
        TransitionGraph(blank, sources, targets, self_dual=False, input_values=input_values),
        arrivals,
        elements,
    )


def _one_for_each_row(graph: TransitionGraph) -> Solution:
    """Give each row a node. It turns on if its map is selected and a row before it is on."""
    count, input_values = len(graph.states), graph.outputs
    weights = np.eye(
        count + input_values.shape[1], count + input_values.shape[1] + 1, dtype=np.int64
    )
    weights[:count] = 0
    weights[graph.targets, graph.sources] = 1
    weights[graph.targets, count:-1] = 2 * input_values
    weights[:count, -1] = weights[:count, :count].sum(axis=1) - 2 * input_values.shape[1] - 1
    return Solution(spins(np.eye(count)), weights)
