"""A POI for each channel in the combined fit, and whether they agree."""

import math
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as edited

from infer.errors import FitError, InputError
from infer.model.model import Model, compile_model
from infer.stats.asymptotics import log_chi2_tail
from infer.stats.composition import compositions
from infer.stats.context import Context
from infer.stats.covariance import Covariance
from infer.stats.diagnostics.common import (
    LARGE_MODEL,
    Groups,
    bins_of,
    information_on_signal,
    variant,
)
from infer.stats.diagnostics.refits import profile_errors
from infer.stats.result import Record, optional
from infer.workspace import spec
from infer.workspace.faults import some
from infer.workspace.read import matching

UNGROUPED = "Other channels"

# Of the best channel's sum of s^2 / b: an error ten times as large. A control region below this
# would only trade its own POI against its background.
_LEAST_INFORMATION = 0.01
_NO_SIGNAL = 1e-50
_MOST_PROFILED = 50


class Estimate(Record, frozen=True, kw_only=True):
    value: float
    shifts: tuple[float | None, float | None]
    """Down and up, stopping at a bound. None on a side where the profile never rises by 1."""
    channels: list[str]


class Compatibility(Record, frozen=True, kw_only=True):
    combined: Estimate
    separate: dict[str, Estimate]
    errors: str
    """profile, or hesse for many parameters or channels."""
    statistic: float
    """-2 ln of the likelihood ratio between one POI and the separate ones."""
    ndof: int
    p_value: float


def chi_square_tail(statistic: float, ndof: int) -> float:
    return math.exp(log_chi2_tail(statistic, ndof))


def _information(model: Model) -> dict[str, float]:
    return {
        part.channel.name: information_on_signal(part.signal, part.background)
        for part in compositions(model)
    }


def channel_groups(model: Model, split: Groups | None) -> dict[str, list[str]]:
    """The channels that get a POI of their own. Empty where there are not two such groups.

    A lone sensitive channel is set against all the others that have some signal.
    """
    information = _information(model)
    least = max(_LEAST_INFORMATION * max(information.values()), _NO_SIGNAL)
    sensitive = [name for name, own in information.items() if own >= least]
    if not split:
        weak = [name for name, own in information.items() if _NO_SIGNAL < own < least]
        if len(sensitive) == 1 and weak and UNGROUPED not in sensitive:
            return {sensitive[0]: sensitive, UNGROUPED if weak[1:] else weak[0]: weak}
        return {name: [name] for name in sensitive} if len(sensitive) > 1 else {}
    groups: dict[str, list[str]] = {}
    taken: set[str] = set()
    for name, patterns in split.items():
        chosen = matching(patterns, information, "channel")
        if chosen & taken:
            raise InputError(f"--split puts {some(sorted(chosen & taken))} in two groups.")
        groups[name] = [c for c, own in information.items() if c in chosen and own > _NO_SIGNAL]
        if not groups[name]:
            raise InputError(f"--split {name}: {model.poi_name} scales no events in its channels.")
        taken |= chosen
    if rest := [name for name in sensitive if name not in taken]:
        groups[UNGROUPED] = [*groups.get(UNGROUPED, []), *rest]
    if len(groups) < 2:
        raise InputError("--split needs at least two groups of channels with signal.")
    return groups


