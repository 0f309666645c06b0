"""Observed and expected significances, one row for each result."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from infer.output.canvas import LEVEL, colour, label, label_rows, new_axes
from infer.output.distributions import distribution_figures
from infer.stats.significance import SignificanceResult


def figures(result: SignificanceResult) -> dict[str, Figure]:
    summary = overlay({result.poi: result})
    if result.distributions is None:
        return summary
    shapes = result.distributions
    return distribution_figures(shapes, result.poi, "q0", result.q0, blind=result.blind) | summary


def _written(z: float | None, is_bound: bool) -> str:
    return "–" if z is None else f"{'> ' * is_bound}{z:.2f}σ"


def overlay(results: Mapping[str, SignificanceResult]) -> dict[str, Figure]:
    figure, axes = new_axes(8.0, 2.0 + 0.6 * len(results))
    rows = np.arange(len(results))
    z, expected = np.array([(r.z, r.z_expected) for r in results.values()], dtype=float).T
    blind = np.array([result.blind for result in results.values()])
    for which, name, face in ((~blind, "Observed", "black"), (blind, "Predicted (blind)", "white")):
        if which.any():
            axes.plot(z[which], rows[which], "ko", mfc=face, label=name, clip_on=False)
    axes.barh(rows, expected, 0.6, color=(colour(0), 0.5), label="Expected")
    for threshold in (3, 5):
        axes.axvline(threshold, color=LEVEL, linestyle=":", linewidth=1.1)
    notes = [
        f"{_written(r.z, 'p0' in r.upper_bounds)} "
        f"({_written(r.z_expected, 'p0_expected' in r.upper_bounds)})"
        for r in results.values()
    ]
    label_rows(axes, [label(name) for name in results], notes)
    axes.set(xlim=(0, 1.1 * np.nanmax([5, *z, *expected])), xlabel="Significance [σ]")
    figure.legend(loc="outside lower center", ncols=3)
    return {"significance": figure}
