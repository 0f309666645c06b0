import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import infer
from infer.model import compile as compiler
from tests.random_workspaces import Oracle, random_workspace
from tests.small_workspaces import one_bin

seeds = st.integers(0, 10**6)


def data_of(model):
    return np.concatenate([model.observed, model.likelihood.aux])


def random_point(model, seed):
    """Often beyond +-1, where the interpolations change form."""
    table = model.parameters
    spread = np.nan_to_num(table.width, nan=0.3).clip(max=1) * np.where(table.init == 1, 0.5, 1)
    noise = np.random.default_rng(seed).normal(size=len(table))
    return (table.init + spread * noise).clip(np.where(table.init == 1, 0.05, -3), 3)


def assert_exact_derivatives(model, x):
    likelihood, data = model.likelihood, data_of(model)
    steps = 1e-6 * np.eye(len(x))
    above, below = (likelihood.deviance_and_gradient(x + s, data) for s in (steps, -steps))
    gradient = likelihood.deviance_and_gradient(x, data)[1]
    hessian = likelihood.hessian(x, data)
    dense = hessian.dense()[0]
    assert gradient == pytest.approx((above[0] - below[0]) / 2e-6, rel=1e-5, abs=1e-4)
    assert dense == pytest.approx((above[1] - below[1]) / 2e-6, rel=1e-5, abs=1e-4)
    assert hessian.diagonal()[0] == pytest.approx(dense.diagonal())


@given(seeds)
def test_the_likelihood_and_the_parameters_are_pyhfs(seed):
    document = random_workspace(seed, size=0.15)
    model = infer.load(document)
    oracle, table = Oracle(document, model), model.parameters
    config = oracle.pdf.config
    assert sorted(config.par_names) == sorted(table.names)
    assert table.init[oracle.order].tolist() == config.suggested_init()
    assert table.fixed[oracle.order].tolist() == config.suggested_fixed()
    assert table.lower[oracle.order].tolist() == [low for low, _ in config.suggested_bounds()]
    x, data = random_point(model, seed), data_of(model)
    ours = model.likelihood.deviance(x, data) + model.likelihood.constant(data)
    assert ours == pytest.approx(oracle.twice_nll(x), rel=1e-10)


@given(seeds, st.booleans())
def test_derivatives_match_finite_differences(seed, without_signal):
    model = infer.load(random_workspace(seed, size=0.15))
    x = random_point(model, seed)
    if without_signal:
        x[model.poi] = 0.0
        x[[name == "free[0]" for name in model.parameters.names]] = 0.0
    assert_exact_derivatives(model, x)


@given(seeds)
def test_the_split_into_blocks_changes_nothing(seed):
    document = random_workspace(seed, size=0.15, most_channels=4)
    whole = infer.load(document)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiler._Group, "cost", property(lambda group: len(group.segments) ** 2))
        split = infer.load(document)
    assert len(split.likelihood.blocks) >= len(document["channels"])
    x, data = random_point(whole, seed), data_of(whole)
    for ours, theirs in zip(
        split.likelihood.deviance_and_gradient(x, data),
        whole.likelihood.deviance_and_gradient(x, data),
        strict=True,
    ):
        assert ours == pytest.approx(theirs, abs=1e-8)
    assert split.likelihood.hessian(x, data).dense() == pytest.approx(
        whole.likelihood.hessian(x, data).dense(), abs=1e-7
    )


def test_a_long_channel_is_cut_without_changing_its_likelihood(monkeypatch):
    document = random_workspace(3, size=0.1, most_channels=1, most_bins=150)
    monkeypatch.setattr(compiler, "_LARGEST_SEGMENT", 1)
    model = infer.load(document)
    assert sum(len(block.segments) for block in model.likelihood.blocks) > 1
    x, data = random_point(model, 0), data_of(model)
    ours = model.likelihood.deviance(x, data) + model.likelihood.constant(data)
    assert ours == pytest.approx(Oracle(document, model).twice_nll(x), rel=1e-10)


@given(seeds)
def test_a_batch_is_its_points_one_by_one(seed):
    model = infer.load(random_workspace(seed, size=0.15))
    likelihood = pickle.loads(pickle.dumps(model)).likelihood
    points = np.array([random_point(model, seed + i) for i in range(3)])
    toys = likelihood.sample(np.random.default_rng(seed), model.parameters.init, 3)
    values, gradients = likelihood.deviance_and_gradient(points, toys)
    hessians = likelihood.hessian(points, toys).dense()
    for i, (x, data) in enumerate(zip(points, toys, strict=True)):
        value, gradient = likelihood.deviance_and_gradient(x, data)
        assert values[i] == pytest.approx(value)
        assert gradients[i] == pytest.approx(gradient, abs=1e-8)
        assert hessians[i] == pytest.approx(likelihood.hessian(x, data).dense()[0], abs=1e-7)


