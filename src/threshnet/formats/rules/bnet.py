"""BoolNet's `targets, factors` files. A rule is parsed, and never run as code."""

import contextlib
import json
import re
import unicodedata
from pathlib import Path

from threshnet.formats.renaming import identifier, renamed
from threshnet.formats.rules.recovery import Rule, Symbol, recover
from threshnet.formats.source import FilePath, located, quoted
from threshnet.logic.implicants import Term, rules_of
from threshnet.network import Network
from threshnet.network.names import suggestion

_HEADER = re.compile(r"(?i)[ \t]*targets *,\s*(factors|functions)(, *probabilities)?\s*(#.*)?")
_NAME = re.compile(r"\w[\w./:+-]*")
_TOKEN = re.compile(rf"{_NAME.pattern}|&&|\|\||\S")
_RENAMING = re.compile(r'^# (\w+) stands for (".*")\s*$', re.MULTILINE)
_CONSTANTS = {"0": Symbol.FALSE, "false": Symbol.FALSE, "1": Symbol.TRUE, "true": Symbol.TRUE}
_NEGATIONS = ("!", "~", "not")
_CONNECTIVES = dict.fromkeys(("&", "&&", "and"), Symbol.AND) | dict.fromkeys(
    ("|", "||", "or"), Symbol.OR
)


def parse_bnet(path: FilePath, text: str) -> Network:
    """The threshold network with the rules in `text`."""
    written = _rule_texts(path, unicodedata.normalize("NFC", text))
    positions = {name: position for position, name in enumerate(written)}
    originals = {}
    for name, literal in _RENAMING.findall(text):
        with contextlib.suppress(ValueError):  # then it is just a comment
            originals[name] = json.loads(literal)
    rules = []
    for name, (line, formula) in written.items():
        try:
            rules.append(Rule(originals.get(name, name), _postfix(formula, positions), line))
        except ValueError as error:
            raise located(path, line, f"in the rule of {name}, {error}") from None
    return recover(path, rules)


def write_bnet(network: Network, path: Path) -> list[str]:
    """Save a network as rules, and return the names that it has there."""
    names = renamed(network.names, identifier)
    lines = ["targets, factors"]
    pairs = zip(names, network.names, strict=True)
    lines += [f"# {name} stands for {json.dumps(was)}" for name, was in pairs if name != was]
    for name, terms in zip(names, rules_of(network), strict=True):
        bracketed = len(terms) > 1
        lines.append(f"{name}, {' | '.join(_term(t, names, bracketed) for t in terms) or 0}")
    path.write_text("\n".join(lines) + "\n", "ascii", newline="\n")
    return names


def _term(term: Term, names: list[str], bracketed: bool) -> str:
    text = " & ".join(names[node] if on else f"!{names[node]}" for node, on in term) or "1"
    return f"({text})" if bracketed and len(term) > 1 else text


def _rule_texts(path: FilePath, text: str) -> dict[str, tuple[int, str]]:
    """Each node's line and formula."""
    lines = text.split("\n")
    start = next((number for number, line in enumerate(lines, 1) if _HEADER.fullmatch(line)), 0)
    rules: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(lines, 1):
        rule = line.partition("#")[0].strip()
        name, comma, formula = map(str.strip, rule.partition(","))
        is_rule = bool(comma and _NAME.fullmatch(name)) and name.lower() not in _CONSTANTS
        is_title = number < start and not (is_rule and re.fullmatch(r"\w+|.*[&|!].*", formula))
        if not rule or rule.startswith("```") or number == start or is_title:
            continue
        if not is_rule:
            raise located(path, number, f"expected 'node, rule', got {quoted(rule)}.")
        if name in rules:
            raise located(path, number, f"{name} already has a rule, on line {rules[name][0]}.")
        rules[name] = number, re.sub(r",\s*1(\.0*)?$", "", formula)  # a probability of 1
    if not rules:
        raise ValueError(f"{path} is empty: it has no rules.")
    return rules


def _postfix(formula: str, positions: dict[str, int]) -> list[int | Symbol]:
    """Dijkstra's shunting yard, which needs no recursion however deep the brackets."""
    output: list[int | Symbol] = []
    pending: list[Symbol | None] = []  # None is an open bracket

    def flush(loosest: Symbol) -> None:
        while pending and (top := pending[-1]) is not None and top.value <= loosest.value:
            output.append(top)
            pending.pop()

    wants_operand = True
    for token in _TOKEN.findall(formula):
        word = token.lower()
        if wants_operand and token in positions:
            output.append(positions[token])
            wants_operand = False
        elif wants_operand and (word in _NEGATIONS or word == "("):
            pending.append(None if word == "(" else Symbol.NOT)
        elif wants_operand and word in _CONSTANTS:
            output.append(_CONSTANTS[word])
            wants_operand = False
        elif not wants_operand and word in _CONNECTIVES:
            flush(_CONNECTIVES[word])
            pending.append(_CONNECTIVES[word])
            wants_operand = True
        elif not wants_operand and word == ")":
            flush(Symbol.OR)
            if not pending:
                raise ValueError("a ')' closes no bracket.")
            pending.pop()
        else:
            raise ValueError(_unexpected(token, formula, positions, wants_operand))
    flush(Symbol.OR)
    if wants_operand or pending:
        raise ValueError(
            "a node is missing at the end." if wants_operand else "a '(' is not closed."
        )
    return output


def _unexpected(token: str, formula: str, positions: dict[str, int], wants_operand: bool) -> str:
    called = re.search(rf"{re.escape(token)}\s*\(", formula)
    if wants_operand and _NAME.fullmatch(token) and not called:
        return (
            f"{quoted(token)} has no rule of its own.{suggestion(token, positions)} If it is an "
            f"input, add the line {quoted(f'{token}, {token}')}."
        )
    return f"{quoted(token)} is out of place. A rule has nodes, 0, 1, !, &, | and brackets."
