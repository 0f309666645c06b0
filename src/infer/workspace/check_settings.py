"""The checks of a measurement against the parameters that the channels define."""

import re
from collections.abc import Collection, Iterator, Mapping
from math import isfinite

from infer.errors import suggestion
from infer.workspace import spec
from infer.workspace.check_channels import split_component
from infer.workspace.check_samples import repeated
from infer.workspace.faults import counted, some
from infer.workspace.kinds import FREE, Group
from infer.workspace.limits import MAGNITUDE

LISTS = ("inits", "bounds", "auxdata", "factors", "sigmas")
CONSTRAINT_LISTS: dict[str, tuple[str, ...]] = {
    "gaussian": ("auxdata", "sigmas"),
    "poisson": ("auxdata", "factors"),
    "none": (),
}
LUMI_EXAMPLE = (
    '{"name": "lumi", "auxdata": [1], "sigmas": [0.02], "inits": [1], "bounds": [[0.9, 1.1]]}'
)
# Enough for any list of leftovers that a person reads.
MOST_SEARCHED = 100


def poi_fault(poi: str, groups: Mapping[str, Group]) -> str | None:
    """What is wrong with a parameter of interest. An empty name means that there is none."""
    name, index = split_component(poi, groups) or (poi, None)
    if not poi:
        return None
    if name not in groups:
        free = [other for other, group in groups.items() if group.types == ("normfactor",)]
        advice = suggestion(poi, groups) or (f" The free factors are {some(free)}." if free else "")
        return (
            f"no modifier is named {poi!r}, the parameter of interest.{advice} "
            "Choose another with --poi, or add the signal with --patch or --patchset."
        )
    size = groups[name].size
    if (size > 1) if index is None else (index >= size):
        return (
            f"the parameter of interest must be one number, but {name!r} has "
            f"{counted(size, 'component')}, from {name}[0] to {name}[{size - 1}]. Name one of them."
        )
    return None


def setting_faults(
    config: spec.Config, groups: Mapping[str, Group], once_present: Collection[str] = ()
) -> Iterator[str]:
    """`once_present` names the modifiers that a patch has removed, which are no misspellings."""
    names = [setting.name for setting in config.parameters]
    for name in repeated(names):
        yield f"the settings of {name!r} are repeated. Merge them into one entry."
    unset = groups.keys() - names
    if "lumi" in unset and groups["lumi"].types == ("lumi",):
        yield f"the lumi modifier has no default settings. Add to the parameters: {LUMI_EXAMPLE}."
    for setting in config.parameters:
        if setting.name in groups:
            for fault in _value_faults(setting, groups[setting.name]):
                yield f"settings of {setting.name!r}: {fault}"
    # Converters write settings for lumi whether or not a sample has it.
    for name in [name for name in names if name not in groups and name != "lumi"][:MOST_SEARCHED]:
        if component := split_component(name, groups):
            yield (
                f"settings cannot name one bin, as {name!r} does. Name {component[0]!r} and give "
                "a value for each bin, or use --fix or --bounds."
            )
        elif name not in once_present and name != config.poi:
            meant = sorted(real for real in unset if is_misspelling(name, real))
            if meant:
                yield f"no modifier is named {name!r}. Did you mean {meant[0]!r}?"


def spelling(name: str) -> str:
    """A name without its letter case, and the spaces and underscores that part no numbers."""
    return re.sub(r"(?<!\d)[\s_]|[\s_](?!\d)", "", name).casefold()


