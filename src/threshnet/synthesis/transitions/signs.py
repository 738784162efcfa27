"""Find the edges that every network that fits the data has, with the same sign."""

import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from threshnet.errors import Undecided
from threshnet.network import Network
from threshnet.results import Evidence, Result
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.separation import Conflict, Inequalities
from threshnet.synthesis.design import DEFAULT_TIMEOUT, Design, designed_fields

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ForcedSigns(Result):
    """For each edge of a design, whether the data force it to exist with its sign.

    Attributes
    ----------
    network : Network
        The design's network.
    signs : array
        With row = target. An entry is 1 or -1 if it is proved that every network that fits the data
        has a weight of this sign there. Otherwise it is 0.
    decided : array of bool
        False where time ran out. Where it is True, a 0 in `signs` means that some network fits the
        data without this edge.
    """

    network: Network
    signs: Integers
    decided: Bits

    @property
    def evidence(self) -> Evidence:
        """It is "partial" if time ran out before every edge was decided, and else "exact"."""
        return "exact" if self.decided.all() else "partial"

    def summary(self) -> str:
        edges, left = len(self.network.weights.nonzero()[0]), np.count_nonzero(~self.decided)
        undecided = f" Time ran out with {left} undecided." * bool(left)
        return (
            f"The data force {np.count_nonzero(self.signs)} of the {edges} edges.{undecided}\n"
            f"Network: {self.network.describe()}"
        )

    def verdicts(self) -> list[str]:
        """For each of `network.edges()`, whether it is forced: "yes", "no" or "undecided"."""
        words = np.where(self.decided, np.where(self.signs, "yes", "no"), "undecided")
        verdicts: list[str] = words[self.network.weights.nonzero()].tolist()
        return verdicts

    def to_frame(self) -> "pd.DataFrame":
        """The network's edges, each with its verdict under "forced"."""
        import pandas as pd

        frame = pd.DataFrame(self.network.edges(), columns=["source", "target", "weight"])
        return frame.assign(forced=self.verdicts())

    def _data(self) -> dict[str, Any]:
        return designed_fields(self.network) | {"forced_signs": self.signs, "decided": self.decided}


def forced_signs(design: Design, *, timeout: float | None = DEFAULT_TIMEOUT) -> ForcedSigns:
    """Say for each edge of a design whether every network that fits the data has it.

    The networks considered obey the same wiring and make the same transitions, with the same values
    of any hidden nodes. Values that a best fit got wrong are left open.

    Parameters
    ----------
    design
        The result of `synthesize`.
    timeout
        The limit in seconds, or None for no limit. Edges that are left over are marked undecided.

    Examples
    --------
    >>> from threshnet import synthesize
    >>> forced_signs(synthesize(cycles=[["00", "01", "11", "10"]])).signs
    array([[ 0,  1],
           [-1,  0]])
    """
    if not isinstance(design, Design):
        raise ValueError(f"Expected the result of `synthesize`, got a {type(design).__name__}.")
    deadline, size = Deadline(timeout), design.network.size
    signs = np.sign(np.asarray(design.network.weights)).astype(np.int64)
    # A last column for the biases, which are never tested.
    forced, decided = np.zeros((size, size + 1), np.int64), np.ones((size, size + 1), np.int64)
    decided[:, :size] = signs == 0
    with contextlib.suppress(Undecided):
        for part in design._problem.parts():
            needed, settled = part.take(forced), part.take(decided)
            try:
                _decide_group(part.system, np.flatnonzero(settled == 0), needed, settled, deadline)
            finally:
                part.put(forced, needed)
                part.put(decided, settled)
    return ForcedSigns(design.network, signs * forced[:, :size], decided[:, :size] == 1)


def _decide_group(
    system: Inequalities, group: Integers, needed: Integers, settled: Integers, deadline: Deadline
) -> None:
    """Try to remove a whole group of edges. If that fails, try each half of the group.

    The solutions form a convex set, so an edge that cannot be zero cannot change its sign either.
    """
    if not len(group := group[settled[group] == 0]):
        return
    columns = np.delete(np.arange(len(needed)), group)
    rest = system.only_columns(columns)
    # A group's failure decides nothing, so it needs no exact proof.
    may_succeed = len(group) == 1 or rest.guess(deadline).weights is not None
    if may_succeed and not isinstance(found := rest.solve(deadline), Conflict):
        settled[group] = settled[columns[found == 0]] = 1
        return
    if len(group) == 1:
        needed[group] = settled[group] = 1
        return
    for half in np.array_split(group, 2):
        _decide_group(system, half, needed, settled, deadline)
