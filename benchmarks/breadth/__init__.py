"""Every public function and command, beside its peer, at three sizes.

Each module here has a list `CASES`. Run them with `python -m benchmarks.breadth [WORD ...]`.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """One job.

    `prepare(size, rng)` builds the input, untimed, and returns two functions without arguments:
    ours, and the peer's or None. `sizes` are small, large, and the size at which the job is about
    ten times the large one; the peer sits that one out. Keep a whole job to about two seconds.

    A peer in another Python is called through `harness.elsewhere`, or through `harness.script` if
    ours is a command, whose name starts with "threshnet". `agree(ours, peers)` checks the answers.
    `goal` is the least speed-up that is wanted on the large input.
    """

    name: str
    prepare: Callable
    sizes: tuple
    unit: str
    peer: str = ""
    agree: Callable | None = None
    goal: float = 1.0

    @property
    def is_command(self):
        return self.name.startswith("threshnet")
