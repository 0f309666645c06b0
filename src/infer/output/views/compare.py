"""Two models side by side, and the measures that choose between them."""

import math

from infer.output.table import Cell, Measured, Table
from infer.stats.compare import CompareResult

RESULT = CompareResult


def tables(result: CompareResult) -> list[Table]:
    rows: list[tuple[Cell, Cell]] = [("2 ln likelihood ratio", result.statistic)]
    notes = [f"Positive values favour {result.models[0].name!r}."]
    if result.nested is not None:
        rows += [("Degrees of freedom", result.ndof), ("Wilks's p-value", result.p_value)]
        rows.append(("Significance", result.z))
        held = ", ".join(f"{name} = {value:g}" for name, value in result.nested.items())
        notes.append(f"The p-value tests the smaller model, which is the larger one at {held}.")
    else:
        notes.append("The models are not nested, so there is no p-value.")
    rows += [("AIC difference", result.delta_aic), ("BIC difference", result.delta_bic)]
    if result.log_bayes_factor is not None:
        error = result.log_bayes_factor_error
        rows.append(("ln Bayes factor", Measured(result.log_bayes_factor, error)))
        if factor := result.bayes_factor:
            rows.append(("Bayes factor", Measured(factor, factor * math.expm1(error or 0))))
        notes.append(
            "The Bayes factor depends on the priors: that on the POI is below, and other free "
            "factors are flat within their bounds."
        )
    models = Table(
        "Models",
        ("Model", "Deviance", "Free", "AIC", "BIC", "Prior on the POI"),
        [
            (m.name, m.deviance, m.n_free, m.aic, m.bic, str(m.prior) if m.prior else None)
            for m in result.models
        ],
        f"Constrained parameters do not count as free. BIC takes {result.n_events:.6g} events.",
    )
    return [Table("Comparison", ("Measure", "Value"), rows, " ".join(notes)), models]
