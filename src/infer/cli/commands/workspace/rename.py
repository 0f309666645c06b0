"""Rename channels, samples, modifiers or measurements."""

from typing import Any

import click

from infer.cli.options import Decorator, mass_option, workspace_argument
from infer.cli.pairs import by_name
from infer.cli.writing import Writer, writer_options
from infer.workspace.edit import rename


def _pairs(*flags: str) -> Decorator:
    return click.option(
        *flags,
        metavar="OLD NEW",
        nargs=2,
        multiple=True,
        callback=by_name,
        help=f"Rename {flags[-1]}. Repeatable.",
    )


@click.command()
@workspace_argument
@_pairs("-c", "--channel", "channels")
@_pairs("-s", "--sample", "samples")
@_pairs("-m", "--modifier", "modifiers")
@_pairs("--measurement", "measurements")
@writer_options
@mass_option
def command(writer: Writer, **options: Any) -> None:
    """Rename parts of a workspace, everywhere that the names are used.

    What a * matches in OLD fills the * of NEW: -m 'JET_*' 'jet_*_2018'. Modifiers that get one
    name become one parameter.
    """
    writer.write(rename(**options))
