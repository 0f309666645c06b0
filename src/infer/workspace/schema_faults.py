"""Explaining why a document does not fit its type, beyond msgspec's first fault."""

import operator
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import inspect

from infer.errors import InputError, suggestion
from infer.workspace.faults import counted, excerpt, refusal, some

Place = tuple[str, ...]

# Past this the file is of another kind altogether, and looking for near names would be slow.
MOST_FAULTS = 200

# For each kind of type: how to call it, and the Python types of the values that it takes.
SHAPES: dict[type[inspect.Type], tuple[str, tuple[type, ...]]] = {
    inspect.NoneType: ("null", (type(None),)),
    inspect.BoolType: ("true or false", (bool,)),
    inspect.IntType: ("a whole number", (int,)),
    inspect.FloatType: ("a number", (int, float)),
    inspect.StrType: ("text", (str,)),
    inspect.ListType: ("a list", (list, tuple)),
    inspect.VarTupleType: ("a list", (list, tuple)),
    inspect.TupleType: ("a list", (list, tuple)),
    inspect.DictType: ("a mapping", (dict,)),
    inspect.StructType: ("a mapping", (dict,)),
}


def convert_or_explain[T](document: Any, kind: type[T], source: str) -> T:
    """Convert a document that needs only its whole numbers respelt, or raise its faults."""
    audit = _Audit()
    respelt = audit.visit(document, inspect.type_info(kind), ())
    if audit.faults:
        raise refusal(source, audit.faults, all_found=len(audit.faults) < MOST_FAULTS)
    try:
        return msgspec.convert(respelt, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {error}.") from None


def repeated_keys(document: Any, keys_by_id: Mapping[int, list[str]], source: str) -> InputError:
    """The error for a document in which the mappings with these ids were given these keys."""

    def search(value: Any, place: Place) -> Iterator[str]:
        if isinstance(value, dict):
            for key, times in Counter(keys_by_id.get(id(value), ())).items():
                if times > 1:
                    yield _at(place, f"the key {key!r} is repeated. Keep one.")
            for key, item in value.items():
                yield from search(item, (*place, key))
        elif isinstance(value, list):
            for index, item in enumerate(value):
                if isinstance(item, dict | list):
                    yield from search(item, item_place(place, index, item))

    return refusal(source, list(search(document, ())))


def item_place(place: Place, index: int, item: Any) -> Place:
    """An item goes by its name where it has one: "channel 'SR'" rather than "channels[2]"."""
    key = place[-1] if place else ""
    name = item.get("name") if isinstance(item, dict) else None
    if isinstance(name, str):
        return (*place[:-1], f"{key.removesuffix('s') or 'item'} {excerpt(name)}")
    return (*place[:-1], f"{key}[{index}]")


def _at(place: Place, cause: str) -> str:
    return f"{', '.join(place)}: {cause}" if place else cause


def _choices(wrong: Any, known: Iterable[Any]) -> str:
    listed = list(known)
    near = suggestion(str(wrong).lower()[:100], map(str, listed))
    return near or f" Use one of {some(listed, 25)}."


def _fits(value: Any, kind: inspect.Type) -> bool:
    return type(kind) not in SHAPES or type(value) in SHAPES[type(kind)][1]


class _Audit:
    def __init__(self) -> None:
        self.faults: list[str] = []

    def report(self, place: Place, cause: str) -> None:
        self.faults.append(_at(place, cause))

    def visit(self, value: Any, kind: inspect.Type, place: Place) -> Any:
        """Record the faults of a value. Return it, with 1e3 as 1000 where an integer is wanted."""
        if len(self.faults) >= MOST_FAULTS or isinstance(value, msgspec.Struct):
            return value
        while isinstance(kind, inspect.Metadata):
            kind = kind.type
        options = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
        wants_integer = any(isinstance(option, inspect.IntType) for option in options)
        if wants_integer and isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, Mapping):
            value = dict(value)
        fitting = [option for option in options if _fits(value, option)]
        match fitting:
            case []:
                self.wrong_shape(value, options, place)
            case [inspect.StructType(), *_]:
                structs = [option for option in fitting if isinstance(option, inspect.StructType)]
                return self.struct(value, structs, place)
            case [inspect.DictType(value_type=inner)]:
                return {key: self.visit(v, inner, (*place, str(key))) for key, v in value.items()}
            case [inspect.TupleType(item_types=inner_types)]:
                return self.items(value, inner_types, len(inner_types), place)
            case [inspect.CollectionType() as collection] if isinstance(value, list | tuple):
                if collection.min_length and not value:
                    self.report(place, "the list is empty.")
                return self.items(value, [collection.item_type] * len(value), len(value), place)
            case [inspect.LiteralType(values=allowed)] if value not in allowed:
                self.report(place, f"{excerpt(value)} is not known.{_choices(value, allowed)}")
            case [inspect.IntType() | inspect.FloatType() as number]:
                self.in_range(value, number, place)
        return value

    def wrong_shape(self, value: Any, options: Iterable[inspect.Type], place: Place) -> None:
        wanted = dict.fromkeys(SHAPES[type(option)][0] for option in options)
        advice = ""
        if "text" in wanted and isinstance(value, int | float | None):
            advice = " Put it in quotes."
        elif "a list" in wanted and isinstance(value, int | float | str):
            advice = " Put it in square brackets."
        elif "a number" in wanted and isinstance(value, str):
            advice = " Write numbers without quotes, with a point for the decimals."
        self.report(place, f"expected {' or '.join(wanted)}, found {excerpt(value)}.{advice}")

    def in_range(
        self, value: float, kind: inspect.IntType | inspect.FloatType, place: Place
    ) -> None:
        if isinstance(value, int) and abs(value) > sys.float_info.max:
            self.report(place, "the number is too large.")
        for limit, words, holds in (
            (kind.gt, "above", operator.gt),
            (kind.ge, "at least", operator.ge),
            (kind.lt, "below", operator.lt),
            (kind.le, "at most", operator.le),
        ):
            if limit is not None and not holds(value, limit):
                self.report(place, f"must be {words} {limit:g}, not {excerpt(value)}.")

    def items(self, values: Any, kinds: Iterable[inspect.Type], length: int, place: Place) -> Any:
        if len(values) != length:
            self.report(place, f"expected {counted(length, 'value')}, found {len(values)}.")
            return values
        return [
            self.visit(item, kind, item_place(place, index, item))
            for index, (item, kind) in enumerate(zip(values, kinds, strict=True))
        ]

    def struct(self, value: Any, kinds: list[inspect.StructType], place: Place) -> Any:
        kind, tag_field = kinds[0], kinds[0].tag_field
        if tag_field is not None and (len(kinds) > 1 or tag_field in value):
            tags = [option.tag for option in kinds]
            if tag_field not in value:
                self.report(place, f"the key {tag_field!r} is missing.{_choices('', tags)}")
                return value
            if (tag := value[tag_field]) not in tags:
                self.report(place, f"unknown {tag_field} {excerpt(tag)}.{_choices(tag, tags)}")
                return value
            kind = kinds[tags.index(tag)]
        # Most parts of a large document are sound, and msgspec passes those far sooner.
        with suppress(msgspec.ValidationError, OverflowError):
            return msgspec.convert(value, kind.cls)
        fields = {field.encode_name: field for field in kind.fields}
        explained = ""
        result = dict(value)
        for key, item in value.items():
            if key in fields:
                result[key] = self.visit(item, fields[key].type, (*place, key))
            elif key != tag_field and kind.forbid_unknown_fields and len(self.faults) < MOST_FAULTS:
                advice = _choices(key, fields)
                explained += advice if advice.endswith("?") else ""
                self.report(place, f"unknown key {excerpt(key)}.{advice}")
        for key, field in fields.items():
            if field.required and key not in value and repr(key) not in explained:
                advice = " Give it as null." if isinstance(field.type, inspect.NoneType) else ""
                self.report(place, f"the key {key!r} is missing.{advice}")
        return result
