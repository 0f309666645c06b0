"""Warnings and errors on standard error."""

import click

COLOURS = {"Error": "red", "Warning": "yellow"}


def report(level: str, message: str) -> None:
    # Messages quote names from files, which must not steer the terminal.
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    click.echo(f"{click.style(level + ':', fg=COLOURS[level], bold=True)} {text}", err=True)
