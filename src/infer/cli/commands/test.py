"""Test one value of the POI, or several parameters at once."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.options import model_options, parallel_options, toy_options
from infer.cli.pairs import numbers_by_name
from infer.cli.types import REAL, named_value
from infer.model.model import Model
from infer.stats import hypotest, wilks


@result_command()
@click.option("--mu", type=REAL, help="The value of the POI to test.  [default: 1]")
@click.option(
    "--at",
    type=named_value,
    metavar="GLOB=VALUE",
    multiple=True,
    callback=numbers_by_name,
    help="Test these parameters jointly, with the POI too if --mu is given. Repeatable.",
)
@click.option(
    "--statistic",
    type=click.Choice(wilks.STATISTICS),
    help="q is one-sided and t two-sided; a tilde holds the best fit at 0 or above.  "
    "[default: qtilde, or t with --at]",
)
@click.option(
    "--method",
    type=click.Choice(wilks.METHODS),
    default="wilks",
    show_default=True,
    help="Use the profile likelihood ratio, or the estimate and its error.",
)
@toy_options
@parallel_options
@model_options
def command(model: Model, **options: Any) -> hypotest.HypotestResult:
    """Give the p-value of a hypothesis, and for q and qtilde also CLs with its expected band.

    At very low counts, toys replace the asymptotic formulae. With toys, --plot draws the
    statistic's distributions beside the formulae.
    """
    return hypotest.test(model, **options)
