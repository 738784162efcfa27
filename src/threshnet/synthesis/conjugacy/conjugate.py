"""The result of `conjugate`, and the order in which ever more detailed profiles are tried."""

import collections
import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.errors import TooLarge, Undecided
from threshnet.logic.step_comparison import node_blocks, step_disagreement
from threshnet.network import IntegerForm, Network
from threshnet.network.model import checked_network
from threshnet.network.names import listed
from threshnet.network.states import States, from_bits
from threshnet.results import Evidence, Result, counted, network_fields
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.conjugacy.graphs import Graph
from threshnet.synthesis.conjugacy.matching import Matcher, Side
from threshnet.synthesis.conjugacy.profiles import Detail, Profile, Profiler
from threshnet.synthesis.design import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    import pandas as pd

_PAIRS_SHOWN = 12
# A stage uses its first detail that is within reach. The next stage follows if the search is long.
_STAGES = (
    (Detail.QUICK, Detail.MONOTONE),
    (Detail.ALL, Detail.VISITED, Detail.COUNTABLE, Detail.NARROW),
)
_Profiles = Sequence[list[Profile]]  # of the first network, and of the second


@dataclass(frozen=True, eq=False, repr=False)
class Conjugacy(Result):
    """The comparison of two networks. It is true if a renaming and flips make them the same.

    Attributes
    ----------
    first : Network
        The first network.
    second : Network
        The second network.
    mapping : dict or None
        For each node of the first network, its name in the second, or None if there is no mapping.
    flipped : tuple of str
        The nodes of the first network that are on when their counterparts are off.
    reason : str
        Why there is no mapping, or "" if there is one.
    """

    first: Network
    second: Network
    mapping: dict[str, str] | None
    flipped: tuple[str, ...]
    reason: str

    def __bool__(self) -> bool:
        return self.mapping is not None

    @property
    def evidence(self) -> Evidence:
        """Always "exact": the mapping holds on every state, or it is proved that none does."""
        return "exact"

    def translate(self, states: ArrayLike) -> States:
        """The states of the second network that correspond to states of the first.

        Parameters
        ----------
        states
            One state of the first network or a batch, in any form that its `step` takes.
        """
        if self.mapping is None:
            raise ValueError(f"The networks are not conjugate. {self.reason}")
        bits = self.first.bits(states) ^ np.isin(self.first.names, self.flipped)
        places = [self.second.index(name) for name in self.mapping.values()]
        return from_bits(bits[..., np.argsort(places)], self.second.coding)

    def summary(self) -> str:
        finding = f"Not conjugate. {self.reason}"
        if rows := self._rows():
            pairs = [f"{one} = {'not ' * flip}{other}" for one, other, flip in rows[:_PAIRS_SHOWN]]
            more = f", and {len(rows) - len(pairs):,} more" * (len(rows) > len(pairs))
            finding = f"Conjugate: the networks are the same with {', '.join(pairs)}{more}."
        return f"{finding}\nFirst: {self.first.describe()}\nSecond: {self.second.describe()}"

    def to_frame(self) -> "pd.DataFrame":
        """Each node, its counterpart and whether it is flipped; empty if there is no mapping."""
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=["first", "second", "flipped"])

    def _data(self) -> dict[str, Any]:
        return {
            "first": network_fields(self.first),
            "second": network_fields(self.second),
            "conjugate": bool(self),
            "mapping": self.mapping,
            "flipped": self.flipped,
            "reason": self.reason,
        }

    def _rows(self) -> list[tuple[str, str, bool]]:
        flipped = set(self.flipped)
        return [(one, other, one in flipped) for one, other in (self.mapping or {}).items()]


