"""Writing HS3 as ROOT does, so that its importer rebuilds the same model."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from infer.workspace import spec
from infer.workspace.faults import some
from infer.workspace.formats import Exported
from infer.workspace.formats.hs3_schema import NO_ERROR
from infer.workspace.formats.roofit import ALPHA, LUMI, Gammas, Process, Region, Scalar, Setup
from infer.workspace.formats.to_roofit import Translation

Json = dict[str, Any]

CONSTRAINT_TYPES = {"gaussian": "Gauss", "poisson": "Poisson", "none": "Gauss"}


def write_hs3(workspace: spec.Workspace, path: Path) -> Exported:
    first, *others = workspace.measurements
    translation = Translation(replace(workspace, measurements=[first]), "HS3", r"[^A-Za-z0-9_]")
    warnings = translation.warnings
    if others:
        left_out = some(measurement.name for measurement in others)
        warnings.append(f"Only the measurement {first.name!r} is written, and not {left_out}.")
    regions, (setup,) = translation.model.regions, translation.model.setups
    models = [f"model_{region.name}" for region in regions]
    data = [
        {"name": f"obsData_{r.name}", "type": "binned", "axes": _axes(r), "contents": r.data}
        for r in regions
        if r.data is not None
    ]
    if 0 < len(data) < len(regions):
        translation.refuse("data for only some of the channels")
    index = {
        "index_cat": "channelCat",
        "indices": list(range(len(regions))),
        "labels": [region.name for region in regions],
    }
    document = {
        "metadata": {"hs3_version": "0.2"},
        "analyses": [
            {
                "name": setup.name,
                "likelihood": "likelihood",
                "parameters_of_interest": [setup.poi] if setup.poi else [],
                "domains": ["default_domain"],
            }
        ],
        "likelihoods": [
            {"name": "likelihood", "distributions": models, "data": [d["name"] for d in data]}
        ],
        "distributions": [*(_channel(region, setup) for region in regions), *_constraints(setup)],
        "data": data,
        "domains": [{"name": "default_domain", "type": "product_domain", "axes": _ranges(setup)}],
        "parameter_points": [{"name": "default_values", "parameters": _values(setup)}],
        # From this, ROOT makes the simPdf, obsData and ModelConfig that its tools look for.
        "misc": {
            "ROOT_internal": {
                "ModelConfigs": {setup.name: {"mcName": "ModelConfig", "pdfName": "simPdf"}},
                "attributes": {f"{r.name}_model": {"tags": ["BinnedLikelihood"]} for r in regions},
                "combined_datasets": {"obsData": index} if data else {},
                "combined_distributions": {"simPdf": {**index, "distributions": models}},
            }
        },
    }
    text = msgspec.json.format(msgspec.json.encode(document), indent=1)
    return Exported({path: text + b"\n"}, warnings)


def _axes(region: Region) -> list[Json]:
    n_bins = len(region.processes[0].nominal)
    bins = {"edges": region.edges} if region.edges else {"min": 0, "max": n_bins, "nbins": n_bins}
    return [{"name": f"obs_x_{region.name}", **bins}]


def _channel(region: Region, setup: Setup) -> Json:
    channel: Json = {
        "name": f"model_{region.name}",
        "type": "histfactory_dist",
        "axes": _axes(region),
        "samples": [_sample(process, region.stat, setup) for process in region.processes],
    }
    if region.stat is not None:
        # ROOT's exporter puts this on each modifier, but its importer looks only here.
        channel["staterror"] = {"constraint_type": CONSTRAINT_TYPES[region.stat.constraint]}
    return channel


def _sample(process: Process, stat: Gammas | None, setup: Setup) -> Json:
    data = {"contents": process.nominal.tolist()}
    modifiers = [_scalar(scalar, setup) for scalar in process.scalars]
    modifiers += [_shape_sys(gammas, gammas.name) for gammas in process.gammas]
    if stat is not None and process.errors is not None:
        # Until it meets a positive error, ROOT's importer takes a bin's content for its variance.
        if stat.widths[0] > 0:
            data["errors"] = [max(float(process.errors[0]), NO_ERROR), *process.errors[1:].tolist()]
            modifiers.append(_per_bin(stat, "staterror", "staterror"))
        else:
            modifiers.append(_shape_sys(stat, stat.name.replace("stat_", "staterror_", 1)))
    return {"name": process.name, "data": data, "modifiers": modifiers}


def _scalar(scalar: Scalar, setup: Setup) -> Json:
    modifier: Json = {"name": scalar.name, "type": scalar.type, "parameter": scalar.name}
    if scalar.name in setup.gaussians:
        modifier["constraint_name"] = f"{scalar.name}Constraint"
    if isinstance(scalar, spec.NormFactor):
        return modifier
    modifier["name"] = scalar.name.removeprefix(ALPHA)
    if isinstance(scalar, spec.NormSys):
        return modifier | {"data": {"hi": scalar.data.hi, "lo": scalar.data.lo}}
    high, low = scalar.data.hi_data, scalar.data.lo_data
    return modifier | {"data": {"hi": {"contents": high}, "lo": {"contents": low}}}


def _shape_sys(gammas: Gammas, name: str) -> Json:
    return _per_bin(gammas, name, "shapesys") | {"data": {"vals": gammas.widths.tolist()}}


def _per_bin(gammas: Gammas, name: str, kind: str) -> Json:
    return {
        "name": name,
        "type": kind,
        "parameters": gammas.variables,
        "constraint_type": CONSTRAINT_TYPES[gammas.constraint],
    }


def _observable(variable: str) -> str:
    return "nominalLumi" if variable == LUMI else f"nom_{variable}"


def _constraints(setup: Setup) -> list[Json]:
    return [
        {
            "name": f"{variable}Constraint",
            "type": "gaussian_dist",
            "x": variable,
            "mean": _observable(variable),
            "sigma": gaussian.sigma,
        }
        for variable, gaussian in setup.gaussians.items()
    ]


def _ranges(setup: Setup) -> list[Json]:
    ranges = {name: (state.low, state.high) for name, state in setup.variables.items()}
    for variable, (mean, sigma) in setup.gaussians.items():
        ranges[_observable(variable)] = mean - 10 * sigma, mean + 10 * sigma
    return [{"name": name, "min": low, "max": high} for name, (low, high) in ranges.items()]


def _values(setup: Setup) -> list[Json]:
    values = {name: (state.value, state.constant) for name, state in setup.variables.items()}
    values |= {_observable(name): (g.mean, True) for name, g in setup.gaussians.items()}
    return [{"name": name, "value": value, "const": held} for name, (value, held) in values.items()]
