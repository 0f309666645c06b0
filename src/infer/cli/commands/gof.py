"""Test the goodness of fit, and whether the channels agree on the POI."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.diagnostic_options import groups_option
from infer.cli.options import (
    model_options,
    parallel_options,
    seed_option,
    toy_folder_option,
    toys_option,
)
from infer.model.model import Model
from infer.stats.diagnostics.gof import GofResult, gof


@result_command()
@groups_option(
    "--split",
    "split",
    "Channels that share a POI of their own. Repeatable.  [default: each sensitive channel]",
)
@click.option("--no-split", is_flag=True, help="Do not fit the POI channel by channel.")
@model_options
@toys_option
@seed_option
@toy_folder_option
@parallel_options
def command(model: Model, split: dict[str, list[str]], no_split: bool, **options: Any) -> GofResult:
    """Compare the best fit with the saturated model, which matches every bin and constraint.

    The p-value comes from the chi-square law, or from --toys of the best fit. Pearson's chi-square
    and each channel's share are given beside it.
    """
    if split and no_split:
        raise click.UsageError("--split and --no-split exclude each other.")
    return gof(model, split=split or not no_split, **options)
