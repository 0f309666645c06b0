"""Fits, tests, limits and intervals for HistFactory workspaces."""

__version__ = "0.1.0"
