"""Dates and durations in x and in bounds: zones, units, and what a labelled y implies."""

import datetime
from zoneinfo import ZoneInfo

import dateutil.tz
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from knnidw import average, estimate

HOURS = pd.date_range("2024-01-09", periods=72, freq="h")
RAMP = np.arange(72.0)  # averages 36 over DAYTIME
DAYTIME = "2024-01-10 06:00", "2024-01-10 18:00"


def arrow(times):
    return pytest.importorskip("pyarrow").array(times)


FORMS = {
    "index": pd.Index,
    "series": pd.Series,
    "frame": pd.DataFrame,
    "list": list,
    "objects": lambda times: pd.Series(times).astype(object),
    "datetimes": lambda times: times.to_pydatetime(),
    "arrow": arrow,
    "arrow table": lambda times: pytest.importorskip("pyarrow").table({"t": arrow(times)}),
    "arrow-backed": lambda times: pd.Series(pd.arrays.ArrowExtensionArray(arrow(times))),
    "polars": lambda times: pytest.importorskip("polars").Series(arrow(times)),
    "xarray": lambda times: xr.DataArray(RAMP, coords={"t": times}).t,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_times_with_a_zone_need_bounds_with_one(form):
    x = form(HOURS.tz_localize("Asia/Tokyo"))
    aware = [pd.Timestamp(bound, tz="Asia/Tokyo") for bound in DAYTIME]
    assert average(RAMP, x, support=aware).value == pytest.approx(36, abs=0.01)
    with pytest.raises(ValueError, match="time zone Asia/Tokyo"):
        average(RAMP, x, support=DAYTIME)
    with pytest.raises(ValueError, match="x has none"):
        average(RAMP, form(HOURS), support=aware)


@pytest.mark.parametrize("zone", ["UTC", "Etc/UTC", dateutil.tz.tzutc(), ZoneInfo("GMT"), "+00:00"])
def test_every_spelling_of_utc_takes_bounds_with_or_without_a_zone(zone):
    for support in DAYTIME, [f"{bound}Z" for bound in DAYTIME]:
        result = average(RAMP, HOURS.tz_localize(zone), support=support)
        assert result.support == tuple(map(np.datetime64, DAYTIME))


def test_london_in_winter_is_not_utc():
    with pytest.raises(ValueError, match="time zone Europe/London"):
        average(RAMP, HOURS.tz_localize("Europe/London"), support=DAYTIME)


@pytest.mark.parametrize(
    "text", ["06:00Z", "06:00:00 UTC", "15:00+09:00", "02:30-0330", "05:30-00:30", "07:00+01"]
)
def test_text_with_a_zone(text):
    result = average(RAMP, HOURS.tz_localize("Asia/Tokyo"), support=(f"2024-01-10T{text}", None))
    assert result.support[0] == np.datetime64("2024-01-10T06:00")


def test_a_column_that_is_only_partly_zoned_is_refused():
    with pytest.raises(ValueError, match=r"row 70 holds .*, which has none"):
        average(RAMP, [*HOURS[:70].tz_localize("UTC"), *HOURS[70:]])


@pytest.mark.parametrize("unit", ["h", "s", "ns"])
@pytest.mark.parametrize(
    "bound", [str, np.datetime64, pd.Timestamp, datetime.datetime.fromisoformat]
)
def test_any_unit_and_any_kind_of_bound(unit, bound):
    x, support = HOURS.to_numpy().astype(f"M8[{unit}]"), ("2024-01-10 06:30", "2024-01-10 17:30")
    result = estimate(RAMP, x, support=tuple(map(bound, support)), unit="h")
    assert (result.value, result.support_size) == pytest.approx((36 * 11, 11), rel=1e-3)
    assert result.weights @ RAMP == pytest.approx(result.value)
    assert result.support == tuple(map(np.datetime64, support))


@pytest.mark.parametrize(
    ("unit", "count"),
    [
        ("D", 0.5),
        ("min", 720),
        ("15min", 48),
        (datetime.timedelta(hours=3), 4),
        (pd.Timedelta("1s"), 43200),
    ],
)
def test_units(unit, count):
    mean, total = (
        average(RAMP, HOURS, support=DAYTIME),
        estimate(RAMP, HOURS, support=DAYTIME, unit=unit),
    )
    assert total.confidence_interval() == pytest.approx(
        count * np.array(mean.confidence_interval())
    )


def test_durations():
    support = np.timedelta64(30, "h"), datetime.timedelta(hours=42)
    result = estimate(RAMP, HOURS - HOURS[0], support=support, unit="D")
    assert result.value == pytest.approx(18, rel=1e-3)


def test_a_date_beside_a_number():
    x = pd.DataFrame({"time": HOURS, "depth": np.arange(72) % 3})
    result = estimate(np.ones(72), x, support=([DAYTIME[0], 0], [DAYTIME[1], 2]), unit="h")
    assert result.value == pytest.approx(24)
    assert "[2024-01-10 06:00, 2024-01-10 18:00] x [0, 2]" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unit": None}, "hidden unit.*unit='h'"),
        ({"unit": "M"}, "fixed, positive length"),
        ({"unit": 3600}, "fixed, positive length"),
        ({"unit": "0h"}, "fixed, positive length"),
        ({"support": (0, 1)}, "x holds times"),
        ({"support": ("soon", None)}, "must hold datetime64"),
        ({"support": ("20240110", None)}, "read as a year"),
        ({"support": ("2024", "2609")}, "too far from x"),
        ({"support": ("2024", "9999-12-31")}, "too far from x"),
        ({"support": ("1700", None)}, "too far from x"),
    ],
)
def test_bad_units_and_bounds(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        estimate(RAMP, HOURS.as_unit("ns"), **{"unit": "h"} | options)


def test_weeks_take_bounds_in_years():
    y = np.arange(52)
    weeks = np.datetime64("2021-01-07", "W") + y.astype("timedelta64[W]")
    by_days = average(y, weeks.astype("datetime64[D]"), support=("2021-01-01", "2022-01-01"))
    assert average(y, weeks, support=("2021", "2022")).value == pytest.approx(by_days.value)


@pytest.mark.parametrize("form", [lambda series: series, pd.DataFrame, xr.DataArray])
def test_a_labelled_y_brings_its_own_x(form):
    y = form(pd.Series(RAMP**2, HOURS))
    assert average(y, support=DAYTIME).value == average(RAMP**2, HOURS, support=DAYTIME).value


def test_other_dimensions_of_xarray_become_columns():
    values = np.random.default_rng(0).random((2, 72, 3))
    y = xr.DataArray(values, {"site": ["a", "b"], "time": HOURS, "depth": [0, 5, 10]}, name="heat")
    result = average(y, "time", support=DAYTIME)
    expected = average(values.transpose(1, 0, 2).reshape(72, 6), HOURS, support=DAYTIME)
    np.testing.assert_array_equal(result.value, expected.value)
    assert result.names[4] == ("b", 5)
    assert average(y[..., 0], y.time).to_frame().index.tolist() == ["a", "b"]


def test_a_dataset_and_groups_named_by_a_coordinate():
    sites = xr.Dataset({"a": ("t", RAMP), "b": ("t", -RAMP)}, {"t": HOURS, "odd": ("t", RAMP % 2)})
    expected = average(pd.DataFrame({"a": RAMP, "b": -RAMP}), HOURS, by=RAMP % 2)
    assert (
        average(sites, by="odd").to_frame().value.to_dict() == expected.to_frame().value.to_dict()
    )


def test_masked_times_are_missing():
    with pytest.raises(ValueError, match="x has a missing value in row 5"):
        average(RAMP, np.ma.masked_array(HOURS.to_numpy(), RAMP == 5))


def test_coordinates_of_xarray_may_span_a_grid_or_share_a_dimension():
    a, b = np.linspace(0, 1, 9), np.linspace(0, 4, 12)
    grid = xr.DataArray(a[:, None] + b, {"a": a, "b": b})
    for y in grid, grid.stack(site=["a", "b"]).reset_index("site"):
        assert average(y, ["b", "a"], support=(0, [4, 1])).value == pytest.approx(2.5, abs=0.01)
    with pytest.raises(ValueError, match="no coordinate 'c'"):
        average(grid, "c")


@pytest.mark.parametrize("y", [RAMP, xr.DataArray(RAMP), xr.DataArray(np.eye(3))])
def test_x_is_needed_where_y_does_not_say_it(y):
    with pytest.raises(TypeError, match="x is missing"):
        average(y)


def test_bounds_on_durations_can_be_text():
    hours = pd.to_timedelta(np.arange(24), "h")
    result = estimate(np.arange(24.0), hours, support=("0h", "90min"), unit="h", hold=True)
    assert result.value == pytest.approx(0.5)
    with pytest.raises(TypeError, match="support must hold datetime64"):
        average(np.arange(24.0), pd.Timestamp("2024") + hours, support=("0h", "12h"))
