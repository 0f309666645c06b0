"""Join workspaces into one likelihood."""

from typing import Any

import click

from infer.cli.options import mass_option
from infer.cli.types import INPUT
from infer.cli.writing import Writer, writer_options
from infer.workspace.combine import combine


@click.command()
@click.argument("sources", metavar="WORKSPACE...", type=INPUT, nargs=-1, required=True)
@click.option(
    "--label",
    "labels",
    metavar="TEXT",
    multiple=True,
    help="One for each workspace, to append to names that must differ.",
)
@click.option(
    "--separate",
    metavar="GLOB",
    multiple=True,
    help="Keep these modifiers independent between the workspaces. Repeatable.",
)
@click.option("--poi", metavar="NAME", help="The parameter of interest, if theirs differ.")
@click.option(
    "--prefer",
    type=click.Choice(["first", "last"]),
    help="Whose settings count where those of a shared parameter disagree.",
)
@writer_options
@mass_option
def command(writer: Writer, **options: Any) -> None:
    """Join workspaces into one likelihood.

    Modifiers of one name become one parameter, and a note on standard error lists them.
    """
    writer.write(combine(**options))
