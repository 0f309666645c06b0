"""The look-elsewhere correction of a local significance."""

import click

from infer.cli.command import result_command
from infer.cli.types import REAL
from infer.stats.count.sigmas import GlobalResult, count_global


@result_command(plots=False)
@click.option("--z", type=REAL, required=True, metavar="Z", help="The largest local significance.")
@click.option(
    "--upcrossings",
    type=REAL,
    required=True,
    metavar="N",
    help="How often, on average, a background-only scan rises through --reference-z.",
)
@click.option(
    "--reference-z", type=REAL, default=0.0, show_default=True, help="The level counted at."
)
def command(z: float, upcrossings: float, reference_z: float) -> GlobalResult:
    """The global significance of the best point of a one-dimensional scan (Gross and Vitells)."""
    return count_global(z, upcrossings, reference_z)
