"""Joining workspaces into one likelihood, in which modifiers of one name are one parameter."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from infer.errors import InputError
from infer.workspace import spec
from infer.workspace.check_samples import repeated
from infer.workspace.checks import Demands, check_workspace
from infer.workspace.edit import (
    finish,
    modifier_types,
    read_unchecked,
    renamed,
)
from infer.workspace.edit_settings import Preference, merge_settings, with_settings
from infer.workspace.faults import counted, some
from infer.workspace.read import Patched, matching
from infer.workspace.sources import WorkspaceSource
from infer.workspace.write import Edited

# These belong to the bins of one channel, so no other workspace can share them.
LOCAL_TYPES = ("staterror", "shapesys", "binerror")
SYSTEMATICS = ("normsys", "histosys")
FAR_TAIL = 4.0
LISTED_NAMES = 500


def combine(
    sources: Sequence[WorkspaceSource],
    *,
    labels: Sequence[str] = (),
    separate: Sequence[str] = (),
    poi: str | None = None,
    prefer: Preference = None,
    mass: float | None = None,
) -> Edited:
    """The product of the workspaces' likelihoods. The notes say which parameters they share.

    With `labels`, one for each workspace, channels whose names clash get `_LABEL` appended.
    Modifiers that the globs of `separate` match stay independent, in the same way. `prefer` says
    whose settings count where those of a shared parameter disagree.
    """
    separate = [separate] if isinstance(separate, str) else separate
    if isinstance(sources, str) or len(sources) < 2:
        raise InputError("Give at least two workspaces to combine.")
    if labels and (len(labels) != len(sources) or repeated(labels)):
        raise InputError(f"Give a different --label for each of the {len(sources)} workspaces.")
    parts = [read_unchecked(source, mass) for source in sources]
    for part in parts:
        check_workspace(part.workspace, part.name, Demands(complete=False, every_measurement=True))
    clashes = _in_several([c.name for c in part.workspace.channels] for part in parts)
    if clashes and not labels:
        raise InputError(
            f"Several workspaces have a channel named {some(clashes)}. If those hold different "
            "events, give a --label for each workspace, which is appended to such names."
        )
    types = [modifier_types(part.workspace) for part in parts]
    apart = _independent(parts, types, separate)
    keeps_lumi = next((kinds for kinds in types if kinds.get("lumi") == "lumi"), None)
    if not clashes:
        apart -= _harmless_staterrors(parts, types, apart)
    labels = labels or [str(number + 1) for number in range(len(parts))]
    labelled = {f"{name}_{label}" for name in apart for label in labels}
    if taken := sorted(labelled.intersection(name for kinds in types for name in kinds)):
        raise InputError(f"The names {some(taken)} are in use already. Choose others with --label.")
    workspaces = [
        _labelled(
            part.workspace,
            label,
            clashes,
            apart.intersection(kinds) - ({"lumi"} if kinds is keeps_lumi else set()),
        )
        for part, kinds, label in zip(parts, types, labels, strict=True)
    ]
    types = [modifier_types(workspace) for workspace in workspaces]
    shared = [n for n in _in_several(types) if all(k.get(n) != "staterror" for k in types)]
    notes = [
        f"The workspaces share {counted(len(shared), 'modifier')}, now fully correlated: "
        f"{some(shared, LISTED_NAMES)}."
        if shared
        else "The workspaces share no parameter."
    ]
    if apart:
        notes.append(f"Kept independent, with {some(labels)} appended: {some(sorted(apart))}.")
    warnings = [warning for part in parts for warning in part.warnings]
    measurements = []
    for name, chosen in _matched_measurements(workspaces):
        settings = _own_settings(chosen, types)
        warnings += _one_sided_settings(settings, types, shared)
        common_poi = _common_poi(chosen) if poi is None else poi
        merged = merge_settings(
            _widened([setting for own in settings for setting in own], types, common_poi),
            prefer,
            "Choose with --prefer first or last, or keep the parameters apart with --separate.",
        )
        measurements.append(spec.Measurement(name, spec.Config(common_poi, merged)))
    combined = _joined(workspaces, measurements)
    if poi is not None:
        check_workspace(combined, "the combination", Demands(poi=poi, complete=False))
    return finish(combined, "the combination", notes, warnings, parts)


def _in_several(collections: Iterable[Iterable[str]]) -> list[str]:
    counts = Counter(name for names in collections for name in names)
    return sorted(name for name, times in counts.items() if times > 1)


def _independent(
    parts: list[Patched], types: list[dict[str, str]], separate: Sequence[str]
) -> set[str]:
    """The names that the workspaces have in common, but that are not to be one parameter."""
    common = _in_several(types)
    # A glob spares these, which must be named in full.
    spared = {m.config.poi for part in parts for m in part.workspace.measurements} | {"lumi"}
    apart = matching(separate, common, "modifier that the workspaces share")
    apart -= spared.difference(separate)
    # A datacard's lumi is a log-normal, which cannot be HistFactory's Gaussian factor.
    if len({kinds["lumi"] == "lumi" for kinds in types if "lumi" in kinds}) > 1:
        apart.add("lumi")
    return apart | {n for n in common if any(kinds.get(n) in LOCAL_TYPES for kinds in types)}


def _labelled(
    workspace: spec.Workspace, label: str, channels: Iterable[str], modifiers: Collection[str]
) -> spec.Workspace:
    if "lumi" in modifiers and modifier_types(workspace)["lumi"] == "lumi":
        workspace = _lumi_as_factor(workspace)
    names = {"channel": channels, "modifier": modifiers}
    return renamed(workspace, {what: {n: f"{n}_{label}" for n in names[what]} for what in names})


def _lumi_as_factor(workspace: spec.Workspace) -> spec.Workspace:
    """The same likelihood, in a form that can take another name."""
    factor = spec.NormFactor("lumi", None)

    def sample(old: spec.Sample) -> spec.Sample:
        return replace(old, modifiers=[factor if m.name == "lumi" else m for m in old.modifiers])

    def setting(old: spec.Setting) -> spec.Setting:
        return replace(old, constraint=old.constraint or "gaussian") if old.name == "lumi" else old

    return replace(
        workspace,
        channels=[replace(c, samples=list(map(sample, c.samples))) for c in workspace.channels],
        measurements=[
            with_settings(m, list(map(setting, m.config.parameters)))
            for m in workspace.measurements
        ],
    )


def _harmless_staterrors(
    parts: list[Patched], types: list[dict[str, str]], names: set[str]
) -> set[str]:
    """A staterror's bins are independent under one name too, unless settings tie them together."""
    with_settings = {
        setting.name
        for part in parts
        for measurement in part.workspace.measurements
        for setting in measurement.config.parameters
    }
    return {
        name
        for name in names - with_settings
        if all(kinds.get(name, "staterror") == "staterror" for kinds in types)
    }


