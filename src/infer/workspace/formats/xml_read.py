"""HistFactory XML with ROOT histograms, with the meaning that hist2workspace gives it."""

from infer.errors import InputError, suggestion
from infer.workspace import spec
from infer.workspace.document import path_text
from infer.workspace.faults import some
from infer.workspace.formats import Imported, Request
from infer.workspace.formats.files import Files
from infer.workspace.formats.from_roofit import to_workspace
from infer.workspace.formats.roofit import (
    ALPHA,
    LUMI,
    UNIT_GAUSSIAN,
    Gaussian,
    Region,
    RooModel,
    Setup,
    Variable,
)
from infer.workspace.formats.xml_channel import INVERSE_LUMI, Channels
from infer.workspace.formats.xml_tree import Element, parse

LEVELS_ABOVE = 3
"""hist2workspace is usually run in a folder above the XML, and the paths start there."""
UNIFORM_SIGMA = 100.0
"""ROOT's "Uniform" constraint is a Gaussian this wide."""

GRAMMAR = {
    "Combination": ("OutputFilePrefix Mode", "Function Input Measurement"),
    "Function": ("Name Expression Dependents", ""),
    "Input": ("", ""),
    "Measurement": (
        "Name Lumi LumiRelErr BinLow BinHigh Mode ExportOnly",
        "POI ParamSetting ConstraintTerm Asimov",
    ),
    "POI": ("", ""),
    "ParamSetting": ("Val Const", ""),
    "ConstraintTerm": ("Type RelativeUncertainty", ""),
    "Asimov": ("Name FixParams", ""),
}


class Unsupported(InputError):
    """One measurement cannot be represented, although the others may be."""


def read_xml(text: str, request: Request) -> Imported:
    top = parse(text, request.source)
    if top.tag != "Combination":
        top.refuse(
            f"this file holds a <{top.tag}>. Give HistFactory's top-level file, whose "
            "<Combination> lists the channels."
        )
    top.check(GRAMMAR)
    for function in top.all("Function"):
        name, expression = function.get("Name"), function.get("Expression")
        if (name, expression) != (INVERSE_LUMI, f"1/{LUMI}"):
            function.refuse(f"the Function {name!r} ({expression}) cannot be represented.")
    for tag in ("Input", "Measurement"):
        if not top.all(tag):
            top.refuse(f"the <Combination> has no <{tag}>.")

    with Files(request.folder, LEVELS_ABOVE) as files:
        channels = Channels(files, request.hides, cancels_lumi=bool(top.all("Function")))
        regions = []
        for element in top.all("Input"):
            path, content = files.text(element.text, element.place)
            files.also_search(path.parent)
            regions.append(channels.read(parse(content, path_text(path))))

    warnings, setups = files.warnings, []
    measurements = top.all("Measurement")
    chosen = request.measurement or measurements[0].get("Name")
    for measurement in measurements:
        notes: list[str] = []
        try:
            setups.append(_setup(measurement, channels, regions, notes))
        except Unsupported as error:
            if measurement.get("Name") == chosen:
                raise
            warnings.append(f"Measurement {measurement.get('Name')!r} is left out. {error}")
        if measurement.get("Name") == chosen:
            warnings += notes
    if not setups:
        raise InputError(f"{request.source} has no measurement {chosen!r}.")
    workspace = to_workspace(RooModel(regions, setups), request.source)
    return Imported(workspace, files.digests, warnings)


