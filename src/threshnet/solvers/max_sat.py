"""Questions about many literals at once: how many can hold together, and which can never hold.

Both searches work on any `Attempt`, so the caller may add clauses lazily. Both are guided by cores,
which are the assumptions that a failed attempt needed for its proof.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
import pysolvers  # type: ignore[import-not-found]
from pysat.card import ITotalizer

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Integers
from threshnet.solvers.sat import Solver

Attempt: TypeAlias = Callable[[list[int]], list[int] | None]
"""Returns None if the assumed literals can hold together, and otherwise a core."""

TRUE = 1
"""The literal that always holds."""

_WINDOW = 128  # assumptions; a call takes time for each, and most cores lie close together


class Formula(Solver):
    """A solver that numbers its own variables."""

    steady = True

    def __init__(self) -> None:
        super().__init__()
        # These would ignore `prefer`, or go through the whole formula between many short calls.
        self.configure({"lucky": 0, "walk": 0, "inprocessing": 0, "compact": 0})
        self._top = TRUE
        self.add_clause([TRUE])

    def fresh(self, count: int) -> Integers:
        """Add variables."""
        self._top += count
        self.add_clause([self._top, -self._top])  # `prefer` ignores variables that are in no clause
        return np.arange(self._top - count + 1, self._top + 1)

    def prefer(self, literals: Integers) -> None:
        """Try these literals first from now on."""
        pysolvers.cadical195_setphases(self.cadical, literals.tolist())

    def truth(self) -> Bits:
        """The latest solution, as an array that takes any literal as its index."""
        values = np.array(self.get_model()) > 0
        return np.concatenate([[False], values, ~values[::-1]])

    def core(self) -> list[int]:
        """The assumptions that the latest failure needed."""
        return list(self.get_core() or ())

    def quick_core(self, assumed: list[int]) -> list[int] | None:
        """A core, if propagating the assumptions is about enough to find one."""
        self.dec_budget(1)
        return self.core() if self.attempt(assumed) is False else None

    def append_formula(self, clauses: Iterable[list[int]]) -> None:
        """Add clauses, in half the time that python-sat's own loop takes."""
        add, solver = pysolvers.cadical195_add_cl, self.cadical
        for clause in clauses:
            add(solver, clause)

    def limits(self, literals: Sequence[int], most: int) -> list[int]:
        """New literals, of which number k, up to `most`, lets at most k of the given ones fail."""
        with ITotalizer([-literal for literal in literals], most, self._top) as counter:
            self.append_formula(counter.cnf.clauses)
            self._top = counter.top_id
            return [-literal for literal in counter.rhs]


def lower_bounds(formula: Formula, wanted: Sequence[int], attempt: Attempt) -> Iterator[int]:
    """Bound how many `wanted` literals must fail. Yields a bound after each successful attempt.

    The last such attempt reaches its bound. This is the OLL method (Andres and others, 2012), with
    disjoint cores relaxed together.
    """
    assumed: dict[int, list[int]] = {literal: [] for literal in wanted}  # each with looser limits
    bound = 0
    while True:
        found = [{k: assumed.pop(k) for k in core} for core in cores(formula, assumed, attempt)]
        bound += len(found)
        yield bound
        if not found:
            return
        for relaxed in found:
            limits = formula.limits(list(relaxed), len(relaxed))[1:] if len(relaxed) > 1 else []
            assumed |= {looser[0]: looser[1:] for looser in (*relaxed.values(), limits) if looser}


def cores(formula: Formula, assumed: Collection[int], attempt: Attempt) -> Iterator[list[int]]:
    """Yield cores, while the caller takes literals out of `assumed`, until an attempt succeeds."""
    while True:
        literals = list(assumed)
        for start in range(0, len(literals) if len(literals) > _WINDOW else 0, _WINDOW // 2):
            window = literals[start : start + _WINDOW]
            while core := formula.quick_core(window := [k for k in window if k in assumed]):
                yield _trimmed(formula, core)
        # An attempt may add clauses, after which the windows can have new cores.
        for _ in range(len(literals) // _WINDOW + 1):
            if not (core := attempt(literals := list(filter(assumed.__contains__, literals)))):
                return
            # The literals before the core hold together, so the next attempt takes them last.
            start = literals.index(core[0])
            literals = literals[start:] + literals[:start]
            yield _trimmed(formula, core)


def _trimmed(formula: Formula, core: list[int]) -> list[int]:
    """A core that is no larger. In the other order, the solver often needs less of it."""
    # CaDiCaL puts all literals that are false outright into one core, though each is one alone.
    if len(core) > 1 and (alone := formula.quick_core(core[:1])):
        return alone
    while len(core) > 1 and len(smaller := formula.quick_core(core[::-1]) or core) < len(core):
        core = smaller
    return core


def rule_out(
    formula: Formula,
    literals: Integers,
    attempt: Attempt,
    holding: Callable[[], Bits],
    impossible: Bits,
    decided: Bits,
    group_size: int,
) -> Iterator[None]:
    """Try once to decide for each literal whether it is `impossible`, and update both arrays.

    Literals are assumed in groups, since one success then decides many. `holding` says which hold
    after a success. An attempt may give up by raising `Undecided`; before each group, this yields
    so that the caller can stop.
    """
    numbers = {literal: number for number, literal in enumerate(literals.tolist())}
    waiting = np.flatnonzero(~decided)
    while len(waiting := waiting[~decided[waiting]]):
        yield
        group, waiting = waiting[:group_size], waiting[group_size:]
        assumed = dict.fromkeys(literals[group].tolist())
        try:
            for core in cores(formula, assumed, attempt):
                if len(core) == 1:
                    formula.add_clause([-core[0]])
                    impossible[numbers[core[0]]] = decided[numbers[core[0]]] = True
                for literal in core[1:] or core:
                    del assumed[literal]
        except Undecided:
            if len(assumed) == 1:
                group = group[literals[group] != next(iter(assumed))]
            group_size = max(1, len(group) // 4)
        else:
            decided |= holding()
            group_size += group_size * (len(group) == group_size)
        waiting = np.append(waiting, group)
