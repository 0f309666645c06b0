"""Tabulate and plot the data with the model, before and after the fit."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.diagnostic_options import display_option
from infer.cli.options import model_options
from infer.model.model import Model
from infer.stats.diagnostics.yields import YieldsResult, yields


@result_command()
@click.option("--background-only", is_flag=True, help="Fit with the POI held at 0.")
@click.option(
    "--fit-channels",
    metavar="GLOB",
    multiple=True,
    help="Make a background-only fit here, and carry it over to the other channels. Repeatable.",
)
@click.option(
    "--channels", metavar="GLOB", multiple=True, help="Show only these channels. Repeatable."
)
@click.option("--per-bin", is_flag=True, help="Add tables of every sample in every bin.")
@display_option
@model_options
def command(model: Model, **options: Any) -> YieldsResult:
    """Give each sample's expected events, with errors from the full covariance.

    The plots are a summary of all channels, and the data and model in each channel of several bins.
    """
    return yields(model, **options)
