"""Which extensions of pyhf's schema a workspace uses, and the way back to that schema."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from infer.errors import InputError
from infer.workspace.spec import BinError, HistoSys, Morphing, NormPower, NormSys, Sample, Workspace

ZERO_FLOOR = Morphing(floor=0.0)
"""ROOT's rule for every sample with a histosys."""


class Extension(NamedTuple):
    feature: str
    place: str
    essential: bool = True
    """Whether the likelihood depends on it."""

    def __str__(self) -> str:
        return f"{self.feature} ({self.place})"


def extensions(workspace: Workspace) -> Iterator[Extension]:
    """Every use of something that pyhf's schema 1.0.0 does not have."""
    for channel in workspace.channels:
        if channel.edges is not None or channel.axis_label is not None:
            yield Extension("bin edges and axis labels", f"channel {channel.name!r}", False)
        for sample in channel.samples:
            yield from sample_extensions(sample, channel.name)
    for measurement in workspace.measurements:
        for setting in measurement.config.parameters:
            if setting.constraint is not None:
                feature = f"the constraint {setting.constraint!r}"
                yield Extension(feature, f"parameter {setting.name!r}")
            if setting.fixed_bins is not None:
                yield Extension("single fixed bins", f"parameter {setting.name!r}")
    for group in workspace.groups:
        yield Extension("groups of parameters", f"group {group!r}", False)


def sample_extensions(sample: Sample, channel: str) -> Iterator[Extension]:
    place = f"sample {sample.name!r} of channel {channel!r}"
    for modifier in sample.modifiers:
        if type(modifier) is NormSys:
            if modifier.data.interpolation != "code4":
                yield Extension("Combine's lnN interpolation", f"{modifier.name!r} on {place}")
        elif type(modifier) is HistoSys:
            if modifier.data.sharpness != 1:
                yield Extension("Combine's scaled shape", f"{modifier.name!r} on {place}")
        elif type(modifier) is NormPower:
            yield Extension("a power of a free factor", f"{modifier.name!r} on {place}")
        elif type(modifier) is BinError:
            yield Extension("Combine's autoMCStats term", f"{modifier.name!r} on {place}")
    if sample.morphing == ZERO_FLOOR:
        yield Extension("ROOT's floor of 0 on a varied template", place)
    elif sample.morphing is not None:
        yield Extension("Combine's template morphing", place)


def versioned(workspace: Workspace) -> Workspace:
    """The workspace under the oldest version that holds it."""
    return replace(workspace, version="infer-1" if any(extensions(workspace)) else "1.0.0")


def beyond_pyhf(workspace: Workspace) -> list[str]:
    """A warning if pyhf cannot read the workspace as it stands."""
    if workspace.version == "1.0.0":
        return []
    essential = next((found for found in extensions(workspace) if found.essential), None)
    reason = (
        f"pyhf has no place for {essential}" if essential else "--to pyhf writes one that it can"
    )
    return [f"pyhf cannot read this workspace, whose version is 'infer-1': {reason}."]


def as_pyhf(workspace: Workspace) -> tuple[Workspace, list[str]]:
    """The workspace in pyhf's schema, and a sentence for each kind of thing that was left out."""
    left_out: dict[str, Extension] = {}
    for extension in extensions(workspace):
        if extension.essential:
            raise InputError(
                f"pyhf's format cannot hold {extension}, so the likelihood would change."
            )
        left_out.setdefault(extension.feature, extension)
    channels = [replace(channel, edges=None, axis_label=None) for channel in workspace.channels]
    warnings = [
        f"Left out, since pyhf's format has no place for it: {feature}, first in {first.place}."
        for feature, first in left_out.items()
    ]
    return replace(workspace, channels=channels, groups={}, version="1.0.0"), warnings
