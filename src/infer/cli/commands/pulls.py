"""Show the pulls, constraints and correlations of the fit."""

from typing import Any

import click

from infer.cli.command import result_command
from infer.cli.diagnostic_options import display_option
from infer.cli.options import model_options
from infer.cli.types import NON_NEGATIVE, Real
from infer.model.model import Model
from infer.stats.diagnostics.pulls import (
    CORRELATION_THRESHOLD,
    STRONG_CONSTRAINT,
    STRONG_PULL,
    PullsResult,
    pulls,
)


@result_command()
@click.option(
    "--strong-pull",
    type=NON_NEGATIVE,
    default=STRONG_PULL,
    show_default=True,
    help="Flag pulls beyond this many pre-fit widths.",
)
@click.option(
    "--strong-constraint",
    type=Real(0, 1),
    default=STRONG_CONSTRAINT,
    show_default=True,
    help="Flag errors below this share of the pre-fit width.",
)
@click.option(
    "--threshold",
    type=Real(0, 1),
    default=CORRELATION_THRESHOLD,
    show_default=True,
    help="Map the parameters that have a correlation of this size.",
)
@click.option("--per-bin", is_flag=True, help="Keep per-bin parameters in the correlation map.")
@display_option
@model_options
def command(model: Model, **options: Any) -> PullsResult:
    """Compare each fitted parameter with its constraint.

    The pull is (fit - nominal) / pre-fit width, and the constraint is the post-fit error over that
    width. Free factors are listed apart.
    """
    return pulls(model, **options)
