"""Small workspaces whose posteriors can be integrated directly."""

import numpy as np
from scipy import integrate, stats

POI = {"name": "mu", "type": "normfactor", "data": None}


def workspace(signal, background, counts, on_signal=(), on_background=(), settings=()):
    samples = [
        {"name": "signal", "data": list(signal), "modifiers": [POI, *on_signal]},
        {"name": "background", "data": list(background), "modifiers": list(on_background)},
    ]
    return {
        "version": "1.0.0",
        "channels": [{"name": "SR", "samples": samples}],
        "observations": [{"name": "SR", "data": list(counts)}],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": list(settings)}}],
    }


def on_off(signal, background, error, count):
    sideband = {"name": "sideband", "type": "shapesys", "data": [error]}
    return workspace([signal], [background], [count], on_background=[sideband])


def on_off_likelihood(mu, signal, background, error, count):
    """Averaged over the gamma prior, the background's count is negative binomial."""
    events = np.arange(count + 1)
    tau = background / error**2
    from_background = stats.nbinom.pmf(events, tau * background + 1, tau / (1 + tau))
    return stats.poisson.pmf(count - events, np.asarray(mu)[..., None] * signal) @ from_background


class Exact:
    """The summaries of a density on a fine grid."""

    def __init__(self, values, density):
        self.values = values
        self.density = density / np.trapezoid(density, values)
        self.cumulative = integrate.cumulative_trapezoid(self.density, values, initial=0)
        self.mode = values[density.argmax()]
        self.mean = np.trapezoid(values * self.density, values)
        self.sd = np.sqrt(np.trapezoid((values - self.mean) ** 2 * self.density, values))

    def quantile(self, level):
        return np.interp(level, self.cumulative, self.values)

    def shortest(self, cl):
        below = np.linspace(0, 1 - cl, 5000, endpoint=False)
        best = below[np.argmin(self.quantile(below + cl) - self.quantile(below))]
        return self.quantile([best, best + cl])
