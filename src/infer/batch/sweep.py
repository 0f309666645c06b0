"""Passes over the points of a grid, in which a point that fails stops no other."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from statistics import median
from typing import Any

from infer import progress
from infer.batch.signals import Signals
from infer.errors import FitError, InferError
from infer.parallel import Pool
from infer.stats import low_counts
from infer.stats.context import Context
from infer.stats.grid.point import Outcome, evaluate
from infer.stats.grid.result import GlobalSignificance
from infer.stats.load import build
from infer.stats.toys.options import ToyOptions
from infer.workspace.faults import counted, some
from infer.workspace.spec import Analysis

type Question[Answer] = Callable[[Context, str], Answer]
"""Asked of each point, with its name."""

_MOST_WARNINGS = 20


def _answer[Answer](
    loading: Mapping[str, Any], task: tuple[Question[Answer], str, Analysis | InferError]
) -> Answer | InferError:
    question, name, analysis = task
    if isinstance(analysis, InferError):
        return analysis
    try:
        return question(Context(build(analysis, **loading), default_inject=0.0), name)
    except InferError as error:
        return error.with_traceback(None)


class Sweep:
    """Files are read here, so that workers need no shared disk."""

    def __init__(self, signals: Signals, pool: Pool[dict[str, Any]]) -> None:
        self._signals, self._pool = signals, pool
        self.errors: dict[str, InferError] = {}
        self.warnings: list[str] = []

    def _read(self, name: str) -> Analysis | InferError:
        try:
            return self._signals.analysis(name)
        except InferError as error:
            return error.with_traceback(None)

    def _answers[Answer](
        self, title: str, question: Question[Answer], names: Sequence[str]
    ) -> Iterator[tuple[str, Answer | InferError]]:
        tasks = ((question, name, self._read(name)) for name in names)
        with progress.task(title, len(names)) as advance:
            for index, answer in self._pool.map(_answer, tasks):
                advance(1)
                yield names[index], answer

    def _outcomes(self, names: list[str], cl: float, toys: ToyOptions | None) -> dict[str, Outcome]:
        answers = dict(self._answers("Points", partial(evaluate, cl=cl, toys=toys), names))
        self.errors = {n: a for n in names if isinstance(a := answers[n], InferError)}
        if len(self.errors) == len(names):
            raise self.errors[names[0]]
        return {n: a for n in names if not isinstance(a := answers[n], InferError)}

    def limits(
        self, names: list[str], cl: float, toys: ToyOptions
    ) -> tuple[dict[str, Outcome], bool]:
        """The points that could be loaded, and whether toys were used."""
        used_toys = bool(toys.asking)
        outcomes = self._outcomes(names, cl, toys if used_toys else None)
        # The formulae cost nothing beside toys, and this way most grids take a single pass.
        effective = median(outcome.effective_background for outcome in outcomes.values())
        if not used_toys and not toys.asymptotic and low_counts.wants_toys(effective):
            self.warnings.append(f"For the median point: {low_counts.switch_note(effective)}")
            outcomes, used_toys = self._outcomes(names, cl, toys), True
        failures = {n: str(error) for n, error in self.errors.items()}
        failures |= {n: o.point.failure for n, o in outcomes.items() if o.point.failure}
        if len(failures) == len(names):
            name = next(iter(outcomes))
            raise FitError(f"Every point failed. At {name!r}: {failures[name]}")
        self._gather(((f"No result. {text}", name) for name, text in failures.items()), len(names))
        self._gather(
            ((w, n) for n, o in outcomes.items() for w in o.common["warnings"]), len(names)
        )
        if not used_toys:
            self._note_low_counts(outcomes)
        return outcomes, used_toys

    def _gather(self, notes: Iterable[tuple[str, str]], total: int) -> None:
        """Give each sentence once, with the points that it holds for."""
        where = defaultdict(list)
        for sentence, name in notes:
            where[sentence].append(name)
        gathered = [
            sentence if len(names) == total else f"At {some(names, 3)}: {sentence}"
            for sentence, names in where.items()
        ]
        self.warnings += gathered[:_MOST_WARNINGS]
        if rest := gathered[_MOST_WARNINGS:]:
            self.warnings.append(f"{counted(len(rest), 'more warning')} of other points not shown.")

    def _note_low_counts(self, outcomes: Mapping[str, Outcome]) -> None:
        low = sorted((outcome.effective_background, name) for name, outcome in outcomes.items())
        names = [name for effective, name in low if low_counts.formulae_warning(effective)]
        if names:
            self.warnings.append(
                f"At {counted(len(names), 'point')} counts are low, and lowest at {names[0]!r}: "
                f"{low_counts.formulae_warning(low[0][0])}"
            )

    def look_elsewhere(
        self, outcomes: Mapping[str, Outcome], toys: int, seed: int, along_line: bool
    ) -> GlobalSignificance | None:
        """None, with a warning, where it cannot be had. The limits stand all the same."""
        from infer.stats.grid import elsewhere

        names = list(outcomes)
        try:
            if self.errors or any(outcome.point.failure for outcome in outcomes.values()):
                raise FitError("A point failed, and the largest excess may be there.")
            found = dict(_required(self._answers("Background fits", elsewhere.null_of, names)))
            nulls = {name: found[name] for name in names}
            means, tally = elsewhere.shared_means(nulls), elsewhere.Tally(nulls, toys)
            question = partial(elsewhere.toy_q0, means=means, toys=toys, seed=seed)
            for name, q0 in _required(self._answers("Shared toys", question, names)):
                tally.add(name, q0)
            result = tally.significance(by_upcrossings=along_line)
        except InferError as error:
            self.warnings.append(f"There is no global significance. {error}")
            return None
        if not set.intersection(*(set(null.bins) for null in nulls.values())):
            self.warnings.append(
                "No bin is common to all points. The global significance takes bins of different "
                "names to be independent, and is too low if they hold the same events."
            )
        if result.failed_toys:
            self.warnings.append(
                f"The fits to {result.failed_toys} of the {toys} shared toys failed at some point. "
                "They are left out, and the error of the global p-value allows for that."
            )
        return result


def _required[Answer](
    answers: Iterable[tuple[str, Answer | InferError]],
) -> Iterator[tuple[str, Answer]]:
    for name, answer in answers:
        if isinstance(answer, InferError):
            raise FitError(f"At {name!r}: {answer}")
        yield name, answer
