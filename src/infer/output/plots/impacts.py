"""The ranking, and the breakdown of the POI's error."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.output.canvas import colour
from infer.output.rows import name_rows, rows_figure, shown
from infer.output.views.impacts import number_format, shares
from infer.stats.diagnostics.impacts import Impact, ImpactsResult

ROWS_PER_PAGE = 40
UP, DOWN = "#1f62b0", "#58c3c8"


def figures(result: ImpactsResult) -> dict[str, Figure]:
    leading = list(result.impacts.items())[: result.top]
    drawn = {}
    for page, start in enumerate(range(0, len(leading), ROWS_PER_PAGE), start=1):
        name = "ranking" if page == 1 else f"ranking-{page}"
        drawn[name] = _ranking(result, dict(leading[start : start + ROWS_PER_PAGE]))
    if result.error is not None:
        drawn["breakdown"] = _breakdown(result)
    return drawn


def _ranking(result: ImpactsResult, rows: dict[str, Impact]) -> Figure:
    names = [shown(name, result.labels.get(name)) for name in rows]
    figure = rows_figure(
        names, 0.27, 2.3 + 0.2 * result.at_bound, width=max(6.0, 7.6 - 0.08 * max(map(len, names)))
    )
    lower = figure.add_subplot()
    upper = lower.twiny()
    lower.set_zorder(1)
    lower.patch.set_visible(False)
    for row in range(0, len(rows), 2):
        upper.axhspan(row - 0.5, row + 0.5, color="0.95", lw=0, zorder=0)
    _draw_impacts(upper, result, list(rows.values()))
    _draw_pulls(lower, list(rows.values()))
    name_rows(lower, names)
    entries = [axes.get_legend_handles_labels() for axes in (upper, lower)]
    handles = {
        text: h for handles, texts in entries for h, text in zip(handles, texts, strict=True)
    }
    order = sorted(handles, key=lambda text: not text.startswith(("Pre", "Post")))
    figure.legend(
        [handles[text] for text in order],
        order,
        loc="outside lower center",
        ncols=3,
        fontsize=10,
    )
    return figure


def _without_bound(impact: Impact) -> tuple[float, float, float, float]:
    postfit = impact.linear or 0.0
    prefit = postfit * impact.width / impact.error if impact.width and impact.error else 0.0
    return prefit, -prefit, postfit, -postfit


def _draw_impacts(axes: Axes, result: ImpactsResult, impacts: list[Impact]) -> None:
    rows = np.arange(len(impacts))
    bounded = [(i.prefit_up, i.prefit_down, i.postfit_up, i.postfit_down) for i in impacts]
    # At a bound most refits do not move the POI at all, and their bars would rank nothing.
    unbounded = result.at_bound and result.error is not None
    moves = np.array(list(map(_without_bound, impacts)) if unbounded else bounded, float)
    moves = np.nan_to_num(moves)
    for side, (shade, word) in enumerate(((UP, "up"), (DOWN, "down"))):
        axes.barh(rows, moves[:, side], 0.72, fill=False, ec=shade, lw=1.1, label=f"Pre-fit {word}")
    for side, (shade, word) in enumerate(((UP, "up"), (DOWN, "down"))):
        own, other = moves[:, 2 + side], moves[:, 3 - side]
        bars = axes.barh(rows, own, 0.72, color=shade, lw=0, label=f"Post-fit {word}", zorder=0.8)
        # Where both point the same way, the longer must not hide the shorter.
        for bar, in_front in zip(bars, np.abs(own) < np.abs(other), strict=True):
            bar.set_zorder(0.8 + 0.1 * in_front)
    reach = 1.1 * np.abs(moves).max() or 1.0
    poi = shown(result.poi, result.labels.get(result.poi))
    remarks = [
        *["blind"] * result.blind,
        *["at its bound"] * (result.at_bound and not unbounded),
        *["from the covariance"] * (result.method == "covariance" and not unbounded),
    ]
    text = ", ".join([f"Impact on {poi}", *remarks])
    text += "\nfrom the covariance, ignoring the bound that it is at" * unbounded
    axes.set(xlim=(-reach, reach), xlabel=text)
    axes.locator_params(axis="x", nbins=6)
    axes.minorticks_off()


def _draw_pulls(axes: Axes, impacts: list[Impact]) -> None:
    """A free factor has no pull, and shows its value."""
    reach = 2.0
    for free, text in ((False, "Pull"), (True, "Free factor")):
        points = [
            (row, (own.value - (own.nominal or 0.0)) / width, (own.error or 0.0) / width)
            for row, own in enumerate(impacts)
            if (own.width is None) == free and (width := own.width or 1.0)
        ]
        if points:
            rows, values, errors = np.transpose(points)
            face = "white" if free else "black"
            axes.errorbar(
                values,
                rows,
                xerr=errors,
                fmt="o",
                color="black",
                mfc=face,
                ms=4.5,
                lw=1.2,
                label=text,
            )
            reach = max(reach, 1.05 * float((np.abs(values) + np.minimum(errors, 1)).max()))
    for position, style in ((-1, "--"), (0, "-"), (1, "--")):
        axes.axvline(position, color="0.4", linestyle=style, lw=0.8, zorder=1)
    any_free = any(own.width is None for own in impacts)
    text = "(fit − nominal) / pre-fit width" + ", or factor" * any_free
    axes.set(xlim=(-reach, reach), xlabel=text)


def _breakdown(result: ImpactsResult) -> Figure:
    sources = shares(result)
    names = [shown(name) for name, _, _ in sources]
    figure = rows_figure(names, 0.36, 1.1, width=5.5)
    axes = figure.add_subplot()
    errors = [error for _, _, error in sources]
    shades = [colour(0)] * len(result.groups) + [UP, colour(1), "0.35"]
    axes.barh(range(len(names)), [error or 0.0 for error in errors], 0.65, color=shades)
    if result.groups:
        axes.axhline(len(result.groups) - 0.5, color="0.4", lw=0.8)
    digits = number_format(result)
    name_rows(axes, names, ["–" if error is None else format(error, digits) for error in errors])
    poi = shown(result.poi, result.labels.get(result.poi))
    axes.set_xlabel(f"Error on {poi}" + ", blind" * result.blind)
    return figure
