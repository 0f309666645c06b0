"""The options that the diagnostic commands share."""

from collections.abc import Sequence

import click

from infer.cli.options import Decorator
from infer.cli.types import INPUT


def _groups(
    _: click.Context, option: click.Parameter, given: Sequence[str]
) -> dict[str, list[str]]:
    """A group without a name is called by its globs, and a repeated name adds to its group."""
    groups: dict[str, list[str]] = {}
    for text in given:
        name, named, globs = text.partition("=")
        patterns = [glob.strip() for glob in (globs if named else text).split(",")]
        if not name.strip() or not all(patterns):
            raise click.BadParameter(f"{text!r} is not of the form NAME=GLOB,GLOB.", param=option)
        groups.setdefault(name.strip(), []).extend(patterns)
    return groups


def groups_option(flag: str, argument: str, description: str) -> Decorator:
    return click.option(
        flag, argument, metavar="NAME=GLOB,GLOB", multiple=True, callback=_groups, help=description
    )


group_option = groups_option(
    "--group",
    "groups",
    "A group of parameters in the breakdown. Repeatable.  [default: the workspace's, or by kind]",
)
display_option = click.option(
    "--display", type=INPUT, help="A file of labels, colours, bin edges and groups of samples."
)
