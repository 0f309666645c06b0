"""A binomial interval on an efficiency."""

import click

from infer.cli.command import result_command
from infer.cli.options import cl_option
from infer.cli.types import REAL
from infer.stats.count.efficiency import METHODS, EfficiencyResult, count_efficiency


@result_command(negative_numbers=True)
@click.argument("passed", metavar="K", type=REAL)
@click.argument("total", metavar="N", type=REAL)
@click.option("--method", type=click.Choice(METHODS), help="[default: all, side by side]")
@cl_option(0.6827)
def command(passed: int, total: int, method: str | None, cl: float) -> EfficiencyResult:
    """An interval on the efficiency of a selection that K of N events passed."""
    return count_efficiency(passed, total, method=method, cl=cl)
