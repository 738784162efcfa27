"""Placing the boxes of a wiring diagram."""

import numpy as np

from threshnet.runtime.arrays import Floats, Integers

_ROUNDS = 120
_ROOM = np.array([9.0, 11.0])  # points that a box keeps clear around itself
_ROOM_PER_ARROW = 1.1


def place(halves: Floats, sources: Integers, targets: Integers) -> Floats:
    """The boxes' centres in points. Linked boxes are close, and no two overlap."""
    size, between = len(halves), sources != targets
    degrees = np.bincount(np.append(sources[between], targets[between]), minlength=size)
    # A box with many arrows needs room for their tips.
    spacing = 1.6 if size < 30 else 1  # a large diagram has no room to spare
    reaches = halves + _ROOM + spacing * _ROOM_PER_ARROW * degrees[:, None]
    radii = reaches.mean(axis=1) + 3 * spacing
    lengths = np.full((size, size), np.inf)
    lengths[sources, targets] = lengths[targets, sources] = radii[sources] + radii[targets]
    typical = 2 * radii.mean()
    wanted = typical * _path_lengths(lengths / typical) ** 0.8
    centres = _stress_layout(wanted, reaches)
    for _ in range(20 * _ROUNDS):
        if not (push := _push_apart(centres, reaches)).any():
            break
        centres += push
    return centres


def _path_lengths(lengths: Floats) -> Floats:
    """Distances along the edges. Unconnected parts lie just beyond each other."""
    np.fill_diagonal(lengths, 0)
    for middle in range(len(lengths)):
        lengths = np.minimum(lengths, lengths[:, [middle]] + lengths[middle])
    apart = np.isinf(lengths)
    beyond = max(0.7 * lengths[~apart].max() + 1, 0.5 * np.sqrt(len(lengths)))
    return np.where(apart, beyond, lengths)


def _stress_layout(wanted: Floats, reaches: Floats) -> Floats:
    """Stress majorisation (Gansner, Koren and North, 2004) from classical scaling.

    In the later rounds the boxes also repel, because stress alone ignores their size.
    """
    size = len(wanted)
    centring = np.eye(size) - 1 / size
    values, vectors = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    centres = np.random.default_rng(0).normal(
        size=(size, 2)
    )  # separates nodes that are wired alike
    centres[:, :size] += (vectors * np.sqrt(np.abs(values)))[:, :-3:-1]
    weights = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    totals = np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
    for done in range(2 * _ROUNDS):
        offsets = centres[:, None] - centres
        stretch = weights * (wanted / np.maximum(np.hypot(*offsets.T), 1e-9) - 1)
        centres += 0.8 * np.einsum("ij,ijk->ik", stretch, offsets) / totals
        if done >= _ROUNDS:
            centres += _push_apart(centres, reaches)
    return centres


def _push_apart(centres: Floats, reaches: Floats) -> Floats:
    """A move for each box, away from the boxes that are too near it."""
    offsets, needed = centres[:, None] - centres, reaches[:, None] + reaches
    nearness = np.hypot(*(offsets / needed).T)
    np.fill_diagonal(nearness, 1)
    shortfall = np.where(nearness < 1, 1.02 / np.maximum(nearness, 0.1) - 1, 0)
    return np.asarray(0.4 * np.einsum("ij,ijk->ik", shortfall, offsets))
