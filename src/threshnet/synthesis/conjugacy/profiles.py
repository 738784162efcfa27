"""What each node computes in one step, in terms that a renaming or a flip carries along."""

import enum
import functools
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from threshnet.errors import TooLarge
from threshnet.logic.bdd import MOST_VARIABLES, ONE, ZERO, Bdd
from threshnet.logic.disagreement import Rule
from threshnet.logic.fitting import fit_function
from threshnet.logic.step_comparison import Circuit, circuit_function
from threshnet.network import IntegerForm
from threshnet.runtime.arrays import Bits
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.synthesis.conjugacy import influences

_BDD_BUDGET = 300_000
_MOST_IMPLICANTS = 1000
_SAMPLED_VALUES = 2**23  # the samples times the square of the number of nodes
_FEWEST_SAMPLES, _MOST_SAMPLES = 64, 8192

Implicants = frozenset[frozenset[int]]


class Detail(enum.Enum):
    """How much a profile tells. Which nodes it tells less about depends only on the dynamics."""

    QUICK = "influences of narrow nodes, and signs of the others"
    COUNTABLE = "influences of the nodes that can be counted with any weights"
    ALL = "influences of all nodes"
    VISITED = "influences of all nodes, found by visiting every state, and no implicants"
    MONOTONE = "influences of the nodes in which every input has one sign, and nothing of others"
    NARROW = "influences of narrow nodes, and nothing of the others"


class Profile(NamedTuple):
    """Numbers that change sign if the node is flipped, or for `inputs`, if that input is.

    For a rule that is no threshold function, `implicants` has the least sets of literals that turn
    the node on, and those that turn it off.
    """

    mean: Fraction | int
    inputs: Mapping[int, Fraction | int]
    implicants: tuple[Implicants, ...] = ()

    @property
    def shape(self) -> tuple[object, ...]:
        """What is left if names and flips are disregarded."""
        return abs(self.mean), *sorted(abs(Fraction(value)) for value in self.inputs.values())


_BLANK = Profile(0, {})


