"""Student's and Welch's t tests, from means, standard deviations and sizes."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.options import cl_option
from infer.cli.types import REAL
from infer.stats.count.ttest import TTestResult, count_ttest


@result_command(plots=False, negative_numbers=True)
@click.argument("numbers", metavar="MEAN SD SIZE [MEAN SD SIZE]", type=REAL, nargs=-1)
@click.option(
    "--null", type=REAL, default=0.0, show_default=True, help="The mean or difference to test."
)
@cl_option(0.6827)
def command(numbers: Any, null: float, cl: float) -> TTestResult:
    """Test the mean of one sample, or the difference between the means of two.

    SD is a sample's standard deviation, with SIZE - 1 in its denominator, and not the error of
    its mean.
    """
    if len(numbers) not in (3, 6):
        raise click.UsageError(
            f"Give MEAN SD SIZE for one sample or two: 3 or 6 numbers, not {len(numbers)}.",
            click.get_current_context(),
        )
    return count_ttest(numbers[:3], numbers[3:] or None, null=null, cl=cl)
