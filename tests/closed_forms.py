"""Likelihood ratios that need no fit."""

import math

from scipy.special import xlogy


def deviance(count, mean):
    return 2 * (mean - count + xlogy(count, count) - xlogy(count, mean))


def one_bin_ratio(mu, signal, background, count, lowest=0.0):
    """For a known background, with the best fit held at `lowest` or above."""
    best = max((count - background) / signal, lowest)
    return deviance(count, mu * signal + background) - deviance(count, best * signal + background)


def on_off_deviance(signal, on, off, tau):
    """Profiled over the background: equation 93 of arXiv:1007.1727."""
    linear = on + off - (1 + tau) * signal
    background = (linear + math.sqrt(linear**2 + 4 * (1 + tau) * off * signal)) / (2 * (1 + tau))
    return deviance(on, signal + background) + deviance(off, tau * background)
