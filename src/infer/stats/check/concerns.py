"""What `check` looks for, gravest first."""

from enum import Enum
from typing import NamedTuple


class Concern(Enum):
    """A title, what the size of a case means, and advice."""

    DEGENERATE = (
        "Free factors that the data cannot tell apart",
        "",
        "Only a combination of them is measured. Fix or constrain one, or add a control region.",
    )
    NO_BACKGROUND = (
        "Bins without a positive background",
        "Background",
        "One event there can decide the result. Estimate the background, or merge the bin.",
    )
    NEGATIVE_INTERPOLATION = (
        "Variations that make a yield negative within one sigma",
        "Lowest yield / nominal",
        "The fit can cancel other samples with it. Make the variation smaller or smoother.",
    )
    LOW_COUNTS = (
        "Counts too low for the asymptotic formulae",
        "Effective background",
        "Use --toys for limits and tests.",
    )
    ENORMOUS = (
        "Variations of a factor 2 or more",
        "Varied / nominal",
        "They are often MC noise, and can give the fit several minima. Check the templates.",
    )
    ONE_SIDED = (
        "One-sided variations",
        "Larger shift / nominal",
        "They give kinked or double minima and doubtful errors. Consider symmetrising them.",
    )
    NEGATIVE_YIELD = (
        "Negative yields",
        "Yield",
        "Unless it is an interference term, merge bins or samples, or use more MC events.",
    )
    MC_STATISTICS = (
        "Bins where MC statistics outweigh the data's",
        "MC error / Poisson error",
        "Merge bins, or use more MC events.",
    )
    IGNORED_ERROR = (
        "Uncertainties that are ignored for lack of a yield",
        "Uncertainty",
        "A staterror or shapesys multiplies the yield, so give a small positive one.",
    )
    FRACTIONAL_DATA = (
        "Observations that are not whole numbers",
        "Observed",
        "If these are expected yields left in as a placeholder, no result is an observed one.",
    )
    LEFTOVER_DATA = (
        "Observations without a channel",
        "",
        "No fit uses them. Add the channel if it was left out by mistake.",
    )
    ALIKE_NAMES = (
        "Names that differ only in case, spaces or dashes",
        "",
        "They are separate parameters. Give them one name if they are meant to be correlated.",
    )
    NO_EFFECT = (
        "Parameters without effect",
        "",
        "They change no yield. Check their data, or prune them.",
    )
    EMPTY_SAMPLE = (
        "Empty samples",
        "",
        "They are zero in every bin. Check their data, or prune them.",
    )


class Sighting(NamedTuple):
    concern: Concern
    subject: str
    """The parameter, sample or channel under which the cases are grouped."""
    place: str = ""
    size: float | None = None
    weight: float = 0.0
    """How much it matters, to compare with other cases of the concern."""
