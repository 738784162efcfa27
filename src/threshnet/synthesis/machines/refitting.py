"""Change a machine's nodes or inputs, and fit new weights to the states that it visits."""

import contextlib

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Integers, Spins
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cube import first_equal, spins
from threshnet.synthesis.design import network_of
from threshnet.synthesis.machines.machine import Machine, beside_inputs

_MOST_TO_PRUNE = 2 * 10**6  # transitions times the square of the number of nodes


def pruned(machine: Machine, table: Integers, least: int, fitter: Fitter) -> Machine:
    """Drop nodes one by one, while the others tell the elements apart and find weights."""
    if len(machine.weights) <= least or table.size * len(table) * machine.size**2 > _MOST_TO_PRUNE:
        return machine
    states, elements = machine.visited(table)
    before, after = _updates(machine, states)
    weights, kept = machine.weights, np.ones(machine.size + 1, bool)
    with contextlib.suppress(Undecided):
        for node in reversed(range(count := len(weights))):
            tried = kept & (np.arange(len(kept)) != node)
            if (elements[first_equal(states[:, tried[:count]])] != elements).any():
                continue
            readers = np.flatnonzero(tried[:count] & (weights[:, node] != 0))
            if (rows := _rows(before[:, tried[:-1]], after[:, readers], fitter)) is not None:
                weights, kept = weights.copy(), tried
                weights[readers, node], weights[np.ix_(readers, kept)] = 0, rows
    nodes = kept[: len(weights)]
    return machine._replace(weights=weights[nodes][:, kept], starts=machine.starts[:, nodes])


def with_input_values(machine: Machine, table: Integers, values: Spins, fitter: Fitter) -> Machine:
    """The machine with other inputs if its nodes can do the same with those, and else as it is."""
    if np.array_equal(values, machine.input_values):
        return machine
    width, weights = len(machine.weights), machine.weights
    readers = np.flatnonzero(weights[:, width:-1].any(axis=1))
    with contextlib.suppress(Undecided):
        fitter.spend(table.size * machine.size**2)
        before, after = _updates(machine, states := machine.visited(table)[0])
        inputs = np.tile(values.repeat(len(states), axis=0), (machine.steps, 1))
        points = np.hstack([before[:, :width], inputs])
        if (rows := _rows(points, after[:, readers], fitter)) is not None:
            weights = np.insert(weights[:, [*range(width), -1]], [width] * values.shape[1], 0, 1)
            weights[readers] = rows
            return machine._replace(weights=weights, input_values=values)
    return machine


def _updates(machine: Machine, states: Spins) -> tuple[Spins, Spins]:
    """All nodes before and after each update, while each map is applied to each state."""
    form = network_of(machine.all_weights()).form
    runs = [beside_inputs(states, machine.input_values)]
    for _ in range(machine.steps):
        runs.append(spins(form.step(runs[-1] > 0)))
    return np.vstack(runs[:-1]), np.vstack(runs[1:])


def _rows(points: Spins, labels: Spins, fitter: Fitter) -> Integers | None:
    """A row for each column of labels, or None as soon as one has none."""
    rows = np.zeros((labels.shape[1], points.shape[1] + 1), np.int64)
    for row, column in zip(rows, labels.T, strict=True):
        if (found := fitter.row(points, column)) is None:
            return None
        row[:] = found
    return rows
