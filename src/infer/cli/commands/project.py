"""Project the expected limit and significance to other luminosities."""

from collections.abc import Sequence

import click

from infer.cli.command import result_command
from infer.cli.options import cl_option, model_options
from infer.cli.pairs import numbers_by_name
from infer.cli.types import POSITIVE, named_value
from infer.model.model import Model
from infer.stats.project import ProjectResult, project
from infer.stats.scenario import SCALINGS


@result_command()
@click.option(
    "--luminosity",
    type=POSITIVE,
    metavar="L",
    help="The workspace's luminosity, in any unit.  [default: 1]",
)
@click.option(
    "--to",
    "targets",
    type=POSITIVE,
    metavar="L",
    multiple=True,
    help="A luminosity to project to. Repeatable.  [default: from 0.5 to 20 times the present]",
)
@click.option(
    "--systematics",
    type=click.Choice(SCALINGS),
    default=SCALINGS[0],
    show_default=True,
    help="Relative uncertainties stay as they are, fall as 1/sqrt(L), or are dropped.",
)
@click.option(
    "--mc-stat",
    type=click.Choice(SCALINGS),
    help="The same for the per-bin uncertainties.  [default: as --systematics]",
)
@click.option(
    "--scale",
    "scales",
    type=named_value,
    metavar="GLOB=FACTOR",
    multiple=True,
    callback=numbers_by_name,
    help="Multiply these uncertainties by a further factor. Repeatable.",
)
@cl_option(0.95)
@model_options
def command(
    model: Model,
    luminosity: float | None,
    targets: Sequence[float],
    systematics: str,
    mc_stat: str | None,
    scales: dict[str, float],
    cl: float,
) -> ProjectResult:
    """Give the sensitivity against the luminosity, and the luminosity needed for 3 and 5 sigma.

    At the workspace's own luminosity, the numbers are the expected ones of `infer limit` and
    `infer significance`. --inject sets the signal of the significance, which is 1 by default.
    """
    return project(
        model,
        luminosity=luminosity,
        to=targets,
        systematics=systematics,
        mc_stat=mc_stat,
        scale=scales,
        cl=cl,
    )
