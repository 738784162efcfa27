"""Following many starts to their attractors, in short pieces of work."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.sampling import kernels
from threshnet.dynamics.sampling.kernels import LANES, Integers, Memory, Scratch, Words
from threshnet.network.integer_form import IntegerForm
from threshnet.network.states import Bits
from threshnet.runtime.checks import whole_number
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import spread

if TYPE_CHECKING:
    from distributed import Client

_NANOSECONDS_A_CALL = 10**8  # roughly; Ctrl-C has to wait for the calls under way
_CLUSTER_FACTOR = 16  # a task on a cluster carries the network with it, so it should do more
_TYPICAL_STEPS = 20
_MOST_RUNS_A_PIECE = 1 << 14
_PIECES_A_ROUND = 1 << 10


class Piece(NamedTuple):
    """Consecutive runs, from number `first` on. The first may be under way."""

    first: int
    states: Words
    streams: Words  # the state of each run's random numbers
    memory: Memory | None = None


class Ends(NamedTuple):
    """Where consecutive runs ended: each attractor's least state, and its period or else 0."""

    first: int
    states: Words
    periods: Integers


@dataclass(frozen=True, eq=False)
class Walker:
    """A network, laid out for runs. Each run's end depends on its start and stream alone."""

    size: int
    dense: kernels.Dense | None
    sparse: kernels.Sparse | None
    schedule: kernels.Schedule | None
    resting: NDArray[Any]
    max_steps: int
    budget: int

    @classmethod
    def of(
        cls, form: IntegerForm, *, asynchronous: bool, max_steps: int | None, remote: bool = False
    ) -> "Walker":
        """Lay out a network. `remote` says that its pieces will go to a cluster."""
        if max_steps is None:
            max_steps = 1000 if asynchronous else max(1000, 10**6 // form.size)
        max_steps = min(whole_number("max_steps", max_steps, least=1), 2**62)
        out_degree, words = len(form.weights) / form.size, word_count(form.size)
        resting, dense, sparse = _resting_excess(form), None, None
        if words <= 2 + out_degree:
            dense, resting = _dense_layout(form, resting)
            nanoseconds = 8 + words * dense.itemsize
        else:
            sparse, nanoseconds = _sparse_layout(form), int(8 + 4 * out_degree)
        schedule = np.argsort(form.block_of), np.cumsum(np.bincount(form.block_of))
        budget = _NANOSECONDS_A_CALL * (_CLUSTER_FACTOR if remote else 1) // nanoseconds
        return cls(
            form.size, dense, sparse, None if asynchronous else schedule, resting, max_steps, budget
        )

    def runs_a_piece(self, runs: int) -> int:
        """How many of `runs` to put in one piece."""
        affordable = self.budget // (_TYPICAL_STEPS * self.size)
        return max(1, min(affordable, _MOST_RUNS_A_PIECE, max(affordable // 64, -(-runs // 8))))

    def follow(
        self, pieces: Iterable[Piece], *, threads: int | None, client: "Client | None"
    ) -> Iterator[Ends]:
        """Yield the end of every run once, in no particular order."""
        fresh = iter(pieces)
        paused: list[Piece] = []
        while True:
            waiting = itertools.chain(
                paused, itertools.islice(fresh, _PIECES_A_ROUND - len(paused))
            )
            paused, idle = [], True
            for _, (ends, rest) in spread(self._advance, waiting, threads=threads, client=client):
                paused, idle = paused + rest, False
                yield ends
            if idle:
                return

    def _advance(self, piece: Piece) -> tuple[Ends, list[Piece]]:
        """Work on a copy, since a cluster may run a task twice. Return what is left as well."""
        states, streams = piece.states.copy(), piece.streams.copy()
        periods, blank = np.zeros(len(states), np.int64), np.zeros_like(states[0])
        memory = Memory(*map(np.copy, piece.memory or (np.zeros(1, np.int64), blank, blank)))
        lists = np.empty((2, self.size), np.int64)
        scratch = Scratch(np.empty_like(self.resting), blank, *lists)
        order = self.schedule, streams if self.schedule is None else None
        limits = self.max_steps, self.budget
        done = kernels.advance(
            self.dense, self.sparse, *order, self.resting, states, periods, *limits, memory, scratch
        )
        rest = Piece(piece.first + done, states[done:], streams[done:], memory)
        return Ends(piece.first, states[:done], periods[:done]), [rest] * (done < len(states))


def word_count(size: int) -> int:
    """How many words a state takes."""
    return -(-size // LANES)


def to_words(states: Bits) -> Words:
    """Pack a batch of states for the kernels."""
    packed = np.zeros((len(states), 8 * word_count(states.shape[1])), np.uint8)
    packed[:, : -(-states.shape[1] // 8)] = np.packbits(states, axis=1, bitorder="little")
    return packed.view("<u8")


def from_words(states: Words, size: int) -> Bits:
    """The inverse of `to_words`."""
    return np.unpackbits(states.view(np.uint8), axis=1, count=size, bitorder="little").view(bool)


def _resting_excess(form: IntegerForm) -> Integers:
    """Half of each field, rounded up, when every neuron is off."""
    sums = np.concatenate(([0], np.cumsum(form.weights)))  # may wrap round; differences do not
    return (form.bias - np.diff(sums[form.indptr]) + 1) // 2


def _dense_layout(form: IntegerForm, resting: Integers) -> tuple[kernels.Dense, NDArray[Any]]:
    """The weights by source and the excesses, padded, in the narrowest types that hold them."""
    magnitudes = np.abs(form.weights)
    spans = np.diff(np.concatenate(([0], np.cumsum(magnitudes)))[form.indptr]) + np.abs(form.bias)
    narrow = magnitudes.max(initial=0) < 2**15 and spans.max() < 2**31
    weight = np.dtype(np.int16 if narrow else np.int64)
    excess = np.int32 if narrow and spans.max() >= 2**15 else weight
    width = LANES * word_count(form.size)
    require_memory(form.size * width * weight.itemsize, "Laying out the weights")
    dense, padded = np.zeros((form.size, width), weight), np.zeros(width, excess)
    dense[form.sources, form.targets], padded[: form.size] = form.weights, resting
    return dense, padded


def _sparse_layout(form: IntegerForm) -> kernels.Sparse:
    order = np.argsort(form.sources, kind="stable")
    indptr = np.concatenate(([0], np.cumsum(np.bincount(form.sources, minlength=form.size))))
    return indptr, form.targets[order].astype(np.uint32), form.weights[order]
