"""From a workspace to ROOT's form of a model, refusing whatever would change the likelihood."""

import re
from collections import defaultdict
from typing import NoReturn

import numpy as np
from msgspec.structs import replace

from infer.errors import InputError
from infer.workspace import spec
from infer.workspace.faults import some
from infer.workspace.formats.extensions import ZERO_FLOOR, sample_extensions
from infer.workspace.formats.files import Array
from infer.workspace.formats.floors import OFFSET_SUFFIX, depth, split
from infer.workspace.formats.roofit import (
    ALPHA,
    DEFAULT_ALPHA,
    LUMI,
    UNIT_GAUSSIAN,
    Constraint,
    Gammas,
    Gaussian,
    Process,
    Region,
    RooModel,
    Setup,
    Variable,
    gamma_names,
    stat_widths,
)

LARGEST_OFFSET = 1e12
DEFAULT_FACTOR = Variable(1.0, 0.0, 10.0)
OWN_CONSTRAINTS: dict[str, Constraint] = {
    "staterror": "gaussian",
    "shapesys": "poisson",
    "shapefactor": "none",
}

PerBin = spec.StatError | spec.ShapeSys | spec.ShapeFactor
Carriers = list[tuple[Process, PerBin]]


class Translation:
    """`model` is the workspace as ROOT would hold it, and `warnings` says what that leaves out."""

    def __init__(self, workspace: spec.Workspace, target: str, forbidden: str) -> None:
        """`forbidden` matches the characters that the target does not take in a name."""
        self.target, self._forbidden = target, re.compile(forbidden)
        self.warnings: list[str] = []
        self._names: dict[str, dict[str, str]] = defaultdict(dict)
        self._taken: dict[str, set[str]] = defaultdict(set, variable={LUMI})
        self._renamed: dict[str, None] = {}
        self._variables: dict[str, str] = {}
        self._shared: dict[str, Gammas] = {}
        self._first_bin: dict[str, int] = defaultdict(int)
        self._split: list[str] = []
        self._settings = [
            {setting.name: setting for setting in measurement.config.parameters}
            for measurement in workspace.measurements
        ]
        self._setups = [Setup(m.name, m.config.poi, {}, {}) for m in workspace.measurements]
        observed = {entry.name: entry.data for entry in workspace.observations}
        # pyhf counts the bins of a staterror that several channels name in this order.
        ordered = sorted(workspace.channels, key=lambda channel: channel.name)
        regions = {c.name: self._region(c, observed.get(c.name)) for c in ordered}
        for setup in self._setups:
            setup.poi = self._variables.get(setup.poi, setup.poi)
        self.model = RooModel([regions[c.name] for c in workspace.channels], self._setups)
        if self._renamed:
            self.warnings.append(f"Renamed for ROOT: {some(self._renamed)}.")
        if workspace.groups:
            self.warnings.append(f"{target} has no groups: {some(workspace.groups)} are left out.")
        if self._split:
            self.warnings.append(
                "ROOT holds a varied template at 0 where pyhf lets it go negative. To keep the "
                f"likelihood, {some(self._split, 3)} are each written as a raised sample and a "
                f"negative one named *{OFFSET_SUFFIX}, which infer joins again when it reads them."
            )

    def refuse(self, feature: object) -> NoReturn:
        raise InputError(
            f"{self.target} cannot hold {feature}, so the likelihood would change. "
            "JSON or YAML can hold it."
        )

    def _name(self, scope: str, name: str, prefix: str = "", *, fresh: bool = False) -> str:
        """A name that ROOT takes, and that is unique in its scope."""
        names, taken = self._names[scope], self._taken[scope]
        if fresh or prefix + name not in names:
            new = prefix + self._forbidden.sub("_", name)
            new = new if new[:1].isalpha() or scope.startswith("sample") else f"n{new}"
            while new in taken:
                new += "_"
            taken.add(new)
            names[prefix + name] = new
            if new != prefix + name:
                self._renamed[f"{name} to {new.removeprefix(prefix)}"] = None
        return names[prefix + name]

    def _region(self, channel: spec.Channel, data: list[float] | None) -> Region:
        name = self._name("channel", channel.name)
        region = Region(name, [], data, None, channel.edges, channel.axis_label)
        per_bin: dict[str, Carriers] = defaultdict(list)
        for sample in channel.samples:
            self._check_sample(sample, channel.name)
            process = Process(self._name(f"sample {name}", sample.name), np.array(sample.data))
            region.processes.append(process)
            for modifier in sample.modifiers:
                if isinstance(modifier, PerBin):
                    per_bin[modifier.name].append((process, modifier))
                elif isinstance(modifier, spec.NormSys | spec.HistoSys):
                    process.scalars.append(replace(modifier, name=self._scalar(modifier)))
                else:
                    process.scalars.append(spec.NormFactor(self._scalar(modifier), None))
        for carriers in per_bin.values():
            self._add_gammas(region, carriers)
        region.processes = [
            part
            for sample, process in zip(channel.samples, region.processes, strict=True)
            for part in ([process] if sample.morphing else self._clear_of_floor(process, name))
        ]
        return region

    def _check_sample(self, sample: spec.Sample, channel: str) -> None:
        varies = any(isinstance(modifier, spec.HistoSys) for modifier in sample.modifiers)
        if sample.morphing == ZERO_FLOOR and (varies or min(sample.data) >= 0):
            sample = replace(sample, morphing=None)
        for extension in sample_extensions(sample, channel):
            self.refuse(extension)

    def _clear_of_floor(self, process: Process, region: str) -> list[Process]:
        below = depth(process, self._setups)
        if not below.any():
            return [process]
        if below.max() >= LARGEST_OFFSET:
            self.refuse(f"a template that can go negative without limit ({region}/{process.name})")
        self._split.append(f"{region}/{process.name}")
        name = self._name(f"sample {region}", process.name + OFFSET_SUFFIX, fresh=True)
        # A power of two keeps round numbers exact.
        return split(process, np.ldexp(2.0 * (below > 0), np.frexp(below)[1]), name)

    def _scalar(self, modifier: spec.Modifier) -> str:
        name = modifier.name
        if name in self._variables:
            return self._variables[name]
        systematic = isinstance(modifier, spec.NormSys | spec.HistoSys)
        is_lumi = isinstance(modifier, spec.Lumi)
        variable = LUMI if is_lumi else self._name("variable", name, ALPHA * systematic)
        self._variables[name] = variable
        for settings, setup in zip(self._settings, self._setups, strict=True):
            setting = settings.get(name, spec.Setting(name))
            default = DEFAULT_ALPHA if systematic else DEFAULT_FACTOR
            setup.variables[variable] = _state(setting, 0, default)
            constraint = setting.constraint or ("gaussian" if systematic or is_lumi else "none")
            if constraint == "poisson" or (systematic and constraint == "none"):
                self.refuse(f"the constraint {constraint!r} on {name!r}")
            if constraint == "gaussian":
                mean, sigma = UNIT_GAUSSIAN
                setup.gaussians[variable] = Gaussian(
                    (setting.auxdata or [mean])[0], (setting.sigmas or [sigma])[0]
                )
        return variable

    def _add_gammas(self, region: Region, carriers: Carriers) -> None:
        modifier = carriers[0][1]
        gammas = self._shared.get(modifier.name) or self._new_gammas(region, carriers)
        if isinstance(modifier, spec.ShapeFactor):
            self._shared[modifier.name] = gammas
        for process, own in carriers:
            if gammas is region.stat:
                process.errors = np.array(own.data) * (gammas.widths > 0)
            else:
                process.gammas.append(gammas)

    def _new_gammas(self, region: Region, carriers: Carriers) -> Gammas:
        modifier, n_bins = carriers[0][1], len(carriers[0][0].nominal)
        name, start = modifier.name, self._first_bin[modifier.name]
        self._first_bin[name] += n_bins
        total = np.sum([process.nominal for process, _ in carriers], axis=0)
        variance = np.sum([np.square(m.data or [0.0] * n_bins) for _, m in carriers], axis=0)
        is_stat = isinstance(modifier, spec.StatError)
        own = stat_widths(np.abs(total) if is_stat else total, variance)
        settings = [known.get(name, spec.Setting(name)) for known in self._settings]
        constraints = [self._constraint(s, modifier, own, total, start) for s in settings]
        constraint, widths = constraints[0]
        if any(kind != constraint or (other != widths).any() for kind, other in constraints):
            self.refuse(f"a constraint on {name!r} that differs between measurements")

        stem = f"stat_{region.name}"
        is_stat = is_stat and region.stat is None and constraint != "none"
        if not (is_stat := is_stat and bool((widths == stat_widths(total, variance)).all())):
            stem = self._name("gammas", f"{name}_{region.name}" if start else name)
        gammas = Gammas(stem, gamma_names(stem, (n_bins,)), constraint, widths)
        if is_stat:
            region.stat = gammas
        for index, (variable, default) in enumerate(gammas.defaults().items(), start):
            self._variables[f"{name}[{index}]"] = variable
            for setting, setup in zip(settings, self._setups, strict=True):
                setup.variables[variable] = _state(setting, index, default)
        self._variables.setdefault(name, gammas.variables[0])
        return gammas

    def _constraint(
        self, setting: spec.Setting, modifier: PerBin, own: Array, total: Array, start: int
    ) -> tuple[Constraint, Array]:
        """The kind and the relative widths, in one measurement."""
        kind = setting.constraint or OWN_CONSTRAINTS[modifier.type]
        if kind == "none":
            return kind, np.zeros(len(own))
        cut = slice(start, start + len(own))
        acts = np.full(len(own), True) if modifier.data is None else own > 0
        if setting.fixed is False and (total[~acts] != 0).any():
            self.refuse(f"the freed bins of {setting.name!r}, which have no uncertainty")
        widths = own
        if setting.sigmas:
            widths = np.array(setting.sigmas[cut]) * acts
        elif setting.factors:
            widths = np.array(setting.factors[cut]) ** -0.5 * acts
        centre = widths[acts] ** -2 if kind == "poisson" else 1.0
        own_centre = own[acts] ** -2 if kind == "poisson" and modifier.data else centre
        given = np.array(setting.auxdata[cut])[acts] if setting.auxdata else own_centre
        if not np.allclose(given, centre, rtol=1e-9, atol=0):
            self.refuse(f"the shifted auxiliary data of {setting.name!r}")
        return kind, widths


def _state(setting: spec.Setting, index: int, default: Variable) -> Variable:
    value = setting.inits[index] if setting.inits else default.value
    low, high = default.low, max(default.high, value)
    if setting.bounds:
        low, high = setting.bounds[index]
    held = default.constant or bool(setting.fixed) or index in (setting.fixed_bins or ())
    return Variable(value, low, high, held)
