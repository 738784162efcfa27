"""Find a state that two networks send to different states, or prove that there is none."""

import collections
import contextlib

import numpy as np

from threshnet.errors import TooLarge
from threshnet.logic.bdd import MOST_VARIABLES, ONE, ZERO, Bdd
from threshnet.logic.disagreement import Rule, disagreement, example, output_variable
from threshnet.network import IntegerForm
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.bits import from_numbers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.cp_sat import Model, Variable

_SAMPLE_BITS = 8  # up to so many nodes, all states are tried; with more, as many random states
_BDD_BUDGET = 300_000  # steps for one circuit, which take under a second

Circuit = dict[int, Rule]
"""A node's gates in order, and last the node itself, each under the number of its row."""


def step_disagreement(first: IntegerForm, second: IntegerForm, deadline: Deadline) -> Bits | None:
    """A state on which two networks with the same nodes differ, or None if they never do."""
    size = first.node_count
    if first.fingerprint == second.fingerprint:
        return None
    if few := size <= _SAMPLE_BITS:
        samples = from_numbers(np.arange(2**size), size)
    else:
        samples = np.random.default_rng(0).random((2**_SAMPLE_BITS, size), np.float32) < 0.5
    for row in np.flatnonzero((first.step(samples) != second.step(samples)).any(axis=1))[:1]:
        return np.asarray(samples[row])
    if few:
        return None
    if np.array_equal(blocks := node_blocks(first), node_blocks(second)):
        found = (_node_disagreement(first, second, node, deadline) for node in range(size))
        state = next((state for state in found if state is not None), None)
        # Under a schedule, the earlier blocks may never produce that state.
        if state is None or not blocks.any():
            return state
    model = Model()
    start = model.booleans(size)
    _require_difference(model, *(_after_step(model, form, start) for form in (first, second)))
    return example(model, start, deadline)


def node_blocks(form: IntegerForm) -> Integers:
    """Each node's block in the schedule, not counting the blocks of gates."""
    return np.unique(form.block_of[: form.node_count], return_inverse=True)[1]


def _circuit(form: IntegerForm, node: int) -> Circuit:
    return {row: Rule.of(form, row) for row in (*form.gates_of(node), node)}


def _node_disagreement(
    first: IntegerForm, second: IntegerForm, node: int, deadline: Deadline
) -> Bits | None:
    """A state in which a node's two rules differ."""
    size, circuits = first.node_count, (_circuit(first, node), _circuit(second, node))
    if len(circuits[0]) == len(circuits[1]) == 1:
        return disagreement(circuits[0][node], circuits[1][node], size, deadline)
    if _shape(circuits[0], size) == _shape(circuits[1], size):
        return None
    # In the order of first use, the inputs of one gate are close together, which keeps BDDs small.
    rules = [rule for circuit in sorted(circuits, key=len)[::-1] for rule in circuit.values()]
    inputs = list(dict.fromkeys(k for rule in rules for k in rule.sources.tolist() if k < size))
    if (values := _circuit_disagreement(circuits, inputs, deadline)) is None:
        return None
    state = np.zeros(size, bool)
    state[inputs] = values
    return state


def _shape(circuit: Circuit, size: int) -> list[tuple[bytes, bytes, int]]:
    """The rules of a circuit, with its gates numbered from `size` on."""
    shift = max(0, next(iter(circuit)) - size)
    return [
        ((sources - shift * (sources >= size)).tobytes(), weights.tobytes(), bias)
        for sources, weights, bias in circuit.values()
    ]


def _circuit_disagreement(
    circuits: tuple[Circuit, Circuit], inputs: list[int], deadline: Deadline
) -> Bits | None:
    """Input values on which two circuits differ. BDDs are tried first, and then CP-SAT."""
    if len(inputs) <= MOST_VARIABLES:
        with contextlib.suppress(TooLarge):
            bdd = Bdd(3 * _BDD_BUDGET)  # for each circuit, and for comparing them
            one, other = (circuit_function(bdd, circuit, inputs, deadline) for circuit in circuits)
            differing = bdd.both(one, other ^ 1) or bdd.both(one ^ 1, other)
            return None if differing == ZERO else _satisfying(bdd, differing, len(inputs))
    model = Model()
    values = dict(zip(inputs, model.booleans(len(inputs)), strict=True))
    _require_difference(model, *([_output(model, circuit, values)] for circuit in circuits))
    return example(model, list(values.values()), deadline)


def circuit_function(bdd: Bdd, circuit: Circuit, inputs: list[int], deadline: Deadline) -> int:
    """The BDD of a circuit's last row, in which `inputs[k]` is variable k."""
    functions = {source: bdd.branch(k, ZERO, ONE) for k, source in enumerate(inputs)}
    for row, rule in circuit.items():
        deadline.check()
        functions[row] = _threshold_function(bdd, rule, functions)
    return functions[row]


def _threshold_function(bdd: Bdd, rule: Rule, functions: dict[int, int]) -> int:
    """The BDD of a rule whose sources are the given functions, from its partial sums."""
    operands = (functions[source] for source in rule.sources.tolist())
    terms = sorted(
        zip(operands, rule.weights.tolist(), strict=True), key=lambda t: bdd.vertices[t[0]]
    )
    # Before each term: the partial sums whose sign the remaining terms can still change.
    undecided, sums, remaining, work = [], {rule.bias}, int(np.abs(rule.weights).sum()), 0
    for _, weight in terms:
        undecided.append(sums := {total for total in sums if abs(total) < remaining})
        if (work := work + len(sums)) > _BDD_BUDGET:
            raise TooLarge("A rule has too many partial sums for a decision diagram.")
        sums = {total + sign * weight for total in sums for sign in (1, -1)}
        remaining -= abs(weight)
    known: dict[int, int] = {}

    def rest(total: int) -> int:
        return known.get(total, ONE if total > 0 else ZERO)

    for (function, weight), sums in zip(terms[::-1], undecided[::-1], strict=True):
        known = {
            total: bdd.either(
                bdd.both(function, rest(total + weight)),
                bdd.both(function ^ 1, rest(total - weight)),
            )
            for total in sums
        }
    return rest(rule.bias)


def _satisfying(bdd: Bdd, function: int, count: int) -> Bits:
    """Values of the variables for which a function other than ZERO is true."""
    values = np.zeros(count, bool)
    while function != ONE:
        variable, low, high = bdd.vertices[function]
        values[variable], function = low == ZERO, low or high
    return values


def _output(model: Model, circuit: Circuit, state: dict[int, Variable]) -> Variable:
    gates: dict[int, Variable] = {}
    for row, rule in circuit.items():
        gates[row] = output_variable(model, rule, collections.ChainMap(gates, state))
    return gates[row]


def _after_step(model: Model, form: IntegerForm, start: list[Variable]) -> list[Variable]:
    """Variables for the state after one step."""
    state, blocks = dict(enumerate(start)), node_blocks(form)
    for block in range(blocks.max() + 1):
        nodes = np.flatnonzero(blocks == block).tolist()
        state |= {node: _output(model, _circuit(form, node), state) for node in nodes}
    return list(state.values())


def _require_difference(model: Model, first: list[Variable], second: list[Variable]) -> None:
    differences = model.booleans(len(first))
    for differs, one, other in zip(differences, first, second, strict=True):
        model.require_any([~differs, one, other])
        model.require_any([~differs, ~one, ~other])
    model.require_any(differences)
