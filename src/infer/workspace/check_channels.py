"""The checks across samples and channels, and those of the observations."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import pairwise

from infer.errors import suggestion
from infer.workspace import limits, spec
from infer.workspace.check_samples import CheckedSample, check_sample, not_finite, repeated
from infer.workspace.faults import SHOWN_FAULTS, bins, counted, some
from infer.workspace.kinds import KINDS, Group

SampleCheck = Callable[[spec.Sample], CheckedSample]


def check_channels(
    channels: list[spec.Channel], check: SampleCheck = check_sample
) -> tuple[list[str], dict[str, Group]]:
    """The faults of the channels, and the parameters behind each modifier name."""
    n_bins = sum(channel.n_bins for channel in channels)
    faults = [
        f"the channel name {name!r} is repeated. Give each channel its own."
        for name in repeated(channel.name for channel in channels)
    ]
    users: dict[tuple[str, str], list[spec.Channel]] = defaultdict(list)
    shapesys_uses: Counter[str] = Counter()
    for channel in channels:
        faults += _channel_faults(channel)
        present: set[tuple[str, str]] = set()
        for sample in channel.samples:
            checked = check(sample)
            present |= checked.modifiers
            shapesys_uses.update(checked.shapesys)
            faults += [
                f"channel {channel.name!r}, sample {sample.name!r}{fault}"
                for fault in checked.faults
            ]
        for key in present:
            users[key].append(channel)

    groups: dict[str, Group] = {}
    for (name, kind), carriers in sorted(users.items()):
        sizes = [channel.n_bins for channel in carriers] if KINDS[kind].per_bin else [1]
        if kind == "shapefactor" and len(set(sizes)) > 1:
            where = ", ".join(f"{c.name!r} ({counted(c.n_bins, 'bin')})" for c in carriers)
            faults.append(
                f"the shapefactor {name!r} is shared by channels of different lengths: {where}. "
                "Give each channel its own name for it."
            )
        if kind == "binerror" and len(carriers) > 1:
            faults.append(
                f"the binerror {name!r} is in the channels {some(c.name for c in carriers)}. "
                "Give each channel its own name for it."
            )
        size = sum(sizes) if kind == "staterror" else sizes[0]
        groups[name] = Group((*groups[name].types, kind) if name in groups else (kind,), size)
    faults += _name_faults(channels, groups, shapesys_uses)

    n_parameters = sum(group.size for group in groups.values())
    for number, limit, what in (
        (n_bins, limits.BINS, "bins"),
        (n_parameters, limits.PARAMETERS, "parameters"),
    ):
        if number > limit:
            faults.insert(0, f"there are {number:,} {what}, beyond the limit of {limit:,}.")
    return faults, groups


def _channel_faults(channel: spec.Channel) -> Iterator[str]:
    for name in repeated(sample.name for sample in channel.samples):
        yield (
            f"channel {channel.name!r}: the sample name {name!r} is repeated. "
            "Rename one, or remove it if it is there twice."
        )
    edges = channel.edges
    if edges is not None and (
        len(edges) != channel.n_bins + 1
        or not all(-limits.MAGNITUDE < a < b < limits.MAGNITUDE for a, b in pairwise(edges))
    ):
        yield f"channel {channel.name!r}: give {channel.n_bins + 1} finite edges, ascending."
    first = channel.samples[0]
    for sample in channel.samples:
        if len(sample.data) != len(first.data):
            yield (
                f"channel {channel.name!r}: sample {sample.name!r} has "
                f"{counted(len(sample.data), 'bin')}, but sample {first.name!r} has "
                f"{len(first.data)}. Give every sample one yield for each bin."
            )


def split_component(name: str, groups: Mapping[str, Group]) -> tuple[str, int] | None:
    """The modifier name and the index, for a name such as `staterror_SR[3]`."""
    stem, _, index = name.removesuffix("]").rpartition("[")
    is_index = name.endswith("]") and index.isascii() and index.isdecimal() and len(index) < 10
    if is_index and stem in groups and groups[stem].kind.per_bin and index == str(int(index)):
        return stem, int(index)
    return None


def _name_faults(
    channels: list[spec.Channel], groups: Mapping[str, Group], shapesys_uses: Counter[str]
) -> Iterator[str]:
    clashes = {
        name
        for name, group in groups.items()
        if len(group.types) > 1 and len({KINDS[kind].family for kind in group.types}) > 1
    }
    reused = {name for name, times in shapesys_uses.items() if times > 1}
    places: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for channel in channels if clashes or reused else ():
        for sample in channel.samples:
            for modifier in sample.modifiers:
                places[modifier.name][modifier.type].append(f"{channel.name}/{sample.name}")
    for name in sorted(clashes):
        uses = " and ".join(f"a {kind} ({some(at, 2)})" for kind, at in places[name].items())
        yield f"the name {name!r} is used by {uses}. Only a normsys and a histosys may share one."
    for name in sorted(reused):
        yield (
            f"the shapesys {name!r} is on several samples: {some(places[name]['shapesys'])}. "
            "Give each its own name, or use a staterror, which samples can share."
        )
    for name in groups:
        if name.endswith("]") and (component := split_component(name, groups)):
            yield f"the modifier {name!r} is named like a bin of {component[0]!r}. Rename it."


def observation_faults(
    workspace: spec.Workspace, *, may_be_missing: Collection[str] = ()
) -> Iterator[str]:
    observed = {observation.name: observation.data for observation in workspace.observations}
    for name in repeated(observation.name for observation in workspace.observations):
        yield f"the observation of {name!r} is repeated. Keep one."
    unclaimed = observed.keys() - {channel.name for channel in workspace.channels}
    missing = [c.name for c in workspace.channels if c.name not in observed]
    missing = [name for name in missing if name not in may_be_missing]
    if missing and not observed:
        yield "there are no observations. Add them, or use --asimov for the expected result."
    for number, name in enumerate(missing if observed else ()):
        near = suggestion(name, unclaimed) if number < SHOWN_FAULTS else ""
        yield f"channel {name!r} has no observation. Add one with the channel's name.{near}"
    for channel in workspace.channels:
        if channel.name in observed:
            for fault in _count_faults(channel, observed[channel.name]):
                yield f"channel {channel.name!r}: {fault}"


def _count_faults(channel: spec.Channel, counts: list[float]) -> Iterator[str]:
    yield from (f"the observation {fault}" for fault in not_finite(counts))
    if negative := [index for index, count in enumerate(counts) if count < 0]:
        yield f"the observed count is negative in {bins(negative)}. Give numbers of events."
    if len(counts) != channel.n_bins:
        yield (
            f"the observation has {counted(len(counts), 'value')}, but the samples have "
            f"{counted(channel.n_bins, 'bin')}. Give one count for each bin."
        )
    elif unexplained := [index for index in _barren_bins(channel) if counts[index] > 0]:
        yield (
            f"there are events in {bins(unexplained)}, where no sample can have a positive yield, "
            "so the likelihood is zero. Give a background there, or merge or remove the bin."
        )


def _barren_bins(channel: spec.Channel) -> list[int]:
    """The bins in which no values of the parameters make a sample positive."""
    barren = list(range(channel.n_bins))
    for sample in channel.samples:
        if len(sample.data) != channel.n_bins:
            return []
        barren = [index for index in barren if sample.data[index] <= 0]
    for sample in channel.samples if barren else ():
        if sample.morphing and sample.morphing.floor:
            return []
        for modifier in sample.modifiers:
            if isinstance(modifier, spec.BinError) and len(modifier.data) == channel.n_bins:
                barren = [index for index in barren if not modifier.data[index]]
            elif isinstance(modifier, spec.HistoSys):
                for varied in (modifier.data.hi_data, modifier.data.lo_data):
                    if len(varied) == channel.n_bins:
                        barren = [index for index in barren if varied[index] == sample.data[index]]
            elif isinstance(modifier, spec.NormFactor | spec.ShapeFactor):
                # A free factor can be negative, as for an interference term.
                barren = [index for index in barren if sample.data[index] == 0]
    return barren
