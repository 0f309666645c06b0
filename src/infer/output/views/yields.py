"""Yields by channel and by bin, before and after the fit."""

import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

from infer.output.table import Cell, Measured, Table
from infer.stats.diagnostics.yields import ChannelYields, Events, Prediction, YieldsResult
from infer.workspace.faults import some

RESULT = YieldsResult
SCREEN_ROWS = 50

Stage = Literal["postfit", "prefit"]
STAGES: dict[Stage, str] = {"postfit": "Post-fit", "prefit": "Pre-fit"}


class Place(NamedTuple):
    """A whole channel, or one of its bins."""

    name: str
    channel: ChannelYields
    bin: int | None = None

    def prediction(self, stage: Stage) -> Prediction:
        return self.channel.postfit if stage == "postfit" else self.channel.prefit

    def of(self, events: Events) -> tuple[float, float | None]:
        if self.bin is None:
            return events.value, events.error
        return events.values[self.bin], events.errors[self.bin]

    @property
    def data(self) -> float | None:
        data = self.channel.data
        return None if data is None else sum(data) if self.bin is None else data[self.bin]


def channel_places(result: YieldsResult) -> list[Place]:
    return [Place(name, channel) for name, channel in result.channels.items()]


def bin_places(channel: ChannelYields) -> list[Place]:
    look, size = channel.look, len(channel.prefit.total.values)
    ranges = [f"{low:g} to {high:g}" for low, high in itertools.pairwise(look.edges or ())]
    names = look.bins or ranges or [f"Bin {index}" for index in range(size)]
    return [Place(name, channel, index) for index, name in enumerate(names)]


def conditions(result: YieldsResult, stage: Stage) -> str:
    """A sentence on the POI's value and on what was fitted."""
    if stage == "prefit":
        signal = f", with {result.poi} = {result.prefit_poi:.4g}" if result.poi else ""
        return f"At the nominal values{signal}. Free factors have no error."
    fit = "A background-only fit" if result.background_only else "A fit"
    if result.poi and not result.background_only:
        verb = "held at" if result.poi_held else "="
        fit += f" with {result.poi} {verb} {result.postfit_poi:.4g}"
    carried = [name for name, channel in result.channels.items() if not channel.fitted]
    if carried:
        fit += f", carried over to {some(carried)}"
    return f"{fit}. The errors include all correlations."


def shown_samples(result: YieldsResult, places: Sequence[Place], stage: Stage) -> list[str]:
    """A background-only fit has no signal to show."""
    hidden = result.background_only and stage == "postfit"
    return [
        name
        for name, role in result.samples.items()
        if not (hidden and role.is_signal)
        and any(name in place.prediction(stage).samples for place in places)
    ]


def _cell(place: Place, events: Events | None) -> Cell:
    return None if events is None else Measured(*place.of(events))


def _data(place: Place) -> Cell:
    if place.data is None:
        return "blind"
    return int(place.data) if place.data.is_integer() and place.data < 1e15 else place.data


def _grid(result: YieldsResult, title: str, places: Sequence[Place], stage: Stage) -> Table:
    """Samples against places, with the longer list running down."""
    samples = shown_samples(result, places, stage)
    signals = [name for name in samples if result.samples[name].is_signal]
    backgrounds = [name for name in samples if name not in signals]
    heads = [*backgrounds, *["Total background"] * bool(signals), *signals, "Total", "Data"]
    lines = []
    for place in places:
        own = place.prediction(stage)
        events = [
            *map(own.samples.get, backgrounds),
            *[own.background] * bool(signals),
            *map(own.samples.get, signals),
            own.total,
        ]
        lines.append([place.name, *(_cell(place, each) for each in events), _data(place)])
    note = conditions(result, stage)
    if len(places) > len(heads):
        corner = "Channel" if places[0].bin is None else "Bin"
        return Table(title, [corner, *heads], lines, note, screen_rows=SCREEN_ROWS)
    rows = list(zip(heads, *(line[1:] for line in lines), strict=True))
    columns = ["Sample", *(place.name for place in places)]
    return Table(title, columns, rows, note, footer_rows=len(heads) - len(backgrounds))


def channel_table(result: YieldsResult, stage: Stage) -> Table:
    return _grid(result, f"{STAGES[stage]} yields", channel_places(result), stage)


def bin_table(result: YieldsResult) -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            place.name.removeprefix("Bin "),
            _data(place),
            *(_cell(place, e) for e in (own.postfit.total, own.postfit.background)),
            *(_cell(place, e) for e in (own.prefit.total, own.prefit.background)),
        ]
        for name, own in result.channels.items()
        for place in bin_places(own)
    ]
    totals = ["Post-fit total", "Post-fit background", "Pre-fit total", "Pre-fit background"]
    return Table("Bins", ["Channel", "Bin", "Data", *totals], rows, screen_rows=SCREEN_ROWS)


def tables(result: YieldsResult) -> list[Table]:
    found = [channel_table(result, stage) for stage in STAGES]
    if any(len(channel.prefit.total.values) > 1 for channel in result.channels.values()):
        found.append(bin_table(result))
    if result.per_bin:
        found += [
            _grid(result, f"{word} bins of {name}", bin_places(channel), stage)
            for name, channel in result.channels.items()
            for stage, word in STAGES.items()
        ]
    return found
