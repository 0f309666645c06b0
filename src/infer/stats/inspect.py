"""What is inside a workspace."""

import math

import numpy as np

from infer.model.model import Model
from infer.stats.composition import Composition, compositions
from infer.stats.load import ModelSource, build
from infer.stats.result import Record, Result, provenance
from infer.workspace.read import read_analysis


class SampleSummary(Record, frozen=True):
    is_signal: bool
    yields: list[float]
    modifiers: dict[str, list[str]]
    """The types under each modifier name."""


class ChannelSummary(Record, frozen=True):
    """Each list has an entry for each bin. The signal is at a strength of 1."""

    observed: list[float] | None
    background: list[float]
    signal: list[float]
    samples: dict[str, SampleSummary]


class ParameterSummary(Record, frozen=True):
    types: list[str]
    init: float
    bounds: tuple[float | None, float | None]
    """None where there is no bound."""
    fixed: bool
    constraint: str
    """gaussian, poisson or none."""
    centre: float | None
    width: float | None


class InspectResult(Result, frozen=True, tag="inspect"):
    source: str
    measurement: str
    measurements: list[str]
    poi: str | None
    channels: dict[str, ChannelSummary]
    parameters: dict[str, ParameterSummary]


def inspect(source: ModelSource = None) -> InspectResult:
    """The channels with their nominal yields, and the parameters. Nothing is fitted."""
    model = source if isinstance(source, Model) else build(read_analysis(source, complete=False))
    analysis = model.analysis
    channels = {part.channel.name: _channel(model, part) for part in compositions(model)}
    types: dict[str, set[str]] = {}
    for channel in channels.values():
        for sample in channel.samples.values():
            for name, own in sample.modifiers.items():
                types.setdefault(name, set()).update(own)
    table = model.parameters
    return InspectResult(
        source=analysis.source,
        measurement=analysis.measurement.name,
        measurements=[measurement.name for measurement in analysis.workspace.measurements],
        poi=analysis.measurement.config.poi or None,
        channels=channels,
        parameters={
            name: _parameter(model, index, sorted(types[table.modifiers[index]]))
            for index, name in enumerate(table.names)
        },
        warnings=list(analysis.warnings),
        provenance=provenance(analysis.digests, model.options),
    )


def _channel(model: Model, part: Composition) -> ChannelSummary:
    samples = {}
    for sample, yields, is_signal in zip(
        part.channel.samples, part.yields.tolist(), part.is_signal.tolist(), strict=True
    ):
        modifiers: dict[str, list[str]] = {}
        for modifier in sample.modifiers:
            modifiers.setdefault(modifier.name, []).append(modifier.type)
        samples[sample.name] = SampleSummary(
            is_signal=is_signal, yields=yields, modifiers=modifiers
        )
    observed = model.observed[model.channel_bins[part.channel.name]]
    return ChannelSummary(
        observed=None if np.isnan(observed).any() else observed.tolist(),
        background=part.background.tolist(),
        signal=part.signal.tolist(),
        samples=samples,
    )


def _parameter(model: Model, index: int, types: list[str]) -> ParameterSummary:
    table = model.parameters
    is_poisson = math.isfinite(table.tau[index])
    upper = table.upper[index]
    if index == model.poi_index:
        upper = min(upper, model.stated_poi_upper)
    return ParameterSummary(
        types=types,
        init=float(table.init[index]),
        bounds=(_finite(table.lower[index]), _finite(upper)),
        fixed=bool(table.fixed[index]),
        constraint="poisson" if is_poisson else "gaussian" if table.constrained[index] else "none",
        centre=_finite(table.aux[index] / (table.tau[index] if is_poisson else 1)),
        width=_finite(table.width[index]),
    )


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
