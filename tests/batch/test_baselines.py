"""The committed baselines hold numbers that pyhf, or a published table, gives too."""

import json
import math

import jsonpatch
import numpy as np
import pyhf
import pytest
import yaml
from scipy import stats

from infer.batch.quantities import quantities
from infer.stats.fit import fit


@pytest.fixture(scope="module")
def baseline(root):
    return json.loads((root / "configs" / "examples.baseline.json").read_text())["tasks"]


@pytest.fixture(autouse=True)
def tight_fits():
    before = pyhf.get_backend()
    pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(tolerance=1e-9))
    yield
    pyhf.set_backend(*before)


@pytest.fixture
def oracle(workspaces):
    def load(name):
        (path,) = workspaces.glob(f"{name}.*")
        workspace = pyhf.Workspace(yaml.safe_load(path.read_text()))
        model = workspace.model()
        return workspace.data(model), model

    return load


def band(task, key):
    return [task[f"{key}/{index}"] for index in range(5)]


@pytest.mark.parametrize("name", ["counting", "search", "measurement"])
def test_fits(baseline, oracle, name):
    data, model = oracle(name)
    task = baseline[f"{name}.fit"]
    best, twice_nll = pyhf.infer.mle.fit(data, model, return_fitted_val=True)
    assert task["twice_nll"] == pytest.approx(twice_nll, abs=1e-5)
    for parameter, value in zip(model.config.par_names, best, strict=True):
        if not parameter.startswith("staterror"):
            recorded, error = (task[f"parameters/{parameter}/{key}"] for key in ("value", "error"))
            assert recorded == pytest.approx(value, abs=3e-3 * error)
    upper = task["parameters/mu/value"] + task["parameters/mu/minos/1"]
    _, there = pyhf.infer.mle.fixed_poi_fit(upper, data, model, return_fitted_val=True)
    assert there - twice_nll == pytest.approx(1, abs=2e-3)


@pytest.mark.parametrize("name", ["counting", "search"])
def test_cls_and_limits(baseline, oracle, name):
    data, model = oracle(name)
    test, limit = baseline[f"{name}.test"], baseline[f"{name}.limit"]

    def cls(mu):
        observed, expected = pyhf.infer.hypotest(mu, data, model, return_expected_set=True)
        return [float(value) for value in (observed, *expected)]

    assert [test["cls"], *band(test, "cls_expected")] == pytest.approx(cls(1), rel=1e-3)
    limits = [limit["observed"], *band(limit, "expected")]
    for index in range(6) if name == "counting" else (0,):
        assert cls(limits[index])[index] == pytest.approx(0.05, rel=1e-3)


def test_the_blind_limit(baseline, oracle):
    _, model = oracle("search")
    nominal = model.config.suggested_init()
    nominal[model.config.poi_index] = 0
    median = baseline["search.blind-limit"]["expected/2"]
    cls = pyhf.infer.hypotest(median, model.expected_data(nominal), model)
    assert float(cls) == pytest.approx(0.1, rel=1e-3)


def test_the_measurement(baseline, oracle):
    data, model = oracle("measurement")
    best, lowest = pyhf.infer.mle.fit(data, model, return_fitted_val=True)

    def rise(mu):
        return pyhf.infer.mle.fixed_poi_fit(mu, data, model, return_fitted_val=True)[1] - lowest

    assert baseline["measurement.significance"]["z"] == pytest.approx(math.sqrt(rise(0)), abs=1e-4)
    for end in ("lower", "upper"):
        assert rise(baseline["measurement.scan"][f"intervals/1/{end}"]) == pytest.approx(
            stats.chi2.ppf(0.95, 1), abs=2e-3
        )

    impacts, index = baseline["measurement.impacts"], model.config.par_names.index("mu_zz")
    start, fixed = best.tolist(), [i == index for i in range(len(best))]
    start[index] += impacts["impacts/mu_zz/error"]
    shift = (pyhf.infer.mle.fit(data, model, start, fixed_params=fixed) - best)[
        model.config.poi_index
    ]
    assert impacts["impacts/mu_zz/postfit_up"] == pytest.approx(shift, abs=3e-4)

    counts = np.array(data[: model.config.nmaindata])
    nominal = np.array(model.config.suggested_init())
    constraints = model.constraint_logpdf(np.array(model.config.auxdata), nominal)
    saturated = -2 * (stats.poisson.logpmf(counts, counts).sum() + float(constraints))
    assert baseline["measurement.gof"]["statistic"] == pytest.approx(lowest - saturated, abs=1e-4)


@pytest.mark.parametrize("grid", ["plane", "bump"])
def test_grids_where_the_exclusion_ends(root, workspaces, grid):
    task = json.loads((root / "configs" / "grids.baseline.json").read_text())["tasks"][grid]
    background = yaml.safe_load((workspaces / grid / "background.yaml").read_text())
    patchset = json.loads((workspaces / grid / "patchset.json").read_text())
    patches = {f"points/{p['metadata']['name']}": p["patch"] for p in patchset["patches"]}
    point = min(patches, key=lambda point: abs(task[f"{point}/observed"] - 1))
    workspace = pyhf.Workspace(jsonpatch.apply_patch(background, patches[point]))
    model = workspace.model()
    for mu, cls in ((1, task[f"{point}/cls"]), (task[f"{point}/observed"], 0.05)):
        found = pyhf.infer.hypotest(mu, workspace.data(model), model)
        assert float(found) == pytest.approx(cls, rel=2e-3)


def test_feldman_cousins(baseline):
    # Feldman and Cousins, Phys. Rev. D 57, 3873, for 6 events over a background of 3.
    task = baseline["feldman-cousins"]
    assert (task["lower"], task["upper"]) == pytest.approx((0.15, 8.47), abs=0.005)


def test_a_fitted_value_of_zero_has_room_to_move(workspaces):
    value, tolerance = quantities(fit(workspaces / "counting.yaml"))["parameters/efficiency/value"]
    assert (value, tolerance.abs) == pytest.approx((0, 0.01), abs=1e-5)
