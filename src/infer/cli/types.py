"""The kinds of value that options take, with their range checks."""

import math
from pathlib import Path
from typing import Any

import click

from infer.workspace.limits import MAGNITUDE

LOWEST_LEVEL = 0.001


class Real(click.FloatRange):
    """A finite number, optionally within a range: `Real(min=0, min_open=True)`."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        try:
            return _number(str(number))
        except ValueError as error:
            self.fail(str(error), param, ctx)

    def _describe_range(self) -> str:
        return "" if self.min is None and self.max is None else super()._describe_range()


REAL = Real()
POSITIVE = Real(min=0, min_open=True)
NON_NEGATIVE = Real(min=0)


def _number(text: str, *, finite: bool = True) -> float:
    try:
        number = float(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a number.") from None
    if not abs(number) < MAGNITUDE and (finite or math.isnan(number)):
        raise ValueError(f"{text} is not a finite number below {MAGNITUDE:g} in size.")
    return number


def confidence_level(text: str) -> float:
    level = _number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < level < 1:
        hint = f" For {level:g}%, write {level / 100:g}." if 1 < level < 100 else ""
        raise ValueError(f"a confidence level lies between 0 and 1, and {text} does not.{hint}")
    if level < LOWEST_LEVEL:
        raise ValueError(f"a confidence level must be at least {LOWEST_LEVEL}, and {text} is not.")
    return level


def number_range(text: str, *, finite: bool = True) -> tuple[float, float]:
    """LO:HI"""
    if text.count(":") != 1:
        raise ValueError(f"{text!r} is not of the form LO:HI.")
    low, high = (_number(end, finite=finite) for end in text.split(":"))
    if low >= high:
        raise ValueError(f"in {text}, the lower end must come first and be below the upper end.")
    return low, high


def named_range(text: str) -> tuple[str, tuple[float, float]]:
    """NAME=LO:HI, where an end may be infinite."""
    name, _, ends = text.rpartition("=")
    if not name:
        raise ValueError(f"{text!r} is not of the form NAME=LO:HI.")
    return name, number_range(ends, finite=False)


def named_value(text: str) -> tuple[str, float | None]:
    """GLOB[=VALUE]"""
    name, found, value = text.rpartition("=")
    return (name, _number(value)) if found else (text, None)


class InputPath(click.Path):
    """A file to read, or a glob of them; the value stays text, and the reader reports faults.

    No output may overwrite it, and a batch looks for it beside its config and watches it.
    """

    def __init__(self) -> None:
        super().__init__(readable=False, allow_dash=True)
        self.name = "file"


INPUT = InputPath()
OUTPUT = click.Path(readable=False, path_type=Path)
"""A file or folder to write."""
