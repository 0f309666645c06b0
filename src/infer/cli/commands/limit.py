"""Set an upper limit on the POI, with its expected band."""

import click

from infer.cli.command import result_command
from infer.cli.options import cl_option, model_options
from infer.model.model import Model
from infer.stats.limit import LimitResult, limit


@result_command()
@click.option("--cls", is_flag=True, expose_value=False, help="Use CLs, which is the default.")
@cl_option(0.95)
@model_options
def command(model: Model, cl: float) -> LimitResult:
    """Find the observed upper limit on the parameter of interest, and the expected band.

    No range or starting value is needed. The band comes from the Asimov data of the
    background-only fit.
    """
    return limit(model, cl=cl)
