"""Second attempts at a fit that Newton's method left unfinished."""

from collections.abc import Iterator

import numpy as np

from infer.minimize.descent import Descent, Scales, Status
from infer.minimize.minuit import LARGEST_FOR_MINUIT, migrad
from infer.minimize.newton import newton
from infer.model.likelihood import Likelihood
from infer.model.poisson import NEGLIGIBLE

_RESTARTS = 6

# Rounding moves the deviance by this much in the narrowest valleys.
_AS_LOW = 0.02

# A parameter pinned ten million times more tightly than by its constraint.
_STIFF = 1e14

_BARRIERS = (0.3, 1e-2, 3e-4, 1e-5)


def recover_fit(likelihood: Likelihood, scales: Scales, fits: Descent, index: int) -> None:
    """Replace one fit by a converged one, if any is found that is as low as it got."""
    place = np.array([index])
    failed = fits.take(place)
    again = failed.evaluate(likelihood, 0)
    # In the narrowest valleys, a batch's rounding can give a value that no lone fit can match.
    reached = np.nan_to_num(np.maximum(failed.value[0], again.value[0]), nan=np.inf)
    if failed.status[0] == Status.IMPOSSIBLE or failed.too_soft(again).any():
        reached = np.inf
    for attempt in _attempts(likelihood, scales, failed):
        values = np.where(attempt.status == Status.CONVERGED, attempt.value, np.inf)
        if values.min() < reached + _AS_LOW:
            fits.put(place, attempt.take(np.array([values.argmin()])))
            return
        if reached == np.inf and (attempt.status == Status.IMPOSSIBLE).any():
            fits.put(place, attempt.take(np.array([attempt.status.argmax()])))
            return


def _attempts(likelihood: Likelihood, scales: Scales, failed: Descent) -> Iterator[Descent]:
    """From the cheapest to the dearest."""
    continued = failed.take(np.array([0]))
    newton(likelihood, scales, continued)
    _finish_stiff(likelihood, scales, continued)
    if continued.status[0] == Status.CONVERGED:
        yield continued

    if failed.status[0] == Status.UNFINISHED and not failed.data[: likelihood.n_bins].all():
        barred = _behind_barrier(likelihood, scales, failed)
        if barred.status[0] == Status.CONVERGED:
            yield barred

    copies = failed.take(np.zeros(_RESTARTS, dtype=np.intp))
    noise = np.random.default_rng(0).standard_normal(copies.x.shape)
    starts = likelihood.parameters.nominal[:, None]
    starts = starts + noise * np.linspace(0, 0.5, _RESTARTS) * scales.unit
    restarted = Descent.begin(likelihood, starts, copies.data, copies.lower, copies.upper)
    newton(likelihood, scales, restarted)
    _finish_stiff(likelihood, scales, restarted)
    yield restarted

    if len(failed.x) <= LARGEST_FOR_MINUIT and np.isfinite(failed.value[0]):
        migrad(likelihood, scales, failed)
        yield failed


def _behind_barrier(likelihood: Likelihood, scales: Scales, failed: Descent) -> Descent:
    """Newton's method zigzags along a curved wall at zero yield, which it sees only from inside.

    A fraction of an event in each empty bin is a smooth barrier instead. As that shrinks, the
    deviance comes within twice the fraction of its minimum, for each bin that rests on the wall.
    """
    empty = np.zeros(failed.data.shape, dtype=bool)
    # A bin without any yield cannot hold even that.
    has_yield = np.abs(likelihood.yields(failed.x.T).T) > NEGLIGIBLE
    empty[: likelihood.n_bins] = (failed.data[: likelihood.n_bins] == 0) & has_yield
    fit = failed
    for count in _BARRIERS:
        fit = Descent.begin(likelihood, fit.x, failed.data + count * empty, fit.lower, fit.upper)
        fit.softness[:] = np.minimum(fit.softness, count / 100)
        newton(likelihood, scales, fit)
        _finish_stiff(likelihood, scales, fit)
    fit.data = failed.data
    fit.value = fit.evaluate(likelihood, 0).value
    return fit


def _finish_stiff(likelihood: Likelihood, scales: Scales, fits: Descent) -> None:
    """Where one factor is tuned to cancel a huge product of others, the valley narrows
    without end, for ever smaller gains, down to the spacing of floating-point numbers. Hold
    that parameter, and minimise the rest."""
    for index in np.flatnonzero(fits.status == Status.UNFINISHED):
        place = np.array([index])
        fit = fits.take(place)
        hessian = fit.evaluate(likelihood, 2).hessian
        assert hessian is not None
        stiff = hessian.diagonal().T * scales.natural(fit.x) ** 2 > _STIFF
        if (stiff & (fit.lower < fit.upper)).any():
            fit.lower[stiff] = fit.upper[stiff] = fit.x[stiff]
            newton(likelihood, scales, fit)
            fits.put(place, fit)
