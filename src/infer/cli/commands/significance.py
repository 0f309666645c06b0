"""Give the observed and expected significance of an excess."""

from typing import Any

from infer.cli.command import result_command
from infer.cli.options import model_options, parallel_options, toy_options
from infer.model.model import Model
from infer.stats.significance import SignificanceResult, significance


@result_command()
@toy_options
@parallel_options
@model_options
def command(model: Model, **options: Any) -> SignificanceResult:
    """Test the background-only hypothesis with q0.

    The expected significance is the median for POI = 1. At very low counts, toys replace the
    asymptotic formulae.
    """
    return significance(model, **options)
