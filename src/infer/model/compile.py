"""From a workspace's channels to blocks of dense arrays."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from infer.errors import InputError
from infer.model.arrays import Floats, Indices, Mask
from infer.model.bin_errors import BinErrors
from infer.model.block import AnyTemplates, Block, Segment
from infer.model.morphing import MorphedTemplates
from infer.model.norms import Norms
from infer.model.parameters import ABSENT, PER_BIN_TYPES, Layout
from infer.model.templates import SharpenedTemplates, Templates
from infer.workspace import spec

# Cells times parameters in one segment. Longer channels are cut, to stay near the cache.
_LARGEST_SEGMENT = 400_000

_Rate = tuple[int, int, float, float]


@dataclass
class _Effects:
    """A channel's modifiers by what they do, each with its parameter and sample."""

    linear: list[tuple[int, int]] = field(default_factory=list)
    rates: list[_Rate] = field(default_factory=list)
    log_normals: list[_Rate] = field(default_factory=list)
    powers: list[tuple[int, int, int]] = field(default_factory=list)
    shapes: list[tuple[int, int, spec.ShapeVariation]] = field(default_factory=list)
    morphings: list[tuple[int, spec.Morphing]] = field(default_factory=list)
    local: dict[str, tuple[Indices, list[tuple[int, spec.Modifier]]]] = field(default_factory=dict)
    """By name: each bin's parameter, and the samples that carry it."""
    across_channels: list[tuple[int, int]] = field(default_factory=list)
    """Per-bin factors that other channels share. Bin by bin, they are factors on the sample."""

    def linear_in(self, segment: Segment) -> list[tuple[int, int]]:
        return self.linear + [(k + segment.bins[0], s) for k, s in self.across_channels]


class _Part(NamedTuple):
    """A segment within its block."""

    segment: Segment
    samples: list[spec.Sample]
    effects: _Effects
    rows: slice


@dataclass(frozen=True)
class _Group:
    """Segments that will make one block."""

    segments: list[Segment]
    n_bins: int
    n_samples: int
    of_norms: frozenset[int]
    of_templates: frozenset[int]

    def __or__(self, other: _Group) -> _Group:
        return _Group(
            self.segments + other.segments,
            self.n_bins + other.n_bins,
            max(self.n_samples, other.n_samples),
            self.of_norms | other.of_norms,
            self.of_templates | other.of_templates,
        )

    @property
    def cost(self) -> float:
        """Roughly a Hessian's microseconds: numpy's overhead, array passes, matrix products."""
        size = len(self.of_norms | self.of_templates)
        n_norms = len(self.segments) * self.n_samples
        passes = 0.004 * self.n_bins * self.n_samples * size + 0.006 * n_norms * len(self.of_norms)
        sums = len(self.segments) * self.n_bins * (0.1 + 3e-5 * self.n_samples * size)
        return 150 + passes + sums + 6e-5 * (n_norms + self.n_bins) * size**2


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
        if sample.morphing is not None:
            effects.morphings.append((position, sample.morphing))
        for modifier in sample.modifiers:
            parameter = layout.first[modifier.name]
            if type(modifier) is spec.NormSys:
                rate = modifier.data
                if not rate.hi == rate.lo == 1:
                    rates = effects.rates if rate.interpolation == "code4" else effects.log_normals
                    rates.append((parameter, position, rate.hi, rate.lo))
            elif type(modifier) is spec.HistoSys:
                if not modifier.data.hi_data == modifier.data.lo_data == sample.data:
                    effects.shapes.append((parameter, position, modifier.data))
            elif type(modifier) is spec.NormPower:
                effects.powers.append((parameter, position, modifier.data))
            elif not isinstance(modifier, PER_BIN_TYPES):
                effects.linear.append((parameter, position))
            elif modifier.name in layout.across_channels:
                effects.across_channels.append((parameter, position))
            else:
                by_bin = layout.by_bin[modifier.name, channel.name]
                effects.local.setdefault(modifier.name, (by_bin, []))[1].append(
                    (position, modifier)
                )
    return effects


