"""Put all the usual results on one page."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.diagnostic_options import display_option, group_option
from infer.cli.options import (
    asymptotic_option,
    cl_option,
    model_options,
    parallel_options,
    seed_option,
)
from infer.cli.types import OUTPUT
from infer.model.model import Model
from infer.stats.diagnostics.report import ReportResult, report


@result_command(suffixes=(".html",))
@click.option(
    "--folder",
    "parts_folder",
    type=OUTPUT,
    metavar="FOLDER",
    help="Also write every figure as PDF, every table as LaTeX and CSV, and each part's JSON.",
)
@cl_option(0.95)
@group_option
@display_option
@model_options
@asymptotic_option
@seed_option
@parallel_options
def command(model: Model, **options: Any) -> ReportResult:
    """Fit once, and give the scan, limit, significance, goodness of fit, ranking, pulls and yields.

    Write the page with -o report.html; the terminal shows only its summary. With --asimov or
    --blind, nothing of the blinded data is in it. If a part fails, the rest is still written, and
    the exit status is 1.
    """
    return report(model, **options)
