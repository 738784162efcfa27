"""How well random patterns are retrieved at each load and temperature."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.dynamics.noise import checked_temperature
from threshnet.learning.arrays import frozen
from threshnet.learning.memories.replica_theory import hopfield_overlap
from threshnet.learning.memories.rules import find_rule
from threshnet.learning.memories.trials import Trials
from threshnet.results import Evidence, Result, counted, records
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.checks import fraction, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class PhaseDiagram(Result):
    """The overlap with a stored pattern at each load and temperature, from random trials.

    Attributes
    ----------
    size : int
        The number of neurons, N.
    loads : ndarray of int
        The numbers of patterns, in ascending order.
    temperatures : ndarray
        The temperatures, in ascending order.
    overlaps : (temperatures, loads) ndarray
        The mean overlap after the last step. For patterns of a given `activity` it is the balanced
        overlap (see `Recall`). It is NaN at a load where the rule refused a set of patterns.
    overlap_errors : (temperatures, loads) ndarray
        The standard errors of `overlaps`, from the scatter among the sets of patterns.
    settings : dict
        The other arguments of `phase_diagram` that the result depends on.
    hopfield : bool
        Whether this is the model that `hopfield_overlap` describes.
    """

    size: int
    loads: Integers
    temperatures: Floats
    overlaps: Floats
    overlap_errors: Floats
    settings: dict[str, Any]
    hopfield: bool

    @property
    def predicted(self) -> Floats | None:
        """The overlap of the retrieval state in the theory for large N, or None if none applies."""
        if not self.hopfield:
            return None
        alphas = self.loads / self.size
        return np.array([[hopfield_overlap(a, heat) for a in alphas] for heat in self.temperatures])

    @property
    def evidence(self) -> Evidence:
        return "estimate"

    def summary(self) -> str:
        given = self.settings
        step = "asynchronous step" if given["asynchronous"] else "synchronous step"
        start = f"a cue with {given['noise']:.0%} flipped" if given["noise"] else "the pattern"
        others = "".join(
            f", {key} {given[key]:g}" for key in ("dilution", "activity") if given[key]
        )
        return (
            f"Mean {'balanced ' * bool(given['activity'])}overlap {counted(given['steps'], step)} "
            f"after {start}, for the {given['rule']} rule in {counted(self.size, 'neuron')}{others}"
            f". Estimated from {given['trials']} random sets at each load (seed {given['seed']})."
        )

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns())

    def _data(self) -> dict[str, Any]:
        return {"size": self.size, **self.settings, "points": records(self._columns())}

    def _columns(self) -> dict[str, Any]:
        loads, temperatures = np.meshgrid(self.loads, self.temperatures)
        tables = {"temperature": temperatures, "load": loads, "alpha": loads / self.size}
        tables |= {"overlap": self.overlaps, "overlap_error": self.overlap_errors}
        if (predicted := self.predicted) is not None:
            tables["predicted"] = predicted
        return {name: table.ravel() for name, table in tables.items()}


def phase_diagram(
    size: int,
    loads: ArrayLike,
    temperatures: ArrayLike,
    *,
    rule: str = "clamped",
    dilution: float = 0.0,
    symmetric_dilution: bool = True,
    activity: float | None = None,
    asynchronous: bool = False,
    noise: float = 0.0,
    steps: int = 50,
    trials: int = 4,
    seed: int = 0,
    timeout: float | None = None,
    progress: Progress = True,
) -> PhaseDiagram:
    """Estimate how close a memory stays to a random pattern, at each load and temperature.

    Parameters
    ----------
    size : int
        The number of neurons.
    loads : array_like of int
        The numbers of patterns.
    temperatures : array_like
        The temperatures. For the clamped rule they are in Hopfield's units, in which Hebb's matrix
        is divided by N. For the other rules they are in the units of the weights of `learn`.
    rule : {"clamped", "delta", "subspace", "covariance", "storkey", "max-stability"}
        The learning rule, as in `learn`.
    dilution : float
        The chance that a connection is missing. Each set of patterns has its own connections.
    symmetric_dilution : bool
        Whether the two directions of a connection are cut together, or independently.
    activity : float or None
        The share of neurons that are on in every pattern. With None, each is on with chance 1/2.
    asynchronous : bool
        Whether to update one random neuron at a time, as the theory assumes.
    noise : float
        The share of neurons that are flipped at the start. By default a run starts at the pattern.
    steps : int
        The number of steps in each run.
    trials : int
        The number of random sets of patterns at each load. Up to 16 patterns of each are tested,
        and all temperatures share the sets.
    seed : int
        The seed for the patterns, the connections, the cues and the updates.
    timeout : float or None
        The seconds after which to raise `Undecided`. None sets no limit.
    progress : bool or callable
        Whether to show progress. A callable is given the work done and the total work.
    """
    deadline, size = Deadline(timeout), whole_number("size", size, least=1)
    counts = sorted({whole_number("loads", load, least=1) for load in np.ravel(loads).tolist()})
    heats = sorted(set(map(checked_temperature, np.ravel(temperatures).tolist())))
    if not (counts and heats):
        raise ValueError("A phase diagram needs at least one load and one temperature.")
    trials, seed = whole_number("trials", trials, least=2), whole_number("seed", seed)
    learning = {"dilution": dilution, "symmetric_dilution": symmetric_dilution}
    test: dict[str, Any] = {"noise": fraction("noise", noise), "asynchronous": bool(asynchronous)}
    test["steps"] = whole_number("steps", steps)
    sets = Trials(size, find_rule(rule), activity, False, learning, test, seed, deadline)

    found = np.full((len(counts), trials, len(heats)), np.nan)
    with reporting(progress, "Sets of patterns") as report:
        for done, (position, number) in enumerate(np.ndindex(len(counts), trials)):
            report(done, len(counts) * trials)
            if memory := sets.memory(counts[position], number):
                tests = (sets.recall(memory, heat) for heat in heats)
                found[position, number] = [
                    (each.balanced_overlaps if activity else each.overlaps).mean() for each in tests
                ]
    means, errors = found.mean(axis=1).T, found.std(axis=1, ddof=1).T / np.sqrt(trials)
    settings = {"rule": rule, "activity": activity, **learning, **test}
    return PhaseDiagram(
        size,
        frozen(np.array(counts)),
        frozen(np.array(heats)),
        frozen(means),
        frozen(errors),
        settings | {"trials": trials, "seed": seed},
        hopfield=sets.hopfield and bool(asynchronous),
    )
