"""HS3's `histfactory_dist`, as ROOT writes it."""

import math
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from infer.errors import InputError
from infer.workspace import limits, spec
from infer.workspace.faults import some
from infer.workspace.formats import Imported, Request
from infer.workspace.formats import hs3_schema as hs3
from infer.workspace.formats.files import Array
from infer.workspace.formats.from_roofit import to_workspace
from infer.workspace.formats.hs3_file import Hs3File, by_name
from infer.workspace.formats.roofit import (
    ALPHA,
    DEFAULT_ALPHA,
    Constraint,
    Gammas,
    Gaussian,
    Process,
    Region,
    RooModel,
    Scalar,
    Setup,
    Variable,
    gamma_names,
    stat_widths,
)

DEFAULT_FACTOR = Variable(1.0, -3.0, 5.0)
CONSTRAINTS: dict[str, Constraint] = {
    "Gauss": "gaussian",
    "Gaussian": "gaussian",
    "Poisson": "poisson",
    "Const": "none",
}
# ROOT calls the interpolation of a normsys 4 or 5, depending on its version.
INTERPOLATIONS = {
    "normsys": (None, 4, 5, {"type": "mult", "in": "poly6", "out": "exp"}),
    "histosys": (None, 4, {"type": "add", "in": "poly6", "out": "poly1"}),
}


def read_hs3(text: str, request: Request) -> Imported:
    file = Hs3File(text, request.source)
    warnings: list[str] = []
    analysis, likelihood = _choose(file, request.measurement, warnings)
    if analysis.prior:
        file.refuse(analysis.prior, f"the prior {analysis.prior!r} cannot be represented.")
    if likelihood.data and len(likelihood.data) != len(likelihood.distributions):
        file.refuse(likelihood.name, "a likelihood needs one data set for each distribution.")
    file.use(analysis)
    pois = analysis.parameters_of_interest
    if len(pois) > 1:
        warnings.append(f"Of the parameters of interest {some(pois)}, the first is the default.")
    reader = _Reader(file, Setup(analysis.name, pois[0] if pois else "", {}, {}))
    regions = [
        reader.region(name, None if request.hides(name.removeprefix("model_")) else data)
        for name, data in zip_longest(likelihood.distributions, likelihood.data)
    ]
    for name in likelihood.aux_distributions:
        reader.constrain(*file.gaussian(name, reader.scalars))
    return Imported(to_workspace(RooModel(regions, [reader.setup]), file.source), {}, warnings)


def _choose(
    file: Hs3File, wanted: str | None, warnings: list[str]
) -> tuple[hs3.Analysis, hs3.Likelihood]:
    """The analysis asked for, or else the first with real data."""
    likelihoods = file.document.likelihoods
    if not likelihoods:
        channels = file.names_of("histfactory_dist")
        if not channels:
            kinds = some(dict.fromkeys(d.get("type") for d in file.document.distributions))
            raise InputError(
                f"{file.source} has no histfactory_dist, and its distributions ({kinds}) "
                "cannot be represented."
            )
        data = ["obsData_" + name.removeprefix("model_") for name in channels]
        complete = set(data) <= file.data.keys()
        likelihoods = [hs3.Likelihood(name="model", distributions=channels, data=data * complete)]
    analyses = file.document.analyses or [
        hs3.Analysis(name=likelihood.name, likelihood=likelihood.name) for likelihood in likelihoods
    ]
    known = by_name(likelihoods)
    pairs = {a.name: (a, file.find(a.likelihood, known, "likelihood")) for a in analyses}
    if wanted is not None:
        return pairs[file.find(wanted, by_name(analyses), "analysis").name]
    observed = [n for n, pair in pairs.items() if "asimov" not in "".join(pair[1].data).lower()]
    if not observed:
        warnings.append(f"The only data in {file.source} are Asimov data, which are used.")
    elif len(observed) > 1:
        warnings.append(f"The first of {some(observed)} is used. Choose with --measurement.")
    return pairs[(observed or list(pairs))[0]]


