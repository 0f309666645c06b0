"""The differences between two workspaces."""

from collections import Counter
from collections.abc import Iterator
from math import isclose
from typing import Any, Literal

import msgspec

from infer.errors import InputError
from infer.stats.result import Record, Result, provenance
from infer.workspace.edit import read_unchecked
from infer.workspace.faults import bins, counted
from infer.workspace.sources import WorkspaceSource

NAMED_LISTS = ("channels", "samples", "modifiers", "observations", "measurements", "parameters")


class Difference(Record, frozen=True):
    place: str
    change: Literal["added", "removed", "changed"]
    detail: str = ""
    """For a list of numbers, where and by how much they differ."""
    first: Any = None
    second: Any = None


class DiffResult(Result, frozen=True, tag="diff"):
    sources: tuple[str, str]
    differences: list[Difference]
    strict: bool

    @property
    def exit_status(self) -> int:
        return int(self.strict and bool(self.differences))


def diff(
    first: WorkspaceSource,
    second: WorkspaceSource,
    *,
    tolerance: float = 0.0,
    strict: bool = False,
    mass: float | None = None,
) -> DiffResult:
    """What `second` adds, removes or changes. Parts are matched by name, so order does not count.

    Numbers within the relative `tolerance` are equal. Either workspace may have faults.
    """
    import numpy  # noqa: F401

    if not 0 <= tolerance < 1:
        raise InputError(f"The tolerance is a fraction from 0 to below 1, not {tolerance:g}.")
    old, new = read_unchecked(first, mass), read_unchecked(second, mass)
    documents = (msgspec.to_builtins(read.workspace) for read in (old, new))
    differences = list(_compare(next(documents), next(documents), (), tolerance))
    defaults = [read.workspace.measurements[0].name for read in (old, new)]
    if defaults[0] != defaults[1]:
        differences.append(Difference("the first measurement", "changed", "", *defaults))
    inputs = old.digests | {
        f"{name} (2)" if name in old.digests else name: digest
        for name, digest in new.digests.items()
    }
    return DiffResult(
        sources=(old.name, new.name),
        differences=differences,
        strict=strict,
        warnings=[*old.warnings, *new.warnings],
        provenance=provenance(inputs, {"tolerance": tolerance}),
    )


def _parts(node: dict[str, Any]) -> dict[str, Any]:
    """A node's values, and the items of its named lists, by what a message calls them."""
    parts = {}
    for key, value in node.items():
        if key in NAMED_LISTS:
            seen: Counter[str] = Counter()
            for item in value:
                label = f"{item.get('type', key.removesuffix('s'))} {item['name']!r}"
                seen[label] += 1
                parts[label if seen[label] == 1 else f"{label} (repeat {seen[label] - 1})"] = item
        elif key == "groups":
            parts |= {f"group {name!r}": sorted(members) for name, members in value.items()}
        elif isinstance(value, dict):
            parts |= _parts(value)
        else:
            parts[key] = value
    return parts


def _compare(
    old: dict[str, Any], new: dict[str, Any], place: tuple[str, ...], tolerance: float
) -> Iterator[Difference]:
    old_parts, new_parts = _parts(old), _parts(new)
    for label in old_parts | new_parts:
        first, second = old_parts.get(label), new_parts.get(label)
        if first == second:
            continue
        where = ", ".join((*place, label))
        if first is None or second is None:
            values = (None if isinstance(value, dict) else value for value in (first, second))
            yield Difference(where, "added" if first is None else "removed", "", *values)
        elif isinstance(first, dict):
            yield from _compare(first, second, (*place, label), tolerance)
        elif not _equal(first, second, tolerance):
            yield Difference(where, "changed", _detail(first, second, tolerance), first, second)


def _equal(first: Any, second: Any, tolerance: float) -> bool:
    if isinstance(first, float):
        return isclose(first, second, rel_tol=tolerance)
    if isinstance(first, list | tuple) and len(first) == len(second):
        return all(_equal(a, b, tolerance) for a, b in zip(first, second, strict=True))
    return bool(first == second)


def _detail(first: Any, second: Any, tolerance: float) -> str:
    if not (isinstance(first, list) and first and isinstance(first[0], float)):
        return ""
    if len(first) != len(second):
        return f"from {counted(len(first), 'value')} to {len(second)}"
    changed = [i for i in range(len(first)) if not _equal(first[i], second[i], tolerance)]
    largest = max(changed, key=lambda index: abs(second[index] - first[index]))
    return f"{bins(changed)}; by up to {second[largest] - first[largest]:+.4g}"
