import json

import numpy as np
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from infer.output.serial import to_json, to_yaml
from infer.workspace.document import File, parse_document

texts = st.text(max_size=8) | st.sampled_from(["no", "1e3", "null", "a: b", "~", "x[0]"])
scalars = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-99, 99) | texts
values = st.recursive(
    scalars | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)


def test_json_is_strict_and_takes_numpy():
    text = to_json({"a": [np.nan, np.inf, np.float64(0.1), np.int64(2)], "b": np.eye(1)})
    assert json.loads(text, parse_constant=pytest.fail) == {"a": [None, None, 0.1, 2], "b": [[1]]}


@given(values)
@example([1e-5, 1e22, {"no": "on"}, "\U0001f600\x85\x7f"])
def test_both_versions_of_yaml_read_what_json_holds(value):
    content = to_yaml({"value": value})
    assert yaml.safe_load(content) == {"value": value}
    assert parse_document(File("x.yaml", content), text_keys=()) == {"value": value}
