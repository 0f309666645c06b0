"""A model's parameters: their names, ranges and constraints, by pyhf's rules."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Self

import numpy as np

from infer.errors import InputError, suggestion
from infer.model.arrays import Floats, Indices, Mask
from infer.workspace import spec

PER_BIN_TYPES = (spec.StatError, spec.ShapeSys, spec.ShapeFactor, spec.BinError)
ABSENT = -1


@dataclass(frozen=True)
class Parameters:
    """One entry per parameter in every array."""

    names: tuple[str, ...]
    modifiers: tuple[str, ...]
    """The modifier's name, which is the parameter's without its [bin]."""
    types: tuple[str, ...]
    per_bin: Mask
    init: Floats
    lower: Floats
    upper: Floats
    fixed: Mask
    aux: Floats
    """The auxiliary measurement; NaN without a constraint."""
    sigma: Floats
    """The width in Gaussian(aux | x, sigma); NaN for other constraints."""
    tau: Floats
    """The factor in Poisson(aux | tau x); NaN for other constraints."""

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def gaussian(self) -> Indices:
        return np.flatnonzero(~np.isnan(self.sigma))

    @cached_property
    def poisson(self) -> Indices:
        return np.flatnonzero(~np.isnan(self.tau))

    @cached_property
    def constrained(self) -> Mask:
        return ~np.isnan(self.aux)

    @property
    def floating(self) -> Mask:
        """Neither constrained nor fixed, so that only the bins determine them."""
        return ~self.constrained & ~self.fixed

    @cached_property
    def nominal(self) -> Floats:
        """Where each constraint peaks, or the starting value of a free or fixed parameter."""
        peak = np.where(np.isnan(self.tau), self.aux, self.aux / self.tau)
        return np.where(self.constrained & ~self.fixed, peak, self.init).clip(*self.box)

    @cached_property
    def width(self) -> Floats:
        """The pre-fit uncertainty; NaN without a constraint."""
        return np.where(np.isnan(self.tau), self.sigma, np.sqrt(np.maximum(self.aux, 1)) / self.tau)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """The bounds of a fit: both are the value itself for a fixed parameter."""
        return (
            np.where(self.fixed, self.init, self.lower),
            np.where(self.fixed, self.init, self.upper),
        )

    def matching(self, pattern: str) -> Indices:
        """The parameters that a name, a per-bin modifier's name or a glob stands for."""
        pairs = list(enumerate(zip(self.names, self.modifiers, strict=True)))
        # In a glob, [3] would be a character class, but users mean the bin.
        globs = (pattern.replace("[", "[[]"), pattern)
        found = [i for i, pair in pairs if pattern in pair]
        for glob in globs:
            found = found or [i for i, pair in pairs if any(fnmatchcase(n, glob) for n in pair)]
        if not found:
            near = suggestion(pattern, {*self.names, *self.modifiers})
            raise InputError(f"No parameter matches {pattern!r}.{near}")
        return np.array(found, dtype=np.intp)

    def index(self, name: str) -> int:
        """The one parameter that `name` stands for."""
        found = self.matching(name)
        if len(found) > 1:
            raise InputError(
                f"{name!r} stands for {len(found)} parameters ({self.listed(found)}). Name one."
            )
        return int(found[0])

    def listed(self, which: Iterable[int], most: int = 6) -> str:
        """Names for a message."""
        names = [self.names[i] for i in which]
        rest = f" and {len(names) - most} more" if len(names) > most else ""
        return ", ".join(names[:most]) + rest

    def changed(self, which: int | Indices | Mask, **values: float | Floats) -> Self:
        """A copy with new values in some fields, such as `changed(3, fixed=True, init=0.5)`."""
        columns = {field: getattr(self, field).copy() for field in values}
        for field, value in values.items():
            columns[field][which] = value
        return replace(self, **columns)


@dataclass
class _Component:
    init: float = 1.0
    lower: float = 0.0
    upper: float = 10.0
    fixed: bool = False
    aux: float = math.nan
    sigma: float = math.nan
    tau: float = math.nan


@dataclass(frozen=True)
class Layout:
    """Where each modifier's parameters lie in the parameter vector."""

    parameters: Parameters
    first: dict[str, int]
    """By modifier name."""
    by_bin: dict[tuple[str, str], Indices]
    """By per-bin modifier and channel: each bin's parameter, or ABSENT."""
    across_channels: frozenset[str]
    """Per-bin modifiers whose parameters act in several channels."""


_Carriers = list[tuple[spec.Sample, spec.Modifier]]


