"""Limits over a grid of signal points."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from infer.batch.naming import as_coordinate
from infer.batch.signals import Files, Signals
from infer.batch.sweep import Sweep
from infer.errors import InputError
from infer.parallel import open_pool
from infer.stats.choices import check_cl
from infer.stats.grid.cross_sections import read_cross_sections
from infer.stats.grid.excluded import with_exclusions
from infer.stats.grid.layout import Places, choose_axes, column, off_axes, sliced
from infer.stats.grid.point import failed_point
from infer.stats.grid.result import Axis, GridResult
from infer.stats.load import hidden_channels
from infer.stats.result import provenance
from infer.stats.toys.options import ToyKeywords, ToyOptions
from infer.workspace.document import PathLike
from infer.workspace.faults import some
from infer.workspace.read import matching
from infer.workspace.sources import PatchSetSource, PatchSource, WorkspaceSource

GLOBAL_TOYS, MOST_GLOBAL_TOYS = 2000, 10**7


def grid(
    source: WorkspaceSource | Files = None,
    *,
    patches: Files | None = None,
    patchset: PatchSetSource | None = None,
    common_patches: Sequence[PatchSource] = (),
    points: Sequence[str] = (),
    pattern: str | None = None,
    slice: Mapping[str, float | str] | None = None,
    axes: Sequence[str] = (),
    scales: Sequence[str] = (),
    cross_sections: PathLike | None = None,
    cl: float = 0.95,
    global_significance: bool = False,
    global_toys: int | None = None,
    **options: Any,
) -> GridResult:
    """CLs at POI = 1, the limits and the local significance at every signal point.

    The points are the `patches` (paths or globs) or the `patchset` of the background `source`, or
    else the workspaces that `source` lists or matches. `common_patches` follow at every point.
    `pattern`, such as "stop_{m1}_{m2}", reads the coordinates from the names. `points` (globs) and
    `slice`, such as {"m2": 60} or {"m1-m2": 130}, select points. One of `axes` gives excluded
    ranges, and two give contours; each has a "linear" or "log" entry in `scales`.

    `global_significance` fits `global_toys` background-only toys at every point. The further
    `options` are those of `load` from `measurement` on, and those of `limit` for toys and jobs.
    A point that fails is reported, and stops no other.
    """
    cl = check_cl(cl)
    toys = ToyOptions.of(**{k: options.pop(k) for k in ToyKeywords.__annotations__ if k in options})
    reading = {key: options.pop(key, None) for key in ("measurement", "poi", "mass")}
    options["blind"] = _listed(options.get("blind", ()))
    hidden = hidden_channels(
        **{k: options[k] for k in ("asimov", "inject", "blind") if k in options}
    )
    global_toys = _global_toys(global_significance, global_toys, blind=bool(hidden))
    signals = Signals(source, patches, patchset, common_patches, **reading, blind=hidden)

    wanted = {term: as_coordinate(value) for term, value in (slice or {}).items()}
    places: Places = signals.places(pattern)
    if points:
        chosen = matching(points, places, "point")
        places = {name: place for name, place in places.items() if name in chosen}
    places = sliced(places, wanted)
    found_axes = choose_axes(places, _listed(axes), _listed(scales))
    places = _ordered(places, found_axes)
    table = read_cross_sections(cross_sections, places, found_axes) if cross_sections else None

    warnings = list(table.warnings) if table else []
    if found_axes and (others := off_axes(places, [axis.name for axis in found_axes])):
        warnings.append(
            f"The points also differ in {some(others)}, which the interpolation between them "
            "ignores. Use --slice unless that follows from the axes."
        )

    with open_pool(options, jobs=toys.jobs, scheduler=toys.scheduler) as pool:
        sweep = Sweep(signals, pool)
        outcomes, used_toys = sweep.limits(list(places), cl, toys)
        elsewhere = None
        if global_toys:
            along_line = len(found_axes) == 1 and not used_toys
            elsewhere = sweep.look_elsewhere(outcomes, global_toys, toys.used_seed, along_line)

    found = {}
    for name, place in places.items():
        point = outcomes[name].point if name in outcomes else failed_point(sweep.errors[name])
        value, error = table.values[name] if table else (None, None)
        found[name] = replace(
            point, coordinates=place, cross_section=value, cross_section_error=error
        )
    first = next(iter(outcomes.values()))
    choices = {
        "mass": reading["mass"],
        "points": _listed(points),
        "pattern": pattern,
        "slice": wanted,
        "toys": toys.toys,
        "hybrid": toys.hybrid,
        "asymptotic": toys.asymptotic,
        "global_toys": global_toys,
    }
    recorded = provenance(
        signals.digests | (table.digests if table else {}),
        {**first.common["provenance"].options, "cl": cl} | {k: v for k, v in choices.items() if v},
        seed=toys.used_seed if used_toys or global_toys else None,
    )
    result = GridResult(
        poi=first.poi,
        cl=cl,
        calculator="toys" if used_toys else "asymptotic",
        blind=first.blind,
        axes=found_axes,
        slice=wanted,
        points=found,
        cross_section_unit=table.unit if table else None,
        global_significance=elsewhere,
        warnings=warnings + sweep.warnings,
        provenance=replace(recorded, versions=first.common["provenance"].versions),
    )
    return with_exclusions(result)


def _listed(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _global_toys(wanted: bool, toys: int | None, *, blind: bool) -> int | None:
    if toys is None and not wanted:
        return None
    if blind:
        raise InputError("A global significance is of an observed excess, so it cannot be blind.")
    if toys is not None and not (1 <= toys <= MOST_GLOBAL_TOYS and toys == int(toys)):
        raise InputError(f"--global-toys must be from 1 to {MOST_GLOBAL_TOYS}, not {toys}.")
    return int(toys or GLOBAL_TOYS)


def _ordered(places: Places, axes: Sequence[Axis]) -> Places:
    """Along the axes, and with those that are differences among the coordinates."""
    along = {axis.name: dict(zip(places, column(places, axis.name), strict=True)) for axis in axes}

    def position(name: str) -> list[tuple[bool, float | str]]:
        values = [*(each[name] for each in along.values()), *places[name].values(), name]
        return [(isinstance(value, str), value) for value in values]

    return {
        name: places[name] | {term: each[name] for term, each in along.items()}
        for name in sorted(places, key=position)
    }
