"""Start a workspace, from a commented example or a table of yields."""

from pathlib import Path

import click

from infer.cli.types import INPUT, OUTPUT
from infer.cli.writing import Writer, tell
from infer.errors import InputError
from infer.workspace.simplified import from_table
from infer.workspace.starter import init


@click.command()
@click.argument("folder", type=OUTPUT, required=False)
@click.option("--table", type=INPUT, help="A CSV table: observed, background, uncertainty, signal.")
@click.option("--covariance", type=INPUT, help="The covariance matrix of the table's backgrounds.")
@click.option("--correlation", type=INPUT, help="Their correlation matrix, in its place.")
@click.option(
    "-o",
    "--output",
    type=OUTPUT,
    metavar="FILE",
    help="Write only the table's workspace, to this file or - for standard output.",
)
@click.option("--force", is_flag=True, help="Replace the folder's workspace.yaml and run.yaml.")
def command(
    folder: Path | None,
    table: str | None,
    covariance: str | None,
    correlation: str | None,
    output: Path | None,
    force: bool,
) -> None:
    """Write workspace.yaml and its run config, run.yaml, in FOLDER or here.

    The workspace is a commented example, or else is made from --table, which has a row for each
    bin. With a matrix it is a simplified likelihood.
    """
    if table is None and (covariance or correlation or output):
        raise InputError("--covariance, --correlation and -o need a table of yields: add --table.")
    if folder is not None and output is not None:
        raise InputError("Give a folder or -o, not both.")
    made = from_table(table, covariance=covariance, correlation=correlation) if table else None
    if made is not None and output is not None:
        Writer(output, None).write(made)
        return
    workspace, config = init(folder or Path(), made, force=force)
    if made is not None:
        tell(made.notes, made.warnings)
    tell([f"Wrote {workspace} and {config}. Try `infer check` and `infer limit` on it."], [])