@dataclass
class _Reader:
    file: Hs3File
    setup: Setup
    scalars: set[str] = field(default_factory=set)
    _gammas: dict[tuple[str, ...], Gammas] = field(default_factory=dict)
    _shape: tuple[int, ...] = ()
    _interpolation: object = None

    def region(self, name: str, data: str | None) -> Region:
        channel = self.file.distribution(name, "histfactory_dist", hs3.HistFactory)
        edges = [self._edges(axis) for axis in channel.axes]
        self._shape = tuple(len(axis) - 1 for axis in edges)
        if math.prod(self._shape) > limits.BINS:
            self.file.refuse(name, f"{name!r} has more than the limit of {limits.BINS:,} bins.")
        self._interpolation = channel.default_interpolation
        processes = [self._process(sample) for sample in channel.samples]
        return Region(
            name.removeprefix("model_"),
            processes,
            None if data is None else self._observed(data, channel, edges).tolist(),
            self._stat_error(channel, processes),
            edges[0] if len(edges) == 1 else None,
        )

    def _edges(self, axis: hs3.Axis) -> list[float]:
        if axis.edges is not None:
            if (np.diff(axis.edges) <= 0).any():
                self.file.refuse(axis.name, f"the edges of {axis.name!r} must ascend.")
            return axis.edges
        if axis.min is None or axis.max is None or axis.nbins is None or axis.min >= axis.max:
            self.file.refuse(axis.name, f"{axis.name!r} needs edges, or nbins and min < max.")
        return [float(edge) for edge in np.linspace(axis.min, axis.max, axis.nbins + 1)]

    def _bins(self, values: list[float] | None, owner: str, what: str) -> Array:
        size = math.prod(self._shape)
        if values is None or len(values) != size or not all(map(math.isfinite, values)):
            self.file.refuse(owner, f"{owner!r} needs {size} finite {what}, one for each bin.")
        return np.array(values)

    def _observed(self, name: str, channel: hs3.HistFactory, edges: list[list[float]]) -> Array:
        data = self.file.find(name, self.file.data, "data set")
        if data.axes and [a.name for a in data.axes] != [a.name for a in channel.axes]:
            self.file.refuse(name, f"{name!r} and {channel.name!r} have different axes.")
        if data.type != "unbinned":
            for axis, own in zip(data.axes, edges, strict=False):
                theirs = self._edges(axis) if axis.edges or axis.nbins else own
                if len(theirs) != len(own) or not np.allclose(theirs, own, rtol=1e-4, atol=0):
                    self.file.refuse(name, f"{name!r} and {channel.name!r} have different bins.")
            return self._bins(data.contents, name, "contents")
        # ROOT writes some histograms as weighted points at the bin centres.
        entries = data.entries or []
        weights = [1.0] * len(entries) if data.weights is None else data.weights
        if len(weights) != len(entries) or any(len(entry) != len(edges) for entry in entries):
            self.file.refuse(name, f"the entries and weights of {name!r} do not match its axes.")
        points = np.reshape(entries, (len(entries), len(edges)))
        return np.histogramdd(points, edges, weights=weights)[0].ravel()

    def _process(self, sample: hs3.Sample) -> Process:
        process = Process(sample.name, self._bins(sample.data.contents, sample.name, "contents"))
        for modifier in sample.modifiers:
            if modifier.type == "staterror":
                process.errors = self._bins(sample.data.errors, sample.name, "errors")
                process.errors[process.errors == hs3.NO_ERROR] = 0.0
            elif modifier.type in ("shapesys", "shapefactor"):
                process.gammas.append(self._shape_sys(modifier))
            elif modifier.type in ("normfactor", "normsys", "histosys"):
                process.scalars.append(self._scalar(modifier))
            else:
                self.file.refuse(
                    modifier.name,
                    f"the {modifier.type} modifier {modifier.name!r} cannot be represented.",
                )
        return process

    def _scalar(self, modifier: hs3.Modifier) -> Scalar:
        is_factor = modifier.type == "normfactor"
        if modifier.parameters is not None or not (modifier.parameter or modifier.name):
            self.file.refuse(modifier.type, f"a {modifier.type} needs a name or one 'parameter'.")
        name = modifier.parameter or (modifier.name if is_factor else ALPHA + modifier.name)
        if name not in self.scalars:
            self.scalars.add(name)
            default = DEFAULT_FACTOR if is_factor else DEFAULT_ALPHA
            self.setup.variables[name] = self.file.variable(name, default)
        given = modifier.constraint_name or modifier.constraint or modifier.constraint_type
        if given and given not in (*CONSTRAINTS, modifier.constraint_type):
            self.constrain(*self.file.gaussian(given, [name]))
        elif given and CONSTRAINTS.get(given) != "gaussian":
            self.file.refuse(name, f"a {given} constraint on {name!r} cannot be represented.")
        elif given or not is_factor:
            self.constrain(name, Gaussian(self.file.value(f"nom_{name}") or 0.0, 1.0))
        if is_factor:
            return spec.NormFactor(name, None)

        rule = self._interpolation if modifier.interpolation is None else modifier.interpolation
        if rule not in INTERPOLATIONS[modifier.type]:
            self.file.refuse(
                modifier.name, f"the interpolation {rule} of {name!r} cannot be represented."
            )
        match modifier.type, modifier.data:
            case "normsys", hs3.ModifierData(hi=float(high), lo=float(low)):
                # ROOT's importer raises an end that is not positive to nearly 0.
                return spec.NormSys(name, spec.RateVariation(max(high, 0.0), max(low, 0.0)))
            case "histosys", hs3.ModifierData(hi=hs3.Contents(up), lo=hs3.Contents(down)):
                for contents in up, down:
                    self._bins(contents, modifier.name, "contents")
                return spec.HistoSys(name, spec.ShapeVariation(up, down))
        return self.file.refuse(
            modifier.name, f"the {modifier.type} {name!r} lacks its hi and lo data."
        )

    def constrain(self, name: str, gaussian: Gaussian) -> None:
        if self.setup.gaussians.setdefault(name, gaussian) != gaussian:
            self.file.refuse(name, f"two constraints on {name!r} cannot be represented.")

    def _shape_sys(self, modifier: hs3.Modifier) -> Gammas:
        name = modifier.name
        widths = np.zeros(math.prod(self._shape))
        if modifier.type == "shapesys" and modifier.data is not None:
            widths = self._bins(modifier.data.vals, name, "vals")
        kind = modifier.constraint_type or modifier.constraint or "Gauss"
        return self._per_bin(name, name, modifier.parameters, widths, kind)

    def _stat_error(self, channel: hs3.HistFactory, processes: list[Process]) -> Gammas | None:
        modifiers = [m for s in channel.samples for m in s.modifiers if m.type == "staterror"]
        if not modifiers:
            return None
        first, config, name = modifiers[0], channel.staterror, channel.name.removeprefix("model_")
        if any(m.parameters != first.parameters or m.data is not None for m in modifiers):
            self.file.refuse(
                channel.name,
                f"in {channel.name!r}, a staterror with its own data or its own parameters "
                "cannot be represented.",
            )
        carried = np.array([(p.nominal, p.errors) for p in processes if p.errors is not None])
        widths = stat_widths(carried[:, 0].sum(axis=0), (carried[:, 1] ** 2).sum(axis=0))
        kinds = first.constraint_type, first.constraint, config.constraint_type, config.constraint
        kind = next(filter(None, kinds), "Poisson")
        return self._per_bin(
            f"staterror_{name}",
            f"stat_{name}",
            first.parameters,
            widths,
            kind,
            config.threshold,
            is_stat=True,
        )

    def _per_bin(
        self,
        name: str,
        stem: str,
        listed: list[str] | None,
        widths: Array,
        kind: str,
        threshold: float = 0.0,
        *,
        is_stat: bool = False,
    ) -> Gammas:
        if kind not in CONSTRAINTS:
            self.file.refuse(kind, f"the {kind} constraint of {name!r} cannot be represented.")
        listed = listed or gamma_names(stem, (len(widths),))
        if len(listed) != len(widths):
            self.file.refuse(listed[0], f"{name!r} needs one parameter for each bin.")
        # Parameters and widths, unlike contents, are listed with the first axis running fastest.
        order = np.arange(len(widths)).reshape(self._shape, order="F").ravel()
        variables = [listed[index] for index in order]
        if known := self._gammas.get(tuple(variables)):
            return known
        if len(set(variables)) < len(variables) or any(
            v in self.setup.variables for v in variables
        ):
            self.file.refuse(
                listed[0],
                f"{name!r} shares only some of its parameters, which cannot be represented.",
            )
        # ROOT writes a ShapeFactor as a shapesys without widths.
        held = [self.file.is_constant(variable) for variable in variables]
        constraint = (
            "none" if not (is_stat or widths.any()) and not all(held) else CONSTRAINTS[kind]
        )
        gammas = Gammas(name, variables, constraint, np.maximum(widths[order], 0.0))
        self._gammas[tuple(variables)] = gammas
        defaults = gammas.defaults(threshold).items()
        for at, (variable, default) in enumerate(defaults):
            width = gammas.widths[at]
            state = self.file.variable(variable, default._replace(constant=kind == "Const"))
            if not (width or constraint == "none" or is_stat) and held[at] is False:
                self.file.refuse(
                    variable,
                    f"{name!r} has both free and constrained bins, which cannot be represented.",
                )
            if default.constant:
                state = state._replace(constant=True)
            self.setup.variables[variable] = state
            observed = self.file.value(f"nom_{variable}")
            if observed is not None and width > 0 and not state.constant:
                nominal = width**-2 if constraint == "poisson" else 1.0
                if not math.isclose(observed, nominal, rel_tol=1e-4):
                    self.file.refuse(
                        f"nom_{variable}",
                        f"a shifted global observable of {variable!r} cannot be represented.",
                    )
        return gammas
