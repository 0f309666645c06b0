"""Hamiltonian Monte Carlo on many chains at once, so that each step is one batched gradient."""

import math

import numpy as np

from infer.errors import FitError
from infer.model.arrays import Floats, Mask
from infer.stats.bayes.blend import Blend
from infer.stats.bayes.target import Points, Target

# Monte Carlo errors come from the spread between this many groups of chains.
GROUPS = 32
WARM_UP = (6, 10, 18)
TUNING_STEPS = 6
SETTLING_STEPS = 6
ACCEPTANCE = 0.75
# A quarter period of a unit Gaussian gives an independent draw.
TRAJECTORY = 1.7
MOST_LEAPS = 16
DIVERGENCE = 8.0
REFINEMENT = 4
REFINEMENTS = 2
SLOW_R_HAT = 1.6
MOST_SLOW = 4


class Chains:
    """Independent chains with one step size and one metric, both fixed once warmed up."""

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.target, self.rng = target, rng
        # A small model's gradient costs little more for hundreds of points than for one.
        cells = len(target.free) * target.model.likelihood.n_bins
        self.size = GROUPS * (16 if cells < 100 else 4 if cells < 1500 else 2)
        self.centre, self.root = target.centre, target.root
        self.step = 0.8 * len(target.free) ** -0.25
        self.stretch = 1
        """How many times longer than usual the trajectories are."""
        self.evaluations = 0
        self.slow = np.empty(0, dtype=np.intp)
        """The parameters that also jump on their own."""
        self.points = self._start()

    def _at(self, u: Floats) -> Points:
        self.evaluations += len(u)
        return self.target.at(u)

    def _start(self) -> Points:
        """Scatter the chains around the mode, drawing in those that land somewhere absurd."""
        offsets = self.rng.standard_normal((self.size, len(self.centre))) @ self.root
        points = self._at(self.centre + offsets)
        floor = self._at(self.centre[None]).log_density - 2 * len(self.centre) - 10
        for _ in range(40):
            lost = np.flatnonzero(~(points.log_density > floor))
            if not lost.size:
                return points
            offsets *= 0.7
            points.put(lost, self._at(self.centre + offsets[lost]))
        raise FitError("The posterior is zero all around the best fit, so it cannot be sampled.")

    def advance(self, refinements: int = REFINEMENTS) -> Mask:
        """One transition of every chain. Returns which of them moved at the full step size.

        A trajectory that diverges, as in a narrow ridge, is run again with shorter steps. Detailed
        balance then holds if the way back diverges at all the longer steps too.
        """
        rng, points = self.rng, self.points
        steps = self.step * rng.uniform(0.7, 1.3, (self.size, 1))
        momentum = rng.standard_normal(points.u.shape)
        thresholds = -rng.standard_exponential(self.size)
        pending, plain = np.arange(self.size), np.zeros(self.size, dtype=bool)
        for level in range(refinements + 1):
            end, back, gain = self._glide(
                points.take(pending), momentum[pending], steps[pending], level
            )
            stable = np.abs(gain) < DIVERGENCE
            moving = np.flatnonzero(stable & (gain > thresholds[pending]))
            for longer in range(level):
                returned = self._glide(
                    end.take(moving), back[moving], steps[pending[moving]], longer
                )
                moving = moving[~(np.abs(returned[2]) < DIVERGENCE)]
            points.put(pending[moving], end.take(moving))
            plain[pending[moving]] = level == 0
            pending = pending[~stable]
        for _ in range(2 * len(self.slow)):
            self._jump()
        return plain

    @np.errstate(all="ignore")
    def _glide(
        self, start: Points, momentum: Floats, steps: Floats, level: int
    ) -> tuple[Points, Floats, Floats]:
        """Leapfrog trajectories: their ends, the momenta that lead back, and log acceptances."""
        if not len(steps):
            return start, momentum, np.empty(0)
        steps = steps / REFINEMENT**level
        leaps = min(math.ceil(TRAJECTORY / self.step) * REFINEMENT**level, MOST_LEAPS * (1 + level))
        leaps *= self.stretch
        energy = (momentum**2).sum(axis=1) / 2 - start.log_density
        end = start
        momentum = momentum + steps / 2 * (end.gradient @ self.root.T)
        for leap in range(leaps, 0, -1):
            end = self._at(end.u + (steps * momentum) @ self.root)
            momentum += (steps if leap > 1 else steps / 2) * (end.gradient @ self.root.T)
        return end, -momentum, energy + end.log_density - (momentum**2).sum(axis=1) / 2

    def _jump(self) -> None:
        """Move one slow parameter alone and far, across barriers that no trajectory climbs."""
        rng, u = self.rng, self.points.u.copy()
        u[np.arange(self.size), rng.choice(self.slow, self.size)] += rng.normal(0, 1.5, self.size)
        trial = self._at(u)
        gain = trial.log_density - self.points.log_density
        moving = np.flatnonzero(gain > -rng.standard_exponential(self.size))
        self.points.put(moving, trial.take(moving))

    def note_slow(self, r_hat: Floats) -> None:
        worst = np.argsort(-r_hat)[:MOST_SLOW]
        self.slow = np.union1d(self.slow, worst[r_hat[worst] > SLOW_R_HAT])

    def warm_up(self) -> None:
        for length in WARM_UP:
            positions, gradients = np.stack(self._tune(length)[length // 3 :], axis=1)
            if len(positions) > 10:
                self.note_slow(split_r_hat(positions))
            self.centre, self.root = fitted_gaussian(
                np.concatenate(positions), np.concatenate(gradients), self.root
            )
            if isinstance(self.target.data, Blend):
                self.target.data.balance(self.points.x)
                self.points = self._at(self.points.u)
        self._tune(TUNING_STEPS)
        for _ in range(SETTLING_STEPS):
            self.advance()

    def _tune(self, length: int) -> list[tuple[Floats, Floats]]:
        """Adapt the step size. Returns the positions and gradients on the way."""
        history = []
        moves = np.zeros(self.size)
        for count in range(length):
            moved = self.advance(refinements=0)
            moves += moved
            self.step *= math.exp((moved.mean() - ACCEPTANCE) * 1.5 / (1 + count / 4))
            self.step = min(self.step, 1.2)
            history.append((self.points.u.copy(), self.points.gradient.copy()))
        if moves.any():
            stuck = np.flatnonzero(moves == 0)
            donors = self.rng.choice(np.flatnonzero(moves), len(stuck))
            self.points.put(stuck, self.points.take(donors))
        return history


def fitted_gaussian(positions: Floats, gradients: Floats, root: Floats) -> tuple[Floats, Floats]:
    """The centre and the root of a covariance that match draws and their gradients.

    The covariance is the geometric mean of the draws' own and the inverse of their gradients'.
    That is exact for a Gaussian from barely more draws than dimensions. `root` is the last guess.
    """
    centre = positions.mean(axis=0)
    spread = np.linalg.solve(root.T, (positions - centre).T).T
    pulls = (gradients - gradients.mean(axis=0)) @ root.T
    sizes = np.linalg.norm(pulls, axis=1, keepdims=True) + 1e-100
    pulls *= np.minimum(1, 4 * np.median(sizes) / sizes)
    count, dimension = positions.shape
    prior_draws = 5 + dimension / 4
    if count < 2 * dimension:
        ratio = ((spread**2).sum(axis=0) + prior_draws) / ((pulls**2).sum(axis=0) + prior_draws)
        return centre, ratio[:, None] ** 0.25 * root
    ridge = prior_draws * np.eye(dimension)
    lower = np.linalg.cholesky(pulls.T @ pulls + ridge)
    values, vectors = np.linalg.eigh(lower.T @ (spread.T @ spread + ridge) @ lower)
    return centre, np.linalg.solve(lower.T, vectors * values**0.25).T @ root


def jackknife_error(without_each_group: Floats) -> Floats:
    error: Floats = without_each_group.std(axis=0) * math.sqrt(len(without_each_group) - 1)
    return error


def split_r_hat(draws: Floats) -> Floats:
    """Gelman and Rubin's statistic for (step, chain, ...) draws, with each chain cut in two."""
    half = len(draws) // 2
    halves = np.concatenate([draws[:half], draws[half : 2 * half]], axis=1)
    within = halves.var(axis=0, ddof=1).mean(axis=0)
    between = halves.mean(axis=0).var(axis=0, ddof=1)
    ratio: Floats = np.sqrt((half - 1) / half + between / np.maximum(within, 1e-300))
    return ratio
