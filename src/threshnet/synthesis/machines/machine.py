"""A network that applies maps, and the states that it visits."""

from typing import NamedTuple

import numpy as np

from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.bits import hash_keys, pack
from threshnet.runtime.memory import require_memory
from threshnet.solvers.rounding import without_ties
from threshnet.synthesis.cube import digits_of, first_equal, spins
from threshnet.synthesis.design import assert_verified, network_of


class Machine(NamedTuple):
    """A network that applies map k while its input nodes have the values `input_values[k]`.

    Attributes
    ----------
    weights
        A row for each node but the inputs. The columns are those nodes, the inputs and the bias.
    starts
        One state for each element, without the inputs.
    steps
        The number of updates that one map takes.
    """

    weights: Integers
    input_values: Spins
    starts: Spins
    steps: int = 1

    @property
    def size(self) -> int:
        """The number of nodes, including the inputs."""
        return int(self.weights.shape[1]) - 1

    def all_weights(self) -> Integers:
        """The weights without ties, and with a row by which each input keeps its value."""
        holding = np.eye(self.size, self.size + 1, dtype=np.int64)[len(self.weights) :]
        return without_ties(np.vstack([self.weights, holding]), biased=True)

    def visited(self, table: Integers) -> tuple[Spins, Integers]:
        """All states that the starts lead to, the starts first, and each state's element.

        This is also the exact check, since a wrong step would give some state two elements.
        """
        form, width = network_of(self.all_weights()).form, len(self.weights)
        known: dict[bytes, int] = {}
        states, elements, found = self.starts > 0, np.arange(table.shape[1]), []
        while len(states):
            fresh, keys = [], hash_keys(pack(states))
            for row, (key, element) in enumerate(zip(keys, elements.tolist(), strict=True)):
                if key not in known:
                    fresh.append(row)
                assert_verified(known.setdefault(key, element) == element)
            if len(fresh) * len(table) > 1000:
                needed = (len(known) + len(fresh) * len(table)) * (200 + 10 * self.size)
                require_memory(needed, "Listing the states that stand for elements")
            found.append((spins(states[fresh]), elements[fresh]))
            before = beside_inputs(found[-1][0], self.input_values)
            states = form.step(before > 0, self.steps)[:, :width]
            elements = table[:, elements[fresh]].ravel()
        return np.vstack([part[0] for part in found]), np.concatenate([part[1] for part in found])


def beside_inputs(states: Spins, input_values: Spins) -> Spins:
    """Every state beside the inputs of map 0, then beside those of map 1, and so on."""
    return np.hstack([np.tile(states, (len(input_values), 1)), input_values.repeat(len(states), 0)])


def side_by_side(parts: list[tuple[Machine, Integers]]) -> Machine:
    """Run machines together. Each comes with its own number for every element.

    Inputs that are equal or opposite for all maps become one input.
    """
    values = np.hstack([machine.input_values for machine, _ in parts])
    shared, places = np.unique(first_equal(values.T, self_dual=True), return_inverse=True)
    signs = values[0] * values[0, shared[places]]
    merging = np.eye(len(shared), dtype=np.int64)[places] * signs[:, None]
    count, node, column = sum(len(machine.weights) for machine, _ in parts), 0, 0
    weights = np.zeros((count, count + len(shared) + 1), np.int64)
    for machine, _ in parts:
        width, inputs = len(machine.weights), machine.input_values.shape[1]
        own = slice(node, node + width)
        weights[own, own], weights[own, -1] = machine.weights[:, :width], machine.weights[:, -1]
        weights[own, count:-1] = machine.weights[:, width:-1] @ merging[column : column + inputs]
        node, column = node + width, column + inputs
    starts = np.hstack([machine.starts[numbers] for machine, numbers in parts])
    return Machine(weights, values[:, shared], starts)


def in_binary(count: int) -> Spins:
    """The numbers from 0 to `count - 1`, as states."""
    return digits_of(np.arange(count))


def distinct_maps(table: Integers) -> tuple[Integers, Integers]:
    """The different maps in the order of first mention, and each given map's number among them."""
    firsts: dict[bytes, int] = {}
    numbers = np.array([firsts.setdefault(row.tobytes(), len(firsts)) for row in table])
    return table[np.unique(numbers, return_index=True)[1]], numbers
