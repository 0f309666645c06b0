"""Callbacks of the repeatable options that give a name a value."""

from collections.abc import Sequence

import click


def by_name[T](
    _: click.Context, option: click.Parameter, pairs: Sequence[tuple[str, T]]
) -> dict[str, T]:
    values: dict[str, T] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is given twice, differently.", param=option)
    return values


def numbers_by_name(
    context: click.Context, option: click.Parameter, pairs: Sequence[tuple[str, float | None]]
) -> dict[str, float | None]:
    """For an option whose type is `named_value`, where the value may not be left out."""
    for name, value in pairs:
        if value is None:
            raise click.BadParameter(f"{name!r} is not of the form NAME=VALUE.", param=option)
    return by_name(context, option, pairs)
