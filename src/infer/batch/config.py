"""The YAML file that describes a batch."""

import glob
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from infer.errors import InputError
from infer.files import safe_name
from infer.output.saved import check_version
from infer.workspace.document import parse_document, read_file
from infer.workspace.schema import convert_document

CONFIG_VERSION = 1
# Values that stay as typed although they may look like numbers, as `point: 1.10` does.
TEXT_KEYS = ("name", "command", "output", "baseline", "poi", "point", "measurement", "title")

Size = Annotated[float, msgspec.Meta(ge=0)]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Tolerance(Section, frozen=True, kw_only=True):
    """A quantity may shift by the larger of the two."""

    rel: Size = 0.0
    abs: Size = 0.0


class Entry(Section, frozen=True, kw_only=True):
    """One command, to be run on each workspace."""

    command: str
    name: str | None = None
    workspaces: list[str] | str | None = None
    arguments: list[Any] | str | float = []
    options: dict[str, Any] = {}
    formats: list[str] | str = []


class Config(Section, frozen=True, kw_only=True):
    version: Literal[1, "1"]
    output: str = "results"
    workspaces: list[str] | str = []
    options: dict[str, Any] = {}
    """For every task whose command has them."""
    tasks: Annotated[list[Entry], msgspec.Meta(min_length=1)]
    baseline: str | None = None
    tolerances: dict[str, Tolerance] = {}
    ignore: list[str] | str = []


def as_list(value: list[Any] | str | float) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_config(path: str | os.PathLike[str]) -> tuple[Config, dict[str, str]]:
    """The config, and its digest by file name."""
    file = read_file(path)
    document = parse_document(file, text_keys=TEXT_KEYS)
    if isinstance(document, dict) and "channels" in document:
        raise InputError(f"{file.name} is a workspace, not a batch config.")
    check_version(document, "version", CONFIG_VERSION, file.name)
    return convert_document(document, Config, file.name), {file.name: file.digest}


def named_workspaces(pattern: str, output: str) -> dict[str, str]:
    """The files that a path or glob stands for, each with the name that its results take.

    The name is the path from the glob's first wildcard on, so `*/workspace.json` works, and a
    new file changes no other file's name. A wildcard does not lead into the `output` folder.
    """
    parts = Path(pattern).parts
    if glob.escape(pattern) == pattern or Path(pattern).exists():
        paths, fixed = [pattern], len(parts) - 1
    else:
        paths = sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))  # noqa: PTH207
        fixed = next(index for index, part in enumerate(parts) if glob.escape(part) != part)
        results = Path(output).resolve()
        if not Path(*parts[:fixed]).resolve().is_relative_to(results):
            paths = [path for path in paths if not Path(path).resolve().is_relative_to(results)]
    if not paths:
        raise InputError(f"no file matches {pattern!r}. Paths start from the config's folder.")
    tails = {path: "_".join(Path(path).parts[fixed:]).removesuffix(".gz") for path in paths}
    return {path: safe_name(Path(tail).stem) for path, tail in tails.items()}
