"""Run one benchmark task with pyhf's defaults and print the answer under infer's JSON keys.

usage: with_pyhf.py TASK WORKSPACE.json SETTINGS_JSON
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyhf

Answer = dict[str, Any]


def limit(model: Any, data: list[float], upper: float) -> Answer:
    values = np.linspace(upper / 20, upper, 20)
    observed, band = pyhf.infer.intervals.upper_limits.upper_limit(data, model, values)
    return {"observed": float(observed), "expected": [float(edge) for edge in band]}


def test(model: Any, data: list[float], mu: float) -> Answer:
    return {"cls": float(pyhf.infer.hypotest(mu, data, model))}


def fit(model: Any, data: list[float]) -> Answer:
    pyhf.set_backend("numpy", "minuit")
    _, result = pyhf.infer.mle.fit(data, model, return_result_obj=True)
    name = model.config.poi_name
    errors = result.minuit.minos(name).merrors[name]
    estimate = {"value": result.minuit.values[name], "minos": [errors.lower, errors.upper]}
    return {"parameters": {name: estimate}}


def scan(model: Any, data: list[float], upper: float, points: int) -> Answer:
    best, lowest = pyhf.infer.mle.fit(data, model, return_fitted_val=True)
    curve = []
    for mu in np.linspace(0, upper, points):
        best, value = pyhf.infer.mle.fixed_poi_fit(
            mu, data, model, best.tolist(), return_fitted_val=True
        )
        curve.append(float(value - lowest))
    return {"twice_delta_nll": curve}


def toys(model: Any, data: list[float], mu: float, toys: int) -> Answer:
    np.random.seed(0)  # noqa: NPY002 (pyhf draws from the global state)
    # Not `hypotest`: in pyhf 0.7.6 its expected band fails with numpy 2.4.
    calculator = pyhf.infer.calculators.ToyCalculator(data, model, ntoys=toys, track_progress=False)
    clsb, clb, cls = calculator.pvalues(calculator.teststatistic(mu), *calculator.distributions(mu))
    return {"cls": float(cls), "clsb": float(clsb), "clb": float(clb)}


def main(task: str, path: str, settings: str) -> None:
    workspace = pyhf.Workspace(json.loads(Path(path).read_bytes()))
    model = workspace.model()
    data = workspace.data(model)
    start = time.perf_counter()
    answer = globals()[task](model, data, **json.loads(settings))
    print(json.dumps({"answer": answer, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
