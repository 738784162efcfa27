"""An XML document as elements that know their place in the file, at any depth of nesting.

libSBML recurses, and crashes on the thousands of nested terms that published models have.
"""

from collections.abc import Iterator
from xml.parsers import expat

from threshnet.errors import TooLarge
from threshnet.formats.source import FilePath

_DEEPEST = 100_000


class Element:
    """An element. Its tag and the names of its attributes are without their namespaces."""

    __slots__ = ("_attributes", "children", "column", "line", "namespace", "tag", "text")

    def __init__(self, name: str, attributes: dict[str, str], line: int, column: int) -> None:
        self.namespace, _, self.tag = name.rpartition(" ")
        self._attributes, self.line, self.column = attributes, line, column
        self.children: list[Element] = []
        self.text = ""

    def get(self, attribute: str) -> str | None:
        """The value of an attribute, in the element's own namespace or in none."""
        qualified = self._attributes.get(f"{self.namespace} {attribute}")
        return self._attributes.get(attribute) if qualified is None else qualified

    def find(self, *tags: str) -> Iterator["Element"]:
        """The elements that are reached through children with these tags, in order."""
        for child in self.children:
            if child.tag == tags[0]:
                yield from child.find(*tags[1:]) if tags[1:] else (child,)


class XmlError(ValueError):
    """A fault at an element. The reader adds the name of the file."""

    def __init__(self, element: Element, problem: str) -> None:
        super().__init__(f"line {element.line}, column {element.column}: {problem}")


def parse_xml(path: FilePath, text: str) -> Element:
    """The root of a document. The text is decoded already, whatever encoding it declares."""
    parser = expat.ParserCreate("UTF-8", " ")
    opened = [Element("", {}, 1, 1)]
    skipped = text[: len(text) - len(text.lstrip())].count("\n")

    def start(name: str, attributes: dict[str, str]) -> None:
        line = skipped + parser.CurrentLineNumber
        element = Element(name, attributes, line, parser.CurrentColumnNumber + 1)
        opened[-1].children.append(element)
        opened.append(element)
        if len(opened) > _DEEPEST:
            raise TooLarge(f"{path}, line {line}: elements nest over {_DEEPEST:,} deep.")

    def characters(data: str) -> None:
        opened[-1].text += data

    def refuse_doctype(*_: object) -> None:
        raise ValueError(f"{path} has a DOCTYPE, which SBML does not allow.")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: opened.pop()
    parser.CharacterDataHandler = characters
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        place = f"{path}, line {skipped + error.lineno}, column {error.offset + 1}"
        raise ValueError(f"{place}: this is not XML: {expat.ErrorString(error.code)}.") from None
    return opened[0].children[0]
