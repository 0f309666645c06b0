import copy
import csv
import json
import pickle
import subprocess
import sys

import jsonpatch
import msgspec
import numpy as np
import pyhf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from infer.errors import InputError
from infer.workspace.patch import Operation, apply_patch
from infer.workspace.read import Background, read_analysis
from tests.workspace.examples import changed, example, modifier, refusal, write

RAISE_SIGNAL = [{"op": "replace", "path": "/channels/0/samples/0/data/1", "value": 12}]


def plain(workspace):
    return json.loads(msgspec.json.encode(workspace))


def patchset(background, **patches):
    return {
        "metadata": {"digests": {"sha256": pyhf.utils.digest(background)}, "labels": ["mass"]},
        "patches": [
            {"metadata": {"name": name, "values": [100 * number]}, "patch": patch}
            for number, (name, patch) in enumerate(patches.items(), start=1)
        ],
        "version": "1.0.0",
    }


def test_every_kind_of_source_gives_the_same_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "infer init" in refusal(read_analysis)
    path = write(tmp_path / "workspace.json", example())
    with_arrays = changed("observations/0/data", np.array([49, 27]))
    changed("channels/0/samples/0/data/0", np.float64(5), with_arrays)
    typed = read_analysis(path).workspace
    for source in (None, path, str(path), example(), pyhf.Workspace(example()), typed, with_arrays):
        assert plain(read_analysis(source).workspace) == example()
    write(tmp_path / "workspace.yaml", example())
    assert "Name the one" in refusal(read_analysis)


