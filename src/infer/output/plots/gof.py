"""The statistic against its distribution, and the POI by channel."""

import numpy as np
from matplotlib.figure import Figure

from infer.output.canvas import LEVEL, colour, literal, new_axes
from infer.output.rows import draw_estimates, rows_figure, shown
from infer.output.table import display
from infer.output.views.gof import estimate_cell, p_value_cell
from infer.stats.diagnostics.compatibility import Compatibility, chi_square_tail
from infer.stats.diagnostics.gof import GofResult

ROWS_PER_PAGE = 50


def figures(result: GofResult) -> dict[str, Figure]:
    drawn = {"gof": _distribution(result)} if result.p_value is not None else {}
    if found := result.compatibility:
        names = list(found.separate)
        for page, start in enumerate(range(0, len(names), ROWS_PER_PAGE), start=1):
            name = "channels" if page == 1 else f"channels-{page}"
            drawn[name] = _channels(str(result.poi), found, names[start : start + ROWS_PER_PAGE])
    return drawn


def _distribution(result: GofResult) -> Figure:
    figure, axes = new_axes(7.0, 4.6)
    ndof, spread = max(result.ndof, 1), np.sqrt(2 * max(result.ndof, 1))
    ends = [max(ndof - 4.5 * spread, 0.0), ndof + 5 * spread, result.statistic]
    if toys := result.toys:
        density = np.array(toys.counts) / sum(toys.counts) / np.diff(toys.edges)
        text = f"{toys.summary.total} toys"
        axes.stairs(density, toys.edges, fill=True, color=colour(0), alpha=0.6, label=text)
        ends += [toys.edges[int(np.flatnonzero(density)[0])], toys.edges[-1]]
    if result.ndof > 0:
        # Averages over short steps, which stay finite where the density itself does not.
        edges = np.linspace(ends[0], ends[1], 101)
        density = -np.diff([chi_square_tail(edge, ndof) for edge in edges]) / np.diff(edges)
        text = rf"$\chi^2$ law, {ndof} d.o.f."
        axes.plot((edges[1:] + edges[:-1]) / 2, density, color="black", label=text)
    p_value = display(p_value_cell(result))
    text = "Observed: " if result.statistic > 1e-6 or not result.blind else "Asimov: "
    text += f"{result.statistic:.1f}, p {'' if '<' in p_value else '= '}{p_value}"
    axes.axvline(result.statistic, color=LEVEL, label=text)
    margin = 0.03 * (max(ends) - min(ends))
    axes.set_xlim(max(min(ends) - margin, 0.0), max(ends) + margin)
    axes.set_ylim(bottom=0)
    axes.set(xlabel="−2 ln of the likelihood ratio to the saturated model", ylabel="Density")
    figure.legend(loc="outside lower center", ncols=3, fontsize=10, columnspacing=1.2)
    return figure


def _channels(poi: str, found: Compatibility, groups: list[str]) -> Figure:
    names = [*map(shown, groups), "Combined"]
    estimates = [*(found.separate[name] for name in groups), found.combined]
    figure = rows_figure(names, 0.32 if len(names) < 15 else 0.28, 1.4)
    axes = figure.add_subplot()
    value, (down, up) = found.combined.value, found.combined.shifts
    axes.axvspan(value + (down or 0.0), value + (up or 0.0), color=colour(0), alpha=0.25, lw=0)
    axes.axvline(value, color=colour(0), lw=1)
    axes.axhline(len(groups) - 0.5, color="0.4", lw=0.8)
    draw_estimates(axes, names, [estimate_cell(found, own) for own in estimates])
    axes.set_xlabel(literal(poi))
    axes.set_title(f"Compatibility: p = {found.p_value:.2g}", fontsize=11)
    return figure
