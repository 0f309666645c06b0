"""Writing HistFactory XML, with its histograms in a ROOT file."""

import io
import math
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from infer.files import safe_name
from infer.workspace import spec
from infer.workspace.faults import some
from infer.workspace.formats import Exported
from infer.workspace.formats.files import Array
from infer.workspace.formats.roofit import (
    ALPHA,
    DEFAULT_ALPHA,
    LUMI,
    Process,
    Region,
    Setup,
    Variable,
)
from infer.workspace.formats.to_roofit import Translation
from infer.workspace.formats.xml_channel import INVERSE_LUMI
from infer.workspace.formats.xml_read import UNIFORM_SIGMA

IDLE_LUMI = Variable(1.0, 0.0, 10.0, True)


def write_xml(workspace: spec.Workspace, path: Path) -> Exported:
    """Paths in the files are relative to the folder of the top one, where ROOT must run."""
    translation = Translation(workspace, "HistFactory XML", r"[\s,\x00-\x1f]")
    model = translation.model
    stem = path.name.removesuffix(".gz").removesuffix(".xml")
    folder = f"{stem}_files"
    lumis = [setup.variables.get(LUMI, IDLE_LUMI) for setup in model.setups]
    lumi_acts = not all(lumi.constant and lumi.value == 1 for lumi in lumis)
    writer = _ChannelWriter(f"{folder}/histograms.root", model.setups[0], lumi_acts)
    channels = {
        f"{folder}/{index}_{safe_name(region.name)}.xml": writer.channel(region)
        for index, region in enumerate(model.regions)
    }

    top = Element("Combination", OutputFilePrefix=f"{folder}/{stem}")
    if writer.cancels_lumi:
        SubElement(
            top, "Function", Name=INVERSE_LUMI, Expression=f"1/{LUMI}", Dependents=_lumi(lumis)
        )
    for name in channels:
        SubElement(top, "Input").text = name
    top.extend([_measurement(setup, writer, translation) for setup in model.setups])
    files = {path.parent / name: _document(element) for name, element in channels.items()}
    files[path.parent / writer.file] = writer.root_file()
    files[path] = _document(top)
    return Exported(files, list(dict.fromkeys(translation.warnings)))


def _lumi(lumis: list[Variable]) -> str:
    return f"{LUMI}[{lumis[0].value!r},0,{10 * max(lumi.value for lumi in lumis)!r}]"


def _document(element: Element) -> bytes:
    ElementTree.indent(element)
    return bytes(ElementTree.tostring(element, encoding="utf-8", xml_declaration=True)) + b"\n"


class _ChannelWriter:
    def __init__(self, file: str, first: Setup, lumi_acts: bool) -> None:
        self.file, self._first, self._lumi_acts = file, first, lumi_acts
        self.cancels_lumi = False
        self.declared: dict[str, Variable] = {}
        """The state that ROOT gives each variable before a measurement's settings."""
        self._histograms: dict[str, Any] = {}

    def channel(self, region: Region) -> Element:
        channel = Element("Channel", Name=region.name, InputFile=self.file)
        if region.data is not None:
            SubElement(channel, "Data", HistoName=self._store(region, "data", region.data))
        if region.stat is not None:
            kind = region.stat.constraint.title()
            SubElement(channel, "StatErrorConfig", RelErrorThreshold="0", ConstraintType=kind)
            self.declared |= region.stat.defaults()
        channel.extend([self._sample(region, process) for process in region.processes])
        return channel

    def _sample(self, region: Region, process: Process) -> Element:
        has_lumi = any(scalar.name == LUMI for scalar in process.scalars)
        nominal = self._store(region, process.name, process.nominal, process.errors)
        sample = Element(
            "Sample", Name=process.name, HistoName=nominal, NormalizeByTheory=str(has_lumi)
        )
        if self._lumi_acts and not has_lumi:
            self.cancels_lumi = True
            SubElement(sample, "NormFactor", Name=INVERSE_LUMI, Val="1", Low="0", High="10")
        if process.errors is not None:
            SubElement(sample, "StatError", Activate="True")
        for scalar in process.scalars:
            name = scalar.name.removeprefix(ALPHA)
            if isinstance(scalar, spec.NormSys):
                high, low = _numbers(scalar.data.hi, scalar.data.lo)
                SubElement(sample, "OverallSys", Name=name, High=high, Low=low)
            elif isinstance(scalar, spec.HistoSys):
                high = self._store(region, f"{process.name}_{name}_high", scalar.data.hi_data)
                low = self._store(region, f"{process.name}_{name}_low", scalar.data.lo_data)
                SubElement(sample, "HistoSys", Name=name, HistoNameHigh=high, HistoNameLow=low)
            elif scalar.name != LUMI:
                state = self._first.variables[scalar.name]._replace(constant=False)
                if state.low == state.high:
                    state = state._replace(high=state.high + 1)
                self.declared[scalar.name] = state
                value, low, high = _numbers(*state[:3])
                SubElement(sample, "NormFactor", Name=scalar.name, Val=value, Low=low, High=high)
            if not isinstance(scalar, spec.NormFactor):
                self.declared[scalar.name] = DEFAULT_ALPHA
        for gammas in process.gammas:
            self.declared |= gammas.defaults()
            if gammas.constraint == "none":
                SubElement(sample, "ShapeFactor", Name=gammas.name)
            else:
                widths = self._store(region, f"{process.name}_{gammas.name}", gammas.widths)
                kind = gammas.constraint.title()
                SubElement(
                    sample, "ShapeSys", Name=gammas.name, HistoName=widths, ConstraintType=kind
                )
        return sample

    def _store(
        self, region: Region, what: str, contents: Array | list[float], errors: Array | None = None
    ) -> str:
        from uproot.writing.identify import to_TAxis, to_TH1x

        name = "".join(c if c.isascii() and c.isalnum() else "_" for c in f"{region.name}_{what}")
        while name in self._histograms:
            name += "_"
        padded = np.zeros((2, len(contents) + 2))
        padded[0, 1:-1] = contents
        padded[1, 1:-1] = 0.0 if errors is None else errors**2
        edges = np.array(region.edges or range(len(contents) + 1), dtype=float)
        label = region.axis_label or ""
        axis = to_TAxis("xaxis", label, len(contents), edges[0], edges[-1], edges)
        total, squares = padded.sum(axis=1)
        self._histograms[name] = to_TH1x(
            None, "", padded[0], total, total, squares, 0.0, 0.0, padded[1], axis
        )
        return name

    def root_file(self) -> bytes:
        import uproot

        stream = _Unclosed()
        with uproot.recreate(stream) as file:
            file.update(self._histograms)
        return stream.getvalue()


