"""The sensitivity at each luminosity, and the luminosity that a discovery needs."""

from infer.output.table import Number, Table
from infer.output.views.limit import BAND_COLUMNS
from infer.stats.project import ProjectResult

RESULT = ProjectResult

_SCALINGS = {"constant": "constant", "sqrt": "as 1/sqrt(L)", "none": "none"}


def luminosity_name(result: ProjectResult) -> str:
    return "Luminosity / present" if result.luminosity is None else "Luminosity"


def scenario(result: ProjectResult) -> str:
    text = f"Systematics: {_SCALINGS[result.systematics]}"
    same = result.mc_stat == result.systematics
    return text if same else f"{text}; MC statistics: {_SCALINGS[result.mc_stat]}"


def tables(result: ProjectResult) -> list[Table]:
    name, signal = luminosity_name(result), f"{result.poi} = {result.signal:g}"
    rows = [
        (Number(point.luminosity, "g"), *point.expected, Number(point.z_expected, ".2f"))
        for point in result.points
    ]
    needs = [(Number(need.z, "g"), need.luminosity) for need in result.needed]
    unreached = any(need.luminosity is None for need in result.needed)
    infinite = any(point.z_expected is None for point in result.points)
    return [
        Table(
            f"Expected limit on {result.poi} at {100 * result.cl:g}% CL, and significance",
            (name, *BAND_COLUMNS, "Z"),
            rows,
            f"{scenario(result)}. Z is for {signal}.",
        ),
        Table(
            f"Needed for {signal}",
            ("Z", name),
            needs,
            f"A dash is not reached by {result.reach:g}." if unreached and not infinite else "",
        ),
    ]
