"""Fit all parameters, with HESSE and MINOS errors."""

from collections.abc import Sequence

import click

from infer.cli.command import result_command
from infer.cli.options import model_options
from infer.model.model import Model
from infer.stats.fit import FitResult, fit


@result_command()
@click.option(
    "--minos",
    metavar="GLOB",
    multiple=True,
    help="Find MINOS errors for these parameters as well as for the POI. Repeatable.",
)
@model_options
def command(model: Model, minos: Sequence[str]) -> FitResult:
    """Find the maximum of the likelihood, with errors and correlations.

    Newton's method finds the minimum, MIGRAD confirms it, and HESSE and MINOS give the errors.
    If no fit can be trusted, the exit status is 1 and the message names the cause.
    """
    return fit(model, minos=minos or None)
