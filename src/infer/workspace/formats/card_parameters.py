"""A datacard's parameters: their ranges, constraints and groups."""

from collections import defaultdict
from fnmatch import fnmatchcase

from msgspec.structs import replace

from infer.errors import suggestion
from infer.workspace.formats.card import SHAPE, Card, Line, Nuisance, channel_name, nuisance_name
from infer.workspace.spec import UNBOUNDED, Setting

POI = Setting("r", inits=[1.0], bounds=[(0.0, 20.0)])


class Parameters:
    """Every parameter that the card declares, whether or not it acts on a yield."""

    def __init__(self, card: Card) -> None:
        self.settings = {POI.name: POI}
        self.rate_params: dict[int, list[str]] = defaultdict(list)
        """The names of the free factors on each column."""
        for nuisance in card.nuisances:
            self._add_nuisance(nuisance)
        self._nuisances = {nuisance.name for nuisance in card.nuisances}
        for line in card.directives["rateParam"]:
            self._add_rate_param(line, card)
        for line in card.directives["param"]:
            self._add_param(line)

    def _add_nuisance(self, nuisance: Nuisance) -> None:
        name, count, shape = nuisance.name, nuisance.count, SHAPE.fullmatch(nuisance.kind)
        if nuisance.kind == "gmN":
            setting = Setting(
                name,
                inits=[count + 1],
                bounds=[(0.0, count + 8 * count**0.5 + 30)],
                constraint="poisson",
                auxdata=[count],
                factors=[1.0],
            )
        elif nuisance.kind == "lnU" or (shape and shape["flat"]):
            setting = Setting(name, bounds=[(-1.0, 1.0)], constraint="none")
        else:
            limit = 4.0 if nuisance.kind == "shape" else 7.0
            setting = Setting(name, bounds=[(-limit, limit)])
        first = self.settings.setdefault(name, setting)
        if first is POI or (first.constraint, first.auxdata) != (
            setting.constraint,
            setting.auxdata,
        ):
            nuisance.line.refuse(f"{name!r} is already a parameter of another kind.")

    def _add_rate_param(self, line: Line, card: Card) -> None:
        name, start = nuisance_name(line.words[0]), line.word(4, "the starting value")
        if len(line.words) > 6:
            line.refuse("a rateParam takes a channel, a process, a value and at most a range.")
        if ".root:" in start:
            line.refuse(f"the rateParam {name!r} comes from a RooWorkspace, which cannot be read.")
        if "@" in start or (len(line.words) == 6 and not line.words[5].startswith("[")):
            line.refuse(f"the rateParam {name!r} is a formula, which cannot be represented.")
        if name in self._nuisances:
            line.refuse(f"{name!r} is already a parameter of another kind.")
        low, high = line.range(line.words[5]) if len(line.words) == 6 else (-UNBOUNDED, UNBOUNDED)
        start_value = min(max(line.number(start), low), high)
        self.settings.setdefault(name, Setting(name, inits=[start_value], bounds=[(low, high)]))

        channel, process = channel_name(line.words[2]), line.words[3]
        channels = set(matches(channel, card.channels))
        processes = set(matches(process, list({column.process for column in card.columns})))
        if not channels or not processes:
            line.refuse(f"no process {process!r} in channel {channel!r} exists for {name!r}.")
        for index, column in enumerate(card.columns):
            if column.channel in channels and column.process in processes:
                if name in self.rate_params[index] or (name == POI.name and column.is_signal):
                    line.refuse(
                        f"{name!r} would scale {column.process!r} in {column.channel!r} twice, "
                        "and its square cannot be represented."
                    )
                self.rate_params[index].append(name)

    def _add_param(self, line: Line) -> None:
        name, mean = nuisance_name(line.words[0]), line.number(line.word(2, "the mean"))
        widths = {abs(line.number(side)) for side in line.word(3, "the width").split("/")}
        if len(widths) > 1:
            line.refuse(f"the param {name!r} is asymmetric, which cannot be represented.")
        sigma = widths.pop()
        if not sigma:
            line.refuse(f"the width of the param {name!r} must not be 0.")
        has_range = len(line.words) > 4 and line.words[4].startswith("[")
        low, high = line.range(line.words[4]) if has_range else (mean - 4 * sigma, mean + 4 * sigma)
        setting = self.settings.get(name, Setting(name))
        if setting.constraint or (name in self._nuisances and (mean, sigma) != (0, 1)):
            line.refuse(f"{name!r} already has another constraint.")
        setting = replace(setting, inits=[min(max(mean, low), high)], bounds=[(low, high)])
        if name not in self._nuisances:
            setting = replace(setting, constraint="gaussian", auxdata=[mean], sigmas=[sigma])
        self.settings[name] = setting


def matches(pattern: str, names: list[str]) -> list[str]:
    """Combine takes a pattern as a glob only if it has a star."""
    return [n for n in names if n == pattern or ("*" in pattern and fnmatchcase(n, pattern))]


def read_groups(lines: list[Line], known: set[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for line in lines:
        group, operator = line.words[0], line.word(2, "'=' after 'group'")
        if operator not in ("=", "+="):
            line.refuse(f"'group' must be followed by '=' or '+=', not {operator!r}.")
        if (operator == "+=") != (group in groups):
            state = "already" if group in groups else "not yet"
            line.refuse(f"the group {group!r} is {state} defined, so {operator!r} is wrong.")
        for word in line.words[3:]:
            if (name := nuisance_name(word)) not in known:
                line.refuse(
                    f"the group {group!r} has no nuisance {name!r}.{suggestion(name, known)}"
                )
        groups[group] = [*groups.get(group, []), *map(nuisance_name, line.words[3:])]
    return groups
