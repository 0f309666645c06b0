"""Conversions keep the likelihood or are refused, and formats can be combined."""

import json
import subprocess
import sys

import numpy as np
import pyhf
import pyhf.readxml
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workspace.formats.helpers import deviance, free_names, model_of

CARD = """\
bin cms
observation 9
bin cms cms
process sig bkg
process 0 1
rate 3 5
theory lnN 1.1 0.9/1.2
all group = theory
"""


def modifier(name, kind, data=None):
    return {"name": name, "type": kind, "data": data}


def random_workspace(rng):
    def sample(channel, name):
        def near(spread):
            return (nominal + rng.normal(0, spread, 3)).tolist()

        nominal = rng.uniform(-0.5, 6, 3) * (rng.random(3) < 0.8)
        errors = (rng.uniform(0.05, 0.3, 3) * (rng.random(3) < 0.8)).tolist()
        candidates = [
            modifier("lumi", "lumi"),
            modifier("jes", "normsys", {"hi": 1.2, "lo": 0.9}),
            modifier("jes", "histosys", {"hi_data": near(1), "lo_data": near(1)}),
            modifier(f"staterror_{channel}", "staterror", errors),
            modifier(f"shape_{channel}_{name}", "shapesys", errors),
            modifier("free", "shapefactor"),
        ]
        return {
            "name": name,
            "data": nominal.tolist(),
            "modifiers": [m for m in candidates if rng.random() < 0.6],
        }

    flat = {"name": "flat", "data": [40, 50, 60], "modifiers": [modifier("mu", "normfactor")]}
    channels = [{"name": c, "samples": [sample(c, "a"), sample(c, "b"), flat]} for c in ("Z", "A")]
    lumi = {"auxdata": [1.1], "sigmas": [0.02], "inits": [1.05], "bounds": [[0.5, 1.5]]}
    parameters = [{"name": "lumi", **lumi, "fixed": bool(rng.random() < 0.3)}]
    return {
        "channels": channels,
        "observations": [{"name": c["name"], "data": [45, 50, 70]} for c in channels],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": parameters}}],
        "version": "1.0.0",
    }


def assert_same_likelihood(first, second, rng):
    assert free_names(first) == free_names(second)
    differences = []
    for _ in range(4):
        values = {
            name: rng.normal(0, 1.5) if start == 0 else rng.uniform(0.9, 1.1)
            for name, start in zip(first.parameters.names, first.parameters.init, strict=True)
            if name in free_names(first)
        }
        differences.append(deviance(first, values) - deviance(second, values))
    assert differences == pytest.approx([0] * 4, abs=1e-7)


@pytest.mark.parametrize("suffix", [".xml", ".hs3.json"])
@settings(max_examples=20)
@given(seed=st.integers(0, 10_000))
def test_a_round_trip_keeps_the_likelihood(cli, tmp_path, suffix, seed):
    rng = np.random.default_rng(seed)
    workspace, path = random_workspace(rng), tmp_path / f"{seed}{suffix}"
    outcome = cli("convert", "-", "-o", path, stdin=json.dumps(workspace))
    assert outcome.status == 0, outcome.stderr
    converted = model_of(path)
    assert [s.name for s in converted.channels[0].samples] == ["a", "b", "flat"]
    assert_same_likelihood(model_of(workspace), converted, rng)


@pytest.mark.parametrize("suffix", [".xml", ".hs3.json"])
def test_a_published_workspace_comes_back_as_plain_pyhf(cli, shared, tmp_path, suffix):
    source = shared / "workspaces/sbottom-a.json"
    assert cli("convert", source, "-o", tmp_path / f"there{suffix}").status == 0
    back = cli("convert", tmp_path / f"there{suffix}", "--to", "pyhf").json
    assert back["version"] == "1.0.0"
    assert_same_likelihood(model_of(source), model_of(back), np.random.default_rng(0))


def test_pyhf_reads_our_xml(cli, workspaces, tmp_path):
    source = workspaces / "search.json"
    assert cli("convert", source, "-o", tmp_path / "search.xml").status == 0
    try:
        theirs = pyhf.readxml.parse(tmp_path / "search.xml", tmp_path)
    finally:
        for file, _ in pyhf.readxml.__FILECACHE__.values():
            file.close()
        pyhf.readxml.clear_filecache()
    assert_same_likelihood(model_of(source), model_of(theirs), np.random.default_rng(0))


