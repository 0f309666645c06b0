"""What the diagnostics share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from infer.model.arrays import Floats, Mask
from infer.model.model import Model
from infer.stats.context import Common, Context
from infer.workspace.display import Display, DisplaySource, read_display

# Beyond this many parameters, the costly steps are kept for those that matter.
LARGE_MODEL = 1000

Groups = Mapping[str, Sequence[str] | str]
"""Names or globs, under the name of their group."""


def globs_of(patterns: Sequence[str] | str) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def display_of(model: Model, source: DisplaySource | Display) -> Display:
    return read_display(source, model.channels, model.parameters.names)


def common_with(
    context: Context, display: Display, options: Mapping[str, Any], seed: int | None = None
) -> Common:
    """The fields of every result, with the display file among the inputs."""
    common = context.common(options, seed=seed)
    inputs = {**common["provenance"].inputs, **display.digests}
    common["provenance"] = msgspec.structs.replace(common["provenance"], inputs=inputs)
    return common


def bins_of(model: Model, channels: Iterable[str]) -> Mask:
    chosen = np.zeros(model.likelihood.n_bins, dtype=bool)
    for name in channels:
        chosen[model.channel_bins[name]] = True
    return chosen


def information_on_signal(signal: Floats, background: Floats) -> float:
    """About the sum of s^2 / b, by which channels are compared."""
    return float((signal**2 / (np.abs(background) + 0.1)).sum())


def variant(context: Context, model: Model) -> Context:
    """A context for a changed model with the same bins and constraints, on the same data."""
    changed = Context(model, context.inject)
    changed.data = context.data
    return changed


def restricted(context: Context, fitted: Mask, poi_value: float | None) -> Context:
    """The fit to some bins alone, with the POI held unless its value is None.

    Blinded bins never enter beside real ones, since predicted data would shrink the errors. The POI
    is then held at its injected value.
    """
    model = context.model
    if context.blind and not model.asimov:
        fitted = fitted & ~model.blinded
        if poi_value is None and has_free_poi(model):
            poi_value = context.inject
    if poi_value is not None and model.poi_index is not None:
        held = model.parameters.changed(model.poi_index, fixed=True, init=poi_value)
        model = model.with_parameters(held)
    if not fitted.all():
        model = model.without_bins(~fitted)
    if model is context.model:
        return context
    part = variant(context, model)
    part.warnings = context.warnings
    return part


def has_free_poi(model: Model) -> bool:
    return model.poi_index is not None and not model.parameters.fixed[model.poi_index]
