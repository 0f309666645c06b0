"""From files to a patched and checked analysis."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from infer.errors import InputError, suggestion
from infer.workspace import spec
from infer.workspace.check_samples import CheckedSample, check_sample, repeated
from infer.workspace.checks import Demands, History, check_workspace
from infer.workspace.document import no_garbage_collection
from infer.workspace.faults import counted, refusal, some
from infer.workspace.formats import Blinding
from infer.workspace.formats.extensions import extensions
from infer.workspace.patch import Operation, PatchSet, Point, apply_patch, digest_matches, open_node
from infer.workspace.schema import convert_document
from infer.workspace.sources import (
    Input,
    PatchSetSource,
    PatchSource,
    WorkspaceSource,
    read_input,
    workspace_input,
)


class Patched(NamedTuple):
    """A workspace that fits the schema, but may still contradict itself."""

    workspace: spec.Workspace
    name: str
    digests: dict[str, str]
    warnings: tuple[str, ...]
    hidden_channels: set[str]


def read_analysis(
    source: WorkspaceSource = None,
    *,
    patches: Sequence[PatchSource] = (),
    patchset: PatchSetSource | None = None,
    point: str | None = None,
    measurement: str | None = None,
    poi: str | None = None,
    blind: Blinding = False,
    mass: float | None = None,
    complete: bool = True,
) -> spec.Analysis:
    """Read, patch and check a workspace, or raise an InputError that lists all its faults.

    `source` is a path, `-` for standard input, None for the current folder's workspace, a dict or
    a `pyhf.Workspace`. The patchset's `point` is applied first, and then the `patches` in order.
    `blind` is True, or globs for the channels whose observations are dropped unread.
    With `complete=False` the signal and the observations may still be missing, as they may be in
    a workspace that is only looked at or edited.
    """
    background = Background(
        source,
        patchset=patchset,
        measurement=measurement,
        poi=poi,
        blind=blind,
        mass=mass,
        complete=complete,
    )
    return background.analysis(point=point, patches=patches)


def matching(patterns: Iterable[str], names: Iterable[str], what: str) -> set[str]:
    """The names that any of the globs match. A glob that matches nothing is an error."""
    known = dict.fromkeys(names)
    matched = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        found = {pattern} if pattern in known else {n for n in known if fnmatchcase(n, pattern)}
        if not found:
            advice = suggestion(pattern, known) or (f" There are {some(known)}." if known else "")
            raise InputError(f"No {what} matches {pattern!r}.{advice}")
        matched |= found
    return matched


class Background:
    """A workspace that is read once and then patched many times, as for a grid of signals.

    The analyses share every channel and sample that their patches leave alone, as the very same
    objects, and those samples are checked only once. It can be pickled.
    """

    def __init__(
        self,
        source: WorkspaceSource | Input = None,
        *,
        patchset: PatchSetSource | None = None,
        measurement: str | None = None,
        poi: str | None = None,
        blind: Blinding = False,
        mass: float | None = None,
        complete: bool = True,
    ) -> None:
        self._demands = Demands(measurement, poi, complete)
        self._blind = [blind] if isinstance(blind, str) else blind
        with no_garbage_collection():
            base = workspace_input(source, mass=mass, measurement=measurement, blind=self._blind)
            self.name, self.digests, self._warnings = base.name, base.digests, base.warnings
            self.labels: list[str] = []
            """What the coordinates of the patchset's points are."""
            self._points: dict[str, Point] = {}
            self._patchset_name = ""
            if patchset is not None:
                self._read_patchset(read_input(patchset, "patchset"), base)
            self._document = dict(base.document)
            self._channels: list[spec.Channel] = []
            # Channels that do not fit yet stay as they are, since a patch may complete them.
            with contextlib.suppress(msgspec.ValidationError, KeyError):
                self._channels = msgspec.convert(self._document["channels"], list[spec.Channel])
                self._document["channels"] = self._channels

    @property
    def points(self) -> dict[str, list[int | float | str]]:
        """The patchset's point names, each with its values in the order of `labels`."""
        return {name: point.metadata.values for name, point in self._points.items()}

    def analysis(
        self, *, point: str | None = None, patches: Sequence[PatchSource] = ()
    ) -> spec.Analysis:
        """Apply a point of the patchset and then the patches, and check the outcome."""
        return self.check(self.patched(point=point, patches=patches))

    def patched(self, *, point: str | None = None, patches: Sequence[PatchSource] = ()) -> Patched:
        """The patched and blinded workspace, with only its schema checked."""
        document, digests = self._document, dict(self.digests)
        applied = []
        if point is not None or self._points:
            chosen = self._point(point)
            applied.append(f"{self._patchset_name}, point {chosen.metadata.name!r}")
            document = apply_patch(document, chosen.patch, applied[-1])
        for source in [patches] if isinstance(patches, str | os.PathLike) else patches:
            patch = read_input(source, "patch")
            operations = convert_document(patch.document, list[Operation], patch.name)
            document = apply_patch(document, operations, patch.name)
            applied.append(patch.name)
            for name, digest in patch.digests.items():
                digests[f"{name} ({len(applied)})" if name in digests else name] = digest
        name = f"{self.name} with {' and '.join(applied)}" if applied else self.name
        document, hidden = self._blinded(document)
        workspace = convert_document(document, spec.Workspace, name)
        if workspace.version == "1.0.0" and (extension := next(extensions(workspace), None)):
            raise InputError(
                f"{name}: version 1.0.0 has no place for {extension}. "
                "Remove it, or set the version to 'infer-1', which pyhf cannot read."
            )
        return Patched(workspace, name, digests, self._warnings, hidden)

    def check(self, patched: Patched, *, every_measurement: bool = False) -> spec.Analysis:
        workspace = patched.workspace
        demands = self._demands._replace(every_measurement=every_measurement)
        with no_garbage_collection():
            history = History(
                patched.hidden_channels,
                self.modifier_names,
                {name for _, name in _named_items(self._document.get("observations")) if name},
                self._check_sample,
            )
            measurement, warnings = check_workspace(workspace, patched.name, demands, history)
        # Published patches remove channels and leave their observations behind.
        channels = {channel.name for channel in workspace.channels}
        observations = [item for item in workspace.observations if item.name in channels]
        known = channels.union(channel.name for channel in self._channels)
        return spec.Analysis(
            workspace=replace(workspace, observations=observations),
            measurement=measurement,
            source=patched.name,
            digests=patched.digests,
            warnings=[*patched.warnings, *warnings],
            leftover_data=[o.name for o in workspace.observations if o.name not in known],
        )

    def __getstate__(self) -> dict[str, Any]:
        # The checked samples are found by their ids, which mean nothing in another process.
        return {key: value for key, value in vars(self).items() if key != "_checked_samples"}

    @cached_property
    def _checked_samples(self) -> dict[int, CheckedSample]:
        return {id(s): check_sample(s) for channel in self._channels for s in channel.samples}

    @cached_property
    def modifier_names(self) -> set[str]:
        """Before any patch."""
        checked = self._checked_samples.values()
        return {name for name, _ in set().union(*(sample.modifiers for sample in checked))}

    def _check_sample(self, sample: spec.Sample) -> CheckedSample:
        return self._checked_samples.get(id(sample)) or check_sample(sample)

    def _read_patchset(self, source: Input, base: Input) -> None:
        patchset = convert_document(source.document, PatchSet, source.name)
        self._patchset_name = source.name
        self.digests = self.digests | source.digests
        self.labels = patchset.metadata.labels
        self._points = {point.metadata.name: point for point in patchset.patches}
        faults = [
            f"it was made for another background: its {algorithm} digest is not that of "
            f"{base.name}. Use the background that was published with it, unedited; changes to it "
            "can follow as a --patch."
            for algorithm, digest in patchset.metadata.digests.items()
            if not digest_matches(base.document, algorithm, digest)
        ][:1]
        faults += [
            f"the point name {name!r} is repeated. Give each point its own."
            for name in repeated(point.metadata.name for point in patchset.patches)
        ]
        faults += [
            f"point {name!r} has {counted(len(values), 'value')} for the labels {self.labels}."
            for name, values in self.points.items()
            if len(values) != len(self.labels)
        ]
        if faults:
            raise refusal(source.name, faults)

    def _point(self, name: str | None) -> Point:
        if not self._points:
            raise InputError(f"The point {name!r} needs a patchset. Give one with --patchset.")
        if name is None and len(self._points) == 1:
            return next(iter(self._points.values()))
        if name is None:
            raise InputError(
                f"Choose a point of {self._patchset_name} with --point: {some(self._points)}."
            )
        if name not in self._points:
            advice = suggestion(name, self._points) or f" It has {some(self._points)}."
            raise InputError(f"{self._patchset_name} has no point {name!r}.{advice}")
        return self._points[name]

    def _blinded(self, document: Any) -> tuple[Any, set[str]]:
        """The document without the observations to hide, and the names of their channels."""
        if not self._blind or not isinstance(document, dict):
            return document, set()
        names = [name for _, name in _named_items(document.get("channels")) if name is not None]
        if self._blind is True:
            return document | {"observations": []}, set(names)
        hidden = matching(self._blind, names, f"channel of {self.name}")
        # An item without a name may be of any channel.
        observations = _named_items(document.get("observations"))
        shown = [item for item, name in observations if name is not None and name not in hidden]
        return document | {"observations": shown}, hidden


def _named_items(items: Any) -> list[tuple[Any, str | None]]:
    """The items of a list whose shape is not checked yet, each with its name if it has one."""
    named = []
    for item in items if isinstance(items, list | tuple) else ():
        name = fields.get("name") if isinstance(fields := open_node(item), dict) else None
        named.append((item, name if isinstance(name, str) else None))
    return named