def lay_out(channels: list[spec.Channel], settings: list[spec.Setting]) -> Layout:
    """Find every parameter. Scalars come first, and each group is in the order of its names."""
    scalars: dict[str, spec.Modifier] = {}
    per_bin: dict[str, dict[str, _Carriers]] = {}
    for channel in channels:
        for sample in channel.samples:
            for modifier in sample.modifiers:
                if isinstance(modifier, PER_BIN_TYPES):
                    by_channel = per_bin.setdefault(modifier.name, {})
                    by_channel.setdefault(channel.name, []).append((sample, modifier))
                elif modifier.name not in scalars or type(modifier) is spec.NormSys:
                    scalars[modifier.name] = modifier

    components = {name: [_scalar(scalars[name])] for name in sorted(scalars)}
    types = {name: modifier.type for name, modifier in scalars.items()}
    types |= {name: "normfactor" for name, kind in types.items() if kind == "normpower"}
    offset: dict[tuple[str, str], int] = {}
    across_channels = set()
    for name in sorted(per_bin):
        components[name] = []
        for channel_name, carriers in sorted(per_bin[name].items()):
            modifier = carriers[0][1]
            types[name] = modifier.type
            if components[name] and isinstance(modifier, spec.ShapeFactor):
                across_channels.add(name)
                offset[name, channel_name] = 0
            else:
                offset[name, channel_name] = len(components[name])
                components[name] += _bins(carriers)
    # These have no placeholder in a bin without an uncertainty. Combine's are mostly such bins.
    sparse = {s.name for s in settings if s.constraint and types.get(s.name) == "shapesys"}
    sparse |= {name for name in per_bin if types[name] == "binerror"}
    kept = {name: [i for i, c in enumerate(components[name]) if not c.fixed] for name in sparse}
    for setting in settings:
        if setting.name in components:
            _apply(setting, components[setting.name])

    first: dict[str, int] = {}
    by_bin: dict[tuple[str, str], Indices] = {}
    names: list[str] = []
    for name, parts in components.items():
        first[name] = len(names)
        if name not in per_bin:
            names.append(name)
            continue
        present = kept.get(name, range(len(parts)))
        indices = np.full(len(parts), ABSENT)
        indices[present] = len(names) + np.arange(len(present))
        for channel_name, carriers in per_bin[name].items():
            by_bin[name, channel_name] = indices[offset[name, channel_name] :][
                : len(carriers[0][0].data)
            ]
        names += [f"{name}[{i}]" for i in present]
        components[name] = [parts[i] for i in present]
    modifiers = tuple(name for name, parts in components.items() for _ in parts)
    flat = [part for parts in components.values() for part in parts]
    parameters = Parameters(
        names=tuple(names),
        modifiers=modifiers,
        types=tuple(types[name] for name in modifiers),
        per_bin=np.array([name in per_bin for name in modifiers], dtype=bool),
        **{
            field: np.array([getattr(part, field) for part in flat], dtype=kind)
            for field, kind in _Component.__annotations__.items()
        },
    )
    return Layout(parameters, first, by_bin, frozenset(across_channels))


def _scalar(modifier: spec.Modifier) -> _Component:
    if isinstance(modifier, spec.NormSys | spec.HistoSys):
        return _Component(init=0.0, lower=-5.0, upper=5.0, aux=0.0, sigma=1.0)
    return _Component()


def _bins(carriers: _Carriers) -> list[_Component]:
    """One channel's parameters for a per-bin modifier, from the samples that carry it."""
    sample, modifier = carriers[0]
    if isinstance(modifier, spec.ShapeSys):
        pairs = zip(sample.data, modifier.data, strict=True)
        counts = [(y / error) ** 2 if y > 0 and error > 0 else 0.0 for y, error in pairs]
        return [_Component(lower=1e-10, fixed=not n, aux=n or 1.0, tau=n or 1.0) for n in counts]
    if isinstance(modifier, spec.StatError):
        totals = map(sum, zip(*(s.data for s, _ in carriers), strict=True))
        errors = zip(*(m.data for _, m in carriers if isinstance(m, spec.StatError)), strict=True)
        widths = [
            math.hypot(*error) / abs(total) if total else 0.0
            for total, error in zip(totals, errors, strict=True)
        ]
        return [_Component(lower=1e-10, fixed=not w, aux=1.0, sigma=w or 1.0) for w in widths]
    if isinstance(modifier, spec.BinError):
        errors = zip(*(m.data for _, m in carriers if isinstance(m, spec.BinError)), strict=True)
        return [_Component(0.0, -7.0, 7.0, not any(error), 0.0, 1.0) for error in errors]
    return [_Component() for _ in sample.data]


def _constrain(part: _Component, constraint: str) -> None:
    """Change the kind of a constraint, keeping its width."""
    count = part.tau if math.isnan(part.sigma) else part.sigma**-2
    if constraint == "none":
        part.aux = part.sigma = part.tau = math.nan
    elif constraint == "poisson":
        part.aux, part.sigma, part.tau = count, math.nan, count
    elif math.isnan(part.sigma):
        part.aux, part.sigma, part.tau = 1.0, count**-0.5, math.nan


def _apply(setting: spec.Setting, parts: list[_Component]) -> None:
    if setting.constraint is not None:
        for part in parts:
            _constrain(part, setting.constraint)
    overrides: dict[str, Sequence[float] | None] = {
        "init": setting.inits,
        "lower": [low for low, _ in setting.bounds or ()],
        "upper": [high for _, high in setting.bounds or ()],
        "aux": setting.auxdata,
        "sigma": setting.sigmas,
        "tau": setting.factors,
        "fixed": None if setting.fixed is None else [setting.fixed] * len(parts),
    }
    for field, values in overrides.items():
        if values:
            for part, value in zip(parts, values, strict=True):
                setattr(part, field, value)
    for index in setting.fixed_bins or ():
        parts[index].fixed = True
    for part in parts:
        if part.lower <= -spec.UNBOUNDED:
            part.lower = -math.inf
        if part.upper >= spec.UNBOUNDED:
            part.upper = math.inf
        if not part.fixed:
            part.init = min(max(part.init, part.lower), part.upper)
