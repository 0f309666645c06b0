"""Finding the files that an XML file or a datacard names, and reading their ROOT histograms."""

import hashlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from infer.errors import InputError, suggestion
from infer.workspace import limits
from infer.workspace.document import read_file

Array = NDArray[np.float64]

PARENT_LEVELS = 3


class Histogram(NamedTuple):
    """Without under- and overflow. The arrays are flat, with the last axis running fastest."""

    contents: Array
    shape: tuple[int, ...]
    stored: Any

    @property
    def errors(self) -> Array:
        """As TH1::GetBinError gives them."""
        return np.asarray(np.abs(self.stored.variances()), dtype=float).ravel() ** 0.5

    @property
    def edges(self) -> list[float] | None:
        return self.stored.axis().edges().tolist() if len(self.shape) == 1 else None

    @property
    def axis_label(self) -> str | None:
        title = str(self.stored.member("fXaxis").member("fTitle"))
        return title if title and len(self.shape) == 1 else None


class Files(ExitStack):
    """The inputs of one workspace, which stay open until this context ends."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.digests: dict[str, str] = {}
        self.warnings: list[str] = []
        self._folders = [folder, *(folder / ("../" * (up + 1)) for up in range(PARENT_LEVELS))]
        self._folders.append(Path())
        self._found: dict[str, Path] = {}
        self._substitutes: dict[Path, Path] = {}
        self._opened: dict[Path, Any] = {}

    def also_search(self, folder: Path) -> None:
        if folder not in self._folders:
            self._folders.append(folder)

    def find(self, written: str, place: str) -> Path:
        """Paths are relative to wherever their author ran, or on another machine.

        So take the longest end of the path that exists near the file that names it.
        """
        if written in self._found:
            return self._found[written]
        whole = Path(written.replace("\\", "/"))
        for dropped in range(len(whole.parts)):
            for folder in self._folders:
                path = folder.joinpath(*whole.parts[dropped:])
                if _is_file(path):
                    self._found[written] = path = _tidy(path)
                    if dropped:
                        self._note_substitute(whole, path, place)
                    return path
        raise InputError(
            f"{place}: the file {written!r} is not there, nor is {whole.name!r} in or above "
            f"{self._folders[0].resolve()}. Copy it there, or correct the path."
        )

    def _note_substitute(self, written: Path, path: Path, place: str) -> None:
        earlier = self._substitutes.setdefault(path, written)
        if earlier != written:
            raise InputError(
                f"{place}: neither {str(written)!r} nor {str(earlier)!r} is there, and "
                f"{path} could stand for either. Correct the paths."
            )
        self.warnings.append(f"{written} is not there, so {path} was read in its place.")

    def text(self, written: str, place: str) -> tuple[Path, str]:
        path = self.find(written, place)
        file = read_file(path)
        self.digests[str(path)] = file.digest
        return path, file.text()

    def has(self, written: str, name: str, place: str) -> bool:
        return _key(name) in self._open(self.find(written, place), place)

    def histogram(self, written: str, name: str, place: str) -> Histogram:
        path = self.find(written, place)
        directory, key = self._open(path, place), _key(name)
        try:
            stored = directory[key]
            kind = getattr(stored, "classname", "TDirectory")
            is_histogram = kind.startswith(("TH1", "TH2", "TH3"))
            contents = np.asarray(stored.values() if is_histogram else [], dtype=float)
        except KeyError:
            near = suggestion(key, directory.keys(cycle=False))
            raise InputError(f"{place}: {path} has no histogram {key!r}.{near}") from None
        except Exception as error:
            raise _unreadable(path, place, error) from None
        if not is_histogram:
            raise InputError(f"{place}: {key!r} in {path} is a {kind}, not a histogram.")
        if contents.size > limits.BINS:
            raise InputError(f"{place}: {key!r} has more than the limit of {limits.BINS:,} bins.")
        if not np.isfinite(contents).all():
            raise InputError(f"{place}: {key!r} in {path} has a bin that is NaN or infinite.")
        return Histogram(contents.ravel(), contents.shape, stored)

    def _open(self, path: Path, place: str) -> Any:
        if path not in self._opened:
            import uproot

            try:
                with path.open("rb") as stream:
                    self.digests[str(path)] = hashlib.file_digest(stream, "sha256").hexdigest()
                    stream.seek(0)
                    if stream.read(4) != b"root":
                        raise ValueError("it is not a ROOT file")
                opened = uproot.open(path.resolve(), handler=uproot.MemmapSource, array_cache=None)
            except Exception as error:
                raise _unreadable(path, place, error) from None
            self._opened[path] = self.enter_context(opened)
        return self._opened[path]


def _key(name: str) -> str:
    return "/".join(filter(None, name.split("/")))


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        # Such as another user's folder on a shared file system.
        return False


def _tidy(path: Path) -> Path:
    resolved = path.resolve()
    here = Path.cwd()
    return resolved.relative_to(here) if resolved.is_relative_to(here) else resolved


def _unreadable(path: Path, place: str, error: Exception) -> InputError:
    """A damaged file can make uproot raise anything."""
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    return InputError(f"{place}: {path} cannot be read: {cause}.")
