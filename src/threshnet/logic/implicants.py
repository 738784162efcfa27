"""From weights to logic: each neuron as an "or" of "and"s."""

import itertools
from collections.abc import Iterator
from typing import TypeAlias

from threshnet.errors import TooLarge
from threshnet.network import Network

Term: TypeAlias = tuple[tuple[int, bool], ...]
"""Neurons, each with the value that it must have. No terms mean off, and one empty term on."""

_MOST_TERMS = 10_000


def rules_of(network: Network) -> list[list[Term]]:
    """The shortest list of terms for each neuron, of which any one turns it on."""
    if network.form.block_of.any():
        raise ValueError(
            "Logical rules have no update order, so this network's schedule would be lost, and "
            "with it its dynamics. Save it as .json, or drop the schedule with --schedule "
            "synchronous (`replace(schedule=None)` in Python)."
        )
    rules = []
    for neuron, name in enumerate(network.names):
        sources, weights = (part.tolist() for part in network.form.row(neuron))
        terms = _prime_implicants(sources, weights, int(network.form.bias[neuron]))
        rules.append(sorted(itertools.islice(terms, _MOST_TERMS + 1)))
        if len(rules[-1]) > _MOST_TERMS:
            raise TooLarge(
                f"The rule of {name!r}, which has {len(sources)} inputs, would have over "
                f"{_MOST_TERMS:,} terms: rules grow exponentially where weights do not. Save the "
                "network as .json or as an edge list."
            )
    return rules


def _prime_implicants(sources: list[int], weights: list[int], bias: int) -> Iterator[Term]:
    """The least sets of inputs that outweigh all others, when those vote against."""
    inputs = sorted(zip(sources, weights, strict=True), key=lambda pair: -abs(pair[1]))
    gains = [2 * abs(weight) for _, weight in inputs]
    reach = [*itertools.accumulate(reversed(gains), initial=0)][::-1]
    # The heaviest come first, so the set that first tips the balance has nothing to spare.
    stack: list[tuple[int, int, Term]] = [(0, bias - reach[0] // 2, ())]
    while stack:
        start, field, chosen = stack.pop()
        if field > 0:
            yield tuple(sorted(chosen))
        elif field + reach[start] > 0:
            source, weight = inputs[start]
            stack.append((start + 1, field, chosen))
            stack.append((start + 1, field + gains[start], (*chosen, (source, weight > 0))))
