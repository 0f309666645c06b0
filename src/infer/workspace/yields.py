"""Tables of yields, one row for each bin, and the signal samples that they describe."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from math import isclose

from infer.errors import InputError, suggestion
from infer.workspace import spec
from infer.workspace.check_samples import repeated
from infer.workspace.document import PathLike
from infer.workspace.faults import some
from infer.workspace.table import UNIT, Table, header_key, read_table, relative_unit, unit_of

ERROR_WORDS = ("uncertainty", "unc", "error", "err", "sigma")
SIGNAL_WORDS = ("signal", "sig", "s")
PLACE_COLUMNS = {
    "channel": ("region", "signal region", "sr", "name"),
    "bin": ("bin index", "index"),
}
SIGNAL_COLUMNS = {
    "signal": ("sig", "s", "n signal", "n sig", "signal yield"),
    "signal_uncertainty": (
        *(f"{signal} {error}" for signal in SIGNAL_WORDS for error in (*ERROR_WORDS, "stat")),
    ),
}
SYSTEMATIC_HEADER = re.compile(r"(?:signal[ _])?syst(?:ematic)?(?:[ _:]+|$)(.*)", re.IGNORECASE)
ERROR_HEADER = re.compile(r"unc(?:ert|\b|_)|(?<![a-z])(?:err|sys|stat(?!us)|sigma)|±|\+/?-", re.I)
TOTAL_LABEL = re.compile(r"(.*[\W_]|sub)?total(?![a-z])|(sum|all):?$|sum of ", re.IGNORECASE)
# A cross-section, a multiple or a density. Other words in brackets only describe the column.
OTHER_UNIT = re.compile(
    r"^[afpn]b ?(/|$)|[a-z] ?/ ?[afpn]b"
    r"|(^| )[x*/\N{MULTIPLICATION SIGN}] ?[\d.]+$|10[²³⁴⁵⁶^]|^1e\d"
    r"|(/|per)[\d. ]*[gmt]ev$"
)
EVENTS = re.compile(r"ev(en)?ts?|counts?|abs(olute|\.)?")
_WAY = r"(up|down|dn|hi|high|lo|low|plus|minus|[-+](1 ?(σ|sigma))?)"
DIRECTION = re.compile(rf"^{_WAY}[ _]|[ _(]*{_WAY}\)?$", re.IGNORECASE)


def read_yields(
    path: PathLike, columns: Mapping[str, Sequence[str]], optional: Collection[str]
) -> tuple[Table, list[str]]:
    """The table, and a warning about the columns that mean nothing here."""
    table = read_table(path, columns, optional=optional)
    for line, cells in zip(table.lines, table.rows, strict=True):
        if label := next(filter(TOTAL_LABEL.match, cells), None):
            raise InputError(
                f"{table.name}, line {line}: {label!r} would count as a bin. Remove that row, or "
                "reword it if it is one."
            )
    for header in table.headers:
        if header in table.other_headers and not SYSTEMATIC_HEADER.match(header):
            continue
        if OTHER_UNIT.search(unit := unit_of(header)):
            raise InputError(
                f"{table.name}: the column {header!r} is in {unit!r}. Give numbers of events."
            )
    ignored = [header for header in table.other_headers if not SYSTEMATIC_HEADER.match(header)]
    absent = [column for column in columns if not table.has(column)]
    for header in ignored:
        if near := suggestion(header_key(header), absent):
            raise InputError(
                f"{table.name}: the column {header!r} is not known.{near} If not, remove it."
            )
        if ERROR_HEADER.search(header):
            raise InputError(
                f"{table.name}: the column {header!r} looks like an uncertainty, but would not be "
                f"used. Rename or remove it. The header takes {some(columns, 12)} and "
                "'signal syst NAME'."
            )
    return table, [f"{table.name}: ignored the columns {some(ignored)}."] if ignored else []


def rows_by_channel(table: Table, default: str) -> dict[str, list[int]]:
    """An empty cell continues the channel above it, as under a merged cell."""
    if not table.has("channel"):
        return {default: list(range(len(table)))}
    rows: dict[str, list[int]] = defaultdict(list)
    channel = ""
    for index, name in enumerate(table.texts("channel")):
        if not (channel := name or channel):
            raise InputError(f"{table.name}, line {table.lines[index]}: name the channel.")
        rows[channel].append(index)
    return rows


class Signal:
    """A table's signal columns."""

    def __init__(self, table: Table, sample: str, poi: str, existing: Collection[str] = ()) -> None:
        """A systematic is the `existing` modifier that its header names, in any letter case."""
        self.table, self.sample, self.poi = table, sample, poi
        self.yields = table.numbers("signal")
        if not any(self.yields):
            raise InputError(f"{table.name}: the signal is zero in every bin.")
        self.errors = (
            table.numbers("signal_uncertainty", percent_of=self.yields, signed=False)
            if table.has("signal_uncertainty")
            else [0.0] * len(table)
        )
        self.shifts: dict[str, list[float]] = {}
        for header in table.other_headers:
            if match := SYSTEMATIC_HEADER.match(header):
                has_unit = relative_unit(header) or EVENTS.fullmatch(unit_of(header))
                name = UNIT.sub("", match[1]) if has_unit and unit_of(header) else match[1]
                name = name.removesuffix("%").rstrip() or f"{sample}_syst"
                alike = [other for other in existing if other.casefold() == name.casefold()]
                name = alike[0] if len(alike) == 1 else name
                if name in self.shifts:
                    raise InputError(f"{table.name}: two columns stand for {name!r}. Keep one.")
                self.shifts[name] = table.numbers(header, percent_of=self.yields)
        directed = [DIRECTION.sub("", name) for name in self.shifts if DIRECTION.search(name)]
        if twice := repeated(directed):
            raise InputError(
                f"{table.name}: {some(twice)} has a column for each direction, which would count "
                "it twice. Give one column of signed shifts at +1 sigma, or rename unrelated ones."
            )

    def notes(self) -> list[str]:
        notes = ["The signal's uncertainty is independent between bins."] * any(self.errors)
        if self.shifts:
            notes.append(f"Correlated between all bins: {some(self.shifts)}.")
        return notes

    def in_channel(self, channel: str, rows: list[int], *, lumi: bool = False) -> spec.Sample:
        nominal = [self.yields[row] for row in rows]
        modifiers: list[spec.Modifier] = [spec.NormFactor(self.poi, None)]
        if lumi:
            modifiers.append(spec.Lumi("lumi", None))
        if any(errors := [self.errors[row] for row in rows]):
            modifiers.append(spec.StatError(f"staterror_{self.sample}_{channel}", errors))
        for name, shifts in self.shifts.items():
            modifiers += self._systematic(name, channel, nominal, [shifts[row] for row in rows])
        return spec.Sample(self.sample, nominal, modifiers)

    def _systematic(
        self, name: str, channel: str, nominal: list[float], shifts: list[float]
    ) -> list[spec.Modifier]:
        """As in HistFactory, a normsys moves the sum, and a histosys the shape that is left."""
        rate = sum(shifts) / sum(nominal) if min(nominal) >= 0 and any(nominal) else 0.0
        if abs(rate) >= 1:
            raise InputError(
                f"{self.table.name}: {name!r} moves the signal in {channel!r} by {abs(rate):.0%}. "
                "It must be below 100%. Shifts are in events, unless they end in %."
            )
        modifiers: list[spec.Modifier] = []
        if rate:
            modifiers.append(spec.NormSys(name, spec.RateVariation(1 + rate, 1 - rate)))
        pairs = list(zip(nominal, shifts, strict=True))
        if not all(isclose(shift, rate * value) for value, shift in pairs):
            up = [(value + shift) / (1 + rate) for value, shift in pairs]
            down = [(value - shift) / (1 - rate) for value, shift in pairs]
            modifiers.append(spec.HistoSys(name, spec.ShapeVariation(up, down)))
        return modifiers
