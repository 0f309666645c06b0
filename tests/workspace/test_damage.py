"""However a workspace is damaged, each command ends in a result or a refusal."""

import copy
import json
import math
from random import Random

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

import infer
from infer.errors import InferError
from infer.stats.check import check
from infer.stats.diff import diff
from infer.stats.inspect import inspect
from infer.workspace.combine import combine
from infer.workspace.edit import convert, prune, rename
from infer.workspace.simplified import from_table
from infer.workspace.write import dump
from tests.workspace.examples import changed, example, write

NUMBERS = [0, -1, 0.5, 3, 1e-9, 1e9, -1e9, 1e-300, 1e49, 1e300, math.nan, math.inf]
NAMES = ["", "mu", "lumi", "SR", "top", "mc", "mc[0]", "normsys", "shapesys", "staterror", "[/b]$"]
WAYS = ["number"] * 5 + ["name", "other", "drop", "repeat", "graft", "misspell"]
OTHERS = [None, True, [], {}, [[]], [1.0], "1", 10**400]


def with_settings():
    parameters = "measurements/0/config/parameters/-"
    document = changed(parameters, {"name": "mu", "inits": [1.0], "bounds": [[0.0, 9.0]]})
    shapesys = {"name": "fake_rate", "auxdata": [36.0, 30.0], "factors": [36.0, 36.0]}
    return changed(parameters, shapesys | {"fixed": False}, document)


def places(value):
    if isinstance(value, list | dict):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield value, key
            yield from places(value[key])


def damage(random, ways):
    document = with_settings()
    for _ in range(random.randint(1, 3)):
        everywhere = list(places(document))
        way = random.choice(ways)
        kind = {"number": float, "name": str}.get(way, object)
        parent, key = random.choice(
            [p for p in everywhere if isinstance(p[0][p[1]], kind)] or everywhere
        )
        if way in ("number", "name", "other"):
            choices = {"number": NUMBERS, "name": NAMES, "other": OTHERS}[way]
            parent[key] = copy.deepcopy(random.choice(choices))
        elif way == "graft":
            donor, donor_key = random.choice(everywhere)
            parent[key] = copy.deepcopy(donor[donor_key])
        elif way == "repeat" and isinstance(parent, list):
            parent.append(copy.deepcopy(parent[key]))
        elif way == "misspell" and isinstance(parent, dict):
            parent[key[1:]] = parent.pop(key)
        else:
            del parent[key]
    return document


damaged = st.integers(0, 2**32).map(lambda seed: damage(Random(seed), WAYS))
# These pass the checks far more often, and so reach the fit.
odd = st.integers(0, 2**32).map(lambda seed: damage(Random(seed), ["number"]))


def numbers(value):
    for parent, key in places(json.loads(json.dumps(msgspec.to_builtins(value)))):
        if isinstance(parent[key], float):
            yield parent[key]


def ends_well(job):
    try:
        result = job()
    except InferError as error:
        assert 10 < len(str(error)) < 10_000
    else:
        assert not any(map(math.isnan, numbers(result)))


@settings(max_examples=200)
@given(damaged)
def test_looking_and_editing(document):
    for job in (
        lambda: check(document),
        lambda: inspect(document),
        lambda: convert(document),
        lambda: prune(document, channels=["C*"]),
        lambda: rename(document, channels={"S*": "A*"}, modifiers={"m*": "n*"}),
        lambda: combine([document, with_settings()], labels=["a", "b"]),
        lambda: len(diff(document, example()).differences),
    ):
        ends_well(job)


@settings(max_examples=80)
@given(odd | damaged)
def test_fitting(document):
    ends_well(lambda: infer.fit(document))
    ends_well(lambda: infer.limit(document))


@settings(max_examples=300)
@given(st.sampled_from(["w.json", "w.yaml", "t.csv", "m.csv"]), st.randoms(use_true_random=True))
def test_damaged_text(tmp_path, name, random):
    files = {
        "w.json": dump(example(), "json"),
        "w.yaml": dump(example(), "yaml"),
        "t.csv": b"channel,observed,background,uncertainty,signal\nA,5,4.5,1,2\nB,9,8,2,1\n",
        "m.csv": b",A,B\nA,1,0.5\nB,0.5,4\n",
    }
    text = bytearray(files[name])
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(text))
        scrap = random.choices(b"\n\r\t ,;:-&*!|>?%#<\"'[]{}01e.\x00\xff", k=random.randint(0, 3))
        text[start : start + random.randint(0, 3)] = scrap
    paths = {n: write(tmp_path / n, bytes(text) if n == name else files[n]) for n in files}
    if name.endswith(".csv"):
        ends_well(lambda: from_table(paths["t.csv"], covariance=paths["m.csv"]))
    else:
        ends_well(lambda: convert(paths[name]))
