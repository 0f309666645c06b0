import math

import numpy as np
import pytest
from scipy import optimize

import infer
from infer.stats.context import Context
from infer.stats.diagnostics.impacts import impacts, impacts_in
from tests.diagnostic_workspaces import normsys, regions, sample, signal, workspace
from tests.random_workspaces import Oracle, random_workspace
from tests.small_workspaces import channel, modifier, one_bin

SIDES = ("postfit_up", "postfit_down", "prefit_up", "prefit_down")


def shifted(name, size):
    return modifier(name, "histosys", {"hi_data": [100 + size], "lo_data": [100 - size]})


def linear_bin(observed=150):
    """n = 25 mu + 100 + 8 a + 3 b: one bin constrains nothing, so everything has a closed form."""
    return channel([25], [100], [observed], [shifted("a", 8), shifted("b", 3)])


@pytest.mark.parametrize("method", ["refit", "covariance"])
def test_a_linear_bin_has_closed_forms(method):
    result = impacts(linear_bin(), method=method, groups={"first": "a"})
    assert list(result.impacts) == ["a", "b"]
    for name, size in (("a", 8), ("b", 3)):
        moves = [getattr(result.impacts[name], side) for side in SIDES]
        assert moves == pytest.approx(np.array([-1, 1, -1, 1]) * size / 25, abs=1e-4)
        assert result.impacts[name].refitted == (method == "refit")
    assert result.stat_error == pytest.approx(math.sqrt(150) / 25, rel=1e-4)
    assert result.syst_error == pytest.approx(math.hypot(8, 3) / 25, rel=1e-4)
    errors = {name: group.error for name, group in result.groups.items()}
    assert errors == pytest.approx({"first": 8 / 25, "Other systematics": 3 / 25}, rel=1e-3)


def test_refits_agree_with_minimising_pyhfs_likelihood():
    document = regions()
    model = infer.load(document)
    result, oracle, table = impacts(model), Oracle(document, model), model.parameters
    best = Context(model, 1.0).best_fit.x[0]
    for name, impact in result.impacts.items():
        index = table.index(name)
        steps = [impact.error, -impact.error, *([1, -1] if impact.width else [])]
        for side, step in zip(SIDES, steps, strict=False):
            found = optimize.minimize(
                lambda v, i=index, at=impact.value + step: oracle.twice_nll(np.insert(v, i, at)),
                np.delete(best, index),
                method="Nelder-Mead",
                options={"xatol": 1e-6, "fatol": 1e-10},
            )
            poi = np.insert(found.x, index, 0)[model.poi]
            assert getattr(impact, side) == pytest.approx(poi - result.value, abs=1e-4)
    assert result.impacts["k"].prefit_up is None


@pytest.mark.parametrize("seed", range(6))
def test_guided_refits_agree_with_newtons_from_the_best_fit(seed):
    model = infer.load(random_workspace(seed, size=0.1), asimov=True)
    result, table = impacts(model), model.parameters
    context = Context(model, 1.0)
    x = context.best_fit.x[0]
    for name, impact in result.impacts.items():
        index = table.index(name)
        if impact.error is not None and not impact.clipped:
            box = context.fitter.box.holding(index, impact.value + impact.error)
            move = context.search.best_fit(context.data, x, box).x[0, model.poi] - result.value
            assert impact.postfit_up == pytest.approx(move, abs=1e-3 * result.error)
    assert result.stat_error <= result.error * (1 + 1e-9)


def test_a_shift_stops_at_the_parameters_bound():
    result = impacts(infer.load(linear_bin(), bounds={"a": (-0.5, 5)}))
    impact = result.impacts["a"]
    assert impact.clipped and not result.impacts["b"].clipped
    assert (impact.prefit_up, impact.prefit_down) == pytest.approx((-0.32, 0.16), abs=1e-4)
    assert any("stops at the parameter's bound for a" in text for text in result.warnings)


def test_with_the_poi_at_its_bound_refits_stay_inside_and_the_covariance_ranks():
    document = channel([25], [100], [99.0], [shifted("a", 0.5), shifted("b", 8)])
    refit, parabola = impacts(document), impacts(document, method="covariance")
    assert refit.at_bound and list(refit.impacts) == ["b", "a"]
    impact = refit.impacts["b"]
    rest = 99 - 100 - 8 * (impact.value - impact.error)
    assert (impact.postfit_up, impact.postfit_down) == pytest.approx((0, rest / 25), abs=1e-4)
    assert impact.linear == pytest.approx(-8 / 25, rel=0.01)
    assert parabola.impacts["b"].postfit_down == pytest.approx(rest / 25, rel=0.01)
    assert refit.impacts["a"].postfit_down == 0
    assert any("one-sided" in text for text in refit.warnings)


def test_a_refit_below_the_best_fit_replaces_it():
    context = Context(linear_bin(), 1.0)
    held = context.fitter.box.holding(context.model.parameters.index("a"), 0.8)
    context.best_fit = context.fitter.fit(context.data, context.best_fit.x[0], held)
    result = impacts_in(context)
    assert result.value == pytest.approx(2, abs=1e-5)
    assert result.impacts["a"].postfit_up == pytest.approx(-0.32, abs=1e-4)


def test_a_parameter_without_an_error_has_no_impact():
    document = linear_bin()
    document["channels"][0]["samples"].append(sample("none", [0], modifier("k", "normfactor")))
    result = impacts(document)
    assert [getattr(result.impacts["k"], side) for side in ("error", *SIDES)] == [None] * 5
    assert list(result.impacts)[-1] == "k"
    assert any("without post-fit impacts: k" in text for text in result.warnings)


def test_a_shift_that_cannot_give_the_data_is_no_number():
    only = sample("b", [1], modifier("s", "histosys", {"hi_data": [4], "lo_data": [-2]}))
    sr = [signal(10), sample("b", [5], normsys("s", 0.1))]
    result = impacts(workspace({"a": ([1], [only]), "sr": ([20], sr)}))
    assert result.impacts["s"].prefit_down is None
    assert result.impacts["s"].prefit_up == pytest.approx(-0.05, abs=0.01)
    assert any("cannot give the data" in text for text in result.warnings)


def test_no_nuisance_parameter():
    result = impacts(one_bin(10, 20, 36))
    assert (result.impacts, result.groups) == ({}, {})
    assert (result.error, result.stat_error) == pytest.approx((0.6, 0.6))


def test_only_the_leading_parameters_are_refitted_on_request():
    result = impacts(linear_bin(), refits=1)
    assert [impact.refitted for impact in result.impacts.values()] == [True, False]
    assert any("Only the leading 1 of 2" in text for text in result.warnings)


def test_the_workspaces_groups_are_the_default():
    document = {**linear_bin(), "version": "infer-1", "groups": {"both": ["a", "b"], "b": ["b"]}}
    result = impacts(document)
    assert {name: g.parameters for name, g in result.groups.items()} == document["groups"]
    assert result.groups["both"].error == pytest.approx(result.syst_error)


def test_processes_change_nothing(cli, workspaces):
    one, two = (cli("impacts", workspaces / "search.json", "-j", n, "--json").json for n in (1, 2))
    assert one == two


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--group", "x=jess"], "'jes'"),
        (["--group", "x="], "NAME=GLOB"),
        (["--group", "x=mu"], "other than the POI"),
        (["--method", "covariance", "--refits", 2], "'refit'"),
        (["--fix", "mu"], "needs it free"),
    ],
)
def test_bad_options(cli, workspaces, options, words):
    done = cli("impacts", workspaces / "search.json", *options)
    assert done.status == 2 and words in done.stderr
