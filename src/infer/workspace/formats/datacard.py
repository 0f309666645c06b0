"""CMS Combine datacards, with the meaning that text2workspace gives them."""

import math
from collections import defaultdict

from msgspec.structs import replace

from infer.workspace import spec
from infer.workspace.faults import some
from infer.workspace.formats import Imported, Request
from infer.workspace.formats.card import FROM_HISTOGRAM, Card, Entry, Nuisance, parse_card
from infer.workspace.formats.card_edits import apply_edits, matching
from infer.workspace.formats.card_mcstats import (
    POISSON_BOUNDS,
    AutoMcStats,
    Template,
    bin_modifiers,
    read_options,
)
from infer.workspace.formats.card_parameters import POI, Parameters, read_groups
from infer.workspace.formats.card_sample import SampleBuilder
from infer.workspace.formats.card_shapes import DATA, Shapes
from infer.workspace.formats.extensions import versioned
from infer.workspace.formats.files import Files

MC_STATS_GROUP = "autoMCStats"


def read_datacard(text: str, request: Request) -> Imported:
    card = parse_card(text, request.source)
    freezes = apply_edits(card)
    parameters = Parameters(card)
    options = read_options(card)
    channels, observations = [], []
    with Files(request.folder) as files:
        shapes = Shapes(card, files, request.mass)
        builders = _builders(card, shapes, parameters, options)
        for name in card.channels:
            channel = _channel(name, builders[name], parameters, card)
            channels.append(channel)
            if card.observed and not request.hides(name) and (data := _observed(channel, shapes)):
                observations.append(spec.Observation(name, data))

    used = {m.name: m for c in channels for s in c.samples for m in s.modifiers}
    settings = parameters.settings
    mc_stats = [name for name in used if name not in settings]
    for name in mc_stats:
        modifier = used[name]
        if isinstance(modifier, spec.ShapeSys):
            settings[name] = spec.Setting(
                name, bounds=[POISSON_BOUNDS] * len(modifier.data), constraint="poisson"
            )
    for line in freezes:
        for name in matching(line, line.words[3], settings):
            settings[name] = replace(settings[name], fixed=True)

    flat = [line.words[0] for line in card.directives["flatParam"]]
    groups = read_groups(card.directives["group"], {*settings, *used, *flat})
    groups.setdefault(MC_STATS_GROUP, mc_stats)
    groups = {g: [n for n in dict.fromkeys(names) if n in used] for g, names in groups.items()}
    if POI.name not in used:
        files.warnings.append(f"{request.source} has no signal: a process numbered 0 or less.")
    if idle := [n for n in dict.fromkeys([*settings, *flat]) if n not in used and n != POI.name]:
        files.warnings.append(f"Left out, since they change no yield: {some(idle)}.")

    config = spec.Config(POI.name, [setting for name, setting in settings.items() if name in used])
    workspace = spec.Workspace(
        channels=channels,
        observations=observations,
        measurements=[spec.Measurement("datacard", config)],
        groups={group: names for group, names in groups.items() if names},
        version="infer-1",
    )
    return Imported(versioned(workspace), files.digests, files.warnings)


def _builders(
    card: Card, shapes: Shapes, parameters: Parameters, options: dict[str, AutoMcStats]
) -> dict[str, list[SampleBuilder]]:
    entries: dict[int, list[tuple[Nuisance, Entry]]] = defaultdict(list)
    for nuisance in card.nuisances:
        for index, entry in nuisance.entries.items():
            entries[index].append((nuisance, entry))
    builders: dict[str, list[SampleBuilder]] = defaultdict(list)
    for index, column in enumerate(card.columns):
        # A process with no events in its sideband can still contribute.
        if column.rate == 0 and all(nuisance.kind != "gmN" for nuisance, _ in entries[index]):
            continue
        counting = shapes.line(column.channel, column.process) is None
        constant, powers = parameters.factors[index]
        builder = SampleBuilder(
            column, shapes, None if counting else options.get(column.channel), dict(powers)
        )
        for nuisance, entry in entries[index]:
            builder.add(nuisance, entry)
        builder.scale *= constant
        builders[column.channel].append(builder)
    return builders


def _channel(
    name: str, builders: list[SampleBuilder], parameters: Parameters, card: Card
) -> spec.Channel:
    if not builders:
        card.header["rate"].refuse(f"no process contributes to channel {name!r}.")
    first = builders[0]
    for builder in builders:
        if len(builder.contents) != len(first.contents) or builder.auto != first.auto:
            card.header["rate"].refuse(f"{builder} and {first} do not have the same bins.")
    extra: list[list[spec.Modifier]] = [[] for _ in builders]
    if first.auto is not None:
        extra = bin_modifiers(name, [_template(b, parameters) for b in builders], first.auto)
    samples = [builder.sample(own) for builder, own in zip(builders, extra, strict=True)]
    if first.histogram is None:
        return spec.Channel(name, samples)
    return spec.Channel(name, samples, first.histogram.edges, first.histogram.axis_label)


def _template(builder: SampleBuilder, parameters: Parameters) -> Template:
    assert builder.histogram is not None
    starts = [
        start**power if (start := (parameters.settings[name].inits or [1.0])[0]) else 0.0
        for name, power in builder.factors.items()
    ]
    return Template(
        builder.column.process,
        builder.column.is_signal,
        builder.floored() * builder.scale,
        builder.histogram.errors * builder.scale,
        math.prod(starts),
    )


def _observed(channel: spec.Channel, shapes: Shapes) -> list[float]:
    line = shapes.card.header["observation"]
    stated = line.number(shapes.card.observed[channel.name])
    histogram = shapes.nominal(channel.name, DATA)
    if histogram is None:
        if stated == FROM_HISTOGRAM:
            # The usual placeholder of a blind analysis.
            return []
        counts = [stated]
    else:
        counts, total = histogram.contents.tolist(), histogram.contents.sum()
        if stated != FROM_HISTOGRAM and abs(total - stated) > max(0.005 * stated, 0.01):
            line.refuse(f"{channel.name!r} observes {stated:g}, but its {DATA} has {total:g}.")
    if len(counts) != channel.n_bins:
        line.refuse(f"the data and the processes of {channel.name!r} do not have the same bins.")
    return counts
