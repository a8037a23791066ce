"""Each rule of the method for scalar x, on the kind of data that needs it."""

import numpy as np
import pandas as pd
import pytest
from trials import repeated, rough

from knnidw import IdentificationError, Population, average, estimate

UNIT = (0, 1)
BLOOD_SAMPLES = np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24.1])


def test_noise_evens_out_the_weights_to_the_efficiency_bound():
    def trial(rng):
        x = rng.random(1000)
        return estimate(1 + x + rng.standard_normal(1000), x, support=UNIT)

    record = repeated(trial, 1.5, 400)
    assert record.coverage > 0.92
    assert record.standard_error < 1.04 / np.sqrt(1000)  # the trapezoid rule's is 1.22


def test_a_gap_beyond_the_variograms_range_takes_the_mean():
    def trial(rng):
        x, (field, truth) = rng.uniform(0, 0.7, 300), rough(rng, 1, 0.01)
        x = np.where(x > 0.3, x + 0.3, x)
        return average(field(x), x, support=UNIT), truth

    record = repeated(trial)
    assert record.coverage > 0.88
    assert record.rmse < 0.12  # a line across the gap errs by 0.22


def test_an_outage_in_a_smooth_record_is_judged_at_its_own_length():
    def trial(rng):
        x, start = np.linspace(0, 1, 5000), rng.uniform(0.1, 0.8)
        y = np.sin(70 * x + rng.uniform(0, 7))
        read = (x < start) | (x > start + 0.05)
        return average(y[read], x[read], support=UNIT), y.mean()

    assert repeated(trial).coverage > 0.88


def test_a_slope_may_go_on_beyond_the_data():
    def trial(rng):
        x = rng.random(500)
        return average(x + 0.1 * rng.standard_normal(500), x, support=(0, 2))

    assert repeated(trial, 1).coverage > 0.9


def test_the_bias_of_smoothing_is_corrected():
    def trial(rng):
        x = rng.standard_normal(500)
        return estimate(x * x + 0.5 * rng.standard_normal(500), x, support=(-3, 3))

    record = repeated(trial, 18, 150)
    assert abs(record.bias) < 0.3
    assert record.coverage > 0.9


@pytest.mark.parametrize("law", ["standard_normal", "standard_cauchy"])
def test_tails_do_not_borrow_from_the_bulk(law):
    def trial(rng):
        x = 2 * getattr(rng, law)(1000)
        return estimate((x + 0.5 + rng.standard_normal(1000) > 0) * 1.0 - (x > 0), x)

    record = repeated(trial, 0.5, 100)
    assert abs(record.bias) < 0.02
    assert record.standard_error < 1.3 * record.rmse < 0.11


def test_an_empty_tail_is_judged_by_the_outer_rows():
    x = np.random.default_rng(0).standard_normal(1000)
    result = estimate(np.exp(-x * x), x, support=(-6, 6))
    assert result.value == pytest.approx(np.sqrt(np.pi), abs=0.003)
    assert result.standard_error < 0.06


def test_designed_times_are_nearly_the_trapezoid_rule():
    level = 10 * (np.exp(-0.1 * BLOOD_SAMPLES) - np.exp(-2 * BLOOD_SAMPLES))
    result = estimate(level, BLOOD_SAMPLES, support=(0, 24))
    low, high = result.confidence_interval()
    truth = 100 * (1 - np.exp(-2.4)) - 5
    assert result.value == pytest.approx(truth, rel=0.04)
    assert 0.85 * truth < low < truth < high < 1.2 * truth


def test_visits_after_storms_widen_the_interval():
    def trial(rng):
        days = np.arange(8000)
        flow = np.convolve(
            rng.pareto(2.5, 8000) * (rng.random(8000) < 0.1), 0.8 ** days[:40], "same"
        )
        visited = rng.random(8000) < 0.02 + 0.1 * np.minimum(flow, 3)
        return average(flow[visited], days[visited], support=(0, 7999)), flow.mean()

    record = repeated(trial)
    assert record.standard_error > record.rmse / 2.5  # the rows show only a part of this bias
    assert "follow y" in trial(np.random.default_rng(0))[0].note


