import json

import numpy as np
import pytest
from scipy.stats import norm, poisson

from tests.small_grids import background_only, example, signal_patch, write_grid
from tests.small_workspaces import modifier, one_bin


def global_significance(cli, arguments, toys, *options):
    return cli("grid", *arguments, "--global-toys", toys, *options, "--json").json[
        "global_significance"
    ]


def test_upcrossings_agree_with_the_direct_count_on_a_bump_hunt(cli, workspaces):
    found = global_significance(cli, example(workspaces, "bump"), 6000)
    assert found["point"] == "peak_650"
    assert found["p_value"] > 10 * norm.sf(found["z_local"])
    # The formula is a bound, which counts twice the toys that have two such peaks.
    allowed = 3 * np.hypot(found["p_error"], found["p_upcrossings_error"])
    assert -allowed < found["p_upcrossings"] - found["p_value"] < allowed + found["p_value"] ** 2
    assert found["z_upcrossings"] == pytest.approx(found["z"], abs=0.1)


def test_independent_bins_give_the_exact_sums(cli, tmp_path):
    patches = {f"m{i}": signal_patch(20 * row) for i, row in enumerate(np.eye(8))}
    arguments = write_grid(tmp_path, background_only([100] * 8, [125] + [100] * 7), patches)
    found = global_significance(cli, arguments, 20000)
    exact = 1 - poisson.cdf(124, 100) ** 8
    assert found["p_value"] == pytest.approx(exact, abs=3 * found["p_error"])
    assert found["z"] == pytest.approx(norm.isf(found["p_value"]))
    # q0 passes 1 between 110 and 111 events.
    above = poisson.sf(110, 100)
    assert found["upcrossings"] == pytest.approx(7 * above * (1 - above), rel=0.02)


def test_points_share_their_toys_whatever_their_parameters_and_channels(cli, tmp_path):
    """The same signal four times has no look-elsewhere effect."""
    systematics = [
        modifier("scale", "normsys", {"hi": 1.1, "lo": 0.9}),
        modifier("sideband", "shapesys", [8]),
    ]
    background = background_only([100], [135], systematics)
    spare = {"name": "spare", "data": [50], "modifiers": []}
    background["channels"].append({"name": "other", "samples": [spare]})
    background["observations"].append({"name": "other", "data": [50]})
    patches = {
        "m1": signal_patch([20]),
        "m2": signal_patch([5], modifier("acceptance", "normsys", {"hi": 1.2, "lo": 0.8})),
        "m3": [*signal_patch([40]), {"op": "remove", "path": "/channels/1"}],
        "m4": [*signal_patch([9]), {"op": "move", "from": "/channels/1", "path": "/channels/0"}],
    }
    arguments = write_grid(tmp_path, background, patches)
    found = global_significance(cli, arguments, 3000)
    alone = global_significance(cli, arguments, 3000, "--point", "m1")
    assert found["p_value"] == alone["p_value"]
    assert found["p_value"] == pytest.approx(norm.sf(found["z_local"]), abs=3 * found["p_error"])
    assert global_significance(cli, arguments, 3000, "--jobs", 2) == found
    assert global_significance(cli, arguments, 3000, "--seed", 2) != found


def test_an_excess_beyond_every_toy_is_a_bound_that_upcrossings_go_past(cli, tmp_path):
    patches = {f"m{i}": signal_patch(20 * row) for i, row in enumerate(np.eye(3))}
    arguments = write_grid(tmp_path, background_only([100] * 3, [100, 170, 100]), patches)
    found = global_significance(cli, arguments, 1000)
    assert found["is_bound"]
    assert found["p_value"] == pytest.approx(3e-3, rel=0.01)
    assert 5.5 < found["z_upcrossings"] < found["z_local"]


@pytest.mark.parametrize(
    ("other", "cause"), [((5, 50, 61), "observations"), ((5, 70, 60), "backgrounds")]
)
def test_workspaces_of_different_data_keep_their_limits_but_share_no_toys(
    cli, tmp_path, other, cause
):
    (tmp_path / "m1.json").write_text(json.dumps(one_bin(5, 50, 60)))
    (tmp_path / "m2.json").write_text(json.dumps(one_bin(*other)))
    outcome = cli("grid", tmp_path / "*.json", "--global", "--json")
    assert outcome.status == 1
    assert f"'m1' and 'm2' have different {cause} in sr[0]" in outcome.stderr
    assert json.loads(outcome.stdout)["points"]["m2"]["observed"] > 0
