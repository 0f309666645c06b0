"""Set an upper limit on the POI, with its expected band."""

from typing import Any

import click

from infer.cli.bayes import bayes_options, refuse_bayes_options, seed_alone
from infer.cli.command import result_command
from infer.cli.options import cl_option, model_options, parallel_options, toy_options
from infer.model.model import Model
from infer.stats.limit import limit
from infer.stats.result import Result


@result_command()
@click.option("--cls", "use_cls", is_flag=True, help="Use CLs, which is the default.")
@click.option("--clsb", "use_clsb", is_flag=True, help="Use CLs+b, the plain frequentist limit.")
@click.option("--bayes", "use_bayes", is_flag=True, help="Use the Bayesian posterior.")
@cl_option(0.95)
@toy_options
@bayes_options
@parallel_options
@model_options
def command(
    model: Model,
    use_cls: bool,
    use_clsb: bool,
    use_bayes: bool,
    cl: float,
    bayes: dict[str, Any],
    **toys: Any,
) -> Result:
    """Find the observed upper limit on the parameter of interest, and the expected band.

    No range or starting value is needed. The band comes from the Asimov data of the
    background-only fit.
    """
    methods = {"cls": use_cls, "clsb": use_clsb, "bayes": use_bayes}
    chosen = [name for name, given in methods.items() if given]
    if len(chosen) > 1:
        raise click.UsageError(f"Choose one of --{' and --'.join(chosen)}.")
    if use_bayes:
        from infer.stats.bayes.posterior import bayes_limit

        return bayes_limit(model, cl=cl, seed=seed_alone(toys, "--bayes"), **bayes)
    refuse_bayes_options(bayes, "--bayes")
    return limit(model, cl=cl, method=chosen[0] if chosen else "cls", **toys)
