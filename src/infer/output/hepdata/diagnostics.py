"""Yields, impacts, fitted values and correlations as HEPData tables."""

import itertools
from collections.abc import Iterator, Sequence

from infer.output.hepdata.schema import DataTable, Entry, names, plain, point, prose, variable
from infer.output.views.yields import (
    STAGES,
    Place,
    Stage,
    bin_places,
    channel_places,
    conditions,
    shown_samples,
)
from infer.stats.diagnostics.impacts import ImpactsResult
from infer.stats.diagnostics.pulls import PullsResult, correlated
from infer.stats.diagnostics.yields import Events, YieldsResult
from infer.stats.fit import FitResult

# A table has a row for each pair, and must stay under HEPData's 10 MB.
MOST_CORRELATED = 150
BLIND = " The analysis is blind: the fit is to predicted data."


def _events(place: Place, events: Events | None) -> Entry:
    if events is None:
        return point(None)
    value, error = place.of(events)
    return point(value, {"total": error})


def _counts(result: YieldsResult, places: Sequence[Place], stage: Stage) -> list[Entry]:
    predictions = [place.prediction(stage) for place in places]
    columns = []
    if any(place.data is not None for place in places):
        data = [place.data for place in places]
        whole = [int(n) if n is not None and n.is_integer() else n for n in data]
        columns.append(("Data", list(map(point, whole))))
    sums: list[tuple[str, Sequence[Events | None]]] = [
        ("Total", [own.total for own in predictions]),
        ("Total background", [own.background for own in predictions]),
    ]
    sums += [
        (result.samples[name].look.label or plain(name), [p.samples.get(name) for p in predictions])
        for name in shown_samples(result, places, stage)
    ]
    columns += [(name, list(map(_events, places, events, strict=True))) for name, events in sums]
    return [variable("Events", values, {"Sample": name}) for name, values in columns]


def yield_tables(result: YieldsResult) -> Iterator[DataTable]:
    places = channel_places(result)
    for stage, word in STAGES.items():
        how = prose(conditions(result, stage))
        labels = names(place.channel.look.label or plain(place.name) for place in places)
        yield DataTable(
            f"{word} yields",
            f"{word} yields in each channel. {how}",
            [variable("Channel", labels)],
            _counts(result, places, stage),
            "N",
        )
        for name, channel in result.channels.items():
            bins, look = bin_places(channel), channel.look
            if len(bins) == 1:
                continue
            if look.bins:
                axis = variable(look.axis or "Bin", names(look.bins))
            elif look.edges:
                ends = [{"low": low, "high": high} for low, high in itertools.pairwise(look.edges)]
                axis = variable(look.axis or "Observable", ends)
            else:
                axis = variable("Bin", map(point, range(len(bins))))
            description = f"{word} yields in the bins of {prose(name)}. {how}"
            columns = _counts(result, bins, stage)
            yield DataTable(f"{word} yields in {name}", description, [axis], columns, "N")


def impact_tables(result: ImpactsResult) -> Iterator[DataTable]:
    poi, rows = prose(result.poi), result.impacts.values()
    moves = {
        "Post-fit up": [own.postfit_up for own in rows],
        "Post-fit down": [own.postfit_down for own in rows],
        "Pre-fit up": [own.prefit_up for own in rows],
        "Pre-fit down": [own.prefit_down for own in rows],
    }
    if result.at_bound:
        moves["Post-fit up, from the covariance without the bound"] = [own.linear for own in rows]
    refitted = sum(own.refitted for own in rows)
    how = f" {len(rows) - refitted} of them are estimated from the covariance."
    if rows:
        labels = names(result.labels.get(name) or plain(name) for name in result.impacts)
        yield DataTable(
            "Impacts",
            f"The shift of {poi} with each parameter held at its best fit plus (up) or minus "
            "(down) its error."
            + how * (refitted < len(rows))
            + f" The best fit of {poi} is at a bound, which the shifts do not cross."
            * result.at_bound
            + BLIND * result.blind,
            [variable("Parameter", labels)],
            [
                variable("Best fit", [point(own.value, {"total": own.error}) for own in rows]),
                *(
                    variable(f"Impact on {plain(result.poi)}", map(point, own), {"Shift": name})
                    for name, own in moves.items()
                ),
            ],
        )
    errors = [
        *((plain(name), group.error) for name, group in result.groups.items()),
        ("Total systematic", result.syst_error),
        ("Statistical", result.stat_error),
        ("Total", result.error),
    ]
    yield DataTable(
        "Uncertainty breakdown",
        f"What holding each group of parameters takes from the error on {poi}, in quadrature."
        + BLIND * result.blind,
        [variable("Source", names(name for name, _ in errors))],
        [variable(f"Error on {plain(result.poi)}", [point(error) for _, error in errors])],
    )


def correlation_tables(result: FitResult | PullsResult) -> Iterator[DataTable]:
    every, matrix = result.correlation.names, result.correlation.matrix
    chosen = set(correlated(result.correlation, result.poi, 0.0, set())[:MOST_CORRELATED])
    pairs = list(itertools.product([i for i, name in enumerate(every) if name in chosen], repeat=2))
    which = f" These are the {len(chosen)} most correlated." if len(chosen) < len(every) else ""
    if len(chosen) > 1:
        yield DataTable(
            "Correlations",
            f"Correlations between the fitted parameters.{which}" + BLIND * result.blind,
            [
                variable(header, names(plain(every[pair[side]]) for pair in pairs))
                for side, header in enumerate(("Parameter 1", "Parameter 2"))
            ],
            [variable("Correlation", [point(round(matrix[i][j], 4)) for i, j in pairs])],
            "CORR",
        )


def fit_tables(result: FitResult) -> Iterator[DataTable]:
    free = {name: own for name, own in result.parameters.items() if not own.fixed}
    values = [point(own.value, {"total": own.minos or own.error}) for own in free.values()]
    yield DataTable(
        "Fitted parameters",
        "The best fit, with MINOS errors where they are asymmetric and otherwise HESSE errors."
        + BLIND * result.blind,
        [variable("Parameter", names(map(plain, free)))],
        [variable("Best fit", values)],
    )
    yield from correlation_tables(result)


def pull_tables(result: PullsResult) -> Iterator[DataTable]:
    if result.pulls:
        labels = names(result.labels.get(name) or plain(name) for name in result.pulls)
        values = [point(own.pull, {"post-fit": own.constraint}) for own in result.pulls.values()]
        yield DataTable(
            "Pulls",
            "Each constrained parameter's fitted minus nominal value, and its post-fit error, over "
            "its pre-fit width." + BLIND * result.blind,
            [variable("Parameter", labels)],
            [variable("Pull", values)],
        )
    yield from correlation_tables(result)
