import json

import pytest

import infer
from tests.stats.bayes.examples import on_off


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "on-off.json"
    path.write_text(json.dumps(on_off(5.0, 4.0, 1.0, 11)))
    return path


@pytest.mark.parametrize(
    ("command", "key", "in_table", "in_plot"),
    [
        ("limit --bayes", "observed", "Bayesian upper limit at 95%", "95% upper limit 2.8"),
        ("interval --method bayes", "upper", "Mode, shortest", "Shortest 68.27% interval"),
        ("posterior", "mean", "log-flat from 0.01 to 100", "Posterior, prior flat from 0"),
    ],
)
def test_tables_json_and_plots(cli, path, tmp_path, command, key, in_table, in_plot):
    saved, plot = tmp_path / "result.json", tmp_path / "plot.svg"
    outcome = cli(*command.split(), path, "--seed", 4, "-o", saved, "--plot", plot)
    assert in_table in outcome.stdout
    assert in_plot in plot.read_text()
    result = infer.read_result(saved)
    assert getattr(result, key) > 1
    assert (result.method, result.provenance.seed) == ("bayes", 4)
    assert cli("plot", saved, saved, "--label", "a", "--label", "b", "--plot", plot).status == 0


def test_compare(cli, path):
    assert "ln Bayes factor" in cli("compare", path).stdout
    held = cli("compare", path, path, "--other-fix", "mu=1", "--no-bayes-factor", "--json").json
    assert held["nested"] == {"mu": 1}


def test_blind_results_do_not_depend_on_the_data(cli, path):
    first = cli("limit", "--bayes", "--asimov", path, "--json").json
    path.write_text(json.dumps(on_off(5.0, 4.0, 1.0, 99)))
    second = cli("limit", "--bayes", "--asimov", path, "--json").json
    assert first["observed"] is None
    assert (first["expected"], first["curve"]) == (second["expected"], second["curve"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("limit --prior jeffreys", "Add --bayes"),
        ("interval --precision 0.1", "Add --method bayes"),
        ("limit --bayes --toys 100", "uses no toys"),
        ("limit --bayes --cls", "Choose one"),
        ("posterior --prior log-flat", "--prior-range"),
        ("posterior --prior-range=-inf:3", "finite lower end"),
        ("posterior --prior-range 5:6 --bounds mu=0:2", "no values"),
        ("posterior --precision 0", "precision"),
        ("posterior --fix mu", "fixed"),
        ("compare --other-fix mu", "second workspace"),
    ],
)
def test_bad_options_are_named(cli, path, command, cause):
    outcome = cli(*command.split(), path)
    assert outcome.status == 2
    assert cause in outcome.stderr
