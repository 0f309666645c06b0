"""Data on a stack of samples, above their ratio to the model."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from infer.model.arrays import Floats, Mask
from infer.output.canvas import new_figure
from infer.output.rows import ROW_FONT
from infer.stats.diagnostics.yields import garwood_errors

BAND: dict[str, Any] = {"facecolor": "none", "edgecolor": "0.25", "hatch": "////", "linewidth": 0}
SHADE: dict[str, Any] = {"facecolor": "0.55", "alpha": 0.25, "linewidth": 0}
HIGHEST_RATIO = 3.0
LEGEND_ROWS = 23


class Layer(NamedTuple):
    label: str
    colour: Any
    values: Floats


class Stack(NamedTuple):
    edges: Floats
    layers: Sequence[Layer]
    """From the bottom up."""
    total: Floats
    errors: Floats
    data: Floats
    """NaN in blinded bins."""
    fitted: Mask
    log: bool | None
    caption: str


def stack_figure(stack: Stack, width: float, below: float) -> tuple[Figure, Axes]:
    """The figure and its ratio panel. `below` is the room for the labels under that panel."""
    columns = -(-(len(stack.layers) + 3) // LEGEND_ROWS)
    figure = new_figure(width, 5.2 + below)
    main, ratio = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    entries = _draw_main(main, stack)
    _draw_ratio(ratio, stack)
    blind = np.isnan(stack.data)
    for start, end in np.flatnonzero(np.diff(blind, prepend=False, append=False)).reshape(-1, 2):
        for axes in (main, ratio):
            axes.axvspan(stack.edges[start], stack.edges[end], zorder=0, **SHADE)
    if blind.any():
        entries.append((Patch(**SHADE), "Blinded"))
    ratio.set_xlim(stack.edges[0], stack.edges[-1])
    figure.align_ylabels()
    handles, texts = zip(*entries, strict=True)
    legend_box = main.legend(
        handles,
        texts,
        title=stack.caption,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        borderaxespad=0.2,
        ncols=columns,
        fontsize=ROW_FONT,
        title_fontsize=ROW_FONT + 1,
        labelspacing=0.3,
        handlelength=1.4,
        alignment="left",
    )
    # It may run down past the upper panel, and must not squeeze it.
    legend_box.set_in_layout(False)
    room = legend_box.get_window_extent().width / figure.dpi + 0.05
    figure.set_size_inches(width + room, 5.2 + below)
    figure.set_layout_engine("constrained", hspace=0.0, rect=(0, 0, width / (width + room), 1))
    return figure, ratio


def _between(axes: Axes, edges: Floats, low: Floats, high: Floats, **style: Any) -> Any:
    return axes.fill_between(edges.repeat(2)[1:-1], low.repeat(2), high.repeat(2), **style)


def _draw_data(axes: Axes, stack: Stack, scale: Floats) -> Mapping[str, Any]:
    """Open points are those that the fit did not see."""
    centres = (stack.edges[1:] + stack.edges[:-1]) / 2
    size = 4.5 if len(centres) <= 60 else 2.0
    drawn = {}
    for text, face, which in (
        ("Data", "black", stack.fitted),
        ("Data, not fitted", "white", ~stack.fitted),
    ):
        which = which & np.isfinite(stack.data * scale)
        if which.any():
            counts = stack.data[which]
            drawn[text] = axes.errorbar(
                centres[which],
                counts * scale[which],
                garwood_errors(counts) * scale[which],
                fmt="o",
                color="black",
                mfc=face,
                ms=size,
                lw=size / 4,
                zorder=4,
            )
    return drawn


def _draw_main(axes: Axes, stack: Stack) -> list[tuple[Any, str]]:
    entries, floor = [], np.zeros(len(stack.total))
    for layer in stack.layers:
        top = floor + layer.values
        area = _between(axes, stack.edges, floor, top, facecolor=layer.colour, linewidth=0)
        entries.append((area, layer.label))
        floor = top
    axes.stairs(stack.total, stack.edges, baseline=None, color="black", lw=0.9, zorder=2)
    high = stack.total + stack.errors
    _between(axes, stack.edges, stack.total - stack.errors, high, **BAND)
    points = _draw_data(axes, stack, np.ones(len(high)))

    seen = stack.data[np.isfinite(stack.data)]
    highest = max([*high, *(seen + np.sqrt(seen + 1) + 1)]) or 1.0
    positive = stack.total[stack.total > 0]
    wide = positive.size and positive.max() > 100 * positive.min()
    if positive.size and (wide if stack.log is None else stack.log):
        lowest = max(min([*positive, *seen[seen > 0]]) / 5, 1e-9 * highest)
        axes.set(yscale="log", ylim=(lowest, highest * (highest / lowest) ** 0.07))
    else:
        axes.set_ylim(min(0.0, 1.1 * stack.total.min()), 1.08 * highest)
    axes.set_ylabel("Events")
    data = [(handle, text) for text, handle in points.items()]
    return [*data, *reversed(entries), (Patch(**BAND), "Uncertainty")]


def _draw_ratio(axes: Axes, stack: Stack) -> None:
    scale = 1 / np.where(stack.total > 1e-6, stack.total, np.nan)
    relative, ratio = np.nan_to_num(stack.errors * scale), stack.data * scale
    axes.axhline(1, color="black", lw=0.9)
    _between(axes, stack.edges, 1 - relative, 1 + relative, **BAND)
    _draw_data(axes, stack, scale)
    spread = np.nan_to_num(np.abs(ratio - 1) + (np.sqrt(stack.data + 1) + 1) * scale)
    reach = 1.15 * max(spread.max(), relative.max(), 1e-6)
    top = min(1 + reach, HIGHEST_RATIO)
    axes.set_ylim(max(1 - reach, -0.12), top)
    above = np.flatnonzero(ratio > top)
    if above.size:
        centres = (stack.edges[above] + stack.edges[above + 1]) / 2
        axes.plot(centres, np.full(len(above), 0.93 * top), "^", color="black", ms=6)
    axes.locator_params(axis="y", nbins=4)
    axes.set_ylabel("Data / model")