def _matched_measurements(
    workspaces: list[spec.Workspace],
) -> Iterator[tuple[str, list[spec.Measurement]]]:
    """Measurements of one name go together, and a workspace without that name gives its first."""
    by_name = [{m.name: m for m in workspace.measurements} for workspace in workspaces]
    firsts = [workspace.measurements[0] for workspace in workspaces]
    seen = set()
    for name in dict.fromkeys(name for own in by_name for name in own):
        chosen = [own.get(name, first) for own, first in zip(by_name, firsts, strict=True)]
        if (key := tuple(measurement.name for measurement in chosen)) not in seen:
            seen.add(key)
            yield name, chosen


def _own_settings(
    measurements: list[spec.Measurement], types: list[dict[str, str]]
) -> list[list[spec.Setting]]:
    """Leftover settings are dropped, or they would act on another workspace's parameter."""
    return [
        [s for s in m.config.parameters if s.name in kinds or s.name == m.config.poi]
        for m, kinds in zip(measurements, types, strict=True)
    ]


def _one_sided_settings(
    settings: list[list[spec.Setting]], types: list[dict[str, str]], shared: list[str]
) -> Iterator[str]:
    def given_by_some(key: str) -> list[str]:
        given = Counter(s.name for own in settings for s in own if getattr(s, key))
        return [name for name in shared if 0 < given[name] < sum(name in kinds for kinds in types)]

    constrained = given_by_some("constraint")
    if unlike := [n for n in constrained if any(kinds.get(n) in SYSTEMATICS for kinds in types)]:
        raise InputError(
            f"The workspaces give {some(unlike)} different kinds of constraint. Make them agree, "
            "or keep the parameters apart with --separate."
        )
    for names, verb in (
        (given_by_some("fixed"), "fix"),
        (constrained, "constrain"),
        ([name for name in given_by_some("auxdata") if name not in constrained], "shift"),
    ):
        if names:
            yield f"Only some of the workspaces {verb} {some(names)}. One setting holds for all."


def _widened(
    settings: list[spec.Setting], types: list[dict[str, str]], poi: str
) -> list[spec.Setting]:
    """Bounds that only keep a fit in range are no contradiction, so the widest hold.

    Those are the upper one of the parameter of interest, and those of a unit Gaussian that lie far
    in its tails.
    """
    ranges: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for setting in settings:
        ranges[setting.name] += setting.bounds or ()

    def widened(setting: spec.Setting) -> spec.Setting:
        if not setting.bounds or len(setting.bounds) > 1 or setting.constraint:
            return setting
        lows, highs = zip(*ranges[setting.name], strict=True)
        if setting.name == poi:
            return replace(setting, bounds=[(setting.bounds[0][0], max(highs))])
        is_systematic = any(kinds.get(setting.name) in SYSTEMATICS for kinds in types)
        if is_systematic and min(-max(lows), min(highs)) >= FAR_TAIL:
            return replace(setting, bounds=[(min(lows), max(highs))])
        return setting

    return [widened(setting) for setting in settings]


def _common_poi(measurements: list[spec.Measurement]) -> str:
    pois = list(dict.fromkeys(m.config.poi for m in measurements if m.config.poi))
    if len(pois) > 1:
        raise InputError(
            f"The workspaces have different parameters of interest: {some(pois)}. If they are one "
            "signal strength, use `infer workspace rename` first. Otherwise choose with --poi."
        )
    return pois[0] if pois else ""


def _joined(
    workspaces: list[spec.Workspace], measurements: list[spec.Measurement]
) -> spec.Workspace:
    observations = []
    groups: dict[str, list[str]] = {}
    for workspace in workspaces:
        channels = {channel.name for channel in workspace.channels}
        observations += [item for item in workspace.observations if item.name in channels]
        for label, members in workspace.groups.items():
            groups[label] = list(dict.fromkeys([*groups.get(label, ()), *members]))
    return replace(
        workspaces[0],
        channels=[channel for workspace in workspaces for channel in workspace.channels],
        observations=observations,
        measurements=measurements,
        groups=groups,
    )
