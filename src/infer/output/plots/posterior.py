"""The POI's posterior density, the same under other priors, and the nuisance parameters."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.output.canvas import LEVEL, OBSERVED, colour, label, literal, new_axes
from infer.output.plots.pulls import ROW_INCHES, ROWS_PER_PAGE
from infer.output.rows import name_rows, rows_figure, shown
from infer.output.table import significant
from infer.output.views.posterior import by_interest, percent, shift
from infer.stats.bayes.posterior import BayesResult, PosteriorResult
from infer.stats.bayes.summary import Density


def figures(result: PosteriorResult) -> dict[str, Figure]:
    drawn = {"posterior": density_figure(result, interval=True, limit=True)}
    if len(result.sensitivity) > 1:
        curves = {str(check.prior): check.curve for check in result.sensitivity}
        drawn["priors"] = _curves(curves, result.poi)
    if any(summary.prior_width for summary in result.parameters.values()):
        drawn["parameters"] = _parameters(result)
    return drawn


def overlay(results: Mapping[str, BayesResult]) -> dict[str, Figure]:
    pois = ", ".join(dict.fromkeys(result.poi for result in results.values()))
    return {"posteriors": _curves({name: r.curve for name, r in results.items()}, pois)}


def _frame(axes: Axes, curves: list[Density], poi: str) -> None:
    """A prior that diverges at its lower end does not get to set the height."""
    tops = [max(curve.density[len(curve.density) // 20 :]) for curve in curves]
    starts, ends = zip(*((curve.values[0], curve.values[-1]) for curve in curves), strict=True)
    axes.set(xlim=(min(starts), max(ends)), ylim=(0, 1.45 * max(tops)))
    axes.set(xlabel=literal(poi), ylabel="Posterior density")
    axes.legend(loc="upper right")


def density_figure(result: BayesResult, *, interval: bool, limit: bool) -> Figure:
    figure, axes = new_axes()
    values, density = np.array(result.curve.values), np.array(result.curve.density)
    name = "Predicted posterior" if result.blind else "Posterior"
    axes.plot(values, density, label=f"{name}, prior {result.prior}", **OBSERVED)
    start, end = result.shortest if interval else (values[0], result.upper_limit)
    ends = ", ".join(significant(at, _digits(result)) for at in (start, end))
    inside = np.linspace(start, end, 200)
    axes.fill_between(
        inside,
        np.interp(inside, values, density),
        color=colour(0),
        alpha=0.35,
        lw=0,
        label=f"Shortest {percent(result.cl)} interval [{ends}]" if interval else None,
    )
    if limit:
        written = significant(result.upper_limit, _digits(result))
        height = max(np.interp(result.upper_limit, values, density), 0.4 * np.median(density[:100]))
        text = f"{percent(result.limit_cl)} upper limit {written}"
        axes.vlines(result.upper_limit, 0, height, color=LEVEL, linewidth=1.8, label=text)
    _frame(axes, [result.curve], result.poi)
    return figure


def _digits(result: BayesResult) -> int:
    return 3 + int(np.log10(max(abs(result.mean) / result.sd / 3, 1)))


def _curves(curves: Mapping[str, Density], poi: str) -> Figure:
    figure, axes = new_axes()
    for index, (name, curve) in enumerate(curves.items()):
        style = ("-", "--", "-.")[index % 3]
        axes.plot(curve.values, curve.density, style, color=colour(index), lw=2, label=label(name))
    _frame(axes, list(curves.values()), poi)
    return figure


def _parameters(result: PosteriorResult) -> Figure:
    rows = [
        (shown(name), shift(summary), summary.sd / summary.prior_width)
        for name, summary in by_interest(result)
        if summary.prior_width
    ]
    names, shifts, widths = zip(*rows[:ROWS_PER_PAGE], strict=True)
    figure = rows_figure(names, ROW_INCHES, 1.2, width=5.0)
    axes = figure.add_subplot()
    axes.axvspan(-1, 1, color="0.88", lw=0)
    axes.axvline(0, color="0.3", linestyle="--", lw=0.8)
    axes.errorbar(shifts, range(len(names)), xerr=widths, fmt="o", color="black", ms=4, lw=1.3)
    reach = max(2.5, 0.2 + float(np.max(np.abs(shifts) + widths)))
    axes.set(xlim=(-reach, reach), xlabel="(posterior − nominal) / prior width")
    if len(rows) > len(names):
        axes.set_title(f"The {len(names)} most changed of {len(rows)}", fontsize="small")
    name_rows(axes, names)
    return figure
