"""Rename channels, samples, modifiers or measurements."""

from typing import Any

import click

from infer.cli.options import Decorator, workspace_argument
from infer.cli.writing import Writer, mass_option, writer_options
from infer.workspace.edit import rename


def _by_old_name(_: click.Context, option: click.Parameter, pairs: Any) -> dict[str, str]:
    if len(rules := dict(pairs)) < len(set(pairs)):
        raise click.BadParameter("one name is given two new ones.", param=option)
    return rules


def _pairs(*flags: str) -> Decorator:
    return click.option(
        *flags,
        metavar="OLD NEW",
        nargs=2,
        multiple=True,
        callback=_by_old_name,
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
