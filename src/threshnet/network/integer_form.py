"""The exact form of a network, which is all that any engine reads."""

import functools
import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.network.states import Coding
from threshnet.network.stepping import Rows, Schedule, Stepper
from threshnet.network.weights import GivenRows
from threshnet.network.whole_rows import whole_rows
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.jit import kernel

Tie: TypeAlias = Literal["keep", "on", "off"]

_OFF, _UNBROKEN, _ON, _KEEP = -1, 0, 1, 2  # the first three are what a tie adds to the bias
_TIE_CODES: dict[Tie | None, int] = {"off": _OFF, None: _UNBROKEN, "on": _ON, "keep": _KEEP}
_ONE = np.uint64(1)
_NO_GATES = np.zeros(0, np.int64)
_LIMIT = 0.999 * 2.0**62  # on a row's absolute sum, which is added up in floating point


@dataclass(frozen=True, eq=False)
class IntegerForm:
    """Integer rows over spins s = -1 or +1: neuron i turns on if `row_i . s + bias[i] > 0`.

    Coding, threshold, tie rule and held neurons are folded in. That field is always odd, so it
    is never zero, and a row's absolute sum, bias included, is below 2^62. A constant neuron has
    an empty row and a bias of -1 or +1, and no row reads a held neuron.

    A rule that is no threshold function takes a few auxiliary gates, which are neurons but not
    nodes. Their rows follow those of the nodes, and their blocks precede their node's block, so
    that they are computed within the step. `step` and `orbit` take and give the nodes alone.

    The arrays are shared by everything that uses the network: do not write to them. (They are
    not marked read-only, because Numba would compile every kernel a second time for that.)

    Attributes
    ----------
    indptr, sources, weights
        The rows, compressed: row i has the non-zero `weights[indptr[i]:indptr[i + 1]]`, on the
        neurons in the same slice of `sources`, in ascending order.
    bias
        One for each neuron.
    block_of
        Each neuron's block in the schedule; all 0 for synchronous updates without gates.
    gate_owners
        For each gate, the node whose rule it belongs to, in ascending order.
    """

    indptr: Integers
    sources: NDArray[np.int32]
    weights: Integers
    bias: Integers
    block_of: Integers
    gate_owners: Integers = field(default_factory=lambda: _NO_GATES)

    @property
    def size(self) -> int:
        """The number of neurons: nodes and gates."""
        return len(self.bias)

    @property
    def gate_count(self) -> int:
        """The number of auxiliary gates."""
        return len(self.gate_owners)

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return self.size - self.gate_count

    @functools.cached_property
    def gate_starts(self) -> Integers:
        """Node i has the gates from row `gate_starts[i]` up to row `gate_starts[i + 1]`."""
        return self.node_count + self.gate_owners.searchsorted(np.arange(self.node_count + 1))

    def gates_of(self, node: int) -> range:
        """The rows of a node's gates. Each gate reads only nodes and the gates before it here.

        Parameters
        ----------
        node
            The node's position.
        """
        return range(self.gate_starts[node], self.gate_starts[node + 1])

    @property
    def expanded(self) -> "IntegerForm":
        """The same rows with the gates as nodes. Its attractors match these one for one."""
        return replace(self, gate_owners=_NO_GATES) if self.gate_count else self

    @property
    def targets(self) -> Integers:
        """The row of each weight."""
        return np.repeat(np.arange(self.size), np.diff(self.indptr))

    @property
    def rows(self) -> Rows:
        """`indptr`, `sources`, `weights` and `bias`, as kernels take them."""
        return self.indptr, self.sources, self.weights, self.bias

    @functools.cached_property
    def schedule(self) -> Schedule:
        """The neurons in the order of their blocks, and where each block ends among them."""
        return np.argsort(self.block_of, kind="stable"), np.cumsum(np.bincount(self.block_of))

    def row(self, neuron: int) -> tuple[NDArray[np.int32], Integers]:
        """The sources and the weights of one row.

        Parameters
        ----------
        neuron
            The position of a node or a gate.
        """
        entries = slice(self.indptr[neuron], self.indptr[neuron + 1])
        return self.sources[entries], self.weights[entries]

    def dense(self) -> Integers:
        """The rows as a new square matrix."""
        matrix = np.zeros((self.size, self.size), np.int64)
        matrix[self.targets, self.sources] = self.weights
        return matrix

    def step(self, states: Bits, times: int = 1) -> Bits:
        """Return the states that the given states lead to.

        Parameters
        ----------
        states
            Booleans of shape (batch, nodes).
        times
            How many steps to take.
        """
        return self._cut(self._stepper.step(self._padded(states), times))

    def orbit(self, state: Bits, length: int) -> Bits:
        """The states that follow one state.

        Parameters
        ----------
        state
            A boolean for each node.
        length
            How many states to return.
        """
        return self._cut(self._stepper.orbit(self._padded(state), length))

    def _padded(self, states: Bits) -> Bits:
        """With room for the gates, whose values do not matter: a step sets them first."""
        if not self.gate_count:
            return states
        return np.concatenate((states, np.zeros((*states.shape[:-1], self.gate_count), bool)), -1)

    def _cut(self, states: Bits) -> Bits:
        return np.ascontiguousarray(states[:, : self.node_count]) if self.gate_count else states

    @functools.cached_property
    def fingerprint(self) -> str:
        """A digest that differs between any two different forms, on every machine."""
        numbers = np.concatenate(([self.size], *self.rows, self.block_of, self.gate_owners))
        return hashlib.sha256(numbers.astype("<i8").data).hexdigest()

    @functools.cached_property
    def _stepper(self) -> Stepper:
        return Stepper(self.rows, self.schedule)

    def __reduce__(self) -> tuple[type["IntegerForm"], tuple[object, ...]]:
        return IntegerForm, (*self.rows, self.block_of, self.gate_owners)


