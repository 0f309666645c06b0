"""A datacard's parameters: their ranges, constraints and groups."""

from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase

from msgspec.structs import replace

from infer.errors import suggestion
from infer.workspace.formats.card import SHAPE, Card, Line, Nuisance, channel_name, nuisance_name
from infer.workspace.formats.card_formula import ONE, Product, read_formula
from infer.workspace.limits import MAGNITUDE, POWER
from infer.workspace.spec import UNBOUNDED, Setting

POI = Setting("r", inits=[1.0], bounds=[(0.0, 20.0)])


class Parameters:
    """Every parameter that the card declares, whether or not it acts on a yield."""

    def __init__(self, card: Card) -> None:
        self.settings = {POI.name: POI}
        self.factors: dict[int, Product] = defaultdict(lambda: ONE)
        """The free factors on each column."""
        self._formulas: dict[str, Line] = {}
        self._products: dict[str, Product | None] = {}
        for index, column in enumerate(card.columns):
            if column.is_signal:
                self.factors[index] = Product(1.0, {POI.name: 1})
        for nuisance in card.nuisances:
            self._add_nuisance(nuisance)
        self._nuisances = {nuisance.name for nuisance in card.nuisances}
        for line in card.directives["extArg"]:
            self._add_free(line, line.word(2, "the value"), *line.words[3:])
        for line in card.directives["rateParam"]:
            start = line.word(4, "the starting value")
            if len(line.words) == 6 and not line.words[5].startswith("["):
                self._formulas.setdefault(nuisance_name(line.words[0]), line)
            else:
                self._add_free(line, start, *line.words[5:])
        for line in card.directives["param"]:
            self._add_param(line)
        for name in self._formulas.keys() & self.settings.keys():
            self._formulas[name].refuse(f"{name!r} is both a formula and a parameter.")
        self._apply_rate_params(card)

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

    def _add_free(self, line: Line, start: str, *limits: str) -> None:
        """A rateParam or an extArg. Its first declaration counts."""
        name = nuisance_name(line.words[0])
        if ".root:" in start:
            line.refuse(f"{name!r} comes from a RooWorkspace, which cannot be read.")
        if name in self._nuisances:
            line.refuse(f"{name!r} is already a parameter of another kind.")
        if len(limits) > 1:
            line.refuse(f"a {line.words[1]} takes a value and at most a range.")
        constant = limits == ("[const]",)
        low, high = line.range(limits[0]) if limits and not constant else (-UNBOUNDED, UNBOUNDED)
        value = min(max(line.number(start), low), high)
        self.settings.setdefault(
            name, Setting(name, [value], [(low, high)], fixed=constant or None)
        )

    def _product(self, name: str, user: Line) -> Product:
        if name in self._formulas and name not in self._products:
            self._products[name] = None
            line = self._formulas[name]
            self._products[name] = read_formula(line, lambda other: self._product(other, line))
        if name in self._products:
            return self._products[name] or user.refuse(f"{name!r} depends on itself.")
        if name not in self.settings or name in self._nuisances:
            near = suggestion(name, self.settings.keys() - self._nuisances)
            user.refuse(f"{name!r} is no rateParam, extArg or param of this card.{near}")
        return Product(1.0, {name: 1})

    def _apply_rate_params(self, card: Card) -> None:
        columns: dict[str, dict[str, int]] = {channel: {} for channel in card.channels}
        for index, column in enumerate(card.columns):
            columns[column.channel][column.process] = index
        every_process = dict.fromkeys(column.process for column in card.columns)
        applied = {(POI.name, index) for index in self.factors}
        for line in card.directives["rateParam"]:
            name = nuisance_name(line.words[0])
            channel, process = channel_name(line.words[2]), line.words[3]
            channels, processes = matches(channel, columns), matches(process, every_process)
            if not channels or not processes:
                line.refuse(f"no process {process!r} in channel {channel!r} exists for {name!r}.")
            for index in (columns[c][p] for c in channels for p in matches(process, columns[c])):
                place = f"{card.columns[index].process!r} in {card.columns[index].channel!r}"
                if (name, index) in applied:
                    line.refuse(f"{name!r} would scale {place} twice. Keep one of its lines.")
                applied.add((name, index))
                self.factors[index] = whole = self.factors[index].times(self._product(name, line))
                if whole.powers.get(POI.name, 1) != 1 or not (
                    0 < whole.constant < MAGNITUDE
                    and all(abs(power) <= POWER for power in whole.powers.values())
                ):
                    line.refuse(
                        f"the factor on {place} cannot be represented. It must be positive, with "
                        f"powers up to {POWER}, and none of {POI.name}."
                    )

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


def matches(pattern: str, names: Collection[str]) -> list[str]:
    """Combine takes a pattern as a glob only if it has a star."""
    if "*" not in pattern:
        return [pattern] if pattern in names else []
    return [name for name in names if fnmatchcase(name, pattern)]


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
