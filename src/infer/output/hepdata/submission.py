"""The files of a submission."""

import hashlib
import io
import math
import os
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import infer
from infer.errors import InputError
from infer.files import safe_name, write_files
from infer.output.hepdata import diagnostics, limits
from infer.output.hepdata.schema import DataTable
from infer.output.serial import to_yaml
from infer.output.table import one_line
from infer.stats.diagnostics.report import ReportResult
from infer.stats.result import Result
from infer.workspace.faults import some

LONGEST_NAME = 64
LONGEST_KEYWORD = 128
LARGEST_FILE = 10 * 2**20
SEAL = b"# Checksum as written by infer: "

EXPORTS: dict[str, Callable[[Any], Iterator[DataTable]]] = {
    "limit": limits.limit_tables,
    "limit-bayes": limits.limit_tables,
    "grid": limits.grid_tables,
    "yields": diagnostics.yield_tables,
    "impacts": diagnostics.impact_tables,
    "fit": diagnostics.fit_tables,
    "pulls": diagnostics.pull_tables,
}


def hepdata(
    results: Result | Sequence[Result] | Mapping[str, Result],
    path: str | os.PathLike[str],
    *,
    comment: str | None = None,
    energy: float | None = None,
    reactions: Sequence[str] = (),
) -> list[Path]:
    """Write results as a HEPData submission, to a `.zip` file or else a folder, and list the files.

    It takes limits, grids, yields, impacts, fits, pulls and reports. The keys of a mapping tell
    apart tables of the same name. `energy` is the centre-of-mass energy in GeV.
    """
    results = [results] if isinstance(results, Result) else results
    if not isinstance(results, Mapping):
        results = {str(number): result for number, result in enumerate(results, start=1)}
    reactions = [reactions] if isinstance(reactions, str) else list(reactions)
    if energy is not None and not 0 < energy < math.inf:
        raise InputError(f"The energy must be a positive number of GeV, not {energy}.")
    if any(len(reaction) > LONGEST_KEYWORD for reaction in reactions):
        raise InputError(f"HEPData takes at most {LONGEST_KEYWORD} characters for a reaction.")
    energies = [] if energy is None else [float(energy)]
    shared: dict[str, Sequence[object]] = {"cmenergies": energies, "reactions": reactions}
    files = _files(
        _named_tables(results), comment or f"Made with infer {infer.__version__}.", shared
    )

    target = Path(path)
    if target.suffix.lower() == ".zip":
        contents = {target: _archive(files)}
    else:
        contents = {target / name: _sealed(content) for name, content in files.items()}
        present = sorted(entry.name for entry in target.iterdir()) if target.is_dir() else []
        if others := [name for name in present if name not in files and not name.startswith(".")]:
            raise InputError(
                f"{target} also holds {some(others)}, for which HEPData would refuse it. "
                "Choose an empty folder, or a .zip file."
            )
        if edited := [path.name for path in contents if _is_edited(path)]:
            raise InputError(
                f"{target} holds {some(edited)} with edits that would be lost. Choose another "
                "folder, or remove them."
            )
    write_files(contents)
    return list(contents)


def _sealed(content: bytes) -> bytes:
    """With a last line that tells a later export whether the file was edited."""
    return content + SEAL + hashlib.sha256(content).hexdigest()[:16].encode() + b"\n"


def _is_edited(path: Path) -> bool:
    return path.is_file() and (now := path.read_bytes()) != _sealed(now.rpartition(SEAL)[0])


def _tables(label: str, result: Result) -> Iterator[DataTable]:
    if isinstance(result, ReportResult):
        for part in result.parts.values():
            yield from _tables(label, part) if part.kind in EXPORTS else ()
    elif result.kind in EXPORTS:
        yield from EXPORTS[result.kind](result)
    else:
        raise InputError(
            f"The result {label!r} is of the kind {result.kind!r}, which has no HEPData table. "
            f"These have: {', '.join(EXPORTS)}, report."
        )


def _named_tables(results: Mapping[str, Result]) -> list[DataTable]:
    """A table that two results both give, such as the correlations, comes once."""
    found: list[tuple[str, DataTable]] = []
    for label, result in results.items():
        for table in _tables(label, result):
            if not any(table == other for _, other in found):
                found.append((label, table))
    if not found:
        raise InputError("These results give no table for HEPData.")
    uses = Counter(table.name for _, table in found)
    return [t._replace(name=f"{t.name}, {label}") if uses[t.name] > 1 else t for label, t in found]


def _distinct(name: str, taken: set[str], separator: str) -> str:
    chosen, number = name[:LONGEST_NAME], 1
    while chosen.casefold() in taken:
        number += 1
        ending = f"{separator}{number}"
        chosen = name[: LONGEST_NAME - len(ending)] + ending
    taken.add(chosen.casefold())
    return chosen


def _files(
    tables: Iterable[DataTable], comment: str, shared: Mapping[str, Sequence[object]]
) -> dict[str, bytes]:
    files, documents = {}, [to_yaml({"comment": comment})]
    names: set[str] = set()
    stems = {"submission"}
    for table in tables:
        # A table's name is part of its address, and its heading.
        text = one_line(table.name).translate(str.maketrans("/\\$<>", "_____"))
        name = _distinct(text, names, " ")
        file = _distinct(safe_name(name).lower(), stems, "_") + ".yaml"
        files[file] = to_yaml(
            {"independent_variables": table.independent, "dependent_variables": table.dependent}
        )
        if len(files[file]) > LARGEST_FILE:
            raise InputError(f"The table {name!r} is over HEPData's limit of 10 MB.")
        keywords = {**shared, "observables": [table.observable] if table.observable else []}
        entry = {
            "name": name,
            "description": table.description,
            "keywords": [{"name": key, "values": own} for key, own in keywords.items() if own],
            "data_file": file,
        }
        documents.append(to_yaml(entry))
    return {"submission.yaml": b"---\n".join(documents), **files}


def _archive(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()
