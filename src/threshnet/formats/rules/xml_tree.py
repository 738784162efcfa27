"""An XML document as elements, at any depth of nesting, and the place of each in the file.

libSBML recurses, and crashes on the thousands of nested terms that published models have.
"""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from threshnet.formats.source import FilePath

_DOCTYPE = re.compile(r"(?s)(?:\s++|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE")


class XmlError(ValueError):
    """A fault at an element. The reader adds the file and the place."""

    def __init__(self, element: Element, problem: str) -> None:
        super().__init__(problem)
        self.element = element


def parse_xml(path: FilePath, text: str) -> Element:
    """The root of a document. The text is decoded already, whatever encoding it declares."""
    if _DOCTYPE.match(text):
        raise ValueError(f"{path} has a DOCTYPE, which SBML does not allow.")
    try:
        return ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        where = _place(text, *error.position)
        problem = expat.ErrorString(error.code)
        raise ValueError(f"{path}, {where}: this is not XML: {problem}.") from None


def drop_namespaces(root: Element) -> None:
    """Give every element its tag without a namespace."""
    elements = list(root.iter())
    local = {tag: tag.rpartition("}")[2] for tag in {element.tag for element in elements}}
    for element in elements:
        element.tag = local[element.tag]


def place_of(element: Element, root: Element, text: str) -> str:
    """Say where an element starts. Elements do not know that, so the text is parsed again."""
    parser, starts = expat.ParserCreate("UTF-8"), []
    parser.StartElementHandler = lambda *_: starts.append(
        (parser.CurrentLineNumber, parser.CurrentColumnNumber)
    )
    parser.Parse(text.lstrip(), True)
    return _place(text, *starts[list(root.iter()).index(element)])


def _place(text: str, line: int, column: int) -> str:
    skipped = text.count("\n", 0, len(text) - len(text.lstrip()))
    return f"line {skipped + line}, column {column + 1}"
