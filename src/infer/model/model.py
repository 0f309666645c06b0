"""A compiled analysis: the likelihood with its data, names and the user's choices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from infer.errors import InputError
from infer.model.arrays import Floats, Indices, Mask
from infer.model.block import Segment
from infer.model.compile import compile_blocks
from infer.model.likelihood import Likelihood
from infer.model.parameters import Parameters, lay_out
from infer.workspace import spec

MOST_SHARED_PARAMETERS = 10_000

Minimizer = Literal["newton", "minuit"]


class YieldDerivatives(NamedTuple):
    """Each sample's derivatives in some consecutive bins of a channel."""

    channel: spec.Channel
    bins: range
    shared: Indices
    by_shared: Floats
    """(bin, sample, shared parameter)"""
    local: Indices
    """(bin, layer): the parameters of each bin. Unused places have zero derivatives."""
    by_local: Floats
    """(bin, sample, layer)"""


@dataclass(frozen=True, repr=False)
class Model:
    """What `infer.load` returns and every question takes."""

    analysis: spec.Analysis
    likelihood: Likelihood
    observed: Floats
    """The counts of every bin; NaN in blinded channels."""
    poi_index: int | None
    stated_poi_upper: float
    """The POI's upper bound in the workspace, never applied; infinite if the user set one."""
    poi_bounded: bool = False
    """Whether the user gave the POI's bounds, which makes them physical."""
    inject: float | None = None
    minimizer: Minimizer | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """The options that it was loaded with, for provenance."""

    def __repr__(self) -> str:
        size = f"{self.likelihood.n_bins} bins, {len(self.parameters)} parameters"
        return f"<Model of {self.analysis.source}: {size}>"

    @property
    def parameters(self) -> Parameters:
        return self.likelihood.parameters

    @property
    def channels(self) -> list[spec.Channel]:
        return self.analysis.workspace.channels

    @property
    def blinded(self) -> Mask:
        """The bins whose observations are not known."""
        return np.isnan(self.observed)

    @property
    def asimov(self) -> bool:
        """Whether no observation is known at all."""
        return bool(self.blinded.all())

    @property
    def poi(self) -> int:
        """The POI's index, for questions that vary it."""
        if self.poi_index is None:
            raise InputError(f"{self.analysis.source} names no POI. Choose one with --poi.")
        if self.parameters.fixed[self.poi_index]:
            raise InputError(
                f"The POI {self.parameters.names[self.poi_index]!r} is fixed, by --fix or in "
                f"{self.analysis.source}, but this question needs it free."
            )
        return self.poi_index

    @property
    def poi_name(self) -> str:
        return self.parameters.names[self.poi]

    @cached_property
    def channel_bins(self) -> dict[str, slice]:
        """Where each channel lies among the bins."""
        ends = np.cumsum([channel.n_bins for channel in self.channels]).tolist()
        return {c.name: slice(e - c.n_bins, e) for c, e in zip(self.channels, ends, strict=True)}

    @cached_property
    def bin_names(self) -> list[str]:
        return [f"{c.name}[{i}]" for c in self.channels for i in range(c.n_bins)]

    def with_parameters(self, parameters: Parameters) -> Self:
        """The same model with other bounds, starting values or fixed parameters."""
        return replace(self, likelihood=replace(self.likelihood, parameters=parameters))

    def without_bins(self, ignored: Mask) -> Self:
        """The same model, but these bins do not enter the likelihood. They still have yields."""
        return replace(self, likelihood=replace(self.likelihood, ignored=ignored))

    def sample_yields(self, x: Floats) -> dict[str, Floats]:
        """Each channel's (sample, bin) yields, after a batch axis if `x` has one."""
        points = np.ascontiguousarray(np.atleast_2d(x).T)
        parts: dict[str, list[Floats]] = {channel.name: [] for channel in self.channels}
        for block in self.likelihood.blocks:
            cells = block.evaluate(points, 0).cells.T
            for channel, _, rows in self._rows(block.segments):
                parts[channel.name].append(cells[:, : len(channel.samples), rows])
        joined = {name: np.concatenate(arrays, axis=2) for name, arrays in parts.items()}
        return joined if x.ndim > 1 else {name: array[0] for name, array in joined.items()}

    def yield_derivatives(self, x: Floats) -> Iterator[YieldDerivatives]:
        """The exact derivatives of every sample's yields at one point, in the order of the bins."""
        for block in self.likelihood.blocks:
            by_shared, by_local = block.cell_derivatives(block.evaluate(x[:, None], 1))
            for channel, bins, rows in self._rows(block.segments):
                cells = rows, slice(len(channel.samples))
                yield YieldDerivatives(
                    channel,
                    bins,
                    block.shared,
                    by_shared[cells],
                    block.local[rows],
                    by_local[cells],
                )

    def _rows(self, segments: list[Segment]) -> Iterator[tuple[spec.Channel, range, slice]]:
        row = 0
        for index, bins in segments:
            yield self.channels[index], bins, slice(row, row + len(bins))
            row += len(bins)


def compile_model(analysis: spec.Analysis) -> Model:
    """Turn a checked analysis into arrays."""
    channels, config = analysis.workspace.channels, analysis.measurement.config
    layout = lay_out(channels, config.parameters)
    parameters, poi, stated_upper = layout.parameters, None, np.inf
    if not len(parameters):
        raise InputError(f"{analysis.source} has no modifiers, so there is nothing to fit.")
    n_shared = sum(
        not per_bin or name in layout.across_channels
        for per_bin, name in zip(parameters.per_bin, parameters.modifiers, strict=True)
    )
    if n_shared > MOST_SHARED_PARAMETERS:
        raise InputError(
            f"{analysis.source} has {n_shared:,} parameters that are not confined to one bin. "
            f"The limit is {MOST_SHARED_PARAMETERS:,}, as their Hessian is dense."
        )
    if config.poi:
        poi = parameters.index(config.poi)
        stated_upper = float(parameters.upper[poi])
        parameters = parameters.changed(poi, upper=np.inf)
    counts = {entry.name: entry.data for entry in analysis.workspace.observations}
    observed = np.concatenate([counts.get(c.name, [np.nan] * c.n_bins) for c in channels])
    likelihood = Likelihood(parameters, compile_blocks(channels, layout))
    return Model(analysis, likelihood, observed.astype(float), poi, stated_upper)
