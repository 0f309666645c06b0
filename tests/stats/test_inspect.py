import pyhf
import pytest

from infer.output.drawing import figures
from infer.output.style import PlotStyle
from infer.stats.inspect import inspect
from infer.workspace.edit import prune, rename
from tests.workspace.examples import example, write


def test_parameters_are_pyhfs():
    config = pyhf.Workspace(example()).model().config
    ours = inspect(example()).parameters
    assert set(ours) == set(config.par_names)
    for name, init, bounds in zip(
        config.par_names, config.suggested_init(), config.suggested_bounds(), strict=True
    ):
        assert (ours[name].init, ours[name].bounds) == (init, tuple(bounds))
    assert ours["jet_scale"].types == ["histosys", "normsys"]
    assert (ours["fake_rate[1]"].constraint, ours["fake_rate[1]"].width) == (
        "poisson",
        pytest.approx(1 / 6),
    )


def test_yields_against_data(cli, tmp_path):
    path = write(tmp_path / "w.json", example())
    region = cli("inspect", path, "--json").json["channels"]["SR"]
    assert [region[key] for key in ("observed", "background", "signal")] == [
        [49, 27],
        [46, 23],
        [5, 9],
    ]
    assert ["SR", "2", "3", "76", "69.00", "14.00", "0.203"] in map(
        str.split, cli("inspect", path).stdout.splitlines()
    )
    assert (
        cli("inspect", path, "--blind", "SR", "--json").json["channels"]["SR"]["observed"] is None
    )


def test_a_background_without_observations_can_be_shown(cli, tmp_path):
    document = prune(example(), samples=["signal"]).to_dict()
    del document["observations"]
    outcome = cli("inspect", write(tmp_path / "w.json", document))
    assert outcome.status == 0
    assert "There is no POI" in outcome.stdout


def test_the_picture_marks_each_modifier_on_its_samples():
    result = inspect(rename(example(), samples={"fakes": r"$\bad$"}))
    [figure] = figures(result, PlotStyle()).values()
    figure.draw_without_rendering()
    axes = figure.axes[0]
    names = [label.get_text() for label in axes.get_yticklabels()]
    marked = dict(zip(names, (axes.collections[0].get_array() >= 0).tolist(), strict=True))
    assert marked["mu"] == [True, False, False, False]
    assert marked["jet_scale"] == [False, True, False, True]
