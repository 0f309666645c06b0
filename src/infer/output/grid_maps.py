"""Exclusion contours, limits and significances over two coordinates of a grid."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from infer.model.arrays import Floats
from infer.output.canvas import EXPECTED, LEVEL, OBSERVED, TWO_SIGMA
from infer.output.grid_frame import (
    caption,
    excess_lines,
    frame,
    limit_label,
    limits,
    mark_problems,
    overlaid_lines,
    overlay_frame,
)
from infer.output.views.grid import level
from infer.stats.grid.result import GridResult, Line

_GREY = "#717581"
_LEGEND_LINE = 0.052
"""As a share of the frame's height."""


def _draw(axes: Axes, lines: Sequence[Line], **style: Any) -> None:
    """As one artist, which is in the legend even if it is empty."""
    vertices = [vertex for line in lines for vertex in (*line, (np.nan, np.nan))]
    axes.plot(*np.reshape(vertices, (-1, 2)).T, **style)


def _fill(axes: Axes, rings: Sequence[Line], **style: Any) -> None:
    """Clockwise rings are holes."""
    paths = [Path(ring, closed=True) for ring in rings]
    axes.add_patch(PathPatch(Path.make_compound_path(*paths), linewidth=0, **style))


def _finish(axes: Axes, results: Sequence[GridResult], title: str) -> None:
    """Put the legend in an upper corner, with as much room above the points as it needs."""
    placed = np.concatenate([np.transpose([r.positions(0), r.positions(1)]) for r in results])
    scale = axes.transScale
    scaled = scale.transform(placed)
    low, span = scaled.min(axis=0), np.ptp(scaled, axis=0)
    handles = axes.get_legend_handles_labels()[0]
    # The outline matters too: it can pass well above the points beside the legend.
    edges = [np.linspace(a, b, 9) for r in results for ring in r.outline for a, b in pairwise(ring)]
    x, y = ((scale.transform(np.concatenate([placed, *edges])) - low) / span).T
    heights: dict[Any, float] = {"upper left": y[x < 0.42].max(), "upper right": y[x > 0.58].max()}
    side = min(heights, key=heights.__getitem__)
    columns = 1 if heights[side] < 0.7 else 3
    rows = -(-len(handles) // columns) + len(title.splitlines())
    under = heights[side] if columns == 1 else 1.0
    top = max((under + 0.04) / max(1 - _LEGEND_LINE * rows - 0.04, 0.3) - 0.04, 1.04)
    ends = scale.inverted().transform(low + span * np.array([[-0.04, -0.04], [1.04, top]]))
    axes.set(xlim=ends[:, 0], ylim=ends[:, 1])
    axes.legend(handles=handles, title=title, loc=side, ncols=columns, alignment="left")


def exclusion_figure(result: GridResult) -> Figure:
    figure, axes = frame(result)
    contours, areas = result.contours, result.excluded_areas
    if "observed" in contours:
        _draw(
            axes,
            contours["observed"],
            label="Observed",
            zorder=4,
            **{**OBSERVED, "color": LEVEL, "linewidth": 2.2},
        )
    if contours:
        _draw(axes, contours["expected"], label="Expected", zorder=3, **EXPECTED)
        holes = [ring[::-1] for ring in areas["expected_plus_1_sigma"]]
        band = [*areas["expected_minus_1_sigma"], *holes]
        _fill(axes, band, color=TWO_SIGMA, label="Expected ±1σ", zorder=1)
        shown = areas.get("observed", areas["expected"])
        name = "Expected exclusion" if result.blind else "Excluded"
        _fill(axes, shown, color=LEVEL, alpha=0.08, label=name, zorder=0.5)
    _draw(axes, result.outline, color=_GREY, linewidth=0.6, zorder=2)
    x, y = result.positions(0), result.positions(1)
    axes.plot(x, y, "o", color=_GREY, markersize=2.5, label="Signal points", zorder=2)
    mark_problems(axes, result, y)
    _finish(axes, [result], caption(result, f"Limits at {level(result)}"))
    return figure


def _map(result: GridResult, values: Floats, name: str, title: str, **colours: Any) -> Figure:
    figure, axes = frame(result, 7.8)
    _draw(axes, result.outline, color=_GREY, linewidth=0.6, zorder=0.5)
    x, y = result.positions(0), result.positions(1)
    size = min(max(9000 / len(x), 6), 110)
    dots = axes.scatter(x, y, size, values, edgecolors=_GREY, linewidths=0.4, **colours)
    figure.colorbar(dots, ax=axes, label=name, pad=0.02)
    for line, style in {"observed": OBSERVED, "expected": EXPECTED}.items():
        if line in result.contours:
            _draw(axes, result.contours[line], label=f"{line.title()} limit", **style)
    mark_problems(axes, result, y)
    _finish(axes, [result], title)
    return figure


def limit_figure(result: GridResult) -> Figure:
    line = "expected" if result.blind else "observed"
    values = limits(result, line)
    norm = LogNorm() if np.isfinite(values).any() else LogNorm(0.1, 10)
    name = f"{line.title()} {limit_label(result)}"
    return _map(result, values, name, caption(result), norm=norm, cmap="viridis")


def significance_figure(result: GridResult) -> Figure:
    z = np.array([point.z for point in result.points.values()], dtype=float)
    norm = Normalize(0, float(np.nanmax(z, initial=3.0)))
    title = caption(result, *(part for line in excess_lines(result) for part in line.split(", ")))
    return _map(result, z, "Local significance [σ]", title, norm=norm, cmap="YlOrRd")


def overlay_figure(results: Mapping[str, GridResult]) -> Figure:
    first, figure, axes = overlay_frame(results)
    for result, line, style in overlaid_lines(axes, results):
        _draw(axes, result.contours.get(line, []), **style)
        if line == ("expected" if result.blind else "observed"):
            _fill(axes, result.excluded_areas.get(line, []), color=style["color"], alpha=0.12)
    _finish(axes, list(results.values()), f"Limits at {level(first)}")
    return figure
