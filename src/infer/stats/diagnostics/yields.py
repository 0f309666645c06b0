"""Expected events before and after the fit, with their errors."""

from collections.abc import Mapping, Sequence

import numpy as np

from infer.errors import InputError
from infer.model.arrays import Floats
from infer.model.model import Model
from infer.stats.composition import Composition, compositions
from infer.stats.context import Context
from infer.stats.diagnostics.common import (
    bins_of,
    common_with,
    display_of,
    globs_of,
    has_free_poi,
    restricted,
)
from infer.stats.diagnostics.propagation import Independent, Sums, propagate
from infer.stats.fit import note_status
from infer.stats.load import ModelSource
from infer.stats.result import Record, Result, optional
from infer.workspace.display import ChannelLook, Display, DisplaySource, SampleLook
from infer.workspace.read import matching

# The probability beyond one sigma on one side.
_TAIL = 0.15865525393145707

# What the model makes of an exact zero is far below this.
_NO_EVENTS = 1e-30


class Events(Record, frozen=True, kw_only=True):
    """An error is None where it depends on a parameter that the fit does not determine."""

    value: float
    error: float | None
    """Of the whole channel."""
    values: list[float]
    errors: list[float | None]
    """Of each bin."""


class Prediction(Record, frozen=True, kw_only=True):
    samples: dict[str, Events]
    background: Events
    total: Events


class ChannelYields(Record, frozen=True, kw_only=True):
    data: list[float] | None
    """None if blinded."""
    fitted: bool
    """Whether the channel entered the fit."""
    prefit: Prediction
    postfit: Prediction
    look: ChannelLook


class SampleRole(Record, frozen=True, kw_only=True):
    is_signal: bool
    look: SampleLook


class YieldsResult(Result, frozen=True, kw_only=True, tag="yields"):
    poi: str | None
    prefit_poi: float | None
    postfit_poi: float | None
    poi_held: bool
    background_only: bool
    blind: bool
    samples: dict[str, SampleRole]
    """The signals, then the backgrounds from the largest. A group stands for its samples."""
    channels: dict[str, ChannelYields]
    per_bin: bool
    """Whether the tables give every sample in every bin."""


def yields(
    model: ModelSource,
    *,
    background_only: bool = False,
    fit_channels: Sequence[str] = (),
    channels: Sequence[str] = (),
    per_bin: bool = False,
    display: DisplaySource = None,
) -> YieldsResult:
    """Every sample's yields in every bin, before and after the fit, with correlated errors.

    `background_only` holds the POI at 0. `fit_channels` makes that fit in the matching channels
    alone and carries it over to the others. `channels` chooses which ones are reported.
    """
    return yields_in(
        Context(model, default_inject=0.0 if background_only or fit_channels else 1.0),
        background_only=background_only,
        fit_channels=fit_channels,
        channels=channels,
        per_bin=per_bin,
        display=display,
    )


def yields_in(
    context: Context,
    *,
    background_only: bool = False,
    fit_channels: Sequence[str] = (),
    channels: Sequence[str] = (),
    per_bin: bool = False,
    display: DisplaySource | Display = None,
) -> YieldsResult:
    """`yields`, sharing its minimum with other questions."""
    model, table, poi = context.model, context.model.parameters, context.model.poi_index
    looks = display_of(model, display)
    shown = matching(channels or "*", model.channel_bins, "channel")
    fitted = bins_of(model, matching(fit_channels or "*", model.channel_bins, "channel"))
    if not model.asimov:
        fitted &= ~model.blinded
    if not fitted.any():
        raise InputError("Every channel chosen for the fit is blinded. Choose one that is not.")
    background_only = bool(background_only or fit_channels)
    fit = restricted(context, fitted, 0.0 if background_only else None)
    x, covariance = fit.best_fit.x[0], fit.covariance
    _note(context, fit)

    every = list(compositions(model))
    parts = [part for part in every if part.channel.name in shown]
    roles = _roles(every, looks)
    rows = {part.channel.name: _rows(part, roles, looks) for part in parts}
    sums = {name: weights for name, (_, weights) in rows.items()}
    start = _prefit_point(model)
    widths = np.where(table.fixed, 0.0, np.nan_to_num(table.width))
    before = dict(propagate(model, start, Independent(widths), np.zeros(len(x), bool), sums))
    after = dict(propagate(model, x, covariance, covariance.undetermined, sums))
    found = {}
    for name, (samples, _) in rows.items():
        bins = model.channel_bins[name]
        if fitted[bins].all():
            # A flat direction of the likelihood leaves the fitted total where it is.
            after[name].undetermined[-1] = False
        found[name] = ChannelYields(
            data=None if model.blinded[bins].any() else model.observed[bins].tolist(),
            fitted=bool(fitted[bins].all()),
            prefit=_prediction(samples, before[name]),
            postfit=_prediction(samples, after[name]),
            look=looks.channels[name],
        )
    options = {
        "background_only": background_only,
        "fit_channels": globs_of(fit_channels) or None,
        "channels": globs_of(channels) or None,
    }
    present = {sample for samples, _ in rows.values() for sample in samples}
    return YieldsResult(
        poi=None if poi is None else table.names[poi],
        prefit_poi=None if poi is None else float(start[poi]),
        postfit_poi=None if poi is None else float(x[poi]),
        poi_held=not has_free_poi(fit.model),
        background_only=background_only,
        blind=context.blind,
        samples={name: role for name, role in roles.items() if name in present},
        channels=found,
        per_bin=bool(per_bin),
        **common_with(context, looks, options),
    )