def test_a_log_of_changes_is_not_taken_for_a_sample():
    on = np.arange(0, 72, 3.0)
    result = estimate(np.tile([2.0, 0.0], 24), np.sort(np.r_[on, on + 1 / 3]), support=(0, 72))
    assert result.confidence_interval()[0] < 16
    assert "hold=True" in result.note


def test_repeats_may_share_an_error():
    def trial(rng):
        x = np.repeat(rng.random(150), 20)
        y = np.repeat(rng.standard_normal(150), 20) + 0.3 * rng.standard_normal(3000)
        return average(y, x, support=UNIT)

    record = repeated(trial, 0, 100)
    assert record.coverage > 0.88
    assert record.standard_error < 1.15 / np.sqrt(150)


def test_the_interval_allows_for_the_curve_between_bids():
    x = np.repeat([0, 0.2, 0.5, 1], 1000)
    y = np.exp(-3 * x) + 0.1 * np.random.default_rng(0).standard_normal(4000)
    low, high = estimate(y, x, support=UNIT).confidence_interval()
    assert low < (1 - np.exp(-3)) / 3 < high
    assert estimate(y, x, support=UNIT).degrees_of_freedom < 9  # it has only four places


@pytest.mark.parametrize("rounded", [np.floor, np.ceil])
def test_the_interval_allows_for_x_rounded_to_one_side(rounded):
    x = np.random.default_rng(0).uniform(20, 60, 3000)
    low, high = average(x, rounded(x), support=(20, 60)).confidence_interval()
    assert 38 < low < 40 < high < 42
    assert average(x, np.floor(x) + 0.5, support=(20, 60)).standard_error < 0.03


@pytest.mark.parametrize("cycle", ["day", "week"])
def test_readings_that_follow_the_calendar_are_corrected(cycle):
    def trial(rng):
        hours = np.sort(rng.uniform(0, 24 * 7 * 150, 1500))
        wave = np.cos(2 * np.pi * hours / (24 if cycle == "day" else 168))
        read = rng.random(1500) < 0.55 + 0.4 * wave
        times = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours[read], "h")
        return average(10 + 3 * wave[read] + rng.standard_normal(read.sum()), times)

    record = repeated(trial, 10, 40)
    assert record.coverage > 0.85
    assert record.rmse < 0.07  # the plain mean is 11.1


def test_a_few_wild_weekend_visits_make_no_weekly_trend():
    rng, days = np.random.default_rng(0), pd.date_range("2010-01-04", periods=4200)
    weekend = np.asarray(days.day_of_week >= 5)
    read = rng.random(4200) < np.where(weekend, 0.01, 0.2)
    y = rng.lognormal(0, 0.5, 4200) * np.where(weekend & (rng.random(4200) < 0.3), 30, 1)
    assert average(y[read], days[read]).weights[weekend[read]].sum() < 0.05


def test_a_row_outside_serves_only_where_those_inside_do_not_reach():
    assert estimate(24 - BLOOD_SAMPLES, BLOOD_SAMPLES, support=(0, 24)).value == pytest.approx(
        288, abs=1
    )
    x = np.r_[np.linspace(0, 1, 50), 1.3]
    assert average(x, x, support=(0, 1.2)).weights[-1] > 0.04
    assert average(x, x, support=(0, 1.03)).weights[-1] == 0
    steps = np.repeat(np.arange(31), 2)
    tenths = np.float32(steps / 100)  # whose last lies just beyond 0.3
    assert average(steps, tenths, support=(0, 0.3)).weights[-1] > 0


def test_rows_outside_serve_a_support_with_few_of_its_own():
    x = np.arange(100.0)
    weights = average(np.random.default_rng(0).standard_normal(100), x, support=(40, 43)).weights
    assert weights[40:44].sum() < 0.9


