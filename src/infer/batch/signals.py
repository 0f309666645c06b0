"""Where the workspaces of a grid's points come from."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeGuard

from infer.batch.naming import as_coordinate, guessed_coordinates, matched_coordinates, point_names
from infer.errors import InputError
from infer.stats.grid.result import Coordinates
from infer.workspace.document import PathLike
from infer.workspace.read import Background, read_analysis
from infer.workspace.sources import PatchSetSource, PatchSource, WorkspaceSource
from infer.workspace.spec import Analysis

Files = PathLike | Sequence[PathLike]
"""Paths or globs."""


class Signals:
    """The points of a patchset, of patch files, or of whole workspaces, each read on demand."""

    def __init__(
        self,
        source: WorkspaceSource | Files,
        patches: Files | None,
        patchset: PatchSetSource | None,
        common_patches: Sequence[PatchSource],
        **reading: Any,
    ) -> None:
        self._reading = reading
        self._common = [common_patches] if _is_path(common_patches) else list(common_patches)
        self._background: Background | None = None
        self._files: dict[str, str] = {}
        self.digests: dict[str, str] = {}
        """Of all that was read so far."""
        if patches and patchset is not None:
            raise InputError("Give either --patches or --patchset, not both.")
        if "-" in [patch for patch in self._common if _is_path(patch)]:
            raise InputError("A --patch for every point must be a file, not standard input.")
        if patches or patchset is not None:
            if isinstance(source, Sequence) and not isinstance(source, str):
                raise InputError(f"A grid of patches has one background, not {len(source)}.")
            self._background = Background(source, patchset=patchset, **reading)
            if patches:
                self._files = point_names(_expanded(patches, but=source))
        elif _is_path(source) or isinstance(source, list | tuple):
            self._files = point_names(_expanded(source))
        if patchset is None and len(self._files) < (1 if patches else 2):
            raise InputError(
                "A grid needs a background with --patches GLOB or --patchset FILE, or else several "
                "whole workspaces. For a single workspace, use `infer limit`."
            )

    def places(self, pattern: str | None) -> dict[str, Coordinates]:
        """Each point's coordinates: by the pattern, else the patchset's, else guessed."""
        background = self._background
        listed = background.points if background else {}
        if pattern is not None:
            return matched_coordinates(pattern, self._files or {name: name for name in listed})
        if not (background and listed):
            return guessed_coordinates(list(self._files))
        return {
            name: dict(zip(background.labels, map(as_coordinate, values), strict=True))
            for name, values in listed.items()
        }

    def analysis(self, name: str) -> Analysis:
        if self._background is None:
            found = read_analysis(self._files[name], patches=self._common, **self._reading)
        elif self._files:
            found = self._background.analysis(patches=[self._files[name], *self._common])
        else:
            found = self._background.analysis(point=name, patches=self._common)
        self.digests |= found.digests
        return found


def _is_path(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike)


def _expanded(files: Files, but: object = None) -> list[str]:
    """Each file once. A glob may match the background too, which is left out."""
    paths: dict[Path, str] = {}
    background = Path(but).resolve() if _is_path(but) else None
    for each in [files] if isinstance(files, str | os.PathLike) else files:
        given = os.fspath(each)
        if Path(given).is_dir():
            example = Path(given, "*.json")
            raise InputError(f"{given} is a folder. Give its files, as in '{example}'.")
        matches = [given] if Path(given).exists() else glob.glob(given, recursive=True)  # noqa: PTH207
        found = {Path(path).resolve(): path for path in sorted(matches) if Path(path).is_file()}
        if not found:
            raise InputError(f"No file matches {given!r}.")
        paths |= found
    return [given for path, given in paths.items() if path != background]
