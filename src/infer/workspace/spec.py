"""The typed form of a workspace: pyhf's schema 1.0.0, and the extensions that other formats need.

An extension is valid in a file only under the version "infer-1". docs/formats.md defines them.
"""

from typing import Annotated, Literal

import msgspec

from infer.workspace.limits import POWER

Numbers = Annotated[list[float], msgspec.Meta(min_length=1)]

UNBOUNDED = 1e30
"""A bound of this size or more is no bound: JSON has no infinity."""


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
    interpolation: Literal["code4", "lnN"] = "code4"
    """Extension. "lnN" is Combine's rule, which joins the two ends in the logarithm."""


class ShapeVariation(Node, frozen=True):
    hi_data: Numbers
    lo_data: Numbers
    sharpness: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    """Extension. The two sides are joined smoothly where |parameter| < 1 / sharpness."""


class NormSys(NamedModifier, frozen=True):
    data: RateVariation


class HistoSys(NamedModifier, frozen=True):
    data: ShapeVariation


class NormFactor(NamedModifier, frozen=True):
    data: None


class NormPower(NamedModifier, frozen=True):
    """Extension. A normfactor's parameter, raised to this power."""

    data: Annotated[int, msgspec.Meta(ge=-POWER, le=POWER)]


class Lumi(NamedModifier, frozen=True):
    data: None


class ShapeFactor(NamedModifier, frozen=True):
    data: None


class ShapeSys(NamedModifier, frozen=True):
    data: Numbers


class StatError(NamedModifier, frozen=True):
    data: Numbers


class BinError(NamedModifier, frozen=True):
    """Extension. Adds x sqrt(sum of (c e)^2) to each bin of one channel, x being a unit Gaussian.

    The sum is over the samples that carry the name: e is `data`, and c is the product of the
    sample's scalar factors.
    """

    data: Numbers


Modifier = (
    NormSys
    | HistoSys
    | NormFactor
    | NormPower
    | Lumi
    | ShapeFactor
    | ShapeSys
    | StatError
    | BinError
)


class Morphing(Node, frozen=True):
    """Extension. How a sample's histosys modifiers make its template, in the order given here."""

    logarithmic: bool = False
    """They shift the logarithm of the contents."""
    floor: Annotated[float, msgspec.Meta(ge=0)] | None = None
    """No bin of the template goes below this."""
    normalized: bool = False
    """The template is rescaled to the sum of the nominal one."""


class Sample(Node, frozen=True):
    name: str
    data: Numbers
    modifiers: list[Modifier]
    morphing: Morphing | None = None


class Channel(Node, frozen=True):
    name: str
    samples: Annotated[list[Sample], msgspec.Meta(min_length=1)]
    edges: Numbers | None = None
    """Extension. The ascending bin edges, one more than the bins."""
    axis_label: str | None = None
    """Extension. The title of the histograms' axis."""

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
    fixed_bins: list[int] | None = None
    """Extension. Components that are held although the others are free."""
    constraint: Literal["gaussian", "poisson", "none"] | None = None
    """Extension. Replaces the modifier's own constraint.

    It is Gaussian(auxdata | x, sigmas) or Poisson(auxdata | factors x). A staterror or a shapesys
    that leaves those out keeps the relative width that its data give.
    """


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
    groups: dict[str, list[str]] = {}
    """Extension. Named sets of modifier names, for the uncertainty breakdown. They may overlap."""
    version: Literal["1.0.0", "infer-1"]


class Analysis(Node, frozen=True):
    """A patched and checked workspace with one measurement chosen: the input of a model."""

    workspace: Workspace
    measurement: Measurement
    """Its POI is the user's choice where one was made."""
    source: str
    """What to call the workspace in messages."""
    digests: dict[str, str]
    """The SHA-256 of each input, by file name."""
    warnings: list[str]
    leftover_data: list[str] = []
    """The observations that were dropped for lack of a channel, unless a patch removed it."""
