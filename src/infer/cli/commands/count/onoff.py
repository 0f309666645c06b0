"""The significance of a count whose background is measured in a sideband."""

import click

from infer.cli.command import result_command
from infer.cli.types import REAL
from infer.stats.count.onoff import OnOffResult, count_onoff


@result_command(plots=False, negative_numbers=True)
@click.argument("n_on", type=REAL)
@click.argument("n_off", type=REAL)
@click.option(
    "--tau",
    type=REAL,
    required=True,
    metavar="T",
    help="The sideband's expected background over the signal region's.",
)
def command(n_on: float, n_off: float, tau: float) -> OnOffResult:
    """The significance of N_ON events in a signal region, given N_OFF in a sideband."""
    return count_onoff(n_on, n_off, tau)
