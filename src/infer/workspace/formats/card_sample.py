"""One column of a datacard as a sample."""

import math
from dataclasses import dataclass, field

import numpy as np

from infer.workspace import spec
from infer.workspace.formats.card import FROM_HISTOGRAM, SHAPE, Column, Effect, Entry, Nuisance
from infer.workspace.formats.card_mcstats import AutoMcStats
from infer.workspace.formats.card_shapes import Shapes
from infer.workspace.formats.files import Array

FLOOR = 1e-9
"""Of a bin: in events with autoMCStats, else as a fraction of the rate."""
NEGLIGIBLE_NORM = 1e-3


@dataclass
class SampleBuilder:
    column: Column
    shapes: Shapes
    auto: AutoMcStats | None
    factors: dict[str, int]
    """The power of each free factor."""
    contents: Array = field(init=False)
    scale: float = 1.0
    """From the contents to the sample's yields."""
    _has_gamma: bool = False
    _log_normals: dict[str, tuple[float, float]] = field(default_factory=dict)
    _variations: dict[str, tuple[float, Array, Array]] = field(default_factory=dict)
    _logarithmic: bool | None = None

    def __post_init__(self) -> None:
        channel, process, _, rate = self.column
        rates = self.shapes.card.header["rate"]
        self.histogram = self.shapes.nominal(channel, process)
        if self.histogram is None:
            if rate == FROM_HISTOGRAM:
                rates.refuse(f"the rate of {self} is -1, but it has no histogram.")
            self.contents, self.scale = np.ones(1), rate
            return
        self.contents = self.histogram.contents
        integral = float(self.contents.sum())
        if integral == 0:
            rates.refuse(f"the histogram of {self} is empty. Set its rate to 0.")
        if rate not in (0, FROM_HISTOGRAM) and abs(integral - rate) > 0.01 * max(1.0, abs(rate)):
            rates.refuse(f"the rate of {self} is {rate:g}, but its histogram has {integral:g}.")
        if self.auto is None and rate != FROM_HISTOGRAM and rate != 0:
            self.scale = rate / integral

    def __str__(self) -> str:
        return f"{self.column.process!r} in channel {self.column.channel!r}"

    def add(self, nuisance: Nuisance, entry: Entry) -> None:
        shape = SHAPE.fullmatch(nuisance.kind)
        if nuisance.kind == "gmN":
            assert isinstance(entry.effect, float)
            self._add_gamma(nuisance, entry.effect)
        elif shape is None or (
            shape["optional"] and not self.shapes.has_variation(*self.column[:2], entry.template)
        ):
            self._add_log_normal(nuisance.name, entry.effect)
        elif self.histogram is None:
            self.shapes.files.warnings.append(
                f"{nuisance.line.place}: {self} has no histogram, so the shape nuisance "
                f"{nuisance.name!r} does not act on it, as in Combine."
            )
        else:
            self._add_shape(nuisance, entry, logarithmic=bool(shape["log"]))

    def _add_log_normal(self, name: str, effect: Effect) -> None:
        down, up = effect if isinstance(effect, tuple) else (1 / effect, effect)
        # The logarithm is linear in the logarithms of the ends, so factors of one name merge.
        earlier_down, earlier_up = self._log_normals.get(name, (1.0, 1.0))
        self._log_normals[name] = down * earlier_down, up * earlier_up

    def _add_gamma(self, nuisance: Nuisance, weight: float) -> None:
        if self._has_gamma:
            nuisance.line.refuse(f"{self} already has a gmN nuisance.")
        self._has_gamma = True
        integral = float(self.contents.sum())
        rate = integral if self.column.rate == FROM_HISTOGRAM else self.column.rate
        if abs(weight * nuisance.count - rate) > max(0.05 * max(rate, 1.0), weight):
            nuisance.line.refuse(
                f"{nuisance.count:g} events of weight {weight:g} do not give the rate of "
                f"{self}, which is {rate:g}."
            )
        self.factors[nuisance.name] = 1
        self.scale = 1 / max(nuisance.count, 1.0) if self.auto else weight / integral

    def _add_shape(self, nuisance: Nuisance, entry: Entry, *, logarithmic: bool) -> None:
        line, strength = nuisance.line, entry.effect
        if isinstance(strength, tuple):
            line.refuse(f"{self} has templates for {nuisance.name!r}, so it needs a single number.")
        if self._logarithmic not in (None, logarithmic):
            line.refuse(f"{self} cannot have both shape and shapeN nuisances.")
        if nuisance.name in self._variations:
            line.refuse(f"{nuisance.name!r} already varies the shape of {self}.")
        self._logarithmic = logarithmic
        ends, ratios = [], []
        for side in "Down", "Up":
            varied = self.shapes.variation(*self.column[:2], entry.template + side).contents
            if len(varied) != len(self.contents):
                line.refuse(f"the {side} template of {self} has another number of bins.")
            ratio = 1.0
            if self.auto is None or self.auto.separates_norm:
                ratio = float(varied.sum() / self.contents.sum())
                if varied.sum() <= 0 or ratio <= 0:
                    line.refuse(f"the templates of {self} need positive integrals ({side}).")
            ends.append(varied / ratio)
            ratios.append(ratio)
        self._variations[nuisance.name] = strength, ends[0], ends[1]
        if max(abs(ratio - 1) for ratio in ratios) >= NEGLIGIBLE_NORM:
            if max(abs(math.log(ratio)) for ratio in ratios) * strength > 200:
                line.refuse(f"{strength:g} is too large a scale for the templates of {self}.")
            self._add_log_normal(nuisance.name, (ratios[0] ** strength, ratios[1] ** strength))

    @property
    def floor(self) -> float:
        """In the histogram's units."""
        return FLOOR if self.auto else FLOOR * float(self.contents.sum())

    def floored(self) -> Array:
        """The histogram as Combine evaluates it at the nominal values."""
        if self.auto:
            return np.maximum(self.contents, FLOOR)
        total = self.contents.sum()
        fractions = np.maximum(self.contents / total, FLOOR)
        contents: Array = fractions * (total / fractions.sum())
        return contents

    def sample(self, bin_modifiers: list[spec.Modifier]) -> spec.Sample:
        modifiers: list[spec.Modifier] = [
            spec.NormFactor(name, None) if power == 1 else spec.NormPower(name, power)
            for name, power in self.factors.items()
        ]
        modifiers += [
            spec.NormSys(name, spec.RateVariation(up, down, "lnN"))
            for name, (down, up) in self._log_normals.items()
            if (down, up) != (1, 1)
        ]
        linear = self._variations and not self._logarithmic
        nominal = self.contents if linear else self.floored()
        # Combine joins the two sides where |strength x parameter| is below the smallest strength.
        joint = min([1.0, *(strength for strength, _, _ in self._variations.values())])
        for name, (strength, down, up) in self._variations.items():
            high, low = (self._moved(nominal, end, strength) * self.scale for end in (up, down))
            variation = spec.ShapeVariation(high.tolist(), low.tolist(), strength / joint)
            modifiers.append(spec.HistoSys(name, variation))
        morphing = None
        if linear:
            morphing = spec.Morphing(floor=abs(self.floor * self.scale), normalized=not self.auto)
        elif self._variations:
            morphing = spec.Morphing(logarithmic=True, normalized=True)
        yields = (nominal * self.scale).tolist()
        return spec.Sample(self.column.process, yields, modifiers + bin_modifiers, morphing)

    def _moved(self, nominal: Array, end: Array, strength: float) -> Array:
        """The template where the parameter is 1."""
        if not self._logarithmic:
            return nominal + strength * (end - nominal)
        usable = (end > 0) & (self.contents > 0)
        moved: Array = (
            nominal * np.divide(end, nominal, np.ones_like(end), where=usable) ** strength
        )
        return moved
