import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import infer
from infer.stats.context import Context
from infer.stats.exclusion import Exclusion
from tests.closed_forms import deviance, on_off_deviance
from tests.small_workspaces import one_bin

SIGMA = 1e4


def gaussian(estimate):
    return one_bin(SIGMA, SIGMA**2, SIGMA**2 + estimate * SIGMA)


@pytest.mark.parametrize("estimate", [-3.0, -1.0, 0.0, 2.5])
@pytest.mark.parametrize("cl", [0.9, 0.95])
def test_the_gaussian_limit(estimate, cl):
    def by_cls(x):
        return x + stats.norm.isf((1 - cl) * stats.norm.cdf(x))

    def by_clsb(x):
        return max(x + stats.norm.ppf(cl), 0)

    for method, formula in (("cls", by_cls), ("clsb", by_clsb)):
        result = infer.limit(gaussian(estimate), cl=cl, method=method)
        expected = [formula(x) for x in (estimate, -2, -1, 0, 1, 2)]
        assert [result.observed, *result.expected] == pytest.approx(expected, rel=2e-3)
        assert any("every value" in w for w in result.warnings) == (result.observed == 0)


def test_on_off():
    signal, background, error, on = 12.0, 20.0, 4.0, 29
    tau = background / error**2
    off = tau * background
    fitted = (on + off) / (1 + tau)

    def cls(mu):
        root_q = math.sqrt(on_off_deviance(mu * signal, on, off, tau))
        separation = math.sqrt(on_off_deviance(mu * signal, fitted, tau * fitted, tau))
        return stats.norm.sf(root_q) / stats.norm.cdf(separation - root_q)

    expected = optimize.brentq(lambda mu: cls(mu) - 0.05, 1, 5)
    assert infer.limit(one_bin(signal, background, on, error)).observed == pytest.approx(expected)


@given(st.floats(-4, 4))
@settings(max_examples=8)
def test_scaling_the_signal_divides_the_limit(workspaces, exponent):
    workspace, factor = json.loads((workspaces / "search.json").read_text()), 10**exponent
    before = infer.limit(workspace)
    for sample in (s for channel in workspace["channels"] for s in channel["samples"]):
        if any(modifier["name"] == "mu" for modifier in sample["modifiers"]):
            shapes = [m["data"] for m in sample["modifiers"] if m["type"] == "histosys"]
            for values in (sample["data"], *(v for shape in shapes for v in shape.values())):
                values[:] = [factor * value for value in values]
    after = infer.limit(workspace)
    scaled = [factor * value for value in (after.observed, *after.expected)]
    assert scaled == pytest.approx([before.observed, *before.expected], rel=1e-5)


@pytest.mark.parametrize("options", [{}, {"asimov": True}, {"inject": 2.0}, {"blind": ["SR"]}])
def test_a_summary_agrees_with_the_separate_questions(workspaces, options):
    model = infer.load(workspaces / "search.json", **options)
    summary = Exclusion(Context(model, 0.0)).summary(0.95)
    limit, tested = infer.limit(model), infer.test(model)
    on_data = limit.predicted if options else limit.observed
    assert [summary.limits.observed, *summary.limits.expected] == pytest.approx(
        [on_data, *limit.expected], rel=1e-5
    )
    assert [summary.cls, *summary.cls_expected] == pytest.approx(
        [tested.cls, *tested.cls_expected], rel=1e-5
    )
    injected = infer.load(workspaces / "search.json", **{"inject": 0, **options} if options else {})
    assert summary.z == pytest.approx(infer.significance(injected).z, abs=1e-3)


def test_an_injected_signal_has_a_limit_of_its_own():
    blind = infer.limit(infer.load(one_bin(10.0, 50.0, 7), inject=2))
    assert blind.observed is None
    assert blind.curve.observed is None

    def cls(mu):
        root_q, separation = (math.sqrt(deviance(n, 50 + 10 * mu)) for n in (70, 50))
        return stats.norm.sf(root_q) / stats.norm.cdf(separation - root_q)

    assert blind.predicted == pytest.approx(optimize.brentq(lambda mu: cls(mu) - 0.05, 2.1, 9))
    assert blind.expected == pytest.approx(infer.limit(one_bin(10.0, 50.0, 50)).expected)


def test_the_two_flags_exclude_each_other(cli, workspaces):
    assert cli("limit", workspaces / "counting.yaml", "--clsb", "--json").json["method"] == "clsb"
    assert cli("limit", workspaces / "counting.yaml", "--cls", "--clsb").status == 2
