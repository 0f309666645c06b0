import math

import pytest
from scipy import optimize

import infer
from tests.closed_forms import deviance, on_off_deviance
from tests.random_workspaces import random_workspace
from tests.small_workspaces import one_bin

SIGNAL, BACKGROUND, ERROR = 10.0, 50.0, 2.5


def on_off_z(factor, shrunk):
    signal, background = factor * SIGNAL, factor * BACKGROUND
    if not shrunk:
        return math.sqrt(deviance(signal + background, background))
    off = (BACKGROUND / ERROR / shrunk) ** 2
    return math.sqrt(on_off_deviance(0, signal + background, off, off / background))


@pytest.mark.parametrize(
    ("options", "shrunk"),
    [
        ({}, lambda k: 1),
        ({"systematics": "sqrt"}, lambda k: k**-0.5),
        ({"systematics": "none"}, lambda k: 0),
        ({"systematics": "none", "mc_stat": "constant"}, lambda k: 1),
        ({"scale": {"side*": 0.5}}, lambda k: 0.5),
    ],
)
def test_on_off(options, shrunk):
    model = infer.load(one_bin(SIGNAL, BACKGROUND, 0, ERROR), asimov=True)
    result = infer.project(model, luminosity=140, to=[70, 1400], **options)
    z = [on_off_z(k, shrunk(k)) for k in (0.5, 10)]
    assert [point.z_expected for point in result.points] == pytest.approx(z)

    def lacking(factor, goal):
        return on_off_z(factor, shrunk(factor)) - goal

    for need in result.needed:
        if lacking(1e4, need.z) < 0:
            assert need.luminosity is None
        else:
            factor = optimize.brentq(lacking, 0.1, 1e4, args=need.z)
            assert need.luminosity == pytest.approx(140 * factor, rel=1e-4)


@pytest.mark.parametrize("options", [{}, {"asimov": True}, {"blind": ["SR"]}])
def test_the_present_luminosity_gives_the_present_results(workspaces, options):
    model = infer.load(workspaces / "search.json", **options)
    (point,) = infer.project(model, to=1).points
    assert point.expected == pytest.approx(infer.limit(model).expected, rel=1e-5)
    assert point.z_expected == pytest.approx(infer.significance(model).z_expected, rel=1e-5)


def times(node, factor):
    """Every list of numbers in a channel is yields or their absolute errors."""
    if isinstance(node, dict):
        return {name: times(value, factor) for name, value in node.items()}
    if isinstance(node, list):
        return [item * factor if isinstance(item, float) else times(item, factor) for item in node]
    return node


@pytest.mark.parametrize("seed", range(4))
def test_against_a_workspace_with_more_events(seed):
    workspace = random_workspace(seed, size=0.1)
    larger = workspace | {"channels": times(workspace["channels"], 7.0)}
    (point,) = infer.project(infer.load(workspace, asimov=True), to=7).points
    limit = infer.limit(infer.load(larger, asimov=True), asymptotic=True)
    assert point.expected == pytest.approx(limit.expected, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "1e9"], "within a factor"),
        (["--inject", "0"], "needs a signal"),
        (["--scale", "mu=0.5"], "no parameter with a constraint"),
        (["--scale", "efficiency=-1"], "0 or more"),
        (["--scale", "efficiency"], "NAME=VALUE"),
    ],
)
def test_bad_options(cli, workspaces, options, message):
    outcome = cli("project", workspaces / "counting.yaml", *options)
    assert outcome.status == 2
    assert message in " ".join(outcome.stderr.split())


def test_saving_drawing_and_overlaying(cli, workspaces, tmp_path):
    saved = [tmp_path / "constant.json", tmp_path / "sqrt.json"]
    command = ["project", workspaces / "counting.yaml"]
    assert "not reached" in cli(*command, "-o", saved[0], "--plot", tmp_path / "one.svg").stdout
    assert "5σ not reached" in (tmp_path / "one.svg").read_text()
    assert cli(*command, "-o", saved[1], "--systematics", "sqrt", "--to", 3).status == 0
    assert cli("plot", *saved, "--plot", tmp_path / "both.svg").status == 0
    assert "sqrt" in (tmp_path / "both.svg").read_text()
