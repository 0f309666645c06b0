"""Set limits over a grid of signal points: a limit curve or exclusion contours."""

from typing import Any

import click

from infer.batch.grid import GLOBAL_TOYS, MOST_GLOBAL_TOYS, grid
from infer.cli.command import result_command
from infer.cli.options import cl_option, loading_options, parallel_options, toy_options
from infer.cli.types import INPUT
from infer.stats.grid.result import GridResult
from infer.workspace.sources import default_workspace


def _sources(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    return given or (default_workspace(),)


def _words(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [word.strip() for text in given for word in text.split(",")]


def _slice(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    wanted: dict[str, str] = {}
    for text in given:
        name, value = (part.strip() for part in text.partition("=")[::2])
        if not name or not value:
            raise click.BadParameter(f"{text!r} is not of the form NAME=VALUE.")
        if wanted.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is given twice, differently.")
    return wanted


@result_command()
@click.argument(
    "sources", metavar="[BACKGROUND | WORKSPACES...]", type=INPUT, nargs=-1, callback=_sources
)
@click.option(
    "--patches", type=INPUT, metavar="GLOB", multiple=True, help="A patch file for each point."
)
@click.option("--patchset", type=INPUT, help="A patchset that holds the points.")
@click.option(
    "-p",
    "--patch",
    "common_patches",
    type=INPUT,
    multiple=True,
    help="A JSON Patch for every point, after its own. Repeatable.",
)
@click.option(
    "--point", "points", metavar="GLOB", multiple=True, help="Take only these points. Repeatable."
)
@click.option(
    "--pattern",
    help="Where the names hold the coordinates, as in 'stop_{m1}_{m2}'.  [default: every number]",
)
@click.option(
    "--slice",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_slice,
    help="Take only the points with this coordinate or difference, as in m1-m2=130. Repeatable.",
)
@click.option(
    "--axes",
    metavar="X[,Y]",
    multiple=True,
    callback=_words,
    help="The coordinates or differences to plot.  [default: those that vary]",
)
@click.option(
    "--scales",
    metavar="X[,Y]",
    multiple=True,
    callback=_words,
    help="linear or log for each axis, also for interpolating.  [default: by the spacing]",
)
@click.option("--cross-sections", type=INPUT, help="A table of the cross-section at POI = 1.")
@click.option(
    "--global",
    "global_significance",
    is_flag=True,
    help="Correct the largest excess for the look-elsewhere effect, with toys.",
)
@click.option(
    "--global-toys",
    type=click.IntRange(1, MOST_GLOBAL_TOYS),
    metavar="N",
    help=f"The same, with N toys.  [default: {GLOBAL_TOYS}]",
)
@cl_option(0.95)
@toy_options
@parallel_options
@loading_options
def command(
    sources: tuple[str, ...], patches: tuple[str, ...], loading: dict[str, Any], **options: Any
) -> GridResult:
    """Give CLs, the upper limits and the local significance at every signal point.

    The points are the patches of a background, or whole workspaces. Along one coordinate the
    result has the excluded ranges, and along two the exclusion contours. A point that fails is
    listed, the rest go on, and the exit status is 1.
    """
    if patches:
        # The shell turns an unquoted glob into one value of --patches and further arguments.
        sources, patches = sources[:1], (*patches, *sources[1:])
    source = sources if len(sources) > 1 else sources[0]
    return grid(source, patches=patches, **options, **loading)
