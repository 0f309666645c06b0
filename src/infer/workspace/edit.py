"""Converting, pruning and renaming. Only the outcome is checked, so an edit can mend a fault."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from infer.errors import InputError
from infer.workspace import spec
from infer.workspace.checks import Demands, check_workspace
from infer.workspace.edit_settings import (
    Names,
    merge_settings,
    realign_settings,
    without_references,
)
from infer.workspace.faults import counted, some
from infer.workspace.formats.extensions import versioned
from infer.workspace.read import Background, Patched, matching
from infer.workspace.scaling import nominal_factors, scaled
from infer.workspace.sources import PatchSetSource, PatchSource, WorkspaceSource, workspace_input
from infer.workspace.write import Edited


def convert(
    source: WorkspaceSource = None,
    *,
    patches: Sequence[PatchSource] = (),
    patchset: PatchSetSource | None = None,
    point: str | None = None,
    mass: float | None = None,
) -> Edited:
    """A workspace of any format, patched and checked, to be saved in another."""
    base = workspace_input(source, mass=mass)
    background = Background(base, patchset=patchset, complete=False)
    patched = background.patched(point=point, patches=patches)
    analysis = background.check(patched, every_measurement=True)
    inputs = tuple(patched.digests)
    if not patches and patchset is None:
        return Edited(patched.workspace, [], analysis.warnings, base.document, inputs)
    # Once the patch is forgotten, references to what it removed would look like slips.
    removed = background.modifier_names - modifier_types(analysis.workspace).keys()
    return Edited(
        without_references(analysis.workspace, removed), [], analysis.warnings, inputs=inputs
    )


def read_unchecked(source: WorkspaceSource, mass: float | None = None) -> Patched:
    return Background(source, mass=mass).patched()


def finish(
    workspace: spec.Workspace,
    name: str,
    notes: Iterable[str],
    warnings: Iterable[str],
    read: Iterable[Patched] = (),
) -> Edited:
    """Check the outcome of an edit."""
    workspace = versioned(workspace)
    _, found = check_workspace(workspace, name, Demands(complete=False, every_measurement=True))
    inputs = tuple(file for source in read for file in source.digests)
    return Edited(workspace, list(notes), list(dict.fromkeys([*warnings, *found])), inputs=inputs)


def modifier_types(workspace: spec.Workspace) -> dict[str, str]:
    """The type of each modifier name, or one of them for a normsys with a histosys."""
    return {m.name: m.type for c in workspace.channels for s in c.samples for m in s.modifiers}


def _names(workspace: spec.Workspace) -> dict[str, Collection[str]]:
    samples = [sample for channel in workspace.channels for sample in channel.samples]
    return {
        "channel": [channel.name for channel in workspace.channels],
        "sample": dict.fromkeys(sample.name for sample in samples),
        "modifier": modifier_types(workspace),
        "modifier type": dict.fromkeys(m.type for sample in samples for m in sample.modifiers),
        "measurement": [measurement.name for measurement in workspace.measurements],
    }


def prune(
    source: WorkspaceSource = None,
    *,
    channels: Sequence[str] = (),
    samples: Sequence[str] = (),
    modifiers: Sequence[str] = (),
    modifier_types: Sequence[str] = (),
    measurements: Sequence[str] = (),
    keep: bool = False,
    mass: float | None = None,
) -> Edited:
    """Remove what the globs match, with its observations and settings.

    With `keep`, remove instead what they do not match, among the kinds that have a glob.
    """
    wanted = (channels, samples, modifiers, modifier_types, measurements)
    if not any(wanted):
        raise InputError("Name what to prune: channels, samples, modifiers or measurements.")
    read = read_unchecked(source, mass)
    before, gone = read.workspace, {}
    known = _names(before)
    for (what, names), globs in zip(known.items(), wanted, strict=True):
        matched = matching(globs, names, f"{what} of {read.name}")
        gone[what] = set(names) - matched if keep and globs else matched

    nominal = [nominal_factors(m) for m in before.measurements if m.name not in gone["measurement"]]

    def is_gone(modifier: spec.Modifier) -> bool:
        return modifier.name in gone["modifier"] or modifier.type in gone["modifier type"]

    def pruned(channel: spec.Channel) -> spec.Channel:
        kept = (sample for sample in channel.samples if sample.name not in gone["sample"])
        left = [_without(sample, is_gone, nominal) for sample in kept]
        if not left:
            raise InputError(
                f"No sample would be left in {channel.name!r}. Prune that channel too."
            )
        return replace(channel, samples=left)

    after = replace(
        before,
        channels=[pruned(c) for c in before.channels if c.name not in gone["channel"]],
        observations=[o for o in before.observations if o.name not in gone["channel"]],
        measurements=[m for m in before.measurements if m.name not in gone["measurement"]],
    )
    for what, left in (("channel", after.channels), ("measurement", after.measurements)):
        if not left:
            raise InputError(f"No {what} would be left in {read.name}. Keep at least one.")
    gone["modifier"] = set(known["modifier"]).difference(_names(after)["modifier"])
    after = realign_settings(without_references(after, gone["modifier"]), before, {})
    notes = [
        f"Removed {counted(len(names), what)}: {some(sorted(names))}."
        for what, names in gone.items()
        if names
    ]
    return finish(after, f"{read.name}, once pruned", notes, read.warnings, [read])


def _without(
    sample: spec.Sample,
    is_gone: Callable[[spec.Modifier], bool],
    nominal: Sequence[Mapping[str, float]],
) -> spec.Sample:
    """A constrained factor leaves its `nominal` value, by measurement, in the yields."""
    left = replace(sample, modifiers=[m for m in sample.modifiers if not is_gone(m)])
    for modifier in filter(is_gone, sample.modifiers):
        if isinstance(modifier, spec.NormFactor | spec.Lumi | spec.NormPower):
            values = {own.get(modifier.name, 1.0) for own in nominal}
            if len(values) > 1:
                raise InputError(
                    f"The measurements give {modifier.name!r} different values, so the yields "
                    "would change. Prune all measurements but one too."
                )
            power = modifier.data if isinstance(modifier, spec.NormPower) else 1
            if (value := next(iter(values), 1.0)) != 1 and (value or power > 0):
                left = scaled(left, value**power)
    return left


def rename(
    source: WorkspaceSource = None,
    *,
    channels: Names | None = None,
    samples: Names | None = None,
    modifiers: Names | None = None,
    measurements: Names | None = None,
    mass: float | None = None,
) -> Edited:
    """Give new names, everywhere that the old ones are used.

    Each `*` in an old name matches any text, which fills the `*` at the same place in the new one:
    `{"JET_*": "jet_*_2018"}`. Modifiers that end up with one name become one parameter.
    """
    rules = {
        "channel": channels,
        "sample": samples,
        "modifier": modifiers,
        "measurement": measurements,
    }
    if not any(rules.values()):
        raise InputError("Name what to rename: channels, samples, modifiers or measurements.")
    read = read_unchecked(source, mass)
    known = _names(read.workspace)
    # A background names the parameter of interest before any sample has it.
    pois = [m.config.poi for m in read.workspace.measurements if "[" not in m.config.poi]
    known["modifier"] = dict.fromkeys([*known["modifier"], *filter(None, pois)])
    new = {
        what: _new_names(rule or {}, known[what], f"{what} of {read.name}")
        for what, rule in rules.items()
    }
    if modifier_types(read.workspace).get("lumi") == "lumi" and "lumi" not in (modifiers or {}):
        new["modifier"].pop("lumi", None)
    notes = [
        f"Renamed {counted(len(names), what)}: {some(f'{a} -> {b}' for a, b in names.items())}."
        for what, names in new.items()
        if names
    ]
    holders = defaultdict(list)
    for name in known["modifier"]:
        holders[new["modifier"].get(name, name)].append(name)
    notes += [
        f"{some(old)} are now one parameter, {name!r}."
        for name, old in holders.items()
        if len(old) > 1
    ]
    settings = [s for m in read.workspace.measurements for s in m.config.parameters]
    special = {s.name for s in settings if s.fixed or s.auxdata or s.constraint}
    warnings = [
        f"The settings that fix or constrain {some(sorted(own))} now hold for all of {some(old)}."
        for old in holders.values()
        if 0 < len(own := special.intersection(old)) < len(old)
    ]
    after = renamed(read.workspace, new)
    return finish(after, f"{read.name}, once renamed", notes, [*read.warnings, *warnings], [read])


def _new_names(rules: Names, names: Collection[str], what: str) -> dict[str, str]:
    """For a name that several rules match, the first one counts."""
    result: dict[str, str] = {}
    for old, new in rules.items():
        if not new:
            raise InputError(f"The new name for {old!r} is empty.")
        if new.count("*") > old.count("*"):
            raise InputError(f"The new name {new!r} has more * than {old!r} has to fill them.")
        pattern = re.compile("(.*)".join(map(_glob_part, old.split("*"))), re.DOTALL)
        matched = matching([old], names, what)
        for name in (name for name in names if name in matched):
            match = None if name == old else pattern.fullmatch(name)
            if match is None and name != old and "*" in new:
                raise InputError(f"Only * and ? can be used in {old!r} when the new name has a *.")
            fills = [*(match.groups() if match else ["*"] * old.count("*")), ""]
            first, *rest = new.split("*")
            result.setdefault(name, first + "".join(map("".join, zip(fills, rest, strict=False))))
    return {old: new for old, new in result.items() if old != new}


def _glob_part(text: str) -> str:
    return re.escape(text).replace(r"\?", ".")


def renamed(workspace: spec.Workspace, new: Mapping[str, Names]) -> spec.Workspace:
    """`new` has the new names by the old, under "channel", "sample", "modifier", "measurement"."""
    channels, samples, modifiers, measurements = (
        new.get(what, {}) for what in ("channel", "sample", "modifier", "measurement")
    )

    def named(node: Any, names: Names, **changes: Any) -> Any:
        return replace(node, name=names.get(node.name, node.name), **changes)

    def channel(old: spec.Channel) -> Any:
        renamed_samples = [
            named(sample, samples, modifiers=[named(m, modifiers) for m in sample.modifiers])
            for sample in old.samples
        ]
        return named(old, channels, samples=renamed_samples)

    # Channels first, while the staterrors still have the names that their settings use.
    moved = replace(workspace, channels=[named(c, channels) for c in workspace.channels])
    moved = realign_settings(moved, workspace, channels)
    # Leftovers must not attach themselves to whatever takes their name.
    unused = set(modifiers.values()) - modifier_types(workspace).keys() - modifiers.keys()
    stray = set(channels.values()).difference(c.name for c in workspace.channels)
    moved = without_references(moved, unused)

    def measurement(old: spec.Measurement) -> Any:
        stem, bracket, index = old.config.poi.rpartition("[")
        poi = modifiers.get(old.config.poi, modifiers.get(stem, stem) + bracket + index)
        settings = merge_settings(named(s, modifiers) for s in old.config.parameters)
        return named(old, measurements, config=replace(old.config, poi=poi, parameters=settings))

    return replace(
        workspace,
        channels=[channel(old) for old in workspace.channels],
        observations=[named(o, channels) for o in workspace.observations if o.name not in stray],
        measurements=[measurement(old) for old in moved.measurements],
        groups={
            label: list(dict.fromkeys(modifiers.get(name, name) for name in members))
            for label, members in moved.groups.items()
        },
    )
