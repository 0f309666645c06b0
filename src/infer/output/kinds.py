"""Finds the modules that present a kind of result.

`views/KIND.py` has `RESULT`, the class (or a union of classes), and `tables(result)`, a list of
tables with the main one first. It may have `DOCUMENTS`, a mapping from a further suffix to a
function of the result and the plot style that gives the file's text.

`plots/KIND.py` has `figures(result)`, a mapping from names to figures with the main one first.
Where there can be many, it gives functions that draw them instead. It may have `overlay(results)`,
which gives the same for a mapping from labels to results.

Kinds that start alike, such as `count-poisson` and `count-onoff`, can share the module `count`.
"""

import importlib
import importlib.util
from types import ModuleType


def module_for(package: str, kind: str) -> ModuleType | None:
    """The module of `kind` in `views` or `plots`, if it has one."""
    full = kind.replace("-", "_")
    for name in (full, full.partition("_")[0]):
        path = f"infer.output.{package}.{name}"
        if name.isidentifier() and not name.startswith("_") and importlib.util.find_spec(path):
            return importlib.import_module(path)
    return None


def view_for(kind: str) -> ModuleType:
    view = module_for("views", kind)
    if view is None:
        raise LookupError(f"infer.output.views has no module for results of kind {kind!r}")
    return view
