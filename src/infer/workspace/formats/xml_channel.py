"""The channel files of HistFactory XML."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from infer.workspace import spec
from infer.workspace.formats.files import Array, Files, Histogram
from infer.workspace.formats.roofit import (
    ALPHA,
    DEFAULT_ALPHA,
    LUMI,
    Constraint,
    Gammas,
    Process,
    Region,
    Variable,
    gamma_names,
    stat_widths,
)
from infer.workspace.formats.xml_tree import Element

INVERSE_LUMI = "inverse_Lumi"
"""The Function 1/Lumi: the one way to free a sample of the luminosity in current ROOT."""
DEFAULT_THRESHOLD = 0.05

HISTOGRAM = "InputFile HistoPath HistoName"
GRAMMAR = {
    "Channel": (f"Name {HISTOGRAM}", "Data StatErrorConfig Sample"),
    "Data": (f"Name {HISTOGRAM}", ""),
    "StatErrorConfig": ("RelErrorThreshold ConstraintType", ""),
    "Sample": (
        f"Name NormalizeByTheory {HISTOGRAM}",
        "StatError HistoSys OverallSys ShapeSys NormFactor ShapeFactor",
    ),
    "StatError": (f"Activate {HISTOGRAM}", ""),
    "HistoSys": (
        "Name InputFile HistoFileHigh HistoPathHigh HistoNameHigh "
        "HistoFileLow HistoPathLow HistoNameLow",
        "",
    ),
    "OverallSys": ("Name High Low", ""),
    "ShapeSys": (f"Name ConstraintType {HISTOGRAM}", ""),
    "NormFactor": ("Name Val High Low Const", ""),
    "ShapeFactor": (f"Name Const {HISTOGRAM}", ""),
}
CONSTRAINTS: dict[str, Constraint] = {
    "Gaussian": "gaussian",
    "Gauss": "gaussian",
    "Poisson": "poisson",
    "Pois": "poisson",
}


class Location(NamedTuple):
    """Where histograms are, which an element hands down to those inside it."""

    file: str = ""
    path: str = ""

    def within(self, element: Element) -> Location:
        return Location(element.get("InputFile", self.file), element.get("HistoPath", self.path))


@dataclass
class Channels:
    """Reads channels, and gathers what they declare for the measurements."""

    files: Files
    hides: Callable[[str], bool]
    cancels_lumi: bool
    variables: dict[str, Variable] = field(default_factory=dict)
    """As first declared, which is the declaration that ROOT keeps."""
    data_driven: list[str] = field(default_factory=list)
    """Samples that scale with Lumi although they are not normalised by theory."""
    ignored_const: set[str] = field(default_factory=set)
    _gammas: dict[str, Gammas] = field(default_factory=dict)
    _shape: tuple[int, ...] | None = None

    def read(self, channel: Element) -> Region:
        if channel.tag != "Channel":
            channel.refuse(f"an <Input> file must hold a <Channel>, not a <{channel.tag}>.")
        channel.check(GRAMMAR)
        name, location = channel.get("Name"), Location().within(channel)
        samples = channel.all("Sample")
        if not samples:
            channel.refuse(f"channel {name!r} has no <Sample>.")
        self._shape = None
        first = self._histogram(samples[0], location)
        self._shape = first.shape
        processes = [self._process(sample, location) for sample in samples]
        data = None
        for index, element in enumerate(channel.all("Data")):
            if index:
                self.files.warnings.append(f"{element.place}: only a channel's first data is used.")
            elif element.get("HistoName", "") and not self.hides(name):
                data = self._histogram(element, location).contents.tolist()
        stat = self._stat_error(channel, processes, first.shape)
        return Region(name, processes, data, stat, first.edges, first.axis_label)

    def _histogram(self, element: Element, location: Location, side: str = "") -> Histogram:
        file, path = location.within(element)
        if side:
            file, path = (
                element.get(f"HistoFile{side}", file),
                element.get(f"HistoPath{side}", path),
            )
        name = element.get(f"HistoName{side}")
        if not file:
            element.refuse(f"<{element.tag}> needs the attribute InputFile.")
        histogram = self.files.histogram(file, f"{path}/{name}", element.place)
        if self._shape not in (None, histogram.shape):
            sizes = ["x".join(map(str, shape or ())) for shape in (histogram.shape, self._shape)]
            element.refuse(f"{name!r} has {sizes[0]} bins, but the channel has {sizes[1]}.")
        return histogram

    def _process(self, sample: Element, location: Location) -> Process:
        nominal = self._histogram(sample, location)
        location = location.within(sample)
        process = Process(sample.get("Name"), nominal.contents)
        scales_with_lumi = True
        for element in sample.children:
            if element.tag == "StatError":
                process.errors = self._errors(element, location, nominal)
            elif element.tag in ("ShapeSys", "ShapeFactor"):
                process.gammas.append(self._per_bin(element, location, nominal.shape))
            elif element.tag != "NormFactor":
                process.scalars.append(self._systematic(element, location))
            elif self.cancels_lumi and element.get("Name") == INVERSE_LUMI:
                scales_with_lumi = False
            else:
                process.scalars.append(self._norm_factor(element))
        if scales_with_lumi:
            process.scalars.append(spec.NormFactor(LUMI, None))
            if not sample.flag("NormalizeByTheory", True):
                self.data_driven.append(process.name)
        return process

    def _errors(self, element: Element, location: Location, nominal: Histogram) -> Array | None:
        if not element.flag("Activate", False):
            return None
        if not element.get("HistoName", ""):
            return nominal.errors
        # Here alone an empty attribute means the default.
        element.attributes = {name: value for name, value in element.attributes.items() if value}
        return np.abs(self._histogram(element, location).contents * nominal.contents)

    def _systematic(self, element: Element, location: Location) -> spec.NormSys | spec.HistoSys:
        name = ALPHA + element.get("Name")
        self.variables.setdefault(name, DEFAULT_ALPHA)
        if element.tag == "OverallSys":
            return spec.NormSys(
                name, spec.RateVariation(element.number("High"), element.number("Low"))
            )
        high, low = (self._histogram(element, location, side) for side in ("High", "Low"))
        return spec.HistoSys(
            name, spec.ShapeVariation(high.contents.tolist(), low.contents.tolist())
        )

    def _norm_factor(self, element: Element) -> spec.NormFactor:
        name = element.get("Name")
        value = element.number("Val", 1.0)
        low = max(element.number("Low"), -spec.UNBOUNDED)
        high = min(element.number("High"), spec.UNBOUNDED)
        if not (low <= value <= high and low < high):
            element.refuse(f"NormFactor {name!r} needs Low < High, with Val between them.")
        if element.flag("Const", False):
            self.ignored_const.add(name)
        self.variables.setdefault(name, Variable(value, low, high))
        return spec.NormFactor(name, None)

    def _per_bin(self, element: Element, location: Location, shape: tuple[int, ...]) -> Gammas:
        """Every use of a name shares its variables and the constraint first given."""
        name = element.get("Name")
        variables = gamma_names(name, shape)
        constraint = _constraint(element, "Gaussian") if element.tag == "ShapeSys" else "none"
        known = self._gammas.get(name)
        if known is not None:
            if known.variables != variables or known.constraint != constraint:
                element.refuse(
                    f"{name!r} was used before with other bins or another constraint, and "
                    "sharing part of a per-bin modifier cannot be represented."
                )
            return known
        if constraint == "none":
            gammas = Gammas(name, variables, "none", np.zeros(len(variables)))
            starts = np.ones(len(variables))
            if element.get("HistoName", ""):
                starts = self._histogram(element, location).contents
            constant = element.flag("Const", False)
            for (variable, state), start in zip(gammas.defaults().items(), starts, strict=True):
                value = min(max(float(start), state.low), state.high)
                self.variables[variable] = state._replace(value=value, constant=constant)
        else:
            widths = np.maximum(self._histogram(element, location).contents, 0.0)
            gammas = Gammas(name, variables, constraint, widths)
            self.variables |= gammas.defaults()
        self._gammas[name] = gammas
        return gammas

    def _stat_error(
        self, channel: Element, processes: list[Process], shape: tuple[int, ...]
    ) -> Gammas | None:
        carried = np.array([(p.nominal, p.errors) for p in processes if p.errors is not None])
        if not carried.size:
            return None
        config = (channel.all("StatErrorConfig") or [Element("", {}, "")])[-1]
        name = channel.get("Name")
        gammas = Gammas(
            f"staterror_{name}",
            gamma_names(f"stat_{name}", shape),
            _constraint(config, "Poisson"),
            stat_widths(carried[:, 0].sum(axis=0), (carried[:, 1] ** 2).sum(axis=0)),
        )
        self.variables |= gammas.defaults(config.number("RelErrorThreshold", DEFAULT_THRESHOLD))
        return gammas


def _constraint(element: Element, default: str) -> Constraint:
    kind = element.get("ConstraintType", default)
    if kind not in CONSTRAINTS:
        element.refuse(f"ConstraintType must be Gaussian or Poisson, not {kind!r}.")
    return CONSTRAINTS[kind]