def is_misspelling(typed: str, real: str) -> bool:
    """Whether two names differ by a slip of the hand, and not as siblings do.

    Siblings differ in a number, a capital or a short word: JER_1 and JER_2, mu_Wjets and mu_Zjets.
    """
    if abs(len(typed) - len(real)) > 2:
        return False
    first, second = (re.findall(r"[^\W\d_]+|\d+", name) for name in (typed, real))
    if "".join(first).lower() == "".join(second).lower():
        return True
    differing = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) != len(second) or len(differing) != 1:
        return False
    a, b = differing[0]
    longest = max(len(a), len(b))
    start = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), None)
    start = min(len(a), len(b)) if start is None else start
    a, b = a[start:], b[start:]
    while a and b and a[-1] == b[-1]:
        a, b = a[:-1], b[:-1]
    if len(a) == 2 and a == b[::-1]:
        return longest >= 3 and a.isalpha()
    one_letter = len(a) <= 1 and len(b) <= 1 and (a + b).islower()
    return one_letter and longest >= 4 and start > 0


def _value_faults(setting: spec.Setting, group: Group) -> Iterator[str]:
    kind, type_name = group.kind, group.types[0]
    allowed, required = _lists_of(setting, group)
    usable = {}
    for key in LISTS:
        values = getattr(setting, key)
        if values is None:
            if key in required:
                example = f" For example: {LUMI_EXAMPLE}." if type_name == "lumi" else ""
                yield f"{key!r} is missing, and has no default.{example}"
        elif key not in allowed:
            yield f"a {type_name} takes no {key!r}, only {some([*allowed, 'fixed'])}."
        elif len(values) != group.size:
            yield (
                f"{key!r} has {counted(len(values), 'item')}, but the {type_name} has "
                f"{counted(group.size, 'parameter')}. Give one for each."
            )
        elif key == "bounds" and not all(isfinite(end) for pair in values for end in pair):
            yield f"'bounds' must hold finite numbers. For no bound, write {spec.UNBOUNDED:g}."
        elif key != "bounds" and not all(abs(value) < MAGNITUDE for value in values):
            yield f"{key!r} must hold finite numbers, below {MAGNITUDE:g} in size."
        else:
            usable[key] = values
    for key in ("sigmas", "factors"):
        if key in usable and min(usable[key]) < 1 / MAGNITUDE:
            yield f"{key!r} must be clearly above 0, not {min(usable[key]):g}."
    if "factors" in allowed and min(usable.get("auxdata", [0])) < 0:
        yield "'auxdata' are counts here, and cannot be negative."
    if outside := [index for index in setting.fixed_bins or () if not 0 <= index < group.size]:
        yield f"'fixed_bins' lists {some(outside)}, but the bins are 0 to {group.size - 1}."
    inits = usable.get("inits", [kind.init if setting.inits is None else None] * group.size)
    bounds = usable.get("bounds", [kind.bounds if setting.bounds is None else None] * group.size)
    ranges = (_range_fault(setting, *pair) for pair in zip(inits, bounds, strict=True))
    if fault := next(filter(None, ranges), None):
        yield fault


def _lists_of(setting: spec.Setting, group: Group) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The lists that a setting may give, and those that it must."""
    if setting.constraint is None:
        allowed, required = group.kind.settings, CONSTRAINT_LISTS["none"]
    else:
        allowed = (*FREE, *CONSTRAINT_LISTS[setting.constraint])
        has_widths = group.types[0] in ("staterror", "shapesys")
        required = () if has_widths else CONSTRAINT_LISTS[setting.constraint]
    return allowed, allowed if group.kind.init is None else required


def _range_fault(
    setting: spec.Setting, init: float | None, bounds: tuple[float, float] | None
) -> str | None:
    if bounds is None:
        return None
    low, high = bounds
    shown = f"{'default ' if setting.bounds is None else ''}bounds [{low:g}, {high:g}]"
    if low > high:
        return f"the {shown} are reversed. Give the lower one first."
    if low == high and not (setting.fixed or setting.fixed_bins):
        return f"the {shown} leave no room. Widen them, or set 'fixed' to true."
    if init is not None and not low <= init <= high:
        start = f"{'default ' if setting.inits is None else ''}starting value {init:g}"
        return f"the {start} is outside the {shown}. Give 'inits' and 'bounds' that agree."
    return None