class _Unclosed(io.BytesIO):
    def close(self) -> None:
        """uproot closes what it writes to, which would discard the bytes."""


def _numbers(*values: float) -> list[str]:
    return [repr(float(value)) for value in values]


def _measurement(setup: Setup, writer: _ChannelWriter, translation: Translation) -> Element:
    lumi, error = setup.gaussians.get(LUMI, (1.0, 0.0))
    if lumi <= 0 or (not error and not setup.variables.get(LUMI, IDLE_LUMI).constant):
        translation.refuse("a luminosity that is not constrained to a positive value")
    nominal, relative = _numbers(lumi, error / lumi)
    measurement = Element(
        "Measurement", Name=setup.name, Lumi=nominal, LumiRelErr=relative, ExportOnly="True"
    )
    if setup.poi:
        SubElement(measurement, "POI").text = setup.poi

    declared = writer.declared | {LUMI: Variable(lumi, 0.0, 10 * lumi)}
    # pyhf knows no Function, and reads a constant of 1 in its place.
    settings: dict[tuple[float | None, bool], list[str]] = defaultdict(list)
    settings[None, True] += [INVERSE_LUMI] * writer.cancels_lumi
    other_bounds = []
    for name, state in setup.variables.items():
        default = declared[name]
        if state.constant and not default.low <= state.value <= default.high:
            translation.refuse(f"{name!r} at {state.value:g}, which is outside ROOT's range for it")
        value = None if state.value == default.value else state.value
        settings[value, state.constant and not default.constant].append(name)
        if name == LUMI:
            kept = min(lumi - state.low, state.high - lumi) > 4.99 * error
        else:
            kept = np.allclose(state[1:3], default[1:3], atol=1e-9)
        if not (kept or state.constant):
            other_bounds.append(name)
    uniform = []
    for name, (mean, sigma) in setup.gaussians.items():
        if name == LUMI:
            continue
        if declared[name] is not DEFAULT_ALPHA or sigma not in (1, UNIFORM_SIGMA) or abs(mean) > 10:
            translation.refuse(f"the Gaussian constraint {mean:g} ± {sigma:g} on {name!r}")
        settings[mean or None, False].append(f"nom_{name}")
        uniform += [name.removeprefix(ALPHA)] * math.isclose(sigma, UNIFORM_SIGMA)

    for (value, constant), names in settings.items():
        attributes = {} if value is None else {"Val": _numbers(value)[0]}
        attributes |= {"Const": "True"} if constant else {}
        if attributes and names:
            SubElement(measurement, "ParamSetting", attributes).text = " ".join(names)
    if uniform:
        term = SubElement(measurement, "ConstraintTerm", Type="Uniform", RelativeUncertainty="1")
        term.text = " ".join(uniform)
    if other_bounds:
        translation.warnings.append(
            f"HistFactory XML cannot hold the bounds of {some(other_bounds)}, which get ROOT's."
        )
    return measurement
