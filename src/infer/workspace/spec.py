"""The typed form of a workspace, which follows pyhf's schema 1.0.0."""

from typing import Annotated, Literal

import msgspec

Numbers = Annotated[list[float], msgspec.Meta(min_length=1)]


class Node(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """A part of a workspace. Edits make copies, so parts can be shared between workspaces."""


class NamedModifier(Node, frozen=True, tag_field="type", tag=str.lower):
    name: str

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class RateVariation(Node, frozen=True):
    hi: float
    lo: float


class ShapeVariation(Node, frozen=True):
    hi_data: Numbers
    lo_data: Numbers


class NormSys(NamedModifier, frozen=True):
    data: RateVariation


class HistoSys(NamedModifier, frozen=True):
    data: ShapeVariation


class NormFactor(NamedModifier, frozen=True):
    data: None


class Lumi(NamedModifier, frozen=True):
    data: None


class ShapeFactor(NamedModifier, frozen=True):
    data: None


class ShapeSys(NamedModifier, frozen=True):
    data: Numbers


class StatError(NamedModifier, frozen=True):
    data: Numbers


Modifier = NormSys | HistoSys | NormFactor | Lumi | ShapeFactor | ShapeSys | StatError


class Sample(Node, frozen=True):
    name: str
    data: Numbers
    modifiers: list[Modifier]


class Channel(Node, frozen=True):
    name: str
    samples: Annotated[list[Sample], msgspec.Meta(min_length=1)]

    @property
    def n_bins(self) -> int:
        return len(self.samples[0].data)


class Observation(Node, frozen=True):
    name: str
    data: Numbers


class Setting(Node, frozen=True):
    """A measurement's overrides for one modifier name, with one entry per component."""

    name: str
    inits: Numbers | None = None
    bounds: list[tuple[float, float]] | None = None
    auxdata: Numbers | None = None
    factors: Numbers | None = None
    sigmas: Numbers | None = None
    fixed: bool | None = None


class Config(Node, frozen=True):
    poi: str
    parameters: list[Setting]


class Measurement(Node, frozen=True):
    name: str
    config: Config


class Workspace(Node, frozen=True, kw_only=True):
    channels: Annotated[list[Channel], msgspec.Meta(min_length=1)]
    # A blind analysis has none yet.
    observations: list[Observation] = []
    measurements: Annotated[list[Measurement], msgspec.Meta(min_length=1)]
    version: Literal["1.0.0"]


class Analysis(Node, frozen=True):
    """A patched and checked workspace with one measurement chosen: what a model is compiled from."""

    workspace: Workspace
    measurement: Measurement
    """Its POI is the user's choice where one was made."""
    source: str
    """What to call the workspace in messages."""
    digests: dict[str, str]
    """The SHA-256 of each input, by file name."""
    warnings: list[str]
