"""Rank the parameters by their impact on the POI, and break its error down."""

from typing import Any, get_args

import click

from infer.cli.command import result_command
from infer.cli.diagnostic_options import display_option, group_option
from infer.cli.options import model_options, parallel_options
from infer.model.model import Model
from infer.stats.diagnostics.impacts import ImpactsResult, Method, impacts


@result_command()
@click.option(
    "--method",
    type=click.Choice(get_args(Method)),
    default="refit",
    show_default=True,
    help="True refits, or an instant estimate from the covariance.",
)
@group_option
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    metavar="N",
    help="Show N parameters in the plot and on the screen.",
)
@click.option(
    "--refits",
    type=click.IntRange(min=1),
    metavar="N",
    help="Refit only the N leading parameters.  [default: all, or 200 of more than 1,000]",
)
@display_option
@model_options
@parallel_options
def command(model: Model, **options: Any) -> ImpactsResult:
    """Find how far each parameter moves the parameter of interest.

    An impact is the POI's shift in a refit with one parameter held at its best fit plus or minus
    its post-fit or pre-fit error. A group's share is what holding it takes from the POI's error.
    """
    return impacts(model, **options)
