import json
import shutil

import pytest


@pytest.fixture
def project(tmp_path, workspaces, monkeypatch):
    """Writes a config beside copies of two workspaces, away from the current folder."""
    folder = tmp_path / "analysis"
    folder.mkdir()
    for name in ("counting.yaml", "search.json"):
        shutil.copy(workspaces / name, folder)
    monkeypatch.chdir(tmp_path)

    def write(*tasks, **keys):
        tasks = tasks or [{"command": "fit"}, {"command": "limit", "formats": ["csv"]}]
        config = {"version": 1, "workspaces": ["counting.yaml", "search.*"], "tasks": tasks}
        path = folder / "batch.yaml"
        path.write_text(json.dumps(config | keys))
        return path

    return write


@pytest.fixture
def edit():
    def replace(path, old, new):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return replace
