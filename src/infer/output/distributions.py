"""Draws a statistic's toy distributions under the asymptotic curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from infer.model.arrays import Floats
from infer.output.canvas import OBSERVED, colour, literal, new_axes
from infer.stats.toys.distributions import Distributions

SYMBOLS = {
    "qtilde": r"$\tilde{q}_\mu$",
    "q": r"$q_\mu$",
    "ttilde": r"$\tilde{t}_\mu$",
    "t": r"$t_\mu$",
    "q0": "$q_0$",
}


def distribution_figures(
    shapes: Distributions, poi: str, statistic: str, observed: float | None, *, blind: bool
) -> dict[str, Figure]:
    """The histograms, and the tails, on which p-values can be read and discrete spikes add up."""
    edges = np.array(shapes.edges)
    centres = (edges[1:] + edges[:-1]) / 2
    (histogram, bins), (cumulative, tails) = new_axes(), new_axes()
    for index, shape in enumerate(sorted(shapes.hypotheses, key=lambda one: one.true_value)):
        name, hue = f"{literal(poi)} = {shape.true_value:g}", colour(2 * index)
        shares = np.array(shape.counts) / sum(shape.counts)
        bins.stairs(
            shares[:-1],
            edges,
            fill=True,
            facecolor=(hue, 0.3),
            edgecolor=hue,
            linewidth=1,
            label=f"Toys, {name}",
        )
        beyond = _beyond(shares)
        error = np.sqrt(beyond * (1 - beyond).clip(min=0) / sum(shape.counts))
        tails.errorbar(edges, beyond, error, fmt="o", ms=3, color=hue, label=f"Toys, {name}")
        if shape.asymptotic is not None:
            style: dict[str, Any] = {"color": hue, "linewidth": 1.6, "label": f"Asymptotic, {name}"}
            bins.plot(centres, shape.asymptotic[:-1], **style)
            tails.plot(edges, _beyond(np.array(shape.asymptotic)), **style)

    for axes, label in (
        (bins, "Probability per bin"),
        (tails, "Probability of this value or more"),
    ):
        if observed is not None:
            axes.axvline(observed, label="Predicted" if blind else "Observed", **OBSERVED)
        _frame(axes, shapes, SYMBOLS[statistic], label)
    return {"distributions": histogram, "tails": cumulative}


def _beyond(shares: Floats) -> Floats:
    return shares[::-1].cumsum()[::-1]


def _frame(axes: Axes, shapes: Distributions, xlabel: str, ylabel: str) -> None:
    bottom = 0.5 / sum(shapes.hypotheses[0].counts)
    # The room above 1 is the legend's.
    axes.set(yscale="log", ylim=(bottom, bottom**-0.33), xlim=(0, shapes.edges[-1]))
    for minor in (False, True):
        axes.set_yticks([y for y in axes.get_yticks(minor=minor) if bottom <= y <= 1], minor=minor)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.legend(loc="upper right", ncols=2, fontsize="small", frameon=True, edgecolor="none")
