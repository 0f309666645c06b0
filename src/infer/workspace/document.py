"""Reading files, and the JSON or YAML documents in them, within the stated limits."""

import gc
import hashlib
import io
import json
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from infer.errors import InputError, suggestion
from infer.workspace import limits

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "standard input"
YAML_SUFFIXES = (".yaml", ".yml")
TEXT_KEYS = ("name", "poi", "axis_label", "groups")
GZIP_MAGIC = b"\x1f\x8b"


class File(NamedTuple):
    """An input's bytes, unpacked if they were gzipped."""

    name: str
    content: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def suffix(self) -> str:
        """In lower case, and without a last `.gz`."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def text(self) -> str:
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.content.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.name}, line {line}: this is not UTF-8 text. Save the file as UTF-8."
            ) from None


def path_text(path: PathLike) -> str:
    """A path as results and messages hold it. A file's name need not be valid text."""
    return os.fsencode(path).decode(errors="backslashreplace")


def read_file(path: PathLike, *, limit: int = limits.FILE_BYTES) -> File:
    """The content of a file, or of standard input for `-`."""
    name = path_text(path)
    try:
        if name == "-":
            name = STANDARD_INPUT
            content = _read_within(sys.stdin.buffer, name, limit)
        else:
            with Path(path).open("rb") as stream:
                if os.fstat(stream.fileno()).st_size > limit:
                    raise _too_large(name, limit)
                content = _read_within(stream, name, limit)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file.{_near_files(Path(path))}") from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    return File(name, _unpack(content, name, limit) if content[:2] == GZIP_MAGIC else content)


def _near_files(path: Path) -> str:
    try:
        return suggestion(path.name, (other.name for other in path.parent.iterdir()))
    except OSError:
        return ""


def _too_large(name: str, limit: int) -> InputError:
    return InputError(f"{name} is larger than the limit of {limit / limits.MEGABYTE:g} MB.")


def _read_within(stream: IO[bytes] | io.BufferedIOBase, name: str, limit: int) -> bytes:
    content = io.BytesIO()
    while block := stream.read(limits.MEGABYTE):
        if content.tell() + len(block) > limit:
            raise _too_large(name, limit)
        content.write(block)
    return content.getvalue()


def _unpack(packed: bytes, name: str, limit: int) -> bytes:
    import gzip
    import zlib

    try:
        with gzip.open(io.BytesIO(packed)) as stream:
            # Measured first, so that refusing a small file that unpacks hugely takes no memory.
            if stream.seek(limit + 1) > limit:
                raise _too_large(f"{name}, once unpacked,", limit)
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.") from None


def read_document(path: PathLike) -> Any:
    """The JSON or YAML document in a file, as plain Python values."""
    return parse_document(read_file(path))


def parse_document(file: File, *, text_keys: Collection[str] = TEXT_KEYS) -> Any:
    """Parse JSON or YAML 1.2, as the suffix says or else the first character.

    YAML values under `text_keys` stay as they were typed, even if they look like numbers.
    """
    text = file.text()
    start = text.lstrip()[:1]
    if not start:
        raise InputError(f"{file.name} is empty.")
    is_json = file.suffix == ".json" or (file.suffix not in YAML_SUFFIXES and start in "{[")
    # Counted from the marks before them, so that the refusal need not wait for a parser.
    marks = (",", "[", "{") if is_json else (",", "[", "{", "\n", "- ")
    if len(text) > limits.VALUES and sum(map(text.count, marks)) > limits.VALUES:
        raise InputError(f"{file.name} has more than the limit of {limits.VALUES:,} values.")
    with no_garbage_collection():
        if is_json:
            return _parse_json(text, file.name)
        from infer.workspace.yaml_reader import parse_yaml

        return parse_yaml(text, file.name, text_keys)


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """A document has no cycles, and searching it for them would double the time to parse it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _parse_json(text: str, name: str) -> Any:
    repeated: dict[int, tuple[dict[str, Any], list[str]]] = {}

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            repeated[id(result)] = result, [key for key, _ in pairs]
        return result

    try:
        document = json.loads(text, object_pairs_hook=mapping)
        if repeated:
            from infer.workspace.schema_faults import repeated_keys

            raise repeated_keys(document, {key: keys for key, (_, keys) in repeated.items()}, name)
        if "\\u" in text:
            json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise InputError(_syntax_fault(error, name)) from None
    except UnicodeEncodeError:
        raise InputError(f"{name} has a \\u escape that stands for no character.") from None
    except RecursionError:
        raise InputError(f"{name} is nested beyond the limit of {limits.NESTING} levels.") from None
    except ValueError:
        raise InputError(f"{name} has a number with thousands of digits.") from None
    return document


def _syntax_fault(error: json.JSONDecodeError, name: str) -> str:
    after = error.doc[error.pos : error.pos + 30]
    if not after.strip():
        cause = "the file ends too early. Was it cut short?"
    elif "trailing comma" in error.msg:
        cause = "no comma may come before a closing bracket. Remove it."
    elif after[0] in "#/":
        cause = "JSON has no comments. Remove this one, or write the file as YAML."
    else:
        cause = f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at {after!r}."
    return f"{name}, line {error.lineno}, column {error.colno}: not valid JSON: {cause}"
