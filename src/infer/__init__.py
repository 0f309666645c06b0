"""Fits, tests, limits and intervals for HistFactory workspaces.

Names load on first use, so that a job pays only for the libraries that it needs.
"""

from importlib import import_module

__version__ = "0.1.0"

_MODULES = {
    "errors": ("InferError", "InputError", "FitError"),
    "model.model": ("Model",),
    "output.save": ("save",),
    "output.saved": ("read_result",),
    "stats.fit": ("fit",),
    "stats.limit": ("limit",),
    "stats.load": ("load",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'infer' has no attribute {name!r}")
    return getattr(import_module(f"infer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
