"""Any result as files, with the format chosen by the suffix."""

import os
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from infer.errors import InputError
from infer.files import check_writable, write_files
from infer.output.kinds import view_for
from infer.output.serial import to_json, to_yaml
from infer.output.style import PLOT_SUFFIXES, PlotStyle
from infer.output.table import Table
from infer.stats.result import Result

WHOLE_SUFFIXES = (".json", ".yaml", ".yml")
DATA_SUFFIXES = (*WHOLE_SUFFIXES, ".csv", ".md", ".tex")


def check_output(path: Path, suffixes: Collection[str]) -> None:
    """Refuse a file that could not be written, before any time is spent on its content."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: the name must end in one of {' '.join(suffixes)}")
    check_writable(path)


def _matching[T](named: Sequence[tuple[str, T]], pattern: str, what: str) -> list[tuple[str, T]]:
    wanted = pattern.casefold()
    # A whole name chooses itself alone: pulls-1 is not pulls-10.
    found = [(name, item) for name, item in named if name.casefold() == wanted] or [
        (name, item)
        for name, item in named
        if name.casefold().startswith(wanted) or fnmatchcase(name.casefold(), wanted)
    ]
    if not found:
        names = ", ".join(repr(name) for name, _ in named)
        raise InputError(f"No {what} matches {pattern!r}. This result has {names}.")
    return found


def tables(result: Result, pattern: str | None = None) -> list[Table]:
    """A result's tables, the main one first; or those whose title starts with or matches a glob."""
    found: list[Table] = view_for(result.kind).tables(result)
    if pattern is None:
        return found
    return [table for _, table in _matching([(t.title, t) for t in found], pattern, "table")]


def data_file(result: Result, path: Path, style: PlotStyle, table: str | None = None) -> bytes:
    """The content of a file that is not a plot."""
    suffix = path.suffix.lower()
    if suffix in WHOLE_SUFFIXES:
        return to_json(result) if suffix == ".json" else to_yaml(result)
    documents = getattr(view_for(result.kind), "DOCUMENTS", {})
    if suffix in documents:
        return str(documents[suffix](result, style)).encode()
    check_output(path, (*DATA_SUFFIXES, *documents, *PLOT_SUFFIXES))
    from infer.output import markup

    chosen = tables(result, table)
    if suffix == ".csv":
        return markup.to_csv(chosen[0]).encode()
    if suffix == ".md":
        parts = [markup.to_markdown(each) for each in chosen]
        parts += [f"> Warning: {markup.markdown_text(text)}\n" for text in result.warnings]
    else:
        parts = [markup.to_latex(each) for each in chosen]
        parts += [f"% Warning: {markup.latex_text(text)}\n" for text in result.warnings]
    return "\n".join(parts).encode()


def plot_files(
    results: Result | Mapping[str, Result],
    paths: Sequence[Path],
    style: PlotStyle,
    figure: str | None = None,
) -> dict[Path, bytes]:
    """The content of the plots of a result, or of an overlay of labelled results."""
    if not paths:
        return {}
    from infer.output.drawing import figure_files, sketches

    chosen = sketches(results, style)
    if figure is not None:
        chosen = dict(_matching(list(chosen.items()), figure, "figure"))
    return figure_files(chosen, paths, style)


def save(
    result: Result,
    *paths: str | os.PathLike[str],
    style: PlotStyle | None = None,
    table: str | None = None,
    figure: str | None = None,
) -> list[Path]:
    """Write a result as .json, .yaml, .csv, .md, .tex, .pdf, .png or .svg, and list the files.

    `table` and `figure` choose among several by a glob or by the start of the name.
    """
    style = style or PlotStyle()
    targets = [Path(path) for path in paths]
    plots = [path for path in targets if path.suffix.lower() in PLOT_SUFFIXES]
    files = {path: data_file(result, path, style, table) for path in targets if path not in plots}
    files |= plot_files(result, plots, style, figure)
    write_files(files)
    return list(files)
