"""Measure a method's coverage, and the fit's bias and pulls, with toys."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.options import MOST_TOYS, cl_option, model_options, parallel_options, toy_options
from infer.cli.types import REAL, number_range
from infer.model.model import Model
from infer.stats.coverage.study import METHODS, CoverageResult, coverage


@result_command()
@click.option(
    "--method",
    type=click.Choice(METHODS),
    multiple=True,
    help="An interval or limit method. Repeatable.  [default: profile]",
)
@cl_option(None)
@click.option("--mu", type=REAL, multiple=True, help="A true value of the POI. Repeatable.")
@click.option(
    "--range",
    type=number_range,
    metavar="LO:HI",
    help="The range of true values.  [default: about five standard deviations]",
)
@click.option("--points", type=int, metavar="N", help="How many true values.  [default: 9]")
@click.option(
    "--inner-toys",
    type=click.IntRange(1, MOST_TOYS),
    metavar="N",
    help="Let the method itself use N toys, on each toy.",
)
@toy_options
@parallel_options
@model_options
def command(model: Model, **options: Any) -> CoverageResult:
    """Make --toys toys at each true value, and count how often a method's result holds that value.

    The toys also give the fit's bias, its variance beside the Cramér-Rao bound, and its pulls.
    A method works as in its own command, and --inner-toys, --asymptotic and --hybrid apply to it.
    --cl is by default 0.6827 for an interval and 0.95 for a limit.
    """
    return coverage(model, **options)
