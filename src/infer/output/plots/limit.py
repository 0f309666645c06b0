"""CLs against the POI, and several limits side by side."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from infer.errors import InputError
from infer.output.canvas import (
    EXPECTED,
    LEVEL,
    OBSERVED,
    ONE_SIGMA,
    TWO_SIGMA,
    colour,
    draw_band,
    label,
    label_rows,
    literal,
    new_axes,
)
from infer.output.table import significant
from infer.output.views.limit import METHOD_NAMES
from infer.stats.limit import LimitResult

PREDICTED = {**OBSERVED, "color": colour(0)}
SYMBOLS = {"cls": r"$\mathrm{CL_s}$", "clsb": r"$\mathrm{CL_{s+b}}$"}


def _written(limit: float | None) -> str:
    return "none" if limit is None else significant(limit, 3)


def figures(result: LimitResult) -> dict[str, Figure]:
    if result.curve is None:
        return overlay({result.poi: result})
    figure, axes = new_axes()
    curve, level, poi = result.curve, 1 - result.cl, literal(result.poi)
    if curve.observed is not None:
        axes.plot(curve.values, curve.observed, label="Observed", **OBSERVED)
    if curve.predicted is not None:
        axes.plot(curve.values, curve.predicted, label="Predicted", **PREDICTED)
    draw_band(axes, curve.values, np.transpose(curve.expected))
    axes.axhline(level, color=LEVEL, linewidth=1.2)
    limits = {} if result.blind else {"observed": result.observed}
    if curve.predicted is not None:
        limits["predicted"] = result.predicted
    limits["expected"] = result.expected[2]
    for name, limit in limits.items():
        if limit is not None:
            axes.vlines(limit, 0, level, LEVEL, "--" if name == "expected" else "-", linewidth=1.2)
    # A logarithmic axis spreads out the crossing at any level. The room above 1 is the legend's.
    bottom = level / 10
    axes.set(yscale="log", ylim=(bottom, bottom**-0.27), xlim=(curve.values[0], curve.values[-1]))
    for minor in (False, True):
        axes.set_yticks([y for y in axes.get_yticks(minor=minor) if bottom <= y <= 1], minor=minor)
    axes.set(xlabel=poi, ylabel=SYMBOLS[result.method])
    axes.annotate(
        f"{100 * result.cl:g}% CL",
        (1, level),
        (-10, 3),
        xycoords=axes.get_yaxis_transform(),
        textcoords="offset points",
        ha="right",
        color=LEVEL,
    )
    written = "\n".join(f"{name.title()} limit: {_written(v)}" for name, v in limits.items())
    axes.text(0.03, 0.96, written, transform=axes.transAxes, va="top", linespacing=1.4)
    axes.legend(loc="upper right", ncols=2, columnspacing=1.2)
    return {"limit": figure}


def overlay(results: Mapping[str, LimitResult]) -> dict[str, Figure]:
    """One row for each limit, as in a summary of search channels."""
    levels = {result.cl for result in results.values()}
    if len(levels) > 1:
        raise InputError(f"Limits at different confidence levels cannot share an axis: {levels}.")
    figure, axes = new_axes(8.0, 2.2 + 0.6 * len(results))
    rows = np.arange(len(results))
    observed = np.array([result.observed for result in results.values()], dtype=float)
    band = np.array([result.expected for result in results.values()], dtype=float)
    finite = [value for value in (*observed, *band.flat) if np.isfinite(value)] or [1.0]
    logarithmic = min(finite) > 0 and max(finite) > 30 * min(finite)
    right = max(finite) * (1.5 if logarithmic else 1.1)
    # Where no limit exists, the band runs off the axis.
    low2, low1, median, high1, high2 = np.nan_to_num(band, nan=2 * right).T
    if np.isfinite(observed).any():
        axes.plot(observed, rows, "o", color="black", label="Observed")
    axes.vlines(median, rows - 0.35, rows + 0.35, label="Expected", **EXPECTED)
    axes.barh(rows, high1 - low1, 0.7, low1, color=ONE_SIGMA, zorder=0.6, label="68% expected")
    axes.barh(rows, high2 - low2, 0.7, low2, color=TWO_SIGMA, zorder=0.5, label="95% expected")
    several_methods = len({result.method for result in results.values()}) > 1
    names = [
        label(name) + (f" ({METHOD_NAMES[result.method]})" if several_methods else "")
        for name, result in results.items()
    ]
    notes = [
        f"{'blind' if result.blind else _written(result.observed)} ({_written(result.expected[2])})"
        for result in results.values()
    ]
    label_rows(axes, names, notes)
    pois = literal(", ".join(dict.fromkeys(result.poi for result in results.values())))
    axes.set(
        xscale="log" if logarithmic else "linear",
        xlim=(min(finite) / 1.5 if logarithmic else min(0, *finite), right),
        xlabel=f"{100 * levels.pop():g}% CL upper limit on {pois}",
    )
    figure.legend(loc="outside lower center", ncols=4)
    return {"limits": figure}
