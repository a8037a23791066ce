"""Bounds that could be misread are refused."""

import numpy as np
import pandas as pd
import pytest

from knnidw import Region, average, estimate

HOURS = pd.date_range("2024-01-09", periods=72, freq="h")
DAYTIME = "2024-01-10 06:00", "2024-01-10 18:00"


@pytest.mark.parametrize("form", [pd.Index, pd.Series, pd.DataFrame, list])
def test_times_with_a_zone_need_bounds_with_one(form):
    y, x = HOURS.hour.to_numpy(), form(HOURS.tz_localize("Asia/Tokyo"))
    aware = [pd.Timestamp(bound, tz="Asia/Tokyo") for bound in DAYTIME]
    assert average(y, x, support=aware).value == pytest.approx(12)
    with pytest.raises(ValueError, match="time zone Asia/Tokyo"):
        average(y, x, support=DAYTIME)
    with pytest.raises(ValueError, match="x has none"):
        average(y, form(HOURS), support=aware)
    assert average(y, form(HOURS.tz_localize("UTC")), support=DAYTIME).value == pytest.approx(12)


def test_a_range_for_each_column_is_not_taken_for_a_smaller_box():
    x = np.random.default_rng(0).uniform([0, 2], [5, 10], (2000, 2))
    with pytest.raises(ValueError, match=r"\(\[0.0, 2.0\], \[5.0, 10.0\]\)"):
        estimate(np.ones(2000), x, support=[(0, 5), (2, 10)])
    assert estimate(np.ones(2000), x, support=([0, 5], [3, 10])).value == pytest.approx(15)


def test_a_region_explains_how_contains_is_called():
    with pytest.raises(TypeError, match=r"one \(m, d\) array"):
        _ = Region(lambda a, b: a < b, [0, 0], [1, 1]).size


def test_an_integer_bound_beyond_a_float_is_refused():
    with pytest.raises(ValueError, match="too large for a float64"):
        estimate([1, 2, 3], [0, 1, 2], support=(0, 10**400))


@pytest.mark.parametrize("bounds", [("2024", "2609"), ("2024", "9999-12-31"), ("1700", None)])
def test_bounds_that_would_wrap_around_are_refused(bounds):
    with pytest.raises(ValueError, match="too far from x"):
        average(HOURS.hour.to_numpy(), HOURS.as_unit("ns"), support=bounds)


def test_a_date_without_dashes_is_not_read_as_a_year():
    with pytest.raises(ValueError, match="read as a year"):
        average(HOURS.hour.to_numpy(), HOURS, support=("20240110", None))


def test_weeks_take_bounds_in_years():
    y = np.arange(52)
    weeks = np.datetime64("2021-01-07", "W") + y.astype("timedelta64[W]")
    by_days = average(y, weeks.astype("datetime64[D]"), support=("2021-01-01", "2022-01-01"))
    assert average(y, weeks, support=("2021", "2022")).value == pytest.approx(by_days.value)
