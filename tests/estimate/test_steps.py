"""`hold` and periods give exact sums, and only what no period covers is estimated."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from knnidw import IdentificationError, Population, Region, average, estimate
from knnidw._dispatch import native

MONTHS = pd.period_range("2023-01", periods=12, freq="M")
DAYS = MONTHS.days_in_month.to_numpy()
Y = 10.0 * np.arange(12)


def test_held_values_match_a_reading_of_every_tick():
    rng = np.random.default_rng(0)
    by, x, y = np.repeat([0, 1, 2], 30), rng.integers(0, 100, 90), rng.random((90, 2))
    x[::30] = 0
    results = estimate(y, x, by=by, every=7, support=(3, 120), hold=True)
    for (group, start), result in results.items():
        rows = np.flatnonzero(by == group)
        ticks = range(max(start, 3), min(start + 7, 120))
        held = [max(rows[x[rows] <= tick], key=lambda row: (x[row], row)) for tick in ticks]
        np.testing.assert_allclose(result.value, y[held].sum(axis=0))
        np.testing.assert_allclose(result.weights, np.bincount(held, minlength=90)[rows])
        assert not result.covariance.any()
    assert len(results) == 3 * 18
    assert not results.standard_error.any()


def test_a_log_without_a_support_runs_from_its_first_row_to_its_last():
    result = estimate([2, 0, 5], [1, 4, 6], hold=True)
    assert (result.value, result.support) == (6, (1, 6))


def test_a_held_zero_is_certain():
    assert average([0, 0, 1], [0, 1, 5], support=(0, 4), hold=True).confidence_interval() == (0, 0)


def test_time_before_the_first_row_is_refused():
    with pytest.raises(IdentificationError, match="before the first row"):
        estimate([2, 0], [1, 4], support=(0, 6), hold=True)
    results = estimate([2, 1], [1, 4], every=3, hold=True)
    np.testing.assert_array_equal(results.value, [np.nan, 4])
    assert "before the first row" in results.note[0]


def test_one_row_is_enough_to_hold():
    assert estimate([3], [0], support=(1, 5), hold=True).value == 12


def test_a_log_within_a_region():
    odd = Region(lambda x: x % 2 >= 1, 0, 6)
    assert estimate([1, 10], [0, 3.5], support=odd, hold=True).value == pytest.approx(16.5)


@pytest.mark.parametrize(("x", "support"), [(np.eye(2), None), ([0, 1], Population([0.5]))])
def test_holding_needs_a_stretch_of_scalar_x(x, support):
    with pytest.raises(ValueError, match="hold"):
        average([1, 2], x, support=support, hold=True)


@pytest.mark.parametrize(
    "x",
    [
        MONTHS,
        pd.Series(MONTHS),
        list(MONTHS),
        pd.DataFrame({"m": MONTHS}),
        np.arange("2023-01", "2024-01", dtype="M8[M]"),
    ],
)
def test_each_value_stands_for_its_whole_period(x):
    result = estimate(Y, x, unit="D")
    assert (result.value, result.standard_error) == (pytest.approx(Y @ DAYS), 0)
    np.testing.assert_allclose(result.weights, DAYS)
    assert result.support == (np.datetime64("2023-01-01"), np.datetime64("2024-01-01"))


@pytest.mark.parametrize(
    "support",
    [
        (pd.Period("2023-02"), pd.Period("2023Q1")),
        (np.datetime64("2023-02"), np.datetime64("2023-03")),
        ("2023-02", "2023-03"),
        ("2023-02-01", "2023-04-01"),
    ],
)
def test_a_period_as_a_bound_is_included_whole(support):
    assert estimate(Y, MONTHS, support=support, unit="D").value == pytest.approx(10 * 28 + 20 * 31)


def test_periods_in_windows():
    results = estimate(Y, MONTHS, every="QS", unit="D")
    np.testing.assert_allclose(results.value, (Y * DAYS).reshape(4, 3).sum(axis=1))


def test_rows_of_one_period_share_it():
    result = average([1, 3, 10], pd.PeriodIndex(["2023-07", "2023-07", "2023-08"], freq="M"))
    assert (result.value, result.standard_error) == pytest.approx((6, 0.5))


def test_missing_periods_are_estimated_with_their_own_noise():
    days, covered = pd.period_range("2023-01-01", periods=120, freq="D"), []
    for rng in map(np.random.default_rng, range(100)):
        y, kept = rng.standard_normal(120), rng.random(120) < 0.9
        result = average(y[kept], days[kept], support=(days[0], days[-1]))
        low, high = result.confidence_interval()
        covered.append(low < y.mean() < high)
    assert np.mean(covered) >= 0.9
    assert result.standard_error < 0.06
    assert result.weights @ y[kept] == pytest.approx(result.value)
    assert result.weights.sum() == pytest.approx(1)


@pytest.mark.parametrize(("missing", "every"), [(0.5, None), (0.85, None), (0.4, "5D")])
def test_intervals_cover_when_many_periods_are_missing(missing, every):
    days, covered = pd.period_range("2023-01-01", periods=365, freq="D"), []
    for rng in map(np.random.default_rng, range(20 if every else 100)):
        y, kept = rng.standard_normal(365), rng.random(365) > missing
        y = y.cumsum() if every else y
        result = average(y[kept], days[kept], support=(days[0], days[-1]), every=every)
        truth = y.reshape(-1, 5).mean(axis=1) if every else y.mean()
        low, high = result.confidence_interval()
        covered.append(np.mean(((low < truth) & (truth < high))[result.standard_error > 0]))
    assert np.mean(covered) >= 0.9


def test_the_weights_of_many_gaps_take_one_call_of_the_core(monkeypatch):
    rng, hours = np.random.default_rng(0), pd.period_range("2023", periods=2000, freq="h")
    y, kept = rng.standard_normal((2000, 2)).cumsum(axis=0), rng.random(2000) < 0.8
    result = average(y[kept], hours[kept], every="MS")["2023-02-01"]
    monkeypatch.setattr(native, "integrate", core := Mock(wraps=native.integrate))
    np.testing.assert_allclose(result.weights @ y[kept], result.value)
    np.testing.assert_allclose(result.covariance.diagonal(), result.standard_error**2)
    assert core.call_count == 1


def test_a_group_of_periods_equals_the_call_on_its_rows_alone():
    y, by = Y + np.sin(Y), np.array([0, 0, 1, 1, 0, 1, 1, 0, 1, 1, 2, 1])
    y[by == 2] = np.nan
    results = average(y, MONTHS, by=by, support=("2023", "2023"), nan_policy="omit")
    alone = average(y[by == 1], MONTHS[by == 1], support=("2023", "2023"))
    assert results[1].confidence_interval() == pytest.approx(alone.confidence_interval())
    assert "too few rows" in results.note[2]


def test_a_held_period_is_included_whole():
    assert estimate(Y, MONTHS, hold=True, unit="D").value == pytest.approx(Y @ DAYS)
    assert estimate([1, 2], MONTHS[[0, 2]], hold=True, unit="D").value == pytest.approx(59 + 62)


def test_a_long_gap_in_noise_is_estimated_from_a_dozen_rows():
    days, kept = pd.period_range("2023-01-01", periods=365, freq="D"), np.r_[:150, 220:365]
    records = np.random.default_rng(0).standard_normal((50, len(kept)))
    gaps = [(365 * average(y, days[kept]).value - y.sum()) / 70 for y in records]
    assert np.std(gaps) < 1.15 / np.sqrt(12)  # from the two beside it, 0.71


def test_the_correlation_of_columns_over_shared_and_missing_periods_has_no_unit():
    rng = np.random.default_rng(0)
    x, y = MONTHS[[0, 1, 2, 4, 5, 6, 8, 9, 10, 11]].repeat(3), rng.standard_normal((30, 2))
    y += rng.standard_normal((10, 1)).repeat(3, axis=0)
    np.testing.assert_allclose(average(1024 * y, x).covariance, 1024**2 * average(y, x).covariance)


@pytest.mark.parametrize("state", [0, 3])
def test_an_outage_in_a_log_is_held_over_and_not_called_exact(state):
    options = {"x": [0, 1, 20, 23], "support": (0, 24), "hold": True, "nan_policy": "omit"}
    result = estimate([3, np.nan, 0, 2], **options)
    low, high = result.confidence_interval()
    assert low < estimate([3, state, 0, 2], **options).value < high
    assert (result.value, result.weights.tolist(), result.rows) == (62, [20, 0, 3, 1], 3)
    assert result.variance_components["interpolation"] == result.standard_error**2
    assert "the last value was held" in result.note


def test_an_outage_touches_only_its_own_windows_and_group():
    y, x, by = [1, np.nan, 2, np.nan, 5, 9], [0, 3, 4, 0, 2, 4], list("aaabbb")
    results = estimate(y, x, by=by, every=2, support=(0, 6), hold=True, nan_policy="omit")
    np.testing.assert_array_equal(results.value, [2, 2, 4, np.nan, 10, 18])
    np.testing.assert_array_equal(results.standard_error, [0, 0.5, 0, np.nan, 0, 0])
    assert np.flatnonzero(results.note).tolist() == [1, 3]


def test_a_log_starts_at_its_first_value_and_may_end_with_a_missing_one():
    result = estimate([np.nan, 2, 7, np.nan], [0, 1, np.nan, 4], hold=True, nan_policy="omit")
    assert (result.confidence_interval(), result.support) == (pytest.approx((6, 6)), (1, 4))
    with pytest.raises(IdentificationError, match="too few rows with a value"):
        estimate([np.nan, np.nan], [0, 1], hold=True, nan_policy="omit")
