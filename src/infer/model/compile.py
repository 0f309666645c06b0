"""From a workspace's channels to blocks of dense arrays."""

from dataclasses import dataclass, field

import numpy as np

from infer.model.block import Block, Segment
from infer.model.norms import Norms
from infer.model.parameters import PER_BIN_TYPES, Layout
from infer.model.templates import Templates
from infer.workspace import spec

# Cells times parameters in one segment. Longer channels are cut, to stay near the cache.
_LARGEST_SEGMENT = 400_000


@dataclass
class _Effects:
    """A channel's modifiers by what they do, each with its parameter and sample."""

    linear: list[tuple[int, int]] = field(default_factory=list)
    rates: list[tuple[int, int, float, float]] = field(default_factory=list)
    shapes: list[tuple[int, int, spec.ShapeVariation]] = field(default_factory=list)
    local: dict[int, list[int]] = field(default_factory=dict)
    """Samples by the parameter of the channel's first bin."""
    across_channels: list[tuple[int, int]] = field(default_factory=list)
    """Per-bin factors that other channels share. Bin by bin, they are factors on the sample."""

    def linear_in(self, segment: Segment) -> list[tuple[int, int]]:
        return self.linear + [(k + segment.bins[0], s) for k, s in self.across_channels]


@dataclass(frozen=True)
class _Group:
    """Segments that will make one block."""

    segments: list[Segment]
    n_bins: int
    n_samples: int
    of_norms: frozenset[int]
    of_templates: frozenset[int]

    def __or__(self, other: "_Group") -> "_Group":
        return _Group(
            self.segments + other.segments,
            self.n_bins + other.n_bins,
            max(self.n_samples, other.n_samples),
            self.of_norms | other.of_norms,
            self.of_templates | other.of_templates,
        )

    @property
    def cost(self) -> float:
        """Roughly the microseconds of a Hessian: numpy's overhead, array passes, matrix products."""
        size = len(self.of_norms | self.of_templates)
        n_norms = len(self.segments) * self.n_samples
        passes = 0.004 * self.n_bins * self.n_samples * size + 0.006 * n_norms * len(self.of_norms)
        return 150 + passes + 6e-5 * (n_norms + self.n_bins) * size**2


def compile_blocks(channels: list[spec.Channel], layout: Layout) -> list[Block]:
    """Neighbouring channels share a block where that is cheaper than one each."""
    effects = [_effects(channel, layout) for channel in channels]
    groups: list[_Group] = []
    for index, channel in enumerate(channels):
        for group in _segments(index, channel, effects[index]):
            if groups and (joined := groups[-1] | group).cost <= groups[-1].cost + group.cost:
                groups[-1] = joined
            else:
                groups.append(group)
    blocks = []
    start = 0
    for group in groups:
        blocks.append(_block(group, slice(start, start + group.n_bins), channels, effects))
        start += group.n_bins
    return blocks


def _effects(channel: spec.Channel, layout: Layout) -> _Effects:
    """Sort the modifiers, leaving out the many published ones that vary nothing."""
    effects = _Effects()
    for position, sample in enumerate(channel.samples):
        for modifier in sample.modifiers:
            parameter = layout.first[modifier.name]
            if type(modifier) is spec.NormSys:
                rate = modifier.data
                if not rate.hi == rate.lo == 1:
                    effects.rates.append((parameter, position, rate.hi, rate.lo))
            elif type(modifier) is spec.HistoSys:
                if not modifier.data.hi_data == modifier.data.lo_data == sample.data:
                    effects.shapes.append((parameter, position, modifier.data))
            elif not isinstance(modifier, PER_BIN_TYPES):
                effects.linear.append((parameter, position))
            elif modifier.name in layout.across_channels:
                effects.across_channels.append((parameter, position))
            else:
                parameter += layout.offset[modifier.name, channel.name]
                effects.local.setdefault(parameter, []).append(position)
    return effects


def _segments(index: int, channel: spec.Channel, effects: _Effects) -> list[_Group]:
    n_samples = len(channel.samples)
    of_rates = frozenset(entry[0] for entry in effects.rates)
    of_templates = frozenset(entry[0] for entry in effects.shapes)
    per_bin = n_samples * (1 + len(of_rates | of_templates))
    length = 1 if effects.across_channels else max(_LARGEST_SEGMENT // per_bin, 50)
    groups = []
    for start in range(0, channel.n_bins, length):
        segment = Segment(index, range(start, min(start + length, channel.n_bins)))
        of_norms = of_rates.union(parameter for parameter, _ in effects.linear_in(segment))
        groups.append(_Group([segment], len(segment.bins), n_samples, of_norms, of_templates))
    return groups


def _block(
    group: _Group, bins: slice, channels: list[spec.Channel], effects: list[_Effects]
) -> Block:
    both = group.of_templates & group.of_norms
    shared = [*sorted(group.of_templates - both), *sorted(both), *sorted(group.of_norms - both)]
    column = {parameter: position for position, parameter in enumerate(shared)}
    first_norm = len(shared) - len(group.of_norms)
    n_bins, n_samples = group.n_bins, group.n_samples
    n_layers = max(len(effects[segment.channel].local) for segment in group.segments)

    nominal = np.zeros((n_bins, n_samples))
    shifts = np.zeros((n_bins, n_samples, 2, len(group.of_templates)))
    local = np.zeros((n_bins, n_layers), dtype=np.intp)
    carries = np.zeros((n_bins, n_layers, n_samples), dtype=bool)
    linear: list[tuple[int, int]] = []
    rates: list[tuple[int, int, float, float]] = []
    row = 0
    for position, segment in enumerate(group.segments):
        own, samples = effects[segment.channel], channels[segment.channel].samples
        cut = slice(segment.bins.start, segment.bins.stop)
        rows = slice(row, row + len(segment.bins))
        row = rows.stop
        nominal[rows, : len(samples)] = np.array([sample.data[cut] for sample in samples]).T
        base = position * n_samples
        linear += [(column[k] - first_norm, base + s) for k, s in own.linear_in(segment)]
        rates += [(column[k] - first_norm, base + s, hi, lo) for k, s, hi, lo in own.rates]
        if own.shapes:
            columns = [column[k] for k, _, _ in own.shapes]
            carriers = [s for _, s, _ in own.shapes]
            ends = np.array([v.hi_data[cut] + v.lo_data[cut] for _, _, v in own.shapes]).T
            up, down = ends.reshape(2, len(segment.bins), -1) - nominal[rows, carriers]
            shifts[rows, carriers, 0, columns] = (up - down) / 2
            shifts[rows, carriers, 1, columns] = (up + down) / 2
        for layer, (first, carriers) in enumerate(own.local.items()):
            local[rows, layer] = np.arange(first + cut.start, first + cut.stop)
            carries[rows, layer, carriers] = True
    return Block(
        segments=group.segments,
        bins=bins,
        shared=np.array(shared, dtype=np.intp),
        template_part=slice(0, len(group.of_templates)),
        norm_part=slice(first_norm, len(shared)),
        norms=Norms(len(group.segments) * n_samples, len(group.of_norms), linear, rates),
        templates=Templates(nominal.ravel(), shifts.reshape(nominal.size, 2, -1)),
        local=local,
        carries=carries,
    )
