"""The model's kinds beyond pyhf's: against their definitions, and against finite differences."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from infer.errors import InputError
from infer.model import compile as compile_module
from infer.model.model import compile_model
from infer.model.morphing import CORNER
from infer.workspace.read import read_analysis

MORPHINGS = [
    None,
    {"floor": 0.0},
    {"floor": 0.5, "normalized": True},
    {"normalized": True},
    {"logarithmic": True},
    {"logarithmic": True, "floor": 1.0, "normalized": True},
]


def h(x):
    return math.copysign(1, x) if abs(x) >= 1 else (3 * x**5 - 10 * x**3 + 15 * x) / 8


def modifier(name, kind, data=None):
    return {"name": name, "type": kind, "data": data}


def document(channels, parameters=()):
    return {
        "channels": channels,
        "observations": [
            {"name": c["name"], "data": [9.0 + i for i in range(len(c["samples"][0]["data"]))]}
            for c in channels
        ],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": list(parameters)}}],
        "version": "infer-1",
    }


def random_workspace(rng):
    def sample(channel, index, n_bins):
        def around(spread):
            return (nominal * rng.uniform(1 - spread, 1 + spread, n_bins)).tolist()

        def errors():
            return (rng.uniform(0.1, 0.4, n_bins) * (rng.random(n_bins) < 0.7)).tolist()

        nominal = rng.uniform(1, 8, n_bins)
        own = f"{channel}{index}"
        rates = {"hi": rng.uniform(0.8, 1.4), "lo": rng.uniform(0.7, 1.2), "interpolation": "lnN"}
        candidates = [
            modifier("k", "normfactor"),
            modifier("k", "normpower", int(rng.integers(-3, 4))),
            modifier("a", "normsys", rates),
            modifier("b", "normsys", rates | {"lo": 1 / rates["hi"]}),
            *(
                modifier(
                    name,
                    "histosys",
                    {"hi_data": around(0.9), "lo_data": around(0.9), "sharpness": sharpness},
                )
                for name, sharpness in zip("ac", rng.choice([1, 1, 2.5], 2).tolist(), strict=True)
            ),
            modifier(f"pooled_{channel}", "binerror", errors()),
            modifier(f"alone_{own}", "binerror", errors()),
            modifier(f"shape_{own}", "shapefactor"),
        ]
        chosen = [m for m in candidates if rng.random() < 0.6]
        result = {"name": own, "data": nominal.tolist(), "modifiers": chosen}
        if index == 0:
            chosen.append(modifier("mu", "normfactor"))
        if morphing := MORPHINGS[rng.integers(len(MORPHINGS))]:
            result["morphing"] = morphing
        return result

    channels = []
    for name in "xyz"[: rng.integers(1, 4)]:
        n_bins = int(rng.integers(1, 5))
        samples = [sample(name, index, n_bins) for index in range(rng.integers(1, 4))]
        samples.append({"name": "flat", "data": [30.0] * n_bins, "modifiers": []})
        channels.append({"name": name, "samples": samples})
    return document(channels)


def defined_yields(channel, value):
    """The definitions of docs/formats.md, written out bin by bin."""
    n_bins = len(channel["samples"][0]["data"])
    total, roots = np.zeros(n_bins), {}
    for sample in channel["samples"]:
        morphing, nominal = sample.get("morphing", {}), np.array(sample["data"])
        scale = np.log if morphing.get("logarithmic") else np.asarray
        norm, template, per_bin = 1.0, scale(nominal).copy(), np.ones(n_bins)
        for m in sample["modifiers"]:
            t, data = value.get(m["name"]), m["data"]
            if m["type"] == "normfactor":
                norm *= t
            elif m["type"] == "normpower":
                norm *= t**data
            elif m["type"] == "normsys":
                up, down = math.log(data["hi"]), math.log(data["lo"])
                norm *= math.exp(t * ((up - down) + h(2 * t) * (up + down)) / 2)
            elif m["type"] == "histosys":
                up, down = (scale(data[end]) - scale(nominal) for end in ("hi_data", "lo_data"))
                template += t / 2 * ((up - down) + h(data["sharpness"] * t) * (up + down))
            elif m["type"] == "shapefactor":
                per_bin *= [value[f"{m['name']}[{i}]"] for i in range(n_bins)]
        template = np.exp(template) if morphing.get("logarithmic") else template
        template = np.maximum(template, morphing.get("floor", -np.inf))
        if morphing.get("normalized"):
            template *= nominal.sum() / template.sum()
        total += norm * per_bin * template
        for m in sample["modifiers"]:
            if m["type"] == "binerror":
                roots.setdefault(m["name"], []).append(norm * np.array(m["data"]))
    for name, parts in roots.items():
        pulls = [value.get(f"{name}[{i}]", 0.0) for i in range(n_bins)]
        total += pulls * np.linalg.norm(parts, axis=0)
    return total


def random_point(model, rng):
    table = model.parameters
    free = rng.uniform(0.5, 1.5, len(table))
    return np.where(table.constrained, rng.normal(0, 0.8, len(table)).clip(-1.6, 1.6), free)


def check_derivatives(model, x, step=1e-6):
    likelihood = model.likelihood
    data = np.concatenate([model.observed, likelihood.aux])
    shifts = step * np.eye(len(x))
    (above, rising), (below, falling) = (
        likelihood.deviance_and_gradient(x + sign * shifts, data) for sign in (1, -1)
    )
    _, gradient = likelihood.deviance_and_gradient(x, data)
    assert gradient == pytest.approx((above - below) / (2 * step), rel=1e-5, abs=1e-5)
    hessians = likelihood.hessian(np.array([x + 0.01, x]), data).dense()
    assert hessians[1] == pytest.approx((rising - falling) / (2 * step), rel=1e-5, abs=1e-5)


@given(st.integers(0, 10_000))
def test_yields_follow_the_definitions(seed):
    rng = np.random.default_rng(seed)
    workspace = random_workspace(rng)
    model = compile_model(read_analysis(workspace))
    x = random_point(model, rng)
    value = dict(zip(model.parameters.names, x, strict=True))
    expected = np.concatenate([defined_yields(c, value) for c in workspace["channels"]])
    assert model.likelihood.yields(x) == pytest.approx(expected, rel=1e-11)


@given(st.integers(0, 10_000))
def test_derivatives_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    model = compile_model(read_analysis(random_workspace(rng)))
    check_derivatives(model, random_point(model, rng))


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_derivatives_of_each_sample_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    model = compile_model(read_analysis(random_workspace(rng)))
    x, direction = random_point(model, rng), rng.normal(size=len(model.parameters))
    above, below = (model.sample_yields(x + step * direction) for step in (1e-6, -1e-6))
    for part in model.yield_derivatives(x):
        slope = part.by_shared @ direction[part.shared]
        slope += np.einsum("bsl,bl->bs", part.by_local, direction[part.local])
        name = part.channel.name
        expected = (above[name] - below[name])[:, part.bins].T / 2e-6
        assert slope == pytest.approx(expected, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_derivatives_hold_with_the_signal_switched_off(seed):
    rng = np.random.default_rng(seed)
    workspace = random_workspace(rng)
    for channel in workspace["channels"]:
        flat = channel["samples"][-1]
        errors = [0.5] * len(flat["data"])
        flat["modifiers"] = [modifier(f"pooled_{channel['name']}", "binerror", errors)]
    model = compile_model(read_analysis(workspace))
    x = random_point(model, rng)
    x[model.poi] = 0.0
    check_derivatives(model, x)


def one_channel(modifiers, parameters=(), **sample):
    signal = {"name": "s", "data": [2.0, 3.0], "modifiers": [modifier("mu", "normfactor")]}
    background = {"name": "b", "data": [1.0, 8.0], "modifiers": modifiers, **sample}
    return document([{"name": "c", "samples": [signal, background]}], parameters)


def test_a_floors_corner_is_smooth_and_narrow():
    shape = modifier("a", "histosys", {"hi_data": [1.5, 7.5], "lo_data": [0.5, 8.5]})
    model = compile_model(read_analysis(one_channel([shape], morphing={"floor": 0.0})))
    pulls = -2 + CORNER * np.linspace(-1, 2, 31)
    yields = model.sample_yields(np.column_stack([pulls, np.ones(31)]))["c"][:, 1, 0]
    exact = np.maximum(1 + pulls / 2, 0)
    assert np.abs(yields - exact).max() < 0.2 * CORNER / 2
    assert yields[[0, 10, 20, 30]] == pytest.approx(exact[[0, 10, 20, 30]], abs=1e-12)
    check_derivatives(model, np.array([-2 + 0.3 * CORNER, 1.0]), step=1e-7)


def test_lnn_and_code4_share_a_parameter():
    workspace = one_channel([modifier("a", "normsys", {"hi": 1.3, "lo": 0.9})])
    rates = {"hi": 1.1, "lo": 0.7, "interpolation": "lnN"}
    workspace["channels"][0]["samples"][0]["modifiers"].append(modifier("a", "normsys", rates))
    model = compile_model(read_analysis(workspace))
    assert model.likelihood.yields(np.array([-2.0, 1.0]))[0] == pytest.approx(2 * 0.7**2 + 0.9**2)
    for pull in -2.0, -0.3, 0.7:
        check_derivatives(model, np.array([pull, 1.0]))


def test_a_normalized_channel_is_never_cut(monkeypatch):
    monkeypatch.setattr(compile_module, "_LARGEST_SEGMENT", 1)
    data = np.linspace(1, 2, 120)
    shape = {"hi_data": (data**2).tolist(), "lo_data": data.tolist()}
    modifiers = [modifier("mu", "normfactor"), modifier("a", "histosys", shape)]
    sample = {"name": "s", "data": data.tolist(), "modifiers": modifiers}
    channel = {"name": "c", "samples": [sample | {"morphing": {"normalized": True}}]}
    model = compile_model(read_analysis(document([channel])))
    expected = data**2 * data.sum() / (data**2).sum()
    assert model.likelihood.yields(np.ones(2)) == pytest.approx(expected)


def test_a_normalized_template_cannot_meet_a_shared_shapefactor():
    workspace = one_channel([modifier("f", "shapefactor")], morphing={"normalized": True})
    channel = workspace["channels"][0]
    with pytest.raises(InputError, match="normalized template"):
        compile_model(read_analysis(document([channel, channel | {"name": "d"}])))


@pytest.mark.parametrize(
    ("kind", "data", "setting", "penalty"),
    [
        ("staterror", [0.5, 2.0], {"constraint": "poisson"}, 2 * 20 * (0.5 - math.log(1.5))),
        ("shapesys", [0.5, 2.0], {"constraint": "gaussian"}, 20 * 0.5**2),
        ("normsys", {"hi": 1.1, "lo": 0.9}, {"constraint": "none"}, 0.0),
        ("normfactor", None, {"constraint": "gaussian", "auxdata": [1], "sigmas": [0.1]}, 25.0),
        ("normfactor", None, {"constraint": "poisson", "auxdata": [0], "factors": [2]}, 6.0),
    ],
)
def test_a_constraint_can_be_replaced(kind, data, setting, penalty):
    workspace = one_channel([modifier("n", kind, data)], [{"name": "n", **setting}])
    model = compile_model(read_analysis(workspace))
    likelihood, x = model.likelihood, np.full(len(model.parameters), 1.5)
    data = np.concatenate([likelihood.yields(x), likelihood.aux])
    assert likelihood.deviance(x, data) == pytest.approx(penalty, abs=1e-12)
    check_derivatives(model, x)


def test_single_bins_can_be_fixed_and_bounds_left_open():
    parameters = [
        {"name": "f", "fixed_bins": [1]},
        {"name": "k", "bounds": [[-1e30, 1e30]]},
    ]
    workspace = one_channel([modifier("f", "shapefactor"), modifier("k", "normfactor")], parameters)
    table = compile_model(read_analysis(workspace)).parameters
    assert table.listed(np.flatnonzero(table.fixed)) == "f[1]"
    assert (table.lower[table.index("k")], table.upper[table.index("k")]) == (-np.inf, np.inf)


def test_a_bin_without_an_error_has_no_parameter():
    analysis = read_analysis(one_channel([modifier("e", "binerror", [0.0, 0.3])]))
    assert compile_model(analysis).parameters.names == ("mu", "e[1]")


@pytest.mark.parametrize("power", [2, 4])
def test_a_power_of_zero_has_exact_derivatives(power):
    workspace = one_channel([modifier("k", "normpower", power)])
    check_derivatives(compile_model(read_analysis(workspace)), np.array([0.0, 1.0]))
