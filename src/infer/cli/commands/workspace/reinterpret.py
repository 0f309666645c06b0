"""Turn a table of signal yields into a patch for a background workspace."""

from pathlib import Path
from typing import Any

import click

from infer.cli.types import INPUT
from infer.cli.writing import STANDARD_OUTPUT, check_not_input, output_option, tell
from infer.files import write_files
from infer.workspace.reinterpret import reinterpret, signal_template
from infer.workspace.write import dump


@click.command()
@click.argument("background", type=INPUT)
@click.argument("table", type=INPUT, required=False)
@click.option(
    "--sample", metavar="NAME", default="signal", show_default=True, help="The new sample."
)
@click.option("--poi", metavar="NAME", help="Its strength.  [default: the measurement's POI]")
@click.option("--measurement", metavar="NAME", help="The measurement.  [default: the first]")
@output_option
def command(background: str, table: str | None, output: Path | None, **options: Any) -> None:
    """Turn a CSV table of signal yields into a patch for BACKGROUND.

    Without TABLE, write an empty table with the background's channels and bins. The column
    `uncertainty` is independent between bins, and each column `syst NAME` is correlated.
    """
    path = None if output == STANDARD_OUTPUT else output
    check_not_input([path] if path else [])
    if table is None:
        template = signal_template(background).encode()
        if path is None:
            click.echo(template, nl=False)
        elif path.exists():
            raise click.UsageError(f"No TABLE was given, and an empty one would replace {path}.")
        else:
            write_files({path: template})
        return
    made = reinterpret(background, table, **options)
    if path is None:
        click.echo(dump(made.patch, "json"), nl=False)
    else:
        made.save(path)
    tell(made.notes, made.warnings)
