"""The tables of a workspace's contents."""

from collections import Counter
from collections.abc import Sequence

from infer.output.table import Cell, Number, Table
from infer.stats.inspect import InspectResult, ParameterSummary
from infer.workspace.faults import counted, some

RESULT = InspectResult
SCREEN_ROWS = 40
COUNT_COLUMNS = ("Observed", "Background", "Signal", "S / B")


def tables(result: InspectResult) -> list[Table]:
    return [_channels(result), _bins(result), _samples(result), _parameters(result)]


def _counts(observed: float | None, background: float, signal: float) -> Sequence[Cell]:
    whole = observed is not None and observed.is_integer() and observed < 1e15
    ratio = Number(signal / background, ".3g") if background > 0 and signal else None
    return [int(observed or 0) if whole else observed, background, signal or None, ratio]


def _channels(result: InspectResult) -> Table:
    sums = [
        (sum(c.observed) if c.observed else None, sum(c.background), sum(c.signal))
        for c in result.channels.values()
    ]
    rows: list[list[Cell]] = [
        [name, len(c.background), len(c.samples), *_counts(*own)]
        for (name, c), own in zip(result.channels.items(), sums, strict=True)
    ]
    observed, background, signal = zip(*sums, strict=True)
    totals = _counts(None if None in observed else sum(observed), sum(background), sum(signal))
    n_bins = sum(len(channel.background) for channel in result.channels.values())
    others = [name for name in result.measurements if name != result.measurement]
    return Table(
        "Channels",
        ["Channel", "Bins", "Samples", *COUNT_COLUMNS],
        [*rows, ["Total", n_bins, None, *totals]],
        note=f"Before any fit, with the signal at strength 1. Measurement {result.measurement!r}"
        + (f"; there is also {some(others)}." if others else "."),
        footer_rows=1,
        screen_rows=SCREEN_ROWS,
    )


def _bins(result: InspectResult) -> Table:
    rows: list[list[Cell]] = [
        [name, index, *_counts(c.observed[index] if c.observed else None, *yields)]
        for name, c in result.channels.items()
        for index, yields in enumerate(zip(c.background, c.signal, strict=True))
    ]
    return Table("Bins", ["Channel", "Bin", *COUNT_COLUMNS], rows, screen_rows=SCREEN_ROWS)


def _samples(result: InspectResult) -> Table:
    yields: dict[str, list[float]] = {}
    modifiers: dict[str, set[str]] = {}
    signals = set()
    for channel in result.channels.values():
        for name, sample in channel.samples.items():
            yields.setdefault(name, []).append(sum(sample.yields))
            modifiers.setdefault(name, set()).update(sample.modifiers)
            signals |= {name} if sample.is_signal else set()
    rows: list[list[Cell]] = [
        [
            name,
            "signal" if name in signals else "background",
            len(own),
            sum(own),
            len(modifiers[name]),
        ]
        for name, own in sorted(
            yields.items(), key=lambda item: (item[0] not in signals, -sum(item[1]))
        )
    ]
    columns = ["Sample", "Role", "Channels", "Yield", "Modifiers"]
    return Table("Samples", columns, rows, screen_rows=SCREEN_ROWS)


def _constraint(parameter: ParameterSummary) -> str:
    if parameter.centre is None or parameter.width is None:
        return "none"
    return f"{parameter.constraint.title()} {parameter.centre:.4g} ± {parameter.width:.3g}"


def _parameters(result: InspectResult) -> Table:
    def rank(item: tuple[str, ParameterSummary]) -> tuple[bool, ...]:
        name, parameter = item
        return name != result.poi, parameter.constraint != "none", name.endswith("]")

    rows: list[list[Cell]] = [
        [
            name,
            " + ".join(p.types),
            *(Number(value, "g") for value in (p.init, *p.bounds)),
            _constraint(p),
            p.fixed,
        ]
        for name, p in sorted(result.parameters.items(), key=rank)
    ]
    types = Counter(" + ".join(p.types) for p in result.parameters.values())
    census = ", ".join(f"{number} {name}" for name, number in types.most_common())
    poi = f"The POI is {result.poi!r}." if result.poi else "There is no POI."
    return Table(
        "Parameters",
        ["Parameter", "Type", "Start", "Lower", "Upper", "Constraint", "Fixed"],
        rows,
        note=f"{counted(len(rows), 'parameter')}: {census}. {poi}",
        screen_rows=SCREEN_ROWS,
    )
