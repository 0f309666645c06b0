"""An analysis as it would be with more data and other uncertainties."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as edited

from infer.errors import InputError
from infer.model.arrays import Floats
from infer.model.model import Model, compile_model
from infer.model.parameters import Parameters
from infer.stats.choices import check_choice
from infer.stats.context import Context
from infer.workspace.scaling import scaled

SCALINGS = ("constant", "sqrt", "none")

_MC_STATISTICS = ("staterror", "shapesys", "binerror")


@dataclass(frozen=True)
class Scenario:
    """Yields grow with the luminosity, and uncertainties shrink through their constraints."""

    systematics: str
    mc_stat: str
    scale: Mapping[str, float]
    """Further factors on the uncertainties, by glob."""

    def __post_init__(self) -> None:
        check_choice("scaling of the systematics", self.systematics, SCALINGS)
        check_choice("scaling of the MC statistics", self.mc_stat, SCALINGS)
        for pattern, factor in self.scale.items():
            if not 0 <= factor < np.inf:
                raise InputError(f"--scale {pattern}={factor:g} must give a factor of 0 or more.")

    def context(self, model: Model, truth: Floats, factor: float) -> Context:
        """For the Asimov data at `truth`, with `factor` times the luminosity."""
        analysis = model.analysis
        channels = [
            edited(channel, samples=[scaled(sample, factor) for sample in channel.samples])
            for channel in analysis.workspace.channels
        ]
        workspace = edited(analysis.workspace, channels=channels)
        grown = compile_model(edited(analysis, workspace=workspace, warnings=[]))
        table = _constrained(model.parameters, truth, self._widths(model, factor))
        projected = replace(
            model,
            likelihood=grown.with_parameters(table).likelihood,
            observed=np.full(len(model.observed), np.nan),
            inject=None,
        )
        return Context(projected, default_inject=float(truth[model.poi]))

    def _widths(self, model: Model, factor: float) -> Floats:
        """What each constraint's width is multiplied by."""
        table = model.parameters
        shrunk = {"constant": 1.0, "sqrt": factor**-0.5, "none": 0.0}
        is_mc = np.isin(table.types, _MC_STATISTICS)
        widths = np.where(is_mc, shrunk[self.mc_stat], shrunk[self.systematics])
        for pattern, scale in self.scale.items():
            which = table.matching(pattern)
            if not table.constrained[which].any():
                raise InputError(f"--scale {pattern} matches no parameter with a constraint.")
            widths[which] *= scale
        widths[model.poi] = 1.0
        return np.asarray(np.where(table.constrained, widths, 1.0))


def _constrained(table: Parameters, truth: Floats, widths: Floats) -> Parameters:
    """Centred on `truth`, which becomes the nominal point."""
    removed = widths == 0
    widths = np.where(removed, 1.0, widths)
    tau = table.tau / widths**2
    aux = np.where(table.constrained, truth * np.where(np.isnan(tau), 1.0, tau), np.nan)
    fixed = table.fixed | removed
    return replace(table, init=truth, fixed=fixed, aux=aux, tau=tau, sigma=table.sigma * widths)
