import math

import numpy as np
import pytest

import infer
from infer.stats.context import Context
from infer.stats.diagnostics.yields import garwood_errors, yields
from tests.diagnostic_workspaces import regions, sample
from tests.random_workspaces import Oracle, random_workspace
from tests.small_workspaces import modifier, one_bin


def whole_covariance(context):
    return context.covariance.among(np.arange(len(context.model.parameters)))


def pyhf_samples(oracle, x):
    """{(channel, sample): yields}"""
    config = oracle.pdf.config
    found = oracle.pdf.main_model.expected_data(x[oracle.order], return_by_sample=True)
    return {
        (channel, name): found[row, bins]
        for channel, bins in config.channel_slices.items()
        for row, name in enumerate(config.samples)
    }


@pytest.mark.parametrize("stage", ["prefit", "postfit"])
@pytest.mark.parametrize("seed", range(4))
def test_errors_agree_with_sampling_pyhfs_yields_from_the_covariance(seed, stage):
    """The draws are shrunk a thousandfold and whitened, which leaves only the linear spread."""
    document = random_workspace(seed)
    model = infer.load(document, asimov=True)
    context, table, oracle = Context(model, 1.0), model.parameters, Oracle(document, model)
    x = context.best_fit.x[0]
    widths = np.where(table.fixed, 0, np.nan_to_num(table.width))
    covariance = whole_covariance(context) if stage == "postfit" else np.diag(widths**2)
    normal = np.linalg.qr(np.random.default_rng(seed).standard_normal((2 * len(x), len(x))))[0]
    variances, axes = np.linalg.eigh(covariance)
    steps = 1e-3 * normal @ (axes * np.sqrt(variances.clip(0))).T
    ups, downs = ([pyhf_samples(oracle, x + sign * step) for step in steps] for sign in (1, -1))
    centre, compared = pyhf_samples(oracle, x), 0

    for channel, own in yields(model).channels.items():
        prediction = getattr(own, stage)
        sums = [([name], events) for name, events in prediction.samples.items()]
        for names, events in [*sums, (list(prediction.samples), prediction.total)]:
            keys = [(channel, name) for name in names]
            pairs = zip(ups, downs, strict=True)
            moves = np.array([sum(up[k] - down[k] for k in keys) for up, down in pairs]) / 2e-3
            assert events.values == pytest.approx(sum(centre[k] for k in keys), rel=1e-4)
            if events.error is not None:
                assert events.errors == pytest.approx(np.linalg.norm(moves, axis=0), rel=2e-3)
                assert events.error == pytest.approx(np.linalg.norm(moves.sum(axis=1)), rel=2e-3)
                compared += 1
    assert compared


def test_errors_agree_with_plain_sampling(workspaces):
    model = infer.load(workspaces / "measurement.yaml")
    context = Context(model, 1.0)
    rng = np.random.default_rng(1)
    draws = rng.multivariate_normal(context.best_fit.x[0], whole_covariance(context), 20_000)
    sampled = model.sample_yields(draws)
    for name, channel in yields(model).channels.items():
        total = sampled[name].sum(axis=1)
        assert channel.postfit.total.errors == pytest.approx(total.std(axis=0), rel=0.04)
        assert channel.postfit.total.error == pytest.approx(total.sum(axis=1).std(), rel=0.04)


def test_a_saturated_bin_has_the_datas_error():
    channel = yields(one_bin(10, 100, 144, error=20)).channels["sr"]
    assert (channel.prefit.total.value, channel.prefit.total.error) == pytest.approx((110, 20))
    after = channel.postfit
    assert (after.total.value, after.total.error) == pytest.approx((144, 12), rel=1e-4)
    assert after.background.error == pytest.approx(20, rel=1e-4)
    assert after.samples["signal"].error == pytest.approx(math.hypot(12, 20), rel=1e-4)


def test_a_control_region_is_carried_over():
    result = yields(regions(), fit_channels=["CR"])
    assert result.background_only and result.postfit_poi == 0
    assert [channel.fitted for channel in result.channels.values()] == [True, False]
    total = result.channels["SR"].postfit.total
    assert total.values == pytest.approx([120, 60], rel=1e-5)
    assert total.error == pytest.approx(180 * math.hypot(1200**-0.5, math.log(1.1)), rel=1e-3)
    assert result.channels["SR"].data == [150, 95]


def test_a_blinded_channel_is_predicted_from_the_others_alone():
    blind = yields(infer.load(regions(), blind="SR", inject=0)).channels["SR"]
    carried = yields(regions(), fit_channels="CR").channels["SR"]
    assert blind.data is None and not blind.fitted
    assert blind.postfit.background.errors == pytest.approx(carried.postfit.background.errors)
    with pytest.raises(infer.InputError, match="blinded"):
        yields(infer.load(regions(), blind="SR"), fit_channels="SR")


def test_a_factor_that_the_fit_does_not_see_leaves_no_error():
    document = regions()
    document["channels"][1]["samples"].append(sample("w", [5, 5], modifier("w", "normfactor")))
    result = yields(document, fit_channels="CR")
    after = result.channels["SR"].postfit
    assert after.samples["w"].error is None and after.total.errors == [None, None]
    assert after.samples["top"].error > 0 and result.channels["CR"].postfit.total.error > 0
    assert any("do not determine w" in text for text in result.warnings)


def test_a_group_of_samples_keeps_their_correlations(workspaces):
    model = infer.load(workspaces / "search.json")
    plain = yields(model)
    backgrounds = [name for name, role in plain.samples.items() if not role.is_signal]
    grouped = yields(model, display={"groups": {"all": backgrounds}}, channels="SR")
    assert list(grouped.channels) == ["SR"] and len(grouped.samples) == 2
    merged, expected = grouped.channels["SR"].postfit.samples["all"], plain.channels["SR"].postfit
    assert merged.errors == pytest.approx(expected.background.errors)


def test_garwood_errors_match_the_published_table():
    counts = np.array([0, 1, 2, 10])
    down, up = garwood_errors(counts)
    assert counts - down == pytest.approx([0, 0.173, 0.708, 6.891], abs=1e-3)
    assert counts + up == pytest.approx([1.841, 3.300, 4.638, 14.267], abs=1e-3)


def test_errors_do_not_depend_on_how_much_of_the_covariance_is_built_at_once(monkeypatch):
    def errors():
        channels = yields(infer.load(random_workspace(1), asimov=True)).channels.values()
        totals = [stage.total for own in channels for stage in (own.prefit, own.postfit)]
        return [error for total in totals for error in (total.error, *total.errors)]

    whole = errors()
    for size in ("_PARAMETERS_AT_ONCE", "_BINS_AT_ONCE"):
        monkeypatch.setattr(f"infer.stats.diagnostics.propagation.{size}", 1)
    assert errors() == pytest.approx(whole, rel=1e-8)
