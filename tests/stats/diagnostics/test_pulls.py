import math

import pytest

import infer
from infer.stats.diagnostics.pulls import pulls
from tests.diagnostic_workspaces import regions
from tests.small_workspaces import modifier, one_bin


def test_a_sideband_has_a_closed_form():
    """With the POI at 0, gamma = (n + tau) / (b + tau), and its error is gamma / sqrt(n + tau)."""
    result = pulls(infer.load(one_bin(5, 100, 160, error=20), fix={"mu": 0}))
    own, gamma = result.pulls["sideband[0]"], 185 / 125
    assert (own.nominal, own.width) == pytest.approx((1, 0.2))
    assert own.pull == pytest.approx((gamma - 1) / 0.2, rel=1e-5)
    assert own.constraint == pytest.approx(gamma / math.sqrt(185) / 0.2, rel=1e-4)
    assert own.pulled and own.constrained and result.factors == {}


def test_lumi_is_pulled_from_its_own_centre_in_its_own_width():
    document = one_bin(5, 1e4, 10400)
    document["channels"][0]["samples"][1]["modifiers"] = [modifier("lumi", "lumi")]
    lumi = {"name": "lumi", "auxdata": [1.02], "sigmas": [0.01], "bounds": [[0, 2]], "inits": [1]}
    document["measurements"][0]["config"]["parameters"] = [lumi]
    own = pulls(infer.load(document, fix={"mu": 0}), strong_pull=2).pulls["lumi"]
    assert (own.pull, own.constraint) == pytest.approx((1, math.sqrt(0.5)), rel=0.02)
    assert not own.pulled and not own.constrained


def test_correlations_are_the_fits_and_free_factors_stand_apart():
    result, fitted = pulls(regions()), infer.fit(regions())
    assert list(result.factors) == ["mu", "k"] and list(result.pulls) == ["transfer"]
    assert result.correlation.names == fitted.correlation.names
    for row, expected in zip(result.correlation.matrix, fitted.correlation.matrix, strict=True):
        assert row == pytest.approx(expected, abs=1e-3)
    assert result.correlated[:2] == ["mu", "transfer"]
    assert pulls(regions(), threshold=1).correlated == ["mu"]


def test_per_bin_parameters_enter_the_map_only_on_request():
    document = one_bin(30, 100, 160, error=20)
    assert pulls(document).correlated == ["mu"]
    assert pulls(document, per_bin=True).correlated == ["mu", "sideband[0]"]


def test_asimov_data_pull_nothing(cli, workspaces):
    result = cli("pulls", workspaces / "search.json", "--asimov", "--json").json
    assert result["blind"] and max(abs(own["pull"]) for own in result["pulls"].values()) < 1e-4