def _setup(
    measurement: Element, channels: Channels, regions: list[Region], notes: list[str]
) -> Setup:
    lumi, error = measurement.number("Lumi", 1.0), measurement.number("LumiRelErr", 0.1)
    if not (lumi > 0 and error >= 0):
        measurement.refuse("Lumi must be positive, and LumiRelErr must not be negative.")
    variables = channels.variables | {LUMI: Variable(lumi, 0.0, 10 * lumi, error == 0)}
    systematics = [
        scalar
        for region in regions
        for process in region.processes
        for scalar in process.scalars
        if not isinstance(scalar, spec.NormFactor)
    ]
    gaussians = dict.fromkeys((scalar.name for scalar in systematics), UNIT_GAUSSIAN)
    if error:
        gaussians[LUMI] = Gaussian(lumi, lumi * error)
    pois = [name for element in measurement.all("POI") for name in element.text.split()]
    setup = Setup(measurement.get("Name"), pois[0] if pois else "", variables, gaussians)

    for setting in measurement.all("ParamSetting"):
        for name in setting.text.split():
            _apply_setting(setting, name, setup, notes)
    shapes = {scalar.name for scalar in systematics if isinstance(scalar, spec.HistoSys)}
    for term in measurement.all("ConstraintTerm"):
        for name in term.text.split():
            _apply_constraint(term, name, setup, shapes, notes)

    if len(pois) > 1:
        notes.append(f"Of the parameters of interest {some(pois)}, the first is the default.")
    if measurement.all("Asimov"):
        notes.append(f"{measurement.place}: no <Asimov> data set is made. Use --asimov.")
    if free := sorted(name for name in channels.ignored_const if not variables[name].constant):
        notes.append(
            f"Const on the NormFactor {some(free)} has no effect, as in ROOT: "
            "only a <ParamSetting> or --fix holds it."
        )
    if channels.data_driven and not variables[LUMI].constant:
        notes.append(
            f"As in current ROOT, the luminosity uncertainty also acts on "
            f"{some(dict.fromkeys(channels.data_driven))} despite NormalizeByTheory=False. "
            "pyhf and early versions of ROOT 6 exempt such samples."
        )
    return setup


def _apply_setting(setting: Element, name: str, setup: Setup, notes: list[str]) -> None:
    constrained = LUMI if name == "nominalLumi" else name.removeprefix("nom_")
    if name in setup.variables:
        state = setup.variables[name]
        # RooFit clips a value to the variable's range.
        value = min(max(setting.number("Val", state.value), state.low), state.high)
        constant = state.constant or setting.get("Const", "") == "True"
        if setting.flag("Const", False) and not constant:
            notes.append(f'{setting.place}: {name!r} stays free: ROOT heeds only Const="True".')
        setup.variables[name] = state._replace(value=value, constant=constant)
    elif constrained in setup.gaussians:
        gaussian = setup.gaussians[constrained]
        setup.gaussians[constrained] = gaussian._replace(mean=setting.number("Val", gaussian.mean))
    elif constrained in setup.variables and "Val" in setting.attributes:
        raise Unsupported(f"{setting.place}: a value for {name!r} cannot be represented.")
    elif name != INVERSE_LUMI:
        notes.append(
            f"{setting.place}: there is no variable {name!r}, so its setting has no effect, as "
            f"in ROOT.{suggestion(name, setup.variables)}"
        )


def _apply_constraint(
    term: Element, name: str, setup: Setup, shapes: set[str], notes: list[str]
) -> None:
    kind, variable = term.get("Type"), ALPHA + name
    if kind not in ("Gaussian", "Uniform", "NoConstraint", "Gamma", "LogNormal"):
        term.refuse(f"a ConstraintTerm of Type {kind!r} is not known to HistFactory.")
    if variable not in setup.gaussians:
        notes.append(f"{term.place}: there is no systematic {name!r} for the ConstraintTerm.")
    elif kind == "Uniform":
        setup.gaussians[variable] = setup.gaussians[variable]._replace(sigma=UNIFORM_SIGMA)
    elif kind == "NoConstraint" and variable not in shapes:
        setup.variables[variable] = setup.variables[variable]._replace(value=0.0, constant=True)
        notes.append(f"{term.place}: as in ROOT, NoConstraint switches {name!r} off.")
    elif kind != "Gaussian":
        raise Unsupported(
            f"{term.place}: the {kind} ConstraintTerm on {name!r} cannot be represented."
        )
