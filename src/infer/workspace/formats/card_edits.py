"""The `nuisance edit` lines of a datacard."""

import re
from collections.abc import Callable, Iterable

from infer.workspace.formats.card import SHAPE, Card, Entry, Line, Nuisance, read_effect


def apply_edits(card: Card) -> list[Line]:
    """Add, drop and rename nuisances in place. Returns the lines that freeze parameters."""
    freezes = []
    for line in card.directives["edit"]:
        action = line.word(2, "the edit's action")
        arguments = [word for word in line.words[3:] if word != "ifexists"]
        match action, arguments:
            case "freeze", [_]:
                freezes.append(line)
            case "add", [_, _, name, kind, value, *options]:
                _add(card, line, Nuisance(line, name, kind, {}), value, options)
            case "drop", [process, channel, pattern]:
                names = matching(line, pattern, (nuisance.name for nuisance in card.nuisances))
                _take(card, line, names, _selector(line, process, channel))
            case "rename", [old, new]:
                _rename(card, line, old, new, _selector(line, "*", "*"))
            case "rename", [process, channel, old, new]:
                _rename(card, line, old, new, _selector(line, process, channel))
            case (("add" | "freeze" | "drop" | "rename"), _):
                line.refuse(f"'nuisance edit {action}' has the wrong number of arguments.")
            case _:
                line.refuse(f"'nuisance edit {action}' is not supported. Edit the table instead.")
    return freezes


def matching(line: Line, pattern: str, names: Iterable[str]) -> set[str]:
    found = set(filter(_compile(line, pattern).fullmatch, names))
    if not found and "ifexists" not in line.words:
        line.refuse(f"no nuisance matches {pattern!r}.")
    return found


def _compile(line: Line, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(".*" if pattern == "*" else pattern)
    except re.error as error:
        line.refuse(f"{pattern!r} is not a regular expression: {error}.")


def _selector(line: Line, process: str, channel: str) -> Callable[[str, str], bool]:
    processes, channels = _compile(line, process), _compile(line, channel.replace("+", r"\+"))
    return lambda c, p: bool(channels.fullmatch(c) and processes.fullmatch(p))


def _take(
    card: Card, line: Line, names: set[str], selects: Callable[[str, str], bool]
) -> list[Nuisance]:
    """Remove the selected entries of some nuisances, and return them."""
    columns = {at for at, c in enumerate(card.columns) if selects(c.channel, c.process)}
    if not columns and "ifexists" not in line.words:
        line.refuse("no process in any channel matches this edit.")
    taken = []
    for nuisance in card.nuisances:
        if nuisance.name in names:
            entries = {at: nuisance.entries.pop(at) for at in columns & nuisance.entries.keys()}
            taken.append(Nuisance(nuisance.line, nuisance.name, nuisance.kind, entries))
    return taken


def _add(card: Card, line: Line, new: Nuisance, value: str, options: list[str]) -> None:
    if new.kind not in ("lnN", "lnU") and not SHAPE.fullmatch(new.kind):
        line.refuse(f"adding a {new.kind} nuisance is not supported. Edit the table instead.")
    effect = read_effect(line, new.kind, value)
    # Combine skips these, also for a shape.
    if effect in (0, 1):
        return
    selects = _selector(line, *line.words[3:5])
    replaced = _take(card, line, {new.name}, selects)
    if "overwrite" not in options and any(
        entry.effect != 1 for old in replaced for entry in old.entries.values()
    ):
        line.refuse(f"{new.name!r} acts there already. Add 'overwrite': 'addq' is not supported.")
    for at, column in enumerate(card.columns):
        if selects(column.channel, column.process):
            new.entries[at] = Entry(effect, new.name)
    card.nuisances.append(new)


def _rename(
    card: Card, line: Line, old: str, new: str, selects: Callable[[str, str], bool]
) -> None:
    if any(param.words[0] == old for param in card.directives["param"]):
        line.refuse(f"renaming the param {old!r} is not supported.")
    names = matching(line, re.escape(old), (nuisance.name for nuisance in card.nuisances))
    for nuisance in _take(card, line, names, selects):
        if nuisance.kind == "gmN":
            line.refuse(f"{old!r} is a gmN, which Combine does not rename.")
        nuisance.name = new
        card.nuisances.append(nuisance)
