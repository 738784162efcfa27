"""Whole rules on subcubes: the propagation of constants, and hulls."""

import numpy as np

from threshnet.dynamics.asynchronous.rules import Rules, Values, evaluate
from threshnet.errors import Undecided
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import inlined, kernel

_MOST_WORK = 1 << 24  # gates to evaluate for one rule on one subcube
_RISING, _FALLING, _BOTH_WAYS = 1, 2, 3


def propagated(rules: Rules, subcubes: Values) -> Values:
    """Fix every free node whose rule is constant, until none is left.

    `subcubes` is one subcube, or one in each row. Nodes that are fixed already stay as they are.
    A trap space gives a trap space that holds the same attractors.
    """
    return _settled(rules, subcubes, widen=False)


def hulls(rules: Rules, subcubes: Values) -> Values:
    """The smallest trap space that holds a state or a subcube, or each row of them."""
    return _settled(rules, subcubes, widen=True)


def _settled(rules: Rules, subcubes: Values, *, widen: bool) -> Values:
    result = np.array(subcubes, np.int8, order="C")
    _settle(rules, result if result.ndim == 2 else result[None], widen)
    return result


@kernel(interpretable=True)
def _settle(rules: Rules, subcubes: Values, widen: bool) -> None:
    size, rows = subcubes.shape[1], len(rules.bias)
    values, effects = np.empty(rows, np.int8), np.empty(rows, np.int8)
    waiting, is_waiting = np.empty(size, np.int64), np.empty(size, np.int8)
    guesses = np.empty(size, np.int64)
    for number in range(len(subcubes)):
        count = 0
        for node in range(size):
            values[node], waiting[count] = subcubes[number, node], node
            is_waiting[node] = (values[node] != FREE) == widen
            count += is_waiting[node]
        while count:
            count -= 1
            node = waiting[count]
            is_waiting[node] = False
            value = outcome(rules, node, values, effects, guesses)
            if value < 0:
                raise Undecided("A rule is too intricate to tell whether it is constant.")
            if value != values[node]:
                values[node] = subcubes[number, node] = FREE if widen else value
                for entry in range(rules.reader_starts[node], rules.reader_starts[node + 1]):
                    reader = rules.owners[rules.readers[entry]]
                    if not is_waiting[reader] and (values[reader] != FREE) == widen:
                        waiting[count], is_waiting[reader] = reader, True
                        count += 1


@inlined
def outcome(rules: Rules, node: int, values: Values, effects: Values, guesses: Integers) -> int:
    """The value of a node's whole rule on a subcube, or `FREE` if it takes both values.

    `values` has the subcube, and room for the gates. `effects` is scratch space for each row, and
    `guesses` for each node. The answer is -1 if it would take too long to find.

    Evaluating gate by gate is exact if each free input acts in one direction only. An input that
    acts both ways is therefore tried with each of its values.
    """
    gates = rules.gate_starts[node + 1] - rules.gate_starts[node]
    seen, depth, work = 0, 0, 0  # `seen` has bit v if the rule can take the value v
    while True:
        value, work = evaluate(rules, node, values), work + gates
        if value == FREE and gates:
            ambiguous = _input_acting_both_ways(rules, node, values, effects)
            if ambiguous >= 0:
                values[ambiguous], guesses[depth] = 0, ambiguous
                depth += 1
                continue
        seen |= value + 1
        finished = seen == FREE + 1 or work > _MOST_WORK
        while depth and (finished or values[guesses[depth - 1]] == 1):
            depth -= 1
            values[guesses[depth]] = FREE
        if not depth:
            return -1 if work > _MOST_WORK else seen - 1
        values[guesses[depth - 1]] = 1


@inlined
def _input_acting_both_ways(rules: Rules, node: int, values: Values, effects: Values) -> int:
    """A free node that both activates and inhibits through undecided gates, or -1."""
    first, last = rules.gate_starts[node], rules.gate_starts[node + 1]
    for entry in range(rules.starts[first], rules.starts[last]):
        effects[rules.sources[entry]] = 0
    for entry in range(rules.starts[node], rules.starts[node + 1]):
        effects[rules.sources[entry]] = 0
    for gate in range(first, last):
        effects[gate] = 0
    for place in range(last, first - 1, -1):  # the node's row, then its gates backwards
        row, effect = (node, _RISING) if place == last else (place, np.int64(effects[place]))
        opposite = (_FALLING if effect & _RISING else 0) | (_RISING if effect & _FALLING else 0)
        for entry in range(rules.starts[row], rules.starts[row + 1] if effect else 0):
            source = np.int64(rules.sources[entry])
            if values[source] == FREE:
                effects[source] |= effect if rules.weights[entry] > 0 else opposite
                if effects[source] == _BOTH_WAYS and source < rules.gate_starts[0]:
                    return int(source)
    return -1
