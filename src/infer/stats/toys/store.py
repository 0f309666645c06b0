"""Finished chunks of toys on disk, for resuming a run or extending it."""

import hashlib
import io
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from infer.errors import InputError, OtherToysError
from infer.files import remove_drafts, write_files
from infer.model.arrays import Floats
from infer.stats.context import Context

FORMAT_VERSION = 1
MANIFEST = "infer-toys.json"
_CHUNK = "toys-"


class _Manifest(msgspec.Struct):
    format_version: int
    made_for: dict[str, str] = {}


class Store:
    def __init__(self, folder: Path, context: Context, choices: Mapping[str, str]) -> None:
        """Claim the folder, or refuse it if its toys are of another model or other `choices`."""
        self.folder = folder
        wanted = {**choices, "model": _fingerprint(context)}
        path = folder / MANIFEST
        if path.is_file():
            _compare(_read(path), wanted, folder)
            remove_drafts(folder, _CHUNK)
        elif any(folder.glob(f"{_CHUNK}*.npy")):
            raise InputError(
                f"{folder} holds toys, but not the {MANIFEST} that says what they are of. "
                "Give --toy-folder another folder."
            )
        else:
            manifest = msgspec.json.encode(_Manifest(FORMAT_VERSION, wanted))
            write_files({path: msgspec.json.format(manifest) + b"\n"})

    def read(self, name: str, chunk: int, size: int) -> Floats | None:
        """None if the chunk is absent or damaged, in which case it is simply made again."""
        try:
            values: Floats = np.load(self._path(name, chunk, size), allow_pickle=False)
        except OSError, ValueError, EOFError:
            return None
        return values if values.ndim == 2 and len(values) == size else None

    def write(self, name: str, chunk: int, values: Floats) -> None:
        content = io.BytesIO()
        np.save(content, values, allow_pickle=False)
        write_files({self._path(name, chunk, len(values)): content.getvalue()})

    def _path(self, name: str, chunk: int, size: int) -> Path:
        key = hashlib.sha256(name.encode()).hexdigest()[:16]
        return self.folder / f"{_CHUNK}{key}-{chunk}-{size}.npy"


def _fingerprint(context: Context) -> str:
    """Of all that a toy's statistic depends on, whichever files it came from."""
    model = context.model
    table = model.parameters
    digest = hashlib.sha256(msgspec.json.encode(model.channels))
    hidden = (model.blinded, context.inject) if context.blind else ()
    columns = (table.init, table.lower, table.upper, table.fixed, table.aux, table.sigma, table.tau)
    for array in (*columns, np.nan_to_num(model.observed), *hidden):
        digest.update(np.nan_to_num(np.asarray(array, dtype="<f8"), nan=-1.0).tobytes())
    digest.update(repr((model.poi_index, model.poi_bounded, context.fitter.minimizer)).encode())
    return digest.hexdigest()


def _read(path: Path) -> _Manifest:
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=_Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. Give --toy-folder another folder."
        ) from None
    if manifest.format_version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {manifest.format_version}, and this infer reads up to "
            f"{FORMAT_VERSION}. Upgrade infer, or give --toy-folder another folder."
        )
    return manifest


def _compare(saved: _Manifest, wanted: Mapping[str, str], folder: Path) -> None:
    for key, value in wanted.items():
        if (old := saved.made_for.get(key)) != value:
            detail = (
                "the workspace, its data or the options that it is loaded with differ"
                if key == "model"
                else f"{old!r}, not {value!r}"
            )
            error = OtherToysError(
                f"The toys in {folder} were made with another {key} ({detail}). "
                "Run as before, or give --toy-folder another folder."
            )
            error.key = hashlib.sha256(msgspec.json.encode(wanted)).hexdigest()[:12]
            raise error