def test_a_support_may_reach_far_into_tails():
    x = np.random.default_rng(0).standard_normal(1000)
    assert estimate(np.abs(x) < 1, x, support=(-100, 100)).value == pytest.approx(2, abs=0.02)


def test_a_lone_campaign_beside_a_large_one_is_no_tail():
    def trial(rng):
        x = np.r_[rng.normal(0.2, 0.02, 250), rng.normal(0.5, 0.02, 50)]
        field, truth = rough(rng, 1, 0.005)
        return average(field(x), x, support=UNIT), truth

    record = repeated(trial)
    assert record.coverage > 0.85
    assert record.standard_error < 0.4  # under a straight variogram it is over 3


def test_an_outage_of_whole_cycles_is_not_taken_for_calm():
    hours = np.r_[0:240, 287:500]
    result = average(np.cos(np.pi * hours / 12), hours, support=(0, 499))
    low, high = result.confidence_interval()
    assert low < 0 < high


@pytest.mark.parametrize("d", [1, 2])
def test_a_gap_in_a_dry_spell_may_hide_some_rain(d):
    x = np.random.default_rng(0).random((1000, d))
    x = x[np.abs(x[:, 0] - 0.25) > 0.06]
    rain = np.where(x[:, 0] > 0.6, np.random.default_rng(1).exponential(size=len(x)), 0)
    rain[x[:, 0] > 0.6] += np.sin(40 * x[x[:, 0] > 0.6, 0]) + 1
    dry = np.c_[np.full(9, 0.25), np.linspace(0, 1, 9)]
    result = average(rain, x, every=0.05) if d == 1 else average(rain, x, support=Population(dry))
    assert result.to_frame().standard_error.iloc[4 if d == 1 else 0] > 0.01


def test_windows_of_noisy_rows_allow_for_what_smoothing_moves():
    rng = np.random.default_rng(0)
    walk = rng.standard_normal(40_000).cumsum()
    y = walk[5::10] + 15 * rng.standard_normal(4000)
    windows = average(y, np.arange(4000) + 0.5, every=4)
    low, high = windows.confidence_interval()
    truth = walk.reshape(1000, 40).mean(axis=1)
    assert 0.92 < np.mean((low < truth) & (truth < high)) < 0.98
    assert np.max((high - low) / windows.standard_error) < 2 * 2.3  # it rests on the rows around


@pytest.mark.parametrize("rows", [24, 240])
def test_windows_show_an_event_and_a_weak_wave_that_the_fit_misses(rows):
    t = np.arange(24_000) + 0.5
    signal = 5 * np.exp(-np.square((t - 11_760) / rows)) + 0.1 * np.sin(t / 500)
    noise = np.random.default_rng(0).standard_normal(len(t))
    windows, truth = average(signal + noise, t, every=rows), signal.reshape(-1, rows).mean(axis=1)
    low, high = windows.confidence_interval()
    assert np.mean((low < truth) & (truth < high)) > 0.92
    assert windows.value.max() == pytest.approx(truth.max(), abs=0.5)


def test_noise_is_not_lost_behind_a_steep_y_on_a_grid():
    def trial(rng):
        x = np.linspace(0, 1, 500)
        return estimate(1000 * x + rng.standard_normal(500), x, support=UNIT)

    assert repeated(trial, 500, 100).standard_error > 0.8 / np.sqrt(500)


def test_the_error_of_a_long_line_of_noise_counts_every_weight():
    rng = np.random.default_rng(0)
    result = average(rng.standard_normal(60_000), np.arange(60_000))
    assert result.standard_error == pytest.approx(np.linalg.norm(result.weights), rel=0.04)


@pytest.mark.parametrize(("n", "d"), [(100, 1), (300, 2)])
def test_a_slope_under_noise_may_go_on_over_an_empty_half(n, d):
    def trial(rng):
        x = rng.random((n, d)) * [0.5, 1][:d]
        return average(3 * x[:, 0] + rng.standard_normal(n), x, support=UNIT)

    assert repeated(trial, 1.5, 100).coverage > 0.8  # the variogram alone gives 0.6 and 0.2


