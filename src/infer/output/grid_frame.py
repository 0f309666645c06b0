"""What all the figures of a grid share."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from infer.model.arrays import Floats
from infer.output.canvas import EXPECTED, LEVEL, OBSERVED, colour, label, literal, new_axes
from infer.output.views.grid import level, with_unit
from infer.stats.grid.layout import written
from infer.stats.grid.result import GridResult

MARKS: dict[str, dict[str, Any]] = {
    "no limit": {"label": "No limit", "marker": "^", "color": "black", "markerfacecolor": "white"},
    "failed": {"label": "Failed", "marker": "x", "color": LEVEL, "markeredgewidth": 1.8},
}


def frame(result: GridResult, width: float = 7.0) -> tuple[Figure, Axes]:
    figure, axes = new_axes(width, 5.6)
    for axis, letter in zip(result.axes, "xy", strict=False):
        scale = "log" if axis.logarithmic else "linear"
        axes.set(**{f"{letter}label": label(axis.name), f"{letter}scale": scale})
    return figure, axes


def overlay_frame(results: Mapping[str, GridResult]) -> tuple[GridResult, Figure, Axes]:
    """On the scales of the first grid, which it also gives. An axis has each grid's name for it."""
    first = next(iter(results.values()))
    figure, axes = frame(first)
    for index, letter in zip(range(len(first.axes)), "xy", strict=False):
        names = dict.fromkeys(result.axes[index].name for result in results.values())
        axes.set(**{f"{letter}label": " or ".join(map(label, names))})
    return first, figure, axes


def caption(result: GridResult, *lines: str) -> str:
    chosen = ", ".join(f"{label(name)} = {literal(written(v))}" for name, v in result.slice.items())
    return "\n".join(filter(None, (*lines, chosen)))


def limit_label(result: GridResult) -> str:
    if result.cross_section_unit is None:
        return f"{level(result)} upper limit on {literal(result.poi)}"
    return literal(with_unit(f"{level(result)} upper limit on σ", result))


def limits(result: GridResult, line: str) -> Floats:
    """As cross-sections if there are any; NaN where there is no limit."""
    points = result.points.values()
    return np.array([point.as_cross_section(point.limit_of(line)) for point in points], dtype=float)


def mark_problems(axes: Axes, result: GridResult, y: ArrayLike, **options: Any) -> None:
    """The points that failed or have no limit."""
    statuses = np.array([point.status for point in result.points.values()])
    x, y = np.broadcast_arrays(result.positions(0), y)
    for status, mark in MARKS.items():
        if (which := statuses == status).any():
            axes.plot(x[which], y[which], linestyle="none", zorder=5, **mark, **options)


def overlaid_lines(
    axes: Axes, results: Mapping[str, GridResult]
) -> Iterator[tuple[GridResult, str, dict[str, Any]]]:
    """Each line of an overlay with its style. The legend's entries are made here."""
    styles = {"observed": OBSERVED, "expected": EXPECTED}
    for index, (name, result) in enumerate(results.items()):
        axes.fill([], [], color=colour(index), label=label(name))
        for line in ["expected"] if result.blind else styles:
            yield result, line, {**styles[line], "color": colour(index)}
    for line in ["expected"] if all(result.blind for result in results.values()) else styles:
        axes.plot([], [], label=line.title(), **styles[line])


def excess_lines(result: GridResult) -> list[str]:
    """The largest local significance and, if known, the global one."""
    local = [point.z for point in result.points.values() if point.z]
    lines = [f"Largest excess: {max(local):.1f}σ local"] if local else []
    if lines and (found := result.global_significance):
        lines[0] += f", {'> ' * found.is_bound}{found.z:.1f}σ global"
    return lines