def compatibility(
    context: Context, groups: dict[str, list[str]], chosen: bool
) -> Compatibility | None:
    """Channels outside the groups keep the combined value. `chosen` groups are the user's.

    None if the data can measure the POI in fewer than two of the default groups.

    Every POI may go negative, as the chi-square law needs, unless the user gave it bounds or a bin
    with signal is empty: nothing there would stop it before the yield reaches zero.
    """
    model, poi = context.model, context.model.poi
    channels = [name for own in groups.values() for name in own]
    has_signal = np.concatenate([part.signal for part in compositions(model)]) > _NO_SIGNAL
    counts = context.data[: len(has_signal)][has_signal & bins_of(model, channels)]
    if not model.poi_bounded and counts.all():
        model = model.with_parameters(model.parameters.changed(poi, lower=-np.inf))
    one = variant(context, model)
    one.best_fit = one.minimum(None, "The combined fit", context.best_fit.x[0])
    by_profile = len(model.parameters) <= LARGE_MODEL and len(groups) <= _MOST_PROFILED
    (combined,) = _estimates(one, {poi: channels}, by_profile)

    while True:
        several, places, origins = _split(model, groups, combined.value)
        each, start = variant(context, several), one.best_fit.x[0, origins]
        asimov = several.likelihood.expected_data(start)
        undetermined = Covariance(each.fitter, start, asimov).undetermined
        loose = [name for name, index in zip(groups, places, strict=True) if undetermined[index]]
        if not loose:
            break
        if chosen:
            raise FitError(
                f"The data cannot tell the POI of {some(loose)} from other free factors. "
                "Join channels with `infer gof --split`."
            )
        if len(groups) == 2:
            return None
        # A control region with some signal, most likely. It goes back to the combined value.
        weakest = min(loose, key=_information(model).__getitem__)
        groups = {name: own for name, own in groups.items() if name != weakest}
    each.best_fit = each.minimum(None, "The fit of a POI per channel", start)
    separate = _estimates(each, dict(zip(places, groups.values(), strict=True)), by_profile)
    stopped = int(each.covariance.at_bound[places].sum())
    if stopped or (several.likelihood.yields(each.best_fit.x[0]) < -1e-30).any():
        where = (
            f"its bound in {stopped} of {len(groups)} channels" if stopped else "a yield of zero"
        )
        context.warn(
            f"{model.poi_name} stops at {where}, so the chi-square law overstates the channels' "
            "compatibility. Join channels with `infer gof --split`."
        )
    statistic = max(float(one.best_fit.deviance[0] - each.best_fit.deviance[0]), 0.0)
    return Compatibility(
        combined=combined,
        separate=dict(zip(groups, separate, strict=True)),
        errors="profile" if by_profile else "hesse",
        statistic=statistic,
        ndof=len(groups) - 1,
        p_value=chi_square_tail(statistic, len(groups) - 1),
    )


def _split(
    model: Model, groups: dict[str, list[str]], combined: float
) -> tuple[Model, list[int], list[int]]:
    """The model with the POI renamed in each group, the new POIs, and each parameter's origin."""
    poi, analysis, table = model.poi_name, model.analysis, model.parameters
    names = [f"{poi} in {group}" for group in groups]
    while not set(names).isdisjoint(table.modifiers):
        names = [f"{name}'" for name in names]
    name_in = {c: name for name, own in zip(names, groups.values(), strict=True) for c in own}

    def renamed(sample: spec.Sample, name: str) -> spec.Sample:
        modifiers = [edited(m, name=name) if m.name == poi else m for m in sample.modifiers]
        return edited(sample, modifiers=modifiers)

    channels = [
        edited(c, samples=[renamed(s, name_in.get(c.name, poi)) for s in c.samples])
        for c in model.channels
    ]
    measurement = edited(analysis.measurement, config=edited(analysis.measurement.config, poi=""))
    workspace = edited(analysis.workspace, channels=channels)
    several = compile_model(edited(analysis, workspace=workspace, measurement=measurement))

    new = several.parameters
    origin = {name: i for i, name in enumerate(table.names)}
    origins = [origin.get(name, model.poi) for name in new.names]
    kept = {field: getattr(table, field)[origins] for field in ("init", "lower", "upper", "fixed")}
    new = replace(new, **kept)
    if poi in new.names:
        new = new.changed(new.names.index(poi), fixed=True, init=combined)
    several = replace(several.with_parameters(new), minimizer=model.minimizer)
    return several, [new.names.index(name) for name in names], origins


def _estimates(
    context: Context, channels: dict[int, list[str]], by_profile: bool
) -> list[Estimate]:
    which = np.array(list(channels))
    if by_profile:
        shifts = profile_errors(context, which)
    else:
        variances = context.covariance.among(which).diagonal()
        shifts = np.sqrt(np.where(variances > 0, variances, np.nan))[:, None] * [-1.0, 1.0]
    return [
        Estimate(
            value=float(context.best_fit.x[0, index]),
            shifts=(optional(down), optional(up)),
            channels=channels[index],
        )
        for index, (down, up) in zip(channels, shifts, strict=True)
    ]
