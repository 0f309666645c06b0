import numpy as np
import pytest
from scipy.stats import norm

from infer.stats.grid.excluded import with_exclusions
from infer.stats.grid.result import Axis, GridPoint, GridResult
from infer.stats.result import provenance


def excluded(points, **logarithmic):
    return with_exclusions(
        GridResult(
            poi="mu",
            cl=0.95,
            calculator="asymptotic",
            blind=False,
            axes=[Axis(name=name, logarithmic=log) for name, log in logarithmic.items()],
            points={str(index): point for index, point in enumerate(points)},
            warnings=[],
            provenance=provenance({}, {}),
        )
    )


def ranges(limits, log=False):
    points = [GridPoint(coordinates={"m": m}, status="ok", observed=v) for m, v in limits.items()]
    return excluded(points, m=log).excluded_ranges["observed"]


def test_a_range_ends_where_the_logarithm_of_the_limit_crosses_zero():
    found = ranges({100: 0.5, 200: 0.25, 300: 4, 400: 8, 500: 0.5})
    assert np.array(found) == pytest.approx(np.array([(100, 250), (475, 500)]))
    assert ranges({1: 0.1, 100: 10}, log=True) == [(1, pytest.approx(10))]
    assert ranges({1: 2, 2: 3}) == []


def test_no_range_reaches_towards_a_point_without_a_limit():
    assert ranges({1: 0.5, 2: 0.6, 3: None, 4: 0.7, 5: None}) == [(1, 2), (4, 4)]


def plane(significance, ys):
    for x in range(0, 1001, 200):
        for y in ys:
            band = list(norm.sf(significance(x, y) - np.arange(-2, 3) / 2))
            yield GridPoint(
                coordinates={"x": x, "y": y}, status="ok", cls=band[2], cls_expected=band
            )


def test_contours_are_interpolated_in_significance_on_each_axis_scale():
    def significance(x, y):
        return 3 - x / 400 + np.log10(y) / 2

    contours = excluded(plane(significance, [0.01, 0.1, 1, 10]), x=False, y=True).contours
    shifts = {"observed": 0, "expected_minus_1_sigma": -0.5, "expected_plus_1_sigma": 0.5}
    for name, shift in shifts.items():
        (line,) = contours[name]
        assert significance(*np.transpose(line)) == pytest.approx(norm.isf(0.05) + shift)


def test_a_failed_point_is_left_out_and_extreme_values_are_taken():
    points = list(plane(lambda x, y: 100 if x < 500 else -100, [0, 1, 2]))
    (line,) = excluded(points, x=False, y=False).contours["observed"]
    assert np.transpose(line)[0] == pytest.approx(500)
    failed = GridPoint(coordinates=points.pop(7).coordinates, status="failed")
    without = excluded(points, x=False, y=False).contours
    assert excluded([*points, failed], x=False, y=False).contours == without


def test_points_left_on_one_line_give_a_warning():
    points = list(plane(lambda x, y: 1, [0]))
    points.append(GridPoint(coordinates={"x": 0, "y": 1}, status="failed"))
    result = excluded(points, x=False, y=False)
    assert not result.contours
    assert "lie on one line" in result.warnings[0]
