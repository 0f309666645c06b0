"""Which modifier touches which sample."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from infer.output.canvas import colour, literal, new_axes
from infer.stats.inspect import InspectResult

TYPES = (
    "normfactor",
    "shapefactor",
    "lumi",
    "normsys",
    "histosys",
    "histosys + normsys",
    "staterror",
    "shapesys",
    "binerror",
)
DRAWN_AS = {"normpower": "normfactor"}
COLOUR_OF_TYPE = (2, 6, 7, 0, 1, 4, 3, 5, 9)
ROWS_PER_PAGE = 60
COLUMNS_PER_PAGE = 90
LONGEST_LABEL = 48
CELL = 0.17
LETTER = 0.065
"""Both in inches."""

Column = tuple[str, str]
"""A channel and a sample."""


def figures(result: InspectResult) -> dict[str, Figure]:
    """Pages of whole channels where they fit, each with only the modifiers that it has."""
    touches = {
        (name, sample_name): {
            modifier: TYPES.index(" + ".join(sorted({DRAWN_AS.get(t, t) for t in types})))
            for modifier, types in sample.modifiers.items()
        }
        for name, channel in result.channels.items()
        for sample_name, sample in channel.samples.items()
    }
    pages = []
    for columns in _column_pages(result):
        types = {name: kind for column in columns for name, kind in touches[column].items()}
        # The three kinds of systematic are mixed, since one name can be each on different samples.
        names = sorted(types, key=lambda name: (3 if 3 <= types[name] <= 5 else types[name], name))
        for rows in np.array_split(np.arange(len(names)), -(-len(names) // ROWS_PER_PAGE) or 1):
            if len(rows):
                pages.append(_page([names[row] for row in rows], columns, touches))
    return {f"modifiers-{n}" if n > 1 else "modifiers": page for n, page in enumerate(pages, 1)}


def _column_pages(result: InspectResult) -> list[list[Column]]:
    pages: list[list[Column]] = []
    for name, channel in result.channels.items():
        columns = [(name, sample) for sample in channel.samples]
        for start in range(0, len(columns), COLUMNS_PER_PAGE):
            part = columns[start : start + COLUMNS_PER_PAGE]
            if pages and len(pages[-1]) + len(part) <= COLUMNS_PER_PAGE:
                pages[-1] += part
            else:
                pages.append(part)
    return pages


def _short(name: str) -> str:
    half = LONGEST_LABEL // 2
    return (
        name
        if len(name) <= LONGEST_LABEL
        else f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"
    )


def _page(rows: list[str], columns: list[Column], touches: dict[Column, dict[str, int]]) -> Figure:
    cells = np.array([[touches[column].get(name, -1) for column in columns] for name in rows])
    row_labels = [_short(name) for name in rows]
    sample_labels = [_short(sample) for _, sample in columns]
    channels, starts, widths = np.unique(
        np.array([channel for channel, _ in columns], dtype=object),
        return_index=True,
        return_counts=True,
    )
    channel_labels = [_short(name) for name in channels]
    cell_width = max(CELL, 4.0 / len(columns))
    upright = any(
        LETTER * 1.2 * len(name) > cell_width * width
        for name, width in zip(channel_labels, widths, strict=True)
    )
    left, below, above = (
        LETTER * max(map(len, labels)) for labels in (row_labels, sample_labels, channel_labels)
    )
    figure, axes = new_axes(
        left + cell_width * len(columns) + 0.6,
        below + above * upright + max(CELL * len(rows), 2.0) + 1.3,
    )
    colours = [colour(index) for index in COLOUR_OF_TYPE]
    axes.pcolormesh(
        cells,
        cmap=ListedColormap(["#f4f4f4", *colours]),
        vmin=-1.5,
        vmax=len(TYPES) - 0.5,
        edgecolors="white",
        linewidth=0.5,
    )
    axes.invert_yaxis()
    axes.set_yticks(np.arange(len(rows)) + 0.5, map(literal, row_labels), fontsize=8)
    axes.set_xticks(
        np.arange(len(columns)) + 0.5, map(literal, sample_labels), fontsize=8, rotation=90
    )
    top = axes.secondary_xaxis("top")
    top.set_xticks(
        starts + widths / 2, map(literal, channel_labels), fontsize=9, rotation=90 * upright
    )
    for start in starts[starts > 0].tolist():
        axes.axvline(start, color="black", linewidth=1)
    for each in (axes, top):
        each.minorticks_off()
        each.tick_params(length=0)
    handles = [
        Patch(color=colours[kind], label=TYPES[kind]) for kind in np.unique(cells[cells >= 0])
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, fontsize=8, frameon=False)
    return figure
