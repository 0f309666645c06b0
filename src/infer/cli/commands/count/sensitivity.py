"""The expected significance of a counting experiment."""

import click

from infer.cli.command import result_command
from infer.cli.types import REAL
from infer.stats.count.sensitivity import SensitivityResult, count_sensitivity


@result_command(plots=False)
@click.option("--signal", type=REAL, required=True, metavar="S", help="The expected signal.")
@click.option(
    "--background", type=REAL, required=True, metavar="B", help="The expected background."
)
@click.option(
    "--background-error", type=REAL, default=0.0, metavar="E", help="Its error, in events."
)
def command(signal: float, background: float, background_error: float) -> SensitivityResult:
    """The expected significance for discovery and for exclusion of a counting experiment."""
    return count_sensitivity(signal, background, background_error)