def test_reading_json_imports_no_heavy_library(tmp_path):
    code = (
        "import sys; from infer.workspace.read import read_analysis; read_analysis(sys.argv[1]);"
        "print(*{'yaml', 'numpy', 'pyhf', 'jsonpatch'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, write(tmp_path / "w.json", example())]
    assert subprocess.check_output(command).strip() == b""


def test_a_file_in_the_wrong_role_is_named_for_what_it_is():
    assert "is a patch, not a workspace" in refusal(read_analysis, RAISE_SIGNAL)
    points = patchset(example(), a=RAISE_SIGNAL)
    assert "--patchset" in refusal(read_analysis, example(), patches=[points])


def test_measurement_and_poi_can_be_chosen():
    other = copy.deepcopy(example()["measurements"][0]) | {"name": "other"}
    other["config"]["poi"] = "jet_scale"
    document = changed("measurements/-", other)
    assert read_analysis(document).measurement.name == "search"
    assert read_analysis(document, measurement="other").measurement.config.poi == "jet_scale"
    assert read_analysis(document, poi="shape[2]").measurement.config.poi == "shape[2]"
    assert read_analysis(document, poi="").measurement.config.poi == ""
    assert "Did you mean 'other'" in refusal(read_analysis, document, measurement="othre")
    for poi in ("shape", "shape[3]"):
        assert "shape[0] to shape[2]" in refusal(read_analysis, document, poi=poi)


def test_blinded_observations_are_never_looked_at():
    document = changed("observations/0/data", ["secret", -1, None])
    assert read_analysis(document, blind=True).workspace.observations == []
    assert [o.name for o in read_analysis(document, blind=["S*"]).workspace.observations] == ["CR"]
    assert "Did you mean 'SR'" in refusal(read_analysis, document, blind=["SR1"])
    del document["observations"]
    assert read_analysis(document, blind=True).workspace.observations == []
    assert "--asimov" in refusal(read_analysis, document)


def test_checks_follow_the_patches():
    background = example()
    signal = background["channels"][0]["samples"].pop(0)
    assert "--patch" in refusal(read_analysis, background)
    add = [{"op": "add", "path": "/channels/0/samples/0", "value": signal}]
    assert plain(read_analysis(background, patches=[add]).workspace) == example()
    assert "'signal' is repeated" in refusal(read_analysis, background, patches=[add, add])


def test_a_patch_can_complete_what_does_not_fit_the_schema():
    samples = example()["channels"][1]["samples"]
    fill = jsonpatch.JsonPatch(
        [{"op": "add", "path": "/channels/1/samples/-", "value": samples[0]}]
    )
    analysis = read_analysis(changed("channels/1/samples", []), patches=[fill])
    assert plain(analysis.workspace) == example()


def test_a_removed_channel_leaves_no_observation_or_warning():
    document = changed("measurements/0/config/parameters/-", {"name": "shape", "fixed": True})
    analysis = read_analysis(document, patches=[[{"op": "remove", "path": "/channels/1"}]])
    assert [o.name for o in analysis.workspace.observations] == ["SR"]
    assert analysis.warnings == []


@pytest.mark.parametrize(
    ("operation", "words"),
    [
        ({"op": "remove", "path": "/channels/2"}, "'/channels' has 2 items"),
        ({"op": "remove", "path": "/chanels/0"}, "Did you mean 'channels'?"),
        ({"op": "remove", "path": "/channels/SR"}, "a position counted from 0"),
        ({"op": "remove", "path": "/version/0"}, "has no parts"),
        ({"op": "remove", "path": "channels"}, "starts with '/'"),
        ({"op": "remove", "path": ""}, "the whole workspace"),
        ({"op": "add", "path": "/channels/0"}, "no 'value'"),
        ({"op": "copy", "path": "/channels/0"}, "no 'from'"),
        ({"op": "test", "path": "/channels/0/name", "value": "CR"}, "another value"),
        ({"op": "replce", "path": ""}, "Did you mean 'replace'"),
        ({"op": "replace", "path": "", "value": 3}, "expected a mapping"),
    ],
)
def test_a_patch_that_does_not_apply(tmp_path, operation, words):
    message = refusal(read_analysis, example(), patches=[write(tmp_path / "p.json", [operation])])
    assert "p.json" in message
    assert words in message


def pointers(value, prefix=""):
    if isinstance(value, list | dict):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield f"{prefix}/{key}"
            yield from pointers(value[key], f"{prefix}/{key}")


@given(st.data())
def test_patches_agree_with_jsonpatch_and_leave_the_original(data):
    original = read_analysis(example()).workspace
    expected, operations = example(), []
    for _ in range(6):
        places = st.sampled_from(list(pointers(expected)) or ["/a"])
        operation = {
            "op": data.draw(st.sampled_from(["add", "remove", "replace", "move", "copy"])),
            "path": data.draw(places),
            "from": data.draw(places),
            "value": {"data": [1.0, 2.0]},
        }
        if operation["op"] == "move" and operation["path"].startswith(operation["from"] + "/"):
            continue
        try:
            expected = jsonpatch.apply_patch(expected, [copy.deepcopy(operation)])
        except jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError:
            continue
        operations.append(operation)
    typed = msgspec.convert(operations, list[Operation])
    assert plain(apply_patch(original, typed, "p")) == expected
    assert plain(original) == example()
    assert all(operation["value"] == {"data": [1.0, 2.0]} for operation in operations)


def test_points_share_their_background_even_after_pickling():
    background = Background(example(), patchset=patchset(example(), light=[], heavy=RAISE_SIGNAL))
    background.analysis(point="light")
    background = pickle.loads(pickle.dumps(background))
    assert (background.labels, background.points) == (["mass"], {"light": [100], "heavy": [200]})
    light, heavy = (
        background.analysis(point=name).workspace.channels for name in background.points
    )
    assert (light[0].samples[0].data, heavy[0].samples[0].data) == ([5, 9], [5, 12])
    assert light[1] is heavy[1]
    assert light[0].samples[1] is heavy[0].samples[1]
    assert "Did you mean 'heavy'" in refusal(background.analysis, point="haevy")
    assert "--point" in refusal(background.analysis)
    bad = modifier("x", "normsys", {"hi": -1, "lo": 1})
    damage = [{"op": "add", "path": "/channels/1/samples/0/modifiers/-", "value": bad}]
    assert "negative" in refusal(background.analysis, point="light", patches=[damage])


def test_a_patchset_is_held_to_its_background():
    points = patchset(example(), a=RAISE_SIGNAL)
    edited = changed("observations/0/data/0", 50.0)
    assert "another background" in refusal(read_analysis, edited, patchset=points, point="a")
    respelt = changed("observations/0/data/0", 49)
    assert read_analysis(respelt, patchset=points).workspace.channels[0].samples[0].data == [5, 12]
    points["patches"] *= 2
    assert "'a' is repeated" in refusal(read_analysis, example(), patchset=points, point="a")
    assert "--patchset" in refusal(read_analysis, example(), point="a")


def test_every_published_workspace_loads_unchanged(shared):
    for path in (shared / "workspaces").glob("*.json"):
        assert (
            plain(read_analysis(path).workspace)["channels"]
            == json.loads(path.read_text())["channels"]
        )


def test_every_published_point_loads(shared):
    sbottom = Background(shared / "grids/sbottom/BkgOnly.json")
    for path in (shared / "grids/sbottom").glob("patch.*.json"):
        assert sbottom.analysis(patches=[path]).measurement.config.poi == "mu_SIG"
    with pytest.raises(InputError, match="mu_SIG"):
        sbottom.analysis()
    folder = shared / "grids/trilepton"
    trilepton = Background(folder / "BkgOnly.json", patchset=folder / "patchset.json")
    with (folder / "expected.csv").open() as table:
        assert {row[0] for row in list(csv.reader(table))[1:]} <= set(trilepton.points)
    for name in trilepton.points:
        assert trilepton.analysis(point=name).measurement.config.poi
