"""A patch that adds a new model's signal to a published background workspace."""

import csv
import io
from pathlib import Path
from typing import Any

import msgspec

from infer.errors import InputError, suggestion
from infer.files import write_files
from infer.workspace import spec
from infer.workspace.checks import choose_measurement
from infer.workspace.document import PathLike
from infer.workspace.edit import modifier_types
from infer.workspace.faults import SHOWN_FAULTS, counted, refusal, some
from infer.workspace.patch import Operation
from infer.workspace.read import Background
from infer.workspace.scaling import nominal_factors, scaled
from infer.workspace.sources import WorkspaceSource
from infer.workspace.table import Table
from infer.workspace.write import dump, packed, target_of
from infer.workspace.yields import (
    ERROR_WORDS,
    PLACE_COLUMNS,
    SIGNAL_COLUMNS,
    Signal,
    read_yields,
    rows_by_channel,
)

COLUMNS = {
    **PLACE_COLUMNS,
    "signal": (*SIGNAL_COLUMNS["signal"], "yield", "events"),
    "signal_uncertainty": (*SIGNAL_COLUMNS["signal_uncertainty"], *ERROR_WORDS, "stat"),
}


class SignalPatch(spec.Node, frozen=True):
    """A JSON Patch. It can be given wherever a patch is read."""

    patch: list[dict[str, Any]]
    notes: list[str]
    warnings: list[str]

    def save(self, path: PathLike) -> None:
        target = Path(path)
        language = target_of(target)
        if language != "json" and language != "yaml":
            raise InputError(f"Cannot write {target}: a patch is JSON or YAML.")
        write_files({target: packed(dump(self.patch, language), target)})


def signal_template(background: WorkspaceSource) -> str:
    """A table with a row for each bin of the background, whose yields are left to fill in."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["channel", "bin", "signal", "uncertainty", "syst"])
    for channel in Background(background, complete=False).analysis().workspace.channels:
        name = _as_text_cell(channel.name)
        writer.writerows([name, index, 0, 0, 0] for index in range(channel.n_bins))
    return text.getvalue()


def _as_text_cell(name: str) -> str:
    """The apostrophe keeps a spreadsheet from reading a formula, and this reader a comment."""
    return f"'{name}" if name.lstrip()[:1] in tuple("=+-@#") else name


def reinterpret(
    background: WorkspaceSource,
    table: PathLike,
    *,
    sample: str = "signal",
    poi: str | None = None,
    measurement: str | None = None,
) -> SignalPatch:
    """The patch for a table with the columns channel, bin, signal and optional uncertainties.

    The signal scales with the measurement's parameter of interest, or with a new one named `poi`,
    and with the workspace's lumi if it has one. Channels that the table leaves out get no signal.
    """
    reader = Background(background, measurement=measurement, complete=False)
    workspace = reader.analysis().workspace
    chosen = choose_measurement(workspace, measurement, reader.name)
    strength = poi or chosen.config.poi or "mu"
    types = modifier_types(workspace)
    if strength in types:
        raise InputError(
            f"{reader.name} already has a modifier named {strength!r}. If that is an earlier "
            "signal, remove it with `infer workspace prune --sample`. Otherwise name the new "
            "signal's strength with --poi."
        )
    one_channel = len(workspace.channels) == 1
    optional = ["bin", "signal_uncertainty", *["channel"] * one_channel]
    yields, warnings = read_yields(table, COLUMNS, optional)
    signal = Signal(yields, sample, strength, types)
    rows = _ordered_rows(yields, workspace, reader.name)

    lumi = types.get("lumi") == "lumi"
    # The table has events, and the lumi multiplies them once more.
    per_lumi = 1 / (nominal_factors(chosen).get("lumi") or 1.0) if lumi else 1.0
    operations, filled = [], []
    for index, channel in enumerate(workspace.channels):
        if any(signal.yields[row] for row in rows.get(channel.name, ())):
            added = signal.in_channel(channel.name, rows[channel.name], lumi=lumi)
            filled.append(channel.name)
            # A path gives only a position, so the test keeps the patch off other workspaces.
            operations += [
                Operation("test", f"/channels/{index}/name", channel.name),
                Operation("add", f"/channels/{index}/samples/-", scaled(added, per_lumi)),
            ]
    if strength != chosen.config.poi:
        index = workspace.measurements.index(chosen)
        operations.append(Operation("replace", f"/measurements/{index}/config/poi", strength))
    patch = msgspec.to_builtins(operations)
    reader.analysis(patches=[patch])

    factors = f"{strength!r} and the lumi" if lumi else repr(strength)
    notes = [f"The signal is in {some(filled)}, scaled by {factors}.", *signal.notes()]
    if shared := [name for name in signal.shifts if name in types]:
        notes.append(f"Shared with the background: {some(shared)}.")
    if left_out := [channel.name for channel in workspace.channels if channel.name not in rows]:
        notes.append(f"The table gives no signal for {some(left_out)}.")
    return SignalPatch(patch, notes, warnings)


def _ordered_rows(table: Table, workspace: spec.Workspace, source: str) -> dict[str, list[int]]:
    """For each channel of the table, its rows in the order of the bins."""
    channels = {_as_text_cell(c.name): c for c in workspace.channels}
    channels |= {channel.name: channel for channel in workspace.channels}
    numbers = table.numbers("bin") if table.has("bin") else None
    result = {}
    faults: list[str] = []
    for name, rows in rows_by_channel(table, workspace.channels[0].name).items():
        place = f"line {table.lines[rows[0]]}"
        if name not in channels:
            near = suggestion(name, channels) if len(faults) < SHOWN_FAULTS else ""
            faults.append(f"{place}: {source} has no channel {name!r}.{near}")
            continue
        size = channels[name].n_bins
        if len(rows) != size:
            faults.append(
                f"{place}: {name!r} has {counted(len(rows), 'row')}, but {counted(size, 'bin')} in "
                f"{source}. Give a row for each bin, with 0 where there is no signal."
            )
        elif numbers is not None:
            rows.sort(key=numbers.__getitem__)
            if [numbers[row] for row in rows] not in (list(range(size)), list(range(1, size + 1))):
                faults.append(f"{place}: number the bins of {name!r} from 0 or 1, each once.")
        result[channels[name].name] = rows
    if faults:
        raise refusal(table.name, faults)
    return result
