"""The options of the Bayesian commands and methods."""

from collections.abc import Mapping
from typing import Any

import click

from infer.cli.options import gather
from infer.cli.types import REAL, number_range
from infer.errors import InputError


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _open_range(text: str) -> tuple[float, float]:
    return number_range(text, finite=False)


bayes_options = gather(
    "bayes",
    _given,
    click.option(
        "--prior",
        type=click.Choice(["flat", "jeffreys", "log-flat"]),
        help="The Bayesian prior on the POI.  [default: flat]",
    ),
    click.option(
        "--prior-range",
        type=_open_range,
        metavar="LO:HI",
        help="The prior's ends.  [default: from 0 up]",
    ),
    click.option(
        "--precision",
        type=REAL,
        metavar="SHARE",
        help="The relative Monte Carlo error of Bayesian results.  [default: 0.01]",
    ),
)
"""Gives `bayes`: those of prior, prior_range and precision that were given."""


def refuse_bayes_options(bayes: Mapping[str, Any], switch: str) -> None:
    if bayes:
        names = " and ".join(f"--{name.replace('_', '-')}" for name in bayes)
        raise InputError(f"Only a Bayesian result takes {names}. Add {switch}.")


def seed_alone(toys: Mapping[str, Any], switch: str) -> int | None:
    """The only one of the toy options that a Bayesian method has a use for."""
    from infer.stats.toys.options import ToyOptions

    options = ToyOptions.of(**toys)
    options.refuse(switch)
    if options.asymptotic:
        raise InputError(f"{switch} uses no asymptotic formulae. Leave out --asymptotic.")
    return options.seed
