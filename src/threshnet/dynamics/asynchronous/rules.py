"""A network's rules over the values 0 and 1, and the rules that remain within a subcube."""

import functools
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.network.integer_form import IntegerForm
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import inlined, kernel

Values: TypeAlias = NDArray[np.int8]
"""A state or a subcube, or one in each row: 0, 1 or `FREE` for each node, as `Subcube.values`."""

_TRIES = 256  # steps to spend on showing that an input never matters


class Rules(NamedTuple):
    """Threshold rows: row i is on if `bias[i]` plus the weights of its active sources is above 0.

    The nodes come first and the gates after them, as in `IntegerForm`. There is no schedule.

    Attributes
    ----------
    starts, sources, weights
        Row i has the entries from `starts[i]` up to `starts[i + 1]`, the heaviest first.
    bias
        One for each row.
    gate_starts
        Node i has the gates from row `gate_starts[i]` up to row `gate_starts[i + 1]`.
    owners
        For each row, the node whose rule it belongs to.
    reader_starts, readers, reader_weights
        The same entries by source: the rows that read each row.
    """

    starts: Integers
    sources: NDArray[np.uint32]
    weights: Integers
    bias: Integers
    gate_starts: Integers
    owners: Integers
    reader_starts: Integers
    readers: NDArray[np.uint32]
    reader_weights: Integers

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.gate_starts) - 1

    @property
    def key(self) -> tuple[bytes, ...]:
        """A dictionary key that is the same for equal rules."""
        return tuple(array.tobytes() for array in self[:5])

    def whole_space(self) -> Values:
        """The subcube in which every node is free."""
        return np.full(self.size, FREE, np.int8)

    def restricted(self, subcube: Values, nodes: Integers | None = None) -> "Rules":
        """The rules of some nodes within a subcube, without inputs that no longer matter.

        Node k of the result is `nodes[k]`. By default these are the free nodes. They must include
        every free node that they read.
        """
        kept = (subcube == FREE).nonzero()[0] if nodes is None else nodes
        return _linked(*_restrict(self, subcube, kept))


@functools.lru_cache(maxsize=4)
def rules_of(form: IntegerForm) -> Rules:
    """The rules of a network's integer form. A held node has a constant rule."""
    order = np.lexsort((-np.abs(form.weights), form.targets))
    totals = np.concatenate(([0], form.weights.cumsum()))[form.indptr]  # wrapping does no harm
    # With spins s = 2x - 1 the field is odd, so it can be halved.
    bias = (form.bias - (totals[1:] - totals[:-1]) + 1) // 2
    sources = form.sources[order].astype(np.uint32)
    return _linked(form.indptr, sources, form.weights[order], bias, form.gate_starts)


def _linked(
    starts: Integers,
    sources: NDArray[np.uint32],
    weights: Integers,
    bias: Integers,
    gate_starts: Integers,
) -> Rules:
    links = _link(starts, sources, weights, gate_starts)
    return Rules(starts, sources, weights, bias, gate_starts, *links)


@inlined
def bounded(rules: Rules, row: int, values: Values) -> int:
    """A row's value if the values of its sources decide it, and otherwise `FREE`."""
    least = greatest = rules.bias[row]
    for entry in range(np.uint64(rules.starts[row]), np.uint64(rules.starts[row + 1])):
        weight, value = rules.weights[entry], values[rules.sources[entry]]
        least += min(weight, 0) if value == FREE else weight * value
        greatest += max(weight, 0) if value == FREE else weight * value
    return 1 if least > 0 else 0 if greatest <= 0 else FREE


@inlined
def evaluate(rules: Rules, node: int, values: Values) -> int:
    """A node's next value, found gate by gate. `values` has room for the gates after the nodes.

    On a state this is exact. On a subcube it may be `FREE` although the whole rule is constant.
    """
    first, count = rules.gate_starts[node], rules.gate_starts[node + 1] - rules.gate_starts[node]
    for row in range(first, first + count):
        values[row] = bounded(rules, row, values)
    return bounded(rules, node, values)


