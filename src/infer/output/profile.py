"""Draws profile likelihood curves, with the levels that give their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from infer.output.canvas import LEVEL, literal
from infer.output.table import Measured, rounded, significant
from infer.stats.asymptotics import chi2_level
from infer.stats.regions import Piece

HEIGHT = r"$-2\,\Delta\ln L$"


def percent(cl: float) -> str:
    """One standard deviation is 68% to a reader."""
    return "68%" if round(cl, 3) == 0.683 else f"{100 * cl:.10g}%"


def written(estimate: float, pieces: Sequence[Piece]) -> str:
    """An estimate with its errors, or the pieces of a region that errors cannot describe."""
    low, high = pieces[0][0], pieces[-1][1]
    if len(pieces) == 1 and low is not None and high is not None and low < estimate < high:
        return f"${rounded(Measured(estimate, (low - estimate, high - estimate)), latex=True)}$"
    return ranges(pieces)


def ranges(pieces: Sequence[Piece]) -> str:
    def end(value: float | None, sign: str) -> str:
        return f"{sign}∞" if value is None else significant(value, 3).replace("-", "−")

    return r" $\cup$ ".join(f"[{end(low, '−')}, {end(high, '')}]" for low, high in pieces)


def draw_curve(
    axes: Axes, values: Sequence[float], heights: Sequence[float | None], **style: Any
) -> None:
    axes.plot(values, np.array(heights, dtype=float), **style)


def draw_ends(axes: Axes, pieces: Sequence[Piece], cl: float) -> None:
    """Drop a line from each crossing of the level."""
    ends = [end for piece in pieces for end in piece if end is not None]
    axes.vlines(ends, 0, chi2_level(cl), LEVEL, ":", linewidth=1.1)


def frame(
    axes: Axes, name: str, span: tuple[float, float], levels: Sequence[float], highest: float
) -> None:
    """Mark the confidence `levels`, and leave the top free for a legend."""
    for cl in levels:
        axes.axhline(chi2_level(cl), color=LEVEL, linewidth=0.9, zorder=1)
        axes.annotate(
            f"{percent(cl)} CL",
            (1, chi2_level(cl)),
            (4, 0),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            va="center",
            color=LEVEL,
            fontsize="small",
        )
    level = chi2_level(max(levels))
    top = float(np.clip(1.05 * highest, 1.7 * level, max(8 * level, 30)))
    axes.set(xlim=span, ylim=(0, top), xlabel=literal(name), ylabel=HEIGHT)


def legend(axes: Axes, title: str | None = None) -> None:
    axes.legend(
        loc="best",
        title=title,
        alignment="left",
        title_fontsize="medium",
        frameon=True,
        edgecolor="none",
        framealpha=0.85,
    )
