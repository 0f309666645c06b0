"""Profile likelihood curves and contour maps."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.errors import InputError
from infer.output import profile
from infer.output.canvas import EXPECTED, LEVEL, OBSERVED, colour, label, literal, new_axes
from infer.output.views.scan import parts
from infer.stats.scan_results import ContourResult, Curve, ScanResult, Surface

STYLES: dict[str, dict[str, Any]] = {
    "Expected": EXPECTED,
    "Stat. only": {"color": colour(0), "linestyle": "-.", "linewidth": 1.5},
}
CONTOUR_COLOURS = {"Expected": colour(6), "Stat. only": colour(4)}
DASHES = ("-", "--", ":", "-.")


def figures(result: ScanResult | ContourResult) -> dict[str, Figure]:
    return {"scan": _curves(result) if isinstance(result, ScanResult) else _map(result)}


def overlay(results: Mapping[str, ScanResult] | Mapping[str, ContourResult]) -> dict[str, Figure]:
    if len(set(map(type, results.values()))) > 1:
        raise InputError("A scan of one parameter cannot be overlaid with a map of two.")
    if isinstance(next(iter(results.values())), ScanResult):
        return {"scans": _overlaid_curves(cast(Mapping[str, ScanResult], results))}
    return {"scans": _overlaid_maps(cast(Mapping[str, ContourResult], results))}


def _draw_curve(
    axes: Axes, name: str, values: list[float], curve: ScanResult | Curve, **style: Any
) -> None:
    points = dict(zip(values, curve.twice_delta_nll, strict=True))
    if values[0] < curve.best_fit < values[-1]:
        points[curve.best_fit] = 0.0
    narrowest = curve.intervals[0]
    text = f"{name}: {profile.written(curve.best_fit, narrowest.pieces)}"
    ordered = sorted(points)
    profile.draw_curve(axes, ordered, [points[value] for value in ordered], label=text, **style)


def _highest(curve: ScanResult | Curve) -> float:
    return max(height or 0.0 for height in curve.twice_delta_nll)


def _curves(result: ScanResult) -> Figure:
    figure, axes = new_axes()
    curves = cast(dict[str, ScanResult | Curve], parts(result))
    for name, curve in curves.items():
        _draw_curve(axes, name, result.values, curve, **STYLES.get(name, OBSERVED))
    for found in result.intervals:
        profile.draw_ends(axes, found.pieces, found.cl)
    levels = [found.cl for found in result.intervals]
    span = result.values[0], result.values[-1]
    profile.frame(axes, result.parameter, span, levels, _highest(result))
    wider = [
        f"{profile.percent(found.cl)} CL: {profile.ranges(found.pieces)}"
        for found in result.intervals
    ]
    profile.legend(axes, "\n".join(wider))
    return figure


def _overlaid_curves(results: Mapping[str, ScanResult]) -> Figure:
    figure, axes = new_axes()
    for index, (name, result) in enumerate(results.items()):
        text = label(name) + (" (blind)" if result.blind else "")
        dashes = "--" if result.blind else "-"
        _draw_curve(axes, text, result.values, result, color=colour(index), linestyle=dashes)
    scans = list(results.values())
    narrowest = {result.intervals[0].cl for result in scans}
    if len(narrowest) > 1:
        raise InputError(f"Scans at different confidence levels cannot be compared: {narrowest}.")
    profile.frame(
        axes,
        ", ".join(dict.fromkeys(result.parameter for result in scans)),
        (min(result.values[0] for result in scans), max(result.values[-1] for result in scans)),
        sorted({found.cl for result in scans for found in result.intervals}),
        max(map(_highest, scans)),
    )
    profile.legend(axes)
    return figure


def _draw_contours(
    axes: Axes, name: str, surface: ContourResult | Surface, shade: str, levels: list[float]
) -> None:
    axes.plot(*surface.best_fit, "P", color=shade, markersize=8, label=name)
    for contour in surface.contours:
        dashes = DASHES[levels.index(contour.cl) % len(DASHES)]
        for line in contour.lines:
            axes.plot(*np.transpose(line), color=shade, linestyle=dashes, linewidth=1.6)


def _finish_map(
    figure: Figure, axes: Axes, results: list[ContourResult], levels: list[float]
) -> None:
    for index, cl in enumerate(levels):
        dashes = DASHES[index % len(DASHES)]
        axes.plot([], [], color="grey", linestyle=dashes, label=f"{profile.percent(cl)} CL")
    x, y = (
        (min(r.values[i][0] for r in results), max(r.values[i][-1] for r in results))
        for i in (0, 1)
    )
    first, second = results[0].parameters
    axes.set(xlim=x, ylim=y, xlabel=literal(first), ylabel=literal(second))
    figure.legend(loc="outside lower center", ncols=3)


def _map(result: ContourResult) -> Figure:
    figure, axes = new_axes(7.4, 6.0)
    heights = np.array(result.twice_delta_nll, dtype=float).T
    top = 2.5 * result.contours[-1].level
    mesh = axes.pcolormesh(
        *result.values, heights, cmap="Blues_r", vmin=-0.6 * top, vmax=top, rasterized=True
    )
    bar = figure.colorbar(mesh, ax=axes, label=profile.HEIGHT, extend="max")
    bar.ax.set_ylim(0, top)
    for contour in result.contours:
        bar.ax.axhline(contour.level, color=LEVEL, linewidth=0.9)
    # What is left empty must not look like a high value.
    axes.set_facecolor("lightgrey")
    levels = [contour.cl for contour in result.contours]
    for name, surface in cast(dict[str, ContourResult | Surface], parts(result)).items():
        _draw_contours(axes, name, surface, CONTOUR_COLOURS.get(name, "black"), levels)
    _finish_map(figure, axes, [result], levels)
    return figure


def _overlaid_maps(results: Mapping[str, ContourResult]) -> Figure:
    planes = {" and ".join(result.parameters) for result in results.values()}
    if len(planes) > 1:
        raise InputError(f"Contours in different planes cannot be overlaid: {sorted(planes)}.")
    figure, axes = new_axes(7.0, 6.0)
    levels = sorted({contour.cl for result in results.values() for contour in result.contours})
    for index, (name, result) in enumerate(results.items()):
        text = label(name) + (" (blind)" if result.blind else "")
        _draw_contours(axes, text, result, colour(index), levels)
    _finish_map(figure, axes, list(results.values()), levels)
    return figure
