"""The Feldman-Cousins interval on a Gaussian mean that cannot be negative."""

import click

from infer.cli.command import result_command
from infer.cli.options import cl_option
from infer.cli.types import REAL
from infer.stats.count.gaussian import GaussianResult, count_gaussian


@result_command(negative_numbers=True)
@click.argument("x", type=REAL)
@click.option("--sigma", type=REAL, default=1.0, show_default=True, help="The resolution.")
@cl_option(0.6827)
def command(x: float, sigma: float, cl: float) -> GaussianResult:
    """The Feldman-Cousins interval on a non-negative mean, from a measurement X."""
    return count_gaussian(x, sigma, cl=cl)
