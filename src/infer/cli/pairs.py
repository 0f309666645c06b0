"""Repeatable options of the form NAME=VALUE, where the value may not be left out."""

from collections.abc import Sequence

import click


def numbers_by_name(
    _: click.Context, option: click.Parameter, pairs: Sequence[tuple[str, float | None]]
) -> dict[str, float]:
    """The callback of an option whose type is `named_value`."""
    values: dict[str, float] = {}
    for name, value in pairs:
        if value is None:
            raise click.BadParameter(f"{name!r} is not of the form NAME=VALUE.", param=option)
        if values.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is given twice, differently.", param=option)
    return values
