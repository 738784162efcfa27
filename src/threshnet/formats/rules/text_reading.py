"""Reading rules that are written one to a line: BoolNet's, BooleanNet's, AEON's and plain ones."""

import contextlib
import json
import re
import unicodedata
from typing import NamedTuple

from threshnet.errors import TooLarge
from threshnet.formats.file_types import RULES_HEADER
from threshnet.formats.rules.building import network_in_file
from threshnet.formats.source import FilePath, located, quoted
from threshnet.logic.formulas import Expression
from threshnet.logic.notation import CONSTANTS, MULTI_VALUED, NAME, RuleSyntaxError, parse
from threshnet.network import Network
from threshnet.network.names import listed

_NAME = NAME.pattern
_HEADER = re.compile(RULES_HEADER, re.IGNORECASE)
# As R and spreadsheets save a rule. Other quotes enclose a name.
_IN_QUOTES = re.compile(rf'\s*("{_NAME}"\s*,[^"]*("[^"]*")?|{_NAME}\s*,\s*"(?=.*[&|!(])[^"]*")\s*')
# `A, ...`, `A = ...`, BooleanNet's `A *= ...` with or without a rank, and AEON's `$A: ...`.
_HEAD = re.compile(
    rf"\s*(?:(?:(?P<rank>\d+)\s*:\s*)?(?P<starred>{_NAME})\s*\*\s*="
    rf"|(?P<plain>{_NAME}?)\s*(?:,|:?=)|\$\s*(?P<aeon>{_NAME}?)\s*:)"
)
_UP_TO_THE_RULE = re.compile(rf"\s*(?:{_NAME}\s*)?")
_REGULATION = re.compile(rf"\s*({_NAME})\s*(-[>|?]\??)\s*({_NAME})\s*")
_INITIAL = re.compile(rf"(?i)\s*((?:{_NAME}\s*=\s*)+)(?:true|false|random|[01]|\([\d\s.,]*\))\s*")
_RULE_LIKE = re.compile(r"(?i)\s*(not\s+)?\w+\s*|.*[&|!].*")
_PROBABILITY = re.compile(r"\s*(\d*\.?\d+|\d+\.)\s*")
# The comments that `write_bnet` leaves for what the format cannot say.
_RENAMING = re.compile(r'# (\w+) stands for (".*")\s*')
_HOLD = re.compile(r"# (\w+) is held\. Its own rule is:")


class _Rule(NamedTuple):
    """A rule's text, and where it starts in the file."""

    text: str
    line: int
    column: int


def parse_rules(path: FilePath, text: str) -> Network:
    """The network with the rules in `text`."""
    lines = _Lines(path, unicodedata.normalize("NFC", text).split("\n"))
    rules = {name: lines.parsed(name, rule) for name, rule in lines.rules.items()}
    # A hold counts only while the rule is still a constant, since the file may have been edited.
    held = {name: on for name in lines.own_rules if isinstance(on := rules.get(name), bool)}
    rules |= {name: lines.parsed(name, lines.own_rules[name]) for name in held}
    names = [*rules, *lines.inputs()]
    return network_in_file(path, rules, names, held, lines.originals)


def _header(lines: list[str]) -> tuple[int, re.Match[str] | None]:
    """The number of the header's line and the header, or 0 and None."""
    bare = [line.partition("#")[0] for line in lines]
    for index, line in enumerate(bare):
        if header := _HEADER.match(line):
            # `gene, factor` is a rule if it stands below other rules, or if others use its names.
            is_rule = "targets" not in line.lower() and (
                any(map(_HEAD.match, bare[:index]))
                or not {*NAME.findall(line)}.isdisjoint(NAME.findall(" ".join(bare[index + 1 :])))
            )
            return (0, None) if is_rule else (index + 1, header)
    return 0, None


def _rule_cells(line: str, header: re.Match[str]) -> str:
    """A row of a table, without its remarks and the empty cells that a spreadsheet adds."""
    separator = header["separator"]
    if header["remarks"] and not line.lstrip().startswith("#"):
        cell = rf' *+(?>"[^"]*" *|[^{separator}]*)'
        return re.sub(rf"^({cell}{separator}{cell}){separator}.*", r"\1", line)
    if not (content := line.rstrip(f" {separator}")) or separator in content:
        return content
    return line


def _plain(line: str, separator: str) -> str:
    """A line without its comment or a table's quotes. What is left stays in its columns."""
    line = line.partition("#")[0].replace(separator, ",", 1)
    return line.replace('"', " ") if '"' in line and _IN_QUOTES.fullmatch(line) else line


