"""Writing files so that no reader ever sees half of one."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from infer.errors import InputError

LONGEST_NAME_PART = 80


def safe_name(text: str) -> str:
    """A piece of a file name made from any text. It cannot leave its folder."""
    return re.sub(r"[^\w.+-]+", "_", text).strip("._")[:LONGEST_NAME_PART] or "_"


def check_writable(path: Path) -> None:
    """Refuse a place that cannot take a file, without creating anything."""
    try:
        os.fsencode(path)
        target = path.resolve()
        with suppress(FileNotFoundError, NotADirectoryError):
            target.stat()  # `exists` would hide a name that is too long, or a loop of links.
        if target.exists() and not target.is_file():
            kind = "a folder" if target.is_dir() else "not a regular file"
            raise InputError(f"Cannot write {path}: it is {kind}.")
        folder = next(parent for parent in target.parents if parent.exists())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot write {path}: {error}.") from error
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is a file, not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: the folder {folder} is not writable.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: the file is read-only.")


def _identity(path: str | os.PathLike[str]) -> object:
    """Equal for all the names of one file. `-` is whatever standard input was redirected from."""
    try:
        found = os.stat(0 if path == "-" else path)  # noqa: PTH116
    except OSError, ValueError:
        return os.path.abspath(path)  # noqa: PTH100
    return found.st_dev, found.st_ino


def check_not_among(outputs: Iterable[Path], inputs: Iterable[str | os.PathLike[str]]) -> None:
    read = set(map(_identity, inputs))
    for path in outputs:
        if _identity(path) in read:
            raise InputError(f"Cannot write {path}: it is an input of this command.")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write each file in full under a hidden name, then move them all into place.

    Folders are made. If a file cannot be written, none of the existing ones is touched.
    """
    for path in contents:
        check_writable(path)
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(
                f".{target.name[:LONGEST_NAME_PART]}.{os.urandom(6).hex()}.part"
            )
            drafts[draft] = target
            draft.write_bytes(content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def remove_drafts(folder: Path, start: str) -> None:
    """Remove what a killed process left of the files in `folder` whose names have this start."""
    for draft in folder.glob(f".*.{'[0-9a-f]' * 12}.part"):
        if draft.name.startswith(f".{start[:LONGEST_NAME_PART]}"):
            draft.unlink(missing_ok=True)
