"""What can follow a sequence: each neuron is forced or free, so the next states form a subcube."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from threshnet.network.states import Coding, States, from_bits
from threshnet.results import Evidence, Result, counted
from threshnet.runtime.arrays import Bits, Spins
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.solvers.separation import Conflict
from threshnet.synthesis.conflicts import refuse_contradictions, solved
from threshnet.synthesis.cube import spins_of
from threshnet.synthesis.design import DEFAULT_TIMEOUT
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.tables import read_request

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Continuations(Result):
    """The states that some network visits next after a sequence.

    Attributes
    ----------
    names, coding
        Those of the sequence.
    pattern : str
        Character k is 1 if node k is forced on, 0 if it is forced off, and ? if it is free.
    """

    names: tuple[str, ...]
    coding: Coding
    pattern: str
    self_dual: bool

    @property
    def evidence(self) -> Evidence:
        """Always "exact"."""
        return "exact"

    @property
    def free(self) -> list[str]:
        """The nodes that can take either value."""
        return [name for name, mark in zip(self.names, self.pattern, strict=True) if mark == "?"]

    @property
    def forced(self) -> dict[str, bool]:
        """Whether each of the other nodes turns on."""
        marks = zip(self.names, self.pattern, strict=True)
        return {name: mark == "1" for name, mark in marks if mark != "?"}

    @property
    def count(self) -> int:
        """The number of possible next states."""
        return 1 << len(self.free)

    def states(self) -> States:
        """All possible next states, as rows."""
        require_memory(24 * len(self.names) << min(len(self.free), 99), "Listing the next states")
        marks = np.array(list(self.pattern))
        bits = np.tile(marks == "1", (self.count, 1))
        bits[:, marks == "?"] = spins_of(np.arange(self.count), len(self.free))[:, ::-1] > 0
        return from_bits(bits, self.coding)

    def summary(self) -> str:
        thresholds = "zero thresholds" if self.self_dual else "any thresholds"
        return (
            f"2^{len(self.free)} possible next states: {self.pattern} (? is free)\n"
            f"{counted(len(self.names), 'node')}; coding {self.coding}; {thresholds}; no ties; "
            "synchronous updates"
        )

    def to_frame(self) -> "pd.DataFrame":
        """Each node, and whether it is next "on", "off" or "free"."""
        import pandas as pd

        words = [{"1": "on", "0": "off", "?": "free"}[mark] for mark in self.pattern]
        return pd.DataFrame({"node": self.names, "next": words})

    def _data(self) -> dict[str, Any]:
        conventions = {"nodes": self.names, "coding": self.coding, "self_dual": self.self_dual}
        return conventions | {"pattern": self.pattern, "count": self.count}


class Criteria(NamedTuple):
    """Quick tests that are sufficient and not necessary: False proves nothing.

    Attributes
    ----------
    independent
        The states before the transitions are linearly independent, so every neuron can make them.
    outside_span
        For each neuron: all ones is outside the span of its inequalities written in 0 and 1, so
        it can make the transitions.
    may_turn_on, may_turn_off
        For each neuron: if it can make the transitions, then it can go on to this value.
    """

    independent: bool
    outside_span: Bits
    may_turn_on: Bits
    may_turn_off: Bits


def continuations(
    sequence: Any,
    *,
    self_dual: bool = False,
    coding: Coding | None = None,
    names: Iterable[object] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Continuations:
    """Find which neurons are forced after a sequence of states, and which are free.

    The arguments are as for `synthesize`. It raises `Unrealizable` if no network makes the
    sequence itself.

    Examples
    --------
    >>> continuations(["+-++", "-++-", "-+-+", "+---", "++-+", "---+"], self_dual=True)
    2^2 possible next states: 1??0 (? is free)
    4 nodes; coding spin; zero thresholds; no ties; synchronous updates
    """
    deadline = Deadline(timeout)
    request = read_request([sequence], self_dual=self_dual, coding=coding, names=names)
    refuse_contradictions(request)
    problem, last = Problem.of(request), _last(request)
    weights = solved(request, problem, deadline)
    # This network shows one possible value of each neuron. It remains to try the other.
    shown = np.sign(weights @ last).astype(np.int8)
    other = replace(
        problem,
        inputs=np.vstack([problem.inputs, last]),
        outputs=np.vstack([problem.outputs, -shown]),
    )
    # The last state's own earlier successor settles every neuron at once.
    repeats = (np.abs(problem.inputs @ last.astype(np.int64)) == len(last)).any()
    free = np.zeros(len(shown), bool)
    if not repeats:
        *_, (_, free) = other.easy_parts(deadline)
        for neuron in np.flatnonzero(~free).tolist():
            free[neuron] = not isinstance(other.part(neuron).system.solve(deadline), Conflict)
    pattern = "".join(np.where(free, "?", np.where(shown > 0, "1", "0")))
    return Continuations(request.names, request.coding, pattern, request.self_dual)


def sufficient_criteria(
    sequence: Any, *, self_dual: bool = False, timeout: float | None = None
) -> Criteria:
    """Apply the sufficient tests of Accardi and Aiello to a sequence of states, exactly."""
    from threshnet.solvers.exact import rank

    deadline = Deadline(timeout)
    request = read_request([sequence], self_dual=self_dual, coding=None, names=None)
    inputs, outputs = request.inputs, request.outputs
    overlaps = (inputs @ _last(request).astype(np.int64))[:, None] * outputs
    return Criteria(
        independent=rank(inputs, deadline) == len(inputs),
        outside_span=ones_outside_span(inputs, outputs, deadline),
        may_turn_on=overlaps.min(axis=0, initial=0) == 0,
        may_turn_off=overlaps.max(axis=0, initial=0) == 0,
    )


def ones_outside_span(inputs: Spins, outputs: Spins, deadline: Deadline) -> Bits:
    """The paper's test for each neuron, in a form that needs one elimination for all of them.

    By duality it holds exactly if some weights of sum -1 give the outputs as their very fields.
    """
    from threshnet.solvers.exact import spans

    last_row = (0, 1), (0, 0)
    matrix = np.pad(inputs, last_row, constant_values=-1)
    return spans(matrix, np.pad(outputs, last_row, constant_values=1), deadline)


def _last(request: Request) -> Spins:
    last: Spins = request.with_bias(request.states[-1:])[0]
    return last
