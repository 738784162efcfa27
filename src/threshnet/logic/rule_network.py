"""A network that was given as Boolean rules."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from threshnet.logic.formulas import Formula
from threshnet.logic.gates import rows_for, signs_of
from threshnet.network import IntegerForm, Network
from threshnet.network.constructors import weights_from_positions
from threshnet.network.integer_form import integer_form
from threshnet.network.names import Names, default_names, listed
from threshnet.network.states import Coding
from threshnet.network.weights import GivenRows
from threshnet.results import counted
from threshnet.runtime.arrays import Integers


class Circuit(NamedTuple):
    """Threshold rows over values of 0 and 1, for the nodes and then for their gates.

    A row is on if its sum reaches its threshold. A gate's depth is the length of the longest
    chain of gates that it reads.
    """

    rows: GivenRows
    gate_owners: Integers
    gate_depths: Integers


class RuleNetwork(Network):
    """A network whose rules are all threshold functions.

    Its weights are one choice among many, so `replace` and `without` go by its formulas.
    """

    formulas: tuple[Formula, ...]

    def replace(self, **changes: Any) -> Network:
        if changes.keys() & {"weights", "thresholds"}:
            return super().replace(**changes)
        changed = super().replace(**changes | {"coding": self.coding})
        changed = changed.recode(changes.get("coding", self.coding))
        return _with_formulas(changed, _renamed(self, changed.names))

    def recode(self, coding: Coding) -> Network:
        return self if coding == self.coding else self.replace(coding=coding)

    def _only(self, kept: list[int], **conventions: Any) -> Network:
        names = [self.names[position] for position in kept]
        off = dict.fromkeys(set(self.names) - set(names), False)
        formulas = [
            formula if off.keys().isdisjoint(formula.names) else Formula.of(formula.expression(off))
            for formula in map(self.formulas.__getitem__, kept)
        ]
        return network_of(names, formulas, coding=self.coding, tie=self.tie, **conventions)

    def _size_in_words(self) -> str:
        # In rules, a typing error makes an input, so every result shows how many there are.
        inputs = f" ({counted(len(self.inputs), 'input')})" if self.inputs else ""
        return super()._size_in_words() + inputs

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_formulas, (super().replace(), self.formulas)


class GatedNetwork(RuleNetwork):
    """A network in which some rule is no threshold function, and takes auxiliary gates.

    It has no weights. Its coding says only how states are written, and no input is a tie.
    """

    _circuit: Circuit

    def __init__(
        self,
        names: Sequence[str],
        formulas: Sequence[Formula],
        circuit: Circuit,
        **conventions: Any,
    ) -> None:
        self._set_conventions(Names(names), **conventions)
        vars(self).update(formulas=tuple(formulas), _circuit=circuit)
        vars(self)["form"] = self._form_with_gates()

    @property
    def has_weights(self) -> bool:
        return False

    @property
    def weights(self) -> Any:  # type: ignore[override]
        self.require_weights("This")

    @property
    def thresholds(self) -> Any:  # type: ignore[override]
        self.require_weights("This")

    def require_weights(self, purpose: str) -> None:
        nodes = [self.names[node] for node in np.unique(self._circuit.gate_owners).tolist()]
        raise ValueError(
            f"{purpose} needs a weight for every edge, and no weights give the "
            f"rule{'s' * (len(nodes) > 1)} of {listed(nodes)}. This network can be analysed, and "
            "saved as .bnet, .sbml or .json."
        )

    def regulations(self) -> list[tuple[str, str, int]]:
        return list(self._regulations)

    def replace(self, **changes: Any) -> Network:
        if changes.keys() & {"weights", "thresholds"}:
            self.require_weights("Replacing the weights or thresholds")
        given = changes.pop("names", self.names)
        names = (default_names(self.size) if given is None else Names(given)).names
        if len(names) != self.size:
            raise ValueError(f"There are {self.size} nodes, but {len(names)} names.")
        conventions = self._conventions_by_position() | changes
        return GatedNetwork(names, _renamed(self, names), self._circuit, **conventions)

    def can_tie(self) -> bool:
        return False

    @functools.cached_property
    def _regulations(self) -> list[tuple[str, str, int]]:
        return [
            (source, target, sign)
            for target, formula in zip(self.names, self.formulas, strict=True)
            for source, sign in sorted(signs_of(formula).items(), key=lambda s: self.index(s[0]))
        ]

    def _form_with_gates(self) -> IntegerForm:
        rows, owners, depths = self._circuit
        turn = self._block_of()
        # Each block of nodes comes after its own gates, one block for each depth.
        last = int(depths.max()) + 1
        keys = np.concatenate((turn * (last + 1) + last, turn[owners] * (last + 1) + depths))
        block_of = np.unique(keys, return_inverse=True)[1]
        idle = self.size + np.flatnonzero(np.isin(owners, list(self._held)))
        held = self._held | dict.fromkeys(idle.tolist(), False)
        return integer_form(rows, "binary", "on", held, block_of, self.names, owners)

    def _compared(self) -> tuple[object, ...]:
        return self.names, self.conventions(), self.formulas

    def __reduce__(self) -> tuple[Any, ...]:
        build = functools.partial(GatedNetwork, **self.conventions())
        return build, (self.names, self.formulas, self._circuit)


def network_of(
    names: Sequence[str], formulas: Sequence[Formula], coding: Coding = "binary", **conventions: Any
) -> Network:
    """The network in which each node follows its formula, which reads only these nodes."""
    circuit = _circuit_of(names, formulas)
    if len(circuit.gate_owners):
        return GatedNetwork(names, formulas, circuit, coding=coding, **conventions)
    indptr, sources, values, levels = circuit.rows
    targets = np.repeat(np.arange(len(names)), np.diff(indptr))
    weights = weights_from_positions(sources, targets, values, len(names))
    # Half a unit below the level, no sum is a tie.
    network = Network(weights, levels - 0.5, coding="binary", names=names, **conventions)
    return _with_formulas(network.recode(coding), formulas)


def _circuit_of(names: Sequence[str], formulas: Sequence[Formula]) -> Circuit:
    positions = {name: position for position, name in enumerate(names)}
    node_rows, gate_rows = [], []
    owners: list[int] = []
    depths: list[int] = []
    for node, formula in enumerate(formulas):
        *gates, own = rows_for(formula)
        places = [positions[name] for name in formula.names]
        depth_of = [-1] * len(places)
        for gate in gates:
            gate_rows.append(([places[k] for k in gate.sources], gate))
            places.append(len(names) + len(owners))
            depth_of.append(1 + max(depth_of[k] for k in gate.sources))
            owners.append(node)
        depths += depth_of[len(formula.names) :]
        node_rows.append(([places[k] for k in own.sources], own))

    rows = node_rows + gate_rows
    lengths = [len(sources) for sources, _ in rows]
    sources = np.array([source for sources, _ in rows for source in sources], np.int32)
    weights = np.array([weight for _, row in rows for weight in row.weights], np.int64)
    order = np.lexsort((sources, np.repeat(np.arange(len(rows)), lengths)))
    levels = np.array([row.level for _, row in rows], np.int64)
    given = GivenRows(np.cumsum([0, *lengths]), sources[order], weights[order], levels)
    return Circuit(given, np.array(owners, np.int64), np.array(depths, np.int64))


def _with_formulas(network: Network, formulas: Sequence[Formula]) -> RuleNetwork:
    kept = object.__new__(RuleNetwork)
    vars(kept).update(vars(network), formulas=tuple(formulas))
    return kept


def _renamed(network: RuleNetwork, names: tuple[str, ...]) -> Sequence[Formula]:
    if names == network.names:
        return network.formulas
    new = dict(zip(network.names, names, strict=True))
    return [f._replace(names=tuple(new[name] for name in f.names)) for f in network.formulas]
