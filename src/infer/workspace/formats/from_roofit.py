"""From ROOT's form of a model to a workspace, with pyhf's modifiers wherever they are exact."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from infer.errors import InputError
from infer.workspace import spec
from infer.workspace.formats.extensions import ZERO_FLOOR, versioned
from infer.workspace.formats.floors import merged
from infer.workspace.formats.roofit import (
    ALPHA,
    DEFAULT_ALPHA,
    LUMI,
    UNIT_GAUSSIAN,
    Gammas,
    Process,
    Region,
    RooModel,
    Scalar,
    Setup,
)

SMALLEST_GAMMA = 1e-10

Carriers = list[tuple[str, Process]]
"""The processes that a set of gammas acts on, each with its region's name."""


def to_workspace(model: RooModel, source: str) -> spec.Workspace:
    factors: dict[str, None] = {}
    systematics: dict[str, None] = {}
    carriers: dict[Gammas, Carriers] = defaultdict(list)
    processes = [merged(region.processes, model.setups) for region in model.regions]
    for region, own in zip(model.regions, processes, strict=True):
        for process, _ in own:
            for scalar in process.scalars:
                (factors if type(scalar) is spec.NormFactor else systematics)[scalar.name] = None
            for gammas in _gammas_of(process, region.stat):
                carriers[gammas].append((region.name, process))
    for variable in factors.keys() & systematics.keys():
        raise InputError(
            f"{source}: {variable!r} is both a normalisation factor and the parameter of a "
            "systematic variation, which cannot be represented."
        )

    names = _Names(model, list(factors), list(systematics))
    settings = [
        [_scalar_setting(variable, names, setup) for variable in names.scalars]
        for setup in model.setups
    ]
    per_bin: dict[tuple[Gammas, int], spec.Modifier] = {}
    for gammas, carried in carriers.items():
        name = names.claim(gammas.name, "gamma_")
        modifiers = _per_bin_modifiers(gammas, name, carried, model.setups)
        for (_, process), modifier in zip(carried, modifiers, strict=True):
            per_bin[gammas, id(process)] = modifier
        for listed, setup in zip(settings, model.setups, strict=True):
            listed.append(_per_bin_setting(gammas, modifiers, setup))

    def sample(process: Process, reaches_floor: bool, stat: Gammas | None) -> spec.Sample:
        modifiers = [names.renamed(s) for s in process.scalars if s.name in names.scalars]
        modifiers += [per_bin[gammas, id(process)] for gammas in _gammas_of(process, stat)]
        morphing = ZERO_FLOOR if reaches_floor else None
        return spec.Sample(process.name, process.nominal.tolist(), modifiers, morphing)

    workspace = spec.Workspace(
        channels=[
            spec.Channel(r.name, [sample(*p, r.stat) for p in own], _edges(r), r.axis_label)
            for r, own in zip(model.regions, processes, strict=True)
        ],
        observations=[spec.Observation(r.name, r.data) for r in model.regions if r.data],
        measurements=[
            spec.Measurement(
                setup.name,
                spec.Config(
                    names.scalars.get(setup.poi, setup.poi),
                    [setting for setting in listed if setting != spec.Setting(setting.name)],
                ),
            )
            for setup, listed in zip(model.setups, settings, strict=True)
        ],
        version="1.0.0",
    )
    return versioned(workspace)


def _edges(region: Region) -> list[float] | None:
    """Edges that only count the bins say nothing."""
    counts = region.edges == list(range(len(region.processes[0].nominal) + 1))
    return None if counts else region.edges


def _gammas_of(process: Process, stat: Gammas | None) -> list[Gammas]:
    return process.gammas if stat is None or process.errors is None else [stat, *process.gammas]


def _varies(process: Process) -> bool:
    return any(type(scalar) is spec.HistoSys for scalar in process.scalars)


class _Names:
    """pyhf's names for ROOT's variables. ROOT's prefix stays where a name would clash."""

    def __init__(self, model: RooModel, factors: list[str], systematics: list[str]) -> None:
        self.systematics = set(systematics)
        self.scalars = {name: name for name in factors}
        self.has_lumi = False
        if LUMI in factors:
            states = [setup.variables[LUMI] for setup in model.setups]
            idle = all(state.constant and state.value == 1 for state in states)
            constrained = all(LUMI in setup.gaussians for setup in model.setups)
            clashes = "lumi" in factors or ALPHA + "lumi" in self.systematics
            if idle and (clashes or not constrained):
                del self.scalars[LUMI]
            elif constrained and "lumi" not in factors:
                self.scalars[LUMI], self.has_lumi = "lumi", True
        self._taken = set(self.scalars.values())
        for variable in systematics:
            self.scalars[variable] = self.claim(variable.removeprefix(ALPHA), ALPHA)

    def claim(self, name: str, prefix: str) -> str:
        while name in self._taken:
            name = prefix + name
        self._taken.add(name)
        return name

    def renamed(self, scalar: Scalar) -> spec.Modifier:
        if self.has_lumi and scalar.name == LUMI:
            return spec.Lumi("lumi", None)
        return replace(scalar, name=self.scalars[scalar.name])


