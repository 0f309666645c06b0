"""Redraw or overlay saved results, without fitting."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from infer.cli.command import Destination, plot_options
from infer.cli.messages import report
from infer.cli.types import INPUT
from infer.errors import InputError
from infer.files import write_files
from infer.output.save import plot_files
from infer.output.saved import read_result


def _default_labels(paths: Sequence[str]) -> Sequence[str]:
    stems = [Path(path).stem for path in paths]
    return stems if len(set(stems)) == len(stems) else paths


@click.command()
@click.argument("paths", metavar="RESULT...", type=INPUT, nargs=-1, required=True)
@click.option(
    "--label",
    "labels",
    multiple=True,
    help="What to call each result in an overlay, in order.  [default: the file's name]",
)
@plot_options
def command(paths: Sequence[str], labels: Sequence[str], **options: Any) -> list[Path]:
    """Draw a result that was saved as JSON or YAML, or overlay several of one kind."""
    destination = Destination.take(options)
    if not destination.plots:
        raise click.UsageError("Say where to draw with --plot FILE.")
    destination.check(paths)
    names = labels or _default_labels(paths)
    if not len(paths) == len(names) == len(set(names)):
        raise InputError(f"Each of the {len(paths)} results needs a --label of its own.")
    results = {name: read_result(path) for name, path in zip(names, paths, strict=True)}
    drawn = results if len(results) > 1 else results[names[0]]
    try:
        files = plot_files(drawn, destination.plots, destination.style, destination.figure)
    except (ValueError, LookupError) as error:
        raise InputError(
            f"{' or '.join(paths)} cannot be drawn, as if edited after it was saved: {error}"
        ) from error
    write_files(files)
    for path, result in zip(paths, results.values(), strict=True):
        for warning in result.warnings:
            report("Warning", f"{path}: {warning}")
    return list(files)
