"""`every`: windows lie where pandas' `resample` puts them, and add up."""

import datetime

import numpy as np
import pandas as pd
import pytest

from knnidw import Region, average, estimate

RNG = np.random.default_rng(0)


def sensor(start, days, zone=None, rows=400):
    seconds = np.sort(RNG.choice(86400 * days, rows, replace=False))
    times = pd.Timestamp(start, tz=zone) + pd.to_timedelta(seconds, "s")
    return pd.Series(np.sin(9 * seconds / seconds.max()) + 0.1 * RNG.standard_normal(rows), times)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Asia/Kathmandu"])
@pytest.mark.parametrize(
    "every",
    ["7h", "24h", "D", "5D", "B", "W", "2W-WED", "MS", "2MS", "ME", "2ME", "QS", "QE", "YS", "YE"],
)
def test_windows_are_those_of_resample(every, zone):
    series = sensor("2023-02-11 05:17", 400, zone)
    results, expected = average(series, every=every), series.resample(every).count()
    index = results.to_frame().index
    assert (index.tolist(), index.dtype) == (expected.index.tolist(), expected.index.dtype)
    np.testing.assert_array_equal(results.rows, expected)


@pytest.mark.parametrize("every", ["7h", "3D", "2W", "2ME"])
def test_each_group_has_the_windows_that_it_would_have_alone(every):
    alone = {
        name: sensor(start, 200, "America/Chicago")
        for name, start in [("a", "2023-01-05"), ("b", "2023-04-22")]
    }
    table = (
        pd.concat(alone, names=["site", "time"])
        .reset_index(name="y")
        .sample(frac=1, random_state=0)
    )
    frame = average(table.y, table.time, by=table.site, every=every).to_frame()
    assert frame.index.names == ["site", "time"]
    for name, series in alone.items():
        expected = average(series.rename_axis("time"), every=every).to_frame()
        pd.testing.assert_frame_equal(frame.loc[name], expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("zone", "start", "hours"),
    [
        ("America/New_York", "2024-03-09", [24, 23, 24]),
        ("America/New_York", "2024-11-02", [24, 25, 24]),
        ("America/Havana", "2024-03-09", [24, 23, 24]),  # whose clocks change at midnight
        ("America/Havana", "2024-11-02", [24, 25, 24]),
    ],
)
def test_days_follow_the_clock(zone, start, hours):
    times = pd.date_range(pd.Timestamp(start, tz=zone), periods=70, freq="h")
    assert estimate(np.ones(70), times, every="D", unit="h").value == pytest.approx(hours)
    assert len(average(np.ones(70), times, every="h")) == 70


def test_months_have_their_own_lengths():
    days = np.arange("2024-01-01", "2024-04-01", dtype="M8[D]")
    results = estimate(np.ones(len(days)), days, every="MS", unit="D")
    assert results.value == pytest.approx([31, 29, 31])
    assert results["2024-02"].support == (np.datetime64("2024-02-01"), np.datetime64("2024-03-01"))


@pytest.mark.parametrize(
    "every", [np.timedelta64(6, "h"), datetime.timedelta(hours=6), pd.offsets.Hour(6)]
)
def test_a_width_may_be_a_duration(every):
    series = sensor("2024-05-01 03:00", 3)
    expected = average(series, every="6h").to_frame()
    pd.testing.assert_frame_equal(average(series, every=every).to_frame(), expected)


def test_windows_of_durations_start_at_the_first():
    series = pd.Series(1.0, pd.to_timedelta(np.arange(5, 100, 3), "h"))
    assert average(series, every="1D").labels == list(series.resample("24h").count().index)


def test_numeric_windows_start_at_multiples_of_the_width():
    x = np.linspace(0.3, 0.7, 41)
    assert average(x, x, every=0.1).labels == [0.3, 0.4, 0.5, 0.6, 0.7]
    assert average(x, -100 * x + 1, every=20).labels == [-80, -60, -40]
    start = 1_760_000_000_000_000_123
    assert average(x, start + 10 * np.arange(41), every=500).labels == [start - 123, start + 377]


def test_a_support_cuts_the_windows():
    x = np.linspace(0, 10, 101)
    results = estimate(np.ones(101), x, every=2, support=(1, 6))
    assert dict(zip(results, results.value, strict=True)) == pytest.approx({0: 1, 2: 2, 4: 2})
    assert estimate(np.ones(101), x, every=4, support=(3, None)).support_size.tolist() == [1, 4, 4]


def test_adjoining_windows_add_up_and_an_empty_one_is_answered():
    x = RNG.uniform(0, 20, 2000)
    x = x[(x < 7) | (x > 8)]
    y = np.sin(x / 2) + 0.3 * RNG.standard_normal(len(x))
    parts, whole = estimate(y, x, every=1), estimate(y, x, support=(0, 20))
    assert parts.value.sum() == pytest.approx(whole.value, abs=0.5 * whole.standard_error)
    assert parts.rows[7] == 0
    assert parts.standard_error[7] > parts.standard_error[3]
    assert parts[7].weights @ y == pytest.approx(parts.value[7])


def test_a_window_of_a_group_has_weights_for_that_groups_rows():
    x, y, by = RNG.uniform(0, 4, 300), RNG.random(300), RNG.choice(["a", "b"], 300)
    results = average(y, x, by=by, every=1)
    assert results["b"].labels == [0, 1, 2, 3]
    assert results["b", 2].weights @ y[by == "b"] == pytest.approx(results.value[6])


@pytest.mark.parametrize(
    ("x", "every"),
    [
        ([0, 1], 1e-12),
        ([0, 1e300], 1e-300),
        (np.array(["2000", "2024"], "M8[s]"), "ns"),
        (np.array(["1000", "3000"], "M8[s]"), "1s"),
        (np.array(["2000", "90000"], "M8[D]"), "B"),
    ],
)
def test_absurd_numbers_of_windows_are_refused(x, every):
    with pytest.raises(ValueError, match="past the limit of 10,000,000"):
        average([1, 2], x, every=every)


DATES = np.array(["2024-01-01", "2024-01-05"], "M8[D]")


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([0, 1], {"every": 0}, "positive"),
        ([0, 1], {"every": np.nan}, "positive"),
        ([0, 1], {"every": "1h"}, "x holds numbers"),
        ([0, 1], {"every": 1, "support": (5, None)}, "no window"),
        ([0, 1], {"every": 1, "support": Region(np.isfinite, 0, 1)}, "lower, upper"),
        (np.eye(2), {"every": 1}, "scalar x"),
        (DATES, {"every": 1}, "every must be"),
        (DATES, {"every": "often"}, "every must be"),
        (DATES, {"every": pd.DateOffset(months=1)}, "every must be"),
        (DATES, {"every": "-1D"}, "positive"),
        (DATES, {"every": np.timedelta64(1, "M")}, "fixed"),
    ],
)
def test_bad_windows(x, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        average([1, 2], x, **options)