@given(seeds)
def test_sample_yields_and_their_derivatives(seed):
    model = infer.load(random_workspace(seed, size=0.15))
    x = random_point(model, seed)
    direction = np.random.default_rng(seed).normal(size=len(x))
    above, here, below = (model.sample_yields(x + h * direction) for h in (1e-6, 0, -1e-6))
    totals = np.concatenate([yields.sum(axis=0) for yields in here.values()])
    assert totals == pytest.approx(model.likelihood.yields(x))
    for part in model.yield_derivatives(x):
        ours = part.by_shared @ direction[part.shared]
        ours += (part.by_local * direction[part.local][:, None]).sum(axis=2)
        name = part.channel.name
        numeric = (above[name] - below[name]).T[part.bins] / 2e-6
        assert ours == pytest.approx(numeric, rel=1e-5, abs=1e-5)


def test_toys_have_the_means_and_variances_of_the_model():
    model = infer.load(random_workspace(5))
    likelihood, table = model.likelihood, model.parameters
    toys = likelihood.sample(np.random.default_rng(0), table.init, 40_000)
    mean = likelihood.expected_data(table.init)
    variance = np.append(mean[: likelihood.n_poisson], table.sigma[table.gaussian] ** 2)
    assert np.abs((toys.mean(axis=0) - mean) / np.sqrt(variance / len(toys))).max() < 4
    assert toys.var(axis=0) == pytest.approx(variance, rel=0.04)


def test_a_huge_auxiliary_count_keeps_its_precision():
    model = infer.load(one_bin(5, 100, 100, error=100 / math.sqrt(1.9e11)))
    gamma = 1 + 1 / math.sqrt(1.9e11)
    assert model.likelihood.deviance(np.array([0, gamma]), data_of(model)) == pytest.approx(
        1, abs=1e-5
    )


def test_impossible_yields_have_no_likelihood():
    for observed in (0, 3):
        model = infer.load(one_bin(2, 1, observed))
        assert model.likelihood.deviance(np.array([-0.6]), data_of(model)) == math.inf
    model = infer.load(one_bin(2, 0, 3))
    assert model.likelihood.deviance(np.array([0.0]), data_of(model)) == math.inf


def test_a_normsys_end_of_zero_is_the_limit_of_small_ones():
    points = np.array([[0, 0], [-0.5, 0], [-1, 0], [-2, 0], [0.7, 0], [2, 0]], dtype=float)
    yields = []
    for lo in (0, 1e-9):
        document = one_bin(1, 10, 10)
        rate = {"name": "alpha", "type": "normsys", "data": {"hi": 1.8, "lo": lo}}
        document["channels"][0]["samples"][1]["modifiers"] = [rate]
        yields.append(infer.load(document).likelihood.yields(points)[:, 0])
    assert yields[0] == pytest.approx(yields[1], abs=1e-5)
    assert yields[0][[0, 2, 3, 5]] == pytest.approx([10, 0, 0, 32.4], abs=1e-9)


@pytest.mark.parametrize("name", ["sbottom-a", "fourtop"])
def test_published_likelihoods_are_pyhfs(shared, name):
    path = shared / "workspaces" / f"{name}.json"
    model = infer.load(path)
    result = infer.fit(model)
    x = [result.parameters[name].value for name in model.parameters.names]
    oracle = Oracle(json.loads(path.read_text()), model)
    assert result.twice_nll == pytest.approx(oracle.twice_nll(x), abs=1e-6)


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_one_parameter_at_a_time(seed):
    likelihood = infer.load(random_workspace(seed)).likelihood
    x, rng = likelihood.parameters.init, np.random.default_rng(seed)
    shared = np.flatnonzero(~likelihood.parameters.per_bin)
    values = x[shared] + rng.normal(size=len(shared))
    points = np.where(np.equal.outer(shared, np.arange(len(x))), values[:, None], x)
    assert likelihood.shifted_yields(x, shared, values) == pytest.approx(likelihood.yields(points))

    steps, weights = 1e-6 * np.eye(len(x)), rng.random(likelihood.n_bins)
    slopes = (likelihood.yields(x + steps) - likelihood.yields(x - steps)) / 2e-6
    assert likelihood.sensitivity(x, weights) == pytest.approx(
        slopes**2 @ weights, rel=1e-5, abs=1e-6
    )
