"""Range checks on the numbers that the counting functions take."""

from infer.errors import InputError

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
