"""List the differences between two workspaces."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.options import mass_option
from infer.cli.types import INPUT, NON_NEGATIVE
from infer.stats.diff import DiffResult, diff


@result_command(plots=False)
@click.argument("first", type=INPUT)
@click.argument("second", type=INPUT)
@click.option(
    "--tolerance",
    type=NON_NEGATIVE,
    default=0.0,
    help="Numbers that differ by less than this fraction are equal.",
)
@click.option("--strict", is_flag=True, help="Exit with status 1 if they differ.")
@mass_option
def command(**options: Any) -> DiffResult:
    """List what SECOND adds, removes or changes. Parts are matched by name, in any order."""
    return diff(**options)
