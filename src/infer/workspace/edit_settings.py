"""Keeping a measurement's settings in step with an edit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec.structs import asdict, replace

from infer.errors import InputError
from infer.workspace import spec
from infer.workspace.check_settings import LISTS

Names = Mapping[str, str]
Preference = Literal["first", "last"] | None


def with_settings(measurement: spec.Measurement, settings: list[spec.Setting]) -> spec.Measurement:
    return replace(measurement, config=replace(measurement.config, parameters=settings))


def without_references(workspace: spec.Workspace, names: set[str]) -> spec.Workspace:
    """The settings of the parameter of interest stay, for the signal that a patch will add."""
    measurements = [
        with_settings(
            m, [s for s in m.config.parameters if s.name not in names or s.name == m.config.poi]
        )
        for m in workspace.measurements
    ]
    groups = {
        label: left
        for label, members in workspace.groups.items()
        if (left := [name for name in members if name not in names])
    }
    return replace(workspace, measurements=measurements, groups=groups)


def _staterror_bins(workspace: spec.Workspace) -> dict[str, list[tuple[str, int]]]:
    """The channel and bin behind each component of each staterror, in pyhf's order."""
    layout: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for channel in sorted(workspace.channels, key=lambda channel: channel.name):
        modifiers = (modifier for sample in channel.samples for modifier in sample.modifiers)
        for name in {m.name for m in modifiers if isinstance(m, spec.StatError)}:
            layout[name] += [(channel.name, index) for index in range(channel.n_bins)]
    return layout


def realign_settings(
    after: spec.Workspace, before: spec.Workspace, channels: Names
) -> spec.Workspace:
    """A staterror's settings follow their bins, when its channels were renamed or removed."""
    old_layout, orders = _staterror_bins(before), {}
    for name, new in _staterror_bins(after).items():
        old = {(channels.get(c, c), b): index for index, (c, b) in enumerate(old_layout[name])}
        if list(old) != new and old.keys() >= set(new):
            orders[name] = [old[place] for place in new]

    def realigned(setting: spec.Setting) -> spec.Setting:
        if (order := orders.get(setting.name)) is None:
            return setting
        changes: dict[str, Any] = {
            key: [values[index] for index in order]
            for key in LISTS
            if len(values := getattr(setting, key) or ()) == len(old_layout[setting.name])
        }
        if held := set(setting.fixed_bins or ()):
            changes["fixed_bins"] = [new for new, old in enumerate(order) if old in held]
        return replace(setting, **changes)

    measurements = [
        with_settings(m, [realigned(setting) for setting in m.config.parameters])
        for m in after.measurements
    ]
    return replace(after, measurements=measurements)


def merge_settings(
    settings: Iterable[spec.Setting], prefer: Preference = None, advice: str = ""
) -> list[spec.Setting]:
    """One setting for each name. Where two contradict each other, one is taken whole, or none."""
    merged: dict[str, spec.Setting] = {}
    conflicts = []
    for setting in settings:
        earlier = merged.setdefault(setting.name, setting)
        given = {key: value for key, value in asdict(setting).items() if value is not None}
        differing = [
            f"{key} is {other} in one and {value} in another"
            for key, value in given.items()
            if (other := getattr(earlier, key)) not in (None, value)
        ]
        if not differing:
            merged[setting.name] = replace(earlier, **given)
        elif prefer == "last":
            merged[setting.name] = setting
        elif prefer is None:
            conflicts.append(f"The settings of {setting.name!r} disagree: {differing[0]}.")
    if conflicts:
        raise InputError("\n".join([*conflicts, advice or "Make them agree first."]))
    return list(merged.values())
