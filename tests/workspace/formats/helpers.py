import numpy as np
import uproot
from uproot.writing.identify import to_TAxis, to_TH1x

from infer.model.model import compile_model
from infer.workspace.read import read_analysis


def histogram(contents, errors=None, edges=None, label=""):
    edges = np.array(range(len(contents) + 1) if edges is None else edges, dtype=float)
    variances = np.abs(contents) if errors is None else np.square(errors)
    # Under- and overflow are filled, since they must be ignored.
    contents, variances = (np.array([99.0, *values, 99.0]) for values in (contents, variances))
    axis = to_TAxis("xaxis", label, len(edges) - 1, edges[0], edges[-1], edges)
    return to_TH1x(None, "", contents, 1.0, 1.0, 1.0, 0.0, 0.0, variances, axis)


def write_root(path, histograms):
    """A list stands for a histogram with those contents."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with uproot.recreate(path) as file:
        for name, value in histograms.items():
            file[name] = histogram(value) if isinstance(value, list) else value


def model_of(source, **options):
    return compile_model(read_analysis(source, **options))


def point(model, values):
    x = model.parameters.init.copy()
    for name, value in values.items():
        x[model.parameters.names.index(name)] = value
    return x


def yields(model, **values):
    return model.likelihood.yields(point(model, values))


def deviance(model, values):
    data = np.concatenate([model.observed, model.likelihood.aux])
    return model.likelihood.deviance(point(model, values), data)


def free_names(model):
    table = model.parameters
    return {name for name, fixed in zip(table.names, table.fixed, strict=True) if not fixed}
