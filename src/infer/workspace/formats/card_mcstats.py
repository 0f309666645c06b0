"""Combine's autoMCStats: the parameters for the statistical errors of a channel's templates."""

from typing import NamedTuple

import numpy as np

from infer.workspace import spec
from infer.workspace.formats.card import Card, channel_name
from infer.workspace.formats.card_parameters import matches
from infer.workspace.formats.files import Array

POISSON_BOUNDS = (1e-10, 50.0)
"""Seven standard deviations, even for one event."""


class AutoMcStats(NamedTuple):
    threshold: float
    counts_signal: bool
    separates_norm: bool
    """Whether a shape's change of integral becomes a log-normal (hist-mode 1)."""


class Template(NamedTuple):
    process: str
    is_signal: bool
    contents: Array
    errors: Array
    scale: float
    """The product of the process's factors at their starting values."""


def read_options(card: Card) -> dict[str, AutoMcStats]:
    options: dict[str, AutoMcStats] = {}
    for line in card.directives["autoMCStats"]:
        line.word(2, "the threshold")
        given = [line.number(word) for word in line.words[2:]]
        threshold, signal, mode, *extra = [*given, *(0.0, 0.0, 1.0)[len(given) :]]
        if extra or mode not in (1, 2):
            line.refuse("autoMCStats takes a threshold, include-signal, and a hist-mode of 1 or 2.")
        channels = matches(channel_name(line.words[0]), card.channels)
        if not channels:
            line.refuse(f"no channel matches {line.words[0]!r}.")
        options |= dict.fromkeys(channels, AutoMcStats(threshold, bool(signal), mode == 1))
    return options


def bin_modifiers(
    channel: str, templates: list[Template], options: AutoMcStats
) -> list[list[spec.Modifier]]:
    """Each process's modifiers, chosen as CMSHistErrorPropagator::setupBinPars chooses them."""
    if options.threshold < 0:
        return [[] for _ in templates]
    total, variance = np.zeros((2, len(templates[0].contents)))
    for template in templates:
        if options.counts_signal or not template.is_signal:
            total += template.scale * template.contents
            variance += (template.scale * template.errors) ** 2
    pooled = (variance > 0) & (_effective_count(total, variance) > options.threshold)
    separate = (variance > 0) & ~pooled

    def modifiers(template: Template) -> list[spec.Modifier]:
        contents, errors = template.contents, template.errors
        count = _effective_count(contents, errors**2)
        own = separate & (errors > 0)
        poisson = own & (contents >= 0.999 * errors) & (count <= options.threshold)
        name = f"prop_bin{channel}"
        candidates = [
            spec.BinError(name, (errors * pooled).tolist()),
            spec.BinError(f"{name}_{template.process}", (errors * (own & ~poisson)).tolist()),
            spec.ShapeSys(
                f"{name}_{template.process}_poisson",
                (contents * poisson / np.sqrt(np.maximum(count, 1.0))).tolist(),
            ),
        ]
        return [
            m for m in candidates if isinstance(m, spec.BinError | spec.ShapeSys) and any(m.data)
        ]

    return [modifiers(template) for template in templates]


def _effective_count(contents: Array, variance: Array) -> Array:
    count: Array = np.floor(0.5 + contents**2 / np.where(variance > 0, variance, np.inf))
    return count
