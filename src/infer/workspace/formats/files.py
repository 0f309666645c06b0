"""Finding the files that an XML file or a datacard names, and reading their ROOT histograms."""

import hashlib
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from infer.errors import InputError, suggestion
from infer.workspace import limits
from infer.workspace.document import path_text, read_file

Array = NDArray[np.float64]

BYTE_COUNT_MASK = 0x3FFFFFFF
HISTOGRAM_TYPES = {
    f"TH{dimensions}{letter}": np.dtype(f">{code}")
    for dimensions in (1, 2, 3)
    for letter, code in zip("CSILFD", ("i1", "i2", "i4", "i8", "f4", "f8"), strict=True)
}


class Histogram:
    """Without under- and overflow. The arrays are flat, with the last axis running fastest.

    uproot takes 0.4 ms to build a histogram, and a card can name 100,000 of which only the
    contents count. So those are taken from the bytes, and the rest is built when it is wanted.
    """

    def __init__(self, key: Any, place: str) -> None:
        self._key, self._place = key, place
        self.shape: tuple[int, ...]
        stored = _stored_contents(key)
        if key.fClassName.startswith("TH1"):
            self.shape = (len(stored) - 2,)
        else:
            self.shape = tuple(len(axis) for axis in self._whole.axes)
        self.contents = self._inner(stored)

    def _inner(self, stored: Any) -> Array:
        padded = np.reshape(stored, [n + 2 for n in self.shape], order="F")
        return np.array(padded[(slice(1, -1),) * len(self.shape)], dtype=float).ravel()

    @cached_property
    def _whole(self) -> Any:
        with _reading(self._key.file.file_path, self._place):
            return self._key.get()

    @property
    def errors(self) -> Array:
        """As TH1::GetBinError gives them."""
        squares = self._whole.member("fSumw2")
        return np.abs(self._inner(squares) if len(squares) else self.contents) ** 0.5

    @property
    def edges(self) -> list[float] | None:
        return self._whole.axis().edges().tolist() if len(self.shape) == 1 else None

    @property
    def axis_label(self) -> str | None:
        title = str(self._whole.member("fXaxis").member("fTitle"))
        return title if title and len(self.shape) == 1 else None


def _stored_contents(key: Any) -> NDArray[Any]:
    """A TH1D is a 6-byte header, a TH1 that begins with its own size, and a counted array.

    So are the other kinds, with a TH2 or a TH3 in the middle.
    """
    raw = key.get_uncompressed_chunk_cursor()[0].raw_data
    start = 10 + (struct.unpack_from(">I", raw, 6)[0] & BYTE_COUNT_MASK)
    count = struct.unpack_from(">I", raw, start)[0]
    return np.frombuffer(raw, HISTOGRAM_TYPES[key.fClassName], count, start + 4)


class Files(ExitStack):
    """The inputs of one workspace, which stay open until this context ends."""

    def __init__(self, folder: Path, levels_above: int = 0) -> None:
        super().__init__()
        self.digests: dict[str, str] = {}
        self.warnings: list[str] = []
        self._folders = [folder, *(folder / ("../" * (up + 1)) for up in range(levels_above))]
        self._folders.append(Path())
        self._found: dict[str, Path] = {}
        self._substitutes: dict[Path, Path] = {}
        self._opened: dict[Path, Any] = {}
        self._listed: dict[tuple[Path, str], set[str]] = {}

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
                if path.is_file():
                    self._found[written] = path = _tidy(path)
                    if dropped:
                        self._note_substitute(whole, path, place)
                    elif whole.is_file() and not whole.samefile(path):
                        self.warnings.append(
                            f"{path_text(path)} was read, and not the current folder's {whole}."
                        )
                    return path
        raise InputError(
            f"{place}: the file {written!r} is not there, nor is {whole.name!r} in "
            f"{self._folders[0].resolve()}. Copy it there, or correct the path."
        )

    def _note_substitute(self, written: Path, path: Path, place: str) -> None:
        earlier = self._substitutes.setdefault(path, written)
        if earlier != written:
            raise InputError(
                f"{place}: neither {str(written)!r} nor {str(earlier)!r} is there, and "
                f"{path} could stand for either. Correct the paths."
            )
        self.warnings.append(f"{written} is not there, so {path_text(path)} was read in its place.")

    def text(self, written: str, place: str) -> tuple[Path, str]:
        path = self.find(written, place)
        file = read_file(path)
        self.digests[file.name] = file.digest
        return path, file.text()

    def has(self, written: str, name: str, place: str) -> bool:
        path, key = self.find(written, place), _key(name)
        folder, _, last = key.rpartition("/")
        if (path, folder) not in self._listed:
            directory = self._open(path, place)
            with _reading(path, place):
                inner = directory.get(folder) if folder else directory
                names = [] if inner is None else inner.keys(recursive=False, cycle=False)
            self._listed[path, folder] = set(names)
        return last in self._listed[path, folder]

    def histogram(self, written: str, name: str, place: str) -> Histogram:
        path, name = self.find(written, place), _key(name)
        directory = self._open(path, place)
        with _reading(path, place):
            try:
                key = directory.key(name)
            except KeyError:
                near = suggestion(name, directory.keys(cycle=False))
                raise InputError(f"{place}: {path} has no histogram {name!r}.{near}") from None
            if key.fClassName not in HISTOGRAM_TYPES:
                raise InputError(
                    f"{place}: {name!r} in {path} is a {key.fClassName}, not a histogram."
                )
            histogram = Histogram(key, place)
        if histogram.contents.size > limits.BINS:
            raise InputError(f"{place}: {name!r} has more than the limit of {limits.BINS:,} bins.")
        if not np.isfinite(histogram.contents).all():
            raise InputError(f"{place}: {name!r} in {path} has a bin that is NaN or infinite.")
        return histogram

    def _open(self, path: Path, place: str) -> Any:
        if path not in self._opened:
            with _reading(path, place):
                with path.open("rb") as stream:
                    if stream.read(4) != b"root":
                        raise ValueError("it is not a ROOT file")
                    stream.seek(0)
                    digest = hashlib.file_digest(stream, "sha256").hexdigest()
                self.digests[path_text(path)] = digest
                import uproot

                opened = uproot.open(path.resolve(), handler=uproot.MemmapSource, array_cache=None)
            self._opened[path] = self.enter_context(opened)
        return self._opened[path]


def _key(name: str) -> str:
    return "/".join(filter(None, name.split("/")))


def _tidy(path: Path) -> Path:
    resolved = path.resolve()
    here = Path.cwd()
    return resolved.relative_to(here) if resolved.is_relative_to(here) else resolved


@contextmanager
def _reading(path: Path | str, place: str) -> Iterator[None]:
    """A damaged file can make uproot raise anything."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"{place}: {path} cannot be read: {cause}.") from None
