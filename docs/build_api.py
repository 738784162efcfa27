"""Write api.md from the docstrings: `python docs/build_api.py`. A test checks that it is fresh."""

import ast
import inspect
import re
import textwrap
from pathlib import Path

import threshnet as tn

PAGE = Path(__file__).with_name("api.md")
PACKAGES = (
    "network",
    "dynamics",
    "synthesis",
    "expression",
    "learning",
    "studies",
    "formats",
    "views",
)
INTRODUCTION = """\
# API reference

Built from the docstrings by `python docs/build_api.py`; `help()` also shows their examples. `tn` is
`threshnet`. Bad input raises `ValueError`. The [glossary](glossary.md) defines the terms.

Results, networks and attractors are immutable. They compare by value, hash and pickle.
Every result displays itself in a notebook, and has these members:

- `.evidence`: "exact" if the result was counted, proved or constructed, "estimate" if it was
  sampled, and "partial" if the work stopped early.
- `.summary()`: a few lines on what was found, under which conventions, and how certain it is.
- `.to_frame()`: the result as a table. `.to_csv(path)` saves that table for a spreadsheet.
- `.to_dict()`: the result and its `evidence` as plain data, which is valid JSON.

`Criteria`, `Limit` and `HadamardNetwork` are plain records, which lack these members.
"""
COMMON = {"evidence", "to_dict", "summary", "to_frame", "to_csv"}
SECTION = re.compile(r"^([A-Z][A-Za-z ]+)\n-{3,}\n", re.MULTILINE)


def parameters(function):
    """The parameters as the source has them, without annotations and `self`."""
    if not inspect.isfunction(function := inspect.unwrap(function)):
        return ""
    arguments = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].args
    for argument in ast.walk(arguments):
        argument.annotation = None
    return "(" + re.sub(r"^(self|cls)(, |$)", "", ast.unparse(arguments)) + ")"


def one_line(text):
    return " ".join(text.split())


def items_of(section):
    """The entries of a numpydoc section as the items of a list."""
    entries = re.findall(r"^(\S.*)\n?((?:[ \t].*\n?)*)", section, re.MULTILINE)
    return [f"- `{name.split(' : ')[0]}`: {one_line(text)}" for name, text in entries]


def prose(thing):
    """A numpydoc docstring as Markdown, without its examples."""
    opening, *sections = SECTION.split(inspect.getdoc(thing) or "")
    parts = [opening.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Parameters", "Attributes", "Raises", "Returns"):
            parts.append(f"{title}:\n\n" + "\n".join(items_of(body)))
        elif title != "Examples":
            parts.append(body.strip())
    return "\n\n".join(parts)


def members(kind):
    """A line for each documented method and property that a class has from this package."""
    names = [name for base in kind.__mro__ if "threshnet" in base.__module__ for name in vars(base)]
    for name in dict.fromkeys(names):
        member = inspect.getattr_static(kind, name)
        function = next((getattr(member, a) for a in ("fget", "func") if hasattr(member, a)), None)
        if name[0] != "_" and name not in COMMON and (function or inspect.isroutine(member)):
            call = "" if function else parameters(getattr(member, "__func__", member))
            if text := inspect.getdoc(function or getattr(kind, name)):
                opening, *sections = SECTION.split(text)
                yield f"- `.{name}{call}`: {one_line(opening)}"
                if "Parameters" in sections:
                    described = sections[sections.index("Parameters") + 1]
                    yield from (f"  {item}" for item in items_of(described))


def entry(path, thing):
    if not inspect.isclass(thing):
        return f"### `{path}{parameters(thing)}`\n\n{prose(thing)}\n"
    written = "__init__" in vars(thing) and not hasattr(thing, "__dataclass_fields__")
    parts = f"### `{path}{parameters(thing.__init__) if written else ''}`", prose(thing)
    listed = "\n".join(members(thing))
    return "\n\n".join((*parts, f"Members:\n\n{listed}") if listed else parts) + "\n"


def render():
    parts = [INTRODUCTION]
    for package in PACKAGES:
        module = getattr(tn, package)
        parts.append(f"## `tn.{package}`\n\n{inspect.getdoc(module).splitlines()[0]}\n")
        for name in sorted(module.__all__, key=lambda name: (name not in tn.__all__, name.lower())):
            path = f"tn.{name}" if name in tn.__all__ else f"tn.{package}.{name}"
            if callable(thing := getattr(module, name)):
                parts.append(entry(path, thing))
    parts.append("## Exceptions\n")
    parts += [entry(f"tn.{e.__name__}", e) for e in (tn.Unrealizable, tn.Undecided, tn.TooLarge)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