def conjugate(
    first: Network, second: Network, *, timeout: float | None = DEFAULT_TIMEOUT
) -> Conjugacy:
    """Find a renaming and flips of the nodes that make two networks the same, or prove none does.

    Only what one step does to each state counts, as for `equivalent`. To flip a node is to exchange
    its values on and off.

    Parameters
    ----------
    first, second
        Any two networks. They may have weights or logical rules, and may differ in names, coding,
        tie rule, held nodes and schedule.
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.

    Examples
    --------
    >>> found = conjugate(Network([[0, 1], [1, 0]]), Network([[0, -1], [-1, 0]]))
    >>> bool(found), len(found.flipped)
    (True, 1)
    >>> bool(conjugate(Network([[0, 1], [1, 0]]), Network([[0, 1], [-1, 0]])))
    False
    """
    deadline, first, second = Deadline(timeout), checked_network(first), checked_network(second)
    if first.size != second.size:
        reason = f"The first has {counted(first.size, 'node')}, and the second has {second.size:,}."
        return Conjugacy(first, second, None, (), reason)
    found = _guessed(first.form, second.form, deadline)
    if found is None:
        found, profiles = _decided(first.form, second.form, deadline)
        if found is None:
            return Conjugacy(first, second, None, (), _reason(first.names, profiles))
    images = dict(zip(first.names, found[::2].tolist(), strict=True))
    mapping = {name: second.names[literal // 2] for name, literal in images.items()}
    return Conjugacy(first, second, mapping, tuple(n for n in images if images[n] % 2), "")


def _guessed(first: IntegerForm, second: IntegerForm, deadline: Deadline) -> Integers | None:
    """A mapping that also keeps the weights, or the schedule and each rule. None proves nothing."""
    forms = first, second
    blocks = [node_blocks(form).tolist() for form in forms]
    profilers = [Profiler(_synchronous(form), deadline) for form in forms]
    with contextlib.suppress(TooLarge):
        written = [profiler.as_written() for profiler in profilers]
        if (found := _match(forms, written, deadline, kinds=blocks)) is not None:
            return found
    # Without a schedule, `_decided` tries the same profiles.
    for detail in (Detail.QUICK, Detail.COUNTABLE) if any(map(any, blocks)) else ():
        with contextlib.suppress(TooLarge):
            profiles = [profiler.profiles(detail) for profiler in profilers]
            return _match(forms, profiles, deadline, kinds=blocks)
    return None


def _decided(
    first: IntegerForm, second: IntegerForm, deadline: Deadline
) -> tuple[Integers | None, _Profiles]:
    """A mapping, or None if there is none, and the profiles that settled it."""
    forms, profilers = (first, second), [Profiler(form, deadline) for form in (first, second)]
    best = None
    for details in _STAGES:
        for detail in details:
            try:
                best = [profiler.profiles(detail) for profiler in profilers]
            except TooLarge:
                continue
            with contextlib.suppress(TooLarge):
                return _match(forms, best, deadline), best
            break
    if best is None:
        raise Undecided("No mapping was found, and the steps are too intricate to rule one out.")
    return _match(forms, best, deadline, brief=False), best


def _match(
    forms: tuple[IntegerForm, IntegerForm],
    profiles: _Profiles,
    deadline: Deadline,
    *,
    kinds: list[list[int]] | None = None,
    brief: bool = True,
) -> Integers | None:
    def holds(form: IntegerForm, mapping: Integers) -> bool:
        return step_disagreement(_mapped(form, mapping), forms[1], deadline) is None

    first, second = (
        Side(Graph(own, kind), functools.partial(holds, form))
        for form, own, kind in zip(
            forms, profiles, kinds or [[0] * len(profiles[0])] * 2, strict=True
        )
    )
    return Matcher(second, deadline, brief=brief).find(first)


def _synchronous(form: IntegerForm) -> IntegerForm:
    """The same rules without the schedule: every gate in turn, and then all nodes at once."""
    blocks = np.append(np.full(form.node_count, form.gate_count), np.arange(form.gate_count))
    return replace(form, block_of=blocks)


def _mapped(form: IntegerForm, mapping: Integers) -> IntegerForm:
    """The network with its nodes moved and flipped. Gates move with their nodes."""
    nodes, flips = np.divmod(mapping[::2], 2)
    owners = nodes[form.gate_owners]
    places = np.append(nodes, len(nodes) + np.argsort(np.argsort(owners, kind="stable")))
    signs = np.append(1 - 2 * flips, np.ones(form.gate_count, np.int64))
    rows, sources, targets = np.argsort(places), places[form.sources], form.targets
    order = np.lexsort((sources, places[targets]))
    return IntegerForm(
        np.append(0, np.cumsum(np.diff(form.indptr)[rows])),
        sources[order].astype(np.int32),
        (form.weights * signs[form.sources] * signs[targets])[order],
        (form.bias * signs)[rows],
        form.block_of[rows],
        np.sort(owners),
    )


def _reason(names: tuple[str, ...], profiles: _Profiles) -> str:
    """Why there is no mapping, given profiles that rule one out."""
    own, other = ([profile.shape for profile in side] for side in profiles)
    if not (extra := collections.Counter(own) - collections.Counter(other)):
        return (
            "An exhaustive search proves that under every renaming, with any flips, some state "
            "has different successors."
        )
    shape = min(extra, key=other.count)
    nodes = [name for name, found in zip(names, own, strict=True) if found == shape]
    matches = f"at most {counted(other.count(shape), 'node')}" if shape in other else "no node"
    return (
        f"Under any renaming and flips, the first network's {listed(nodes)} can match {matches} "
        "of the second."
    )
