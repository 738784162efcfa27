"""A threshold network and its conventions."""

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from threshnet.errors import Undecided
from threshnet.network import constructors, energy, recoding, ties
from threshnet.network.constructors import Edge
from threshnet.network.conventions import Conventions, Schedule
from threshnet.network.integer_form import IntegerForm, Tie, integer_form
from threshnet.network.names import Names, Node, Switch, as_nodes, default_names
from threshnet.network.real_form import RealForm, real_form
from threshnet.network.states import OFF, Coding, States, from_bits
from threshnet.network.trajectories import visit
from threshnet.network.weights import (
    Numbers,
    Weights,
    WeightsLike,
    as_scalars,
    checked_thresholds,
    checked_weights,
    entries_of,
    rows_of,
)
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.memory import require_memory
from threshnet.runtime.values import ByValue

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

Thresholds: TypeAlias = ArrayLike | Mapping[Any, float]


class Network(Conventions, ByValue):
    """A threshold network. It is immutable: every change returns a new network.

    Node i adds up `weights[i, j] * x[j]` over all nodes j. It turns on if the sum is above
    `thresholds[i]`, and off if the sum is below. If the two are equal, it follows `tie`. The
    comparison is exact.

    Parameters
    ----------
    weights
        A square array or SciPy sparse matrix, with **row = target**.
    thresholds
        One number for all nodes, one for each node, or `{node: number}` with 0 for the others.
    coding
        How states are written. On is 1. Off is -1 for "spin" and 0 for "binary".
    tie
        What a node does when the sum equals its threshold: "keep" its value, turn "on" or turn
        "off".
    names
        A name for each node. By default they are x0, x1, ...
    schedule
        None to update all nodes at once, or a list of blocks of nodes in which every node appears
        once. The blocks are updated in turn, and one step is one pass through all of them.
    held
        `{node: on or off}` for the nodes that are constants; see `hold`.
    has_scale
        False if each row was rescaled on its own, as `recode` may do. The weights then give the
        dynamics without noise, but a temperature, fields and energies are refused.

    Examples
    --------
    >>> toggle = Network([[0, -1], [-1, 0]], names=["A", "B"])
    >>> toggle.step([1, 1])
    array([-1, -1])
    >>> toggle.hold({"A": "on"})
    Network(2 nodes; coding spin; tie keep; synchronous updates; held: A=on)
    """

    weights: Weights
    thresholds: Numbers
    has_scale: bool = True

    def __init__(
        self,
        weights: WeightsLike,
        thresholds: Thresholds = 0,
        *,
        coding: Coding = "spin",
        tie: Tie = "keep",
        names: Iterable[object] | None = None,
        schedule: Schedule | None = None,
        held: Mapping[Any, Switch] | None = None,
        has_scale: bool = True,
    ) -> None:
        if not isinstance(has_scale, bool):
            raise ValueError(f"`has_scale` must be True or False, got {has_scale!r}.")
        matrix = checked_weights(weights)
        size = matrix.shape[0]
        known = default_names(size) if names is None else Names.of(names)
        if len(known.names) != size:
            raise ValueError(f"There are {size} nodes, but {len(known.names)} names.")
        self._set_conventions(known, coding, tie, schedule, held)
        levels = checked_thresholds(known.aligned(thresholds), size)
        vars(self).update(weights=matrix, thresholds=levels, has_scale=has_scale)
        vars(self)["form"] = self._integer_form(self.tie)  # at once, since this checks the range

    @staticmethod
    def from_rules(rules: Mapping[str, str | bool], **conventions: Any) -> "Network":
        """Build a network from a Boolean rule for each node.

        A name that has no rule is an input, which keeps its value. Inputs come after the other
        nodes, in the order of first mention.

        Parameters
        ----------
        rules
            `{node: rule}`, where a rule is text such as "B & !C" or "B and not C", or a constant.
        **conventions
            `coding` ("binary" by default), `schedule` or `held`, as for `Network`.

        Examples
        --------
        >>> Network.from_rules({"A": "B & !C", "B": "A | S"}).inputs
        ('C', 'S')
        """
        from threshnet.logic.rules import network_from_texts

        return network_from_texts(rules, **conventions)

    @classmethod
    def from_edges(
        cls, edges: Iterable[Edge], thresholds: Thresholds = 0, **conventions: Any
    ) -> "Network":
        """Build a network from a list of edges.

        Parameters
        ----------
        edges
            (source, target, weight) for each edge.
        thresholds
            One number for all nodes, one for each node, or `{node: number}` with 0 for the others.
        **conventions
            The other arguments of `Network`. Without `names`, the nodes come in the order of first
            mention.
        """
        weights, names = constructors.weights_from_edges(edges, conventions.pop("names", None))
        return cls(weights, thresholds, names=names, **conventions)

    @classmethod
    def from_frame(
        cls,
        frame: "pd.DataFrame",
        thresholds: Thresholds = 0,
        *,
        rows: Literal["sources", "targets"],
        **conventions: Any,
    ) -> "Network":
        """Build a network from a labelled matrix. Columns are matched to rows by label.

        Parameters
        ----------
        frame
            A square DataFrame of weights.
        thresholds
            One number for all nodes, one for each node, or `{node: number}` with 0 for the others.
        rows
            Whether the rows are the "sources" or the "targets" of the edges.
        **conventions
            The other arguments of `Network`.
        """
        weights, names = constructors.weights_from_frame(frame, rows)
        return cls(weights, thresholds, names=names, **conventions)

    @classmethod
    def from_graph(
        cls, graph: "nx.Graph[Any]", *, weight: str = "weight", **conventions: Any
    ) -> "Network":
        """Build a network from a NetworkX graph, with any conventions that `to_graph` left in it.

        Parameters
        ----------
        graph
            The graph. The nodes' attribute "threshold" gives the thresholds. An undirected edge
            acts both ways.
        weight
            The name of the edge attribute that holds the weights.
        **conventions
            The other arguments of `Network`. They override those of the graph.
        """
        from threshnet.network.graphs import arguments_of

        return cls(**arguments_of(graph, weight) | conventions)

    @functools.cached_property
    def inputs(self) -> tuple[str, ...]:
        """The names of the nodes that only keep their own value. `hold` sets them."""
        form = self.form
        lone = np.flatnonzero(np.diff(form.indptr[: self.size + 1]) == 1)
        entries = form.indptr[lone]
        keeping = (form.sources[entries] == lone) & (form.weights[entries] > 0)
        return tuple(self.names[position] for position in lone[keeping].tolist())

    @property
    def has_weights(self) -> bool:
        """Whether every rule is a threshold function, so that there are weights and thresholds."""
        return True

    @functools.cached_property
    def form(self) -> IntegerForm:
        """The network as exact rows of integers, which is all that the engines read."""
        require_memory(34 * self.weights.size, f"Running a network of {self.size:,} nodes")
        return self._integer_form(self.tie)

    @functools.cached_property
    def real_form(self) -> RealForm:
        """The weights at their given scale, as rows over spins, for dynamics at a temperature."""
        self.require_weights("A temperature")
        return real_form(self.weights, self.thresholds, self.coding, self._held)

    @functools.cached_property
    def unbroken_form(self) -> IntegerForm:
        """The integer form without the tie rule, so that a field is 0 just at an exact tie."""
        self.require_weights("Finding ties")
        return self._integer_form(None)

    @functools.cached_property
    def _rounding(self) -> Floats:
        return energy.rounding_of(self)

    def edges(self) -> list[Edge]:
        """(source, target, weight) for every non-zero weight, by target and then source."""
        targets, sources, values = entries_of(self.weights)
        pairs = zip(sources.tolist(), targets.tolist(), as_scalars(values), strict=True)
        return [(self.names[source], self.names[target], value) for source, target, value in pairs]

    def regulations(self) -> list[tuple[str, str, int]]:
        """(source, target, sign) for every edge, by target and then source.

        The sign is 1 for activation and -1 for inhibition. In a logical rule it may also be 0,
        for a source that does either, depending on the other sources.
        """
        return [(source, target, 1 if w > 0 else -1) for source, target, w in self.edges()]

    def require_weights(self, purpose: str) -> None:
        """Raise `ValueError` if some rule is no threshold function, and so has no weights.

        Parameters
        ----------
        purpose
            What needs the weights, such as "An edge screen". The message starts with it.
        """

    def require_scale(self, purpose: str) -> None:
        """Raise `ValueError` unless the network has weights whose sizes mean something.

        Parameters
        ----------
        purpose
            What needs the scale, such as "A temperature". The message starts with it.
        """
        self.require_weights(purpose)
        if not self.has_scale:
            raise ValueError(
                f"{purpose} depends on the scale of the weights, which `recode` had to give up to "
                "keep the dynamics exact. Use the original network. Spins at a temperature T "
                "behave like binary coding at T/4."
            )

    def step(self, states: ArrayLike, times: int = 1) -> States:
        """Return the states that the given states lead to.

        Parameters
        ----------
        states
            (N,) or (batch, N): numbers in the network's coding, booleans, or text such as "110".
            The labels of a Series or DataFrame are matched to the nodes' names.
        times
            How many steps to take.
        """
        bits = self.bits(states)
        after = self.form.step(bits.reshape(-1, self.size), whole_number("times", times))
        return from_bits(after.reshape(bits.shape), self.coding)

    def fields(self, states: ArrayLike) -> Floats:
        """Return each node's input minus its threshold, in the shape of `states`.

        The field is exactly 0 at a tie. A held node has its held value, and a field like any other.

        Parameters
        ----------
        states
            (N,) or (batch, N), in any form that `step` takes.
        """
        bits = self.bits(states)
        self.require_scale("A field")
        return energy.fields(self, bits.reshape(-1, self.size), self._rounding).reshape(bits.shape)

    def energy(self, states: ArrayLike) -> Any:
        """Return `-x W x / 2 + thresholds x` for a state x, or an array of these for a batch.

        The state is in the network's coding, and held nodes have their held values. If the weights
        are symmetric and no self-loop is negative, no update of one node raises the energy.

        Parameters
        ----------
        states
            (N,) or (batch, N), in any form that `step` takes.

        Examples
        --------
        >>> Network([[0, 1, 1], [1, 0, 1], [1, 1, 0]]).energy(["+++", "++-"])
        array([-3.,  1.])
        """
        bits = self.bits(states)
        values = energy.energies(self, [bits.reshape(-1, self.size)])
        return values if bits.ndim == 2 else float(values[0])

    def trajectory(self, state: ArrayLike, *, max_steps: int | None = None) -> States:
        """The states that are visited from a start, until the next one would be a repeat.

        Parameters
        ----------
        state
            The start, in any form that `step` takes.
        max_steps
            Stop after this many steps, even if no state has repeated.
        """
        start = self.bits(state)
        if start.ndim != 1:
            raise ValueError(f"A trajectory starts from one state, got shape {start.shape}.")
        limit = None if max_steps is None else whole_number("max_steps", max_steps)
        return from_bits(visit(self.form, start, limit), self.coding)

    def hold(self, values: Mapping[Any, Switch]) -> "Network":
        """Return this network with more nodes held on or off.

        A held node is a constant that appears in every state. With spins, a repressor that is held
        off activates its targets, so `hold` and `without` are different knock-outs.

        Parameters
        ----------
        values
            `{node: value}`. On is True, 1 or "on". Off is False, 0, -1 or "off".
        """
        return self.replace(held=self._held | self.switches(values))

    def without(self, nodes: Node | Iterable[Node]) -> "Network":
        """Return this network with some nodes and their edges removed.

        In a network of logical rules, a removed node counts as off.

        Parameters
        ----------
        nodes
            One node or several, by name or position.
        """
        gone = {self.names[self.index(node)] for node in as_nodes(nodes)}
        kept = np.delete(np.arange(self.size), list(map(self.index, gone))).tolist()
        if not kept:
            raise ValueError("A network needs a node, and this would remove them all.")
        blocks = [[name for name in block if name not in gone] for block in self.schedule or ()]
        held = {name: on for name, on in self.held.items() if name not in gone}
        return self._only(kept, schedule=blocks or None, held=held)

    def _only(self, kept: list[int], **conventions: Any) -> "Network":
        return self.replace(
            weights=self.weights[kept][:, kept],
            thresholds=self.thresholds[kept],
            names=[self.names[position] for position in kept],
            **conventions,
        )

    def replace(self, **changes: Any) -> "Network":
        """Return this network with some arguments of `Network` changed. Nothing is converted.

        A network of logical rules keeps its rules in either coding.

        Parameters
        ----------
        **changes
            The new arguments, such as `tie="off"` or `held=None`.
        """
        kept = {key: getattr(self, key) for key in ("weights", "thresholds", "has_scale")}
        kept["names"] = self._names
        return Network(**kept | self._conventions_by_position() | changes)

    def recode(self, coding: Coding) -> "Network":
        """Return the network in the other coding that has exactly the same dynamics.

        Only the thresholds change, so spins at a temperature T behave like binary coding at T/4.
        If floating point cannot hold the new thresholds exactly enough, each row is replaced by
        integers instead. The result then has `has_scale=False`, and refuses a temperature.

        Parameters
        ----------
        coding
            "spin" or "binary".
        """
        if one_of("coding", coding, OFF) == self.coding:
            return self
        if not self._held:
            return recoding.recode(self, coding)
        # All rows are converted, so that `held` can be undone.
        return recoding.recode(self.replace(held=None), coding).replace(held=self._held)

    def can_tie(self) -> bool:
        """Whether the sum at any free node equals its threshold in any state.

        If not, the tie rule makes no difference. The answer is exact. Finding it is a subset-sum
        problem, so a node with real weights from more than 48 sources may raise `Undecided`.
        """
        return ties.can_tie(self.unbroken_form)

    def to_graph(self) -> "nx.DiGraph[str]":
        """A NetworkX graph with every convention in it, which `from_graph` reads back."""
        from threshnet.network.graphs import graph_of

        return graph_of(self)

    def _integer_form(self, tie: Tie | None) -> IntegerForm:
        rows = rows_of(self.weights, self.thresholds)
        return integer_form(rows, self.coding, tie, self._held, self._block_of(), self.names)

    def _compared(self) -> tuple[object, ...]:
        # The form is among them, because the precision of the weights decides what is a tie.
        numbers = entries_of(self.weights), self.thresholds, self.form.fingerprint
        return self.names, self.conventions(), self.has_scale, *numbers

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A Network is immutable; `replace({name}=...)` returns a new one.")

    def __reduce__(self) -> tuple[Any, ...]:
        build = functools.partial(
            Network, names=self.names, has_scale=self.has_scale, **self.conventions()
        )
        return build, (self.weights, self.thresholds)

    def __repr__(self) -> str:
        return f"Network({self.describe()})"


def unchecked_network(
    weights: Floats, thresholds: Numbers, names: Names, coding: Coding
) -> Network:
    """Wrap arrays without copying them, and leave the integer form until it is needed.

    The caller must know that `Network` would accept them, as it does small multiples of one unit.
    """
    network = object.__new__(Network)
    network._set_conventions(names, coding)
    weights.flags.writeable = thresholds.flags.writeable = False
    vars(network).update(weights=weights, thresholds=thresholds)
    return network


def checked_network(net: object) -> Network:
    """Return `net` if it is a network; matrices and file names are the usual slips."""
    if not isinstance(net, Network):
        raise ValueError(
            f"Expected a Network, got a {type(net).__name__}. Make one with Network(weights), "
            "read(path) or model(name)."
        )
    return net


def may_tie(network: Network) -> bool:
    """Whether the tie rule may matter: `can_tie`, and true where that is too hard to decide."""
    try:
        return network.has_weights and ties.can_tie(network.unbroken_form, to_rule_out=True)
    except Undecided:
        return True
