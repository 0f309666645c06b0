"""The parts of HS3 that describe a HistFactory model, as ROOT writes them."""

from typing import Annotated, Any

import msgspec

from infer.workspace import limits

NO_ERROR = 1e-100
"""Stands for an error of 0 where ROOT's importer needs a positive one."""


class Named(msgspec.Struct, kw_only=True):
    name: str
    type: str = ""


class Axis(Named, kw_only=True):
    min: float | None = None
    max: float | None = None
    nbins: Annotated[int, msgspec.Meta(ge=1, le=limits.BINS)] | None = None
    edges: Annotated[list[float], msgspec.Meta(min_length=2)] | None = None


class Contents(msgspec.Struct):
    contents: list[float]
    errors: list[float] | None = None


class ModifierData(msgspec.Struct, forbid_unknown_fields=True):
    hi: float | Contents | None = None
    lo: float | Contents | None = None
    vals: list[float] | None = None


class Modifier(msgspec.Struct, forbid_unknown_fields=True):
    type: str
    name: str = ""
    parameter: str | None = None
    parameters: list[str] | None = None
    constraint: str | None = None
    """A kind of constraint, or the name of a distribution."""
    constraint_name: str | None = None
    constraint_type: str | None = None
    interpolation: Any = None
    data: ModifierData | None = None


class Sample(Named, kw_only=True):
    data: Contents
    modifiers: list[Modifier] = []


class StatConfig(msgspec.Struct):
    threshold: float = msgspec.field(name="relThreshold", default=0.0)
    constraint: str | None = None
    constraint_type: str | None = None


class HistFactory(Named, kw_only=True):
    axes: Annotated[list[Axis], msgspec.Meta(min_length=1)]
    samples: Annotated[list[Sample], msgspec.Meta(min_length=1)]
    staterror: StatConfig = msgspec.field(default_factory=StatConfig)
    default_interpolation: Any = None


class Normal(Named, kw_only=True):
    x: float | str
    mean: float | str
    sigma: float | str


class Data(Named, kw_only=True):
    axes: list[Axis] = []
    contents: list[float] | None = None
    entries: list[list[float]] | None = None
    weights: list[float] | None = None


class Likelihood(Named, kw_only=True):
    distributions: Annotated[list[str], msgspec.Meta(min_length=1)]
    data: list[str] = []
    aux_distributions: list[str] = []


class Domain(Named, kw_only=True):
    axes: list[Axis] = []


class Value(Named, kw_only=True):
    value: float | None = None
    const: bool = False
    min: float | None = None
    max: float | None = None


class Point(Named, kw_only=True):
    parameters: list[Value] = []


class Analysis(Named, kw_only=True):
    likelihood: str
    parameters_of_interest: list[str] = []
    domains: list[str] = []
    domain: str | None = None
    init: str | None = None
    prior: str | None = None


class Document(msgspec.Struct):
    distributions: list[dict[str, Any]]
    functions: list[Named] = []
    data: list[Data] = []
    likelihoods: list[Likelihood] = []
    domains: list[Domain] = []
    parameter_points: list[Point] = []
    analyses: list[Analysis] = []
    metadata: dict[str, Any] = {}
