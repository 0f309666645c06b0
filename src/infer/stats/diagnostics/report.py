"""All the usual results of one workspace, from shared fits."""

from collections.abc import Callable
from typing import Any

import msgspec

from infer import progress
from infer.errors import FitError, InputError
from infer.stats.check import check
from infer.stats.choices import check_cl
from infer.stats.context import Context
from infer.stats.diagnostics.breakdown import members
from infer.stats.diagnostics.common import Groups, common_with, display_of, has_free_poi
from infer.stats.diagnostics.gof import GofResult, gof_in
from infer.stats.diagnostics.impacts import ImpactsResult, impacts_in
from infer.stats.diagnostics.pulls import PullsResult, pulls_in
from infer.stats.diagnostics.refits import until_lowest
from infer.stats.diagnostics.yields import YieldsResult, yields_in
from infer.stats.fit import FitResult, fit_in
from infer.stats.limit import LimitResult, limit_in
from infer.stats.load import ModelSource
from infer.stats.result import Result
from infer.stats.scan import scan_in
from infer.stats.scan_results import ScanResult
from infer.stats.significance import SignificanceResult, significance_in
from infer.stats.toys.options import ToyOptions
from infer.workspace.display import DisplaySource

SCAN_POINTS = 21


class ReportResult(Result, frozen=True, kw_only=True, tag="report"):
    """A part is None if it failed or does not apply. The warnings of all parts are gathered."""

    source: str
    measurement: str
    bins: int
    channels: int
    blinded: list[str]
    """The channels whose data were not read."""
    findings: list[str]
    """What `check` finds doubtful in the workspace."""
    failed: list[str]
    fit: FitResult
    scan: ScanResult | None = None
    limit: LimitResult | None = None
    significance: SignificanceResult | None = None
    gof: GofResult | None = None
    pulls: PullsResult | None = None
    impacts: ImpactsResult | None = None
    yields: YieldsResult | None = None

    @property
    def parts(self) -> dict[str, Result]:
        values = msgspec.structs.asdict(self)
        return {name: value for name, value in values.items() if isinstance(value, Result)}

    @property
    def exit_status(self) -> int:
        return int(bool(self.failed))


def report(
    model: ModelSource,
    *,
    cl: float = 0.95,
    groups: Groups | None = None,
    display: DisplaySource = None,
    asymptotic: bool = False,
    seed: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> ReportResult:
    """The fit, scan, limit at `cl`, significance, goodness of fit, pulls, impacts and yields.

    Save it as `.html` for one self-contained page. Only a failure of the fit itself is an error:
    any other part that fails is left out, and named in `failed`.
    """
    context = Context(model, default_inject=1.0)
    model, cl = context.model, check_cl(cl)
    toys = ToyOptions(asymptotic=asymptotic, seed=seed, jobs=jobs, scheduler=scheduler)
    looks = display_of(model, display)
    # A limit's predicted data have no signal, so it can share only the fits to real data.
    search = Context(model, default_inject=0.0) if context.blind else context
    steps: dict[str, Callable[[], Result]] = {}
    if groups or has_free_poi(model):
        members(model, groups)
        steps |= {
            "scan": lambda: scan_in(context, points=SCAN_POINTS, stat_only=True),
            "impacts": lambda: impacts_in(
                context, groups=groups, display=looks, jobs=jobs, scheduler=scheduler
            ),
            "limit": lambda: limit_in(search, cl=cl, toys=toys),
            "significance": lambda: significance_in(context, toys=toys),
        }
    if not model.asimov:
        steps["gof"] = lambda: gof_in(context)
    steps["pulls"] = lambda: pulls_in(context, display=looks)
    steps["yields"] = lambda: yields_in(context, display=looks)

    parts = until_lowest(context, lambda: _parts(context, steps))
    for sentence in search.warnings:
        context.warn(sentence)
    seeds = [part.provenance.seed for part in parts.values() if isinstance(part, Result)]
    options = {"cl": cl, "groups": groups, "asymptotic": asymptotic}
    common = common_with(context, looks, options, next((s for s in seeds if s is not None), None))
    versions = parts["fit"].provenance.versions
    common["provenance"] = msgspec.structs.replace(common["provenance"], versions=versions)
    return ReportResult(
        source=model.analysis.source,
        measurement=model.analysis.measurement.name,
        bins=model.likelihood.n_bins,
        channels=len(model.channels),
        blinded=[name for name, bins in model.channel_bins.items() if model.blinded[bins].any()],
        findings=[text for text in check(model).warnings if text not in context.warnings],
        **parts,
        **common,
    )


def _parts(context: Context, steps: dict[str, Callable[[], Result]]) -> dict[str, Any] | None:
    """None if a step found a lower minimum, so that the earlier ones are out of date."""
    with progress.task("Report", 1 + len(steps)) as advance:
        parts: dict[str, Any] = {"fit": fit_in(context), "failed": []}
        best = context.best_fit
        advance(1)
        for name, step in steps.items():
            try:
                parts[name] = step()
            except (FitError, InputError) as error:
                parts["failed"] += [name] * isinstance(error, FitError)
                context.warn(f"The report has no {name}. {error}")
            if context.best_fit is not best:
                return None
            advance(1)
    return parts
