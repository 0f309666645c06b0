import pytest

from infer.errors import InputError
from infer.stats.grid.layout import choose_axes, sliced, why_no_axes


def places(*rows):
    return {f"p{i}": dict(zip("abc", row, strict=False)) for i, row in enumerate(rows)}


SPACE = places((5, 2, 1), (5, 3, 1), (6, 2, 1), (6, 3, 2), (7, 4, 3), (5, 3, 2), (7, 3, 1))


def axis_names(points, *names):
    return [axis.name for axis in choose_axes(points, names, ())]


def test_the_axes_are_the_coordinates_that_tell_points_apart():
    assert axis_names(SPACE) == []
    assert "--slice c=1 for 4 points" in why_no_axes(
        dict(list(SPACE.items())[:5]) | {"p6": SPACE["p6"]}
    )
    assert axis_names(sliced(SPACE, {"c": 1})) == ["a", "b"]
    assert axis_names(sliced(SPACE, {"b - c": 1})) == ["a", "b"]
    assert axis_names(places((2, 1), (4, 2), (6, 3))) == ["a"]


def test_a_slice_takes_text_and_differences_of_decimals():
    points = places((0.3, 0.1, "WZ"), (0.7, 0.5, "WH"), (0.7, 0.4, "WZ"))
    assert list(sliced(points, {"a-b": 0.2})) == ["p0", "p1"]
    assert list(sliced(points, {"c": "WZ", "a": 0.7})) == ["p2"]
    assert "--slice c=WZ" in why_no_axes(points)


@pytest.mark.parametrize(
    ("values", "logarithmic"),
    [
        ([0.01, 0.03, 0.1, 1, 10], True),
        ([1, 100, 200, 300, 400], False),
        ([0, 1, 10, 100], False),
        ([100, 200, 400, 800], False),
    ],
)
def test_the_scale_follows_the_spacing(values, logarithmic):
    (axis,) = choose_axes(places(*zip(values)), (), ())
    assert axis.logarithmic == logarithmic


@pytest.mark.parametrize(
    ("names", "scales", "message"),
    [
        (["a", "b"], [], "'p1' and 'p5' have the same a and b. Select some with --slice.* c=1"),
        (["a", "b", "c"], [], "one or two coordinates"),
        (["a", "d"], [], "no coordinate 'd'"),
        ([], ["log"], "differ in 'a', 'b', 'c'"),
    ],
)
def test_impossible_axes_are_refused(names, scales, message):
    with pytest.raises(InputError, match=message):
        choose_axes(SPACE, names, scales)
