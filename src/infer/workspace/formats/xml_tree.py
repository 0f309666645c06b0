"""XML elements that know their line. Nothing outside the text is ever read."""

import math
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from infer.errors import InputError, suggestion
from infer.workspace import limits


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    place: str
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(f"{self.place}: {cause}")

    def all(self, tag: str) -> list[Element]:
        return [child for child in self.children if child.tag == tag]

    def get(self, name: str, default: str | None = None) -> str:
        """An attribute, which is required unless it has a default."""
        value = self.attributes.get(name, default)
        if value is None or (not value and default is None):
            self.refuse(f"<{self.tag}> needs the attribute {name}.")
        return value

    def number(self, name: str, default: float | None = None) -> float:
        if default is not None and name not in self.attributes:
            return default
        try:
            value = float(self.get(name))
        except ValueError:
            value = math.nan
        if math.isnan(value):
            self.refuse(f"{name} of <{self.tag}> must be a number, not {self.get(name)!r}.")
        return value

    def flag(self, name: str, default: bool) -> bool:
        value = self.get(name, str(default))
        if value.lower() not in ("true", "false"):
            self.refuse(f"{name} of <{self.tag}> must be True or False, not {value!r}.")
        return value.lower() == "true"

    def check(self, grammar: dict[str, tuple[str, str]]) -> None:
        """Refuse what the grammar lacks. It gives each tag's attributes and its children."""
        attributes, children = (names.split() for names in grammar[self.tag])
        for name in self.attributes:
            if name not in attributes:
                self.refuse(f"<{self.tag}> has no attribute {name}.{suggestion(name, attributes)}")
        for child in self.children:
            if child.tag not in children:
                near = suggestion(child.tag, children)
                child.refuse(f"<{child.tag}> is not supported in <{self.tag}>.{near}")
            child.check(grammar)


def parse(text: str, source: str) -> Element:
    parser = expat.ParserCreate()
    open_elements = [Element("", {}, source)]

    def place() -> str:
        return f"{source}, line {parser.CurrentLineNumber}"

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > limits.NESTING:
            raise InputError(f"{place()}: nested beyond the limit of {limits.NESTING} levels.")
        element = Element(tag, attributes, place())
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def outside_entity(name: str, *_: object) -> NoReturn:
        raise InputError(
            f"{place()}: the entity {name!r} is defined outside this file, and is not fetched. "
            "Write its text in its place."
        )

    def declare(name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None:
            outside_entity(name)
        if "&" in value:
            raise InputError(f"{place()}: the entity {name!r} refers to others: write it out.")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda piece: open_elements[-1].pieces.append(piece)
    parser.EntityDeclHandler = declare
    parser.SkippedEntityHandler = outside_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(
            f"{source}, line {error.lineno}, column {error.offset + 1}: not valid XML: "
            f"{expat.ErrorString(error.code)}."
        ) from None
    return open_elements[0].children[0]
