"""How faults and their places are worded."""

from collections.abc import Iterable, Sequence

from infer.errors import InputError

SHOWN_FAULTS = 30


def refusal(source: str, faults: Sequence[str], *, all_found: bool = True) -> InputError:
    """One error that lists the faults of an input."""
    if len(faults) == 1:
        return InputError(f"{source}: {faults[0]}")
    lines = [f"  - {fault}" for fault in faults[:SHOWN_FAULTS]]
    if len(faults) > SHOWN_FAULTS:
        lines.append(f"  and {len(faults) - SHOWN_FAULTS} more")
    number = len(faults) if all_found else f"at least {len(faults)}"
    return InputError("\n".join([f"{source} has {number} faults:", *lines]))


def some(items: Iterable[object], limit: int = 6) -> str:
    """The first few items, with the number of the rest."""
    listed = list(items)
    shown = ", ".join(map(repr, listed[:limit]))
    return shown if len(listed) <= limit else f"{shown} and {len(listed) - limit} more"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def bins(indices: Sequence[int]) -> str:
    """Bins count from 0, as in parameter names."""
    return f"{'bin' if len(indices) == 1 else 'bins'} {some(indices)}"


def excerpt(value: object) -> str:
    """A value as a message shows it, however large it is."""
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
