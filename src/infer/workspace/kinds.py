"""What each type of modifier asks of its parameters and their settings."""

from typing import NamedTuple


class Kind(NamedTuple):
    family: str
    """Modifiers may share a name, and so a parameter, only within a family."""
    per_bin: bool
    settings: tuple[str, ...]
    """The lists that a measurement may give for it."""
    init: float | None
    bounds: tuple[float, float] | None


FREE = ("inits", "bounds")
FACTOR = Kind("normfactor", False, FREE, 1.0, (0.0, 10.0))
SYSTEMATIC = Kind("systematic", False, (*FREE, "auxdata"), 0.0, (-5.0, 5.0))

KINDS = {
    "histosys": SYSTEMATIC,
    "normsys": SYSTEMATIC,
    "normfactor": FACTOR,
    "normpower": FACTOR,
    "lumi": Kind("lumi", False, (*FREE, "auxdata", "sigmas"), None, None),
    "shapefactor": Kind("shapefactor", True, FREE, 1.0, (0.0, 10.0)),
    "shapesys": Kind("shapesys", True, (*FREE, "auxdata", "factors"), 1.0, (1e-10, 10.0)),
    "staterror": Kind("staterror", True, (*FREE, "auxdata", "sigmas"), 1.0, (1e-10, 10.0)),
    "binerror": Kind("binerror", True, (*FREE, "auxdata"), 0.0, (-7.0, 7.0)),
}


class Group(NamedTuple):
    """The parameters behind one modifier name."""

    types: tuple[str, ...]
    size: int

    @property
    def kind(self) -> Kind:
        return KINDS[self.types[0]]
