"""What every result shares."""

import math
import sys
from collections.abc import Mapping
from typing import Any

import msgspec

import infer

# Every result depends on numpy. The others count only for the jobs that name them.
ALWAYS_USED = ("numpy",)


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """A frozen part of a result, holding plain Python values only."""


class Provenance(Record, frozen=True, kw_only=True):
    inputs: dict[str, str]
    options: dict[str, Any]
    seed: int | None
    versions: dict[str, str]


class Result(Record, frozen=True, kw_only=True, tag_field="kind"):
    """The answer to one question. A subclass gives its `kind` as `tag="..."`."""

    format_version: int = 1
    warnings: list[str]
    provenance: Provenance

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


def from_numpy(value: Any) -> Any:
    """The hook with which msgspec writes numpy's scalars and arrays."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise NotImplementedError(f"a result cannot hold a {type(value).__name__}")


def provenance(
    inputs: Mapping[str, str],
    options: Mapping[str, Any],
    *,
    seed: int | None = None,
    libraries: tuple[str, ...] = (),
) -> Provenance:
    """Record how a result was made. `libraries` are those that the job has imported and used."""
    versions = {name: sys.modules[name].__version__ for name in (*ALWAYS_USED, *libraries)}
    return Provenance(
        inputs=dict(inputs),
        options=msgspec.to_builtins(options, enc_hook=from_numpy),
        seed=seed,
        versions={"infer": infer.__version__, **versions},
    )


def optional(value: float) -> float | None:
    """A number as results hold it: a plain float, or None for what JSON cannot write."""
    return float(value) if math.isfinite(value) else None
