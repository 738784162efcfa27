"""The changes that a screen tries."""

import itertools
import math
from collections.abc import Collection, Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.weights import entries_of
from threshnet.runtime.checks import real_number
from threshnet.studies.null_models import with_entries
from threshnet.studies.options import listed

Kind: TypeAlias = Literal["knockout", "overexpression", "deletion", "flip", "addition"]
Knockout: TypeAlias = Literal["hold", "remove"]

NODE_KINDS: tuple[Kind, ...] = ("knockout", "overexpression")
EDGE_KINDS: tuple[Kind, ...] = ("deletion", "flip")
KINDS: tuple[Kind, ...] = (*NODE_KINDS, *EDGE_KINDS, "addition")
_MOST_PERTURBATIONS = 10**6


class Change(NamedTuple):
    """A change to the node `target`, or to the edge from `source` to `target`.

    Only an addition has a `weight`.
    """

    kind: Kind
    target: int
    source: int = -1
    weight: float = 0


Perturbation: TypeAlias = tuple[Change, ...]


def by_site(
    network: Network,
    kinds: Collection[Kind],
    nodes: Iterable[int] | None,
    *,
    double: bool,
    added_weights: float | Iterable[float] | None,
) -> list[list[Perturbation]]:
    """List every perturbation, grouped by the node, pair of nodes or edge that it changes."""
    free = np.zeros(network.size, np.bool_)
    free[network.free] = True
    chosen = np.full(network.size, nodes is None)
    chosen[list(nodes or ())] = True
    on_nodes, on_edges = ([k for k in both if k in kinds] for both in (NODE_KINDS, EDGE_KINDS))
    if double and not on_nodes:
        raise ValueError(
            "`double` pairs knock-outs and over-expressions, but `kinds` has neither of them."
        )

    if on_edges or "addition" in kinds:
        network.require_weights("A screen of edges")
    added = _weights_to_add(network, added_weights) if "addition" in kinds else []
    if added_weights is not None and not added:
        raise ValueError('`added_weights` needs "addition" among the `kinds`.')

    singles = [
        [Change(kind, i) for kind in on_nodes] for i in np.flatnonzero(free & chosen).tolist()
    ]
    edges = np.array(network.weights.nonzero() if on_edges or added else ([], []), np.int64).T
    edges = edges[free[edges[:, 0]] & chosen[edges].any(axis=1)]
    count = len(singles) * len(on_nodes) + len(edges) * len(on_edges)
    pairs = int(np.where(chosen, network.size, chosen.sum())[free].sum())
    count += (pairs - len(edges)) * len(added)
    count += double * math.comb(len(singles), 2) * len(on_nodes) ** 2
    if count > _MOST_PERTURBATIONS:
        raise TooLarge(
            f"A screen tries at most {_MOST_PERTURBATIONS:,} perturbations; this has {count:,}. "
            "Choose some `nodes`, or fewer `kinds`."
        )
    if not count:
        raise ValueError(
            "There is nothing to perturb: `nodes` and `kinds` leave no free node or edge."
        )

    sites: list[list[Perturbation]] = [[(change,) for change in site] for site in singles if site]
    if double:
        sites += [list(itertools.product(*pair)) for pair in itertools.combinations(singles, 2)]
    if on_edges:
        sites += [[(Change(kind, *edge),) for kind in on_edges] for edge in edges.tolist()]
    if added:
        wired, everyone = {*map(tuple, edges.tolist())}, np.arange(network.size)
        sites += [
            [(Change("addition", target, source, weight),) for weight in added]
            for target in network.free.tolist()
            for source in everyone[chosen | chosen[target]].tolist()
            if (target, source) not in wired
        ]
    return sites


def _weights_to_add(network: Network, given: float | Iterable[float] | None) -> list[float]:
    if given is None:
        magnitudes = np.sort(np.abs(entries_of(network.weights)[2]))
        typical = magnitudes[(len(magnitudes) - 1) // 2].item() if len(magnitudes) else 1
        return [typical, -typical]
    weights = listed("added_weights", given)
    if not all(0 < abs(real_number(weight)) < math.inf for weight in weights):
        raise ValueError(f"`added_weights` must be finite numbers other than 0, got {given!r}.")
    return [np.asarray(weight).item() for weight in weights]


def apply(network: Network, perturbation: Perturbation, knockout: Knockout) -> Network:
    """The perturbed network. A removed node is held off and has no effect on other nodes."""
    changes: dict[str, Any] = {"held": network.switches(network.held)}
    for kind, target, source, weight in perturbation:
        if kind == "addition":
            targets, sources, values = entries_of(network.weights)
            new = np.array(weight, np.result_type(values, weight))
            edges = np.append(targets, target), np.append(sources, source), np.append(values, new)
            return with_entries(network, *edges)
        if kind in EDGE_KINDS:
            changes["weights"] = network.weights.copy()
            changes["weights"][target, source] *= 0 if kind == "deletion" else -1
            continue
        changes["held"][target] = kind == "overexpression"
        # With gates, `without` reads a removed node as off, so holding it off has the same effect.
        if kind == "knockout" and knockout == "remove" and network.has_weights:
            others = np.arange(network.size) != target
            changes["weights"] = changes.get("weights", network.weights) * others
    return network.replace(**changes)


def label(names: tuple[str, ...], perturbation: Perturbation, knockout: Knockout) -> str:
    """A perturbation in words, such as "A off + B on", "A -> B deleted" or "A -> B added (-1)"."""
    words = {"overexpression": "on", "deletion": "deleted", "flip": "flipped", "addition": "added"}
    words["knockout"] = "off" if knockout == "hold" else "removed"
    return " + ".join(
        f"{'' if kind in NODE_KINDS else names[source] + ' -> '}{names[target]} {words[kind]}"
        + f" ({weight:+g})" * bool(weight)
        for kind, target, source, weight in perturbation
    )
