"""Testing whether a network recalls patterns from noisy cues."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.dynamics.noise import Noise
from threshnet.learning.arrays import frozen, strips
from threshnet.learning.memories.patterns import as_pairs, known_names
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.state_parser import parse_states
from threshnet.network.states import States, from_bits
from threshnet.results import Evidence, Result, counted, network_fields, records
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.checks import fraction, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 1024  # cues that run together
_WORK = 2**31  # multiplications between two looks at the clock
_LEAST_WORK = 2**21  # multiplications that take as long as a look for settled states


@dataclass(frozen=True, eq=False, repr=False)
class Recall(Result):
    """How close a network came to each pattern, starting from random cues.

    Attributes
    ----------
    network : Network
        The network that was tested.
    overlaps : (patterns, cues) ndarray
        The overlap of the last state with the target, which is the mean product of their spins.
        It is 1 if they agree, and -1 if they are opposites.
    balanced_overlaps : (patterns, cues) ndarray
        The overlap when the target's active and inactive neurons count equally as groups
        (Tsodyks and Feigel'man, 1988), rounded to the nearest value that an overlap can take.
        It is near 0 for a state that is unrelated to the target, however sparse both are.
    noise : float
        The share of neurons that were flipped in each cue.
    steps : int
        The number of steps from each cue.
    overlap : float
        The value that both overlaps must reach for a cue to succeed.
    seed : int
        The seed of the random cues and updates.
    asynchronous : bool
        Whether random neurons were updated one at a time.
    temperature : float
        The temperature of the updates, in the units of the weights.
    """

    network: Network
    overlaps: Floats
    balanced_overlaps: Floats
    noise: float
    steps: int
    overlap: float
    seed: int
    asynchronous: bool = False
    temperature: float = 0.0

    @property
    def successes(self) -> Bits:
        """For each pattern and cue, whether both overlaps reached `overlap`."""
        return np.minimum(self.overlaps, self.balanced_overlaps) >= self.overlap

    @property
    def rate(self) -> float:
        """The share of cues that succeeded."""
        return float(self.successes.mean())

    @property
    def evidence(self) -> Evidence:
        size = self.network.size
        random_cues = 0 < _flip_count(self.noise, size) < size
        return "estimate" if random_cues or self.asynchronous or self.temperature else "exact"

    def summary(self) -> str:
        updates = "asynchronous updates" if self.asynchronous else None
        return f"{self.verdict()}\n{self.network.describe(updates=updates)}"

    def verdict(self) -> str:
        """How many cues succeeded, in words."""
        flipped = _flip_count(self.noise, self.network.size)
        text = (
            f"{self.successes.sum()} of {self.overlaps.size} random cues with {flipped} of "
            f"{self.network.size} nodes flipped had an overlap of at least {self.overlap:g} after "
            f"{counted(self.steps, 'asynchronous step' if self.asynchronous else 'step')}"
        )
        if self.temperature:
            text += f" at temperature {self.temperature:g} (any tie is a coin toss)"
        # Mention the second measure only where it changes the count.
        differs = ((self.overlaps >= self.overlap) != self.successes).any()
        return text + (", with active and inactive nodes weighted equally." if differs else ".")

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns()).rename_axis("pattern").reset_index()

    def _data(self) -> dict[str, Any]:
        return network_fields(self.network) | {
            "noise": self.noise,
            "cues": self.overlaps.shape[1],
            "steps": self.steps,
            "overlap": self.overlap,
            "seed": self.seed,
            "asynchronous": self.asynchronous,
            "temperature": self.temperature,
            "rate": self.rate,
            "patterns": records(self._columns()),
        }

    def _columns(self) -> dict[str, Floats]:
        return {
            "recalled": self.successes.mean(axis=1),
            "overlap": self.overlaps.mean(axis=1),
            "balanced_overlap": self.balanced_overlaps.mean(axis=1),
        }


def overlap(states: ArrayLike, patterns: ArrayLike) -> Any:
    """Return the mean product of a state and a pattern as spins, for every such pair.

    It is 1 if they agree, and -1 if they are opposites. The result has a row for each state and a
    column for each pattern. A single state or pattern has no such axis.

    Parameters
    ----------
    states : (N,) or (batch, N) array_like, Series, DataFrame, str or list of str
        The states, in either coding.
    patterns : (N,) or (P, N) array_like, Series, DataFrame, str or list of str
        The patterns, in either coding. If both have labels, these are matched.

    Examples
    --------
    >>> overlap("1110", ["1111", "0001"])
    array([ 0.5, -1. ])
    """
    ours, names, *_ = parse_states(states)
    theirs = parse_states(patterns, known_names(names)).bits
    kind: Any = np.float32 if len(names) <= 2**24 else np.float64  # in which the sums are exact
    spins = 2 * theirs.T.astype(kind) - 1
    sums = 2 * (ours.astype(kind) @ spins) - spins.sum(axis=0)
    products = np.divide(sums, len(names), dtype=np.float64)
    return products if products.ndim else float(products)


def corrupt(patterns: ArrayLike, noise: float, *, seed: int = 0) -> States:
    """Make noisy copies of patterns, by flipping randomly chosen neurons in each.

    Parameters
    ----------
    patterns : (N,) or (P, N) array_like, DataFrame, str or list of str
        One pattern, or one in each row. The copies have the same shape, order and coding.
    noise : float
        The share of neurons to flip, which is rounded to a whole number of neurons.
    seed : int
        The seed for choosing the neurons.

    Examples
    --------
    >>> corrupt([0, 0, 0, 0, 0], 0.4).sum().item()
    2
    """
    bits, _, coding, *_ = parse_states(patterns)
    return from_bits(_flipped(np.atleast_2d(bits), noise, seed).reshape(bits.shape), coding)


def recall(
    network: Network,
    patterns: ArrayLike,
    *,
    targets: ArrayLike | None = None,
    noise: float = 0.1,
    cues: int = 20,
    steps: int = 30,
    overlap: float = 0.9,
    asynchronous: bool = False,
    temperature: float = 0,
    seed: int = 0,
    timeout: float | None = None,
) -> Recall:
    """Run a network from noisy copies of patterns, and measure how close it comes to each.

    Parameters
    ----------
    network : Network
        The network to test.
    patterns : (P, N) array_like, DataFrame or list of str
        The patterns, one in each row, in either coding. Labels are matched to the nodes' names.
    targets : (P, N) array_like, DataFrame, list of str or None
        Where the network should be after `steps` steps. By default that is the pattern itself.
        For a cycle, pass `np.roll(patterns, -steps, axis=0)`.
    noise : float
        The share of neurons that are flipped in each cue.
    cues : int
        The number of random cues for each pattern.
    steps : int
        The number of steps to run from each cue.
    overlap : float
        The overlap with the target that counts as success. The balanced overlap must reach it too
        (see `Recall`), because any two sparse states have a plain overlap near 1.
    asynchronous : bool
        Whether to update one random neuron at a time. A step is then N such updates.
    temperature : float
        The noise of the updates, in the units of the weights, as in `simulate`. The clamped rule
        divides Hebb's matrix by P, so Hopfield's temperature T is `T * N / P` for its networks.
    seed : int
        The seed for the random cues and updates.
    timeout : float or None
        The seconds after which to raise `Undecided`. None sets no limit.
    """
    deadline = Deadline(timeout)
    pairs = as_pairs(patterns, targets, checked_network(network)._names)
    cues, steps = whole_number("cues", cues, least=1), whole_number("steps", steps)
    noise, overlap = fraction("noise", noise), fraction("overlap", overlap)
    heat = Noise.of(network, temperature, None).temperature
    (count, size), seed = pairs.inputs.shape, whole_number("seed", seed)
    require_memory(6 * count * cues * size, f"Recall from {count * cues} cues")
    states = network.bits(_flipped(np.repeat(pairs.inputs > 0, cues, axis=0), noise, seed))
    if asynchronous or heat:
        from threshnet.dynamics import simulate

        how: dict[str, Any] = {"method": "sample", "runs": 1, "progress": False, "seed": seed}
        how |= {"asynchronous": asynchronous, "temperature": heat, "timeout": deadline.remaining}
        states = simulate(network, steps, start=states, **how).last_states > 0
    else:
        for first in range(0, len(states), _BATCH):
            batch = slice(first, first + _BATCH)
            states[batch] = _run(network, states[batch], steps, deadline)
    plain, balanced = _overlaps(states.reshape(count, cues, size), pairs.targets > 0)
    test = noise, steps, overlap, seed, bool(asynchronous), heat
    return Recall(network, frozen(plain), frozen(balanced), *test)


def _overlaps(states: Bits, targets: Bits) -> tuple[Floats, Floats]:
    """The plain and the balanced overlaps of (P, cues, N) states with (P, N) targets."""
    size, active = targets.shape[1], targets.sum(axis=1, keepdims=True)
    ours, theirs = np.packbits(states, axis=2), np.packbits(targets, axis=1)[:, None]
    missed = np.bitwise_count(theirs & ~ours).sum(axis=2, dtype=np.int64)
    extra = np.bitwise_count(ours & ~theirs).sum(axis=2, dtype=np.int64)
    # A target that is all on or all off has only one group, which gives the plain overlap.
    groups = 1 + (active % size > 0)
    rates = missed / np.maximum(1, active) + extra / np.maximum(1, size - active)
    # Without rounding, the chance imbalance of a random pattern would fail cues on the boundary.
    weighted = np.rint(size * rates / groups)
    return (size - 2 * (missed + extra)) / size, (size - 2 * weighted) / size


def _run(network: Network, states: Bits, steps: int, deadline: Deadline) -> Bits:
    """Step the states. Those that reach a fixed point or a cycle of period 2 skip the rest."""
    form, ends, moving, done = network.form, states.copy(), np.arange(len(states)), 0
    while done < steps and len(moving):
        deadline.check()
        work = len(moving) * (form.size + len(form.weights))
        ahead = min(max(2, done // 3, _LEAST_WORK // work), _WORK // work, 1000)
        ahead += (steps - done - ahead) % 2  # an even number remains, which a period of 2 divides
        if done + ahead + 2 >= steps:
            ends[moving] = form.step(states, steps - done)
            break
        before = form.step(states, ahead)
        ends[moving] = states = form.step(before, 2)
        changed, done = (states != before).any(axis=1), done + ahead + 2
        moving, states = moving[changed], states[changed]
    return ends


def _flip_count(noise: float, size: int) -> int:
    return int(fraction("noise", noise) * size + 0.5)


def _flipped(bits: Bits, noise: float, seed: int) -> Bits:
    count, places = _flip_count(noise, bits.shape[1]), np.arange(bits.shape[1])
    random, flipped = np.random.default_rng(whole_number("seed", seed)), bits.copy()
    for strip in strips(len(bits)):  # NumPy shuffles integers faster than booleans
        order = places[None].repeat(strip.stop - strip.start, axis=0)
        flipped[strip] ^= random.permuted(order, axis=1, out=order) < count
    return flipped
