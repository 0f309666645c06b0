"""The data and the model: a summary of all channels, and each channel's bins."""

import textwrap
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from infer.model.arrays import Floats
from infer.output.canvas import COLOURS, LEVEL, Sketch, label
from infer.output.rows import inches, shown
from infer.output.stack import Layer, Stack, stack_figure
from infer.output.views.yields import (
    STAGES,
    Place,
    Stage,
    bin_places,
    channel_places,
    shown_samples,
)
from infer.stats.diagnostics.yields import ChannelYields, YieldsResult

CHANNELS_PER_PAGE = 50
WIDTH = 6.2
SIGNAL_COLOURS = (LEVEL, "#e8566f", "#7a1400")
BACKGROUND_COLOURS = tuple(shade for shade in COLOURS if shade != LEVEL)


def figures(result: YieldsResult) -> dict[str, Sketch]:
    return summaries(result) | distributions(result, result.channels)


def summaries(result: YieldsResult) -> dict[str, Sketch]:
    places = channel_places(result)
    pages = np.array_split(np.arange(len(places)), -(-len(places) // CHANNELS_PER_PAGE))
    drawn: dict[str, Sketch] = {}
    for stage in STAGES:
        for number, page in enumerate(pages, start=1):
            own = [places[index] for index in page]
            names = [shown(place.name, place.channel.look.label) for place in own]
            suffix = f"-{number}" if len(pages) > 1 else ""
            drawn[f"summary-{stage}{suffix}"] = partial(_named, result, own, names, stage, None, "")
    return drawn


def has_distribution(channel: ChannelYields) -> bool:
    """The summary says all there is about a channel of one bin."""
    return len(channel.prefit.total.values) > 1


def distributions(result: YieldsResult, channels: Collection[str]) -> dict[str, Sketch]:
    return {
        f"{stage}-{name}": partial(_distribution, result, name, stage)
        for name, channel in result.channels.items()
        if name in channels and has_distribution(channel)
        for stage in STAGES
    }


def _distribution(result: YieldsResult, name: str, stage: Stage) -> Figure:
    look, places = result.channels[name].look, bin_places(result.channels[name])
    # A long name would widen the legend that it heads.
    pieces = textwrap.wrap(name, 24) if len(name) > 24 else [name]
    title = label(look.label) if look.label else "\n".join(map(shown, pieces[:4]))
    if look.bins:
        figure = _named(result, places, list(map(label, look.bins)), stage, look.log, title)
        figure.axes[1].set_xlabel(label(look.axis or ""))
        return figure
    edges = np.array(look.edges or np.arange(len(places) + 1) - 0.5, dtype=float)
    figure, ratio = stack_figure(_stack(result, places, stage, edges, look.log, title), WIDTH, 0.4)
    if look.edges:
        ratio.set_xlabel(label(look.axis or ""))
    else:
        ratio.set_xlabel(f"Bin of {label(look.axis)}" if look.axis else "Bin")
        ratio.xaxis.set_major_locator(MaxNLocator(integer=True))
        ratio.xaxis.minorticks_off()
    return figure


def _named(
    result: YieldsResult,
    places: Sequence[Place],
    names: Sequence[str],
    stage: Stage,
    log: bool | None,
    title: str,
) -> Figure:
    """A column for each place, with its name below."""
    width = max(WIDTH, 1.0 + 0.2 * len(places))
    upright = inches(names) > 0.9 * (width - 1) / len(places)
    edges = np.arange(len(places) + 1.0)
    stack = _stack(result, places, stage, edges, log, title)
    figure, ratio = stack_figure(stack, width, 0.9 * inches(names) if upright else 0.2)
    ratio.set_xticks(edges[1:] - 0.5, names, rotation=90 * upright, fontsize=9 if upright else 10)
    ratio.xaxis.minorticks_off()
    for axes in figure.axes:
        axes.tick_params(axis="x", length=0)
    return figure


def _colours(result: YieldsResult) -> dict[str, Any]:
    """The same in every plot. Once the colours run out they come again, paler and then darker."""
    found: dict[str, Any] = {}
    for is_signal, palette in ((True, SIGNAL_COLOURS), (False, BACKGROUND_COLOURS)):
        names = [name for name, role in result.samples.items() if role.is_signal == is_signal]
        for index, name in enumerate(names):
            turn, place = divmod(index, len(palette))
            base = np.array(to_rgb(palette[place]))
            shade = (base, 0.4 * base + 0.6, 0.55 * base)[turn % 3]
            found[name] = result.samples[name].look.colour or tuple(shade)
    return found


def _stack(
    result: YieldsResult,
    places: Sequence[Place],
    stage: Stage,
    edges: Floats,
    log: bool | None,
    title: str,
) -> Stack:
    colours, layers = _colours(result), {}
    for name in shown_samples(result, places, stage):
        events = [(place, place.prediction(stage).samples.get(name)) for place in places]
        values = np.array([place.of(own)[0] if own else 0.0 for place, own in events])
        layers[name] = Layer(shown(name, result.samples[name].look.label), colours[name], values)
    order = sorted(layers, key=lambda n: (result.samples[n].is_signal, layers[n].values.sum()))
    total, errors = np.array([p.of(p.prediction(stage).total) for p in places], dtype=float).T
    caption = [title] * bool(title) + [STAGES[stage]]
    if stage == "postfit" and result.background_only:
        caption.append("Background only")
    return Stack(
        edges=edges,
        layers=[layers[name] for name in order],
        total=total,
        errors=np.nan_to_num(errors),
        data=np.array([place.data for place in places], dtype=float),
        fitted=np.array([stage == "prefit" or place.channel.fitted for place in places]),
        log=log,
        caption="\n".join(caption),
    )
