"""Grids that are small enough to know the answers of."""

import json

from tests.small_workspaces import channel, modifier


def background_only(background, observed, modifiers=()):
    workspace = channel(background, background, observed, modifiers)
    del workspace["channels"][0]["samples"][0]
    return workspace


def signal_patch(signal, *modifiers):
    modifiers = [modifier("mu", "normfactor"), *modifiers]
    sample = {"name": "signal", "data": list(map(float, signal)), "modifiers": modifiers}
    return [{"op": "add", "path": "/channels/0/samples/-", "value": sample}]


def write_grid(folder, background, patches):
    """The arguments of `infer grid` for these patches, by name."""
    (folder / "background.json").write_text(json.dumps(background))
    for name, patch in patches.items():
        (folder / f"patch.{name}.json").write_text(json.dumps(patch))
    return folder / "background.json", "--patches", folder / "patch.*.json"


def example(workspaces, name):
    """The arguments for a bundled grid."""
    return workspaces / name / "background.yaml", "--patchset", workspaces / name / "patchset.json"
