"""The checks that need one sample only. A grid runs them once for each background sample."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import hypot
from typing import NamedTuple

from infer.workspace import spec
from infer.workspace.faults import bins, counted
from infer.workspace.limits import MAGNITUDE


class CheckedSample(NamedTuple):
    faults: list[str]
    """Each continues a sentence that has named the channel and the sample."""
    modifiers: set[tuple[str, str]]
    """Their names and types."""
    shapesys: list[str]


def check_sample(sample: spec.Sample) -> CheckedSample:
    n_bins = len(sample.data)
    faults = [f": the yield {fault}" for fault in not_finite(sample.data)]
    keys = []
    for modifier in sample.modifiers:
        keys.append((modifier.name, modifier.type))
        # The two commonest types pass here at once, since a large workspace has 100,000 of them.
        if type(modifier) is spec.NormSys:
            if 0 <= modifier.data.lo < MAGNITUDE and 0 <= modifier.data.hi < MAGNITUDE:
                continue
        elif type(modifier) is spec.HistoSys:
            hi, lo = modifier.data.hi_data, modifier.data.lo_data
            if len(hi) == len(lo) == n_bins and hypot(*hi, *lo) < MAGNITUDE:
                continue
        faults += [
            f", {modifier.type} {modifier.name!r}: {fault}"
            for fault in _modifier_faults(modifier, sample.data)
        ]
    unique = set(keys)
    if len(unique) < len(keys):
        faults += [
            f": the {kind} {name!r} is repeated. Keep one, or rename the others."
            for (name, kind), times in Counter(keys).items()
            if times > 1
        ]
    return CheckedSample(faults, unique, [name for name, kind in unique if kind == "shapesys"])


def repeated(names: Iterable[str]) -> list[str]:
    listed = list(names)
    if len(set(listed)) == len(listed):
        return []
    return [name for name, times in Counter(listed).items() if times > 1]


def not_finite(values: list[float]) -> Iterator[str]:
    """The end of a sentence about the values that cannot be computed with, if there are any."""
    if wrong := [index for index, value in enumerate(values) if not abs(value) < MAGNITUDE]:
        yield (
            f"is {values[wrong[0]]:g} in {bins(wrong)}. "
            f"Give finite numbers, below {MAGNITUDE:g} in size."
        )


def _per_bin_faults(key: str, values: list[float], n_bins: int) -> Iterator[str]:
    if len(values) != n_bins:
        yield (
            f"{key} has {counted(len(values), 'value')}, but the sample has "
            f"{counted(n_bins, 'bin')}. Give one for each bin."
        )
    yield from (f"{key} {fault}" for fault in not_finite(values))


def _modifier_faults(modifier: spec.Modifier, nominal: list[float]) -> Iterator[str]:
    match modifier:
        case spec.NormSys(data=data):
            for key, factor in (("hi", data.hi), ("lo", data.lo)):
                if not abs(factor) < MAGNITUDE:
                    yield f"{key} is {factor:g}. Give a finite number, below {MAGNITUDE:g}."
                elif factor < 0:
                    yield (
                        f"{key} is {factor:g}, but it multiplies the yield and cannot be "
                        "negative. Write a 10% decrease as 0.9."
                    )
        case spec.HistoSys(data=data):
            yield from _per_bin_faults("hi_data", data.hi_data, len(nominal))
            yield from _per_bin_faults("lo_data", data.lo_data, len(nominal))
        case spec.ShapeSys(data=errors) | spec.StatError(data=errors) | spec.BinError(data=errors):
            yield from _per_bin_faults("data", errors, len(nominal))
            # Converters multiply a relative uncertainty by the yield, whatever its sign.
            pairs = list(enumerate(zip(errors, nominal, strict=False)))
            if negative := [index for index, (error, value) in pairs if error < 0 < value]:
                yield f"the uncertainty is negative in {bins(negative)}. Give its size, in events."
            if absurd := [
                index
                for index, (error, value) in pairs
                if error and value and abs(error) < MAGNITUDE and abs(value) < MAGNITUDE
                if not 1 / MAGNITUDE < abs(error / value) < MAGNITUDE
            ]:
                yield (
                    f"the uncertainty and the yield are over a factor {MAGNITUDE:g} apart in "
                    f"{bins(absurd)}. Write 0 for one that is negligible."
                )
        case spec.Lumi() if modifier.name != "lumi":
            yield "this type must be named 'lumi'. Rename it, or use a normsys."
