"""Pulls on their bands, free factors, and the map of correlations."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.output.canvas import LEVEL, ONE_SIGMA, TWO_SIGMA, Sketch, colour, label, new_figure
from infer.output.rows import ROW_FONT, draw_estimates, inches, name_rows, rows_figure, shown
from infer.output.table import Measured
from infer.output.views.pulls import by_interest, correlations_among
from infer.stats.diagnostics.pulls import Pull, PullsResult

ROWS_PER_PAGE = 30
MOST_PAGES = 12
PAGES_OF_A_LARGE_MODEL = 4
MOST_CORRELATED = 25
ROW_INCHES = 0.23
PULL_AXIS = "(fit − nominal) / pre-fit width"


def _pages[T](items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + ROWS_PER_PAGE] for start in range(0, len(items), ROWS_PER_PAGE)]


def _names(result: PullsResult, names: Sequence[str]) -> list[str]:
    return [shown(name, result.labels.get(name)) for name in names]


def _order(name: str, pull: Pull) -> tuple[bool, str]:
    """Per-bin parameters last, and B2 before B10."""
    return pull.per_bin, re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def figures(result: PullsResult) -> dict[str, Sketch]:
    """Past 360 parameters, only the 120 that the fit changed most get a row."""
    names, caption = sorted(result.pulls, key=lambda name: _order(name, result.pulls[name])), ""
    if len(names) > MOST_PAGES * ROWS_PER_PAGE:
        names = [name for name, _ in by_interest(result)][: PAGES_OF_A_LARGE_MODEL * ROWS_PER_PAGE]
        caption = f"The {len(names)} most changed of {len(result.pulls)}"
    drawn: dict[str, Sketch] = {}
    for page, own in enumerate(_pages(names), start=1):
        drawn[f"pulls-{page}"] = partial(_pulls, result, own, caption)
    for page, own in enumerate(_pages(list(result.factors))[:MOST_PAGES], start=1):
        drawn[f"factors-{page}"] = partial(_factors, result, own)
    if len(result.correlated) > 1:
        drawn["correlations"] = partial(_correlations, result)
    return drawn


def _frame(axes: Axes, names: Sequence[str], pulls: Sequence[Pull], blind: bool) -> None:
    axes.axvspan(-2, 2, color=TWO_SIGMA, alpha=0.55, lw=0)
    axes.axvspan(-1, 1, color="white", lw=0)
    axes.axvspan(-1, 1, color=ONE_SIGMA, alpha=0.55, lw=0)
    axes.axvline(0, color="0.3", linestyle="--", lw=0.8)
    reach = max([3.0, *(abs(own.pull) + min(own.constraint or 0.0, 2) + 0.2 for own in pulls)])
    axes.set(xlim=(-reach, reach), xlabel=PULL_AXIS + ", blind" * blind)
    name_rows(axes, names)


def _points(axes: Axes, rows: Mapping[float, Pull], shade: str, text: str | None) -> None:
    if rows:
        values = [own.pull for own in rows.values()]
        errors = [own.constraint or 0.0 for own in rows.values()]
        axes.errorbar(
            values, list(rows), xerr=errors, fmt="o", color=shade, ms=4, lw=1.3, label=text
        )


def _pulls(result: PullsResult, names: Sequence[str], caption: str) -> Figure:
    texts, pulls = _names(result, names), [result.pulls[name] for name in names]
    figure = rows_figure(texts, ROW_INCHES, 1.2, width=5.0)
    axes = figure.add_subplot()
    _frame(axes, texts, pulls, result.blind)
    strong = {row: own for row, own in enumerate(pulls) if own.pulled or own.constrained}
    plain = {float(row): own for row, own in enumerate(pulls) if row not in strong}
    _points(axes, plain, "black", None)
    flag = f"Pulled beyond {result.strong_pull:g} or constrained below {result.strong_constraint:g}"
    _points(axes, {float(row): own for row, own in strong.items()}, LEVEL, flag)
    ticks = axes.get_yticklabels()
    for row in strong:
        ticks[row].set_color(LEVEL)
    if strong:
        figure.legend(loc="outside lower right", fontsize=ROW_FONT)
    axes.set_title(caption, fontsize=ROW_FONT)
    return figure


def _factors(result: PullsResult, names: Sequence[str]) -> Figure:
    """The POI has a scale of its own."""
    panels = [[n for n in names if (n == result.poi) == is_poi] for is_poi in (True, False)]
    panels = [panel for panel in panels if panel]
    figure = rows_figure(_names(result, names), 0.3, 0.7 + 0.5 * len(panels))
    grid = figure.add_gridspec(len(panels), height_ratios=[len(panel) + 0.4 for panel in panels])
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(grid[index])
        values = [Measured(result.factors[n].value, result.factors[n].error) for n in panel]
        remarks = [", at a bound" * result.factors[n].at_bound for n in panel]
        draw_estimates(
            axes, list(map(str.__add__, _names(result, panel), remarks, strict=True)), values
        )
        if panel != [result.poi]:
            axes.axvline(1, color="0.3", linestyle="--", lw=0.8)
    figure.axes[-1].set_xlabel("Fitted value" + ", blind" * result.blind)
    return figure


def _correlations(result: PullsResult) -> Figure:
    chosen = set(result.correlated[:MOST_CORRELATED])
    names = [name for name in result.correlation.names if name in chosen]
    texts, matrix = _names(result, names), correlations_among(result, names)
    side, margin = max(0.36 * len(names), 3.4), 0.9 * inches(texts)
    figure = new_figure(side + margin + 1.5, side + margin / math.sqrt(2) + 1.0)
    axes = figure.add_subplot()
    ends = np.arange(len(names) + 1) - 0.5
    mesh = axes.pcolormesh(ends, ends, matrix, cmap="RdBu_r", vmin=-1, vmax=1, ec="white", lw=0.4)
    size = 7.5 if len(names) > 8 else ROW_FONT
    for row, column in np.argwhere(np.abs(matrix) >= min(result.threshold, 0.1)).tolist():
        value = matrix[row, column]
        text = "1" if row == column else f"{value:.2f}".replace("-", "−")
        shade = "white" if abs(value) > 0.6 else "black"
        axes.text(column, row, text, ha="center", va="center", size=size, c=shade, in_layout=False)
    places = range(len(names))
    axes.set_yticks(places, texts, fontsize=9)
    axes.set_xticks(places, texts, fontsize=9, rotation=45, ha="right", rotation_mode="anchor")
    axes.invert_yaxis()
    axes.minorticks_off()
    axes.tick_params(length=0)
    figure.colorbar(mesh, label="Correlation" + ", blind" * result.blind, aspect=8 * side, pad=0.02)
    if len(names) < len(result.correlated):
        caption = f"The {len(names)} most correlated of {len(result.correlated)}"
        axes.set_title(f"{caption} beyond {result.threshold:g}", fontsize=ROW_FONT)
    return figure


def overlay(results: Mapping[str, PullsResult]) -> dict[str, Figure]:
    """The pulls of several fits, such as those to the data and to the Asimov data."""
    labels = {name: text for result in results.values() for name, text in result.labels.items()}
    known = {name: pull for result in results.values() for name, pull in result.pulls.items()}
    names = sorted(known, key=lambda name: _order(name, known[name]))
    drawn = {}
    for page, own in enumerate(_pages(names), start=1):
        texts = [shown(name, labels.get(name)) for name in own]
        figure = rows_figure(texts, max(ROW_INCHES, 0.13 * len(results)), 1.4, width=5.0)
        axes, every = figure.add_subplot(), list[Pull]()
        for index, (name, result) in enumerate(results.items()):
            offset = 0.7 * ((index + 0.5) / len(results) - 0.5)
            rows = {r + offset: result.pulls[n] for r, n in enumerate(own) if n in result.pulls}
            shade = ("black", LEVEL, "#1f62b0")[index] if index < 3 else colour(index + 1)
            _points(axes, rows, shade, label(name) + " (blind)" * result.blind)
            every += rows.values()
        _frame(axes, texts, every, blind=False)
        figure.legend(loc="outside lower right", ncols=3, fontsize=ROW_FONT)
        drawn[f"pulls-{page}"] = figure
    return drawn
