"""Checks of the arguments that the questions share."""

from collections.abc import Sequence

from infer.errors import InputError, suggestion

LOWEST_LEVEL = 1e-3


def check_cl(cl: float) -> float:
    if not LOWEST_LEVEL <= cl < 1:
        raise InputError(
            f"The confidence level must lie between {LOWEST_LEVEL} and 1, such as 0.95, not {cl}."
        )
    return float(cl)


def check_choice(what: str, given: str, known: Sequence[str]) -> None:
    if given not in known:
        near = suggestion(str(given), known)
        raise InputError(f"The {what} must be one of {', '.join(known)}, not {given!r}.{near}")
