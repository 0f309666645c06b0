"""Reading a saved result back."""

import os
from typing import Any

from infer.errors import InputError
from infer.output.kinds import module_for
from infer.stats.result import Result
from infer.workspace.document import parse_document, read_file
from infer.workspace.schema import convert_document

RESULT_VERSION = 1


def check_version(document: Any, key: str, supported: int, source: str) -> None:
    """Refuse a newer format before its unknown content can give a misleading error."""
    version = document.get(key) if isinstance(document, dict) else None
    if isinstance(version, int) and version > supported:
        raise InputError(
            f"{source} has {key} {version}, and this infer reads only up to {supported}. "
            "Upgrade infer."
        )


def read_result(path: str | os.PathLike[str]) -> Result:
    """The result in a JSON or YAML file that infer wrote."""
    file = read_file(path)
    document = parse_document(file, text_keys=())
    kind = document.get("kind") if isinstance(document, dict) else None
    if not isinstance(kind, str) or "format_version" not in document:
        raise InputError(
            f"{file.name} is not a saved result. Save one with, for example, "
            "`infer limit WORKSPACE -o limit.json`."
        )
    check_version(document, "format_version", RESULT_VERSION, file.name)
    view = module_for("views", kind)
    if view is None:
        raise InputError(f"{file.name} holds a result of the unknown kind {kind!r}.")
    result: Result = convert_document(document, view.RESULT, file.name)
    return result
