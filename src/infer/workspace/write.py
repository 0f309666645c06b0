"""Workspaces and patches as JSON or YAML text, and as files in any format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from infer.errors import InputError
from infer.files import write_files
from infer.workspace import formats, spec
from infer.workspace.document import YAML_SUFFIXES, PathLike
from infer.workspace.formats.extensions import as_pyhf, beyond_pyhf

Target = Literal["json", "yaml", "pyhf", "xml", "hs3"]

TARGETS: dict[str, Target] = {
    ".hs3.json": "hs3",
    ".hs3": "hs3",
    ".xml": "xml",
    ".json": "json",
    **dict.fromkeys(YAML_SUFFIXES, "yaml"),
}
# Text that YAML 1.1 and 1.2 both read as text.
PLAIN_TEXT = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z_/][\w/.-]*", re.IGNORECASE)
YAML_WIDTH = 100


class Edited(spec.Node, frozen=True):
    """A checked workspace that was made or changed. Whatever reads a workspace takes it."""

    workspace: spec.Workspace
    notes: list[str] = msgspec.field(default_factory=list)
    """What was done, in sentences."""
    warnings: list[str] = msgspec.field(default_factory=list)
    original: dict[str, Any] | None = None
    """The document as it was read, if nothing changed: a patchset's digest tells 1 from 1.0."""
    inputs: tuple[str, ...] = ()
    """The files that it was read from, with the histograms that those name."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `pyhf.Workspace` takes it."""
        document: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self.workspace))
        return document

    def save(self, path: PathLike, to: Target | None = None) -> list[str]:
        """Write it in the format that `to` or the suffix names. Returns the warnings."""
        exported = self.export(Path(path), to)
        write_files(exported.files)
        return exported.warnings

    def export(self, path: Path, to: Target | None = None) -> formats.Exported:
        """The files that `save` writes."""
        to = to or target_of(path)
        if to == "xml" or to == "hs3":
            exported = formats.export(to, self.workspace, path)
        elif to == "pyhf":
            workspace, left_out = as_pyhf(self.workspace)
            exported = formats.Exported({path: dump(workspace, "json")}, left_out)
        else:
            content = dump(self.original or self.workspace, to)
            exported = formats.Exported({path: content}, beyond_pyhf(self.workspace))
        files = {name: packed(content, name) for name, content in exported.files.items()}
        return formats.Exported(files, exported.warnings)


def target_of(path: Path) -> Target:
    name = path.name.lower().removesuffix(".gz")
    for suffix, target in TARGETS.items():
        if name.endswith(suffix):
            return target
    raise InputError(
        f"Cannot write {path}: end the name in one of {' '.join(TARGETS)}, or choose with --to."
    )


def packed(content: bytes, path: Path) -> bytes:
    """Gzipped if the name says so."""
    if path.suffix.lower() != ".gz":
        return content
    import gzip

    return gzip.compress(content, compresslevel=6, mtime=0)


def dump(document: object, language: Literal["json", "yaml"]) -> bytes:
    if language == "json":
        return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"
    import yaml

    emitter = yaml.CSafeDumper if yaml.__with_libyaml__ else yaml.SafeDumper
    stream = _yaml_events(msgspec.to_builtins(document))
    return str(yaml.emit(stream, Dumper=emitter, width=YAML_WIDTH, allow_unicode=True)).encode()


def _yaml_events(document: Any) -> Iterator[Any]:
    """Events go straight to the emitter, since a tree of YAML nodes takes ten times as long."""
    from yaml import events

    def scalar(value: Any) -> Any:
        if isinstance(value, str):
            text, style = value, None if PLAIN_TEXT.fullmatch(value) else '"'
        elif isinstance(value, float):
            # YAML 1.1 takes 1e-05 for text, so every exponent follows a point.
            text, style = repr(value), None
            text = text if "." in text else text.replace("e", ".0e")
        else:
            text, style = msgspec.json.encode(value).decode(), None
        return events.ScalarEvent(None, None, (True, True), text, style=style)

    def node(value: Any, inline: bool) -> Iterator[Any]:
        if isinstance(value, dict):
            inline = inline or "type" in value
            yield events.MappingStartEvent(None, None, True, flow_style=inline)
            for key in sorted(value, key=lambda key: key != "name"):
                yield scalar(key)
                yield from node(value[key], inline)
            yield events.MappingEndEvent()
        elif isinstance(value, list | tuple):
            inline = inline or not (value and isinstance(value[0], dict))
            yield events.SequenceStartEvent(None, None, True, flow_style=inline)
            for item in value:
                yield from node(item, inline)
            yield events.SequenceEndEvent()
        else:
            yield scalar(value)

    yield events.StreamStartEvent()
    yield events.DocumentStartEvent(explicit=False)
    yield from node(document, False)
    yield events.DocumentEndEvent(explicit=False)
    yield events.StreamEndEvent()
