"""An interval or limit on a Poisson signal mean over a known background."""

import click

from infer.cli.command import result_command
from infer.cli.options import cl_option
from infer.cli.types import REAL
from infer.stats.count.poisson import DEFAULT_LEVELS, PRIOR_SHAPES, PoissonResult, count_poisson


@result_command(negative_numbers=True)
@click.argument("count", metavar="N", type=REAL)
@click.option("--background", type=REAL, default=0.0, metavar="B", help="Its known mean.")
@click.option(
    "--method", type=click.Choice(DEFAULT_LEVELS), default="feldman-cousins", show_default=True
)
@cl_option(None)
@click.option("--prior", type=click.Choice(PRIOR_SHAPES), help="For bayes.  [default: flat]")
def command(
    count: int, background: float, method: str, cl: float | None, prior: str | None
) -> PoissonResult:
    """An interval or limit on the signal mean, given N events over a known background.

    feldman-cousins and garwood are intervals, by default at 68.27%. upper (the classical limit),
    cls and bayes are upper limits, by default at 95%. --plot draws Feldman and Cousins's belt.
    """
    return count_poisson(count, background, method=method, cl=cl, prior=prior)
