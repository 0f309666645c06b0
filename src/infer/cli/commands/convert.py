"""Write a workspace in another format, with any patches applied."""

from typing import Any

import click

from infer.cli.options import mass_option, patch_options, workspace_argument
from infer.cli.writing import Writer, writer_options
from infer.workspace.edit import convert


@click.command()
@workspace_argument
@writer_options
@patch_options
@mass_option
def command(writer: Writer, **reading: Any) -> None:
    """Write a workspace in another format, with any patches applied.

    The suffix picks the format: .json, .yaml, .xml, or .hs3.json for HS3, with .gz to compress.
    `--to pyhf` is JSON that keeps to pyhf's schema, even if the input had more.
    """
    writer.write(convert(**reading))