def test_a_last_sample_a_little_early_changes_little():
    on_time, early = (np.r_[BLOOD_SAMPLES[:-1], last] for last in (24, 23.9))
    level = 10 * (np.exp(-0.15 * on_time) - np.exp(-1.5 * on_time))
    first, second = (estimate(level, times, support=(0, 24)) for times in (on_time, early))
    assert second.confidence_interval() == pytest.approx(first.confidence_interval(), rel=0.01)


def test_six_samples_of_a_sharp_peak_are_not_taken_for_noise():
    times = np.array([0, 1, 2, 4, 8, 24])
    result = estimate(10 * (np.exp(-times / 2) - np.exp(-3 * times)), times, support=(0, 24))
    assert result.value == pytest.approx(50 / 3, abs=0.6)
    assert result.standard_error < 7


def test_narrow_windows_resolve_a_burst():
    x = np.r_[np.linspace(0, 1000, 1000), 500 + np.linspace(0, 0.01, 100)]
    result = average(x, x, support=(500, 500.01), every=0.001)
    np.testing.assert_allclose(result.value[1:-1] % 1, np.arange(1.5, 9) / 1000, atol=1e-5)


@pytest.mark.parametrize("size", [0.3, 2])
def test_readings_by_day_alone_leave_the_night_in_doubt(size):
    def trial(rng):
        hours = rng.integers(0, 28, 150) * 24 + rng.uniform(8, 18, 150)
        weather, truth = rough(rng, 1, 0.1)
        cycle = np.maximum(np.sin(np.pi * (hours - 7) / 12), 0) ** 2
        times = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h")
        return average(size * weather(hours / 672) + 8 * cycle, times), size * truth + 2

    record = repeated(trial, samples=40)
    assert record.coverage > 0.85
    assert record.rmse < 2.5


def test_waves_that_the_hours_cannot_tell_apart_are_dropped():
    def trial(rng):
        hours = rng.integers(0, 28, 150) * 24 + rng.uniform(8, 18, 150)
        weather, truth = rough(rng, 1, 0.1)
        y = 2 * weather(hours / 672) + 4 * np.cos(np.pi * (hours - 13) / 12)
        return average(y, pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h")), 2 * truth

    assert repeated(trial).coverage > 0.85


def test_the_weather_adds_to_the_error_of_the_daily_correction():
    def trial(rng):
        hours = rng.uniform(0, 672, 300)
        hours = hours[(np.abs(hours % 24 - 13) < 5) | (rng.random(300) < 0.1)]
        weather, truth = rough(rng, 1, 0.1)
        times = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h")
        y = 3 * weather(hours / 672) + 4 * np.cos(np.pi * (hours - 13) / 12)
        return average(y, times), 3 * truth

    assert repeated(trial).coverage > 0.88


def test_a_hole_of_half_a_day_more_does_not_shift_the_daily_cycle():
    rng = np.random.default_rng(0)
    hours = rng.uniform(0, 2400, 1200)
    hours += np.where(hours > 1200, 4812, 0)
    y = np.cos(np.pi * hours / 12) + rng.normal(0, 0.1, 1200)
    dated = average(y, pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"))
    assert dated.value == pytest.approx(average(y, hours).value, abs=1e-6)


def test_even_sampling_is_seldom_said_to_follow_y():
    notes = []
    for rng in map(np.random.default_rng, range(100)):
        x = rng.random(200)
        notes.append([average(y, x).note != "" for y in (x * x, rough(rng, 1, 0.02)[0](x))])
    smooth, uneven = np.mean(notes, axis=0)
    assert smooth == 0
    assert uneven < 0.13


def test_three_readings_say_nothing_of_a_day():
    with pytest.raises(IdentificationError, match="far beyond the data"):
        average([17.7, 18, 17.7], [11, 12, 13], support=(0, 24))
