"""Supports that a function describes, and supports made of known places."""

import numpy as np
import pandas as pd
import pytest

from knnidw import Population, Region, average, estimate

RNG = np.random.default_rng(0)
X = RNG.random((1500, 2))
Y = 1 + X[:, 0] + 0.1 * RNG.standard_normal(1500)
DISC = Region(lambda points: np.hypot(*(points - 0.5).T) <= 0.5, [0, 0], [1, 1])


def test_a_region():
    result = estimate(Y, X, support=DISC)
    assert (result.support, result.rows) == (DISC, DISC.contains(X).sum())
    assert result.weights.sum() == pytest.approx(DISC.size) == pytest.approx(np.pi / 4, rel=3e-4)
    assert result.value == pytest.approx(1.5 * np.pi / 4, abs=3 * result.standard_error)
    assert result.covariance.item() == pytest.approx(result.standard_error**2)


def test_a_loose_box_and_odd_units_change_little():
    scales = np.array([1e-100, 1e120])
    loose = Region(lambda points: DISC.contains(points / scales), -10 * scales, 10 * scales)
    result, expected = estimate(Y, X * scales, support=loose), estimate(Y, X, support=DISC)
    assert result.value / 1e20 == pytest.approx(expected.value, rel=0.02)


def test_a_regions_size_is_in_the_error_of_an_integral_but_not_of_an_average():
    low, high = estimate(np.ones(1500), X, support=DISC).confidence_interval(0.999)
    assert low < np.pi / 4 < high < low + 1e-3
    mean = average(np.full(1500, 340), X, support=DISC)
    assert (mean.value, mean.standard_error) == pytest.approx((340, 0), abs=1e-10)


def test_a_region_of_the_line():
    region = Region(lambda points: np.abs(points[:, 0] - 0.5) > 0.2, 0, 1)
    result = estimate(Y, X[:, 0], support=region)
    assert result.weights.sum() == pytest.approx(0.6, abs=1e-12) == region.size
    assert result.value == pytest.approx(0.9, abs=0.007)


def test_the_ends_of_many_intervals_cost_a_smooth_y_no_accuracy():
    starts = np.arange(7) / 7
    truth = np.sum(np.cos(9 * starts) - np.cos(9 * (starts + 0.3 / 7))) / 9
    result = estimate(np.sin(9 * X[:, 0]), X[:, 0], support=Region(lambda x: 7 * x % 1 < 0.3, 0, 1))
    assert result.value == pytest.approx(truth, abs=2e-5)


def test_dates_in_a_region():
    hours = pd.date_range("2024-01-01 00:30", periods=24 * 28, freq="h")
    weekdays = Region(lambda t: np.is_busday(t.astype("M8[D]")), "2024-01-01", "2024-01-29")
    result = estimate(np.where(hours.day_of_week < 5, 2, 50), hours, support=weekdays, unit="D")
    assert (result.support_size, result.rows) == (pytest.approx(20), 480)
    assert result.value == pytest.approx(40, rel=0.01)
    with pytest.raises(ValueError, match="time zone Asia/Tokyo, but the Region has none"):
        average(hours.hour, hours.tz_localize("Asia/Tokyo"), support=weekdays)
    with pytest.raises(TypeError, match="x holds numbers"):
        average(Y, X[:, 0], support=weekdays)


def test_a_region_over_dates_and_depth():
    x = pd.DataFrame({"t": pd.Timestamp("2024") + pd.to_timedelta(10 * X[:, 0], "D"), "z": X[:, 1]})
    region = Region(lambda p: p[:, 1] < 0.5, ["2024-01-01", 0], ["2024-01-11", 1])
    assert estimate(Y, x, support=region, unit="D").value == pytest.approx(7.5, rel=0.01)


def test_a_constant_column_is_answered_or_refused_for_lack_of_evidence():
    results = average(Y, X * [1, 0] + [0, 0.5], support={"disc": DISC})
    assert results.value == pytest.approx(1.5, abs=0.05) or "beyond the data" in results.note[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, [0, 0], [1, 1]), "must be a function"),
        ((DISC.contains, [0, 0], [1, np.inf]), "finite box"),
        ((DISC.contains, [0, 0], [1, 1, 1]), "one number for each column"),
        ((DISC.contains, [0, 0, 0], [1, 1, 1]), "but x has 2"),
        ((lambda a, b: a < b, [0, 0], [1, 1]), r"one \(m, d\) array"),
        ((lambda points: points > 0.5, [0, 0], [1, 1]), "one boolean for each point"),
        ((lambda points: points[:, 0], [0, 0], [1, 1]), "one boolean for each point"),
        ((lambda points: points[:, 0] > 5, [0, 0], [1, 1]), "is empty"),
        ((DISC.contains, [-500, -500], [500, 500]), "too little of its box"),
    ],
)
def test_bad_regions(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate(Y, X, support=Region(*arguments))


def test_a_population_is_summed_with_its_weights():
    homes, people = RNG.random((400, 2)) ** 2, RNG.integers(0, 5, 400)
    total = estimate(Y, X, support=Population(homes, people))
    assert total.support_size == people.sum()
    assert total.value == pytest.approx(people @ (1 + homes[:, 0]), rel=0.015)
    assert average(Y, X, support=Population(homes, people)).value * people.sum() == pytest.approx(
        total.value
    )


def test_a_populations_units_and_order_of_columns_do_not_matter():
    homes = RNG.random((200, 2))
    x, points = (pd.DataFrame(each * [1, 1e6], columns=["a", "b"]) for each in (X, homes))
    result = average(Y, x, support=Population(points[["b", "a"]]))
    assert result.value == pytest.approx(average(Y, X, support=Population(homes)).value)


def test_a_population_of_days():
    days = np.arange("2024-01-01", "2024-03-01", dtype="M8[D]")
    series = pd.Series(np.arange(240) / 4, pd.date_range("2024", periods=240, freq="6h"))
    assert estimate(series, support=Population(days[10:20])).value == pytest.approx(145, rel=1e-3)


def test_a_population_keeps_its_own_places():
    homes = X[:100].copy()
    population, expected = Population(homes), average(Y, X, support=Population(homes)).value
    homes[:] = 0
    assert average(Y, X, support=population).value == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, np.nan]],), "points has a missing value"),
        ((X[:2], [1, -1]), "never negative"),
        ((X[:2], [0, 0]), "positive sum"),
        ((X[:2], [1]), "weights has 1"),
        (([0.5],), "but x has 2"),
    ],
)
def test_bad_populations(arguments, message):
    with pytest.raises(ValueError, match=message):
        average(Y, X, support=Population(*arguments))
