import pytest
from hypothesis import given
from hypothesis import strategies as st

from infer.batch.naming import guessed_coordinates, matched_coordinates, point_names
from infer.errors import InputError


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["g/patch.stop_5_1.json", "g/patch.stop_6_1.json.gz"], ["stop_5_1", "stop_6_1"]),
        (["m1.5_patch.yaml", "patch.m2.5"], ["m1.5", "m2.5"]),
        (["g/m100/workspace.json", "g/m200/workspace.json"], ["m100", "m200"]),
        (["g/wz/m1.json", "g/wh/m1.json", "g/wh/m2.json"], ["wz/m1", "wh/m1", "wh/m2"]),
    ],
)
def test_names(paths, names):
    assert point_names(paths) == dict(zip(names, paths, strict=True))


def test_two_files_cannot_be_one_point():
    with pytest.raises(InputError, match="both the point 'm1'"):
        point_names(["m1.json", "m1.yaml"])


@pytest.mark.parametrize(
    ("names", "first"),
    [
        (["sbottom_1000_131_1", "sbottom_900_250_1"], {"x1": 1000, "x2": 131, "x3": 1}),
        (["C1N2_WZ_300p0_20p5", "C1N2_WZ_400_0"], {"x1": 300, "x2": 20.5}),
        (["m500_ctau0p1", "m600_ctau10"], {"m": 500, "ctau": 0.1}),
        (["mass-500-kappa_-1.5", "mass-600-kappa_2"], {"mass": 500, "kappa": -1.5}),
        (["eps_1e-3", "eps_2.5e-2"], {"eps": 0.001}),
        (["nominal", "m100"], {}),
    ],
)
def test_guessed_coordinates(names, first):
    assert guessed_coordinates(names)[names[0]] == first


@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=2), st.sampled_from(".p"))
def test_a_pattern_reads_back_what_was_written(hundredths, mark):
    a, b = (value / 100 for value in hundredths)
    name = f"run2_WZ_{a}_{b}_v3".replace(".", mark)
    found = matched_coordinates("*2_{model}_{a}_{b}_*", {name: name})
    assert found == {name: {"model": "WZ", "a": a, "b": b}}


def test_a_pattern_may_be_the_files_name_and_takes_whole_numbers():
    files = {"s_100_20": "grid/patch.s_100_20.json"}
    for pattern in ("patch.s_{a}_{b}.json", "*{a}_{b}", "grid/*_{a}_{b}.json"):
        assert matched_coordinates(pattern, files) == {"s_100_20": {"a": 100, "b": 20}}


@pytest.mark.parametrize("pattern", ["s_*", "s_{a}_{a}", "t_{a}_{b}", "s_{a}"])
def test_bad_patterns_are_refused(pattern):
    with pytest.raises(InputError, match="--pattern"):
        matched_coordinates(pattern, {"s_100_20": "s_100_20.json"})


def test_a_dash_that_only_some_names_have_is_a_sign():
    values = {"kl-2": -2, "kl-1p5": -1.5, "kl0": 0, "kl5": 5}
    wanted = {name: {"kl": value} for name, value in values.items()}
    assert guessed_coordinates(list(values)) == wanted
    assert matched_coordinates("kl{kl}", {name: name for name in values}) == wanted
    assert matched_coordinates("*{m}", {"stop-100": "stop-100"}) == {"stop-100": {"m": 100}}


@pytest.mark.parametrize(
    "names", [["Zp_800GeV", "Zp_1TeV"], ["ct_1_mm", "ct_2_cm"], ["kl_2", "kl_m1"], ["kl2", "klm1"]]
)
def test_numbers_beside_differing_text_are_not_guessed(names):
    assert guessed_coordinates(names) == {name: {} for name in names}


def test_a_pattern_leaves_a_separating_dash_and_refuses_mixed_units():
    found = matched_coordinates("Zp_M{m}", {name: name for name in ("Zp_M-500", "Zp_M-600")})
    assert [place["m"] for place in found.values()] == [500, 600]
    with pytest.raises(InputError, match="one unit"):
        matched_coordinates("Zp_{m}*", {name: name for name in ("Zp_800GeV", "Zp_1TeV")})
