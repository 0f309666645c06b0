"""A small workspace with every modifier type, and pyhf's likelihood to compare with."""

import json

import numpy as np
import pyhf
import pytest

from infer.errors import InputError


def modifier(name, kind, data=None):
    return {"name": name, "type": kind, "data": data}


def example():
    signal = [modifier("mu", "normfactor"), modifier("lumi", "lumi")]
    top = [
        modifier("jet_scale", "normsys", {"hi": 1.1, "lo": 0.92}),
        modifier("jet_scale", "histosys", {"hi_data": [41.0, 19.0], "lo_data": [39.5, 20.5]}),
        modifier("mc", "staterror", [2.0, 1.5]),
    ]
    control = [
        modifier("jet_scale", "normsys", {"hi": 1.05, "lo": 0.95}),
        modifier("mc", "staterror", [4.0, 3.0, 2.0]),
        modifier("shape", "shapefactor"),
    ]
    fakes = [modifier("fake_rate", "shapesys", [1.0, 0.5])]
    lumi = {"auxdata": [1.0], "sigmas": [0.02], "inits": [1.0], "bounds": [[0.9, 1.1]]}
    return {
        "channels": [
            {
                "name": "SR",
                "samples": [
                    {"name": "signal", "data": [5.0, 9.0], "modifiers": signal},
                    {"name": "top", "data": [40.0, 20.0], "modifiers": top},
                    {"name": "fakes", "data": [6.0, 3.0], "modifiers": fakes},
                ],
            },
            {
                "name": "CR",
                "samples": [{"name": "top", "data": [200.0, 90.0, 45.0], "modifiers": control}],
            },
        ],
        "observations": [
            {"name": "SR", "data": [49.0, 27.0]},
            {"name": "CR", "data": [190.0, 99.0, 41.0]},
        ],
        "measurements": [
            {"name": "search", "config": {"poi": "mu", "parameters": [{"name": "lumi", **lumi}]}}
        ],
        "version": "1.0.0",
    }


def changed(path, value, document=None):
    """The example with a value set at a path such as "channels/0/name"; "-" appends to a list."""
    document = parent = document or example()
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("/"))
    for step in steps:
        parent = parent[step]
    if last == "-":
        parent.append(value)
    else:
        parent[last] = value
    return document


def write(path, content):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def refusal(function, *arguments, **options):
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    return str(caught.value)


def pyhf_log_likelihood(document, values=None):
    """At the given values by modifier name, or else at a point that depends on the names only."""
    workspace = pyhf.Workspace(document)
    model = workspace.model()
    point = np.array(model.config.suggested_init())
    for name in model.config.par_order:
        where = model.config.par_slice(name)
        if values is None:
            point[where] += np.random.default_rng(list(name.encode())).uniform(
                0, 0.05, len(point[where])
            )
        elif name in values:
            point[where] = values[name]
    return float(model.logpdf(point, workspace.data(model))[0])
