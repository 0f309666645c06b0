"""Giving a parsed document its type."""

from typing import Any

import msgspec


def convert_document[T](document: Any, kind: type[T], source: str) -> T:
    """The document as a msgspec type, or an error that lists every place where it does not fit."""
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError, OverflowError:
        from infer.workspace.schema_faults import convert_or_explain

        return convert_or_explain(document, kind, source)
