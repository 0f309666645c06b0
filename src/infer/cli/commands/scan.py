"""Scan the profile likelihood in one parameter, or in two."""

from collections.abc import Sequence

import click

from infer.cli.command import result_command
from infer.cli.options import model_options
from infer.cli.types import confidence_level, number_range
from infer.model.model import Model
from infer.stats.scan import DEFAULT_LEVELS, DEFAULT_POINTS, scan
from infer.stats.scan_results import ContourResult, ScanResult


@result_command()
@click.option(
    "--param",
    "names",
    metavar="NAME",
    multiple=True,
    help="The parameter to scan. Give two for a contour map.  [default: the POI]",
)
@click.option(
    "--range",
    "ranges",
    type=number_range,
    metavar="LO:HI",
    multiple=True,
    help="The range of each --param, in order.  [default: from the fit]",
)
@click.option(
    "--points",
    type=click.IntRange(min=2),
    metavar="N",
    help=f"Values on each axis.  [default: {DEFAULT_POINTS[1]}, or {DEFAULT_POINTS[2]} for two]",
)
@click.option(
    "--cl",
    "levels",
    type=confidence_level,
    metavar="P",
    multiple=True,
    default=[str(level) for level in DEFAULT_LEVELS],
    show_default=True,
    help="The confidence levels of the intervals and contours. Repeatable.",
)
@click.option("--expected", is_flag=True, help="Add the scan that is expected for POI = 1.")
@click.option("--stat-only", is_flag=True, help="Add the scan without systematic uncertainties.")
@model_options
def command(
    model: Model,
    names: Sequence[str],
    ranges: Sequence[tuple[float, float]],
    points: int | None,
    levels: Sequence[float],
    expected: bool,
    stat_only: bool,
) -> ScanResult | ContourResult:
    """Find -2 ln of the profile likelihood ratio at evenly spaced values.

    The intervals come from root finding, so they do not depend on the points.
    """
    return scan(
        model,
        param=names,
        range=ranges,
        points=points,
        cl=levels,
        expected=expected,
        stat_only=stat_only,
    )
