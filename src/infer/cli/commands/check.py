"""Report what is wrong or suspicious in a workspace."""

import click

from infer.cli.command import result_command
from infer.cli.options import model_options
from infer.model.model import Model
from infer.stats.check import CheckResult, check


@result_command(plots=False)
@model_options
@click.option("--strict", is_flag=True, help="Exit with status 1 on any warning.")
@click.option(
    "--ignore", metavar="CODE", multiple=True, help="Leave out this kind of finding. Repeatable."
)
def command(model: Model, strict: bool, ignore: tuple[str, ...]) -> CheckResult:
    """Report what is wrong or suspicious in a workspace, without fitting it.

    A fault, which every command refuses, gives status 2. What is only suspicious gives warnings.
    """
    return check(model, strict=strict, ignore=ignore)
