"""Coverage, and the estimator's bias, variance and pulls, against the true value."""

from infer.output.table import Number, Table
from infer.output.views._toys import estimate, toy_note
from infer.stats.coverage.study import CoverageResult, MethodCoverage

RESULT = CoverageResult
METHOD_NAMES = {
    "profile": "Profile likelihood",
    "wald": "Wald",
    "feldman-cousins": "Feldman-Cousins",
    "bayes": "Bayesian interval",
    "cls": "CLs",
    "clsb": "CLs+b",
    "bayes-limit": "Bayesian limit",
}


def method_name(found: MethodCoverage) -> str:
    has_choice = found.method in ("feldman-cousins", "cls", "clsb")
    calculator = f", {found.calculator}" * has_choice
    return f"{METHOD_NAMES[found.method]} ({100 * found.cl:.10g}%{calculator})"


def tables(result: CoverageResult) -> list[Table]:
    true = f"True {result.poi}"
    columns = [map(estimate, found.coverage, found.errors, strict=True) for found in result.methods]
    coverage = Table(
        "Coverage",
        (true, *map(method_name, result.methods)),
        list(zip(result.values, *columns, strict=True)),
        toy_note(result.toys),
    )
    rows = [
        (
            point.true_value,
            estimate(point.bias, point.bias_error),
            estimate(point.variance, point.variance_error),
            point.cramer_rao,
            estimate(point.pull_mean, point.pull_mean_error),
            estimate(point.pull_width, point.pull_width_error),
            Number(point.at_bound, ".1%"),
        )
        for point in result.estimator
    ]
    notes = []
    if any(point.at_bound > 0.01 for point in result.estimator):
        notes.append("A bound biases the estimate, whose variance can then be under Cramér-Rao's.")
    if most := max(point.without_error for point in result.estimator):
        notes.append(
            f"Up to {most:.1%} of the fits have no error, and so no pull or Wald interval."
        )
    names = (true, "Bias", "Variance", "Cramér-Rao", "Pull mean", "Pull width", "At bound")
    return [coverage, Table("Estimator", names, rows, " ".join(notes))]
