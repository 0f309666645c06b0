"""JSON Patch (RFC 6902) and pyhf's patchsets.

A patch copies only the containers on its paths, so the points of a grid share their background.
"""

import hashlib
import json
import re
from functools import cache
from typing import Annotated, Any, Literal

import msgspec

from infer.errors import InputError, suggestion
from infer.workspace import limits
from infer.workspace.faults import counted, excerpt
from infer.workspace.spec import Node

LIST_INDEX = re.compile(r"0|[1-9][0-9]{0,17}")


class Operation(msgspec.Struct, frozen=True, omit_defaults=True):
    op: Literal["add", "remove", "replace", "move", "copy", "test"]
    path: str
    value: Any = msgspec.UNSET
    origin: str | None = msgspec.field(default=None, name="from")


class PointMetadata(msgspec.Struct, frozen=True):
    name: str
    values: list[int | float | str]


class Point(Node, frozen=True):
    metadata: PointMetadata
    patch: list[Operation]


class PatchSetMetadata(msgspec.Struct, frozen=True):
    digests: Annotated[dict[Literal["md5", "sha256"], str], msgspec.Meta(min_length=1)]
    labels: list[str]
    description: str = ""
    references: dict[str, str] = {}


class PatchSet(Node, frozen=True):
    metadata: PatchSetMetadata
    patches: Annotated[list[Point], msgspec.Meta(min_length=1)]
    version: Literal["1.0.0"]


def digest_matches(document: Any, algorithm: str, digest: str) -> bool:
    """Whether pyhf's digest of the document is this one, however its whole numbers are written."""

    def whole_as_integer(text: str) -> float:
        return int(number) if (number := float(text)).is_integer() else number

    def matches(text: str) -> bool:
        content = text.encode(errors="surrogatepass")
        return hashlib.new(algorithm, content, usedforsecurity=False).hexdigest() == digest.lower()

    def canonical(value: Any) -> str:
        return json.dumps(value, sort_keys=True, ensure_ascii=False, default=msgspec.to_builtins)

    text = canonical(document)
    respellings: list[dict[str, Any]] = [{"parse_int": float}, {"parse_float": whole_as_integer}]
    return matches(text) or any(matches(canonical(json.loads(text, **r))) for r in respellings)


def apply_patch(document: Any, operations: list[Operation], source: str) -> Any:
    """The patched document. The original, which may hold typed nodes, is left as it was."""
    patcher = _Patcher(document)
    for number, operation in enumerate(operations, start=1):
        try:
            patcher.apply(operation)
        except RecursionError:
            raise InputError(f"{source} nests beyond the limit of {limits.NESTING}.") from None
        except _Misfit as misfit:
            raise InputError(
                f"{source}, operation {number} ({operation.op} {operation.path!r}) does not apply: "
                f"{misfit}"
            ) from None
    if "" not in patcher.root:
        raise InputError(f"{source} removes the whole workspace.")
    return patcher.root[""]


class _Misfit(Exception):
    pass


class _Patcher:
    def __init__(self, document: Any) -> None:
        self.root = {"": document}
        # The containers that are this patch's own to change. Holding them keeps their ids unique.
        self.owned: dict[int, Any] = {}
        self.copied = 0

    def apply(self, operation: Operation) -> None:
        if operation.op in ("move", "copy"):
            value = self.take(operation)
        elif operation.op != "remove" and operation.value is msgspec.UNSET:
            raise _Misfit("it has no 'value'.")
        else:
            value = operation.value
        adding = operation.op in ("add", "move", "copy")
        parent, key = self.locate(operation.path, adding=adding)
        if operation.op == "test":
            if msgspec.json.decode(msgspec.json.encode(parent[key])) != value:
                # Anything but a name could be, or hold, an observation that is blinded.
                shown = f", {excerpt(parent[key])}" if isinstance(parent[key], str) else ""
                raise _Misfit(f"the workspace has another value there{shown}.")
        elif operation.op == "remove":
            del parent[key]
        elif adding and isinstance(parent, list):
            parent.insert(key, value)
        else:
            parent[key] = value

    def take(self, operation: Operation) -> Any:
        if operation.origin is None:
            raise _Misfit("it has no 'from'.")
        parent, key = self.locate(operation.origin, adding=False)
        if operation.op == "move":
            if operation.path.startswith(f"{operation.origin}/"):
                raise _Misfit("a value cannot move into itself.")
            return parent.pop(key)
        self.copied += 1 + sum(map(msgspec.json.encode(parent[key]).count, b",[{"))
        if self.copied > limits.COPIED_VALUES:
            raise _Misfit(f"the copies exceed the limit of {limits.COPIED_VALUES:,} values.")
        # The value is about to be in two places, so nothing may be changed in place any more.
        self.owned.clear()
        return parent[key]

    def locate(self, pointer: str, *, adding: bool) -> tuple[Any, Any]:
        """The container that a pointer ends in, free to be changed, and the key in it."""
        steps = pointer.split("/")
        if steps[0]:
            raise _Misfit("a path starts with '/'.")
        if len(steps) > limits.NESTING:
            raise _Misfit(f"the path is nested beyond the limit of {limits.NESTING} levels.")
        parent: Any = self.root
        for depth, step in enumerate(steps):
            last = depth == len(steps) - 1
            key = _key(parent, step, "/".join(steps[:depth]), may_be_new=adding and last)
            if not last:
                parent[key] = self.own(parent[key])
                parent = parent[key]
        return parent, key

    def own(self, value: Any) -> Any:
        if id(value) in self.owned:
            return value
        copy = open_node(value)
        self.owned[id(copy)] = copy
        return copy


def open_node(value: Any) -> Any:
    """A shallow copy that can be changed. A typed node becomes the mapping that a file holds."""
    if isinstance(value, msgspec.Struct):
        config = value.__struct_config__
        fields = msgspec.structs.asdict(value)
        defaults = _defaults(type(value))
        present = {k: v for k, v in fields.items() if k not in defaults or v != defaults[k]}
        return present | ({config.tag_field: config.tag} if config.tag_field else {})
    if isinstance(value, list | tuple):
        return list(value)
    return dict(value) if isinstance(value, dict) else value


@cache
def _defaults(kind: type[msgspec.Struct]) -> dict[str, Any]:
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in msgspec.structs.fields(kind)
        if not field.required
    }


def _key(parent: Any, step: str, place: str, *, may_be_new: bool) -> int | str:
    where = repr(place) if place else "the workspace"
    advice = " Is this the workspace that the patch was made for?"
    if isinstance(parent, dict):
        key = step.replace("~1", "/").replace("~0", "~")
        if key in parent or may_be_new:
            return key
        raise _Misfit(f"{where} has no key {key!r}.{suggestion(key, map(str, parent)) or advice}")
    if not isinstance(parent, list):
        raise _Misfit(f"{where} is a single value, which has no parts.")
    if step == "-" and may_be_new:
        return len(parent)
    if not LIST_INDEX.fullmatch(step):
        raise _Misfit(f"{where} is a list, so {step!r} should be a position counted from 0.")
    if int(step) >= len(parent) + may_be_new:
        raise _Misfit(f"{where} has {counted(len(parent), 'item')}, counted from 0.{advice}")
    return int(step)
