"""A workspace from a table of yields, optionally with the backgrounds' covariance.

With a covariance it is the simplified likelihood of CMS NOTE-2017/001: Poisson counts, whose
backgrounds are shifted by a multivariate normal.
"""

from collections.abc import Sequence
from math import isclose

from infer.errors import InputError
from infer.workspace import spec
from infer.workspace.check_samples import repeated
from infer.workspace.document import PathLike
from infer.workspace.edit import finish
from infer.workspace.faults import counted, some
from infer.workspace.table import Table
from infer.workspace.write import Edited
from infer.workspace.yields import (
    ERROR_WORDS,
    PLACE_COLUMNS,
    SIGNAL_COLUMNS,
    Signal,
    read_yields,
    rows_by_channel,
)

BACKGROUND_WORDS = ("background", "bkg", "bg", "b")
COLUMNS = {
    **PLACE_COLUMNS,
    "observed": ("obs", "data", "n", "n obs", "n observed", "observation"),
    "background": (*BACKGROUND_WORDS, "expected", "n bkg", "total background"),
    "uncertainty": (
        *ERROR_WORDS,
        *(f"{background} {error}" for background in BACKGROUND_WORDS for error in ERROR_WORDS),
    ),
    **SIGNAL_COLUMNS,
}
OPTIONAL = ("channel", "bin", "observed", "signal_uncertainty")
POI = "mu"
# The default of 5 would cut the normal distribution in a strong excess.
SHIFT_BOUNDS = (-30.0, 30.0)
ROUNDING = 0.1
"""How far, relatively, a printed uncertainty can be from the root of its variance."""


def from_table(
    table: PathLike, *, covariance: PathLike | None = None, correlation: PathLike | None = None
) -> Edited:
    """A workspace from the columns observed, background, uncertainty and signal.

    Without a matrix, each bin's background has its own Poisson constraint (a shapesys).
    """
    if covariance is not None and correlation is not None:
        raise InputError("Give a covariance or a correlation matrix, not both.")
    optional = OPTIONAL if covariance is None else (*OPTIONAL, "uncertainty")
    yields, warnings = read_yields(table, COLUMNS, optional)
    for header in yields.other_headers:
        if header.lower().startswith(("syst", "stat")):
            raise InputError(
                f"{yields.name}: whose is the column {header!r}? Give the background's whole "
                "uncertainty in one column, and start the signal's headers with 'signal'."
            )
    background = yields.numbers("background", signed=False)
    errors = (
        yields.numbers("uncertainty", percent_of=background, signed=False)
        if yields.has("uncertainty")
        else None
    )
    signal = Signal(yields, "signal", POI)
    channels = rows_by_channel(yields, "signal_region")
    _check_bins(yields, channels)

    if all(map(_ends_in_sum, (background, signal.yields))):
        warnings.append(f"{yields.name}: the last row is the sum of the others. Is it a bin?")

    shifts: dict[str, list[float]] = {}
    if (matrix := correlation if covariance is None else covariance) is not None:
        shifts, found = _shifts(matrix, yields, errors, is_correlation=covariance is None)
        warnings += found
        note = f"The backgrounds are correlated through {counted(len(shifts), 'parameter')}."
    else:
        _check_shapesys(yields, background, errors or ())
        note = "The backgrounds' uncertainties are independent between bins."

    def background_sample(channel: str, rows: list[int]) -> spec.Sample:
        nominal = [background[row] for row in rows]
        modifiers: list[spec.Modifier] = [
            spec.HistoSys(
                name,
                spec.ShapeVariation(
                    [background[row] + shift[row] for row in rows],
                    [background[row] - shift[row] for row in rows],
                ),
            )
            for name, shift in shifts.items()
        ]
        if matrix is None and errors and any(own := [errors[row] for row in rows]):
            modifiers.append(spec.ShapeSys(f"background_{channel}", own))
        return spec.Sample("background", nominal, modifiers)

    observations = []
    if yields.has("observed"):
        observed = yields.numbers("observed", signed=False)
        observations = [
            spec.Observation(name, [observed[row] for row in rows])
            for name, rows in channels.items()
        ]
    else:
        warnings.append(
            f"{yields.name} has no column 'observed', so use the workspace with --asimov."
        )
    settings = [spec.Setting(name, bounds=[SHIFT_BOUNDS]) for name in shifts]
    workspace = spec.Workspace(
        channels=[
            spec.Channel(name, [signal.in_channel(name, rows), background_sample(name, rows)])
            for name, rows in channels.items()
        ],
        observations=observations,
        measurements=[spec.Measurement("search", spec.Config(POI, settings))],
        version="1.0.0",
    )
    size = f"{counted(len(yields), 'bin')} in {counted(len(channels), 'channel')}."
    return finish(workspace, yields.name, [size, note, *signal.notes()], warnings)


def _ends_in_sum(column: list[float]) -> bool:
    return len(column) > 2 and isclose(column[-1], sum(column[:-1]), rel_tol=0.01)


def _check_bins(table: Table, channels: dict[str, list[int]]) -> None:
    labels = table.texts("bin") if table.has("bin") else []
    for channel, rows in channels.items() if labels else ():
        if twice := repeated(labels[row] for row in rows if labels[row]):
            raise InputError(
                f"{table.name}: {channel!r} has the bin {some(twice)} twice. Keep one."
            )


def _check_shapesys(table: Table, background: list[float], errors: Sequence[float]) -> None:
    for line, value, error in zip(table.lines, background, errors, strict=True):
        if value == 0 < error:
            raise InputError(
                f"{table.name}, line {line}: an uncertainty on a background of 0 would have no "
                "effect. Give the background unrounded, or a covariance matrix."
            )


def _shifts(
    path: PathLike, table: Table, errors: list[float] | None, *, is_correlation: bool
) -> tuple[dict[str, list[float]], list[str]]:
    """What each independent unit normal adds to the backgrounds, and warnings."""
    import numpy as np

    from infer.workspace.matrix import independent_shifts, read_matrix

    labelled = (table.texts(column) for column in ("channel", "bin") if table.has(column))
    namings = [texts for texts in labelled if not repeated(texts)]
    matrix, warnings = read_matrix(path, len(table), namings)
    unit_diagonal = np.allclose(np.diag(matrix), 1, atol=1e-3)
    if is_correlation:
        if not unit_diagonal:
            raise InputError(f"{path} is no correlation matrix: its diagonal is not all 1.")
        matrix = matrix * np.outer(errors or (), errors or ())
    elif errors is not None:
        widths = np.sqrt(abs(np.diag(matrix)))
        if (wrong := ~np.isclose(widths, errors, rtol=ROUNDING, atol=0.05)).any():
            row = wrong.argmax()
            advice = (
                "For a correlation matrix, use --correlation."
                if unit_diagonal
                else "Check the order of the bins, or remove the column to use the matrix alone."
            )
            raise InputError(
                f"{table.name}, line {table.lines[row]}: the uncertainty is {errors[row]:g}, but "
                f"the diagonal of {path} gives {widths[row]:.4g}. {advice}"
            )
    elif unit_diagonal:
        warnings.append(f"{path} has 1 all along its diagonal. Is it a correlation matrix?")
    shifts, found = independent_shifts(matrix, str(path))
    named = {f"background_mode_{index}": row.tolist() for index, row in enumerate(shifts)}
    return named, warnings + found
