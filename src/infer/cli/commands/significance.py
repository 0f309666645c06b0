"""Give the observed and expected significance of an excess."""

from infer.cli.command import result_command
from infer.cli.options import model_options
from infer.model.model import Model
from infer.stats.significance import SignificanceResult, significance


@result_command()
@model_options
def command(model: Model) -> SignificanceResult:
    """Test the background-only hypothesis with q0.

    The expected significance is the median for POI = 1.
    """
    return significance(model)
