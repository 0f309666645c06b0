"""Draws a confidence belt with the observation and the interval that it gives."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from infer.output.canvas import LEVEL, OBSERVED, colour, literal, new_axes
from infer.output.table import significant
from infer.stats.belt import Belt


def belt_figure(belt: Belt, lower: float | None, upper: float | None, cl: float) -> Figure:
    """The true value runs upwards, as Neyman drew it. An end that is None is open."""
    figure, axes = new_axes()
    values = np.array(belt.values)
    half_bin = 0.5 if belt.discrete else 0.0
    low, high = np.array(belt.low) - half_bin, np.array(belt.high) + half_bin
    observed = np.broadcast_to(belt.observed, values.shape)
    axes.fill_betweenx(
        values,
        low,
        high,
        step="mid" if belt.discrete else None,
        facecolor=(colour(0), 0.3),
        edgecolor=colour(0),
        label=f"{100 * cl:.10g}% acceptance region",
    )
    axes.plot(observed, values, label="Observed", **OBSERVED)

    start, end = values[0] if lower is None else lower, values[-1] if upper is None else upper
    inside = np.concatenate([[start], values[(values > start) & (values < end)], [end]])
    ends = ", ".join("open" if at is None else significant(at) for at in (lower, upper))
    axes.plot(
        np.interp(inside, values, observed),
        inside,
        color=LEVEL,
        linewidth=4,
        solid_capstyle="butt",
        label=f"Interval [{ends}]",
    )
    for at in (lower, upper):
        if at is not None:
            axes.axhline(at, color=LEVEL, linestyle=":", linewidth=1.2)

    # Near a boundary the region runs far out, and so does a statistic far from its best fit.
    width = float(np.median(high - low))
    seen = np.interp(inside, values, observed)
    left = max(low.min(), np.quantile(low, 0.2) - width)
    if isinstance(belt.observed, list):
        axes.set_xlim(left, high.max() + 1.5 * width)
    else:
        margin = 0.0 if belt.discrete and left <= 0 else 0.1 * width
        left = min(left, seen.min() - half_bin) - margin
        # The legend needs the lower right corner.
        right = max(high.max(), seen.max(), left + 1.7 * (high[len(high) // 5] - left))
        axes.set_xlim(left, right)
    axes.set_ylim(values[0], values[-1])
    if belt.discrete:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(literal(belt.observable))
    axes.set_ylabel(literal(belt.parameter))
    axes.legend(
        loc="best" if isinstance(belt.observed, list) else "lower right",
        frameon=True,
        edgecolor="none",
        framealpha=0.9,
    )
    return figure
