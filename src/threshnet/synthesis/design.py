"""The result of synthesis, and the exact check that every synthesised network must pass."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from threshnet.network import Network
from threshnet.network.states import OFF, Coding, States, to_text
from threshnet.network.weights import entries_of
from threshnet.results import Evidence, Result, counted, network_fields
from threshnet.runtime.arrays import Bits
from threshnet.synthesis.problem import Matrix, Problem
from threshnet.synthesis.request import Request

if TYPE_CHECKING:
    import pandas as pd

_MISSES_SHOWN = 10

DEFAULT_TIMEOUT = 60.0  # seconds, for every search of this package


class FilledValue(NamedTuple):
    """A missing value, as a design filled it in.

    Attributes
    ----------
    series, row : int
        The value is in `design.states[series][row]`.
    node : str
        The node's name.
    value : int
        The value, in the network's coding.
    forced : bool or None
        True if it is proved that no network fits the data with the other value. False if some
        network does, so that this value is an arbitrary choice. None if neither was shown.
    place : str
        Where the state was given, in the words of its table.
    """

    series: int
    row: int
    node: str
    value: int
    forced: bool | None
    place: str


@dataclass(frozen=True, eq=False, repr=False)
class Design(Result):
    """A network that does what was asked, as confirmed in exact integer arithmetic.

    Attributes
    ----------
    network : Network
        The network that was found. Its weights are integers, and its updates are synchronous.
        The weights are a SciPy sparse matrix if a sparse wiring has more than 1,000 nodes.
    states : tuple of arrays
        Each sequence, cycle and fixed point that was asked for, with a state in each row. The
        hidden nodes' values follow those of the given nodes. Missing values are filled in.
    hidden : int
        The number of hidden nodes.
    missed : tuple of int
        The transitions that a best fit does not make, counted from 0 in the order given.
    goal : str
        What was minimised or maximised, or "" if nothing was.
    proven_optimal : bool
        Whether it is proved that no network meets the goal better. It is False if there is no goal.
    filled : tuple of FilledValue
        Each value that was missing, what it became, and whether the data force that.
    """

    network: Network
    states: tuple[States, ...]
    hidden: int
    missed: tuple[int, ...]
    goal: str
    proven_optimal: bool
    filled: tuple[FilledValue, ...]
    _claim: str
    _request: Request = field(compare=False)
    _problem: Problem = field(compare=False)
    _weights: Matrix = field(compare=False)  # over spins

    @property
    def evidence(self) -> Evidence:
        """It is "partial" if there is a goal that is not proved to be met, and else "exact".

        Either way, what the network is said to do has been checked exactly.
        """
        return "partial" if self.goal and not self.proven_optimal else "exact"

    def misses(self) -> list[tuple[str, list[str]]]:
        """For each missed transition: where it was given, and which nodes get the wrong value."""
        request, missed = self._request, list(self.missed)
        wrong = _wrong_values(self.network, request)[missed]
        names = np.array(request.names)
        return [
            (request.describe(t), names[row].tolist()) for t, row in zip(missed, wrong, strict=True)
        ]

    def summary(self) -> str:
        weights = np.abs(entries_of(self.network.weights)[2])
        lines = [
            self._claim,
            f"Network: {self.network.describe()}",
            f"Edges: {len(weights)}; largest weight: {weights.max(initial=0)}; "
            f"hidden nodes: {self.hidden}",
        ]
        if self.goal:
            lines.append(f"Goal: {self.goal} ({optimality(self.proven_optimal)})")
        if self.filled:
            lines.append(_filled_line([value.forced for value in self.filled]))
        if self.missed:
            shown = self.misses()[:_MISSES_SHOWN]
            lines += [f"Missed: {place} (wrong: {', '.join(nodes)})" for place, nodes in shown]
            lines += [f"and {len(self.missed) - len(shown)} more"] * (len(self.missed) > len(shown))
        return "\n".join(lines)

    def to_frame(self) -> "pd.DataFrame":
        """The edges, as source, target and weight."""
        import pandas as pd

        return pd.DataFrame(self.network.edges(), columns=["source", "target", "weight"])

    def _data(self) -> dict[str, Any]:
        misses = zip(self.missed, self.misses(), strict=True)
        data = designed_fields(self.network) | {
            "hidden": self.hidden,
            "goal": self.goal,
            "proven_optimal": self.proven_optimal,
            "states": [to_text(states) for states in self.states],
            "missed": [
                {"transition": t, "place": place, "wrong": wrong} for t, (place, wrong) in misses
            ],
        }
        filled = [value._asdict() for value in self.filled]
        return data | {"filled": filled} if filled else data


def _filled_line(forced: list[bool | None]) -> str:
    undecided = f", {forced.count(None):,} undecided" * (None in forced)
    verdicts = f"{forced.count(True):,} forced by the data, {forced.count(False):,} arbitrary"
    verdicts = "none is known to be forced" if set(forced) == {None} else verdicts + undecided
    return f"Filled in: {counted(len(forced), 'missing value')} ({verdicts})"


def designed_fields(network: Network) -> dict[str, Any]:
    """A synthesised network as entries of `to_dict`. Sparse weights are listed as edges."""
    if isinstance(network.weights, np.ndarray):
        weights: dict[str, Any] = {"weights": network.weights}
    else:
        weights = {"edges": network.edges()}
    return network_fields(network) | weights | {"thresholds": network.thresholds}


def optimality(proven: bool) -> str:
    """Say whether a result is proved optimal."""
    return "proved optimal" if proven else "the best found, not proved optimal"


def assert_verified(correct: bool) -> None:
    """Raise `AssertionError` if a network failed its final check, so that it is never returned."""
    if not correct:
        raise AssertionError("A synthesised network failed its check. This is a bug in threshnet.")


def network_of(
    weights: Matrix, coding: Coding = "spin", names: tuple[str, ...] | None = None
) -> Network:
    """Build the network for weights over spins. An extra last column holds the biases."""
    size = weights.shape[0]
    edges, bias = weights[:, :size], weights[:, size:].sum(axis=1)
    if coding == "spin":
        return Network(edges, -bias, names=names)
    doubled = edges.sum(axis=1) - bias
    if np.abs(doubled).max() >= 2**52:  # floating point could not hold the halves
        return Network(2 * edges, doubled, coding=coding, names=names)
    return Network(edges, doubled / 2, coding=coding, names=names)


def confirmed(
    request: Request,
    problem: Problem,
    weights: Matrix,
    *,
    hidden: int = 0,
    goal: str = "",
    proven: bool = False,
    claim: str = "",
    forced: Sequence[bool | None] = (),
) -> Design:
    """Build the network, and check that it makes every output that `problem` asks for.

    `forced` has the verdict on each value that was filled in. By default they are undecided.
    """
    network = network_of(weights, request.coding, request.names)
    wrong = _wrong_values(network, request)
    assert_verified(not (wrong & (problem.outputs != 0)).any())
    missed, total = tuple(np.flatnonzero(wrong.any(axis=1)).tolist()), len(wrong)
    flaws = f", with {wrong.sum():,} of {wrong.size:,} values wrong" * bool(missed)
    claim = claim or f"Makes {total - len(missed):,} of {counted(total, 'transition')}{flaws}."
    states, filled = request.as_given(), _filled_values(request, forced)
    private = claim, request, problem, weights
    return Design(network, states, hidden, missed, goal, proven, filled, *private)


def _filled_values(request: Request, forced: Sequence[bool | None]) -> tuple[FilledValue, ...]:
    if not len(request.missing):
        return ()
    rows, nodes = request.missing.T
    series = np.searchsorted(request.starts, rows, side="right") - 1
    values = np.where(request.states[rows, nodes] > 0, 1, OFF[request.coding])
    columns = series, rows - request.starts[series], np.array(request.names, object)[nodes], values
    verdicts, places = (
        forced or [None] * len(rows),
        map(functools.cache(request.place), rows.tolist()),
    )
    return tuple(map(FilledValue, *(column.tolist() for column in columns), verdicts, places))


def _wrong_values(network: Network, request: Request) -> Bits:
    after = network.form.step(request.states[request.sources] > 0)
    return np.not_equal(after, request.outputs > 0)
