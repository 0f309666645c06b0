"""The options that commands share, each defined once."""

import functools
from collections.abc import Callable
from typing import Any

import click

from infer.cli.pairs import by_name
from infer.cli.types import INPUT, OUTPUT, REAL, confidence_level, named_range, named_value

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]

MOST_TOYS = 10**9


def stack(*decorators: Decorator) -> Decorator:
    """Several options as one decorator."""
    return lambda callback: functools.reduce(lambda f, d: d(f), reversed(decorators), callback)


def gather(argument: str, build: Callback, *decorators: Decorator) -> Decorator:
    """Options that reach the command as one `argument`, the value of `build(**options)`."""

    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def gathering(**values: Any) -> Any:
            own = {name: values.pop(name) for name in names}
            return callback(**values, **{argument: build(**own)})

        earlier = len(getattr(callback, "__click_params__", []))
        decorated: Any = stack(*decorators)(gathering)
        names = sorted(parameter.name for parameter in decorated.__click_params__[earlier:])
        # A batch builds these ahead of time, to find faults before any work starts.
        decorated.gathered = [*getattr(callback, "gathered", []), (build, names)]
        return gathering

    return decorate


def _default_workspace(context: click.Context, _: click.Parameter, given: str | None) -> str:
    from infer.workspace.sources import default_workspace

    return default_workspace() if given is None else given


workspace_argument = click.argument(
    "source", metavar="[WORKSPACE]", type=INPUT, required=False, callback=_default_workspace
)
patch_options = stack(
    click.option(
        "-p", "--patch", "patches", type=INPUT, multiple=True, help="A JSON Patch. Repeatable."
    ),
    click.option("--patchset", type=INPUT, help="A patchset to take the patch of --point from."),
    click.option("--point", metavar="NAME", help="The patch to take from --patchset."),
)
mass_option = click.option("--mass", type=REAL, help="The value of $MASS in a datacard.")
measurement_options = stack(
    click.option("--measurement", metavar="NAME", help="The measurement.  [default: the first]"),
    click.option(
        "--poi", metavar="NAME", help="The parameter of interest.  [default: the measurement's]"
    ),
    mass_option,
)
parameter_options = stack(
    click.option(
        "--fix",
        type=named_value,
        metavar="GLOB[=VALUE]",
        multiple=True,
        callback=by_name,
        help="Hold parameters at a value, or else where they start. Repeatable.",
    ),
    click.option(
        "--bounds",
        type=named_range,
        metavar="NAME=LO:HI",
        multiple=True,
        callback=by_name,
        help="Physical bounds, which are never widened. Repeatable.",
    ),
    click.option(
        "--asimov", is_flag=True, help="Stay blind: use the nominal expectation as the data."
    ),
    click.option(
        "--inject",
        type=REAL,
        metavar="MU",
        help="Stay blind, with this POI in the data.  [default: 0 for limits and test, else 1]",
    ),
    click.option(
        "--blind",
        metavar="GLOB",
        multiple=True,
        help="Do not read the data of these channels. Repeatable.",
    ),
    click.option(
        "--minimizer",
        type=click.Choice(["newton", "minuit"]),
        help="Use this minimiser alone.",
    ),
)


def _load(**options: Any) -> Any:
    from infer.stats.load import load

    return load(**options)


reading_options = gather("reading", dict, workspace_argument, patch_options, measurement_options)
"""Gives `reading`: source, patches, patchset, point, measurement, poi and mass."""
loading_options = gather("loading", dict, measurement_options, parameter_options)
"""Gives `loading`: the keywords of `load` that are not files."""
model_options = gather(
    "model", _load, workspace_argument, patch_options, measurement_options, parameter_options
)
"""Gives `model`, loaded."""


def cl_option(default: float | None) -> Decorator:
    return click.option(
        "--cl",
        type=confidence_level,
        metavar="P",
        default=None if default is None else str(default),
        show_default=True,
        help="The confidence level.",
    )


toys_option = click.option(
    "--toys",
    type=click.IntRange(1, MOST_TOYS),
    metavar="N",
    help="Use N toys for each hypothesis and tested value.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="S",
    help="The seed of the random numbers.  [default: a fixed one]",
)
asymptotic_option = click.option(
    "--asymptotic", is_flag=True, help="Use the asymptotic formulae even at low counts."
)
hybrid_option = click.option(
    "--hybrid", is_flag=True, help="Draw the toys' nuisance parameters from their constraints."
)
toy_folder_option = click.option(
    "--toy-folder",
    type=OUTPUT,
    metavar="FOLDER",
    help="Keep finished toys here, to resume the run or extend it.",
)
toy_options = stack(toys_option, seed_option, asymptotic_option, hybrid_option, toy_folder_option)

parallel_options = stack(
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(min=1),
        default=1,
        metavar="N",
        help="Work in N processes.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Work on a running Dask cluster."),
)
