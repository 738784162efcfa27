"""Observing runs that have not settled, so that they can be counted by their late-time average.

The simulator skips the asynchronous updates that change nothing. That reaches each fixed point
with the right chance, but it would overweight the states that a run leaves quickly. Here every
update counts as time, whether or not it changes the node.
"""

import functools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from threshnet.network.integer_form import IntegerForm
from threshnet.network.stepping import Bytes, Rows, turns_on
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import kernel
from threshnet.runtime.parallel import spread

OBSERVATIONS = 24
"""How often each run is observed. It first runs unobserved for equally long."""

_WEIGHTS_PER_CALL = 1 << 22  # Ctrl-C has to wait for the calls under way


def scheduled_observations(form: IntegerForm, states: Bits, deadline: Deadline) -> Iterator[Bits]:
    """Yield the states of all runs at consecutive late steps of the network's schedule."""
    states = form.step(states, OBSERVATIONS)
    for _ in range(OBSERVATIONS):
        deadline.check()
        yield (states := form.step(states))


def asynchronous_observations(
    form: IntegerForm,
    states: Bits,
    *,
    steps: int,
    seed: int,
    threads: int | None,
    deadline: Deadline,
) -> Iterator[Bits]:
    """Yield the states of all runs at evenly spaced times in the second half of `steps` steps.

    A step is N updates of a random node. The result does not depend on `threads`.
    """
    size, step_cost = form.node_count, len(form.weights) + form.size
    spacing = max(2, steps // (2 * OBSERVATIONS))
    stride = max(1, min(spacing, _WEIGHTS_PER_CALL // step_cost))
    each = max(1, _WEIGHTS_PER_CALL // (stride * step_cost))
    current = np.zeros((len(states), form.size), np.uint8)
    current[:, :size] = states
    groups = [
        (current[first : first + each], np.random.default_rng([seed, 1 + first]))
        for first in range(0, len(states), each)
    ]

    def advance(count: int, group: tuple[Bytes, np.random.Generator]) -> None:
        runs, generator = group
        # One pick in N + 1 is of no node. Otherwise a run in which every update changes a node
        # would be observed in the same phase each time.
        picks = generator.integers(size + 1, size=(len(runs), count * size), dtype=np.uint32)
        _update(form.rows, form.gate_starts, runs, picks)

    for observation in range(2 * OBSERVATIONS):
        for done in range(0, spacing, stride):
            work = functools.partial(advance, min(stride, spacing - done))
            for _ in spread(work, groups, threads=threads, deadline=deadline):
                pass
        if observation >= OBSERVATIONS:
            yield current[:, :size].astype(np.bool_)


@kernel
def _update(rows: Rows, gate_starts: Integers, states: Bytes, picks: NDArray[np.uint32]) -> None:
    """In each run, update the picked nodes in turn. A node's gates are computed just before it."""
    for run in range(len(states)):
        state = states[run]
        for node in picks[run]:
            if node < len(gate_starts) - 1:
                for gate in range(gate_starts[node], gate_starts[node + 1]):
                    state[gate] = turns_on(rows, gate, state)
                state[node] = turns_on(rows, node, state)
