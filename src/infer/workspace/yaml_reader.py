"""YAML 1.2 as plain values, built from the parser's events.

That way the limits act before anything is built, and names stay as they were typed.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

import yaml
from yaml import MarkedYAMLError, YAMLError, events

from infer.errors import InputError
from infer.workspace import limits
from infer.workspace.faults import refusal

NULLS = ("", "~", "null", "Null", "NULL")
BOOLEANS = {"true": True, "false": False}
INTEGER = re.compile(r"[-+]?[0-9]{1,300}")
REAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)", re.IGNORECASE)
CORE_TAG = "tag:yaml.org,2002:"
CORE_TAGS = {CORE_TAG + kind for kind in ("str", "int", "float", "bool", "null", "seq", "map")}
MERGE_KEY = "<<"
# Only the syntax is PyYAML's, so its YAML 1.1 rules for numbers and booleans play no part.
PARSER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
HINTS = {
    "\t": "Indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "Replace the no-break space near it with a plain one",
    "```": "Remove the lines with ```",
}


def parse_yaml(text: str, name: str, text_keys: Collection[str]) -> Any:
    try:
        return _Builder(yaml.parse(text, Loader=PARSER), name, text_keys).document()
    except MarkedYAMLError as error:
        mark: Any = error.problem_mark
        cause = " ".join(filter(None, [error.problem, error.context]))
        if "nesting depth" in cause:
            cause = f"nested beyond the limit of {limits.NESTING} levels"
        nearby = "".join(text.split("\n")[max(mark.line - 1, 0) : mark.line + 1])
        cause += "".join(f". {hint}" for sign, hint in HINTS.items() if sign in nearby)
        raise InputError(
            f"{name}, line {mark.line + 1}, column {mark.column + 1}: not valid YAML: {cause}."
        ) from None
    except YAMLError as error:
        raise InputError(f"{name}: not valid YAML: {str(error).splitlines()[0]}.") from None


def _scalar(event: events.ScalarEvent, as_text: bool) -> Any:
    text = event.value
    if event.tag == f"{CORE_TAG}str" or (event.style and event.tag is None):
        return text
    if text in NULLS:
        return None
    if as_text:
        return text
    if INTEGER.fullmatch(text):
        return int(text)
    if REAL.fullmatch(text):
        return float(text)
    if NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return BOOLEANS.get(text.lower(), text)


class _Builder:
    def __init__(self, stream: Iterator[Any], name: str, text_keys: Collection[str]) -> None:
        self.stream = stream
        self.name = name
        self.text_keys = text_keys
        # Each anchor's value, the number of values in it, and how many levels deep it is.
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = 0
        self.copied = 0
        self.deepest = 0
        self.repeats: list[str] = []

    def document(self) -> Any:
        result = None
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                value = self.node(next(self.stream), 0, as_text=False)
                if result is not None and value is not None:
                    raise self.fault(event, "a second document starts here. Keep one in a file.")
                result = result if value is None else value
        if self.repeats:
            raise refusal(self.name, self.repeats)
        if result is None:
            raise InputError(f"{self.name} is empty.")
        return result

    def fault(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self.name}, line {event.start_mark.line + 1}: {cause}")

    def count(self, event: Any, values: int, depth: int) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING:
            raise self.fault(event, f"nested beyond the limit of {limits.NESTING} levels.")

    def node(self, event: Any, depth: int, *, as_text: bool) -> Any:
        if isinstance(event, events.AliasEvent):
            return self.alias(event, depth, as_text)
        if event.tag is not None and event.tag not in CORE_TAGS:
            raise self.fault(event, f"the tag {event.tag!r} is not plain data. Remove it.")
        values_before, deepest_before, self.deepest = self.values, self.deepest, depth
        self.count(event, 1, depth)
        anchored: Any
        if isinstance(event, events.ScalarEvent):
            value, anchored = _scalar(event, as_text), event
        elif isinstance(event, events.SequenceStartEvent):
            value = anchored = [self.node(item, depth + 1, as_text=as_text) for item in self.rest()]
        else:
            value = anchored = self.mapping(depth + 1, as_text)
        if event.anchor is not None:
            self.anchors[event.anchor] = anchored, self.values - values_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return value

    def rest(self) -> Iterator[Any]:
        """The events that start the items of the collection that is open."""
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def alias(self, event: Any, depth: int, as_text: bool) -> Any:
        if event.anchor not in self.anchors:
            raise self.fault(event, f"the alias *{event.anchor} has no complete anchor above it.")
        value, size, height = self.anchors[event.anchor]
        self.copied += size
        if self.copied > limits.COPIED_VALUES:
            raise self.fault(
                event, f"aliases expand beyond the limit of {limits.COPIED_VALUES:,} values."
            )
        self.count(event, size, depth + height)
        return _scalar(value, as_text) if isinstance(value, events.ScalarEvent) else value

    def mapping(self, depth: int, as_text: bool) -> dict[str, Any]:
        result: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for event in self.rest():
            key = self.node(event, depth, as_text=True)
            if not isinstance(key, str):
                raise self.fault(event, "a key must be plain text.")
            if key in result:
                line = event.start_mark.line + 1
                self.repeats.append(f"line {line}: the key {key!r} is repeated. Keep one.")
            value = self.node(next(self.stream), depth, as_text=as_text or key in self.text_keys)
            if key != MERGE_KEY or getattr(event, "style", None):
                result[key] = value
                continue
            for defaults in value if isinstance(value, list) else [value]:
                if not isinstance(defaults, dict):
                    raise self.fault(event, f"{MERGE_KEY} takes a mapping, or a list of them.")
                inherited |= {key: item for key, item in defaults.items() if key not in inherited}
        return inherited | result if inherited else result
