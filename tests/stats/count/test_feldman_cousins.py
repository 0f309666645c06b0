import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from infer.errors import InputError
from infer.stats.count import unified
from infer.stats.count.gaussian import count_gaussian
from infer.stats.count.poisson import count_poisson


def rows(shared, name):
    with (shared / "tables" / f"feldman-cousins-{name}.csv").open() as file:
        return [{k: float(v) for k, v in row.items() if v} for row in csv.DictReader(file)]


def assert_row(row, **found):
    for key, value in found.items():
        assert value == pytest.approx(row[key], abs=0.01), row
        assert value == pytest.approx(row.get(f"published_{key}", value), abs=0.01), row


def test_every_row_of_the_poisson_table(shared):
    groups = {}
    for row in rows(shared, "poisson"):
        groups.setdefault((row["background"], row["cl"]), []).append(row)
    assert sum(map(len, groups.values())) > 1000
    for (background, cl), group in groups.items():
        ends = unified.upper_ends([row["n"] for row in group], background, cl)
        for row, upper, plain in zip(group, *ends, strict=True):
            lower = unified.lower_end(int(row["n"]), background, cl)
            assert_row(row, lower=lower, upper=upper, upper_plain=plain)


def test_every_row_of_the_sensitivity_table(shared):
    for row in rows(shared, "sensitivity"):
        found = unified.mean_upper_end(row["background"], row["cl"])
        assert_row(row, mean_upper=found)
        assert found == pytest.approx(row.get("published", found), abs=0.01)


def test_every_row_of_the_gaussian_table(shared):
    for row in rows(shared, "gaussian"):
        result = count_gaussian(row["x"], cl=row["cl"])
        assert_row(row, lower=result.lower, upper=result.upper)


def test_the_papers_lengthened_interval():
    result = count_poisson(0, 3, cl=0.9)
    found = (result.lower, result.upper, result.upper_plain, result.sensitivity)
    assert found == pytest.approx((0, 1.08, 0.95, 4.42), abs=0.005)


def accepted_by_definition(count, signals, background, cl):
    counts = np.arange(250)
    chances = stats.poisson.pmf(counts, signals[:, None] + background)
    ratios = chances / stats.poisson.pmf(counts, np.maximum(counts, background))
    return np.sum(chances * (ratios > ratios[:, [count]]), axis=1) < cl


@given(st.integers(0, 50), st.floats(0, 40), st.sampled_from([0.3, 0.6827, 0.9, 0.95, 0.9999]))
def test_the_ends_are_those_of_a_scan(count, background, cl):
    lower = unified.lower_end(count, background, cl)
    upper = unified.upper_ends([count], background, cl)[1][0]
    signals = np.linspace(1e-6, 100, 500)
    outside = signals[(signals < lower) | (signals > upper)]
    beyond = np.array([upper + 1e-6, *([lower - 1e-6] if lower > 1e-6 else [])])
    assert not accepted_by_definition(count, np.append(outside, beyond), background, cl).any()
    if upper > 1e-5:
        within = np.array([upper - 1e-7, *([lower + 1e-7] if lower > 0 else [])])
        assert accepted_by_definition(count, within, background, cl).all()


@pytest.mark.parametrize("cl", [0.6827, 0.95])
def test_the_upper_end_is_the_highest_plain_one_at_any_larger_background(cl):
    backgrounds = np.arange(0, 12, 0.04)
    upper, plain = np.stack([unified.upper_ends([0, 1, 4], b, cl) for b in backgrounds], axis=1)
    highest = np.maximum.accumulate(plain[::-1])[::-1]
    assert np.all(np.diff(upper, axis=0) <= 1e-9)
    assert np.all(upper >= highest - 1e-9)
    assert np.all((upper - highest)[backgrounds < 9] < 0.04)


def test_the_poisson_belt_covers_and_gives_the_interval():
    result = count_poisson(9, 2.5, cl=0.9)
    signals, low, high = map(np.array, (result.belt.values, result.belt.low, result.belt.high))
    held = stats.poisson.cdf(high, signals + 2.5) - stats.poisson.cdf(low - 1, signals + 2.5)
    assert held.min() >= 0.9
    accepted = signals[(low <= 9) & (high >= 9)]
    step = signals[1] - signals[0]
    assert accepted[[0, -1]] == pytest.approx([result.lower, result.upper_plain], abs=step)


def test_the_gaussian_belt_holds_its_level_and_scales_with_sigma():
    result = count_gaussian(-1e-6, 2e-6, cl=0.9)
    means, low, high = map(np.array, (result.belt.values, result.belt.low, result.belt.high))
    held = stats.norm.cdf(high, means, 2e-6) - stats.norm.cdf(low, means, 2e-6)
    assert held == pytest.approx(0.9, abs=1e-9)
    assert result.upper == pytest.approx(2e-6 * count_gaussian(-0.5, cl=0.9).upper, rel=1e-9)


@pytest.mark.parametrize("pull", [-2, 0.5, 3])
def test_many_events_are_gaussian(pull):
    poisson = count_poisson(int(160_000 + 400 * pull), 160_000, cl=0.9)
    gaussian = count_gaussian(400 * pull, 400, cl=0.9)
    for name in ("lower", "upper", "sensitivity"):
        assert getattr(poisson, name) == pytest.approx(getattr(gaussian, name), abs=4)


def test_too_many_events_are_sent_to_the_gaussian_belt():
    with pytest.raises(InputError, match="count gaussian 4000000 --sigma 2000"):
        count_poisson(4_000_000)