def _note(context: Context, fit: Context) -> None:
    listed, covariance = context.model.parameters.listed, fit.covariance
    if fit is context:
        note_status(context)
    elif (loose := np.flatnonzero(covariance.undetermined)).size:
        # That the signal's systematics have no effect in such a fit is no news.
        context.warn(
            f"The fitted channels do not determine {listed(loose)}, so the post-fit yields that "
            "depend on these are arbitrary and have no errors."
        )
    if (held := np.flatnonzero(covariance.held & ~covariance.fixed)).size:
        context.warn(f"The post-fit errors leave out {listed(held)}, held at a boundary.")


def _prefit_point(model: Model) -> Floats:
    """The nominal values, with a free signal strength at 1."""
    x = model.parameters.nominal.copy()
    if has_free_poi(model) and not model.parameters.constrained[model.poi]:
        x[model.poi] = 1.0
    return x


def _roles(parts: Sequence[Composition], looks: Display) -> dict[str, SampleRole]:
    size = dict.fromkeys(looks.samples, 0.0)
    is_signal = dict.fromkeys(looks.samples, True)
    for channel, nominal, signals in parts:
        for sample, events, signal in zip(channel.samples, nominal, signals, strict=True):
            size[looks.shown_as[sample.name]] += events.sum()
            is_signal[looks.shown_as[sample.name]] &= bool(signal)
    order = sorted(size, key=lambda name: (not is_signal[name], -size[name]))
    return {name: SampleRole(is_signal=is_signal[name], look=looks.samples[name]) for name in order}


def _rows(
    part: Composition, roles: Mapping[str, SampleRole], looks: Display
) -> tuple[list[str], Floats]:
    """The samples shown in a channel, and the weights of those, the background and the total."""
    shown_as = [looks.shown_as[sample.name] for sample in part.channel.samples]
    names = [name for name in roles if name in shown_as]
    members = [[own == name for own in shown_as] for name in names]
    return names, np.array([*members, ~part.is_signal, np.ones(len(shown_as))], dtype=float)


def _prediction(samples: Sequence[str], sums: Sums) -> Prediction:
    values, errors = (np.where(np.abs(a) < _NO_EVENTS, 0.0, a) for a in (sums.values, sums.errors))
    errors[sums.undetermined] = np.nan
    *own, background, total = (
        Events(
            value=value[-1],
            error=optional(error[-1]),
            values=value[:-1],
            errors=list(map(optional, error[:-1])),
        )
        for value, error in zip(values.tolist(), errors.tolist(), strict=True)
    )
    return Prediction(
        samples=dict(zip(samples, own, strict=True)), background=background, total=total
    )


def garwood_errors(counts: Sequence[float] | Floats) -> Floats:
    """(2, bin): the distances to the ends of the central 68.27% Poisson intervals."""
    from scipy import special

    seen = np.asarray(counts, dtype=float)
    lower = np.where(seen > 0, special.gammaincinv(np.where(seen > 0, seen, 1.0), _TAIL), 0.0)
    return np.array([seen - lower, special.gammainccinv(seen + 1, _TAIL) - seen])
