"""From a workspace and the user's choices to a model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from infer.errors import InputError
from infer.model.model import Minimizer, Model, compile_model
from infer.model.parameters import Parameters
from infer.workspace.read import read_analysis
from infer.workspace.sources import PatchSetSource, PatchSource, WorkspaceSource
from infer.workspace.spec import Analysis


def load(
    source: WorkspaceSource | None = None,
    *,
    patches: Sequence[PatchSource] = (),
    patchset: PatchSetSource | None = None,
    point: str | None = None,
    measurement: str | None = None,
    poi: str | None = None,
    mass: float | None = None,
    fix: Mapping[str, float | None] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    asimov: bool = False,
    inject: float | None = None,
    blind: Sequence[str] = (),
    minimizer: Minimizer | None = None,
) -> Model:
    """Read, patch, check and compile a workspace: a path, a dict or a `pyhf.Workspace`.

    `fix` maps names or globs to a value, or to None for the workspace's starting value. `bounds`
    are physical and binding. `asimov` replaces all observations, unread, by the nominal expectation
    at POI = `inject`; `blind` does so for the matching channels only, from a fit to the others.
    """
    blind = [blind] if isinstance(blind, str) else blind
    analysis = read_analysis(
        source,
        patches=patches,
        patchset=patchset,
        point=point,
        measurement=measurement,
        poi=poi,
        mass=mass,
        blind=hidden_channels(asimov=asimov, inject=inject, blind=blind),
    )
    model = build(
        analysis,
        fix=fix,
        bounds=bounds,
        asimov=asimov,
        inject=inject,
        blind=blind,
        minimizer=minimizer,
    )
    chosen = {"point": point, "mass": mass}
    return replace(model, options={**model.options, **_given(chosen)})


def hidden_channels(
    *, asimov: bool = False, inject: float | None = None, blind: Sequence[str] = ()
) -> bool | Sequence[str]:
    """Which observations the reader must drop: all, those that match some globs, or none."""
    return asimov or blind or inject is not None


def build(
    analysis: Analysis,
    *,
    fix: Mapping[str, float | None] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    asimov: bool = False,
    inject: float | None = None,
    blind: Sequence[str] = (),
    minimizer: Minimizer | None = None,
) -> Model:
    """The part of `load` that follows the reading."""
    if minimizer not in (None, "newton", "minuit"):
        raise InputError(f"The minimizer must be 'newton' or 'minuit', not {minimizer!r}.")
    if inject is not None and not math.isfinite(inject):
        raise InputError(f"--inject must be a finite number, not {inject}.")
    model = compile_model(analysis)
    table = model.parameters
    bounded = np.zeros(len(table), dtype=bool)
    for pattern, (low, high) in (bounds or {}).items():
        if not low < high:
            raise InputError(f"--bounds {pattern}={low:g}:{high:g} must go from low to high.")
        which = table.matching(pattern)
        bounded[which] = True
        init = np.where(table.fixed[which], table.init[which], table.init[which].clip(low, high))
        table = table.changed(which, lower=low, upper=high, init=init)
    for pattern, value in (fix or {}).items():
        table = _fixed(table, pattern, value)
    outside = bounded & ((table.init < table.lower) | (table.init > table.upper))
    if outside.any():
        names = table.listed(np.flatnonzero(outside))
        raise InputError(f"{names}: the fixed value lies outside the range given by --bounds.")

    poi_bounded = model.poi_index is not None and bool(bounded[model.poi_index])
    options = {
        "fix": dict(fix or {}) or None,
        "bounds": {name: f"{low}:{high}" for name, (low, high) in (bounds or {}).items()} or None,
        "asimov": asimov or None,
        "inject": inject,
        "blind": list(blind) or None,
        "minimizer": minimizer,
    }
    return replace(
        model.with_parameters(table),
        stated_poi_upper=math.inf if poi_bounded else model.stated_poi_upper,
        poi_bounded=poi_bounded,
        inject=inject,
        minimizer=minimizer,
        options={
            "measurement": analysis.measurement.name,
            "poi": analysis.measurement.config.poi,
            **_given(options),
        },
    )


def _fixed(table: Parameters, pattern: str, value: float | None) -> Parameters:
    which = table.matching(pattern)
    if value is None:
        return table.changed(which, fixed=True)
    if not math.isfinite(value):
        raise InputError(f"--fix {pattern}={value} must give a finite value.")
    return table.changed(which, fixed=True, init=value)


def _given(options: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


ModelSource = Model | WorkspaceSource


def as_model(source: ModelSource) -> Model:
    """Lets every question take a path or a workspace where no loading options are needed."""
    return source if isinstance(source, Model) else load(source)
