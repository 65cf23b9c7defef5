"""XML as a tree that remembers its lines."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from detector.errors import UserError


@dataclass
class Element:
    """ElementTree forgets line numbers, which a report of a bad label needs."""

    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    text: str = ""
    children: dict[str, list["Element"]] = field(default_factory=dict)

    def first(self, tag: str) -> "Element":
        return self.children[tag][0] if tag in self.children else Element(self.line)

    def all(self, tag: str) -> list["Element"]:
        return self.children.get(tag, [])

    def number(self) -> float:
        try:
            return float(self.text.replace(",", "."))
        except ValueError:
            return math.nan


def parse_xml(file: Path) -> Element:
    parser, open_elements = expat.ParserCreate(), [Element(0)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(parser.CurrentLineNumber, attributes)
        open_elements[-1].children.setdefault(tag.lower(), []).append(element)
        open_elements.append(element)

    def text(content: str) -> None:
        open_elements[-1].text += content

    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.EndElementHandler = lambda _tag: open_elements.pop()
    try:
        parser.Parse(file.read_bytes(), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise UserError(
            f"{file}, line {parser.CurrentLineNumber}: not valid XML ({str(error).partition(':')[0]}). "
            "Mend it, and save it as UTF-8."
        ) from None
    return open_elements[0]
