"""`estimate` and `average` for scalar x: the weights, the support and the intervals."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knnidw import Region, average, estimate

LAWS = {
    "uniform": lambda rng, n: rng.random(n),
    "normal": lambda rng, n: rng.normal(0.5, 0.3, n),
    "rounded": lambda rng, n: rng.random(n).round(2),
    "grid": lambda rng, n: np.linspace(0, 1, n),
    "clump": lambda rng, n: np.r_[rng.random(n // 2), rng.normal(0.4, 1e-4, n - n // 2)],
}


def draw(law="uniform", n=500, seed=0, noise=0.5):
    rng = np.random.default_rng(seed)
    x = LAWS[law](rng, n)
    return 1 + x + noise * rng.standard_normal(n), x


def weights_by_the_method_page(x, k, lower, upper):
    n = len(x)
    levels, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    starts = np.r_[0, np.cumsum(counts)]
    edges = np.interp(np.arange(n + 1), starts, np.r_[lower, (levels[1:] + levels[:-1]) / 2, upper])
    ranks = np.arange(n + 1)
    half = np.minimum(k - 1, np.minimum(ranks, n - ranks))[:, None]
    mean = (np.abs(ranks - ranks[:, None]) <= half) / (2 * half + 1)
    limit = min(int(1.5 * np.sqrt(k)), n // 2)
    moved = np.clip(
        mean @ (2 * edges - mean @ edges),
        edges[np.maximum(ranks - limit, 0)],
        edges[np.minimum(ranks + limit, n)],
    )
    moved = (np.maximum.accumulate(moved) + np.minimum.accumulate(moved[::-1])[::-1]) / 2
    return (np.diff(moved[starts]) / counts)[which]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from(list(LAWS)), st.integers(12, 150), st.floats(0, 1), st.integers(0, 99))
def test_weights_follow_the_method_page(native, law, n, share, seed):
    _, x = draw(law, n, seed)
    k = 1 + int(share * (n - 2))
    # The kernel alone, with no ruling on whether so few rows cover the support.
    lower, upper = x.min() - 0.03, x.max() + 0.01
    ordered, pieces = np.sort(x), [(0, n, 0.03, 0.01)]
    weights, _ = native.scalar_terms(ordered, np.empty((0, n)), pieces, 1.0, len(set(x)) < n, k)
    expected = weights_by_the_method_page(ordered, k, lower, upper)
    np.testing.assert_allclose(weights, expected, atol=1e-12)
    assert weights.min() >= 0


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("k", [1, 2, 7, 499])
def test_a_stated_support_is_tiled(law, k):
    y, x = draw(law)
    result = estimate(y, x, k=k, support=(0.1, 0.9))
    inside = (x >= 0.1) & (x <= 0.9)
    expected = weights_by_the_method_page(x[inside], k, 0.1, 0.9)
    np.testing.assert_allclose(result.weights[inside], expected, atol=1e-12)
    assert not result.weights[~inside].any()
    assert result.k == k
    assert result.value == pytest.approx(result.weights @ y, rel=1e-12)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("k", [1, 3, 64, 700])
def test_blocks_leave_no_seams(law, k):
    y, x = draw(law, 13_000)
    forward, backward = (estimate(y, sign * x, k=k) for sign in (1, -1))
    np.testing.assert_allclose(forward.weights, backward.weights, atol=1e-13)
    assert forward.standard_error == pytest.approx(backward.standard_error, rel=1e-8)
    assert forward.covariance[0, 0] == pytest.approx(forward.standard_error**2)
    assert forward.value == pytest.approx(forward.weights @ y, rel=1e-12)


def test_k_of_one_is_the_trapezoid_rule():
    y, x = draw()
    order = np.argsort(x)
    expected = np.diff(x[order]) @ (y[order][1:] + y[order][:-1]) / 2
    assert estimate(y, x, k=1, support=(x.min(), x.max())).value == pytest.approx(expected)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (-3, 7), (1e160, 0), (1e-170, 0), (1, 1e4)])
def test_shifting_scaling_and_reordering(law, scale, shift):
    y, x = draw(law)
    order = np.random.default_rng(1).permutation(len(x))
    before, after = estimate(y, x), estimate(y[order], x[order] * scale + shift)
    assert after.k == before.k
    assert after.value / abs(scale) == pytest.approx(before.value, rel=1e-9)
    assert after.standard_error / abs(scale) == pytest.approx(before.standard_error, rel=1e-6)
    np.testing.assert_allclose(after.weights / abs(scale), before.weights[order], atol=1e-10)


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_any_scale_of_y(scale):
    y, x = draw()
    expected = np.array(estimate(y, x).confidence_interval())
    np.testing.assert_allclose(estimate(y * scale, x).confidence_interval(), expected * scale)


def test_columns_share_weights_and_are_linear():
    y, x = draw()
    other = np.cos(x) + np.random.default_rng(2).standard_normal(len(x))
    table = np.c_[y, other, 2 * y - other, np.ones(len(x))]
    result = estimate(table, x, support=(0, 1))
    np.testing.assert_allclose(result.value, result.weights @ table)
    np.testing.assert_allclose(result.value[2:], [2 * result.value[0] - result.value[1], 1])
    np.testing.assert_allclose(np.diag(result.covariance), result.standard_error**2, atol=1e-20)
    contrast = np.array([2, -1, -1, 0])
    assert abs(contrast @ result.covariance @ contrast) < 0.1 * result.covariance[2, 2]
    assert result.k == estimate(y, x, support=(0, 1)).k > 1


def test_k_steps_back_for_detail_and_repeats_when_given():
    y, x = draw(n=1000, noise=0.01)
    rough = estimate(y + np.sin(150 * x), x, support=(0, 1))
    assert rough.k < estimate(y, x, support=(0, 1)).k
    again = estimate(y + np.sin(150 * x), x, k=rough.k, support=(0, 1))
    assert again.confidence_interval() == rough.confidence_interval()


@pytest.mark.parametrize("law", ["uniform", "rounded", "clump"])
@pytest.mark.parametrize(("n", "support"), [(60, (0, 1)), (1500, (0, 1)), (1500, None)])
def test_intervals_cover_and_are_not_too_wide(law, n, support):
    results = []
    for seed in range(300):
        with contextlib.suppress(ValueError):  # chance can leave a quarter of the support empty
            results.append(estimate(*draw(law, n, seed), support=support))
    assert len(results) >= 297
    low, high = np.transpose([result.confidence_interval() for result in results])
    assert np.mean((low <= 1.5) & (high >= 1.5)) > 0.91
    rmse = np.sqrt(np.mean([(result.value - 1.5) ** 2 for result in results]))
    assert np.median([result.standard_error for result in results]) < 1.25 * rmse


def test_a_hole_is_left_out_unless_stated():
    y, x = draw()
    x = np.where(x > 0.5, x + 3, x)
    result = estimate(y, x)
    assert result.value == pytest.approx(1.5, abs=3 * result.standard_error)
    assert result.support_size == pytest.approx(1, abs=0.02)
    assert "1 hole" in str(result)
    with pytest.raises(ValueError, match="75% of the support holds no data"):
        estimate(y, x, support=(0, 4))


def test_a_hole_costs_little_precision():
    samples = [draw(seed=seed) for seed in range(21)]
    errors = [estimate(y, np.where(x > 0.5, x + 3, x)).standard_error for y, x in samples]
    assert np.median(errors) < 0.03


def test_a_small_hole_is_bridged_and_the_interval_allows_for_it():
    x = np.linspace(0, 1, 20_000)
    x = x[np.abs(x - 0.5) > 0.02]
    low, high = estimate(np.cos(20 * (x - 0.5)), x, support=(0, 1)).confidence_interval()
    assert low < np.sin(10) / 10 < high < low + 0.02


@pytest.mark.parametrize("support", [(0, 2), (-0.2, 1), (-1, np.inf), (5, 6)])
def test_an_empty_end_is_refused(support):
    with pytest.raises(ValueError, match=r"holds no data|no row of x"):
        estimate(*draw(), support=support)


def test_daytime_data_do_not_speak_for_the_night():
    hours = np.arange(24 * 60)
    hours = hours[(hours % 24 >= 8) & (hours % 24 < 20)]
    with pytest.raises(ValueError, match="holds no data"):
        average(np.cos(hours * np.pi / 12), hours, support=(0, 24 * 60))


def test_an_empty_tail_is_fine_where_y_has_died_away():
    x = np.random.default_rng(0).standard_normal(1000)
    result = estimate(np.exp(-x * x), x, support=(-10, 10))
    assert result.value == pytest.approx(np.sqrt(np.pi), abs=0.01)
    with pytest.raises(ValueError, match="holds no data"):
        estimate(x * x, x, support=(-10, 10))


@pytest.mark.parametrize("call", [estimate, average])
@pytest.mark.parametrize("strays", [[-999], [3], [-999] * 40, [-999, -9999], [-999, 999]])
@pytest.mark.parametrize("law", ["uniform", "rounded"])
def test_strays_are_refused_or_stated_away(call, strays, law):
    y, x = draw(law)
    x[: len(strays)] = strays
    with pytest.raises(ValueError, match=r"(stray value|far rows).*support="):
        call(y, x)
    assert call(y, x, support=(0, 1)).value == pytest.approx(1.5, abs=0.08)


def test_designed_levels_need_a_support_and_are_interpolated():
    x = np.repeat([5, 10, 20, 100], [50, 80, 20, 50])
    y = np.random.default_rng(0).random(200) < 1 - x / 120
    with pytest.raises(ValueError, match="only 4 distinct values"):
        estimate(y, x)
    means = np.array([y[x == level].mean() for level in np.unique(x)])
    expected = np.diff(np.unique(x)) @ (means[1:] + means[:-1]) / 2
    assert estimate(y, x, support=(5, 100)).value == pytest.approx(expected)


def test_values_that_differ_by_rounding_are_one_level():
    y, x = draw("rounded", 5000)
    fuzzy = x * (1 + np.random.default_rng(0).integers(-9, 9, 5000) * 2e-16)
    assert estimate(y, fuzzy).value == pytest.approx(estimate(y, x).value)


def test_an_infinite_bound_is_worked_out():
    y, x = draw()
    lower, upper = estimate(y, x, support=(0, np.inf)).support
    assert (lower, upper) == (0, pytest.approx(1, abs=0.01))
    assert estimate(y, x, support=(-np.inf, np.inf)).value == estimate(y, x).value


def test_a_region_of_the_line():
    y, x = draw(n=3000, noise=0.05)
    region = Region(lambda points: np.abs(points[:, 0] - 0.5) > 0.2, 0, 1)
    result = estimate(y, x, support=region)
    assert result.weights.sum() == pytest.approx(0.6, abs=1e-12)
    assert not result.weights[np.abs(x - 0.5) < 0.2].any()
    assert result.value == pytest.approx(0.9, abs=0.003)


def test_average_is_the_integral_over_the_size():
    y, x = draw()
    mean, integral = average(y + 1000, 7 * x), estimate(y + 1000, 7 * x)
    assert mean.value == pytest.approx(integral.value / integral.support_size)
    assert mean.weights.sum() == pytest.approx(1)
    assert mean.standard_error == pytest.approx(average(y, x).standard_error)


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("bound", [str, np.datetime64, pd.Timestamp])
def test_times(unit, bound):
    y, x = draw()
    seconds = (x * 366 * 86400).astype(np.int64)
    times = (np.datetime64("2020-01-01", "s") + seconds.astype("m8[s]")).astype(f"M8[{unit}]")
    result = average(y, times, support=(bound("2020-01-01"), bound("2021-01-01")))
    assert result.value == pytest.approx(average(y, seconds, support=(0, 366 * 86400)).value)
    assert result.support[1] == np.datetime64("2021-01-01")
    with pytest.raises(TypeError, match="hidden unit"):
        estimate(y, times)
    with pytest.raises(TypeError, match="x holds times"):
        average(y, times, support=(0, 1))


def test_large_integers():
    y, x = draw()
    ticks, start = (x * 5000).astype(np.int64), 1_760_000_000_000_000_001
    result = estimate(y, ticks + start, support=(start, start + 5000))
    assert result.value == pytest.approx(estimate(y, ticks, support=(0, 5000)).value)
    assert result.support == (start, start + 5000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be from 1"),
        ({"k": 500}, "k must be from 1"),
        ({"k": [1, 2]}, "k must be an integer"),
        ({"workers": 0}, "workers"),
        ({"support": (1, 0)}, "lower below upper"),
        ({"support": (0, np.nan)}, "missing bound"),
        ({"support": 1}, "support must be"),
        ({"support": (0, 1, 2)}, "3 items"),
        ({"support": ([0, 0], [1, 1])}, "2 bounds"),
        ({"support": ("a", "b")}, "real numbers"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate(*draw(), **options)


@pytest.mark.parametrize("name", ["x", "y"])
@pytest.mark.parametrize("support", [None, (0.4, 0.6)])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_missing_values_are_refused_wherever_they_lie(name, support, bad):
    data = dict(zip("yx", draw("grid"), strict=True))
    data[name][7] = bad
    with pytest.raises(ValueError, match=f"{name} has .* value in row 7"):
        estimate(**data, support=support)


def test_replicates_are_one_level_and_may_share_an_error():
    covered = []
    for rng in map(np.random.default_rng, range(200)):
        x = (rng.random((150, 1)) + 1e-6 * rng.random((150, 20))).ravel()
        y = np.repeat(rng.standard_normal(150), 20) + rng.standard_normal(3000)
        low, high = average(y, x, support=(0, 1)).confidence_interval()
        covered.append(low < 0 < high)
    assert np.mean(covered) > 0.9


def test_repeated_random_places_leave_no_false_holes():
    for rng in map(np.random.default_rng, range(50)):
        x = np.repeat(rng.random(200), rng.integers(5, 40, 200))
        assert estimate(x, x).support_size == pytest.approx(1, abs=0.04)


def test_the_interval_allows_for_the_curve_between_bids():
    x = np.repeat([0, 0.2, 0.5, 1], 10_000)
    y = np.exp(-3 * x) + 0.1 * np.random.default_rng(0).standard_normal(40_000)
    low, high = estimate(y, x, support=(0, 1)).confidence_interval()
    assert low < (1 - np.exp(-3)) / 3 < high


def test_coarse_rounding_is_not_taken_for_a_tail():
    y, x = draw(n=5000)
    result = estimate(y, x.round(1))
    assert result.support == pytest.approx((0, 1), abs=1e-12)
    assert result.standard_error < 0.015


@pytest.mark.parametrize("held", [lambda steps: steps * 0.1, lambda steps: np.float32(steps / 10)])
@pytest.mark.parametrize("sign", [1, -1])
def test_rows_that_miss_a_bound_by_rounding_are_on_it(held, sign):
    steps = sign * np.repeat([0, 1, 2, 3, 4], 20)
    result = estimate(np.abs(steps), held(steps), support=sorted([0, sign * 0.3]))
    assert result.value == pytest.approx(0.45)


@pytest.mark.parametrize("start", [0, 2**23, 1_700_000_017])
def test_rows_just_outside_stay_outside(start):
    x = start + np.arange(20_002.0)
    weights = estimate(x, x, support=(start + 1, start + 20_000)).weights
    assert weights[0] == weights[-1] == 0 < weights[1]


def test_the_interval_allows_for_an_edge_that_x_tapers_to():
    covered = []
    for rng in map(np.random.default_rng, range(150)):
        y, x = 2 + 0.5 * rng.standard_normal(1000), rng.beta(4, 4, 1000)
        with contextlib.suppress(ValueError):
            low, high = estimate(y, x).confidence_interval()
            covered.append(low < 2 < high)
    assert sum(covered) > 0.9 * 150


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("round_step", [0.05, 0.1])
def test_heaps_at_round_numbers_pass_for_neither_a_whole_cell_nor_a_tail(share, round_step):
    rng = np.random.default_rng(0)
    steps = np.where(rng.random(30_000) < share, round_step, 0.01)
    result = estimate(np.ones(30_000), np.round(rng.random(30_000) / steps) * steps)
    low, high = result.confidence_interval()
    assert 0.97 < low < 1 < high < 1.03


@pytest.mark.parametrize("rounded", [np.floor, np.ceil])
def test_the_interval_allows_for_x_rounded_to_one_side(rounded):
    x = np.random.default_rng(0).uniform(20, 60, 3000)
    result = average(x, rounded(x), support=(20, 60))
    low, high = result.confidence_interval()
    assert 38 < low < 40 < high < 42
    assert "rounded to one side" in repr(result)
    assert average(x, np.floor(x) + 0.5, support=(20, 60)).standard_error < 0.02


def test_the_interval_allows_for_nights_being_no_part_of_the_support():
    hours = np.arange(24 * 100)
    hours = hours[(hours % 24 >= 8) & (hours % 24 <= 17)]
    y = 10 - 5 * np.cos(2 * np.pi * (hours - 1) / 24)
    result = average(y, hours)
    low, high = result.confidence_interval()
    assert low < y.mean() < high
    assert "are bridged" in repr(result)
