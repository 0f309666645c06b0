"""Results as JSON and YAML, at full precision."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from infer.stats.result import from_numpy

PLAIN_KEY = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z_][\w.-]*", re.I | re.A)


def to_json(result: object) -> bytes:
    """Strict JSON: a number that is not finite becomes null."""
    return msgspec.json.format(msgspec.json.encode(result, enc_hook=from_numpy)) + b"\n"


def to_plain(result: object) -> Any:
    """The dicts, lists and scalars that the result's JSON holds."""
    return msgspec.json.decode(msgspec.json.encode(result, enc_hook=from_numpy))


def _yaml_inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml_inline, value))}]"
    if isinstance(value, float):
        # YAML 1.1, which PyYAML reads, takes 1e-05 for text and 1.0e-05 for a number.
        text = repr(value)
        return text if "." in text else text.replace("e", ".0e")
    if isinstance(value, str):
        quoted = json.dumps(value, ensure_ascii=False)
        return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
    return json.dumps(value)


def _is_block(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict | list | str) for item in value)
    return isinstance(value, dict) and bool(value)


def _yaml_lines(value: dict[str, Any] | list[Any], indent: str) -> Iterator[str]:
    if isinstance(value, dict):
        heads = [f"{key if PLAIN_KEY.fullmatch(key) else _yaml_inline(key)}:" for key in value]
        items = list(value.values())
    else:
        heads, items = ["-"] * len(value), value
    for head, item in zip(heads, items, strict=True):
        if _is_block(item):
            yield f"{indent}{head}\n"
            yield from _yaml_lines(item, indent + "  ")
        else:
            yield f"{indent}{head} {_yaml_inline(item)}\n"


def to_yaml(result: object) -> bytes:
    """The JSON's content, in a form that YAML 1.1 and 1.2 read alike.

    A YAML library takes seconds over the correlation matrix of a few hundred parameters.
    """
    return "".join(_yaml_lines(to_plain(result), "")).encode()
