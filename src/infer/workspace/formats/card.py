"""The text of a Combine datacard, parsed into its table and its directives."""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from infer.errors import InputError, suggestion
from infer.workspace.faults import counted

FROM_HISTOGRAM = -1.0
"""As a rate or an observation."""

SHAPE = re.compile(r"shape(?P<log>N)?(2a?)?(?P<flat>U)?(?P<optional>\?)?")
TABLE_KINDS = ("lnN", "lnU", "gmN")
DIRECTIVES = ("rateParam", "param", "flatParam", "extArg", "autoMCStats", "group", "edit")
UNSUPPORTED = ("gmM", "trG", "unif", "dFD", "dFD2", "constr", "discrete", "shapeL")

Effect = float | tuple[float, float]
"""A table entry: one number, or down/up."""


class Line(NamedTuple):
    place: str
    words: list[str]

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(f"{self.place}: {cause}")

    def word(self, index: int, what: str) -> str:
        if index >= len(self.words):
            self.refuse(f"{what} is missing.")
        return self.words[index]

    def number(self, text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            hint = " Write decimals with a point." if re.fullmatch(r"-?\d+,\d+", text) else ""
            self.refuse(f"{text!r} is not a number.{hint}")
        return value

    def range(self, text: str) -> tuple[float, float]:
        ends = re.fullmatch(r"\[([^,]+),([^,]+)\]", text)
        if ends is None or not self.number(ends[1]) < self.number(ends[2]):
            self.refuse(f"{text!r} is not a range such as [0,5].")
        return float(ends[1]), float(ends[2])


class Column(NamedTuple):
    channel: str
    process: str
    is_signal: bool
    rate: float


class Entry(NamedTuple):
    effect: Effect
    template: str
    """What $SYSTEMATIC stands for, which a renaming leaves as it was."""


@dataclass
class Nuisance:
    line: Line
    name: str
    kind: str
    entries: dict[int, Entry]
    """By column, where there is an effect."""
    count: float = 0.0
    """The N of gmN."""


@dataclass
class Card:
    channels: list[str] = field(default_factory=list)
    observed: dict[str, str] = field(default_factory=dict)
    """As typed, since a blinded channel's is never read."""
    columns: list[Column] = field(default_factory=list)
    shapes: dict[tuple[str, str], Line] = field(default_factory=dict)
    """By channel and process, either of which may be "*"."""
    nuisances: list[Nuisance] = field(default_factory=list)
    directives: dict[str, list[Line]] = field(default_factory=dict)
    header: dict[str, Line] = field(default_factory=dict)
    """The last line with each keyword."""


def parse_card(text: str, source: str) -> Card:
    lines = []
    for number, raw in enumerate(text.splitlines(), start=1):
        content = raw.partition("#")[0]
        if "[" in content:
            content = re.sub(r"\[[^][]*\]", lambda found: "".join(found[0].split()), content)
        words = content.split()
        if any(map(str.isalnum, content)) and not words[0].startswith("--"):
            lines.append(Line(f"{source}, line {number}", words))
    end = next((at for at, line in enumerate(lines) if line.words[0] == "rate"), None)
    if end is None:
        raise InputError(f"{source} looks like a datacard, but has no 'rate' line.")
    card = Card(directives={kind: [] for kind in DIRECTIVES})
    _read_header(card, lines[: end + 1])
    for line in lines[end + 1 :]:
        _read_systematic(card, line)
    _check_size(card, "imax", len(card.channels), "channel")
    _check_size(card, "jmax", len({c.process for c in card.columns}) - 1, "further process name")
    if not card.directives["edit"]:
        _check_size(card, "kmax", len(card.nuisances) + len(card.directives["param"]), "nuisance")
    return card


def nuisance_name(word: str) -> str:
    name = word.removesuffix("[nofloat]")
    return f"theta{name}" if name[:1].isdigit() else name


def channel_name(word: str) -> str:
    return f"bin{word}" if word[:1].isdigit() else word


def _read_header(card: Card, lines: list[Line]) -> None:
    """Lines that begin with no keyword are free text."""
    process_lines = []
    for line in lines:
        keyword = line.words[0].replace("Observation", "observation")
        if keyword == "shapes":
            line.word(3, "the file of the shapes")
            key = channel_name(line.words[2]), line.words[1]
            if card.shapes.setdefault(key, line) is not line:
                line.refuse(f"process {key[1]!r} in channel {key[0]!r} already has its shapes.")
        elif keyword == "process":
            process_lines.append(line)
        elif keyword == "observation" and "bin" in card.header:
            card.channels = [channel_name(word) for word in card.header.pop("bin").words[1:]]
        elif line.words[1:2] and line.words[1] in (*TABLE_KINDS, "rateParam", "autoMCStats"):
            line.refuse(f"this {line.words[1]} line must come after the 'rate' line.")
        card.header[keyword] = line

    rates = card.header["rate"]
    if "bin" not in card.header or len(process_lines) != 2:
        rates.refuse("a 'bin' line and two 'process' lines must come before the rates.")
    names, numbers = process_lines
    if all(re.fullmatch(r"-?\d+", word) for word in names.words[1:]):
        names, numbers = numbers, names
    channels = [channel_name(word) for word in card.header["bin"].words[1:]]
    for line in names, numbers, rates:
        if len(line.words) - 1 != len(channels):
            line.refuse(
                f"{counted(len(line.words) - 1, 'column')}, but the 'bin' line has {len(channels)}."
            )
    card.columns = [
        Column(channel, name, numbers.number(number) <= 0, rates.number(rate))
        for channel, name, number, rate in zip(
            channels, names.words[1:], numbers.words[1:], rates.words[1:], strict=True
        )
    ]
    card.channels = card.channels or list(dict.fromkeys(channels))
    _check_columns(card, numbers)
    if line_with_data := card.header.get("observation"):
        counts = line_with_data.words[1:]
        if len(counts) != len(card.channels):
            line_with_data.refuse(
                f"{counted(len(counts), 'observation')} for "
                f"{counted(len(card.channels), 'channel')}."
            )
        card.observed = dict(zip(card.channels, counts, strict=True))


def _check_columns(card: Card, numbers: Line) -> None:
    bins = card.header["bin"]
    declared = set(card.channels)
    if len(declared) < len(card.channels):
        card.header["observation"].refuse("a channel is named twice in the 'bin' line above.")
    roles: dict[str, bool] = {}
    seen = set()
    for channel, process, is_signal, _ in card.columns:
        if channel not in declared:
            bins.refuse(f"channel {channel!r} has no observation.{suggestion(channel, declared)}")
        if (channel, process) in seen:
            bins.refuse(f"process {process!r} is in channel {channel!r} twice.")
        seen.add((channel, process))
        if roles.setdefault(process, is_signal) != is_signal:
            numbers.refuse(f"{process!r} is a signal in one channel and a background in another.")


def _read_systematic(card: Card, line: Line) -> None:
    name, kind = line.words[0], line.word(1, f"the kind of {line.words[0]!r}")
    if name.lower() == "observation" and not kind[0].isalpha():
        line.refuse("the 'observation' line must come before the 'rate' line.")
    if kind in DIRECTIVES:
        card.directives[kind].append(line)
        return
    if kind in UNSUPPORTED:
        line.refuse(f"{name!r} is a {kind} nuisance, which cannot be represented.")
    if kind not in TABLE_KINDS and not SHAPE.fullmatch(kind):
        near = suggestion(kind, [*TABLE_KINDS, "shape", "shapeN", *DIRECTIVES])
        line.refuse(f"{kind!r} is not a kind of nuisance that is supported.{near}")
    nuisance = Nuisance(line, nuisance_name(name), kind, {})
    words = line.words[2:]
    if kind == "gmN":
        nuisance.count = line.number(line.word(2, "the number of events"))
        if nuisance.count < 0 or not nuisance.count.is_integer():
            line.refuse(f"gmN needs a whole number of events, not {words[0]}.")
        words = words[1:]
    if len(words) < len(card.columns):
        line.refuse(f"{counted(len(words), 'column')}, but there are {len(card.columns)} rates.")
    # What follows the last column is a comment.
    for column, word in enumerate(words[: len(card.columns)]):
        if word.strip("-") and (effect := read_effect(line, kind, word)):
            nuisance.entries[column] = Entry(effect, nuisance.name)
    card.nuisances.append(nuisance)


def read_effect(line: Line, kind: str, word: str) -> Effect:
    if "/" not in word:
        if (value := line.number(word)) < 0:
            line.refuse(f"{word} is negative, which no {kind} entry may be.")
        return value
    if kind not in ("lnN", "lnU") and "?" not in kind:
        line.refuse(f"{word} is asymmetric, which only lnN and lnU entries may be.")
    down, up = (line.number(end) for end in word.split("/", 1))
    if min(down, up) <= 0:
        line.refuse(f"both ends of {word} must be positive.")
    return down, up


def _check_size(card: Card, keyword: str, found: int, noun: str) -> None:
    line = card.header.get(keyword)
    if line and (stated := line.word(1, "the number")) != "*" and line.number(stated) != found:
        line.refuse(f"{keyword} is {stated}, but the card has {counted(found, noun)}.")
