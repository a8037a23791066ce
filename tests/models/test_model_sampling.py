"""Clusters, survey weights, counts and missing rows."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from knnidw import models


def rows_of(s, rows):
    return SimpleNamespace(**{key: each[rows] for key, each in vars(s).items() if key != "rng"})


@pytest.fixture
def fit(model):
    if model.name == "truncated":
        pytest.skip("its sampling is read from data frames, as in the tests of formulas")
    return model.fit


def test_counts_stand_for_repeated_rows(fit, sample):
    s = sample(0)
    counts = s.rng.integers(0, 4, len(s.v))
    grouped, long = fit(s, counts=counts), fit(rows_of(s, np.arange(len(s.v)).repeat(counts)))
    assert grouped.nobs == counts.sum()
    np.testing.assert_array_equal(
        [grouped.params, grouped.std_errors], [long.params, long.std_errors]
    )


def test_weights_undo_a_biased_sample_at_any_scale(fit, model, sample):
    s = sample(1, 60_000)
    chance = 0.1 + 0.8 / (1 + np.exp(-3 * s.e * (1 + s.x) - 0.3 * s.v))
    drawn = s.rng.random(len(chance)) < chance
    plain, weighted, scaled = (
        fit(rows_of(s, drawn), weights=each)
        for each in (None, 1 / chance[drawn], 1e300 / chance[drawn])
    )
    assert np.any(np.abs(plain.params - model.truth) > 4 * plain.std_errors)
    assert np.all(np.abs(weighted.params - model.truth) < 3 * weighted.std_errors)
    np.testing.assert_allclose(scaled.std_errors, weighted.std_errors, rtol=1e-6)


def test_copies_within_a_cluster_add_no_information(fit, sample):
    s = sample(2)
    rows = np.arange(len(s.v)).repeat(4)
    copied = fit(rows_of(s, rows), clusters=[f"village {row}" for row in rows])
    np.testing.assert_allclose(copied.std_errors, fit(s).std_errors, rtol=0.15)
    assert "2,000 clusters" in copied.summary()


def test_clusters_need_not_come_in_runs(fit, sample):
    s, village = sample(2), np.arange(2000) // 40
    order = s.rng.permutation(2000)
    mixed = fit(rows_of(s, order), clusters=village[order])
    np.testing.assert_allclose(mixed.conf_int(), fit(s, clusters=village).conf_int(), rtol=1e-6)


def villages(seed, sizes, **options):
    rng, village = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    x, shock = rng.standard_normal((2, len(sizes)))[:, village]
    v = rng.logistic(0, 3, len(x))
    y = v + x + shock + rng.standard_normal(len(x)) >= 0
    return models.binary_choice(y, v, **({"exog": x, "clusters": village} | options))


@pytest.mark.parametrize("sizes", [[25] * 40, [80] * 12])
def test_intervals_cover_with_few_clusters(sizes):
    ends = np.array([villages(seed, sizes).conf_int()[1] for seed in range(200)])
    assert 0.91 <= np.mean((ends[:, 0] <= 1) & (ends[:, 1] >= 1)) <= 0.99


def test_equal_clusters_give_students_interval_for_a_mean():
    fit = villages(0, [150] * 8, exog=None)
    expected = stats.t.interval(0.95, 7, fit.params[0], fit.std_errors[0])
    assert fit.conf_int()[0] == pytest.approx(expected)
    assert fit.pvalues[0] == pytest.approx(2 * stats.t.sf(abs(fit.tstats[0]), 7))


def test_too_few_clusters():
    for sizes in [300] * 4, [1000, 800, 10, 10, 10, 10]:
        with pytest.raises(models.IdentificationError, match="too few clusters"):
            villages(0, sizes, exog=None)
    one_treated = villages(0, [100] * 20, exog=np.arange(2000) < 100)
    assert np.isnan(one_treated.std_errors).tolist() == [False, True]
    assert "no standard error" in one_treated.summary()
    with pytest.raises(models.IdentificationError, match="too few clusters"):
        one_treated.wald_test([0, 1])


def test_missing_rows_are_omitted_and_counted(fit, sample):
    s = sample(3)
    village = pd.Series(np.arange(len(s.v)) % 50).astype(str).mask(lambda each: each.index == 9)
    s.x[3], s.v[5] = np.nan, np.nan
    kept = ~np.isin(np.arange(len(s.v)), [3, 5, 9])
    omitted = fit(s, clusters=village, nan_policy="omit")
    np.testing.assert_allclose(omitted.cov, fit(rows_of(s, kept), clusters=village[kept]).cov)
    assert "missing: 3 rows" in omitted.summary()


def test_a_selected_row_without_y_still_tells_the_density(sample):
    s = sample(4, 100_000)
    y = np.where(s.rng.random(len(s.v)) < 0.7, np.nan, s.rest)
    selected = np.abs(s.v + 2 * s.e - 3) < 2
    fit = models.selection(y, s.v, s.x, s.d, s.z, selected=selected, nan_policy="omit")
    assert fit.nobs == len(y)
    assert np.all(np.abs(fit.params - [0.5, -0.5, 1]) < 3 * fit.std_errors)


ONES = np.ones(2000)
BAD = {
    "weights.* must not be negative, but row 4": {"weights": np.where(np.arange(2000) == 4, -1, 1)},
    "counts must be whole": {"counts": 1.5 * ONES},
    "past the limit": {"counts": 1e9 * ONES},
    "no row is left": {"weights": 0 * ONES},
    "weights must be one column": {"weights": np.ones((2000, 2))},
    "clusters has a missing value in row 0": {"clusters": [None] + ["a", "b"] * 999 + ["c"]},
    "weights has an infinite value": {"weights": np.inf * ONES, "nan_policy": "omit"},
    "but counts has 5": {"counts": ONES[:5]},
    "nan_policy must be": {"nan_policy": "propagate"},
}


@pytest.mark.parametrize("message", BAD)
def test_each_fault_has_its_own_error(sample, message):
    s = sample(5)
    with pytest.raises(ValueError, match=message):
        models.binary_choice(s.index >= 0, s.v, s.x, **BAD[message])
