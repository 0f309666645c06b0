import gzip
import json
from typing import Annotated, Literal

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from yaml import safe_load

from infer.workspace.document import File, parse_document, read_document
from infer.workspace.schema import convert_document
from infer.workspace.write import dump
from tests.workspace.examples import example, refusal, write

TEXT = json.dumps(example(), indent=1)


def yaml(text):
    return parse_document(File("w.yaml", text.encode()))


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        gzip.compress(TEXT.encode()),
        TEXT.replace(".0,", ",").encode(),
    ],
    ids=["byte-order mark", "windows", "gzip", "integers"],
)
@pytest.mark.parametrize("name", ["w.json", "w.yaml", "w"])
def test_files_as_people_save_them(tmp_path, name, content):
    assert read_document(write(tmp_path / name, content)) == example()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("w.json", "", "is empty"),
        ("w.yaml", "# only a comment\n", "is empty"),
        ("w.json", '{"a": [1,\n2,]}', "no comma may come"),
        ("w.json", '{"a": [1,\n2', "line 2, column 2: not valid JSON: the file ends too early"),
        ("w.json", '{\n// why\n"a": 1}', "JSON has no comments"),
        ("w.json", '{"a": "\\ud800"}', "stands for no character"),
        ("w.json", '{"a": ' + "1" * 5000 + "}", "thousands of digits"),
        ("w.json", b'{"a":\n"caf\xe9"}', "line 2: this is not UTF-8"),
        ("w.json", '{"channels": [{"name": "A", "x": 1, "x": 2}]}', "channel 'A': the key 'x'"),
        ("w.yaml", "a: 1\nb: 2\na: 3\n", "line 3: the key 'a' is repeated"),
        ("w.yaml", "a:\n\tb: 2\n", "not tabs"),
        ("w.yaml", "a: \x01\n", "not valid YAML"),
        ("w.yaml", "a: 1\n---\nb: 2\n", "a second document"),
        ("w.yaml", "a: !!python/name:print\n", "not plain data"),
        ("w.yaml", "a: &x [*x]\n", "no complete anchor"),
        ("w.yaml", "a: {<<: 3}\n", "takes a mapping"),
        ("w.yaml", "[1]: 2\n", "a key must be plain text"),
        ("w.json.gz", gzip.compress(TEXT.encode())[:60], "damaged gzip"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_broken_files_name_the_place_and_cause(tmp_path, name, content, words):
    message = refusal(read_document, write(tmp_path / name, content))
    assert name in message
    assert words in message


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    write(tmp_path / "search.json", "{}")
    assert "Did you mean 'search.json'?" in refusal(read_document, tmp_path / "serach.json")
    assert "cannot be read" in refusal(read_document, tmp_path)


def test_yaml_numbers_follow_version_1_2():
    assert yaml("a: [1e-3, 3e2, .5, 010, -2, no, True, ~, '7', 1:30]") == {
        "a": [0.001, 300.0, 0.5, 10, -2, "no", True, None, "7", "1:30"]
    }


@pytest.mark.parametrize("name", ["2018", "007", "1e3", "1.10", "true", "NO", "2018-01-01", ".inf"])
def test_yaml_names_stay_as_typed(name):
    assert yaml(f"x: &n {name}\nname: {name}\npoi: *n") | {"x": 0} == {
        "x": 0,
        "name": name,
        "poi": name,
    }


def test_yaml_anchors_and_merges_agree_with_pyyaml():
    text = "a: &a {x: 1, y: [2, 3]}\nb: &b {x: 5, z: 6}\nc: {y: 4, <<: [*a, *b]}\nd: *a\n"
    assert yaml(text) == safe_load(text)


leaves = st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
words = st.sampled_from(["no", "null", "1e3", "0x1", "a: b", "<<", "~", "a\n", "\x85", "1_0"])
documents = st.recursive(
    leaves | words, lambda v: st.lists(v) | st.dictionaries(words, v), max_leaves=12
)


@given(documents)
def test_written_documents_read_back_here_and_as_yaml_1_1(value):
    document = {"a": value}
    for language in ("json", "yaml"):
        assert parse_document(File(f"w.{language}", dump(document, language))) == document
    assert safe_load(dump(document, "yaml")) == document


class Task(msgspec.Struct, forbid_unknown_fields=True):
    command: Literal["fit", "limit"]
    toys: Annotated[int, msgspec.Meta(ge=1)] | None = None
    ranges: dict[str, tuple[float, float]] = {}


def test_a_whole_number_may_be_written_as_a_float():
    assert convert_document([{"command": "fit", "toys": 1e4}], list[Task], "c") == [
        Task("fit", 10000)
    ]


def test_every_misfit_is_reported_at_once():
    tasks = [{"comand": "fit"}, {"command": "limt", "toys": 0, "ranges": {"mu": [1]}}, 3]
    assert refusal(convert_document, {"tasks": tasks}, dict[str, list[Task]], "c").splitlines() == [
        "c has 5 faults:",
        "  - tasks[0]: unknown key 'comand'. Did you mean 'command'?",
        "  - tasks[1], command: 'limt' is not known. Did you mean 'limit'?",
        "  - tasks[1], toys: must be at least 1, not 0.",
        "  - tasks[1], ranges, mu: expected 2 values, found 1.",
        "  - tasks[2]: expected a mapping, found 3.",
    ]
