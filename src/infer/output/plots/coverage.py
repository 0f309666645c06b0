"""Coverage, bias, variance and pulls against the true value."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.output.canvas import EXPECTED, LEVEL, colour, label, literal, new_axes, new_figure
from infer.output.views.coverage import method_name
from infer.stats.coverage.study import CoverageResult

_MOST_HISTOGRAMS = 4


def figures(result: CoverageResult) -> dict[str, Figure]:
    return {
        **overlay({"": result}),
        "bias": _bias(result),
        "variance": _variance(result),
        "pulls": _pull_moments(result),
        "pull-distribution": _pull_distribution(result),
    }


def overlay(results: Mapping[str, CoverageResult]) -> dict[str, Figure]:
    figure, axes = new_axes(7.0, 5.6)
    lines = [(name, result, found) for name, result in results.items() for found in result.methods]
    for index, (name, result, found) in enumerate(lines):
        text = f"{label(name)}: " * (len(results) > 1) + method_name(found)
        axes.errorbar(result.values, found.coverage, found.errors, **_style(index, text))
    for index, cl in enumerate(sorted({found.cl for _, _, found in lines})):
        axes.axhline(cl, label=None if index else "Nominal", **EXPECTED)
    pois = ", ".join(dict.fromkeys(result.poi for result in results.values()))
    axes.set(xlabel=f"True {literal(pois)}", ylabel="Coverage")
    figure.legend(loc="outside lower center", ncols=2, fontsize="small")
    return {"coverage": figure}


def _style(index: int, name: str | None) -> dict[str, Any]:
    return {"fmt": "o-", "markersize": 4, "linewidth": 1.2, "color": colour(index), "label": name}


def _column(result: CoverageResult, field: str) -> np.typing.NDArray[np.float64]:
    return np.array([getattr(point, field) for point in result.estimator], dtype=float)


def _draw(axes: Axes, result: CoverageResult, field: str, ylabel: str) -> None:
    values, errors = _column(result, field), _column(result, f"{field}_error")
    axes.errorbar(result.values, values, errors, **_style(0, "Toys"))
    axes.set(xlabel=f"True {literal(result.poi)}", ylabel=ylabel)


def _bias(result: CoverageResult) -> Figure:
    figure, axes = new_axes()
    _draw(axes, result, "bias", "Mean estimate − true value")
    axes.axhline(0, **EXPECTED)
    return figure


def _variance(result: CoverageResult) -> Figure:
    figure, axes = new_axes()
    _draw(axes, result, "variance", "Variance of the estimate")
    bound = _column(result, "cramer_rao")
    axes.plot(result.values, bound, "_-", color=LEVEL, label="Cramér-Rao bound")
    axes.set_ylim(bottom=0)
    axes.legend(loc="best")
    return figure


def _pull_moments(result: CoverageResult) -> Figure:
    figure = new_figure()
    top, bottom = figure.subplots(2, sharex=True)
    for axes, name, ideal in ((top, "mean", 0), (bottom, "width", 1)):
        _draw(axes, result, f"pull_{name}", f"Pull {name}")
        axes.axhline(ideal, **EXPECTED)
        axes.label_outer()
    return figure


def _pull_distribution(result: CoverageResult) -> Figure:
    figure, axes = new_axes()
    edges = np.array(result.pull_edges)
    points = [point for point in result.estimator if any(point.pull_counts)]
    shown = np.linspace(0, len(points) - 1, min(len(points), _MOST_HISTOGRAMS)).round().astype(int)
    for index, point in enumerate(points[i] for i in shown):
        density = np.array(point.pull_counts) / sum(point.pull_counts) / np.diff(edges)
        name = f"{literal(result.poi)} = {point.true_value:g}"
        axes.stairs(density, edges, color=colour(index), linewidth=1.5, label=name)
    pulls = np.linspace(edges[0], edges[-1], 201)
    axes.plot(
        pulls, np.exp(-(pulls**2) / 2) / np.sqrt(2 * np.pi), label="Unit Gaussian", **EXPECTED
    )
    # Estimates on a bound make a spike, which must not flatten the rest.
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, min(axes.get_ylim()[1], 1.0)))
    axes.set(xlabel="(Estimate − true value) / error", ylabel="Density")
    axes.legend(loc="upper right")
    return figure
