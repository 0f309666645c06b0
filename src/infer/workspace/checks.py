"""The checks that every command starts with, brought together."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from infer.errors import InputError, suggestion
from infer.workspace import spec
from infer.workspace.check_channels import SampleCheck, check_channels, observation_faults
from infer.workspace.check_samples import check_sample, repeated
from infer.workspace.check_settings import (
    MOST_SEARCHED,
    is_misspelling,
    poi_fault,
    setting_faults,
    spelling,
)
from infer.workspace.faults import refusal, some
from infer.workspace.kinds import Group


class Demands(NamedTuple):
    """What a workspace is to be used for."""

    measurement: str | None = None
    poi: str | None = None
    complete: bool = True
    """False if the signal and the observations may still be missing."""
    every_measurement: bool = False


class History(NamedTuple):
    """What blinding and patching have done to a workspace."""

    hidden_channels: Collection[str] = ()
    earlier_modifiers: Collection[str] = ()
    earlier_observations: Collection[str] | None = None
    """None if there was no patching."""
    check: SampleCheck = check_sample


def choose_measurement(
    workspace: spec.Workspace, wanted: str | None, source: str
) -> spec.Measurement:
    for measurement in workspace.measurements:
        if wanted in (None, measurement.name):
            return measurement
    names = [measurement.name for measurement in workspace.measurements]
    advice = suggestion(str(wanted), names) or f" It has {some(names)}."
    raise InputError(f"{source} has no measurement {wanted!r}.{advice}")


def check_workspace(
    workspace: spec.Workspace, source: str, demands: Demands, history: History | None = None
) -> tuple[spec.Measurement, list[str]]:
    """The measurement to use and the warnings, or else an error that lists every fault."""
    history = history or History()
    chosen = choose_measurement(workspace, demands.measurement, source)
    faults, groups = check_channels(workspace.channels, history.check)
    channels = {channel.name for channel in workspace.channels}
    excused = history.hidden_channels if demands.complete else channels
    faults += observation_faults(workspace, may_be_missing=excused)
    faults += _stray_observation_faults(workspace, excused, history)
    faults += [
        f"the measurement name {name!r} is repeated. Give each measurement its own."
        for name in repeated(measurement.name for measurement in workspace.measurements)
    ]
    faults += _group_faults(workspace.groups, groups, history)

    warnings = []
    poi = chosen.config.poi if demands.poi is None else demands.poi
    if fault := poi_fault(poi, groups):
        if demands.complete or demands.poi is not None:
            faults.append(fault)
        warnings.append(f"The parameter of interest, {poi!r}, is not in the workspace yet.")
        poi = ""
    elif poi in groups and groups[poi].kind.per_bin:
        poi += "[0]"
    for measurement in workspace.measurements if demands.every_measurement else [chosen]:
        found = list(setting_faults(measurement.config, groups, history.earlier_modifiers))
        if measurement is not chosen and demands.complete:
            found += filter(None, [poi_fault(measurement.config.poi, groups)])
        faults += [f"measurement {measurement.name!r}: {fault}" for fault in found]
    if faults:
        raise refusal(source, faults)

    settings = [setting for setting in chosen.config.parameters if setting.name in groups]
    unused = [
        setting.name
        for setting in chosen.config.parameters
        if setting.name not in groups
        and setting.name not in history.earlier_modifiers
        and setting.name != chosen.config.poi
    ]
    if unused:
        warnings.append(f"No modifier is named {some(unused)}, so those settings are ignored.")
    return replace(chosen, config=replace(chosen.config, poi=poi, parameters=settings)), warnings


def _stray_observation_faults(
    workspace: spec.Workspace, excused: Collection[str], history: History
) -> Iterator[str]:
    """Published workspaces keep the data of channels that were removed, so only slips count."""
    channels = {channel.name for channel in workspace.channels}
    observed = dict.fromkeys(observation.name for observation in workspace.observations)
    strays = [name for name in observed if name not in channels]
    if not strays:
        return
    spelt = {spelling(name): name for name in channels if name in observed}
    unobserved = sorted(set(excused).difference(observed, history.hidden_channels))
    earlier = history.earlier_observations
    for name in strays[:MOST_SEARCHED]:
        slips = (real for real in unobserved if is_misspelling(name, real))
        meant = spelt.get(spelling(name)) or next(slips, None)
        if meant or (earlier is not None and name not in earlier):
            advice = f" Did you mean {meant!r}?" if meant else suggestion(name, channels)
            yield f"the observation {name!r} has no channel.{advice} Rename or remove it."


def _group_faults(
    named_sets: Mapping[str, list[str]], groups: Mapping[str, Group], history: History
) -> Iterator[str]:
    for label, members in named_sets.items():
        unknown = [m for m in members if m not in groups and m not in history.earlier_modifiers]
        if unknown:
            advice = suggestion(unknown[0], groups)
            yield f"the group {label!r} lists {some(unknown)}, but no modifier is named so.{advice}"
