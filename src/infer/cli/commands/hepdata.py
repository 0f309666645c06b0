"""Export saved results as a HEPData submission."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from infer.cli.messages import report
from infer.cli.types import INPUT, OUTPUT, POSITIVE
from infer.cli.writing import check_not_input
from infer.errors import InputError
from infer.output.hepdata.submission import hepdata
from infer.output.saved import read_result


@click.command()
@click.argument("paths", metavar="RESULT...", type=INPUT, nargs=-1, required=True)
@click.option(
    "-o", "--output", type=OUTPUT, metavar="PATH", required=True, help="A .zip file, or a folder."
)
@click.option("--comment", help="The text that heads the submission.")
@click.option("--energy", type=POSITIVE, metavar="GEV", help="The centre-of-mass energy.")
@click.option(
    "--reaction", "reactions", multiple=True, help="Such as 'P P --> TOP TOPBAR X'. Repeatable."
)
def command(paths: Sequence[str], output: Path, **options: Any) -> list[Path]:
    """Make tables for HEPData from results saved as JSON or YAML, without fitting.

    It takes the results of limit, grid, yields, impacts, fit, pulls and report.
    """
    if output.suffix.lower() == ".zip":
        check_not_input([output])
    elif any(Path(path).resolve().parent == output.resolve() for path in paths):
        raise InputError(f"Cannot write to {output}: it holds an input of this command.")
    results = {path: read_result(path) for path in paths}
    stems = {Path(path).stem: result for path, result in results.items()}
    try:
        files = hepdata(stems if len(stems) == len(results) else results, output, **options)
    except (ValueError, LookupError) as error:
        raise InputError(
            f"{' or '.join(paths)} cannot be exported, as if edited after it was saved: {error}"
        ) from error
    for path, result in results.items():
        for warning in result.warnings:
            report("Warning", f"{path}: {warning}")
    return files
