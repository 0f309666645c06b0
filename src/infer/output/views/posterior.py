"""The posterior of the POI, the result under each prior, and the nuisance parameters."""

from infer.output.table import Cell, Measured, Number, Table
from infer.stats.bayes.posterior import BayesResult, ParameterSummary, PosteriorResult
from infer.stats.bayes.sampling import Diagnostics

RESULT = PosteriorResult
SCREEN_PARAMETERS = 15


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def sampling_note(diagnostics: Diagnostics) -> str:
    return (
        f"{diagnostics.chains} chains made {diagnostics.draws} draws, worth "
        f"{diagnostics.effective_draws:.0f} independent ones. R-hat is {diagnostics.r_hat:.3f}, "
        f"and at worst {diagnostics.worst_r_hat:.3f} ({diagnostics.worst_parameter})."
    )


def note(result: BayesResult) -> str:
    blind = " These are predicted data, not observed ones." if result.blind else ""
    return (
        f"The prior is {result.prior}, and the errors are Monte Carlo errors.{blind} "
        f"{sampling_note(result.diagnostics)}"
    )


def tables(result: PosteriorResult) -> list[Table]:
    found = [_summary(result)]
    if result.sensitivity:
        found.append(_sensitivity(result))
    if result.parameters:
        found.append(_parameters(result))
    return found


def _summary(result: PosteriorResult) -> Table:
    errors, level = result.errors, percent(result.cl)
    rows: list[tuple[Cell, ...]] = [
        ("Mode", Measured(result.mode, errors.mode)),
        ("Mean", Measured(result.mean, errors.mean)),
        ("Standard deviation", Measured(result.sd, errors.sd)),
        ("Median", Measured(result.median, errors.median)),
    ]
    for name, ends, end_errors in (
        ("Central", result.central, errors.central),
        ("Shortest", result.shortest, errors.shortest),
    ):
        for side, end, error in zip(("lower", "upper"), ends, end_errors, strict=True):
            rows.append((f"{name} {level} interval, {side} end", Measured(end, error)))
    limit = Measured(result.upper_limit, errors.upper_limit)
    rows.append((f"{percent(result.limit_cl)} upper limit", limit))
    return Table(f"Posterior of {result.poi}", ("Quantity", "Value"), rows, note(result))


def _sensitivity(result: PosteriorResult) -> Table:
    return Table(
        "Sensitivity to the prior",
        ("Prior", "Median", "Central from", "Central to", "Upper limit"),
        [
            (
                str(check.prior),
                Measured(check.estimates.median, check.errors.median),
                *map(Measured, check.estimates.central, check.errors.central, strict=True),
                Measured(check.estimates.upper_limit, check.errors.upper_limit),
            )
            for check in result.sensitivity
        ],
    )


def shift(summary: ParameterSummary) -> float | None:
    """How far the mean has moved, in widths of the constraint."""
    if summary.prior_mean is None or summary.prior_width is None:
        return None
    return (summary.mean - summary.prior_mean) / summary.prior_width


def by_interest(result: PosteriorResult) -> list[tuple[str, ParameterSummary]]:
    """Free factors first, then the parameters that the data moved or narrowed most."""

    def change(entry: tuple[str, ParameterSummary]) -> float:
        summary = entry[1]
        if (moved := shift(summary)) is None or not summary.prior_width:
            return float("inf")
        return abs(moved) + abs(1 - summary.sd / summary.prior_width)

    return sorted(result.parameters.items(), key=change, reverse=True)


def _parameters(result: PosteriorResult) -> Table:
    return Table(
        "Nuisance parameters",
        ("Parameter", "Mean ± sd", "Central from", "Central to", "Shift", "R-hat"),
        [
            (
                name,
                Measured(summary.mean, summary.sd),
                *summary.central,
                Number(shift(summary), "+.2f"),
                Number(summary.r_hat, ".2f"),
            )
            for name, summary in by_interest(result)
        ],
        "The shift is that of the mean, in widths of the constraint.",
        screen_rows=SCREEN_PARAMETERS,
    )
