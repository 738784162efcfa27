"""Which states can follow a sequence. Each node's next value is either forced or free."""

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
from threshnet.synthesis.conflicts import refuse_contradictions, weights_for
from threshnet.synthesis.cube import numbered_states
from threshnet.synthesis.design import DEFAULT_TIMEOUT
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.tables import read_request

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Continuations(Result):
    """The states that can come next, over all networks that make a sequence.

    Attributes
    ----------
    names : tuple of str
        The nodes.
    coding : str
        The coding in which `states()` writes the states.
    pattern : str
        Character k is 1 if node k must turn on, 0 if it must turn off, and ? if it can do either.
    self_dual : bool
        Whether only networks with thresholds of zero were considered.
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
        """For each node that is not free, whether it must turn on."""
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
        bits[:, marks == "?"] = numbered_states(np.arange(self.count), len(self.free))[:, ::-1] > 0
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
    """Quick sufficient tests on a sequence. True is a proof, but False proves nothing.

    This is a plain named tuple, without `to_frame` or `to_dict`.

    Attributes
    ----------
    independent : bool
        Whether the states before the transitions are linearly independent. If so, every node can
        make its transitions.
    outside_span : array of bool
        For each node, whether the vector of ones lies outside the span of its inequalities, written
        in 0 and 1. If so, the node can make its transitions.
    may_turn_on, may_turn_off : array of bool
        For each node that can make its transitions, True shows that it can take this value next.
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
    """Find which states can come after a sequence, in any network that makes the sequence.

    Parameters
    ----------
    sequence
        A table with a state in each row, in any form that `synthesize` takes.
    self_dual
        Whether to consider only networks with spins and thresholds of zero.
    coding
        The coding of the result, "spin" or "binary". By default it is that of the states.
    names
        The nodes' names. By default they are a DataFrame's columns, or x0, x1, ...
    timeout
        The limit in seconds, or None for no limit.

    Raises
    ------
    Unrealizable
        If no network makes the sequence itself.
    Undecided
        If time runs out.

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
    weights = weights_for(request, problem, deadline)
    # This network shows one possible value of each node. It remains to try the other.
    shown = np.sign(weights @ last).astype(np.int8)
    other = replace(
        problem,
        inputs=np.vstack([problem.inputs, last]),
        outputs=np.vstack([problem.outputs, -shown]),
    )
    # If the last state has occurred before, its successor is known and no node is free.
    repeats = (np.abs(problem.inputs @ last.astype(np.int64)) == len(last)).any()
    free = np.zeros(len(shown), bool)
    if not repeats:
        *_, (_, free) = other.solve_in_batch(deadline)
        for node in np.flatnonzero(~free).tolist():
            free[node] = not isinstance(other.part(node).system.solve(deadline), Conflict)
    pattern = "".join(np.where(free, "?", np.where(shown > 0, "1", "0")))
    return Continuations(request.names, request.coding, pattern, request.self_dual)


def sufficient_criteria(
    sequence: Any, *, self_dual: bool = False, timeout: float | None = None
) -> Criteria:
    """Apply Accardi and Aiello's sufficient tests to a sequence, in exact arithmetic.

    Parameters
    ----------
    sequence
        A table with a state in each row, in any form that `synthesize` takes.
    self_dual
        Whether the networks have spins and thresholds of zero, as in the paper.
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.
    """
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
    """The paper's span test for each node, with one elimination for all nodes.

    By duality the test holds exactly if some weights that sum to -1 give fields equal to the
    outputs.
    """
    from threshnet.solvers.exact import spans

    last_row = (0, 1), (0, 0)
    matrix = np.pad(inputs, last_row, constant_values=-1)
    return spans(matrix, np.pad(outputs, last_row, constant_values=1), deadline)


def _last(request: Request) -> Spins:
    last: Spins = request.with_bias(request.states[-1:])[0]
    return last
