"""Give a two-sided interval on the POI."""

from typing import Any

import click

from infer.cli.bayes import bayes_options, refuse_bayes_options, seed_alone
from infer.cli.command import result_command
from infer.cli.options import cl_option, model_options, parallel_options, toy_options
from infer.model.model import Model
from infer.stats.asymptotics import ONE_SIGMA_CL
from infer.stats.interval import METHODS, interval
from infer.stats.result import Result


@result_command()
@click.option(
    "--method",
    type=click.Choice([*METHODS, "bayes"]),
    default=METHODS[0],
    show_default=True,
    help="A Neyman belt, the profile likelihood, the estimate and its error, or the posterior.",
)
@cl_option(ONE_SIGMA_CL)
@toy_options
@bayes_options
@parallel_options
@model_options
def command(model: Model, method: str, cl: float, bayes: dict[str, Any], **toys: Any) -> Result:
    """Find the values of the parameter of interest that the data accept.

    The Feldman-Cousins belt comes from toys, or at once from the formulae with --asymptotic.
    """
    if method == "bayes":
        from infer.stats.bayes.posterior import bayes_interval

        return bayes_interval(model, cl=cl, seed=seed_alone(toys, "--method bayes"), **bayes)
    refuse_bayes_options(bayes, "--method bayes")
    return interval(model, method=method, cl=cl, **toys)
