"""The changes that a screen tries."""

import itertools
import math
from collections.abc import Collection, Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from threshnet.errors import TooLarge
from threshnet.network import Network

Kind: TypeAlias = Literal["knockout", "overexpression", "deletion", "flip"]
Knockout: TypeAlias = Literal["hold", "remove"]

NODE_KINDS: tuple[Kind, ...] = ("knockout", "overexpression")
EDGE_KINDS: tuple[Kind, ...] = ("deletion", "flip")
_MOST_PERTURBATIONS = 10**6


class Change(NamedTuple):
    """A change to the node `target`, or to the edge from `source` to `target`."""

    kind: Kind
    target: int
    source: int = -1


Perturbation: TypeAlias = tuple[Change, ...]


def by_site(
    network: Network, kinds: Collection[Kind], nodes: Iterable[int] | None, *, double: bool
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

    if on_edges:
        network.require_weights("A screen of edges")

    singles = [
        [Change(kind, i) for kind in on_nodes] for i in np.flatnonzero(free & chosen).tolist()
    ]
    edges = np.array(network.weights.nonzero() if on_edges else ([], []), np.int64).T
    edges = edges[free[edges[:, 0]] & chosen[edges].any(axis=1)]
    count = len(singles) * len(on_nodes) + len(edges) * len(on_edges)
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
    return sites + [[(Change(kind, *edge),) for kind in on_edges] for edge in edges.tolist()]


def apply(network: Network, perturbation: Perturbation, knockout: Knockout) -> Network:
    """The perturbed network. A removed node is held off and has no effect on other nodes."""
    changes: dict[str, Any] = {"held": network.switches(network.held)}
    for kind, target, source in perturbation:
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
    """A perturbation in words, such as "A off + B on" or "A -> B deleted"."""
    words = {"overexpression": "on", "deletion": "deleted", "flip": "flipped"}
    words["knockout"] = "off" if knockout == "hold" else "removed"
    return " + ".join(
        f"{names[source] + ' -> ' if kind in EDGE_KINDS else ''}{names[target]} {words[kind]}"
        for kind, target, source in perturbation
    )
