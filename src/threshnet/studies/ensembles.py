"""Ensembles: the exact landscapes of many random networks."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from threshnet.dynamics.sweep.api import MAX_UNSAVED_BITS
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.runtime.arrays import Integers
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.cluster import slot_count
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import spread, thread_count
from threshnet.runtime.progress import Progress, reporting
from threshnet.studies.ensemble_result import Ensemble, Family
from threshnet.studies.null_models import reweighted, rewired, sign_shuffled
from threshnet.studies.options import listed
from threshnet.studies.random_networks import LAWS, Law, Recipe
from threshnet.studies.sweeps import MEASURES, SIDE_BY_SIDE, measure

if TYPE_CHECKING:
    from distributed import Client

_STATES_PER_BATCH = 1 << 26  # for each thread
_OVERHEAD = 1 << 15  # drawing and measuring a network takes as long as this many states
_BYTES_PER_ROW = 256
_SEED_BITS = 48  # a spreadsheet keeps 15 digits


class _Batch(NamedTuple):
    """Consecutive networks of one family, from row `first` on."""

    first: int
    family: Family
    seeds: list[int]


def ensemble(
    source: int | Iterable[int] | Network,
    count: int = 100,
    *,
    symmetry: float | Iterable[float] = 0,
    dilution: float | Iterable[float] = 0,
    in_degree: int | Iterable[int] | None = None,
    law: Law | None = None,
    self_loops: bool = False,
    null: Literal["rewired", "reweighted", "sign-shuffled"] | None = None,
    seed: int = 0,
    timeout: float | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
    progress: Progress = True,
    **conventions: Any,
) -> Ensemble:
    """Draw random networks, and compute the exact landscape of each.

    Parameters
    ----------
    source
        The number of nodes, or a list of such sizes. Give a network instead to draw null models
        that resemble it.
    count
        How many networks to draw for each combination of the settings.
    symmetry
        The correlation of the weights W_ij and W_ji, from -1 to 1, or a list of such values.
    dilution
        The chance that a weight is zero, or a list of such values.
    in_degree
        The exact number of inputs of every node, or a list of such numbers. `symmetry` and
        `dilution` must then be 0.
    law
        The distribution of a weight: "gaussian", "uniform" or "sign", as in `random_network`. The
        default is "gaussian", or "uniform" for reweighted null models.
    self_loops
        Whether the diagonal is drawn too. By default it is zero.
    null
        The kind of null model of a network. "rewired" keeps each node's numbers of edges,
        "reweighted" keeps the wiring and its signs, and "sign-shuffled" keeps the wiring and the
        magnitudes.
    seed
        The seed of the random numbers. The result does not depend on `threads` or `client`.
    timeout
        The most seconds to spend, or None for no limit.
    threads
        How many threads to use. The default is one for each core.
    client
        A Dask client, whose workers then share the networks.
    progress
        Whether a long call shows its progress on standard error, or a function of (done, total).
    **conventions
        Further arguments of `Network`, such as `coding`, `tie` and `thresholds`.

    Raises
    ------
    Undecided
        If time runs out.

    Examples
    --------
    >>> table = ensemble(8, 50, symmetry=[-1, 1]).to_frame()
    >>> table.groupby("symmetry").longest_period.max().to_dict()
    {-1.0: 4, 1.0: 2}
    """
    deadline = Deadline(timeout)
    count, seed = whole_number("count", count, least=1), whole_number("seed", seed)
    grid = [_values(*pair) for pair in (("symmetry", symmetry), ("dilution", dilution))]
    original = source if isinstance(source, Network) else None
    if isinstance(source, Network):
        if grid != [[0], [0]] or in_degree is not None or self_loops:
            raise ValueError(
                "A null model takes its wiring from the network, so `symmetry`, `dilution`, "
                "`in_degree` and `self_loops` do not apply. Give a size in place of the network."
            )
        original = source.replace(**conventions) if conventions else source
        families = [_null_family(original, null, law)]
    elif null is not None:
        raise ValueError(f"`null` needs a network to resemble, got the size {source!r}.")
    else:
        grid = [_values("size", source), *grid, _values("in_degree", in_degree)]
        recipes = itertools.product(*grid, [law or "gaussian"], [self_loops])
        families = [_random_family(Recipe.checked(*each), conventions) for each in recipes]

    require_memory(_BYTES_PER_ROW * count * len(families), "A table of so many networks")
    words = np.random.SeedSequence(seed).generate_state(count * len(families), np.uint64)
    seeds = (words >> np.uint64(64 - _SEED_BITS)).astype(np.int64)
    observed = None if original is None else measure([original], threads, deadline)
    rows, periods = _run(families, seeds, threads, client, progress, deadline)
    return Ensemble(tuple(families), seeds, rows, periods, seed, original, observed)


def _values(name: str, given: Any) -> list[Any]:
    if np.ndim(given) > 1:
        raise ValueError(f"`{name}` must be a number or a list. To give weights, make a Network.")
    return listed(name, given)


def _random_family(recipe: Recipe, conventions: dict[str, Any]) -> Family:
    _require_sweepable(recipe.size - len(conventions.get("held") or ()))
    # A network's own `held` is a read-only view, which cannot be pickled.
    copied = {k: dict(v) if isinstance(v, Mapping) else v for k, v in conventions.items()}
    draw = functools.partial(_drawn, recipe, copied)
    wiring = ("symmetry", "dilution") if recipe.in_degree is None else ("in_degree",)
    settings = {name: getattr(recipe, name) for name in ("size", *wiring)}
    loops = "self-loops" if recipe.self_loops else "a zero diagonal"
    return _family(draw, settings, f"random, with {recipe.law} weights and {loops}")


def _drawn(recipe: Recipe, conventions: dict[str, Any], *, seed: int) -> Network:
    return Network(recipe.weights(seed), **conventions)


def _null_family(network: Network, null: str | None, law: Law | None) -> Family:
    network.require_weights("A null model")
    _require_sweepable(len(network.free))
    settings = {"size": network.size}
    if one_of("null", null, ("rewired", "reweighted", "sign-shuffled")) == "reweighted":
        law = one_of("law", law or "uniform", LAWS)
        draw = functools.partial(reweighted, network, law=law)
        return _family(draw, settings, f"reweighted, with {law} magnitudes and the signs kept")
    if law is not None:
        raise ValueError(f"{null!r} keeps the magnitudes, so `law` does not apply; got {law!r}.")
    if null == "sign-shuffled":
        draw = functools.partial(sign_shuffled, network)
        return _family(draw, settings, "with the signs shuffled and the wiring kept")
    return _family(functools.partial(rewired, network), settings, "rewired, with the degrees kept")


def _require_sweepable(free: int) -> None:
    if free > MAX_UNSAVED_BITS:
        raise TooLarge(
            f"An ensemble sweeps every state, so its networks have at most {MAX_UNSAVED_BITS} free "
            f"nodes; got {free:,}. For larger ones, pass those of `studies.random_network`, "
            "`rewired`, `reweighted` or `sign_shuffled` to `sample` or `attractors`."
        )


def _family(draw: Callable[..., Network], settings: dict[str, Any], description: str) -> Family:
    example = draw(seed=0)  # so that bad conventions are refused before any work
    return Family(draw, settings, description, example)


def _run(
    families: list[Family],
    seeds: Integers,
    threads: int | None,
    client: "Client | None",
    progress: Progress,
    deadline: Deadline,
) -> tuple[Any, Integers]:
    """The measures of every network, and (row, period, count) for every period that it has."""
    rows, periods, done = np.empty(len(seeds), MEASURES), {}, 0
    total = sum(_work(len(family.example.free)) for family in families) * (
        len(seeds) // len(families)
    )
    work = functools.partial(_measure_batch, threads if client is None else 1, deadline)
    batches = _batches(families, seeds, threads, client)
    with reporting(progress, "Sweeping networks") as report:
        for batch, (found, counts) in spread(
            work, batches, threads=1, client=client, deadline=deadline
        ):
            rows[batch.first : batch.first + len(found)] = found
            periods[batch.first] = counts + np.array([batch.first, 0, 0])
            report(done := done + len(found) * _work(len(batch.family.example.free)), total)
    return rows, np.concatenate([periods[first] for first in sorted(periods)])


def _work(free: int) -> int:
    return (1 << free) + _OVERHEAD


def _batches(
    families: list[Family], seeds: Integers, threads: int | None, client: "Client | None"
) -> Iterator[_Batch]:
    """The largest networks come first, so that a cluster does not end by waiting for one."""
    count = len(seeds) // len(families)
    for place, family in sorted(enumerate(families), key=lambda pair: -len(pair[1].example.free)):
        each = max(1, _STATES_PER_BATCH // _work(len(family.example.free)))
        if client is not None:  # each worker should get a few batches
            each = min(each, -(-count // (4 * slot_count(client))))
        elif len(family.example.free) in SIDE_BY_SIDE:
            each *= thread_count(threads)
        end = (place + 1) * count
        for first in range(place * count, end, each):
            yield _Batch(first, family, seeds[first : min(first + each, end)].tolist())


def _measure_batch(threads: int | None, deadline: Deadline, batch: _Batch) -> tuple[Any, Integers]:
    # One thread draws all the networks, because drawing holds Python's global lock.
    networks = []
    for seed in batch.seeds:
        deadline.check()
        networks.append(batch.family.draw(seed=seed))
    return measure(networks, threads, deadline)
