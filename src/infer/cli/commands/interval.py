"""Give a two-sided interval on the POI."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.options import cl_option, model_options, parallel_options, toy_options
from infer.model.model import Model
from infer.stats.asymptotics import ONE_SIGMA_CL
from infer.stats.interval import METHODS, IntervalResult, interval


@result_command()
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default=METHODS[0],
    show_default=True,
    help="Use the profile likelihood, or the estimate and its error.",
)
@cl_option(ONE_SIGMA_CL)
@toy_options
@parallel_options
@model_options
def command(model: Model, method: str, cl: float, **toys: Any) -> IntervalResult:
    """Find the values of the parameter of interest that the data accept."""
    return interval(model, method=method, cl=cl, **toys)