def _segments(index: int, channel: spec.Channel, effects: _Effects) -> list[_Group]:
    n_samples = len(channel.samples)
    of_rates = frozenset(entry[0] for entry in effects.rates + effects.log_normals)
    of_rates |= {parameter for parameter, _, _ in effects.powers}
    of_templates = frozenset(entry[0] for entry in effects.shapes)
    per_bin = n_samples * (1 + len(of_rates | of_templates))
    length = 1 if effects.across_channels else max(_LARGEST_SEGMENT // per_bin, 50)
    if any(morphing.normalized for _, morphing in effects.morphings):
        if effects.across_channels and channel.n_bins > 1:
            raise InputError(
                f"Channel {channel.name!r} has both a normalized template and a shapefactor that "
                "other channels share, which cannot be fitted together."
            )
        length = channel.n_bins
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
    first_norm = len(shared) - len(group.of_norms)
    ends = np.cumsum([len(segment.bins) for segment in group.segments]).tolist()
    parts = [
        _Part(s, channels[s.channel].samples, effects[s.channel], slice(end - len(s.bins), end))
        for s, end in zip(group.segments, ends, strict=True)
    ]
    local, carries, errors = _local(parts, group)
    return Block(
        segments=group.segments,
        bins=bins,
        shared=np.array(shared, dtype=np.intp),
        template_part=slice(0, len(group.of_templates)),
        norm_part=slice(first_norm, len(shared)),
        norms=_norms(parts, group.n_samples, shared[first_norm:]),
        templates=_templates(parts, group, shared[: len(group.of_templates)]),
        local=local,
        carries=carries,
        errors=BinErrors(errors) if errors.any() else None,
    )


def _norms(parts: list[_Part], n_samples: int, parameters: list[int]) -> Norms:
    column = {parameter: position for position, parameter in enumerate(parameters)}
    linear: list[tuple[int, int]] = []
    rates: list[_Rate] = []
    log_normals: list[_Rate] = []
    powers: list[tuple[int, int, int]] = []
    for position, (segment, _, own, _) in enumerate(parts):
        base = position * n_samples
        linear += [(column[k], base + s) for k, s in own.linear_in(segment)]
        rates += [(column[k], base + s, hi, lo) for k, s, hi, lo in own.rates]
        log_normals += [(column[k], base + s, hi, lo) for k, s, hi, lo in own.log_normals]
        powers += [(column[k], base + s, power) for k, s, power in own.powers]
    return Norms(len(parts) * n_samples, len(parameters), linear, rates, log_normals, powers)


def _templates(parts: list[_Part], group: _Group, parameters: list[int]) -> AnyTemplates:
    column = {parameter: position for position, parameter in enumerate(parameters)}
    variables = sorted({(column[k], v.sharpness) for p in parts for k, _, v in p.effects.shapes})
    variable = {pair: position for position, pair in enumerate(variables)}
    nominal = np.zeros((group.n_bins, group.n_samples))
    shifts = np.zeros((*nominal.shape, 2, len(variables)))
    logarithmic, floor = np.zeros(nominal.shape, dtype=bool), np.full(nominal.shape, -np.inf)
    normalized = np.zeros((len(parts), group.n_samples), dtype=bool)
    membership = np.zeros((len(parts), group.n_bins))
    for position, (segment, samples, own, rows) in enumerate(parts):
        cut = slice(segment.bins.start, segment.bins.stop)
        membership[position, rows] = 1.0
        nominal[rows, : len(samples)] = np.array([sample.data[cut] for sample in samples]).T
        for s, morphing in own.morphings:
            logarithmic[rows, s], normalized[position, s] = (
                morphing.logarithmic,
                morphing.normalized,
            )
            floor[rows, s] = -np.inf if morphing.floor is None else morphing.floor
        if own.shapes:
            columns = [variable[column[k], v.sharpness] for k, _, v in own.shapes]
            carriers = [s for _, s, _ in own.shapes]
            both = np.array([v.hi_data[cut] + v.lo_data[cut] for _, _, v in own.shapes]).T
            ends, central = both.reshape(2, len(segment.bins), -1), nominal[rows, carriers]
            up, down = ends - central
            if (in_log := logarithmic[rows, carriers]).any():
                usable = (ends > 0) & (central > 0)
                ratios = np.divide(ends, central, np.ones(ends.shape), where=usable)
                up, down = np.where(in_log, np.log(ratios), (up, down))
            shifts[rows, carriers, 0, columns] = (up - down) / 2
            shifts[rows, carriers, 1, columns] = (up + down) / 2

    start, by_cell = (nominal * ~logarithmic).ravel(), shifts.reshape(nominal.size, 2, -1)
    linear = Templates(start, by_cell)
    if any(sharpness != 1 for _, sharpness in variables):
        multiples = np.zeros((len(variables), len(parameters)))
        for position, (parameter, sharpness) in enumerate(variables):
            multiples[position, parameter] = sharpness
        linear = SharpenedTemplates(start, by_cell, multiples)
    if not any(part.effects.morphings for part in parts):
        return linear
    return MorphedTemplates(
        linear,
        nominal.reshape(-1, 1),
        logarithmic.ravel(),
        floor.reshape(-1, 1),
        membership,
        normalized,
    )


def _local(parts: list[_Part], group: _Group) -> tuple[Indices, Mask, Floats]:
    """Each bin's own parameters, in its first layers: what they multiply, and what they add."""
    counts = np.zeros(group.n_bins, dtype=np.intp)
    placed = []
    for segment, _, own, rows in parts:
        for parameters, carriers in own.local.values():
            bins = np.flatnonzero(parameters[segment.bins] != ABSENT)
            at = rows.start + bins
            placed.append((at, counts[at], bins + segment.bins.start, parameters, carriers))
            counts[at] += 1
    local = np.zeros((group.n_bins, counts.max()), dtype=np.intp)
    carries = np.zeros((*local.shape, group.n_samples), dtype=bool)
    errors = np.zeros(carries.shape)
    for at, layers, bins, parameters, carriers in placed:
        local[at, layers] = parameters[bins]
        for sample, modifier in carriers:
            if type(modifier) is spec.BinError:
                errors[at, layers, sample] = np.take(modifier.data, bins)
            else:
                carries[at, layers, sample] = True
    return local, carries, errors
