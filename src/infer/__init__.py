"""Fits, tests, limits and intervals for HistFactory workspaces.

The public names are listed in __init__.pyi. Each loads on first use, so that a job pays only for
the libraries that it needs.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
