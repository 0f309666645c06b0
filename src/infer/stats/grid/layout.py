"""Which points of a grid to take, and along which axes they lie."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from infer.errors import InputError, suggestion
from infer.model.arrays import Floats
from infer.stats.choices import check_choice
from infer.stats.grid.result import Axis, Coordinates
from infer.workspace.faults import counted, some

Places = Mapping[str, Coordinates]
"""Each point's coordinates. All points have the same keys."""

SCALES = ("linear", "log")
# Values that span less than this factor never get a logarithmic axis unasked.
_LOG_SPAN = 30


def column(places: Places, term: str) -> list[float | str]:
    """Every point's value of a coordinate, or of a difference such as `m1-m2`."""
    known = next(iter(places.values()))
    if term in known:
        return [place[term] for place in places.values()]
    for first, second in ((a, b) for a in known for b in known if a != b):
        if term.replace(" ", "") == f"{first}-{second}".replace(" ", ""):
            difference = _numbers(places, first) - _numbers(places, second)
            # So that 0.3 - 0.1 is 0.2.
            return [float(f"{value:.12g}") for value in difference]
    has = f"The points have {some(known)}." if known else "The points have none; give --pattern."
    raise InputError(f"There is no coordinate {term!r}.{suggestion(term, known)} {has}")


def _numbers(places: Places, term: str) -> Floats:
    values = column(places, term)
    if texts := [value for value in values if isinstance(value, str)]:
        raise InputError(f"The coordinate {term!r} must be a number here, but is {texts[0]!r}.")
    return np.array(values, dtype=float)


def written(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"


def sliced(places: Places, wanted: Coordinates) -> Places:
    for term, value in wanted.items():
        values = [written(each) for each in column(places, term)]
        if written(value) not in values:
            common = ", ".join(each for each, _ in Counter(values).most_common(8))
            raise InputError(f"No point has {term} = {written(value)}. The commonest are {common}.")
        pairs = zip(places.items(), values, strict=True)
        places = dict(item for item, each in pairs if each == written(value))
    return places


def off_axes(places: Places, axes: Sequence[str] = ()) -> list[str]:
    """The coordinates that tell points apart: not constant, nor linear in the axes or others."""
    found: list[str] = []
    numeric = [_numbers(places, name) for name in axes]
    for name in next(iter(places.values())):
        values = column(places, name)
        if len(set(values)) == 1:
            continue
        if any(isinstance(value, str) for value in values):
            found.append(name)
        elif spans_space(np.column_stack([*numeric, numbers := _numbers(places, name)])):
            found.append(name)
            numeric.append(numbers)
    return found


def spans_space(positions: Floats) -> bool:
    """Whether (point, axis) positions fill all their dimensions, as a line in a plane does not."""
    if len(positions) < 2 or not (spans := np.ptp(positions, axis=0)).all():
        return False
    rank = np.linalg.matrix_rank((positions - positions[0]) / spans, tol=1e-9)
    return bool(rank == positions.shape[1])


def _obstacle(places: Places, names: Sequence[str]) -> str | None:
    """Why these cannot be the axes."""
    if not names:
        if len(places) == 1:
            return "There is only one point."
        return (
            "The points' names give no coordinates: they must differ in numbers alone, not in "
            "units or other text. Rename the files, or say where the numbers are, as in "
            "--pattern 'signal_{mass}_{width}'."
        )
    columns = [column(places, name) for name in names]
    if len(names) > 2 or any(isinstance(value, str) for values in columns for value in values):
        return f"The points differ in {some(names)}, but a plot takes one or two numbers. " + (
            _advice(places, names)
        )
    seen: dict[tuple[float | str, ...], str] = {}
    for point, position in zip(places, zip(*columns, strict=True), strict=True):
        if (other := seen.setdefault(position, point)) != point:
            others = off_axes(places, names)
            remedy = _advice(places, others) if others else "Leave one out."
            return f"{other!r} and {point!r} have the same {' and '.join(names)}. {remedy}"
    if not spans_space(np.array(columns).T):
        shape = "one line. Give one axis" if len(names) == 2 else "one value. Give another axis"
        return f"In {' and '.join(names)}, all points lie on {shape}."
    return None


def _advice(places: Places, names: Sequence[str]) -> str:
    """Names the slice that keeps the most points."""
    texts = [name for name in names if any(isinstance(v, str) for v in column(places, name))]
    count, name, value = max(
        (count, name, value)
        for name in texts or names
        for value, count in Counter(map(written, column(places, name))).items()
    )
    return (
        f"Select some with --slice, such as --slice {name}={value} for {counted(count, 'point')}, "
        "or choose --axes. --pattern names the coordinates."
    )


def why_no_axes(places: Places) -> str:
    return _obstacle(places, off_axes(places)) or "Choose the axes with --axes."


def choose_axes(places: Places, names: Sequence[str], scales: Sequence[str]) -> list[Axis]:
    """The axes given, or else the coordinates that vary, if they make a line or a plane."""
    if len(names) > 2:
        raise InputError(f"--axes takes one or two coordinates, not {len(names)}.")
    chosen = names or off_axes(places)
    if obstacle := _obstacle(places, chosen):
        if names or scales:
            raise InputError(obstacle)
        return []
    if scales and len(scales) != len(chosen):
        raise InputError(f"--scales needs one of {some(SCALES)} for each axis: {some(chosen)}.")
    axes = []
    for index, name in enumerate(chosen):
        values = np.unique(_numbers(places, name))
        if scales:
            check_choice("scale", scales[index], SCALES)
        logarithmic = scales[index] == "log" if scales else _looks_logarithmic(values)
        if logarithmic and values[0] <= 0:
            raise InputError(f"{name} goes down to {values[0]:g}, so it cannot have a log scale.")
        axes.append(Axis(name=name, logarithmic=logarithmic))
    return axes


def _looks_logarithmic(ascending: Floats) -> bool:
    """Whether the values are much more evenly spread in their logarithm."""
    if not 0 < _LOG_SPAN * ascending[0] <= ascending[-1]:
        return False
    linear, log = (np.diff(v).max() / np.ptp(v) for v in (ascending, np.log(ascending)))
    return bool(1.5 * log < linear)


def on_scale(axis: Axis, value: float) -> float:
    """The variable in which to interpolate."""
    return math.log(value) if axis.logarithmic else value


def off_scale(axis: Axis, value: float) -> float:
    return math.exp(value) if axis.logarithmic else value
