"""How toys are to be made, and what a result records of them."""

import os
from dataclasses import dataclass
from numbers import Integral

from infer.errors import InputError
from infer.model.model import Model
from infer.stats.result import Record

DEFAULT_SEED = 1
MOST_TOYS = 10**9

Folder = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class ToyOptions:
    toys: int | None = None
    """For each hypothesis and tested value. None leaves the number to the question."""
    seed: int | None = None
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

    @property
    def used_seed(self) -> int:
        return DEFAULT_SEED if self.seed is None else int(self.seed)

    def number(self, model: Model, effort: float, least: int = 1000) -> int:
        """The user's number of toys, or a round one that costs about `effort` on this model."""
        if self.toys is not None:
            return int(self.toys)
        rounds = (first * 10**power for power in range(6) for first in (1, 2, 5))
        return max([least, *(n for n in rounds if n * model_size(model) <= effort)])


class ToySummary(Record, frozen=True, kw_only=True):
    per_hypothesis: int
    total: int
    failed: int
    """The toys that no fit converged on. They are left out, and count towards the errors."""
    hybrid: bool


def model_size(model: Model) -> int:
    """What a toy's cost grows with. Chunks depend on it, so saved toys do too."""
    return model.likelihood.n_bins + len(model.parameters)


def _is_whole(number: object) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)
