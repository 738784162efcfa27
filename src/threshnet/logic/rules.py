"""From the rules that any reader gives to a network, and from any network back to rules."""

import itertools
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from threshnet.errors import TooLarge
from threshnet.logic.formulas import Expression, Formula, all_of, any_of, negation
from threshnet.logic.implicants import prime_implicants
from threshnet.logic.notation import MULTI_VALUED, RuleSyntaxError, parse
from threshnet.logic.rule_network import RuleNetwork, network_of
from threshnet.network import IntegerForm, Network
from threshnet.network.names import Names

_MOST_TERMS = 10_000
_LEVEL = re.compile(r"(.+):\d+")


def network_from_rules(
    rules: Mapping[str, Expression], names: Sequence[str] = (), **conventions: Any
) -> Network:
    """The network with these rules. A name without a rule is an input, which keeps its value.

    The nodes are the given `names`, then the others that have rules, then the other inputs in
    the order of first mention.
    """
    nodes = dict.fromkeys([*names, *rules])
    declared = len(nodes)
    formulas = {name: Formula.of(rule, nodes) for name, rule in rules.items()}
    if not nodes:
        raise ValueError("A network needs a node, and there are no rules.")
    ordered = list(nodes)
    if inputs := [name for name in ordered if name not in formulas]:
        _refuse_slips(ordered[declared:], nodes)
        _warn_of_spelling(inputs, ordered)
        formulas |= {name: Formula.of(name) for name in inputs}
    return network_of(ordered, [formulas[name] for name in ordered], **conventions)


def network_from_texts(
    texts: Mapping[str, str | bool], names: Sequence[str] = (), **conventions: Any
) -> Network:
    """Parse a rule for each node, and build the network as `network_from_rules` does."""
    if not hasattr(texts, "items"):
        raise ValueError(f"Expected rules such as {{'A': 'B & !C'}}, got {texts!r:.60}.")
    defined = dict.fromkeys(Names(texts.keys()).names)
    rules = {}
    for name, (_, text) in zip(defined, texts.items(), strict=True):
        if not isinstance(text, str) and str(text) not in ("0", "1", "False", "True"):
            raise ValueError(f"The rule of {name} must be text, True or False; got {text!r:.60}.")
        try:
            rules[name] = parse(text, defined) if isinstance(text, str) else bool(text)
        except RuleSyntaxError as error:
            raise ValueError(f"In the rule of {name}, column {error.offset + 1}: {error}") from None
    return network_from_rules(rules, names, **conventions)


def formulas_of(network: Network) -> Sequence[Formula]:
    """Each node's rule: as it was given, or else as the shortest "or" of "and"s.

    The rules are those that hold with no node held, unless only the holds make one short enough.
    """
    if isinstance(network, RuleNetwork):
        return network.formulas
    free = network.replace(held=None).form if network.held else network.form
    formulas = []
    for node, name in enumerate(network.names):
        formula = _formula_of_row(free, node, network.names)
        formula = formula or _formula_of_row(network.form, node, network.names)
        if formula is None:
            raise TooLarge(
                f"The rule of {name!r}, which has {len(free.row(node)[0])} inputs, would have over "
                f"{_MOST_TERMS:,} terms: rules grow exponentially where weights do not. Save the "
                "network as .json or as an edge list."
            )
        formulas.append(formula)
    return formulas


def _formula_of_row(form: IntegerForm, node: int, names: Sequence[str]) -> Formula | None:
    sources, weights = (part.tolist() for part in form.row(node))
    cubes = list(itertools.islice(prime_implicants(weights, int(form.bias[node])), _MOST_TERMS + 1))
    if len(cubes) > _MOST_TERMS:
        return None
    literals = [
        names[source] if weight > 0 else negation(names[source])
        for source, weight in zip(sources, weights, strict=True)
    ]
    terms = sorted([k for k, value in enumerate(str(cube)) if value != "?"] for cube in cubes)
    return Formula.of(any_of([all_of([literals[k] for k in term]) for term in terms]))


def _refuse_slips(undeclared: list[str], nodes: Mapping[str, None]) -> None:
    """Keep a sum, or a level of a multi-valued node, from passing as the name of an input."""
    levels = {match[1]: name for name in nodes if (match := _LEVEL.fullmatch(name))}
    for name in undeclared:
        stem = match[1] if (match := _LEVEL.fullmatch(name)) else name
        if stem in levels and stem in nodes:
            raise ValueError(f"{levels[stem]!r} is a level of the node {stem!r}. {MULTI_VALUED}")
        terms = name.split("+")
        if len(terms) > 1 and all(terms) and any(term in nodes for term in terms):
            raise ValueError(
                f"{name!r} has no rule, and looks like a sum of nodes. Write | for 'or', or give "
                "it a rule if it is a node."
            )


def _warn_of_spelling(inputs: list[str], nodes: list[str]) -> None:
    spellings: dict[str, list[str]] = {}
    for name in nodes:
        spellings.setdefault(name.casefold(), []).append(name)
    for name in inputs:
        if twins := [twin for twin in spellings.pop(name.casefold(), ()) if twin != name]:
            warnings.warn(
                f"{name!r} has no rule, so it is an input. It differs from {twins[0]!r} only in "
                "letter case: if they are one node, correct the spelling.",
                stacklevel=4,
            )
