"""How toys are to be made, and what a result records of them."""

import math
import os
from dataclasses import dataclass
from numbers import Integral
from typing import Self, TypedDict, Unpack

from infer.errors import InputError
from infer.model.model import Model
from infer.stats import low_counts
from infer.stats.context import Context
from infer.stats.result import Record

DEFAULT_SEED = 1
MOST_TOYS = 10**9
_MOST_BY_DEFAULT = 10**6

Folder = str | os.PathLike[str]


class ToyKeywords(TypedDict, total=False):
    """What the public functions take, under the names of the command line's options."""

    toys: int | None
    seed: int | None
    asymptotic: bool
    hybrid: bool
    toy_folder: Folder | None
    jobs: int
    scheduler: str | None


@dataclass(frozen=True, kw_only=True)
class ToyOptions:
    toys: int | None = None
    """For each hypothesis and tested value. None leaves the number to the question."""
    seed: int | None = None
    asymptotic: bool = False
    hybrid: bool = False
    folder: Folder | None = None
    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        toys, seed = self.toys, self.seed
        if toys is not None and not (_is_whole(toys) and 1 <= toys <= MOST_TOYS):
            raise InputError(f"--toys must be a whole number from 1 to {MOST_TOYS}, not {toys!r}.")
        if seed is not None and not (_is_whole(seed) and seed >= 0):
            raise InputError(f"--seed must be a whole number, 0 or more, not {seed!r}.")
        if self.asymptotic:
            self.refuse("--asymptotic")

    @classmethod
    def of(cls, **keywords: Unpack[ToyKeywords]) -> Self:
        folder = keywords.pop("toy_folder", None)
        return cls(**keywords, folder=folder)  # type: ignore[misc]

    @property
    def asking(self) -> list[str]:
        """The options given that ask for toys."""
        given = {"--toys": self.toys, "--hybrid": self.hybrid, "--toy-folder": self.folder}
        return [name for name, value in given.items() if value]

    def refuse(self, method: str) -> None:
        """For a method that makes no toys."""
        if self.asking:
            raise InputError(f"{method} uses no toys. Leave out {' and '.join(self.asking)}.")

    def wanted(self, context: Context) -> bool:
        """Whether to use toys: on request, or at very low counts. If not, warn at low ones."""
        if self.asking:
            return True
        effective = low_counts.effective_background(context.model)
        if low_counts.wants_toys(effective) and not self.asymptotic:
            return True
        warn_of_low_counts(context)
        return False

    def note_switch(self, context: Context) -> None:
        """Once toys that were `wanted` have been made: say why, if nobody asked for them."""
        if not self.asking:
            context.warn(low_counts.switch_note(low_counts.effective_background(context.model)))

    @property
    def used_seed(self) -> int:
        return DEFAULT_SEED if self.seed is None else int(self.seed)

    def number(self, model: Model, effort: float, least: int = 1000) -> int:
        """The user's number of toys, or a round one that costs about `effort` on this model."""
        if self.toys is not None:
            return int(self.toys)
        rounds = (first * 10**power for power in range(6) for first in (1, 2, 5))
        return max([least, *(n for n in rounds if n * model_size(model) <= effort)])

    def number_for(
        self,
        cl: float,
        model: Model,
        effort: float,
        beyond: tuple[int, int],
        option: str = "--toys",
    ) -> int:
        """A `number` with enough toys beyond the level: `beyond` has the least and the usual."""
        least, usual = (math.ceil(n / (1 - cl) - 1e-6) for n in beyond)
        toys = self.number(model, effort, max(usual, min(int(effort / 40), 1000)))
        if toys < least or (self.toys is None and toys > _MOST_BY_DEFAULT):
            raise InputError(
                f"A confidence level of {100 * cl:.10g}% needs {option} {least} at the very least, "
                f"and {usual} to be good. --asymptotic needs none."
            )
        return toys


class ToySummary(Record, frozen=True, kw_only=True):
    per_hypothesis: int
    total: int
    failed: int
    """The toys that no fit converged on. They are left out, and count towards the errors."""
    hybrid: bool


def warn_of_low_counts(context: Context) -> None:
    """For a result that comes from the formulae."""
    if warning := low_counts.formulae_warning(low_counts.effective_background(context.model)):
        context.warn(warning)


def model_size(model: Model) -> int:
    """What a toy's cost grows with. Chunks depend on it, so saved toys do too."""
    return model.likelihood.n_bins + len(model.parameters)


def _is_whole(number: object) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)


DEFAULT_TOYS = ToyOptions()
