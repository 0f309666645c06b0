"""Tables of the counting results."""

import math

from scipy.special import log_ndtr

from infer.output.table import Cell, Number, Table
from infer.stats.count.efficiency import EfficiencyResult
from infer.stats.count.gaussian import GaussianResult
from infer.stats.count.onoff import OnOffResult
from infer.stats.count.poisson import PoissonResult
from infer.stats.count.sensitivity import SensitivityResult
from infer.stats.count.sigmas import ConversionResult, GlobalResult
from infer.stats.count.ttest import TTestResult

RESULT = (
    PoissonResult
    | GaussianResult
    | EfficiencyResult
    | OnOffResult
    | SensitivityResult
    | TTestResult
    | ConversionResult
    | GlobalResult
)
METHOD_NAMES = {
    "upper": "Classical upper limit",
    "cls": "CLs upper limit",
    "bayes": "Bayesian upper limit",
}
SENSITIVITY_NOTE = "The sensitivity is the mean upper end of experiments with no signal."


def method_name(method: str) -> str:
    return METHOD_NAMES.get(method, method.title())


def tables(result: RESULT) -> list[Table]:
    match result:
        case PoissonResult():
            return [_poisson(result)]
        case GaussianResult():
            return [_gaussian(result)]
        case EfficiencyResult():
            return [_efficiency(result)]
        case OnOffResult():
            return [_onoff(result)]
        case SensitivityResult():
            return [_sensitivity(result)]
        case TTestResult():
            return [_ttest(result)]
        case ConversionResult():
            return [_conversion(result)]
        case GlobalResult():
            return [_global(result)]


def _level(cl: float) -> str:
    return f"{100 * cl:.10g}% CL"


def _ends(lower: float | None, upper: float | None) -> list[Cell]:
    """Both ends, with enough digits to show the interval's width to three."""
    if not lower or not upper or upper <= lower:
        return [lower, upper]
    digits = 3 + math.ceil(math.log10(max(abs(lower), abs(upper)) / (upper - lower)))
    if digits <= 4:
        return [lower, upper]
    return [Number(end, f"#.{min(digits, 16)}g") for end in (lower, upper)]


def _tiny(log10_p: float) -> str:
    mantissa, _, carry = f"{10 ** (log10_p % 1):.3e}".partition("e")
    return f"{mantissa}e{math.floor(log10_p) + int(carry)}"


def _p_value(p: float | None, z: float | None, sides: int = 1) -> Cell:
    """A p-value, from its significance if it is too small for a float."""
    if p is not None or z is None:
        return p
    return _tiny((log_ndtr(-abs(z)) + math.log(sides)) / math.log(10))


def _poisson(result: PoissonResult) -> Table:
    columns = ["Method", "Lower", "Upper"]
    rows: list[list[Cell]] = [[method_name(result.method), *_ends(result.lower, result.upper)]]
    note = f"Count {result.count}, background {result.background:.10g}."
    if result.sensitivity is not None:
        columns.append("Sensitivity")
        rows[0].append(result.sensitivity)
        note += f" {SENSITIVITY_NOTE}"
    if result.upper and result.upper_plain is not None and result.upper > result.upper_plain:
        note += (
            f" The belt itself ends at {result.upper_plain:.4g}; as in the paper's tables, "
            "the upper end is raised so that it never grows with the background."
        )
    if result.central and result.shortest:
        rows.append(["Central interval", *_ends(*result.central)])
        rows.append(["Shortest interval", *_ends(*result.shortest)])
        note += f" Prior: {result.prior}."
    return Table(f"Signal mean at {_level(result.cl)}", columns, rows, note)


def _gaussian(result: GaussianResult) -> Table:
    return Table(
        f"Non-negative mean at {_level(result.cl)}",
        ["Method", "Lower", "Upper", "Sensitivity"],
        [["Feldman-Cousins", *_ends(result.lower, result.upper), result.sensitivity]],
        f"Measured {result.x:.10g} ± {result.sigma:.10g}. {SENSITIVITY_NOTE}",
    )


def _efficiency(result: EfficiencyResult) -> Table:
    value = result.efficiency
    return Table(
        f"Efficiency at {_level(result.cl)}",
        ["Method", "Lower", "Upper", "Down", "Up"],
        [
            [method_name(method), *_ends(lower, upper), lower - value, upper - value]
            for method, (lower, upper) in result.intervals.items()
        ],
        f"{result.passed} of {result.total} is {value:.6g}.",
    )


def _onoff(result: OnOffResult) -> Table:
    return Table(
        "Significance with a sideband",
        ["Method", "Z", "p-value"],
        [
            ["Binomial", result.z_binomial, _p_value(result.p_binomial, result.z_binomial)],
            ["Profile likelihood", result.z_profile, _p_value(result.p_profile, result.z_profile)],
        ],
        f"Count {result.n_on:.10g}, background {result.background:.6g} "
        f"± {result.background_error:.3g}.",
    )


def _sensitivity(result: SensitivityResult) -> Table:
    cases = {f"Background ± {result.background_error:g}": result} if result.background_error else {}
    columns = cases | {"Known background": result.known_background}
    return Table(
        "Expected significance",
        ["Measure", *columns],
        [
            ["Discovery, Asimov formula", *(c.z_asimov for c in columns.values())],
            ["Discovery, exact Asimov", *(c.z_exact_discovery for c in columns.values())],
            ["Exclusion, exact Asimov", *(c.z_exact_exclusion for c in columns.values())],
        ],
        f"Signal {result.signal:g}, background {result.background:g}. "
        "An exclusion at 95% needs 1.645.",
    )


def _ttest(result: TTestResult) -> Table:
    subject = "difference" if result.welch else "mean"
    return Table(
        "t test",
        ["Test", "t", "ndof", "p-value", "Z", "Lower", "Upper"],
        [
            [
                *(name, test.t, Number(test.ndof, "g"), _p_value(test.p_value, test.z, 2)),
                *(test.z, *_ends(test.lower, test.upper)),
            ]
            for name, test in (("Student", result.student), ("Welch", result.welch))
            if test
        ],
        f"The {subject} is {result.difference:.6g}, tested two-sided against {result.null:g}. "
        f"Its interval is at {_level(result.cl)}.",
    )


def _conversion(result: ConversionResult) -> Table:
    title = "Two-sided significance" if result.two_sided else "One-sided significance"
    return Table(title, ["Z", "p-value"], [[result.z, result.p_value or _tiny(result.log10_p)]])


def _global(result: GlobalResult) -> Table:
    return Table(
        "Look-elsewhere effect",
        ["Scope", "Z", "p-value"],
        [
            ["Local", result.z_local, _p_value(result.p_local, result.z_local)],
            ["Global", result.z_global, _p_value(result.p_global, result.z_global)],
        ],
        f"The trial factor is {result.trial_factor:.4g}." if result.trial_factor else "",
    )
