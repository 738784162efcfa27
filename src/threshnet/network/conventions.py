"""The part of a network that does not depend on its rules."""

import functools
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.network.integer_form import Tie
from threshnet.network.names import Names, Node, Switch, as_nodes
from threshnet.network.state_parser import parse_states
from threshnet.network.states import OFF, Coding, States, from_bits
from threshnet.results import counted
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.checks import one_of

Schedule: TypeAlias = Iterable[Node | Iterable[Node]]

CONVENTIONS = ("coding", "tie", "schedule", "held")


class Conventions:
    """A network's nodes, how their states are written, when they update, and which are held."""

    coding: Coding
    tie: Tie
    names: tuple[str, ...]
    schedule: tuple[tuple[str, ...], ...] | None
    held: Mapping[str, bool]
    _names: Names
    _held: dict[int, bool]
    _blocks: list[list[int]]

    def _set_conventions(
        self,
        known: Names,
        coding: Coding = "spin",
        tie: Tie = "keep",
        schedule: Schedule | None = None,
        held: Mapping[Any, Switch] | None = None,
    ) -> None:
        labels = known.names
        fixed = {} if held is None else known.switches(held)
        blocks = [] if schedule is None else known.blocks(schedule)
        vars(self).update(
            coding=one_of("coding", coding, OFF),
            tie=one_of("tie", tie, ("keep", "on", "off")),
            names=labels,
            schedule=tuple(tuple(labels[i] for i in block) for block in blocks) or None,
            held=MappingProxyType({labels[i]: on for i, on in fixed.items()}),
            _names=known,
            _held=fixed,
            _blocks=blocks,
        )

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.names)

    @functools.cached_property
    def free(self) -> NDArray[np.int64]:
        """The positions of the nodes that are not held."""
        positions = np.arange(self.size)
        positions = np.delete(positions, list(self._held)) if self._held else positions
        positions.flags.writeable = False
        return positions

    def index(self, node: Node) -> int:
        """The position of a node. For an unknown name, the error suggests the nearest one.

        Parameters
        ----------
        node
            A name, or a position counted from 0.
        """
        return self._names.index(self._names.unambiguous(node))

    def switches(self, values: Mapping[Any, Switch]) -> dict[int, bool]:
        """Check values for some nodes, and return them as `{position: bool}`.

        Parameters
        ----------
        values
            `{node: value}`. On is True, 1 or "on". Off is False, 0, -1 or "off".
        """
        found = self._names.switches(values)
        for node in dict(values):
            self._names.unambiguous(node)
        return found

    def state(self, on: Node | Iterable[Node] = ()) -> States:
        """The state in which only the given nodes, and any that are held on, are on.

        Parameters
        ----------
        on
            One node or several, by name or position.
        """
        bits = np.zeros(self.size, np.bool_)
        bits[[self.index(node) for node in as_nodes(on)]] = True
        return from_bits(self.bits(bits), self.coding)

    def bits(self, states: ArrayLike) -> Bits:
        """Check one state or a batch, and return booleans in which held nodes have their values.

        Parameters
        ----------
        states
            (N,) or (batch, N): numbers in the network's coding, booleans, or text such as "110"
            or "++-". The labels of a Series or DataFrame are matched to the nodes' names.
        """
        bits = parse_states(states, self._names, coding=self.coding).bits
        if self._held:
            bits = bits.copy()
            bits[..., list(self._held)] = list(self._held.values())
        return bits

    def conventions(self) -> dict[str, Any]:
        """The coding, tie rule, schedule and held nodes, as plain data."""
        schedule = None if self.schedule is None else [list(block) for block in self.schedule]
        return {"coding": self.coding, "tie": self.tie, "schedule": schedule, "held": {**self.held}}

    def describe(self, *, updates: str | None = None) -> str:
        """The size and the conventions in one line.

        Parameters
        ----------
        updates
            Words to use in place of those on the schedule.
        """
        if updates is None and self.schedule:
            updates = "updates in blocks " + " | ".join(map(", ".join, self.schedule))
        held = ", ".join(f"{name}={'on' if on else 'off'}" for name, on in self.held.items())
        return (
            f"{self._size_in_words()}; coding {self.coding}; tie {self.tie}; "
            f"{updates or 'synchronous updates'}; held: {held or 'none'}"
        )

    def _conventions_by_position(self) -> dict[str, Any]:
        """Without names, so that they survive a change of names."""
        return self.conventions() | {"held": self._held, "schedule": self._blocks or None}

    def _size_in_words(self) -> str:
        return counted(self.size, "node")

    def _block_of(self) -> Integers:
        block_of = np.zeros(self.size, np.int64)
        for number, block in enumerate(self._blocks):
            block_of[block] = number
        return block_of
