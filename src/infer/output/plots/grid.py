"""A grid's figures: curves against one coordinate, or maps over two."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from infer.errors import InputError
from infer.output import grid_curves, grid_maps
from infer.stats.grid.layout import why_no_axes
from infer.stats.grid.result import GridResult


def _require_axes(result: GridResult) -> None:
    if not result.axes:
        places = {name: point.coordinates for name, point in result.points.items()}
        raise InputError(f"This grid has no axes to plot. {why_no_axes(places)}")


def figures(result: GridResult) -> dict[str, Figure]:
    _require_axes(result)
    if len(result.axes) == 1:
        drawn = {"limit": grid_curves.limit_figure(result)}
    else:
        drawn = {
            "exclusion": grid_maps.exclusion_figure(result),
            "limit": grid_maps.limit_figure(result),
        }
    if not result.blind:
        module = grid_curves if len(result.axes) == 1 else grid_maps
        drawn["significance"] = module.significance_figure(result)
    return drawn


def overlay(results: Mapping[str, GridResult]) -> dict[str, Figure]:
    """Each result in a colour of its own: observed solid, and expected dashed."""
    for result in results.values():
        _require_axes(result)
    kinds: dict[str, set[object]] = {
        "numbers of axes": {len(result.axes) for result in results.values()},
        "confidence levels": {result.cl for result in results.values()},
    }
    if kinds["numbers of axes"] == {1}:
        kinds["cross-section units"] = {result.cross_section_unit for result in results.values()}
    for what, found in kinds.items():
        if len(found) > 1:
            listed = " and ".join(sorted(map(repr, found)))
            raise InputError(f"Grids with different {what} cannot share a plot: {listed}.")
    if kinds["numbers of axes"] == {1}:
        return {"limit": grid_curves.overlay_figure(results)}
    across, up = ({result.axes[i].name for result in results.values()} for i in (0, 1))
    if swapped := sorted(across & up):
        raise InputError(f"These grids have {swapped[0]} on different axes. Give them one --axes.")
    return {"exclusion": grid_maps.overlay_figure(results)}
