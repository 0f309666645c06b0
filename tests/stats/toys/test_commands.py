"""The choice between toys and formulae, the options, and what is shown."""

import json

import pytest

import infer
from infer.errors import InputError
from infer.stats.limit import limit
from infer.stats.low_counts import effective_background
from tests.small_workspaces import channel, one_bin


@pytest.fixture
def written(tmp_path):
    def write(workspace):
        path = tmp_path / "workspace.json"
        path.write_text(json.dumps(workspace))
        return path

    return write


def test_effective_background():
    model = infer.load(channel([1.0, 3.0, 0.0], [8.0, 2.0, 0.0], [8, 2, 0]))
    assert effective_background(model) == pytest.approx(16 / (1 / 8 + 9 / 2))
    assert effective_background(infer.load(channel([1.0, 1.0], [50.0, 0.0], [50, 0]))) == 0


@pytest.mark.parametrize("command", ["limit", "test", "significance"])
@pytest.mark.parametrize(
    ("background", "options", "calculator", "warns"),
    [
        (2.9, [], "toys", True),
        (2.9, ["--asymptotic"], "asymptotic", True),
        (3.0, [], "asymptotic", True),
        (10.0, [], "asymptotic", False),
        (2.9, ["--toys", 100], "toys", False),
    ],
)
def test_switch_to_toys(cli, written, command, background, options, calculator, warns):
    found = cli(command, written(one_bin(7.0, background, 4)), *options, "--json").json
    assert found["calculator"] == calculator
    assert any("effective background" in warning for warning in found["warnings"]) == warns
    assert found["provenance"]["seed"] == (1 if calculator == "toys" else None)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("limit --toys 100 --asymptotic", "--asymptotic uses no toys"),
        ("significance --hybrid --asymptotic", "Leave out --hybrid"),
        ("test --toys 100 --method wald", "wald uses no toys"),
        ("test --toys 100 --at efficiency=0", "--at uses no toys"),
        ("interval --toys 100 --method profile", "profile uses no toys"),
        ("limit --toys 19", "--toys 20 at the very least"),
        ("interval --toys 100 --cl 0.99", "--toys 400 at the very least"),
        ("interval --cl 0.9999994", "--asymptotic needs none"),
        ("test --toys 100 --mu -1", "not at -1"),
    ],
)
def test_refusals(cli, workspaces, line, words):
    outcome = cli(*line.split(), workspaces / "counting.yaml")
    assert outcome.status == 2
    assert words in outcome.stderr


@pytest.mark.parametrize("options", [{"toys": 0}, {"toys": 2.5}, {"toys": True}, {"seed": -1}])
def test_python_checks_its_options(options):
    with pytest.raises(InputError, match="whole number"):
        limit(one_bin(1.0, 1.0, 1), **options)


def test_tables_show_errors_and_bounds(cli, written):
    path = written(one_bin(6.0, 0.5, 14))
    shown = cli("significance", path, "--toys", 1000).stdout
    assert "> 2.75" in shown
    assert "< 0.00299" in shown
    assert "1,000 frequentist toys" in shown
    assert "±" in cli("interval", path, "--toys", 200).stdout


@pytest.mark.parametrize(
    ("command", "figures"),
    [
        ("test", ["distributions", "tails"]),
        ("significance", ["distributions", "tails", "significance"]),
        ("limit", ["limit"]),
        ("interval", ["belt"]),
    ],
)
def test_saved_results_are_drawn(cli, workspaces, tmp_path, command, figures):
    path = tmp_path / "result.json"
    assert cli(command, workspaces / "counting.yaml", "--toys", 200, "-o", path).status == 0
    assert list(infer.figures(infer.read_result(path))) == figures
