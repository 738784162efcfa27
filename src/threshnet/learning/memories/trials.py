"""Storing random sets of patterns and testing their recall, for capacities and phase diagrams."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from threshnet.errors import Unrealizable
from threshnet.learning.memories.patterns import NoMemory
from threshnet.learning.memories.retrieval import Recall, recall
from threshnet.learning.memories.rules import Rule
from threshnet.learning.memories.training import learn
from threshnet.network import Network
from threshnet.runtime.arrays import Bits
from threshnet.runtime.checks import fraction
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory

_CUED_PATTERNS = 16  # the most patterns of each set that are tested


class Memory(NamedTuple):
    """Random patterns, the network that has learned them, and the seed of its tests."""

    patterns: Bits
    network: Network
    seed: int


@dataclass(frozen=True)
class Trials:
    """What all trials share. `learning` has options of `learn`, and `test` those of `recall`."""

    size: int
    rule: Rule
    activity: float | None
    sequence: bool
    learning: dict[str, Any]
    test: dict[str, Any]
    seed: int
    deadline: Deadline

    @property
    def hopfield(self) -> bool:
        """Whether this is Hebb's rule for unbiased patterns, with all connections."""
        return self.rule.hebbian and self.activity is None and not self.learning["dilution"]

    def memory(self, load: int, number: int) -> Memory | None:
        """The set of `load` patterns that has this number, or None if the rule refuses it."""
        require_memory(32 * load * self.size, f"A set of {load:,} patterns")
        random = np.random.default_rng([self.seed, load, number])
        draws = random.random((load, self.size))
        patterns = draws < 0.5 if self.activity is None else draws.argsort() < self._active()
        test_seed, seed = (int(random.integers(2**62)) for _ in range(2))
        options: dict[str, Any] = self.learning | {"seed": seed, "timeout": self.deadline.remaining}
        # Storkey's rule favours recent patterns, so those that are cued must not all come first.
        order = random.permutation(load)
        shown = patterns[order], self.after(patterns, 1)[order] if self.sequence else None
        try:
            network = learn(*shown, rule=self.rule.name, coding="spin", **options)
        except (NoMemory, Unrealizable):
            return None
        return Memory(patterns, network, test_seed)

    def after(self, patterns: Bits, steps: int) -> Bits:
        """Where each pattern should be after so many steps."""
        return np.roll(patterns, -steps, axis=0) if self.sequence else patterns

    def recall(self, memory: Memory, temperature: float) -> Recall:
        """Run one cue for each of the first patterns."""
        patterns, network, seed = memory
        # `learn` divides Hebb's matrix by P. Only with N does one temperature suit every load.
        scale = self.size / len(patterns) if self.rule.hebbian else 1
        targets = self.after(patterns, self.test["steps"])[:_CUED_PATTERNS]
        return recall(
            network,
            patterns[:_CUED_PATTERNS],
            targets=targets if self.sequence else None,
            cues=1,
            temperature=temperature * scale,
            seed=seed,
            timeout=self.deadline.remaining,
            **self.test,
        )

    def _active(self) -> int:
        count = int(fraction("activity", self.activity) * self.size + 0.5)
        if not 0 < count < self.size:
            raise ValueError(
                f"With `activity` {self.activity}, {count} of {self.size} neurons are on, so all "
                "patterns would be the same."
            )
        return count
