"""What the commands that write a workspace share."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import get_args

import click

from infer.cli.command import input_files
from infer.cli.messages import report
from infer.cli.options import gather
from infer.cli.types import OUTPUT
from infer.errors import InputError
from infer.files import check_not_among, check_writable, write_files
from infer.output.table import one_line
from infer.workspace.write import Edited, Target, target_of

STANDARD_OUTPUT = Path("-")


def tell(notes: Iterable[str], warnings: Iterable[str]) -> None:
    for note in notes:
        click.echo(one_line(note), err=True)
    for warning in warnings:
        report("Warning", warning)


def check_not_input(paths: Collection[Path]) -> None:
    context = click.get_current_context()
    for path in paths:
        check_writable(path)
    check_not_among(paths, input_files(context.command, context.params))


class Writer:
    """Where a workspace goes. A place that will not do is refused before any work is done."""

    def __init__(self, output: Path | None, to: Target | None) -> None:
        self.path = output or STANDARD_OUTPUT
        if self.path == STANDARD_OUTPUT:
            self.to = to or "json"
            if self.to == "xml":
                raise InputError("XML comes as several files. Name the main one with -o.")
        else:
            self.to = to or target_of(self.path)
            check_not_input([self.path])

    def write(self, edited: Edited) -> None:
        exported = edited.export(self.path, self.to)
        if self.path == STANDARD_OUTPUT:
            click.echo(exported.files[self.path], nl=False)
        else:
            check_not_input(exported.files)
            check_not_among(exported.files, edited.inputs)
            write_files(exported.files)
        tell(edited.notes, [*edited.warnings, *exported.warnings])


output_option = click.option(
    "-o", "--output", type=OUTPUT, metavar="FILE", help="Write here.  [default: standard output]"
)
writer_options = gather(
    "writer",
    Writer,
    output_option,
    click.option(
        "--to",
        type=click.Choice(get_args(Target), case_sensitive=False),
        help="The format.  [default: by the suffix, or else json]",
    ),
)
"""Gives `writer`."""
