"""Makes and measures toys in chunks, whose contents depend on the seed and on nothing else."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from infer import progress
from infer.errors import FitError
from infer.minimize.fitter import Fitter
from infer.model.arrays import Floats
from infer.model.model import Model
from infer.stats.context import Common, Context
from infer.stats.toys.draw import Sampler, distinct
from infer.stats.toys.options import ToyOptions, ToySummary, model_size
from infer.stats.toys.store import Store
lazy from infer.parallel import Pool, open_pool

# Beyond this share of failed toys, the rest are no fair sample.
MOST_FAILED = 0.05

Measure = Callable[[Fitter, Floats, Floats], Floats]
"""`measure(fitter, toys, truth)` gives a number or a row for each toy. A NaN in the first column
marks a toy that failed. It must pickle, as a module's function or a `partial` of one does."""


class Ensemble(NamedTuple):
    """Toys of one hypothesis, and what to compute on each."""

    hypothesis: str
    """Seeds the random numbers: the same text, truth and seed give the same toys."""
    quantity: str
    """Tells this measure from others of the same toys, in a folder of saved ones."""
    truth: Floats
    measure: Measure
    rivals: Sequence[Floats] = ()
    """Each adds a column: the ln of a toy's probability under these parameters over the truth."""


class _Chunk(NamedTuple):
    ensemble: Ensemble
    seed: int
    hybrid: bool
    number: int
    full_size: int
    size: int


def chunk_size(model: Model) -> int:
    """Enough toys to fill the engine's batches, and few enough to share out."""
    size = model_size(model)
    # The smallest models have few distinct outcomes, so a larger chunk costs no more fits.
    toys = min(max(2**16 // size, 2**19 // size**2, 32), 2**15)
    return 1 << (toys.bit_length() - 1)


def generator(seed: int, key: bytes, number: int = 0) -> np.random.Generator:
    """A stream of its own for each seed, key and number."""
    digest = int.from_bytes(hashlib.sha256(key).digest()[:16], "little")
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(digest, number)))


def measured(fitter: Fitter, measure: Measure, toys: Floats, truth: Floats) -> Floats:
    """A row for each toy. Equal toys, which are common at low counts, are fitted once."""
    first, places = distinct(toys)
    values = measure(fitter, toys[first], truth)
    return values.reshape(len(values), -1)[places]


def _run_chunk(fitter: Fitter, chunk: _Chunk) -> Floats:
    ensemble = chunk.ensemble
    sampler = Sampler(fitter.likelihood, fitter.model.poi_index, chunk.hybrid)
    rng = generator(chunk.seed, ensemble.hypothesis.encode(), chunk.number)
    # A run's last chunk is drawn in full too, so that a longer run begins with the same toys.
    draw = sampler.draw(rng, ensemble.truth, chunk.full_size)
    values = measured(fitter, ensemble.measure, draw.data[: chunk.size], ensemble.truth)
    ratios = [sampler.log_ratio(draw, rival)[: chunk.size] for rival in ensemble.rivals]
    return np.column_stack([values, *ratios])


class Runner:
    def __init__(
        self, context: Context, options: ToyOptions, pool: Pool[Fitter], store: Store | None
    ) -> None:
        self.context, self.options = context, options
        self._pool, self._store = pool, store
        self._per_hypothesis = self._total = self._failed = 0

    def run(
        self, ensembles: Sequence[Ensemble], toys: int, *, chunk: int | None = None
    ) -> Iterator[Floats]:
        """Each ensemble's (toy, column) values in turn, as soon as it is complete.

        `chunk` replaces the model's chunk size, for a measure that is far dearer than a fit.
        """
        chunk = chunk or chunk_size(self.context.model)
        self._per_hypothesis = max(self._per_hypothesis, toys)
        values: dict[int, Floats] = {}
        missing = [toys] * len(ensembles)
        following = 0
        with progress.task("Toys", toys * len(ensembles)) as advance:
            for owner, number, part in self._chunks(ensembles, toys, chunk):
                if owner not in values:
                    values[owner] = np.empty((toys, part.shape[1]))
                values[owner][number * chunk :][: len(part)] = part
                missing[owner] -= len(part)
                advance(len(part))
                while following < len(ensembles) and not missing[following]:
                    yield self._counted(values.pop(following), ensembles[following])
                    following += 1

    def _chunks(
        self, ensembles: Sequence[Ensemble], toys: int, chunk: int
    ) -> Iterator[tuple[int, int, Floats]]:
        """(which ensemble, which chunk, values): first the saved ones, then as they finish."""
        store, options = self._store, self.options
        names = [f"{e.hypothesis}\n{e.quantity}\n{chunk}" for e in ensembles]
        wanted = []
        for owner, name in enumerate(names):
            for number, start in enumerate(range(0, toys, chunk)):
                size = min(chunk, toys - start)
                saved = store.read(name, number, size) if store else None
                if saved is None:
                    wanted.append((owner, number, size))
                else:
                    yield owner, number, saved
        tasks = (
            _Chunk(ensembles[owner], options.used_seed, options.hybrid, number, chunk, size)
            for owner, number, size in wanted
        )
        for index, part in self._pool.map(_run_chunk, tasks):
            owner, number, _ = wanted[index]
            if store:
                store.write(names[owner], number, part)
            yield owner, number, part

    def _counted(self, values: Floats, ensemble: Ensemble) -> Floats:
        failed = int(np.isnan(values[:, 0]).sum())
        if failed > MOST_FAILED * len(values):
            raise FitError(
                f"The fits to {failed} of {len(values)} toys ({ensemble.hypothesis}) failed, so "
                "the rest are no fair sample. `infer check` shows what may be wrong with the model."
            )
        self._total += len(values)
        self._failed += failed
        return values

    def finish(self) -> ToySummary:
        """What the result records. Failed toys become a warning of the context."""
        if self._failed:
            self.context.warn(
                f"The fits to {self._failed} of {self._total} toys failed, also when retried. "
                "They are left out, and the Monte Carlo errors allow for any outcome of theirs."
            )
        return ToySummary(
            per_hypothesis=self._per_hypothesis,
            total=self._total,
            failed=self._failed,
            hybrid=self.options.hybrid,
        )

    def common(self, options: Mapping[str, Any]) -> Common:
        """`context.common`, with the toys' options and seed. Call it after `finish`."""
        return self.context.common({**options, **self.recorded}, seed=self.options.used_seed)

    @property
    def recorded(self) -> dict[str, Any]:
        """The options for a result's provenance."""
        return {"toys": self._per_hypothesis, "hybrid": self.options.hybrid}


@contextmanager
def open_runner(context: Context, options: ToyOptions, question: str) -> Iterator[Runner]:
    """`question`, such as "test of mu = 1", is what a folder of saved toys must have been for."""
    store = None
    if options.folder is not None:
        choices = {
            "question": question,
            "seed": str(options.used_seed),
            "kind of toys": "hybrid" if options.hybrid else "frequentist",
        }
        store = Store(Path(options.folder), context, choices)
    with open_pool(context.fitter, jobs=options.jobs, scheduler=options.scheduler) as pool:
        yield Runner(context, options, pool, store)
