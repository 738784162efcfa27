"""Proofs that transitions cannot all be made, put into words."""

import numpy as np

from threshnet.errors import Unrealizable
from threshnet.synthesis.active_set import Integers, Spins
from threshnet.synthesis.problem import Obstacle
from threshnet.synthesis.request import Request
from threshnet.synthesis.separation import Conflict
from threshnet.synthesis.wiring import Wiring

_SHOWN = 12
_WAYS_OUT = "Hidden neurons can make any transitions possible, or a best fit can give some up."


def identities(states: Spins, *, self_dual: bool = False) -> Integers:
    """For each row, the first row that equals it or, if `self_dual`, its mirror image."""
    packed = np.packbits((states * states[:, :1] if self_dual else states) > 0, axis=1)
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(row.tobytes(), k) for k, row in enumerate(packed)], np.int64)


def refuse_contradictions(request: Request) -> None:
    """Raise `Unrealizable`, naming every place, if a state is to have two successors."""
    first = identities(request.inputs, self_dual=request.self_dual)
    outputs = request.outputs * request.inputs[:, -1:]  # as the one of a mirror pair has them
    differs = outputs != outputs[first]
    if not differs.any():
        return
    later, neuron = np.argwhere(differs)[0].tolist()
    clashing = np.unique(first[differs.any(axis=1)])
    lines = []
    for start in clashing[: _SHOWN + 1]:
        visits = np.flatnonzero(first == start)
        distinct = visits[np.unique(identities(outputs[visits]))]
        lines.append(", but ".join(map(request.describe, distinct[:_SHOWN])))
    pair = np.array([first[later], later])
    raise Unrealizable(
        f"No network makes these transitions: {len(clashing)} "
        f"state{' has' if len(clashing) == 1 else 's have'} more than one successor"
        f"{', counting mirror images' * request.self_dual}.\n{_listed(lines, len(clashing))}\n"
        f"In the {'first case' if len(clashing) > 1 else 'same state'}, "
        f"{request.names[neuron]} would have to turn both on and off. "
        f"{_on_cycles(request, pair)}{_WAYS_OUT}",
        neuron=neuron,
        certificate=np.isin(np.arange(len(first)), pair).tolist(),
    )


def refuse_shared_states(request: Request, rows: Integers) -> None:
    """Raise if any state comes twice among these rows of cycles."""
    first = identities(request.states[rows])
    for row in np.flatnonzero(first != np.arange(len(rows)))[:1]:
        raise ValueError(
            f"Cycles cannot share a state, but {request.place(rows[first[row]])} and "
            f"{request.place(rows[row])} are the same. Give each cycle once, and once round."
        )


def unrealizable(request: Request, wiring: Wiring, obstacle: Obstacle) -> Unrealizable:
    """The exception that explains an obstacle."""
    part, conflict = obstacle
    conflict = _opposite_rows(part.system.rows) or conflict
    transitions, neurons = part.transitions[conflict.rows], part.neurons[conflict.rows]
    lines = [
        f"{request.describe(t)}: {request.names[j]} {'on' if request.outputs[t, j] > 0 else 'off'}"
        for t, j in zip(transitions[: _SHOWN + 1], neurons, strict=False)
    ]
    listing = _listed(lines, len(transitions))
    if wiring.symmetric:
        return Unrealizable(f"No symmetric weights do all of this:\n{listing}\n{_WAYS_OUT}")
    neuron = int(neurons[0])
    certificate = np.zeros(len(request.sources), object)
    certificate[transitions] = conflict.multipliers
    # The proof survives a self-loop only if the neuron's own column adds up to zero as well.
    own = certificate @ (request.inputs[:, neuron] * request.outputs[:, neuron]).astype(object)
    lacks_loop = own and wiring.self_loops and neuron not in part.sources
    hint = "The wiring gives it no self-loop: allowing self-loops may help. " * bool(lacks_loop)
    return Unrealizable(
        f"No weights{' within the wiring' * wiring.restricted} let {request.names[neuron]} do all "
        f"of this without a tie:\n{listing}\n{hint}{_WAYS_OUT}",
        neuron=neuron,
        certificate=certificate.tolist(),
    )


def _opposite_rows(rows: Spins) -> Conflict | None:
    """The plainest conflict there is: the same inputs, with opposite outputs."""
    first = identities(np.vstack([rows, -rows]))[len(rows) :] if rows.all() else np.empty(0, int)
    for row in np.flatnonzero(first < len(rows))[:1]:
        return Conflict(np.sort([row, first[row]]), np.ones(2, object)) if rows.size else None
    return None


def _on_cycles(request: Request, pair: Integers) -> str:
    numbers = np.searchsorted(request.starts, request.sources[pair], side="right") - 1
    if not all(request.series[number].closed for number in numbers):
        return ""
    if numbers[0] != numbers[1]:
        return "Cycles cannot share a state. "
    return "A cycle is given once round, without repeating its first state. "


def _listed(lines: list[str], total: int) -> str:
    more = [f"and {total - _SHOWN} more"] * (total > _SHOWN)
    return "\n".join(f"  {line}" for line in lines[:_SHOWN] + more)
