"""What is suspicious in a workspace that has passed the checks of reading."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from infer.stats.check.concerns import Concern, Sighting
from infer.stats.check.parameters import name_sightings, parameter_sightings
from infer.stats.check.variations import variation_sightings
from infer.stats.check.yields import low_count_sightings, yield_sightings
from infer.stats.composition import compositions
from infer.stats.load import ModelSource, as_model
from infer.stats.result import Record, Result, provenance
from infer.workspace.checks import Demands, check_workspace
from infer.workspace.faults import some
from infer.workspace.read import matching


class Case(Record, frozen=True):
    """One parameter, sample or channel, with the worst of the places where it shows a concern."""

    subject: str
    count: int
    place: str
    size: float | None


class Finding(Record, frozen=True):
    code: str
    title: str
    size_label: str
    advice: str
    cases: list[Case]
    """The one that moves its bin most comes first."""


class CheckResult(Result, frozen=True, tag="check"):
    source: str
    findings: list[Finding]
    strict: bool

    @property
    def exit_status(self) -> int:
        return int(self.strict and bool(self.warnings))


def check(
    source: ModelSource = None, *, strict: bool = False, ignore: Iterable[str] = ()
) -> CheckResult:
    """Look for what is valid but doubtful, without fitting. Each finding also gives a warning.

    `ignore` has the codes of findings to leave out. With `strict`, any warning is a failure.
    """
    model = as_model(source)
    analysis = model.analysis
    codes = {concern: concern.name.lower().replace("_", "-") for concern in Concern}
    ignored = matching(ignore, codes.values(), "kind of finding")
    # Loading has checked only the measurement in use.
    if len(analysis.workspace.measurements) > 1:
        demands = Demands(analysis.measurement.name, complete=False, every_measurement=True)
        check_workspace(analysis.workspace, analysis.source, demands)

    warnings = list(analysis.warnings)
    parts = list(compositions(model))
    seen: dict[Concern, list[Sighting]] = defaultdict(list)
    with np.errstate(all="ignore"):
        searches = [
            parameter_sightings(model, warnings),
            name_sightings(model),
            low_count_sightings(model),
            (Sighting(Concern.LEFTOVER_DATA, name) for name in analysis.leftover_data),
            *map(variation_sightings, parts),
            *(
                yield_sightings(p, model.observed[model.channel_bins[p.channel.name]])
                for p in parts
            ),
        ]
        for search in searches:
            for sighting in search:
                seen[sighting.concern].append(sighting)
    findings = [
        _finding(code, concern, seen[concern])
        for concern, code in codes.items()
        if concern in seen and code not in ignored
    ]
    warnings += [
        f"{finding.title}: {some((case.subject for case in finding.cases), 3)}. {finding.advice}"
        for finding in findings
    ]
    options = {**model.options, "strict": strict, "ignore": sorted(ignored)}
    return CheckResult(
        source=analysis.source,
        findings=findings,
        strict=strict,
        warnings=warnings,
        provenance=provenance(analysis.digests, options),
    )


def _finding(code: str, concern: Concern, sightings: list[Sighting]) -> Finding:
    by_subject: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in sorted(sightings, key=lambda sighting: -sighting.weight):
        by_subject[sighting.subject].append(sighting)
    cases = [
        Case(subject=subject, count=len(own), place=own[0].place, size=own[0].size)
        for subject, own in by_subject.items()
    ]
    title, size_label, advice = concern.value
    return Finding(code=code, title=title, size_label=size_label, advice=advice, cases=cases)
