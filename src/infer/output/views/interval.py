"""An interval on the POI."""

from infer.output.table import Table
from infer.output.views._toys import estimate, sentences, toy_note
from infer.output.views.test import BLIND_NOTE
from infer.stats.interval import IntervalResult

RESULT = IntervalResult
METHOD_NAMES = {
    "feldman-cousins": "Feldman-Cousins",
    "profile": "profile likelihood",
    "wald": "Wald",
    "bayes": "Bayesian",
}


def tables(result: IntervalResult) -> list[Table]:
    title = f"Interval at {100 * result.cl:g}% CL ({METHOD_NAMES[result.method]})"
    errors = result.errors.get("lower"), result.errors.get("upper")
    rows = [
        (result.poi, result.estimate, *map(estimate, ends, errors, strict=True))
        for ends in result.intervals
    ]
    notes = {
        BLIND_NOTE: result.blind,
        "The accepted values are disconnected.": len(rows) > 1,
        "A dash is an open end.": None in (result.lower, result.upper),
    }
    note = sentences(*(text * applies for text, applies in notes.items()), toy_note(result.toys))
    return [Table(title, ("POI", "Estimate", "Lower", "Upper"), rows, note)]
