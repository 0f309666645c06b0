import csv
import io
import json

import pytest

from infer.output.drawing import figures
from infer.stats.fit import fit

NAME = "=$\\bad$_<b>&[red]"


@pytest.fixture
def workspace(workspaces):
    return (workspaces / "counting.yaml").read_text()


def test_the_tables_show_the_poi_first_then_correlations_and_status(cli, workspace):
    lines = [
        " ".join(line.split()) for line in cli("fit", "-", stdin=workspace).stdout.splitlines()
    ]
    # mu = (14 - 11.5) / 8, and its variance is (14 + 2.3^2) / 8^2 + (mu / 10)^2.
    assert lines[3] == "mu 0.3 ± 0.5 0.31 -0.31 +0.58 POI"
    # The sideband's share of that error: -2.3 / 8 / 0.55.
    assert lines[lines.index("Largest correlations") + 3] == "mu sideband[0] -0.52"
    assert lines[-1].startswith("yes newton+minuit")


def test_a_bound_and_a_fixed_parameter_are_marked(cli, workspace):
    outcome = cli("fit", "-", "--fix", "efficiency", stdin=workspace.replace("[14]", "[5]"))
    rows = {line.split()[0]: line for line in outcome.stdout.split("\n\n")[0].splitlines()}
    assert rows["mu"].endswith("POI, at a bound")
    assert rows["efficiency"].endswith("fixed")
    assert "Warning: At a bound" in outcome.stderr


def test_an_awkward_name_stays_text_in_every_format(cli, workspace, tmp_path):
    named = workspace.replace("name: mu", f"name: '{NAME}'").replace("poi: mu", f"poi: '{NAME}'")
    outputs = [f"--output={tmp_path}/fit.{suffix}" for suffix in ("json", "csv", "tex")]
    outcome = cli("fit", "-", *outputs, "--plot", tmp_path / "fit.png", stdin=named)
    assert (outcome.status, NAME in outcome.stdout) == (0, True)
    saved = json.loads((tmp_path / "fit.json").read_text())["parameters"][NAME]
    row = next(csv.DictReader(io.StringIO((tmp_path / "fit.csv").read_text())))
    assert (row["Parameter"], float(row["Value"])) == ("'" + NAME, saved["value"])
    assert r"=\$\textbackslash{}bad\$\_" in (tmp_path / "fit.tex").read_text()


def test_a_table_that_is_not_there_is_an_error_that_loses_no_result(cli, workspace, tmp_path):
    outputs = [f"--output={tmp_path}/fit.{suffix}" for suffix in ("json", "csv")]
    outcome = cli("fit", "-", "--table", "yields", *outputs, stdin=workspace)
    assert (outcome.status, "'Status'" in outcome.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["fit.json"]


def test_the_plot_puts_the_poi_at_its_value(workspaces):
    (figure,) = figures(fit(workspaces / "counting.yaml")).values()
    poi, others = figure.axes
    assert poi.lines[0].get_xdata() == pytest.approx([2.5 / 8], abs=1e-4)
    assert [tick.get_text() for tick in others.get_yticklabels()] == ["efficiency"]
