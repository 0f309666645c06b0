"""A HistFactory model as ROOT holds it, which is what XML and HS3 both describe."""

from dataclasses import dataclass, field
from itertools import product
from typing import Literal, NamedTuple

from infer.workspace.formats.files import Array
from infer.workspace.spec import HistoSys, NormFactor, NormSys

LUMI = "Lumi"
ALPHA = "alpha_"
ALPHA_LIMIT = 5.0
SHAPE_FACTOR_LIMIT = 1000.0

Constraint = Literal["gaussian", "poisson", "none"]
Scalar = NormFactor | NormSys | HistoSys


class Variable(NamedTuple):
    value: float
    low: float
    high: float
    constant: bool = False


class Gaussian(NamedTuple):
    mean: float
    sigma: float


UNIT_GAUSSIAN = Gaussian(0.0, 1.0)
DEFAULT_ALPHA = Variable(0.0, -ALPHA_LIMIT, ALPHA_LIMIT)


@dataclass(eq=False)
class Gammas:
    """One factor for each bin: a StatError, a ShapeSys or a ShapeFactor."""

    name: str
    variables: list[str]
    constraint: Constraint
    widths: Array
    """Relative. A constrained bin without one is constant."""

    def defaults(self, threshold: float = 0.0) -> dict[str, Variable]:
        if self.constraint == "none":
            return dict.fromkeys(self.variables, Variable(1.0, 0.0, SHAPE_FACTOR_LIMIT))
        return {
            name: Variable(1.0, 0.0, 1 + 5 * width, width < threshold)
            if width > 0
            else Variable(1.0, 0.0, 10.0, True)
            for name, width in zip(self.variables, self.widths.tolist(), strict=True)
        }


@dataclass
class Process:
    name: str
    nominal: Array
    scalars: list[Scalar] = field(default_factory=list)
    """Named after their variables."""
    gammas: list[Gammas] = field(default_factory=list)
    errors: Array | None = None
    """Present if the process shares in its region's StatError."""


@dataclass
class Region:
    name: str
    processes: list[Process]
    data: list[float] | None
    stat: Gammas | None
    edges: list[float] | None = None
    axis_label: str | None = None


@dataclass
class Setup:
    """A measurement: the state of every variable, and the constraints on the scalar ones."""

    name: str
    poi: str
    variables: dict[str, Variable]
    gaussians: dict[str, Gaussian]


@dataclass
class RooModel:
    regions: list[Region]
    setups: list[Setup]


def gamma_names(name: str, shape: tuple[int, ...]) -> list[str]:
    """ROOT's names for the variables of a set of gammas, in the order of our bins."""
    return ["_".join([f"gamma_{name}_bin", *map(str, at)]) for at in product(*map(range, shape))]


def stat_widths(total: Array, variance: Array) -> Array:
    """ROOT gives a bin no StatError unless its total is positive."""
    positive = total > 0
    widths: Array = variance**0.5 * positive / (total * positive + ~positive)
    return widths
