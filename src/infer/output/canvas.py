"""What the modules of `plots` draw with. Nothing here touches pyplot or leaves global state."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from numpy.typing import ArrayLike

from infer.output.table import one_line

Sketch = Callable[[], Figure]
"""A figure that is drawn only if it is wanted."""

ONE_SIGMA = "#4cb85c"
TWO_SIGMA = "#ffd94a"
LEVEL = "#bd1f01"
"""For a line that marks a confidence level or a threshold."""
# The ten colours of Petroff (arXiv:2107.02270), which stay apart for colour-blind readers.
COLOURS = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
OBSERVED: dict[str, Any] = {"color": "black", "linestyle": "-", "linewidth": 1.8}
EXPECTED: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.5}


def new_figure(width: float = 7.0, height: float = 5.2) -> Figure:
    """An empty figure, in inches. The first axes added to it get the user's labels."""
    return Figure(figsize=(width, height), layout="constrained")


def new_axes(width: float = 7.0, height: float = 5.2) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    return figure, figure.add_subplot()


def literal(name: str) -> str:
    """A name from a workspace or a file, made to appear exactly as it is."""
    text = one_line(name).replace("$", r"\$")
    # A legend leaves out labels that start with an underscore.
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text


def label(text: str) -> str:
    """A label that the user wrote for a plot: $...$ is mathematics if it can be read as such."""
    if "$" in text and text.isprintable():
        try:
            MathTextParser("path").parse(text)
        except ValueError, RecursionError:
            return literal(text)
        return text
    return literal(text)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def draw_band(axes: Axes, x: ArrayLike, band: Sequence[ArrayLike] | ArrayLike) -> None:
    """The expected median with its 68% and 95% bands, from five curves in ascending order."""
    low2, low1, median, high1, high2 = np.asarray(band, dtype=float)
    x = np.asarray(x, dtype=float)
    axes.plot(x, median, label="Expected", **EXPECTED)
    axes.fill_between(x, low1, high1, color=ONE_SIGMA, lw=0, zorder=0.6, label="68% expected")
    axes.fill_between(x, low2, high2, color=TWO_SIGMA, lw=0, zorder=0.5, label="95% expected")


def label_rows(axes: Axes, names: Sequence[str], notes: Sequence[str]) -> None:
    """Name the rows at y = 0, 1, ... from the top down, with a note to the right of each."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", which="both", left=False, right=False)
    for row, note in enumerate(notes):
        axes.annotate(
            note,
            (1, row),
            (8, 0),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            va="center",
        )
