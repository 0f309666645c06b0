"""Remove channels, samples, modifiers or measurements."""

from typing import Any

import click

from infer.cli.options import Decorator, mass_option, workspace_argument
from infer.cli.writing import Writer, writer_options
from infer.workspace.edit import prune


def _globs(*flags: str) -> Decorator:
    what = flags[-1].replace("_", " ")
    return click.option(*flags, metavar="GLOB", multiple=True, help=f"These {what}. Repeatable.")


@click.command()
@workspace_argument
@_globs("-c", "--channel", "channels")
@_globs("-s", "--sample", "samples")
@_globs("-m", "--modifier", "modifiers")
@_globs("-t", "--modifier-type", "modifier_types")
@_globs("--measurement", "measurements")
@click.option("--keep", is_flag=True, help="Keep what is named, and remove the rest of its kind.")
@writer_options
@mass_option
def command(writer: Writer, **options: Any) -> None:
    """Remove parts of a workspace, with their observations and settings."""
    writer.write(prune(**options))
