"""A report as a folder of figures and tables, for a paper."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from infer.errors import InputError
from infer.files import safe_name, write_files
from infer.output import markup
from infer.output.drawing import figure_bytes, laid_out, sketches
from infer.output.save import tables
from infer.output.serial import to_json
from infer.output.style import PlotStyle
from infer.stats.diagnostics.report import ReportResult
from infer.stats.diagnostics.yields import YieldsResult
from infer.workspace.faults import some

PARTS = ("figures", "tables", "results")
RECORD = Path("results", ".written")
"""A digest of the name and content of each file of the last report."""


def _digest(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(os.fsencode(path.name) + content).hexdigest().encode()


def _replace_report(folder: Path, files: Mapping[Path, bytes]) -> None:
    """Replace or remove the last report's files, but none that somebody else wrote or edited."""
    record, digests = folder / RECORD, list(map(_digest, files, files.values(), strict=True))
    own = {*digests, *(record.read_bytes().split() if record.is_file() else ())}
    present = [path for part in PARTS for path in folder.glob(f"{part}/*") if path.is_file()]
    foreign = {path for path in present if _digest(path, path.read_bytes()) not in own}
    if edited := sorted(map(str, foreign.intersection(files))):
        raise InputError(
            f"{some(edited, 3)} would be replaced, with edits that would be lost. Choose another "
            "folder, or remove them."
        )
    write_files({**files, record: b"\n".join(digests)})
    for path in set(present).difference(foreign, files):
        path.unlink()


def save_parts(
    result: ReportResult, folder: str | os.PathLike[str], *, style: PlotStyle | None = None
) -> list[Path]:
    """Write every figure of a report as PDF, every table as LaTeX and CSV, and each part's JSON."""
    style = style or PlotStyle()
    files: dict[Path, bytes] = {}
    taken: set[str] = set()

    def place(kind: str, part: str, name: str) -> str:
        """Names that differ only in case, or in what a file's name cannot hold, stay apart."""
        for_latex = safe_name(name.encode("ascii", "ignore").decode())
        stem = f"{kind}/{part}-{for_latex}".replace(f"/{part}-{part}", f"/{part}")
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        return stem

    for part, own in {"report": result, **result.parts}.items():
        if isinstance(own, YieldsResult):
            own = msgspec.structs.replace(own, per_bin=True)
        for table in tables(own):
            first, space, rest = table.title.split(" = ")[0].partition(" ")
            stem = place("tables", part, first.lower() + space + rest)
            files[Path(folder, f"{stem}.tex")] = markup.to_latex(table).encode()
            files[Path(folder, f"{stem}.csv")] = markup.to_csv(table).encode()
        if own is result:
            continue
        files[Path(folder, "results", f"{part}.json")] = to_json(own)
        try:
            drawn = sketches(own, style) if part != "fit" else {}
        except InputError:
            continue  # This part has no plot.
        for name, figure in laid_out(drawn, style):
            target = Path(folder, place("figures", part, name) + ".pdf")
            files[target] = figure_bytes(figure, ".pdf", style)
    _replace_report(Path(folder), files)
    return list(files)
