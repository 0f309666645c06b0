"""The expected limit and significance against the luminosity."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from infer.errors import InputError
from infer.output.canvas import EXPECTED, LEVEL, colour, draw_band, label, literal, new_figure
from infer.output.table import significant
from infer.output.views.project import luminosity_name, scenario
from infer.stats.project import ProjectResult


def _panels(result: ProjectResult) -> tuple[Figure, Axes, Axes]:
    figure = new_figure(7.0, 7.4)
    limits, significances = figure.subplots(2, sharex=True)
    poi = literal(result.poi)
    limits.set(xscale="log", yscale="log", ylabel=f"{100 * result.cl:g}% CL limit on {poi}")
    significances.set_xlabel(luminosity_name(result))
    significances.set_ylabel(f"Significance for {poi} = {result.signal:g}")
    for need in result.needed:
        significances.axhline(need.z, color=LEVEL, linewidth=0.9)
    return figure, limits, significances


def _finish(limits: Axes, significances: Axes, results: list[ProjectResult]) -> None:
    values = [point.luminosity for result in results for point in result.points]
    room = 1 if min(values) < max(values) else 10
    limits.set_xlim(min(values) / room**0.3, max(values) * room)
    significances.set_ylim(0, 1.05 * significances.get_ylim()[1])
    for axis in (significances.xaxis, limits.yaxis):
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 2000 * low else (1,)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def _columns(result: ProjectResult) -> np.ndarray:
    """The luminosity, the band and Z."""
    return np.array([(p.luminosity, *p.expected, p.z_expected) for p in result.points], float).T


def figures(result: ProjectResult) -> dict[str, Figure]:
    figure, limits, significances = _panels(result)
    luminosity, *band, z = _columns(result)
    if len(luminosity) == 1:
        # A single point has no width to draw a band over.
        draw_band(limits, luminosity * [0.8, 1.25], np.repeat(band, 2, axis=1))
    else:
        draw_band(limits, luminosity, band)
    significances.plot(luminosity, z, marker="o", markersize=4, **EXPECTED)
    for need in result.needed:
        at = "not reached" if need.luminosity is None else f"at {significant(need.luminosity, 3)}"
        shown = need.luminosity if need.luminosity is not None else np.nan
        significances.plot(shown, need.z, "o", color=LEVEL, label=f"{need.z:g}σ {at}", scalex=False)
    _finish(limits, significances, [result])
    limits.legend(loc="best", title=scenario(result), alignment="left", title_fontsize="medium")
    significances.legend(loc="best", frameon=True, edgecolor="none")
    return {"projection": figure}


def overlay(results: Mapping[str, ProjectResult]) -> dict[str, Figure]:
    """The medians, to compare scenarios."""
    if len({(r.cl, r.signal, r.luminosity is None) for r in results.values()}) > 1:
        raise InputError(
            "Projections can be overlaid only with the same --cl and --inject, and with "
            "--luminosity given to all or to none."
        )
    figure, limits, significances = _panels(next(iter(results.values())))
    for index, (name, result) in enumerate(results.items()):
        luminosity, _, _, median, _, _, z = _columns(result)
        for axes, values in ((limits, median), (significances, z)):
            axes.plot(luminosity, values, "o-", ms=4, color=colour(index), label=label(name))
    _finish(limits, significances, list(results.values()))
    limits.legend(loc="best")
    return {"projections": figure}
