import io
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from infer.cli.main import run

pytest_plugins = ["tests.dask_cluster"]

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    """The repository's top folder."""
    return ROOT


@pytest.fixture(scope="session")
def workspaces():
    """The folder of bundled workspaces."""
    return ROOT / "workspaces"


@pytest.fixture(scope="session")
def shared():
    """The folder of published workspaces and reference values, which is not in the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "workspaces").is_dir():
        pytest.skip("needs the published workspaces in ../shared")
    return folder


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout, parse_constant=pytest.fail)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command line in this process: `cli("fit", path, "--json").json`."""

    def call(*arguments, stdin=b""):
        content = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call
