"""Files that users keep must open in every later release. Add samples; never edit one."""

import math

import numpy as np
import pytest
import yaml

import infer
from infer.workspace.display import ChannelLook, SampleLook, read_display
from infer.workspace.edit import convert
from tests.workspace.formats.helpers import deviance, free_names, yields


@pytest.fixture
def stored(root):
    return root / "tests/stored"


def test_a_workspace_of_version_infer_1_keeps_its_meaning(stored):
    path = stored / "workspace-infer-1.yaml"
    assert convert(path).to_dict() == yaml.safe_load(path.read_text())

    model = infer.load(path)
    values = {"mu": 2, "theory": 1, "jes": 1, "mc[0]": 1, "sideband": 2, "fake_rate[0]": 1.5}
    means, counts = np.array([5 + (24 + 3) + 6, 10 + 16 + 2]), np.array([41, 17])
    assert yields(model, **values) == pytest.approx(means)
    constraints = 1 + 1 + (0.5 / 0.25) ** 2 + 2 * (40 - 20 - 20 * math.log(2))
    main = 2 * (means - counts - counts * np.log(means / counts)).sum()
    assert deviance(model, values) == pytest.approx(main + constraints)
    assert free_names(model) == {*values, "mc[1]"}


def test_a_display_file_of_version_1_opens_whole(stored):
    model = infer.load(stored / "workspace-infer-1.yaml")
    found = read_display(stored / "display-1.yaml", model.channels, model.parameters.names)
    look = ChannelLook("Signal region", "$m$", [0, 1, 3], ["low", "high"], True)
    assert found.channels == {"SR": look}
    assert found.shown_as == {"signal": "signal", "top": "Background", "fakes": "Background"}
    assert found.samples["Background"] == SampleLook("All backgrounds", "#3f90da")
    assert found.parameters == {"jes": "Jet energy scale"}
