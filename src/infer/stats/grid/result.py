"""What a grid of signal points gives."""

from typing import Annotated, Literal

import msgspec

from infer.stats.result import Record, Result

Coordinates = dict[str, float | str]
Band = Annotated[list[float | None], msgspec.Meta(min_length=5, max_length=5)]
Line = list[tuple[float, float]]
"""Vertices along the two axes. A closed line repeats its first one."""

LINES = {"expected": 2, "expected_minus_1_sigma": 1, "expected_plus_1_sigma": 3}
"""The exclusions besides "observed", with their places in a band: -1 sigma excludes the most."""


class GridPoint(Record, frozen=True, kw_only=True):
    """A number is None if the point failed, if no limit exists, or if it needs blinded data."""

    coordinates: Coordinates
    status: Literal["ok", "no limit", "failed"]
    """"no limit" stands for the observed or the median expected one. CLs is still there."""
    failure: str | None = None
    cls: float | None = None
    """At POI = 1."""
    cls_expected: Band = msgspec.field(default_factory=lambda: [None] * 5)
    observed: float | None = None
    """The upper limit on the POI."""
    expected: Band = msgspec.field(default_factory=lambda: [None] * 5)
    predicted: float | None = None
    """When blind: the limit on the predicted data."""
    z: float | None = None
    """The local significance."""
    bounds: list[str] = []
    """What toys could only bound: "cls" and "observed" from above, "z" from below."""
    cls_error: float | None = None
    observed_error: float | None = None
    """The Monte Carlo errors, with toys."""
    cross_section: float | None = None
    """At POI = 1, from the user's table."""
    cross_section_error: float | None = None

    def cls_of(self, line: str) -> float | None:
        return self.cls if line == "observed" else self.cls_expected[LINES[line]]

    def limit_of(self, line: str) -> float | None:
        return self.observed if line == "observed" else self.expected[LINES[line]]

    def as_cross_section(self, limit: float | None) -> float | None:
        """A limit on the POI times the cross-section, if there is one."""
        return limit if limit is None or self.cross_section is None else limit * self.cross_section


class Axis(Record, frozen=True, kw_only=True):
    name: str
    """A key of each point's coordinates, whose values are numbers."""
    logarithmic: bool


class GlobalSignificance(Record, frozen=True, kw_only=True):
    """How often the background alone gives, anywhere in the grid, an excess like the largest."""

    point: str
    z_local: float
    """The square root of q0 there."""
    toys: int
    failed_toys: int
    p_value: float
    """The share of toys with as large an excess."""
    p_error: float
    is_bound: bool
    """Whether no toy had one, so that `p_value` is a 95% upper bound and `z` a lower one."""
    z: float
    """Never below 0."""
    reference_z: float | None = None
    upcrossings: float | None = None
    """Their mean number through `reference_z`. This and the rest need a single axis."""
    p_upcrossings: float | None = None
    p_upcrossings_error: float | None = None
    z_upcrossings: float | None = None


class GridResult(Result, frozen=True, kw_only=True, tag="grid"):
    poi: str
    cl: float
    calculator: str
    """"asymptotic" or "toys"."""
    blind: bool
    axes: list[Axis]
    """One or two. There are none if the points do not make a line or a plane."""
    slice: Coordinates = {}
    """What the points were selected by."""
    points: dict[str, GridPoint]
    """In the order of their coordinates."""
    excluded_ranges: dict[str, list[tuple[float, float]]] = {}
    """With one axis: for "observed", unless blind, and for each of `LINES`."""
    contours: dict[str, list[Line]] = {}
    """With two axes, under the same names. A contour is open where it meets the grid's edge."""
    excluded_areas: dict[str, list[Line]] = {}
    """The contours closed along that edge, with the excluded side on their left."""
    outline: list[Line] = []
    """The grid's edge."""
    cross_section_unit: str | None = None
    """None without a table of cross-sections, and empty if it names no unit."""
    global_significance: GlobalSignificance | None = None

    @property
    def exit_status(self) -> int:
        """1 if a point failed, or a global significance was asked for and could not be had."""
        missing = "global_toys" in self.provenance.options and self.global_significance is None
        return int(missing or any(point.status == "failed" for point in self.points.values()))

    def positions(self, axis: int) -> list[float]:
        """Each point's place along an axis."""
        return [float(point.coordinates[self.axes[axis].name]) for point in self.points.values()]