class _Lines:
    """The lines of a file, sorted by what they say."""

    def __init__(self, path: FilePath, lines: list[str]) -> None:
        self._path = path
        self.rules: dict[str, _Rule] = {}
        self.own_rules: dict[str, _Rule] = {}  # of held nodes
        self.originals: dict[str, str] = {}
        self._declared: dict[str, None] = {}
        self._regulated: dict[str, list[tuple[str, str]]] = {}
        self._rank: str | None = None

        start, header = _header(lines)
        separator = header["separator"] if header else ","
        if header and (header["remarks"] or header[0].rstrip(" ").endswith(separator)):
            lines = [_rule_cells(line, header) for line in lines]
        bare = [_plain(line, separator) if line.strip(separator) else "" for line in lines]
        heads = list(map(_HEAD.match, bare))
        self._starred = any(head and head["starred"] for head in heads)
        self._aeon = any(head and head["aeon"] for head in heads)
        for number, (line, content, head) in enumerate(zip(lines, bare, heads, strict=True), 1):
            is_title = number < start and not (head and _RULE_LIKE.fullmatch(content, head.end()))
            if not content.strip():
                self._comment(number, line)
            elif not (number == start or is_title or content.lstrip().startswith("```")):
                self._statement(number, content, head)
        if not self.rules and not self._regulated:
            raise ValueError(f"{path} is empty: it has no rules.")

    def parsed(self, name: str, rule: _Rule) -> Expression:
        """Parse one of the rules."""
        try:
            return parse(rule.text, self.rules, xor_first=self._aeon)
        except RuleSyntaxError as error:
            place = f"{self._path}, line {rule.line}, column {rule.column + error.offset + 1}"
            raise ValueError(f"{place}: in the rule of {name}, {error}") from None
        except TooLarge as error:
            raise TooLarge(f"{self._path}, line {rule.line}: {error}") from None

    def inputs(self) -> list[str]:
        """The nodes without a rule that an initial value or a regulation declares."""
        unknown = [
            name
            for name, regulations in self._regulated.items()
            if name not in self.rules and regulations != [(name, "->")]
        ]
        if unknown:
            raise ValueError(
                f"{self._path} gives regulators but no rule for {listed(unknown)}. AEON takes that "
                "for an unknown function, and such a model cannot be read. Add the rules."
            )
        return [name for name in self._declared if name not in self.rules]

    def _comment(self, number: int, line: str) -> None:
        if hold := _HOLD.match(line):
            self.own_rules[hold[1]] = _Rule(line[hold.end() :], number, hold.end())
        elif renaming := _RENAMING.fullmatch(line):
            with contextlib.suppress(ValueError):  # then it is just a comment
                self.originals[renaming[1]] = json.loads(renaming[2])

    def _statement(self, number: int, line: str, head: re.Match[str] | None) -> None:
        if self._starred and (initial := _INITIAL.fullmatch(line)):
            self._declared.update(dict.fromkeys(NAME.findall(initial[1])))
        elif head and not (self._starred and head["plain"]):
            self._rule(number, line, head)
        elif regulation := _REGULATION.fullmatch(line):
            source, arrow, target = regulation.groups()
            self._declared.update({source: None, target: None})
            self._regulated.setdefault(target, []).append((source, arrow))
        else:
            form = "A = rule" if "=" in line else "node, rule"
            form = "A *= rule" if self._starred else "$A: rule" if self._aeon else form
            column = len(_UP_TO_THE_RULE.findall(line)[0]) + 1
            raise ValueError(
                f"{self._path}, line {number}, column {column}: expected '{form}', got "
                f"{quoted(line.strip())}."
            )

    def _rule(self, number: int, line: str, head: re.Match[str]) -> None:
        name, text = head["starred"] or head["plain"] or head["aeon"], line[head.end() :]
        formula, comma, last = text.rpartition(",")
        problem = None
        if comma and _PROBABILITY.fullmatch(last) and formula.count("(") == formula.count(")"):
            text = formula
            if float(last) != 1:
                problem = f"the rule of {name} is probabilistic, which cannot be read."
        self._rank = self._rank or head["rank"] or "1"
        if int((head["rank"] or "1")[:18]) != int(self._rank[:18]):
            problem = (
                f"the rule of {name} has a rank of its own. Ranks make rules delayed or ordered, "
                "which cannot be read. Take them out, and give any order as a schedule."
            )
        if name.endswith(":2") and f"{name[:-1]}1" in self.rules:
            problem = f"{name} is a level of the node {name[:-2]}. {MULTI_VALUED}"
        if name.lower() in CONSTANTS:
            problem = f"{name} is a constant, and cannot be the name of a node."
        if name in self.rules:
            problem = f"{name} already has a rule, on line {self.rules[name].line}."
        if problem:
            raise located(self._path, number, problem)
        self.rules[name] = _Rule(text, number, head.end())
