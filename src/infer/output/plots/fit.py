"""Fitted values with their errors."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.errors import InputError
from infer.output.canvas import label, label_rows, literal, new_axes, new_figure
from infer.output.table import Measured, rounded
from infer.stats.fit import FitResult, FittedParameter

ROWS_PER_PAGE = 30
ROW_INCHES = 0.3


def _draw(axes: Axes, rows: Mapping[str, FittedParameter]) -> None:
    """MINOS errors where there are any, and otherwise HESSE's."""
    notes = []
    for row, parameter in enumerate(rows.values()):
        down, up = parameter.minos or (parameter.error, parameter.error)
        errors = [[abs(down or 0.0)], [abs(up or 0.0)]]
        axes.errorbar(parameter.value, row, xerr=errors, fmt="o", color="black", markersize=5)
        measured = Measured(parameter.value, parameter.minos or parameter.error)
        notes.append(f"${rounded(measured, latex=True)}$")
    label_rows(axes, list(rows), notes)
    axes.grid(axis="x", color="0.9")


def figures(result: FitResult) -> dict[str, Figure]:
    """The POI on a scale of its own, above the free parameters that are not per bin."""
    poi = {literal(name): p for name, p in result.parameters.items() if name == result.poi}
    others = [
        (literal(name), parameter)
        for name, parameter in result.parameters.items()
        if not (name == result.poi or parameter.fixed or parameter.per_bin)
    ]
    drawn = {}
    for page, start in enumerate(range(0, max(len(others), len(poi)), ROWS_PER_PAGE), start=1):
        panels = [poi if page == 1 else {}, dict(others[start : start + ROWS_PER_PAGE])]
        panels = [panel for panel in panels if panel]
        heights = [len(panel) + 1 for panel in panels]
        longest = max(len(name) for panel in panels for name in panel)
        figure = new_figure(6.0 + 0.09 * longest, 1.4 + ROW_INCHES * sum(heights))
        grid = figure.add_gridspec(len(panels), height_ratios=heights)
        for index, panel in enumerate(panels):
            _draw(figure.add_subplot(grid[index]), panel)
        figure.axes[-1].set_xlabel("Fitted value, blind" if result.blind else "Fitted value")
        drawn[f"parameters-{page}"] = figure
    return drawn


def overlay(results: Mapping[str, FitResult]) -> dict[str, Figure]:
    """The POI of each fit."""
    rows = {}
    for name, result in results.items():
        if result.poi is None:
            raise InputError(f"The fit {name!r} has no POI to compare.")
        rows[label(name) + (" (blind)" if result.blind else "")] = result.parameters[result.poi]
    figure, axes = new_axes(8.0, 1.6 + 0.5 * len(rows))
    _draw(axes, rows)
    axes.set_xlabel(literal(", ".join(dict.fromkeys(str(r.poi) for r in results.values()))))
    return {"poi": figure}
