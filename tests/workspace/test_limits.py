"""Input past a limit is refused by a process that has little memory and little time."""

import gzip
import subprocess
import sys

import pytest

from infer.workspace import limits
from tests.workspace.examples import changed, example, modifier, write

resource = pytest.importorskip("resource")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (400_000_000, 400_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from infer.cli.main import run
sys.exit(run(sys.argv[1:]))
"""


def long_file(path):
    with path.open("wb") as stream:
        stream.truncate(limits.FILE_BYTES + 1)
    return [path]


def packed_file(path):
    member = gzip.compress(b" " * limits.MEGABYTE)
    return [write(path, member * (limits.FILE_BYTES // limits.MEGABYTE + 1))]


def aliases(path):
    levels = [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 10)}]" for i in range(1, 12)]
    return [write(path, "\n".join(["a0: &a0 [1]", *levels]))]


def nested_aliases(path):
    return [
        write(path, "a0: &a0 1\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(200)))
    ]


def copies(path):
    patch = [{"op": "copy", "from": "/channels", "path": "/channels/-"}] * 60
    return [write(path, example()), "-p", write(path.with_name("p.json"), patch)]


def wide(path, bins, modifiers):
    sample = {"name": "s", "data": [1] * bins, "modifiers": modifiers}
    return [write(path, changed("channels/-", {"name": "wide", "samples": [sample]}))]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (long_file, "limit of 500 MB"),
        (packed_file, "once unpacked"),
        (lambda path: [write(path, "[" + "0," * limits.VALUES + "0]")], "30,000,000 values"),
        (lambda path: [write(path, "[" * 1_000_000)], "100 levels"),
        (lambda path: [write(path, "a: " + "[" * 1_000_000)], "100 levels"),
        (nested_aliases, "100 levels"),
        (aliases, "aliases expand"),
        (copies, "the copies exceed"),
        (lambda path: wide(path, limits.BINS, []), "bins, beyond the limit"),
        (
            lambda path: wide(path, 2000, [modifier(f"f{i}", "shapefactor") for i in range(2000)]),
            "parameters, beyond the limit",
        ),
    ],
)
def test_refusal_under_caps(tmp_path, make, words):
    command = [sys.executable, "-c", CAPPED, "convert", *make(tmp_path / "w")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    (tmp_path / "w").unlink()
    assert done.returncode == 2, done.stderr
    assert words in done.stderr
