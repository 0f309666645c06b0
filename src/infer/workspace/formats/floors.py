"""ROOT holds a varied template at 0 where pyhf lets it go negative.

A pyhf sample keeps its meaning in ROOT as two: itself raised clear of the floor, and a negative
offset with the same factors.
"""

import dataclasses

import numpy as np
from msgspec.structs import replace

from infer.workspace.formats.files import Array
from infer.workspace.formats.roofit import ALPHA_LIMIT, Process, Scalar, Setup
from infer.workspace.spec import HistoSys

OFFSET_SUFFIX = "_offset"

# Between -1 and 1, the interpolation undershoots by less than this fraction of a shift.
_UNDERSHOOT = 0.1


def depth(process: Process, setups: list[Setup]) -> Array:
    """How far below 0 each bin can go within its parameters' bounds, at most."""
    varied = [scalar for scalar in process.scalars if type(scalar) is HistoSys]
    if not varied:
        return np.zeros(len(process.nominal))
    reach = [
        max(ALPHA_LIMIT, *(abs(end) for setup in setups for end in setup.variables[v.name][1:3]))
        for v in varied
    ]
    shifts = np.array([(v.data.hi_data, v.data.lo_data) for v in varied]) - process.nominal
    drop = reach @ np.maximum(-shifts.min(axis=1), 0)
    drop += _UNDERSHOOT * np.maximum(shifts.max(axis=1), 0).sum(axis=0)
    return np.asarray(np.maximum(drop - process.nominal, 0.0))


def split(process: Process, offset: Array, name: str) -> list[Process]:
    errors = None if process.errors is None else np.zeros(len(offset))
    return [
        _raised(process, offset),
        Process(name, 0.0 - offset, _factors(process), process.gammas, errors),
    ]


def merged(processes: list[Process], setups: list[Setup]) -> list[tuple[Process, bool]]:
    """Undo `split`, and say of each process whether it can reach the floor."""
    by_name = {process.name: process for process in processes}
    result, offsets = [], []
    for process in processes:
        reaches_floor = bool(depth(process, setups).any())
        offset = by_name.get(process.name + OFFSET_SUFFIX)
        if offset is not None and not reaches_floor and _is_offset(offset, process):
            offsets.append(offset)
            process = _raised(process, offset.nominal)
        result.append((process, reaches_floor))
    return [pair for pair in result if not any(pair[0] is offset for offset in offsets)]


def _is_offset(offset: Process, process: Process) -> bool:
    return (
        bool((offset.nominal <= 0).all())
        and len(_factors(process)) < len(process.scalars)
        and offset.scalars == _factors(process)
        and offset.gammas == process.gammas
        and (offset.errors is None) == (process.errors is None)
        and (offset.errors is None or not offset.errors.any())
    )


def _factors(process: Process) -> list[Scalar]:
    return [scalar for scalar in process.scalars if type(scalar) is not HistoSys]


def _raised(process: Process, offset: Array) -> Process:
    def raised(scalar: Scalar) -> Scalar:
        if type(scalar) is not HistoSys:
            return scalar
        high, low = np.add(offset, [scalar.data.hi_data, scalar.data.lo_data]).tolist()
        return replace(scalar, data=replace(scalar.data, hi_data=high, lo_data=low))

    scalars = [raised(scalar) for scalar in process.scalars]
    return dataclasses.replace(process, nominal=process.nominal + offset, scalars=scalars)
