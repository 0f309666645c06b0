"""The display file: how channels, samples and parameters appear in plots and tables."""

import itertools
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from infer.errors import InputError
from infer.workspace import spec
from infer.workspace.document import parse_document, read_file
from infer.workspace.faults import counted
from infer.workspace.read import matching
from infer.workspace.schema import convert_document

VERSION = 1
TEXT_KEYS = ("label", "axis", "colour")

DisplaySource = str | os.PathLike[str] | Mapping[str, Any] | None
Text = Annotated[str, msgspec.Meta(min_length=1)] | msgspec.UnsetType


class ChannelEntry(spec.Node, frozen=True):
    label: Text = msgspec.UNSET
    axis: Text = msgspec.UNSET
    edges: list[float] | msgspec.UnsetType = msgspec.UNSET
    bins: list[str | int] | msgspec.UnsetType = msgspec.UNSET
    log: bool | msgspec.UnsetType = msgspec.UNSET


class SampleEntry(spec.Node, frozen=True):
    label: Text = msgspec.UNSET
    colour: Text = msgspec.UNSET


class DisplayFile(spec.Node, frozen=True):
    version: Annotated[int, msgspec.Meta(ge=1)] = VERSION
    channels: dict[str, ChannelEntry] = {}
    samples: dict[str, SampleEntry] = {}
    groups: dict[str, list[str] | str] = {}
    parameters: dict[str, str] = {}


class ChannelLook(msgspec.Struct, frozen=True):
    label: str | None = None
    axis: str | None = None
    edges: list[float] | None = None
    bins: list[str] | None = None
    """A label for each bin."""
    log: bool | None = None
    """None leaves the scale to the plot."""


class SampleLook(msgspec.Struct, frozen=True):
    label: str | None = None
    colour: str | None = None


@dataclass(frozen=True)
class Display:
    """A display file with its globs resolved, on top of what the workspace itself says."""

    channels: dict[str, ChannelLook]
    shown_as: dict[str, str]
    """For every sample, its group's name or else its own."""
    samples: dict[str, SampleLook]
    """By the name shown."""
    parameters: dict[str, str]
    digests: dict[str, str] = field(default_factory=dict)


def read_display(
    source: DisplaySource | Display, channels: list[spec.Channel], parameters: Iterable[str]
) -> Display:
    """Read and check a display file, or a mapping with the same content, against a model."""
    if isinstance(source, Display):
        return source
    name, digests = "The display settings", {}
    document: Any = source or {}
    if isinstance(source, str | os.PathLike):
        file = read_file(source)
        name, digests = file.name, {file.name: file.digest}
        document = parse_document(file, text_keys=TEXT_KEYS)
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{name} has version {version}, and this infer reads only up to {VERSION}. "
            "Upgrade infer."
        )
    given = convert_document(document, DisplayFile, name)
    try:
        shown_as = _grouped(given.groups, [s.name for c in channels for s in c.samples])
        known = list(parameters)
        labels = {
            parameter: label
            for pattern, label in given.parameters.items()
            for parameter in sorted(matching([pattern], known, "parameter"))
        }
        samples = _sample_looks(given.samples, shown_as)
        return Display(_channel_looks(given.channels, channels), shown_as, samples, labels, digests)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _grouped(groups: Mapping[str, list[str] | str], samples: list[str]) -> dict[str, str]:
    group_of: dict[str, str] = {}
    for group, patterns in groups.items():
        for sample in sorted(matching(patterns, samples, "sample")):
            if group_of.setdefault(sample, group) != group:
                raise InputError(
                    f"the sample {sample!r} is in the groups {group_of[sample]!r} and {group!r}."
                )
    for group in groups:
        if group in samples and group not in group_of:
            raise InputError(f"the group {group!r} has the name of a sample that is not in it.")
    return {sample: group_of.get(sample, sample) for sample in samples}


def _overlaid[Look: (ChannelLook, SampleLook)](
    looks: dict[str, Look], entries: Mapping[str, Any], what: str
) -> dict[str, Look]:
    """Later entries override earlier ones, field by field."""
    for pattern, entry in entries.items():
        fields = msgspec.to_builtins(entry)
        if "bins" in fields:
            fields["bins"] = [str(label) for label in fields["bins"]]
        for name in matching([pattern], looks, what):
            looks[name] = msgspec.structs.replace(looks[name], **fields)
    return looks


def _channel_looks(
    entries: Mapping[str, ChannelEntry], channels: list[spec.Channel]
) -> dict[str, ChannelLook]:
    looks = {c.name: ChannelLook(axis=c.axis_label, edges=c.edges) for c in channels}
    looks = _overlaid(looks, entries, "channel")
    for channel in channels:
        look, size = looks[channel.name], channel.n_bins
        place = f"the channel {channel.name!r} has {counted(size, 'bin')}, so it needs"
        if look.bins is not None and len(look.bins) != size:
            raise InputError(f"{place} {counted(size, 'label')} in bins, not {len(look.bins)}.")
        if look.edges is not None:
            if len(look.edges) != size + 1:
                raise InputError(f"{place} {size + 1} edges, not {len(look.edges)}.")
            if not all(-math.inf < a < b < math.inf for a, b in itertools.pairwise(look.edges)):
                raise InputError(f"the edges of {channel.name!r} must be finite and ascending.")
    return looks


def _sample_looks(
    entries: Mapping[str, SampleEntry], shown_as: Mapping[str, str]
) -> dict[str, SampleLook]:
    looks = dict.fromkeys(shown_as.values(), SampleLook())
    for name, entry in entries.items():
        if name in shown_as and name not in looks:
            raise InputError(
                f"the sample {name!r} is shown as part of {shown_as[name]!r}. Give the label and "
                "the colour to that group."
            )
        if isinstance(entry.colour, str) and not _is_colour(entry.colour):
            raise InputError(
                f"{entry.colour!r}, given to {name!r}, is not a colour. Use a name such as "
                "steelblue, or '#3f90da' with its quotes."
            )
    return _overlaid(looks, entries, "sample")


def _is_colour(text: str) -> bool:
    if re.fullmatch("#[0-9a-fA-F]{6}", text):
        return True
    from matplotlib.colors import is_color_like

    return is_color_like(text)
