"""The `start` option: a whole state, or initial values for some nodes with the others random."""

from collections.abc import Mapping
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.network import Network
from threshnet.network.names import Switch
from threshnet.network.subcube import FREE, Subcube
from threshnet.results import counted

Start: TypeAlias = Mapping[Any, Switch] | Subcube | ArrayLike | None


def given_values(net: Network, start: Start) -> dict[str, bool]:
    """Check a state, a subcube or `{node: on or off}`, and return it as `{name: on}`."""
    if isinstance(start, str) and "?" in start:
        start = Subcube(start)
    if isinstance(start, Subcube):
        if len(start.pattern) != net.size:
            given_size = counted(len(start.pattern), "node")
            raise ValueError(f"`start` has {given_size}, and the network has {net.size}.")
        start = start.fixed_nodes(net.names)
    if start is None:
        return {}
    if not _is_mapping(start):
        state = net.bits(cast("ArrayLike", start)).reshape(-1, net.size)
        if len(state) != 1:
            raise ValueError(f"`start` must be one state, got {len(state):,} states.")
        return dict(zip(net.names, state[0].tolist(), strict=True))
    positions = net.switches(cast("Mapping[Any, Switch]", start))
    given = {net.names[position]: on for position, on in positions.items()}
    for name, on in given.items():
        if net.held.get(name, on) != on:
            wanted, held = ("on", "off") if on else ("off", "on")
            raise ValueError(f"Node {name!r} cannot start {wanted}, since it is held {held}.")
    return given


def start_subcube(net: Network, start: Mapping[str, bool]) -> Subcube:
    """The states that a run may start from: the given and the held nodes have their values."""
    values = np.full(net.size, FREE)
    fixed = net.switches({**start, **net.held})
    values[list(fixed)] = list(fixed.values())
    return Subcube.from_values(values)


def start_values(net: Network, start: Start) -> NDArray[np.int8]:
    """Check a start that may be a batch of states, and return rows of `Subcube.values`."""
    has_gaps = isinstance(start, Subcube) or (isinstance(start, str) and "?" in start)
    if start is None or has_gaps or _is_mapping(start):
        return start_subcube(net, given_values(net, start)).values[None]
    states = net.bits(cast("ArrayLike", start)).reshape(-1, net.size)
    if not len(states):
        raise ValueError("`start` has no states. Give at least one, or None for a random start.")
    return states.astype(np.int8)


def _is_mapping(start: Start) -> bool:
    """Whether it gives values by node, as a dictionary or a Series does and a table does not."""
    return hasattr(start, "keys") and getattr(start, "ndim", 1) == 1
