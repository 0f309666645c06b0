"""Range checks on the numbers that the counting functions take."""

from collections.abc import Collection

from infer.errors import InputError, suggestion

LARGEST = 1e15
SMALLEST = 1e-100


def check_number(name: str, value: float, low: float = -LARGEST, high: float = LARGEST) -> None:
    if not low <= value <= high:
        raise InputError(
            f"{name} must lie between {low:g} and {high:g}, and {value:.15g} does not."
        )


def check_positive(name: str, value: float, high: float = LARGEST) -> None:
    if value <= 0:
        raise InputError(f"{name} must be above 0, and {value:g} is not.")
    check_number(name, value, SMALLEST, high)


def whole_number(name: str, value: float, low: int = 0) -> int:
    check_number(name, value, low)
    if value != int(value):
        raise InputError(f"{name} must be a whole number, and {value} is not.")
    return int(value)


def check_level(cl: float) -> None:
    if not 0 < cl < 1:
        raise InputError(f"A confidence level lies between 0 and 1, and {cl} does not.")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        hint = suggestion(value, choices) or f" Choose from {', '.join(choices)}."
        raise InputError(f"There is no {name} {value!r}.{hint}")
