"""The choices that all plots share. Importing this does not import matplotlib."""

import msgspec

PLOT_SUFFIXES = (".pdf", ".png", ".svg")
EXPERIMENT_STYLES = ("ALICE", "ATLAS", "CMS", "DUNE", "LHCb2", "ROOT")


class PlotStyle(msgspec.Struct, frozen=True, kw_only=True):
    """The texts may hold mathematics between dollar signs."""

    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    experiment: str | None = None
    """Such as "ATLAS Internal": above the frame on the left, with the first word in bold."""
    conditions: str | None = None
    """Such as the energy and luminosity: above the frame on the right."""
    style: str | None = None
    """One of mplhep's styles."""
