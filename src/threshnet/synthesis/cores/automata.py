"""Networks whose input nodes select one of several maps of a finite set."""

import reprlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.network import Network, to_text
from threshnet.network.names import listed
from threshnet.network.states import States
from threshnet.results import Evidence, Result, counted
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.design import (
    DEFAULT_TIMEOUT,
    assert_verified,
    designed_fields,
    network_of,
    optimality,
)
from threshnet.synthesis.machines.machine import distinct_maps, in_binary
from threshnet.synthesis.machines.refitting import with_input_values

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Automaton(Result):
    """A network that applies the map that its held input nodes select.

    Attributes
    ----------
    network : Network
        The network, in spins. Its input nodes come last.
    inputs : tuple of str
        The names of the input nodes.
    maps : array
        `maps[k, v]` is the element to which map k sends element v.
    states : array
        The states that stand for elements, as rows, without the input nodes. They start with
        one state for each element in turn.
    elements : array
        The element that each of `states` stands for.
    proven_optimal : bool
        Whether it is proved that no network with fewer nodes applies these maps in as many steps,
        and with one state for each element if that was asked for.
    input_values : array
        For each map, the values of the input nodes that select it. They are its number in binary,
        with the lowest digit first, unless only other values gave so small a network.
    steps : int
        The number of steps that one map takes. It is 1, or it may be 2 with `one_state=True`.
    names : tuple
        The name of each element, if the maps were given as dictionaries, and else its number.
        `maps` and `elements` refer to elements by their positions here.
    """

    network: Network
    inputs: tuple[str, ...]
    maps: Integers
    states: States
    elements: Integers
    proven_optimal: bool
    input_values: States
    steps: int
    names: tuple[Hashable, ...]

    @property
    def evidence(self) -> Evidence:
        """It is "exact" if the size is proved least, and else "partial". The maps are checked."""
        return "exact" if self.proven_optimal else "partial"

    def select(self, number: int) -> Network:
        """The network with its inputs held so that it applies one map every `steps` steps.

        Parameters
        ----------
        number
            The map's position in `maps`, from 0.
        """
        if number not in range(len(self.maps)):
            raise ValueError(f"The maps are numbered 0 to {len(self.maps) - 1}, got {number!r}.")
        return self.network.hold(dict(zip(self.inputs, self.input_values[number] > 0, strict=True)))

    def encode(self, element: Hashable) -> States:
        """A state that stands for an element, with the input nodes off.

        Parameters
        ----------
        element
            The element's name, which is its number unless the maps were dictionaries.
        """
        if element not in self.names:
            raise ValueError(f"The elements are {_listed(self.names)}; got {element!r}.")
        return np.append(self.states[self.names.index(element)], np.full(len(self.inputs), -1))

    def decode(self, state: ArrayLike) -> Any:
        """The name of the element that a state stands for.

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
        return self.names[self.elements[rows[0]]]

    def summary(self) -> str:
        count, size = self.maps.shape
        return (
            f"Applies any of {counted(count, 'map')} of {counted(size, 'element')} in "
            f"{counted(self.steps, 'step')}, as its inputs select. "
            f"The elements have {counted(len(self.states), 'state')}.\n"
            f"Network: {self.network.describe()}; inputs: {', '.join(self.inputs) or 'none'}\n"
            f"Goal: fewest nodes ({optimality(self.proven_optimal)})"
        )

    def to_frame(self) -> "pd.DataFrame":
        """Each state that stands for an element, as text and without the inputs."""
        import pandas as pd

        elements = [self.names[number] for number in self.elements.tolist()]
        return pd.DataFrame({"element": elements, "state": to_text(self.states)})

    def _data(self) -> dict[str, Any]:
        return designed_fields(self.network) | {
            "inputs": self.inputs,
            "maps": self.maps,
            "states": to_text(self.states),
            "elements": self.elements,
            "proven_optimal": self.proven_optimal,
            "input_values": self.input_values,
            "steps": self.steps,
            "element_names": [n if isinstance(n, int | np.integer) else str(n) for n in self.names],
        }


def embed_maps(
    maps: Iterable[ArrayLike | Mapping[Any, Any]],
    *,
    one_state: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Automaton:
    """Build a small network in which held input nodes select one of several maps.

    Parameters
    ----------
    maps
        Each map lists where it sends the elements 0, 1, 2, ... It need not be a permutation.
        For elements with names, each map is a dictionary from every element to its image.
    one_state
        Whether each element must have exactly one state. A map may then take two steps, as the
        result's `steps` says. For two different permutations, one step is provably too few.
    timeout
        The seconds to spend on finding a smaller network, or None for no limit. A construction
        always gives a first network.

    Examples
    --------
    >>> machine = embed_maps([[1, 2, 0], [0, 0, 0]])  # count to three, or reset
    >>> machine.decode(machine.select(0).step(machine.encode(1)))
    2
    >>> light = embed_maps([{"red": "green", "green": "amber", "amber": "red"}])
    >>> light.decode(light.network.step(light.encode("amber")))
    'red'
    """
    from threshnet.synthesis.machines.smallest import smallest

    deadline, (table, names) = Deadline(timeout), _checked(maps)
    distinct, numbers = distinct_maps(table)
    machine, least = smallest(distinct, deadline, one_state=bool(one_state))
    machine = with_input_values(machine, distinct, in_binary(len(distinct)), Fitter(deadline))
    machine = machine._replace(input_values=machine.input_values[numbers])
    if len(distinct) < len(table) <= 2 ** machine.input_values.shape[1]:
        machine = with_input_values(machine, table, in_binary(len(table)), Fitter(deadline))
    states, elements = machine.visited(table)
    assert_verified(not one_state or len(states) == table.shape[1])
    nodes = [f"x{k}" for k in range(states.shape[1])]
    inputs = tuple(f"input{k}" for k in range(machine.input_values.shape[1]))
    return Automaton(
        network_of(machine.all_weights(), names=(*nodes, *inputs)),
        inputs,
        table,
        states.astype(np.int64),
        elements,
        machine.size == least,
        machine.input_values.astype(np.int64),
        machine.steps,
        names,
    )


def _checked(maps: Iterable[Any]) -> tuple[Integers, tuple[Hashable, ...]]:
    """The maps as a table of numbers, and the names of the elements."""
    if hasattr(maps, "keys") or not isinstance(maps, Iterable) or not (given := list(maps)):
        raise ValueError("`maps` must be a list of at least one map, such as [[1, 2, 0]].")
    if not (named := [dict(row) for row in given if hasattr(row, "keys")]):
        return (table := _of_numbers(given)), tuple(range(table.shape[1]))
    if len(named) < len(given):
        raise ValueError("Either every map is a dictionary, or none is.")
    numbers = {name: number for number, name in enumerate(named[0])}
    for number, row in enumerate(named):
        for name in *row, *row.values():
            if not isinstance(name, Hashable) or name not in numbers:
                raise ValueError(f"Map {number} has {name!r}, but map 0 gives no image for it.")
        if missing := [name for name in numbers if name not in row]:
            raise ValueError(f"Map {number} gives no image for {_listed(missing)}.")
    return _of_numbers([[numbers[row[name]] for name in numbers] for row in named]), tuple(numbers)


def _listed(names: Iterable[Hashable]) -> str:
    return listed([repr(name) for name in names])


def _of_numbers(maps: list[ArrayLike]) -> Integers:
    rows = [np.asarray(row) for row in maps]
    for number, row in enumerate(rows):
        size = rows[0].size
        if row.shape != (size,) or row.dtype.kind not in "iu" or not size:
            raise ValueError(
                f"Every map lists a whole number for each element, and map 0 has {size}. "
                f"Map {number} is {reprlib.repr(row.tolist())}. For names, use dictionaries."
            )
        if (bad := row[(row < 0) | (row >= size)]).size:
            raise ValueError(f"The elements are 0 to {size - 1}, but map {number} has {bad[0]}.")
    return np.array(rows, np.int64)
