"""The results of scans in one and in two parameters."""

from infer.stats.level_sets import Piece
from infer.stats.result import Record, Result


class ScanInterval(Record, frozen=True, kw_only=True):
    """For one parameter with all others profiled, from root finding, whatever range was scanned."""

    parameter: str
    cl: float
    level: float
    """The rise of -2 ln L."""
    lower: float | None
    upper: float | None
    """The outermost ends. They stop at a bound, and are None where the interval is open."""
    pieces: list[Piece]


class Curve(Record, frozen=True, kw_only=True):
    best_fit: float
    twice_delta_nll: list[float | None]
    intervals: list[ScanInterval]


class ScanResult(Result, frozen=True, kw_only=True, tag="scan"):
    """When blind, the main curve is that of the predicted data."""

    parameter: str
    best_fit: float
    values: list[float]
    twice_delta_nll: list[float | None]
    """None beyond a bound, and where the model cannot give the data."""
    intervals: list[ScanInterval]
    expected: Curve | None
    """For the Asimov data of POI = 1."""
    stat_only: Curve | None
    """With every other constrained parameter held at its best fit."""
    blind: bool
    minimizer: str


class Contour(Record, frozen=True, kw_only=True):
    cl: float
    level: float
    lines: list[list[tuple[float, float]]]
    """Interpolated between the scanned points. A closed line ends where it starts."""


class Surface(Record, frozen=True, kw_only=True):
    best_fit: tuple[float, float]
    twice_delta_nll: list[list[float | None]]
    contours: list[Contour]
    intervals: list[ScanInterval]


class ContourResult(Result, frozen=True, kw_only=True, tag="scan-2d"):
    """The fields are those of `ScanResult`, with the first parameter first."""

    parameters: tuple[str, str]
    best_fit: tuple[float, float]
    values: tuple[list[float], list[float]]
    twice_delta_nll: list[list[float | None]]
    contours: list[Contour]
    intervals: list[ScanInterval]
    expected: Surface | None
    stat_only: Surface | None
    blind: bool
    minimizer: str
