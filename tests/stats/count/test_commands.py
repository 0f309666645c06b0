import msgspec
import pytest

from infer.output.views.count import RESULT

COMMANDS = {
    "poisson 0 --background 3 --cl 0.9": "1.078",
    "poisson 1e2 --method garwood": "111.0",
    "poisson 0 --background 9 --method upper": "no physical value",
    "poisson 0 --method bayes": "2.996",
    "gaussian -3 --cl 0.9": "0.2635",
    "efficiency 999990 1000000": "0.99998573",
    "onoff 4 5 --tau 5": "1.664",
    "onoff 5000 5 --tau 5": "e-3875",
    "sensitivity --signal 5 --background 1 --background-error 0.5": "2.764",
    "ttest -5.1 0.3 12 -4.7 0.6 9": "Welch",
    "convert --p 1e-400": "1.000e-400",
    "global --z 3 --upcrossings 8": "0.09022",
}


@pytest.mark.parametrize(("command", "shown"), COMMANDS.items())
def test_each_command_has_a_table_and_json_that_reads_back(cli, command, shown):
    outcome = cli("count", *command.split())
    assert outcome.status == 0
    assert shown in outcome.stdout + outcome.stderr
    result = msgspec.convert(cli("count", *command.split(), "--json").json, RESULT)
    assert result.kind == f"count-{command.split()[0]}"


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("poisson 6 --background 3 --cl 0.9", "Interval [0.15"),
        ("gaussian -1", "Interval [0, 0.27"),
        ("efficiency 0 20", "Agresti-Coull"),
    ],
)
def test_plots(cli, tmp_path, command, text):
    assert cli("count", *command.split(), "--plot", tmp_path / "plot.svg").status == 0
    assert text in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("poisson -1", "The count must lie between 0"),
        ("poisson 2.5", "whole number"),
        ("poisson 2 --background -1", "The background"),
        ("poisson 2 --prior flat", "for the method bayes"),
        ("gaussian 1 --sigma 0", "above 0"),
        ("gaussian nan", "finite"),
        ("efficiency 5 3", "cannot pass"),
        ("efficiency 0 0", "The total"),
        ("onoff 3 4 --tau 0", "above 0"),
        ("sensitivity --signal 1 --background 0", "above 0"),
        ("ttest 1 2 3 4", "3 or 6 numbers"),
        ("ttest 1 0 3", "above 0"),
        ("ttest 1 2 1", "size"),
        ("convert", "either"),
        ("convert --p 0", "above 0"),
        ("convert --p nan", "above 0"),
        ("convert --p 1", "no finite"),
        ("global --z -1 --upcrossings 2", "local significance"),
    ],
)
def test_bad_input_is_named(cli, command, cause):
    outcome = cli("count", *command.split())
    assert (outcome.status, outcome.stdout) == (2, "")
    assert cause in outcome.stderr