@kernel(interpretable=True)
def _link(
    starts: Integers, sources: NDArray[np.uint32], weights: Integers, gate_starts: Integers
) -> tuple[Integers, Integers, NDArray[np.uint32], Integers]:
    """The last four fields of `Rules`."""
    rows = len(starts) - 1
    owners, places = np.empty(rows, np.int64), np.empty(rows + 1, np.int64)
    readers, reader_weights = np.empty(len(sources), np.uint32), np.empty(len(sources), np.int64)
    for node in range(len(gate_starts) - 1):
        owners[node] = node
        for gate in range(gate_starts[node], gate_starts[node + 1]):
            owners[gate] = node
    for row in range(rows + 1):
        places[row] = 0
    for source in sources:
        places[source] += 1
    for row in range(rows):
        places[row + 1] += places[row]
    for row in range(rows - 1, -1, -1):
        for entry in range(starts[row], starts[row + 1]):
            places[sources[entry]] -= 1
            place = places[sources[entry]]
            readers[place], reader_weights[place] = row, weights[entry]
    return owners, places, readers, reader_weights


@kernel(interpretable=True)
def _restrict(
    rules: Rules, subcube: Values, nodes: Integers
) -> tuple[Integers, NDArray[np.uint32], Integers, Integers, Integers]:
    """The first five fields of the restricted `Rules`."""
    rows, size = len(rules.bias), len(nodes)
    values, scratch = np.empty(rows, np.int8), np.empty(2 * rows + 2, np.int64)
    # For each old row, its new number and how many free inputs it keeps; for each new, the old.
    numbers, lengths = np.empty(rows, np.int64), np.empty(rows, np.int64)
    old_rows, gate_starts = np.empty(rows, np.int64), np.empty(size + 1, np.int64)
    for row in range(rows):
        values[row], lengths[row] = subcube[row] if row < len(subcube) else FREE, -1

    count, entries = size, 0
    for number, node in enumerate(nodes):
        first, last = rules.gate_starts[node], rules.gate_starts[node + 1]
        for gate in range(first, last):
            values[gate] = bounded(rules, gate, values)
        for place in range(last, first - 1, -1):  # the node's row, then its gates backwards
            row = node if place == last else place
            if place == last or lengths[row] == 0:
                lengths[row] = left = _inputs_that_matter(rules, row, values, scratch)
                entries += left
                for source in rules.sources[rules.starts[row] : rules.starts[row + 1]]:
                    if left and values[source] == FREE:
                        left -= 1
                        if source >= len(subcube):
                            lengths[source] = 0  # this gate is needed
        numbers[node], old_rows[number], gate_starts[number] = number, node, count
        for gate in range(first, last):
            if lengths[gate] >= 0:
                numbers[gate], old_rows[count] = count, gate
                count += 1
    gate_starts[size] = count

    starts, bias = np.empty(count + 1, np.int64), np.empty(count, np.int64)
    sources, weights = np.empty(entries, np.uint32), np.empty(entries, np.int64)
    starts[0] = end = 0
    for number in range(count):
        row = old_rows[number]
        starts[number + 1], bias[number] = end + lengths[row], rules.bias[row]
        for entry in range(rules.starts[row], rules.starts[row + 1]):
            source, weight = rules.sources[entry], rules.weights[entry]
            if values[source] == FREE and end < starts[number + 1]:
                sources[end], weights[end] = numbers[source], weight
                end += 1
            elif values[source] == 1:
                bias[number] += weight
    return starts, sources, weights, bias, gate_starts


@inlined
def _inputs_that_matter(rules: Rules, row: int, values: Values, scratch: Integers) -> int:
    """How many of a row's free inputs to keep. The lighter ones can never change its value."""
    totals, taken = scratch[: len(scratch) // 2], scratch[len(scratch) // 2 :]
    totals[0], count, shortfall = 0, 0, -rules.bias[row]
    for entry in range(rules.starts[row], rules.starts[row + 1]):
        weight, value = rules.weights[entry], values[rules.sources[entry]]
        shortfall -= min(weight, 0) if value == FREE else weight * value
        if value == FREE:
            totals[count + 1] = totals[count] + abs(weight)
            count += 1
    if not 0 <= shortfall < totals[count]:
        return 0

    # The lightest input matters if some of the others bring the row so near that it tips it.
    tries = _TRIES + 2 * count
    while True:
        lightest, left, position, depth = totals[count] - totals[count - 1], shortfall, 0, 0
        while True:
            tries -= 1
            if left < lightest or tries < 0:
                return count
            if left - (totals[count - 1] - totals[position]) < lightest:
                if totals[position + 1] - totals[position] <= left:
                    left -= totals[position + 1] - totals[position]
                    taken[depth] = position
                    depth += 1
            elif depth:
                depth -= 1
                position = taken[depth]
                left += totals[position + 1] - totals[position]
            else:
                break
            position += 1
        count -= 1
