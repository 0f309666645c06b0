"""Outside formats: HistFactory XML, HS3 and Combine datacards.

This module is imported for every workspace, so each format's code is loaded only when used.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import msgspec

from infer.errors import InputError
from infer.workspace.document import File
from infer.workspace.spec import Workspace

Format = Literal["xml", "hs3", "datacard"]
Blinding = bool | Sequence[str]
"""True, or globs for the channels whose observations are never read."""


@dataclass(frozen=True)
class Request:
    """What a reader needs to know besides the text."""

    source: str
    """What to call the file in messages."""
    folder: Path = Path()
    """Where the files that it names are looked for."""
    mass: float | None = None
    """A datacard's $MASS."""
    measurement: str | None = None
    """The measurement that will be used: others that cannot be represented are only left out."""
    blind: Blinding = False

    def hides(self, channel: str) -> bool:
        """Such a channel's data may be absent, and no message may tell of them."""
        if isinstance(self.blind, bool):
            return self.blind
        return any(glob == channel or fnmatchcase(channel, glob) for glob in self.blind)


@dataclass(frozen=True)
class Imported:
    """A workspace from an outside format, not yet checked."""

    workspace: Workspace
    digests: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each further file that was read, by name."""
    warnings: list[str] = field(default_factory=list)


def detect(file: File) -> Format | None:
    """The outside format that a file is in, or None for pyhf's JSON and YAML."""
    if file.content.startswith(b"root\0"):
        raise InputError(
            f"{file.name} is a ROOT file, and a RooWorkspace cannot be read without ROOT. Give the "
            "HistFactory XML or the datacard that it was made from, or export it as HS3 with "
            "RooJSONFactoryWSTool."
        )
    text = file.text()
    first = text[:4096].lstrip()[:1]
    if first == "{":
        return "hs3" if '"distributions"' in text and _has_key(text, "distributions") else None
    if first == "<":
        return "xml"
    if re.search(r"[\r\n][ \t]*(?:process|rate)[ \t]+[^\s:]", text):
        return "datacard"
    return None


def _has_key(text: str, key: str) -> bool:
    try:
        return key in msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError, RecursionError:
        # The HS3 reader says where the text is broken.
        return '"histfactory_dist"' in text


def read(kind: Format, text: str, request: Request) -> Imported:
    """Translate a file, or raise an `InputError` that names what cannot be represented."""
    if kind == "xml":
        from infer.workspace.formats.xml_read import read_xml

        return read_xml(text, request)
    if kind == "hs3":
        from infer.workspace.formats.hs3_read import read_hs3

        return read_hs3(text, request)
    from infer.workspace.formats.datacard import read_datacard

    return read_datacard(text, request)


@dataclass(frozen=True)
class Exported:
    """A workspace in an outside format, not yet on disk."""

    files: dict[Path, bytes]
    """The main file comes last."""
    warnings: list[str]


def export(kind: Literal["xml", "hs3"], workspace: Workspace, path: Path) -> Exported:
    """Translate a checked workspace, or raise an `InputError` if its likelihood would change."""
    if kind == "xml":
        from infer.workspace.formats.xml_write import write_xml

        return write_xml(workspace, path)
    from infer.workspace.formats.hs3_write import write_hs3

    return write_hs3(workspace, path)