class Profiler:
    """The profiles of one network's nodes."""

    def __init__(self, form: IntegerForm, deadline: Deadline) -> None:
        self._form, self._deadline = form, deadline

    def as_written(self) -> list[Profile]:
        """Profiles from the weights where there are any. They can only help to guess a mapping."""
        form = self._form
        return [
            self._profile(node, Detail.QUICK)
            if form.gates_of(node)
            else Profile(
                int(form.bias[node]),
                dict(zip(*(part.tolist() for part in form.row(node)), strict=True)),
            )
            for node in range(form.node_count)
        ]

    def profiles(self, detail: Detail) -> list[Profile]:
        """Each node's profile. Raises `TooLarge` if a node is too intricate for this detail."""
        if detail is Detail.VISITED:
            return [Profile(*own) for own in influences.of_all_states(self._form, self._deadline)]
        return [self._profile(node, detail) for node in range(self._form.node_count)]

    def _profile(self, node: int, detail: Detail) -> Profile:
        self._deadline.check()
        sampled = detail in (Detail.MONOTONE, Detail.NARROW)
        # A sample can miss inputs, so it can prove a profile blank but cannot list its signs.
        if sampled and _vague_profile(self._seen_signs(node), node, detail) is _BLANK:
            return _BLANK
        circuit, inputs = self._circuit(node)
        if len(circuit) == 1:
            (rule,) = circuit.values()
            return self._of_threshold(rule, node, detail)
        if len(inputs) > MOST_VARIABLES:
            raise TooLarge("A node has too many inputs for a decision diagram.")
        function = circuit_function(bdd := Bdd(_BDD_BUDGET), circuit, inputs, self._deadline)
        signs = bdd.signs(function)
        if vague := _vague_profile({inputs[k]: sign for k, sign in signs.items()}, node, detail):
            return vague
        implicants = _prime_implicants(bdd, function, inputs)
        # Influences say everything about a threshold function, which elsewhere may be one row.
        if implicants and all(signs.values()) and fit_function(bdd, function, signs):
            implicants = ()
        return Profile(*influences.of_diagram(bdd, function, inputs), implicants)

    def _of_threshold(self, rule: Rule, node: int, detail: Detail) -> Profile:
        rule = influences.without_idle_inputs(rule, node, self._deadline)
        signs = dict(zip(rule.sources.tolist(), np.sign(rule.weights).tolist(), strict=True))
        return _vague_profile(signs, node, detail) or Profile(*influences.of_threshold(rule))

    def _circuit(self, node: int) -> tuple[Circuit, list[int]]:
        """The rows that a node's next value rests on, and the nodes whose old values they read.

        The new value of row r has the number `form.size + r`.
        """
        form, waiting = self._form, [self._form.size + node]
        rules, inputs = dict[int, Rule](), dict[int, None]()
        while waiting:  # depth first, which keeps the inputs of one row together in a BDD
            if (number := waiting.pop()) < form.size:
                inputs[number] = None
            elif number not in rules:
                rule = Rule.of(form, row := number - form.size)
                is_new = form.block_of[rule.sources] < form.block_of[row]
                rules[number] = rule._replace(sources=rule.sources + form.size * is_new)
                waiting += rules[number].sources[np.argsort(np.abs(rule.weights))].tolist()
        order = sorted(rules, key=lambda number: form.block_of[number - form.size])
        return {number: rules[number] for number in order}, list(inputs)

    def _seen_signs(self, node: int) -> dict[int, int]:
        """The inputs that were seen to change a node, with 0 for those seen to act both ways."""
        raises, lowers = self._effects[:, :, node]
        seen = np.flatnonzero(raises | lowers)
        return dict(zip(seen.tolist(), (1 * raises - lowers)[seen].tolist(), strict=True))

    @functools.cached_property
    def _effects(self) -> Bits:
        """Whether turning on a source ever raised a target in some random states, or lowered it."""
        size = self._form.node_count
        require_memory(2 * size**2, "Sampling the effect of each node on each other")
        count = np.clip(_SAMPLED_VALUES // size**2, _FEWEST_SAMPLES, _MOST_SAMPLES)
        states = np.random.default_rng(0).random((count, size)) < 0.5
        after, effects = self._form.step(states), np.zeros((2, size, size), bool)
        for source in range(size):
            self._deadline.check()
            changed = self._form.step(states ^ (np.arange(size) == source)) != after
            agrees = after == states[:, [source]]
            effects[:, source] = (changed & agrees).any(axis=0), (changed & ~agrees).any(axis=0)
        return effects


def _vague_profile(signs: dict[int, int], node: int, detail: Detail) -> Profile | None:
    """The profile of a node with inputs of these signs, unless the detail calls for a full one.

    If some of a node's effects make its profile blank, so do all of them.
    """
    # The self-loop is left out: that of a tie rule matters only at a tie, which is hard to find.
    others = {source: sign for source, sign in signs.items() if source != node}
    match detail:
        case Detail.MONOTONE if not all(signs.values()):
            return _BLANK
        case Detail.NARROW if len(others) > influences.FEW_INPUTS:
            return _BLANK
        case Detail.QUICK if len(others) > influences.FEW_INPUTS:
            return Profile(0, others)
        case Detail.COUNTABLE | Detail.MONOTONE if len(others) > influences.MOST_TO_COUNT:
            return Profile(0, others)
    return None


def _prime_implicants(bdd: Bdd, function: int, inputs: list[int]) -> tuple[Implicants, ...]:
    """The least sets of literals that make a function true, and false; or nothing if very many."""
    known: dict[int, Implicants] = {ZERO: frozenset(), ONE: frozenset([frozenset[int]()])}

    def primes(part: int) -> Implicants:
        if part not in known:
            variable, low, high = bdd.vertices[part]
            either = primes(bdd.both(low, high))
            known[part] = either | {
                term | {2 * inputs[variable] + off}
                for off, child in enumerate((high, low))
                for term in primes(child) - either
            }
            if len(known[part]) > _MOST_IMPLICANTS:  # and the whole has no fewer than a part
                raise OverflowError
        return known[part]

    try:
        return primes(function), primes(function ^ 1)
    except OverflowError:
        return ()
