"""The posterior with its shortest interval."""

from matplotlib.figure import Figure

from infer.output.plots.posterior import density_figure, overlay
from infer.stats.bayes.posterior import BayesIntervalResult

__all__ = ["figures", "overlay"]


def figures(result: BayesIntervalResult) -> dict[str, Figure]:
    return {"posterior": density_figure(result, interval=True, limit=False)}
