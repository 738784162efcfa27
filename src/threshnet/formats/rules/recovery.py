"""From logic to weights, where every rule is a threshold function."""

import enum
import functools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from threshnet import synthesis
from threshnet.errors import TooLarge, Unrealizable
from threshnet.formats.source import FilePath, located
from threshnet.network import Network
from threshnet.network.constructors import weights_from_positions
from threshnet.network.weights import Numbers
from threshnet.runtime.bits import from_integer

_MOST_INPUTS = 24
_MOST_WORK = 1 << 38  # symbols in a rule times the rows of its truth table
_MOST_PENDING = 1 << 32  # bits in the truth tables of a rule's open brackets
_NAMED = 20  # rules in a message


class Symbol(enum.Enum):
    """What a formula has besides the positions of nodes."""

    FALSE, TRUE, NOT, AND, OR, XOR = range(6)


_BINARY = {Symbol.AND: operator.and_, Symbol.OR: operator.or_, Symbol.XOR: operator.xor}


class Rule(NamedTuple):
    """A node's next value as a formula in postfix order, and the line that it is on."""

    name: str
    formula: list[int | Symbol]
    line: int


def recover(path: FilePath, rules: Sequence[Rule], **conventions: Any) -> Network:
    """The binary network that has these rules, with small whole weights and no ties."""
    fitted: dict[tuple[int, int], tuple[Numbers, float] | None] = {}
    edges, thresholds, refused = [], [], []
    for target, rule in enumerate(rules):
        inputs = sorted({item for item in rule.formula if isinstance(item, int)})
        function = len(inputs), _truth_table(path, rule, inputs)
        if function not in fitted:
            fitted[function] = _fit(*function)
        if (found := fitted[function]) is None:
            refused.append(f"{rule.name} (line {rule.line})")
        else:
            edges += [(s, target, w) for s, w in zip(inputs, found[0].tolist(), strict=True)]
            thresholds.append(found[1])
    if refused:
        more = f" and {len(refused) - _NAMED:,} more" * (len(refused) > _NAMED)
        raise Unrealizable(
            f"{path} is not a threshold network. No weights give the rule of "
            f"{', '.join(refused[:_NAMED])}{more}. Split such a rule over extra nodes."
        )
    sources, targets, values = np.array(edges, np.int64).reshape(-1, 3).T
    weights = weights_from_positions(sources, targets, values, len(rules))
    names = [rule.name for rule in rules]
    try:
        return Network(weights, thresholds, coding="binary", names=names, **conventions)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


@functools.lru_cache(maxsize=1)
def _columns(count: int) -> list[int]:
    """Truth tables are integers, with a bit for each row. Input k is on in the rows with bit k."""
    columns: list[int] = []
    for rows in (1 << k for k in range(count)):
        columns = [column | column << rows for column in columns] + [((1 << rows) - 1) << rows]
    return columns


def _truth_table(path: FilePath, rule: Rule, inputs: list[int]) -> int:
    rows = 1 << len(inputs)

    def too_large() -> TooLarge:
        size = f"{len(inputs)} inputs and {len(rule.formula):,} symbols"
        limit = f"The limit is {_MOST_INPUTS} inputs, and fewer for very long rules."
        return TooLarge(
            *located(path, rule.line, f"the rule of {rule.name} has {size}. {limit}").args
        )

    if len(inputs) > _MOST_INPUTS or rows * len(rule.formula) > _MOST_WORK:
        raise too_large()
    always = (1 << rows) - 1
    leaves: dict[int | Symbol, int] = {Symbol.FALSE: 0, Symbol.TRUE: always}
    leaves.update(zip(inputs, _columns(len(inputs)), strict=True))
    stack: list[int] = []
    for item in rule.formula:
        if item is Symbol.NOT:
            stack[-1] ^= always
        elif isinstance(item, Symbol) and item in _BINARY:
            stack.append(_BINARY[item](stack.pop(), stack.pop()))
        elif len(stack) * rows > _MOST_PENDING:
            raise too_large()
        else:
            stack.append(leaves[item])
    return stack[0]


def _fit(count: int, table: int) -> tuple[Numbers, float] | None:
    """Weights and a threshold from the few rows of a truth table that decide all the others."""
    least_on, most_off, witnesses = table, table ^ ((1 << (1 << count)) - 1), 0
    relevant = []
    for k, column in enumerate(_columns(count)):
        step = 1 << k
        without, with_it = table & ~column, (table & column) >> step
        rises, falls = with_it & ~without, without & ~with_it
        if rises and falls:  # it both activates and inhibits
            return None
        both_on, both_off = without & with_it, (column >> step) & ~(without | with_it)
        least_on &= ~(both_on if falls else both_on << step)
        most_off &= ~(both_off if rises else both_off << step)
        if changes := rises | falls:  # two rows that differ in it alone settle its sign
            relevant.append(k)
            lowest = changes & -changes
            witnesses |= lowest | lowest << step
    rows = np.flatnonzero(from_integer(least_on | most_off | witnesses, 1 << count))
    examples = (rows[:, None] >> np.array(relevant, np.int64)) & 1
    weights = np.zeros(count, np.int64)
    outputs = from_integer(table, 1 << count)[rows]
    try:
        weights[relevant], threshold = synthesis.fit_neuron(examples, outputs)
    except Unrealizable:
        return None
    return weights, threshold
