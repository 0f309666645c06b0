"""The belt or the profile behind an interval, and several intervals side by side."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from infer.errors import InputError
from infer.output import profile
from infer.output.belt import belt_figure
from infer.output.canvas import OBSERVED, label, label_rows, literal, new_axes
from infer.output.views.interval import METHOD_NAMES
from infer.stats.interval import IntervalResult


def figures(result: IntervalResult) -> dict[str, Figure]:
    if result.belt is not None:
        return {"belt": belt_figure(result.belt, result.lower, result.upper, result.cl)}
    if result.curve is None:
        return overlay({result.poi: result})
    figure, axes = new_axes()
    values, heights = result.curve.values, result.curve.twice_delta_nll
    name = f"{'Predicted' if result.blind else 'Observed'} ({METHOD_NAMES[result.method]})"
    profile.draw_curve(axes, values, heights, label=name, **OBSERVED)
    profile.draw_ends(axes, result.intervals, result.cl)
    highest = max(height or 0.0 for height in heights)
    profile.frame(axes, result.poi, (values[0], values[-1]), [result.cl], highest)
    profile.legend(axes, f"{profile.percent(result.cl)} CL: {profile.ranges(result.intervals)}")
    return {"interval": figure}


def overlay(results: Mapping[str, IntervalResult]) -> dict[str, Figure]:
    """One row for each interval, as in a summary of measurements."""
    levels = {result.cl for result in results.values()}
    if len(levels) > 1:
        raise InputError(f"Intervals at different confidence levels cannot be compared: {levels}.")
    figure, axes = new_axes(8.0, 1.8 + 0.6 * len(results))
    ends = [end for r in results.values() for end in (r.lower, r.estimate, r.upper)]
    low, high = (pick(end for end in ends if end is not None) for pick in (min, max))
    margin = 0.15 * (high - low) or 1.0
    left, right = low - margin, high + margin
    for row, result in enumerate(results.values()):
        for start, stop in result.intervals:
            span = left if start is None else start, right if stop is None else stop
            axes.plot(span, (row, row), marker="|", markersize=9, **OBSERVED)
        axes.plot(result.estimate, row, "o", color="black", mfc="white" if result.blind else None)
    several_methods = len({result.method for result in results.values()}) > 1
    names = [
        label(name) + (f" ({METHOD_NAMES[result.method]})" if several_methods else "")
        for name, result in results.items()
    ]
    notes = [
        profile.written(result.estimate, result.intervals) + (" (blind)" if result.blind else "")
        for result in results.values()
    ]
    label_rows(axes, names, notes)
    pois = literal(", ".join(dict.fromkeys(result.poi for result in results.values())))
    axes.set(xlim=(left, right), xlabel=f"{pois} ({profile.percent(levels.pop())} CL)")
    return {"intervals": figure}
