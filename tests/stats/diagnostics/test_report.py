import pytest

import infer
from infer.output.serial import to_plain
from infer.stats.diagnostics import report as module
from infer.stats.diagnostics.report import report
from tests.diagnostic_workspaces import regions


@pytest.mark.parametrize("loading", [{}, {"asimov": True}, {"blind": "SR"}])
def test_parts_are_what_their_own_commands_give(loading):
    model = infer.load(regions(), **loading)
    result, alone = report(model), infer.limit(model)
    assert result.limit.expected == pytest.approx(alone.expected, rel=1e-4)
    assert [result.limit.observed] == pytest.approx([alone.observed], abs=1e-4)
    assert result.significance.z == pytest.approx(infer.significance(model).z, abs=1e-4)
    assert result.impacts.stat_error == pytest.approx(infer.impacts(model).stat_error, rel=1e-4)
    assert result.yields.postfit_poi == pytest.approx(infer.yields(model).postfit_poi, rel=1e-4)
    assert (result.gof is None) == model.asimov and result.exit_status == 0


@pytest.mark.parametrize(
    ("loading", "other"), [({"asimov": True}, {"cr": [987]}), ({"blind": "SR"}, {})]
)
def test_nothing_depends_on_blinded_data(loading, other):
    def without_digests(value):
        if isinstance(value, dict):
            return {key: without_digests(own) for key, own in value.items() if key != "inputs"}
        return value

    documents = regions(), regions(sr=[4321, 0], **other)
    first, second = (to_plain(report(infer.load(each, **loading))) for each in documents)
    assert without_digests(first) == without_digests(second)
    assert "SR" in first["blinded"] and first["yields"]["channels"]["SR"]["data"] is None


def test_a_part_that_fails_is_named_and_the_rest_is_kept(monkeypatch):
    def fail(*arguments, **options):
        raise infer.FitError("It did not converge.")

    monkeypatch.setattr(module, "scan_in", fail)
    result = report(regions())
    assert (result.scan, result.failed, result.exit_status) == (None, ["scan"], 1)
    assert "The report has no scan. It did not converge." in result.warnings
    assert result.limit is not None


def test_a_fixed_poi_leaves_the_parts_that_need_none():
    result = report(infer.load(regions(), fix={"mu": 0}))
    assert list(result.parts) == ["fit", "gof", "pulls", "yields"] and not result.failed


def test_bad_options_are_refused_before_any_fit():
    with pytest.raises(infer.InputError, match="transfer"):
        report(regions(), groups={"x": "transfre"})