def with_setting(setting, kind="normsys", data=None):
    data = {"hi": 1.1, "lo": 0.9} if kind == "normsys" else data
    modifiers = [modifier("mu", "normfactor"), modifier(setting["name"], kind, data)]
    return {
        "channels": [
            {"name": "c", "samples": [{"name": "s", "data": [5], "modifiers": modifiers}]}
        ],
        "observations": [{"name": "c", "data": [6]}],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": [setting]}}],
        "version": "infer-1",
    }


WIDE = {"name": "n", "constraint": "gaussian", "auxdata": [0.5], "sigmas": [2]}


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (CARD, "pyhf", "lnN interpolation ('theory' on sample 'sig'"),
        (CARD, "xml", "lnN interpolation"),
        (CARD, "hs3", "lnN interpolation"),
        (with_setting(WIDE), "xml", "0.5 ± 2"),
        (with_setting(WIDE), "pyhf", "constraint 'gaussian'"),
        (with_setting({"name": "n", "constraint": "none"}), "hs3", "constraint 'none'"),
        (with_setting({"name": "n", "auxdata": [1.1]}, "staterror", [1]), "xml", "shifted"),
        (with_setting({"name": "n", "fixed": False}, "shapesys", [0]), "hs3", "freed bins"),
    ],
)
def test_a_conversion_that_changes_the_likelihood_is_refused(
    cli, tmp_path, source, target, message
):
    text = source if isinstance(source, str) else json.dumps(source)
    outcome = cli("convert", "-", "--to", target, "-o", tmp_path / "out", stdin=text)
    assert outcome.status == 2
    assert message in " ".join(outcome.stderr.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("workspace", "suffix"),
    [
        (with_setting(WIDE), ".hs3"),
        (with_setting(WIDE | {"inits": [1]}, "normfactor"), ".hs3"),
        (with_setting(WIDE | {"sigmas": [100]}), ".xml"),
        (with_setting({"name": "n", "sigmas": [0.3]}, "staterror", [1]), ".xml"),
    ],
)
def test_other_constraints_survive(cli, tmp_path, workspace, suffix):
    path = tmp_path / f"out{suffix}"
    assert cli("convert", "-", "-o", path, stdin=json.dumps(workspace)).status == 0
    assert_same_likelihood(model_of(workspace), model_of(path), np.random.default_rng(0))


@pytest.mark.parametrize(("suffix", "new"), [(".xml", 'n<a&b>_"c"'), (".hs3", "n_a_b___c_")])
def test_awkward_names_stay_text(cli, tmp_path, suffix, new):
    workspace = with_setting({"name": '<a&b> "c"', "fixed": True}, "normfactor")
    path = tmp_path / f"out{suffix}"
    assert "Renamed" in cli("convert", "-", "-o", path, stdin=json.dumps(workspace)).stderr
    model = model_of(path)
    assert (set(model.parameters.names), free_names(model)) == (
        {"mu", new},
        {"mu"},
    )


def test_an_atlas_and_a_cms_model_are_fitted_together(cli, workspaces, tmp_path):
    atlas, cms, both = tmp_path / "atlas.xml", tmp_path / "cms.json", tmp_path / "both.json"
    assert cli("convert", workspaces / "search.json", "-o", atlas).status == 0
    renamed = cli("workspace", "rename", "-", "--modifier", "r", "mu", "-o", cms, stdin=CARD)
    assert renamed.status == 0, renamed.stderr
    joined = cli("workspace", "combine", atlas, cms, "--prefer", "first", "-o", both)
    assert joined.status == 0, joined.stderr
    parts = deviance(model_of(atlas), {"mu": 2}) + deviance(model_of(cms), {"mu": 2, "theory": 0.3})
    model = model_of(both)
    assert deviance(model, {"mu": 2, "theory": 0.3}) == pytest.approx(parts)
    assert model.analysis.workspace.groups == {"all": ["theory"]}
    assert cli("fit", both, "--json").json["converged"]


def test_pyhf_json_loads_no_reader(workspaces):
    script = f"""
import sys
from infer.workspace.read import read_analysis
read_analysis({str(workspaces / "search.json")!r})
print([name for name in sys.modules if "uproot" in name or name.endswith(("_read", "card"))])
"""
    output = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert output.stdout.strip() == "[]"
