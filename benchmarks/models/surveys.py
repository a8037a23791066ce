"""Designs with the features of real surveys. Each maps a generator to (fit it, true parameters)."""

from functools import partial

import numpy as np
from scipy import stats

from knnidw import models


def expit(t):
    return 1 / (1 + np.exp(-t))


def skewed(rng, n):
    return 1.5 * (rng.exponential(1, n) - 1)


def _choice(v, x, error, **options):
    return partial(models.binary_choice, v - 0.5 + x + error >= 0, v, x, **options), [-0.5, 1]


def _window(v, x, error, **options):
    seen = np.abs(v + error) < 2.5
    fit = partial(models.selection, x - 0.5 + error, v, x, selected=seen, **options)
    return fit, [-0.5, 1]


def _group(rng, n):
    """A dummy that grows likelier with V, as being married does with age."""
    v = rng.uniform(-8, 8, n)
    return v, 1.0 * (rng.random(n) < expit(0.4 * v)), skewed(rng, n)


def _wave(rng, n):
    """A covariate that peaks in the middle of V, as earnings do with age."""
    v = rng.uniform(-9, 9, n)
    return v, np.cos(v / 3) + 0.8 * rng.standard_normal(n), skewed(rng, n)


def shape_by_dummy(rng):
    return _choice(*_group(rng, 10_000))


def shape_by_covariate(rng):
    return _choice(*_wave(rng, 10_000))


def selection_shape_by_dummy(rng):
    return _window(*_group(rng, 5000))


def selection_shape_by_covariate(rng):
    return _window(*_wave(rng, 5000))


def skew_by_covariate(rng, sd=4.0):
    """A random coefficient, so that the error leans one way or the other with x."""
    x, v = rng.uniform(-1.5, 1.5, 2000), rng.normal(0, sd, 2000)
    return _choice(v + 0.5, x, x * (rng.exponential(1, 2000) - 1) + rng.normal(0, 0.3, 2000))


def whole_years(rng):
    x = 1.0 * (rng.random(2000) < 0.4)
    return _choice(np.round(1.4 * x + rng.uniform(-9, 9, 2000)), x, rng.gamma(4, 0.7, 2000) - 2.8)


def _villages(rng, sizes):
    village = np.repeat(np.arange(len(sizes)), sizes)
    x, shock, level = rng.standard_normal((3, len(sizes)))[:, village]
    v = level + rng.logistic(0, 3, len(x))
    return village, (v, x, shock + rng.standard_normal(len(x)))


def clustered(rng, sizes=(30,) * 80):
    village, columns = _villages(rng, sizes)
    return _choice(*columns, clusters=village)


def selection_clustered(rng):
    village, columns = _villages(rng, (30,) * 80)
    return _window(*columns, clusters=village)


def _oversampled(rng):
    """Rows are likelier to be drawn where the error, x and V are high."""
    v, x, error = rng.logistic(0, 3, 5000), rng.standard_normal(5000), skewed(rng, 5000)
    chance = 0.2 + 0.6 * expit(error * (1 + x) + 0.2 * v)
    drawn = rng.random(5000) < chance
    return 1 / chance[drawn], (v[drawn], x[drawn], error[drawn])


def weighted(rng):
    weights, columns = _oversampled(rng)
    return _choice(*columns, weights=weights)


def selection_weighted(rng):
    weights, columns = _oversampled(rng)
    return _window(*columns, weights=weights)


def _valuation(worth, bid, truth, exog=None, **options):
    options = {"support": (0, None)} | options
    return partial(models.mean_threshold, (worth >= bid.T).T, bid, exog, **options), truth


def bids_and_covariate(rng):
    income = rng.uniform(0, 2, 1500)
    worth = (1 + income) * rng.gamma(4, 2.5, 1500)
    return _valuation(worth, rng.choice([4, 8, 13, 20, 28, 38, 50, 70, 95], 1500), [20, 10], income)


def follow_up_bids(rng):
    worth, first = rng.gamma(4, 8, 1000), rng.choice([10, 15, 25, 35, 50, 75.0], 1000)
    return _valuation(worth, np.c_[first, np.where(worth >= first, 2 * first, first / 2)], [32])


def whole_thresholds(rng):
    return _valuation(rng.poisson(5, 2000), rng.integers(0, 16, 2000), [5], discrete=True)


SOUND = [
    shape_by_dummy,
    shape_by_covariate,
    selection_shape_by_dummy,
    selection_shape_by_covariate,
    skew_by_covariate,
    whole_years,
    clustered,
    selection_clustered,
    weighted,
    selection_weighted,
    bids_and_covariate,
    follow_up_bids,
    whole_thresholds,
]


def skew_and_thin_v(rng):
    return skew_by_covariate(rng, sd=1.0)


def eight_clusters(rng):
    return clustered(rng, (150,) * 8)


def uneven_clusters(rng):
    return clustered(rng, (500, 300, 200, *(25,) * 27))


def dummy_on_five_rows(rng):
    x = 1.0 * (np.arange(2000) < 5)
    return _choice(rng.logistic(0, 3, 2000), x, rng.standard_normal(2000))


def offers_stop_at_92_percent(rng):
    return _valuation(rng.lognormal(0, 1, 1000), rng.uniform(0, 4.08, 1000), [np.exp(0.5)])


def heavy_tail_within_support(rng):
    bid = rng.choice([100, 400, 700, 1000, 1500, 2000, 2500, 3000, 5000, 7000], 600)
    worth = rng.lognormal(7, 1.3, 600).clip(max=30_000)
    return _valuation(worth, bid, [2444.8], support=(0, 30_000))


def far_apart_bids(rng, n=1000):
    bid = rng.choice([1, 5, 10, 50, 100, 500], n)
    return _valuation(rng.exponential(30, n), bid, [30])


def far_apart_bids_lognormal(rng):
    bid = rng.choice([1, 5, 10, 50, 100, 500], 5000)
    return _valuation(rng.lognormal(3, 1, 5000), bid, [np.exp(3.5)])


def few_doses(rng):
    dose = np.repeat(np.arange(6.0), 8)
    return _valuation(rng.normal(2.3, 0.6, 48), dose, [2.3], support=None)


HARD = [
    skew_and_thin_v,
    eight_clusters,
    uneven_clusters,
    dummy_on_five_rows,
    offers_stop_at_92_percent,
    heavy_tail_within_support,
    far_apart_bids,
    far_apart_bids_lognormal,
    few_doses,
]

# For quantiles: the thresholds' distribution, a way to draw the offers, and their number.
BIDS = [5, 10, 15, 20, 30, 40, 60]
QUANTILES = {
    "exact_ages": (stats.norm(13.2, 1.2), lambda rng, n: rng.uniform(8, 20, n), 1000),
    "whole_ages": (stats.norm(13.2, 1.2), lambda rng, n: rng.integers(8, 20, n), 1000),
    "seven_bids": (stats.gamma(4, 0, 5), lambda rng, n: rng.choice(BIDS, n), 1000),
    "seven_bids_many_rows": (stats.gamma(4, 0, 5), lambda rng, n: rng.choice(BIDS, n), 20_000),
    "far_apart_bids": (
        stats.expon(0, 30),
        lambda rng, n: rng.choice([1, 5, 10, 50, 100, 500], n),
        5000,
    ),
    "few_doses": (stats.norm(2.3, 0.6), lambda rng, n: np.arange(n) % 6, 48),
}
