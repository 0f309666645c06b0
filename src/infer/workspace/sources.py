"""Turning what a user passes (a path, a dict, a list) into named documents with digests."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec

from infer.errors import InputError
from infer.workspace import formats, spec
from infer.workspace.document import File, PathLike, parse_document, read_file
from infer.workspace.faults import excerpt
from infer.workspace.formats.extensions import versioned
from infer.workspace.write import Edited

WorkspaceSource = PathLike | Mapping[str, Any] | spec.Workspace | Edited | None


class HasPatch(Protocol):
    @property
    def patch(self) -> Sequence[Mapping[str, Any]]: ...


PatchSource = PathLike | Sequence[Mapping[str, Any]] | HasPatch
PatchSetSource = PathLike | Mapping[str, Any]

DEFAULT_NAMES = ("workspace.json", "workspace.yaml", "workspace.yml")
HOW_TO_PASS = {
    "workspace": "Give it as the first argument.",
    "patch": "Give it with --patch, after the workspace that it changes.",
    "patchset": "Give it with --patchset and --point, after its background workspace.",
}


class Input(NamedTuple):
    name: str
    digests: dict[str, str]
    document: Any
    warnings: tuple[str, ...] = ()


def default_workspace() -> str:
    found = [name for name in DEFAULT_NAMES if Path(name).exists()]
    if not found:
        raise InputError(
            "No workspace was given, and this folder has no workspace.json, workspace.yaml or "
            "workspace.yml. Name a file, or start one with `infer init`."
        )
    if len(found) > 1:
        raise InputError(f"This folder has {' and '.join(found)}. Name the one to use.")
    return found[0]


def workspace_input(
    source: WorkspaceSource | Input,
    *,
    mass: float | None = None,
    measurement: str | None = None,
    blind: formats.Blinding = False,
) -> Input:
    """The document of a workspace in any supported format."""
    if isinstance(source, Input):
        return source
    if isinstance(source, Edited):
        source = source.workspace
    path = default_workspace() if source is None else source
    if not isinstance(path, str | os.PathLike):
        return read_input(path, "workspace")
    file = read_file(path)
    kind = formats.detect(file)
    if kind is None:
        return _as_input(file, parse_document(file), "workspace")
    request = formats.Request(file.name, Path(path).parent, mass, measurement, blind)
    imported = formats.read(kind, file.text(), request)
    # As plain data, so that the schema's rules hold for every format.
    document = msgspec.to_builtins(versioned(_with_placeholders(imported.workspace, request)))
    digests = {file.name: file.digest} | imported.digests
    return Input(file.name, digests, document, tuple(imported.warnings))


def _with_placeholders(workspace: spec.Workspace, request: formats.Request) -> spec.Workspace:
    """A patch counts observations by position, so the unread ones keep their places until then."""
    counts = {c.name: [math.nan] * c.n_bins for c in workspace.channels if request.hides(c.name)}
    counts |= {observation.name: observation.data for observation in workspace.observations}
    names = [channel.name for channel in workspace.channels if channel.name in counts]
    observations = [spec.Observation(name, counts[name]) for name in names]
    return msgspec.structs.replace(workspace, observations=observations)


def read_input(source: object, role: str) -> Input:
    """The JSON or YAML document of a workspace, a patch or a patchset, as `role` says."""
    if isinstance(source, str | os.PathLike):
        file = read_file(source)
        return _as_input(file, parse_document(file), role)
    try:
        # The patch objects of jsonpatch, pyhf and `reinterpret` all keep their operations there.
        document = msgspec.to_builtins(getattr(source, "patch", source), enc_hook=_plain)
        file = File(f"the {role}", msgspec.json.encode(document))
    except (TypeError, RecursionError, UnicodeError) as error:
        raise InputError(f"The {role} is not a path or plain data: {error}.") from None
    return _as_input(file, document, role)


def _as_input(file: File, document: Any, role: str) -> Input:
    found = _role_of(document)
    if found not in (None, role):
        raise InputError(f"{file.name} is a {found}, not a {role}. {HOW_TO_PASS[found]}")
    if not isinstance(document, list | tuple if role == "patch" else dict):
        wanted = "a list of operations" if role == "patch" else "a mapping"
        raise InputError(f"{file.name} is no {role}: it holds {excerpt(document)}, not {wanted}.")
    return Input(file.name, {file.name: file.digest}, document)


def _plain(value: Any) -> Any:
    """Arrays and numbers from numpy, and any kind of mapping."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def _role_of(document: Any) -> str | None:
    if isinstance(document, dict):
        return (
            "workspace" if "channels" in document else "patchset" if "patches" in document else None
        )
    first = document[0] if isinstance(document, list) and document else None
    return "patch" if isinstance(first, dict) and "op" in first else None
