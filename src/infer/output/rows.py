"""Figures with a named row for each parameter, channel or group."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.output.canvas import label, label_rows, literal, new_figure
from infer.output.table import Measured, rounded

LONGEST_NAME = 70
ROW_FONT = 10
LETTER = 0.082
"""The width of a letter of `ROW_FONT`, in inches."""


def shown(name: str, own_label: str | None = None) -> str:
    """The user's label, or else the name, without its middle if it is very long."""
    if own_label is not None:
        return label(own_label)
    half = LONGEST_NAME // 2
    return literal(name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}")


def inches(names: Sequence[str]) -> float:
    return LETTER * max(map(len, names), default=0)


def rows_figure(
    names: Sequence[str], row_height: float, frame: float, width: float = 6.0
) -> Figure:
    """`frame` is the height, and `width` the width, of all but the rows and their names."""
    return new_figure(width + inches(names), frame + row_height * max(len(names), 2))


def name_rows(axes: Axes, names: Sequence[str], notes: Sequence[str] = ()) -> None:
    label_rows(axes, names, notes)
    axes.minorticks_off()
    axes.tick_params(axis="y", labelsize=ROW_FONT)
    for note in axes.texts:
        note.set_fontsize(ROW_FONT)


def draw_estimates(axes: Axes, names: Sequence[str], rows: Sequence[Measured]) -> None:
    """Points with error bars, and their values written beside them."""
    sides = [m.error if isinstance(m.error, tuple) else (m.error,) * 2 for m in rows]
    errors = [[abs(side[end] or 0.0) for side in sides] for end in (0, 1)]
    values = [measured.value for measured in rows]
    axes.errorbar(values, range(len(rows)), xerr=errors, fmt="o", color="black", markersize=4)
    notes = [
        f"${rounded(m, latex=True)}$"
        if isinstance(m.error, tuple)
        else rounded(m).replace("-", "−")
        for m in rows
    ]
    name_rows(axes, names, notes)