def integer_form(
    rows: GivenRows,
    coding: Coding,
    tie: Tie | None,
    held: Mapping[int, bool],
    block_of: Integers,
    names: Sequence[str],
    gate_owners: Integers = _NO_GATES,
) -> IntegerForm:
    """Fold a network's conventions into its rows. With `tie=None` a tie stays a field of 0."""
    size = len(block_of)
    held_spins = np.zeros(size, np.int64)
    for neuron, on in held.items():
        held_spins[neuron] = 1 if on else -1

    room = len(rows.weights) + size  # `keep` may add a self-loop to each row
    indptr, bias = np.zeros(size + 1, np.int64), np.empty(size, np.int64)
    sources, weights = np.empty(room, np.int32), np.empty(room, np.int64)
    conventions = coding == "binary", _TIE_CODES[tie], bool(held), held_spins
    for first, strip in rows.strips():
        given = first, strip.indptr, strip.sources, *whole_rows(strip, names, first)
        misfit = _fold(*given, *conventions, indptr, sources, weights, bias)
        if misfit >= 0:
            raise ValueError(
                f"The whole-number weights of {names[misfit]!r} are too large: with the threshold "
                "and tie rule folded in, their absolute sum must stay below 2^62 (2^60 is always "
                "safe). Whole numbers are never rounded; scale them down if rounding will do."
            )
    used = slice(indptr[-1])
    if 2 * used.stop < room:  # a view would keep all the room
        sources, weights = sources[used].copy(), weights[used].copy()
    return IntegerForm(indptr, sources[used], weights[used], bias, block_of, gate_owners)


@kernel(_nrt=False, interpretable=True)
def _fold(
    first: int,
    given_indptr: Integers,
    given_sources: NDArray[np.int32],
    given_weights: Integers,
    thresholds: Integers,
    above: Bits,
    binary: bool,
    tie: int,
    any_held: bool,
    held_spins: Integers,
    indptr: Integers,
    sources: NDArray[np.int32],
    weights: Integers,
    biases: Integers,
) -> int:
    """Fill the last four arrays from row `first` on. Return the first row that is too large, or -1.

    Unsigned positions spare the tests for negative ones, which would prevent vector code.
    """
    for row in range(len(thresholds)):
        i, threshold = first + row, thresholds[row]
        start = end = np.uint64(indptr[i])
        if held_spins[i]:
            indptr[i + 1], biases[i] = start, held_spins[i]
            continue

        magnitude, total, from_held, span, bits = 0.0, 0, 0, 0, 0
        for k in range(np.uint64(given_indptr[row]), np.uint64(given_indptr[row + 1])):
            source, weight = np.uint32(given_sources[k]), given_weights[k]
            magnitude += abs(float(weight))
            total += weight
            held_spin = held_spins[source] if any_held else 0  # which would wait for memory
            from_held += weight * held_spin
            free = weight * (held_spin == 0)
            sources[end], weights[end], span, bits = source, free, span + abs(free), bits | free
            end += np.uint64(free != 0)
        if magnitude > _LIMIT:
            return i

        # A threshold out of reach acts like any other, and a nearer one cannot overflow.
        reach = int(magnitude * 1.0001) + 2
        if binary:  # u = (s + 1) / 2
            lowest, highest = (total - reach) // 2 - 1, (total + reach) // 2 + 1
            bias = total - 2 * min(max(threshold, lowest), highest) + from_held
        else:
            bias = from_held - min(max(threshold, -reach), reach)

        # The greatest common divisor. Once only its powers of two are left, it cannot shrink.
        unit, twos = 0, bits & -bits
        for k in range(start, end):
            divisor = abs(weights[k])
            while divisor and unit != twos:
                unit, divisor = divisor, unit % divisor
            if unit == twos:
                break

        # A threshold that lies between two possible inputs acts like a tie rule at one of them.
        rule = _OFF if above[row] else tie
        if unit > 1:
            rule = _ON if bias % unit else rule
            bias, span, shift = bias // unit, span // unit, math.frexp(float(twos))[1] - 1
            for k in range(start, end):
                weights[k] = weights[k] >> shift if unit == twos else weights[k] // unit

        if abs(bias) <= span and (span + bias) % 2 == 0:  # the field might be 0
            if rule == _KEEP:  # double the row, then add the neuron's own spin
                if 2.0 * span + 2.0 * abs(bias) > _LIMIT:
                    return i
                own = start
                for k in range(start, end):
                    own += np.uint64(sources[k] < i)
                if own == end or sources[own] != i:
                    for back in range(end - own):
                        to = end - back
                        sources[to], weights[to] = sources[to - _ONE], weights[to - _ONE]
                    sources[own], weights[own] = i, 0
                    end += _ONE
                for k in range(start, end):
                    weights[k] *= 2
                weights[own] += 1
                span, bias = 2 * span + (1 if weights[own] > 0 else -1), 2 * bias
            else:
                bias += rule

        if abs(bias) > span:
            end, bias = start, 1 if bias > 0 else -1
        elif float(span) + abs(bias) > _LIMIT:
            return i
        indptr[i + 1], biases[i] = end, bias
    return -1
