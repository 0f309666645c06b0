"""The posterior with its upper limit, and several limits side by side."""

from matplotlib.figure import Figure

from infer.output.plots.limit import overlay
from infer.output.plots.posterior import density_figure
from infer.stats.bayes.posterior import BayesLimitResult

__all__ = ["figures", "overlay"]


def figures(result: BayesLimitResult) -> dict[str, Figure]:
    return {"posterior": density_figure(result, interval=False, limit=True)}
