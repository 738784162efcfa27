"""Machines for one map, built on a counter whose selector says which cycle it runs through."""

import itertools
from typing import NamedTuple

import numpy as np

from threshnet.runtime.arrays import Integers
from threshnet.synthesis.cores.counters import counter_weights, shared_counter
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cube import bits_for, digits_of, serials
from threshnet.synthesis.machines.machine import Machine, side_by_side


class Paths(NamedTuple):
    """Paths that cover a map. Each starts where nothing leads, and ends after one round of a cycle.

    A cycle that has no tail is a path too. Paths overlap, and an element is listed for the first.

    Attributes
    ----------
    periods
        The length of each path's cycle.
    numbers
        Each element's path.
    left
        For each element, the number of elements from it to the end of its path, including both.
    overlap
        Whether some element lies on several paths.
    """

    periods: list[int]
    numbers: Integers
    left: Integers
    overlap: bool


def paths_of(images: Integers) -> Paths:
    """Cover the map that sends v to `images[v]`."""
    size, following = len(images), images.tolist()
    periods: list[int] = []
    numbers, left, overlap = [-1] * size, [0] * size, False
    leaves_first = np.argsort(np.bincount(images, minlength=size) > 0, kind="stable")
    for element in leaves_first.tolist():
        walk = []
        while numbers[element] < 0:
            numbers[element] = len(periods)
            walk.append(element)
            element = following[element]
        if not walk:
            continue
        if numbers[element] == len(periods):
            period, beyond = len(walk) - walk.index(element), 0
        else:  # the path goes on as an earlier one does, and has a whole round still to make
            period, overlap = periods[numbers[element]], True
            beyond = max(period, left[element])
        periods.append(period)
        for count, passed in enumerate(reversed(walk), beyond + 1):
            left[passed] = count
    return Paths(periods, np.array(numbers), np.array(left), overlap)


def counter_for(paths: Paths, fitter: Fitter) -> Machine:
    """A machine without inputs. An element has a state for each path that it lies on."""
    orbit, selector = shared_counter(paths.periods, int(paths.left.max()), fitter)
    starts = np.hstack([orbit[-paths.left], selector.codes[paths.numbers]])
    return Machine(counter_weights(orbit.shape[1], selector), np.ones((1, 0), np.int8), starts)


def addresses(images: Integers, limit: float, fitter: Fitter) -> Machine | None:
    """A machine with one state for each element, or None if it would need `limit` nodes.

    A counter holds the place on a cycle that an element finally runs beside. A register holds the
    way back from there: for each step, which of the elements with one image it takes.
    """
    size, later = len(images), images
    for _ in range(bits_for(size)):
        later = later[later]
    cyclic = np.unique(later)
    order = np.argsort(~np.isin(np.arange(size), cyclic), kind="stable")
    choices = np.empty(size, np.int64)
    choices[order] = serials(images[order])
    digits, current = [np.ones((size, 0), np.int8)], np.arange(size)
    widths: list[int] = []
    while (width := bits_for(int(choices[current].max()) + 1)) and sum(widths) < limit:
        fitter.spend(size * width)
        digits.append(digits_of(choices[current]))
        widths.append(width)
        current = images[current]
    counter = counter_for(paths_of(np.searchsorted(cyclic, images[cyclic])), fitter)
    if (count := sum(widths)) + counter.size >= limit:
        return None
    # Each bit copies the same bit of the next digit. If that digit has no such bit, it turns off.
    weights, first = np.zeros((count, count + 1), np.int64), 0
    for width, following in itertools.pairwise([*widths, 0]):
        bits = np.arange(first, first := first + width)
        weights[bits, np.where(bits - bits[0] < following, bits + width, -1)] = 1
    weights[:, -1] *= -1
    register = Machine(weights, counter.input_values, np.hstack(digits))
    return side_by_side([(counter, np.searchsorted(cyclic, current)), (register, np.arange(size))])
