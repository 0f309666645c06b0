"""Summarise the Bayesian posterior, under several priors."""

from typing import Any

import click

from infer.cli.bayes import bayes_options
from infer.cli.command import result_command
from infer.cli.options import cl_option, model_options, seed_option
from infer.model.model import Model
from infer.stats.bayes.posterior import PosteriorResult, posterior


@result_command()
@cl_option(None)
@bayes_options
@click.option(
    "--sensitivity/--no-sensitivity", default=True, help="Repeat the result under the other priors."
)
@seed_option
@model_options
def command(
    model: Model, cl: float | None, bayes: dict[str, Any], sensitivity: bool, seed: int | None
) -> PosteriorResult:
    """Sample the posterior of the parameter of interest and of the nuisance parameters.

    The constraint terms are the nuisance parameters' priors. Without --cl, intervals are at
    68.27% and the upper limit at 95%.
    """
    return posterior(model, cl=cl, sensitivity=sensitivity, seed=seed, **bayes)
