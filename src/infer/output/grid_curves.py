"""Limits and p-values against one coordinate of a grid."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.model.arrays import Floats
from infer.output.canvas import LEVEL, OBSERVED, colour, draw_band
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
from infer.output.table import significant
from infer.stats.grid.result import GridResult
from infer.stats.normal import log_tail

_MOST_RANGES = 3
_MARKED = {**OBSERVED, "marker": "o", "markersize": 3.5}


def _log_range(axes: Axes, values: Floats, room: float) -> float:
    """Leaves the share `room` above the values, for the legend, and gives the top."""
    shown = values[np.isfinite(values) & (values > 0)]
    low, high = shown.min() / 1.5, shown.max() * 1.2
    top = float(low * (high / low) ** (1 / (1 - room)))
    axes.set(yscale="log", ylim=(low, top))
    return top


def _theory(result: GridResult) -> tuple[Floats, Floats]:
    points = result.points.values()
    errors = np.array([point.cross_section_error for point in points], dtype=float)
    return np.array([point.as_cross_section(1.0) for point in points]), errors


def _excluded(result: GridResult, line: str) -> str:
    ranges = result.excluded_ranges[line]
    texts = [
        " to ".join(dict.fromkeys(f"{float(significant(end, 3)):g}" for end in ends))
        for ends in ranges
    ]
    text = f"{len(texts)} ranges" if len(texts) > _MOST_RANGES else ", ".join(texts)
    return f"{'Excluded' if line == 'observed' else 'Expected exclusion'}: {text or 'none'}"


def limit_figure(result: GridResult) -> Figure:
    figure, axes = frame(result)
    x, points = result.positions(0), result.points.values()
    band = np.array([[p.as_cross_section(v) for v in p.expected] for p in points], dtype=float).T
    observed, (theory, errors) = limits(result, "observed"), _theory(result)
    if result.blind:
        observed = np.array([p.as_cross_section(p.predicted) for p in points], dtype=float)
    top = _log_range(axes, np.concatenate([observed, theory, *band]), room=0.28)
    if not result.blind:
        axes.plot(x, observed, label="Observed", **_MARKED)
    elif not np.array_equal(observed, band[2], equal_nan=True):
        axes.plot(x, observed, label="Predicted", **{**_MARKED, "color": colour(0)})
    # Where only the upper lines have no limit, the band runs off the frame.
    band[3:] = np.where(np.isnan(band[3:]) & np.isfinite(band[2]), 10 * top, band[3:])
    draw_band(axes, x, band)
    name = None if result.cross_section_unit is None else "Theory"
    axes.plot(x, theory, color=LEVEL, linewidth=1.4, label=name)
    axes.fill_between(x, theory - errors, theory + errors, color=LEVEL, alpha=0.25, linewidth=0)
    mark_problems(axes, result, 0.025, transform=axes.get_xaxis_transform(), clip_on=False)
    lines = [_excluded(result, n) for n in ("observed", "expected") if n in result.excluded_ranges]
    text = caption(result, *lines)
    axes.text(0.03, 0.96, text, transform=axes.transAxes, va="top", linespacing=1.4, size="small")
    axes.set(ylabel=limit_label(result), xlim=(x[0], x[-1]))
    axes.legend(loc="upper right")
    return figure


def significance_figure(result: GridResult) -> Figure:
    figure, axes = frame(result)
    x = result.positions(0)
    z = np.array([point.z for point in result.points.values()], dtype=float)
    reach = min(max(float(np.nanmax(z, initial=0.0)) + 0.8, 3.3), 30.0)
    axes.plot(x, [math.exp(log_tail(min(value, 35.0))) for value in z], **_MARKED)
    axes.set(yscale="log", ylim=(math.exp(log_tail(reach)), 1), xlim=(x[0], x[-1]))
    axes.set_ylabel("Local $p_0$")
    levels = range(0, math.ceil(reach), math.ceil(reach / 8))
    heights = [math.exp(log_tail(n)) for n in levels]
    axes.hlines(heights, x[0], x[-1], LEVEL, ":", linewidth=1)
    axes.tick_params(axis="y", which="both", right=False)
    right = axes.secondary_yaxis("right")
    right.set_yticks(heights, [f"{n}σ" for n in levels], color=LEVEL)
    right.minorticks_off()
    mark_problems(axes, result, 0.025, transform=axes.get_xaxis_transform(), clip_on=False)
    axes.legend(
        title=caption(result, *excess_lines(result)),
        loc="lower left",
        handles=axes.get_legend_handles_labels()[0],
        alignment="left",
    )
    return figure


def overlay_figure(results: Mapping[str, GridResult]) -> Figure:
    first, figure, axes = overlay_frame(results)
    shown = [_theory(first)[0]]
    for result, line, style in overlaid_lines(axes, results):
        shown.append(limits(result, line))
        axes.plot(result.positions(0), shown[-1], **style)
    if first.cross_section_unit is None:
        axes.axhline(1, color="grey", linewidth=1)
    else:
        axes.plot(first.positions(0), shown[0], color="grey", linewidth=1, label="Theory")
    _log_range(axes, np.concatenate(shown), room=0.2)
    axes.set(ylabel=limit_label(first), xmargin=0)
    axes.legend(loc="upper right", ncols=2)
    return figure
