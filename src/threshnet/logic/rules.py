"""From the rules that any reader gives to a network, and from any network back to rules."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from threshnet.logic.formulas import Expression, Formula, all_of, any_of, negation
from threshnet.logic.implicants import rules_of
from threshnet.logic.notation import MULTI_VALUED, RuleSyntaxError, parse
from threshnet.logic.rule_network import RuleNetwork, network_of
from threshnet.network import Network
from threshnet.network.names import Names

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
    _check_inputs(ordered[declared:], nodes)
    formulas |= {name: Formula.of(name) for name in nodes.keys() - formulas.keys()}
    return network_of(ordered, [formulas[name] for name in ordered], **conventions)


def network_from_texts(texts: Mapping[str, str | bool], **conventions: Any) -> Network:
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
    return network_from_rules(rules, **conventions)


def formulas_of(network: Network) -> Sequence[Formula]:
    """Each node's rule: as it was given, or else as the shortest "or" of "and"s.

    A held node has the rule that it would follow if it were free.
    """
    if isinstance(network, RuleNetwork):
        return network.formulas
    names = network.names
    return [
        Formula.of(
            any_of([all_of([names[k] if on else negation(names[k]) for k, on in t]) for t in terms])
        )
        for terms in rules_of(network.replace(held=None, schedule=None))
    ]


def _check_inputs(inputs: list[str], nodes: Mapping[str, None]) -> None:
    """Keep a slip from passing as the name of an input."""
    if not inputs:
        return
    levels = {match[1]: name for name in nodes if (match := _LEVEL.fullmatch(name))}
    spellings: dict[str, str] = {}
    for name in nodes:
        spellings.setdefault(name.casefold(), name)
    for name in inputs:
        stem = match[1] if (match := _LEVEL.fullmatch(name)) else name
        if stem in levels and stem in nodes:
            raise ValueError(f"{levels[stem]!r} is a level of the node {stem!r}. {MULTI_VALUED}")
        if "+" in name and all(part in nodes for part in name.split("+")):
            raise ValueError(
                f"{name!r} has no rule, and looks like a sum of nodes. Write | for 'or', or give "
                "it a rule if it is a node."
            )
        if (twin := spellings[name.casefold()]) != name:
            warnings.warn(
                f"{name!r} has no rule, so it is an input. It differs from {twin!r} only in "
                "letter case: if they are one node, correct the spelling.",
                stacklevel=4,
            )
