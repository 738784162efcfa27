"""Find the edges that every network that fits the data has, with the same sign."""

import contextlib
import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from threshnet.errors import Undecided
from threshnet.network import Network
from threshnet.network.weights import entries_of
from threshnet.results import Evidence, Result, counted
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.solvers.separation import Conflict, Inequalities
from threshnet.synthesis.design import DEFAULT_TIMEOUT, Design, designed_fields
from threshnet.synthesis.problem import Matrix

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class ForcedSigns(Result):
    """For each edge of a design, whether the data force it to exist with its sign.

    Attributes
    ----------
    network : Network
        The design's network.
    tolerance : int
        How many wrong values of each node were allowed for.
    conditions : tuple of str
        What the verdicts rest on besides the data and the wiring, in words.
    """

    network: Network
    tolerance: int
    conditions: tuple[str, ...]
    _forced: Bits  # for each of `network.edges()`
    _decided: Bits

    @functools.cached_property
    def signs(self) -> Matrix:
        """A matrix with row = target, which is sparse if the network's weights are.

        An entry is 1 or -1 if it is proved that every network that fits the data has a weight of
        this sign there. Otherwise it is 0.
        """
        weights = self.network.weights
        targets, sources, values = (column[self._forced] for column in entries_of(weights))
        if not isinstance(weights, np.ndarray):
            return type(weights)((np.sign(values), (targets, sources)), shape=weights.shape)
        signs = np.zeros_like(weights)
        signs[targets, sources] = np.sign(values)
        return signs

    @property
    def decided(self) -> Bits:
        """A matrix that is False where time ran out.

        Where it is True, a 0 in `signs` means that some network fits the data without this sign.
        """
        size = self.network.size
        if self._decided.all():
            return np.broadcast_to(True, (size, size))
        require_memory(size**2, f"A full matrix of {size:,} nodes")
        decided = np.ones((size, size), bool)
        decided[entries_of(self.network.weights)[:2]] = self._decided
        return decided

    @property
    def evidence(self) -> Evidence:
        """It is "partial" if time ran out before every edge was decided, and else "exact"."""
        return "exact" if self._decided.all() else "partial"

    def summary(self) -> str:
        forced, left = np.count_nonzero(self._forced), np.count_nonzero(~self._decided)
        undecided = f" Time ran out with {left} undecided." * bool(left)
        despite = f", even if each node may get {counted(self.tolerance, 'value')} wrong"
        claim = f"The data force {forced} of the {len(self._forced)} edges"
        claim += f"{despite * bool(self.tolerance)}.{undecided}"
        return "\n".join([claim, *self.conditions, f"Network: {self.network.describe()}"])

    def verdicts(self) -> list[str]:
        """For each of `network.edges()`, whether it is forced: "yes", "no" or "undecided"."""
        words = np.where(self._decided, np.where(self._forced, "yes", "no"), "undecided")
        verdicts: list[str] = words.tolist()
        return verdicts

    def to_frame(self) -> "pd.DataFrame":
        """The network's edges, each with its verdict under "forced"."""
        import pandas as pd

        frame = pd.DataFrame(self.network.edges(), columns=["source", "target", "weight"])
        return frame.assign(forced=self.verdicts())

    def _data(self) -> dict[str, Any]:
        data = designed_fields(self.network) | {"forced": self.verdicts()}
        if isinstance(self.network.weights, np.ndarray):
            data = designed_fields(self.network)
            data |= {"forced_signs": self.signs, "decided": self.decided}
        return data | {"tolerance": self.tolerance, "conditions": list(self.conditions)}


def forced_signs(
    design: Design, *, tolerance: int = 0, timeout: float | None = DEFAULT_TIMEOUT
) -> ForcedSigns:
    """Say for each edge of a design whether every network that fits the data has it.

    The networks considered obey the same wiring and make the same transitions, with the same values
    of any hidden nodes. Values that a best fit got wrong are left open. If values were missing, a
    sign is forced only if it is the same for every way of filling them in.

    Parameters
    ----------
    design
        The result of `synthesize`.
    tolerance
        Also consider the networks that get up to this many further values of each node wrong. Use
        it for noisy data, in which one wrong value is enough to force a false edge.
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
    deadline, problem = Deadline(timeout), design._problem
    tolerance = whole_number("tolerance", tolerance)
    signs = np.sign(problem.entries(design._weights))
    signs[len(problem.wiring.sources) :] = 0  # the biases are never tested
    used = np.flatnonzero(signs)  # in the order of `network.edges()`
    forced, decided = np.zeros(len(signs), bool), signs == 0
    # Joint parts of many symmetric weights are too large to solve again and again.
    by_search = problem.wiring.symmetric and problem.wiring.is_sparse
    with contextlib.suppress(Undecided):
        for part in () if by_search else problem.parts():
            needed, settled = forced[part.entries], decided[part.entries]
            try:
                _decide_group(part.system, np.flatnonzero(~settled), needed, settled, deadline)
            finally:
                part.put(forced, needed)
                part.put(decided, settled)
    # A sign that this filling does not force is not forced. The others must hold for all fillings.
    doubtful = used if by_search else np.flatnonzero(forced & bool(design.filled or tolerance))
    if len(doubtful):
        forced[doubtful], decided[doubtful] = _by_search(
            design, doubtful, signs[doubtful], tolerance, deadline
        )
    conditions = _conditions(design, tolerance)
    return ForcedSigns(design.network, tolerance, conditions, forced[used], decided[used])


def _conditions(design: Design, tolerance: int) -> tuple[str, ...]:
    hidden = "This holds only for the design's hidden values, which are one choice among many."
    dropped = int(np.count_nonzero(design._problem.outputs == 0)) * bool(design.missed)
    noisy = f"This leaves out the {counted(dropped, 'value')} that the best fit gave up."
    if not tolerance:
        noisy += (
            " Any other error in the data can force a false edge: allow for some with "
            "--tolerance N, or tolerance=N."
        )
    return (hidden,) * bool(design.hidden) + (noisy,) * bool(dropped)


def _by_search(
    design: Design, edges: Integers, signs: Integers, tolerance: int, deadline: Deadline
) -> tuple[Bits, Bits]:
    from threshnet.synthesis.missing.forced import forced_edges, tolerant_search
    from threshnet.synthesis.missing.search import Filling

    request, problem = design._request, design._problem
    search = tolerant_search(request.unfilled(), problem.wiring, problem.outputs != 0, tolerance)
    search.start_from(Filling(request.states, design._weights))
    return forced_edges(search, edges, signs, deadline)


def _decide_group(
    system: Inequalities, group: Integers, needed: Bits, settled: Bits, deadline: Deadline
) -> None:
    """Try to remove a whole group of edges. If that fails, try each half of the group.

    The solutions form a convex set, so an edge that cannot be zero cannot change its sign either.
    """
    if not len(group := group[~settled[group]]):
        return
    columns = np.delete(np.arange(len(needed)), group)
    rest = system.only_columns(columns)
    # A group's failure decides nothing, so it needs no exact proof.
    may_succeed = len(group) == 1 or rest.guess(deadline).weights is not None
    if may_succeed and not isinstance(found := rest.solve(deadline), Conflict):
        settled[group] = settled[columns[found == 0]] = True
        return
    if len(group) == 1:
        needed[group] = settled[group] = True
        return
    for half in np.array_split(group, 2):
        _decide_group(system, half, needed, settled, deadline)
