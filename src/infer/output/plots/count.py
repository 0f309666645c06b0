"""Plots of the counting results: Feldman-Cousins belts, and efficiencies by method."""

from matplotlib.figure import Figure

from infer.errors import InputError
from infer.output.belt import belt_figure
from infer.output.canvas import EXPECTED, colour, new_axes
from infer.output.views.count import RESULT, method_name
from infer.stats.count.efficiency import EfficiencyResult
from infer.stats.count.gaussian import GaussianResult
from infer.stats.count.poisson import PoissonResult


def figures(result: RESULT) -> dict[str, Figure]:
    match result:
        case PoissonResult() | GaussianResult():
            if result.belt is None:
                raise InputError("Only the method feldman-cousins has a belt to plot.")
            return {"belt": belt_figure(result.belt, result.lower, result.upper, result.cl)}
        case EfficiencyResult():
            return {"efficiency": _efficiency(result)}
    return {}


def _efficiency(result: EfficiencyResult) -> Figure:
    figure, axes = new_axes(height=1.6 + 0.45 * len(result.intervals))
    for row, ends in enumerate(result.intervals.values()):
        axes.plot(ends, [row, row], "|-", color=colour(0), linewidth=2.5, markersize=12, mew=2)
    axes.axvline(result.efficiency, **EXPECTED)
    axes.set_yticks(range(len(result.intervals)), map(method_name, result.intervals))
    axes.set_ylim(len(result.intervals) - 0.4, -0.6)
    axes.tick_params(axis="y", which="both", length=0)
    axes.set_xlabel(
        f"Efficiency from {result.passed} of {result.total}, at {100 * result.cl:.10g}% CL"
    )
    return figure
