"""Looking things up in an HS3 file: its objects, its variables, and their lines."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import msgspec

from infer.errors import InputError, suggestion
from infer.workspace.document import File, parse_document
from infer.workspace.formats import hs3_schema as hs3
from infer.workspace.formats.roofit import Gaussian, Variable
from infer.workspace.spec import UNBOUNDED


def by_name[N: hs3.Named](items: Iterable[N]) -> dict[str, N]:
    return {item.name: item for item in items}


class Hs3File:
    def __init__(self, text: str, source: str) -> None:
        self._text, self.source = text, source
        self.document = self._convert(parse_document(File(source, text.encode())), hs3.Document)
        version = str(self.document.metadata.get("hs3_version", "0.2"))
        if not re.match(r"0\.[0-2](?!\d)", version):
            self.refuse("hs3_version", f"HS3 {version} is newer than this reader, which knows 0.2.")
        self._distributions = {str(d.get("name")): d for d in self.document.distributions}
        self._functions = by_name(self.document.functions)
        self.data = by_name(self.document.data)
        self._values: dict[str, hs3.Value] = {}
        self._ranges: dict[str, hs3.Axis] = {}

    def refuse(self, near: str, cause: str) -> NoReturn:
        """Name the line on which `near` is defined, or else first appears."""
        quoted = re.escape(json.dumps(near, ensure_ascii=False))
        found = re.search(rf'"name"\s*:\s*{quoted}', self._text) or re.search(quoted, self._text)
        line = f", line {self._text.count(chr(10), 0, found.start()) + 1}" if found else ""
        raise InputError(f"{self.source}{line}: {cause}")

    def _convert[T](self, value: Any, kind: type[T], name: str | None = None) -> T:
        try:
            return msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            if name is None:
                raise InputError(f"{self.source} is not valid HS3: {error}.") from None
            self.refuse(name, f"{name!r} is not HS3 as ROOT writes it: {error}.")

    def find[N: hs3.Named](self, name: str, known: Mapping[str, N], noun: str) -> N:
        if name not in known:
            self.refuse(name, f"there is no {noun} {name!r}.{suggestion(name, known)}")
        return known[name]

    def names_of(self, kind: str) -> list[str]:
        return [name for name, d in self._distributions.items() if d.get("type") == kind]

    def distribution[T](self, name: str, kind: str, schema: type[T]) -> T:
        if name not in self._distributions:
            self.refuse(name, f"there is no distribution {name!r}.")
        found = self._distributions[name].get("type")
        if found != kind:
            self.refuse(name, f"the {found} {name!r} cannot be represented: only a {kind} can.")
        return self._convert(self._distributions[name], schema, name)

    def use(self, analysis: hs3.Analysis) -> None:
        """Take values and ranges from the defaults, and then from the analysis's own."""
        points, domains = self.document.parameter_points, self.document.domains
        chosen = [point for point in points if point.name == "default_values"] or points[:1]
        if analysis.init:
            chosen.append(self.find(analysis.init, by_name(points), "parameter point"))
        self._values = {value.name: value for point in chosen for value in point.parameters}
        own = [*analysis.domains, *filter(None, [analysis.domain])]
        ranges = [domain for domain in domains if domain.name == "default_domain"]
        ranges += [self.find(name, by_name(domains), "domain") for name in own]
        self._ranges = {axis.name: axis for domain in ranges or domains for axis in domain.axes}

    def value(self, name: str) -> float | None:
        return self._values[name].value if name in self._values else None

    def is_constant(self, name: str) -> bool | None:
        """None if the file does not say."""
        return self._values[name].const if name in self._values else None

    def variable(self, name: str, default: Variable) -> Variable:
        self._refuse_function(name)
        point = self._values.get(name)
        value = default.value if point is None or point.value is None else point.value
        constant = default.constant if point is None else point.const
        limits = self._ranges.get(name, point)
        if limits is None or (limits.min is None and limits.max is None and constant):
            return Variable(value, min(default.low, value), max(default.high, value), constant)
        low = -UNBOUNDED if limits.min is None else max(limits.min, -UNBOUNDED)
        high = UNBOUNDED if limits.max is None else min(limits.max, UNBOUNDED)
        # RooFit clips a value to the variable's range.
        return Variable(min(max(value, low), high), low, high, constant or low == high)

    def gaussian(self, name: str, parameters: Iterable[str]) -> tuple[str, Gaussian]:
        """A constraint, and which of the parameters it is on."""
        normal = self.distribution(name, "gaussian_dist", hs3.Normal)
        for own, other in (normal.x, normal.mean), (normal.mean, normal.x):
            if isinstance(own, str) and own in parameters:
                mean, sigma = self._constant(other, name), self._constant(normal.sigma, name)
                return own, Gaussian(mean, sigma)
        return self.refuse(name, f"the constraint {name!r} is not on the parameter of a modifier.")

    def _constant(self, term: float | str, user: str) -> float:
        if not isinstance(term, str) or re.fullmatch(
            r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", term
        ):
            return float(term)
        self._refuse_function(term)
        point = self._values.get(term)
        if point is None or point.value is None or not point.const:
            self.refuse(user, f"the constraint {user!r} needs {term!r} to be a constant.")
        return point.value

    def _refuse_function(self, name: str) -> None:
        if name in self._functions:
            kind = self._functions[name].type
            self.refuse(name, f"the function {name!r} ({kind}) cannot be represented.")