def _scalar_setting(variable: str, names: _Names, setup: Setup) -> spec.Setting:
    state, gaussian = setup.variables[variable], setup.gaussians.get(variable)
    setting = spec.Setting(names.scalars[variable], fixed=state.constant or None)
    systematic = variable in names.systematics
    if not systematic or state[:3] != DEFAULT_ALPHA[:3]:
        setting = replace(setting, inits=[state.value], bounds=[(state.low, state.high)])
    if gaussian is None:
        return replace(setting, constraint="none") if systematic else setting
    if systematic and gaussian.sigma == UNIT_GAUSSIAN.sigma:
        return replace(setting, auxdata=[gaussian.mean] if gaussian.mean else None)
    return replace(
        setting,
        auxdata=[gaussian.mean],
        sigmas=[gaussian.sigma],
        constraint=None if names.has_lumi and variable == LUMI else "gaussian",
    )


def _per_bin_modifiers(
    gammas: Gammas, name: str, carried: Carriers, setups: list[Setup]
) -> list[spec.Modifier]:
    """A shapesys or staterror if one has these widths; else a shapefactor, to be constrained."""
    processes = [process for _, process in carried]
    total = np.abs(np.sum([process.nominal for process in processes], axis=0))
    # pyhf's modifiers hold a bin still by giving it no uncertainty.
    free = [not all(s.variables[v].constant for s in setups) for v in gammas.variables]
    widths = gammas.widths * free if any(free) else gammas.widths
    fills_empty_bin = ((total == 0) & (widths > 0)).any() and (
        len(processes) > 1 or _varies(processes[0])
    )
    if gammas.constraint == "none" or fills_empty_bin or len({r for r, _ in carried}) > 1:
        return [spec.ShapeFactor(name, None)] * len(processes)
    is_stat = gammas not in processes[0].gammas
    if gammas.constraint == "poisson" and len(processes) == 1 and not is_stat:
        return [spec.ShapeSys(name, (widths * total).tolist())]
    shares = np.abs(
        [p.errors if is_stat and p.errors is not None else p.nominal for p in processes]
    )
    # In more than one dimension, ROOT's HS3 errors are not in the order of its bins.
    shares[:, ~shares.any(axis=0)] = 1.0
    shares *= widths * total / np.linalg.norm(shares, axis=0)
    return [spec.StatError(name, share.tolist()) for share in shares]


def _per_bin_setting(gammas: Gammas, modifiers: list[spec.Modifier], setup: Setup) -> spec.Setting:
    first = modifiers[0]
    states = [setup.variables[variable] for variable in gammas.variables]
    held = [index for index, state in enumerate(states) if state.constant]
    smallest = 0.0 if gammas.constraint == "none" else SMALLEST_GAMMA
    setting = spec.Setting(
        first.name,
        inits=[s.value for s in states] if any(s.value != 1 for s in states) else None,
        bounds=[(s.low or min(smallest, s.value), s.high) for s in states],
        fixed=len(held) == len(states) or None,
    )
    if isinstance(first, spec.ShapeSys | spec.StatError):
        has_error = np.array([modifier.data for modifier in modifiers]).any(axis=0)
        held = [index for index in held if has_error[index]]
        if isinstance(first, spec.StatError) and gammas.constraint == "poisson":
            setting = replace(setting, constraint="poisson")
    elif gammas.constraint != "none":
        widths = np.where(gammas.widths > 0, gammas.widths, 1.0)
        setting = replace(setting, constraint=gammas.constraint)
        if gammas.constraint == "gaussian":
            setting = replace(setting, auxdata=[1.0] * len(states), sigmas=widths.tolist())
        else:
            counts = (widths**-2).tolist()
            setting = replace(setting, auxdata=counts, factors=counts)
    return replace(setting, fixed_bins=held) if held and not setting.fixed else setting
