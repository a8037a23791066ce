"""Willingness to pay and dose-response."""

import numpy as np
import pytest
from scipy import stats

from knnidw import models


def test_bounds_are_turnbulls():
    # The shares of yes are 0.9, 0.5, 0.6 and 0.1, and the middle two are pooled.
    bid, counts = np.repeat([10, 20, 30, 50], 2), [90, 10, 50, 50, 60, 40, 10, 90]
    arguments = {"accepted": [1, 0] * 4, "offer": bid, "counts": counts}
    result = models.mean_threshold(**arguments, support=(0, 100))
    least, most = 10 * (0.9 + 0.55 + 0.55) + 20 * 0.1, 10 + 10 * (0.9 + 0.55) + 20 * 0.55 + 50 * 0.1
    assert result.bounds() == pytest.approx((least, most), abs=0.5)
    assert least < result.value < most
    assert "The answers alone put the mean between 22" in result.summary()
    assert result.value == pytest.approx(result.offset + result.weights @ arguments["accepted"])
    assert models.mean_threshold(**arguments).bounds() == (-np.inf, np.inf)


def test_an_unseen_tail_can_only_add():
    rng = np.random.default_rng(0)
    bid = rng.choice([100, 400, 700, 1000, 1500, 2000, 2500, 3000, 5000, 7000], 600)
    result = models.mean_threshold(rng.lognormal(7, 1.5, 600) >= bid, bid, support=(0, None))
    (low, high), least = result.confidence_interval(), result.bounds()[0]
    assert 0.7 * least < low < least < result.value
    assert high - result.value > 1.5 * (result.value - low)
    assert sum(result.variance_components.values()) == pytest.approx(result.standard_error**2)


@pytest.mark.parametrize("levels", [np.arange(12), np.array([0, 1, 2, 5, 10, 20, 50, 100])])
def test_thresholds_on_the_offers_own_levels(levels):
    rng = np.random.default_rng(1)
    x = rng.random(40_000) < 0.5
    worth, offer = levels[rng.binomial(5, 0.5, len(x)) + x], rng.choice(levels, len(x))
    result = models.mean_threshold(worth >= offer, offer, x, discrete=True, support=(0, None))
    truth = [worth.mean(), worth[x].mean() - worth[~x].mean()]
    assert np.all(np.abs(result.params - truth) < 3 * result.std_errors)
    assert np.all(result.std_errors < 0.05 * worth.std())
    assert "discrete=True and the answers put" in result.summary()
    assert result.quantile(0.5) == levels[3]
    assert result.quantile_interval(0.5) == (levels[3], levels[3])
    least, most = models.mean_threshold(worth >= offer, offer, support=(0, None)).bounds()
    assert least == pytest.approx(worth.mean(), rel=0.03)
    assert most > least + 0.9


def test_covariates_with_support_and_offers_that_depend_on_them():
    rng = np.random.default_rng(2)
    rich = rng.random(50_000) < 0.4
    worth, offer = rng.gamma(2, 10 + 10 * rich), rng.uniform(2, 120 + 80 * rich)
    result = models.mean_threshold(worth >= offer, offer, rich, support=(0, None))
    assert result.names == ["mean", "exog"]
    assert result.value == result.params[0]
    assert np.all(np.abs(result.params - [28, 20]) < np.minimum(3 * result.std_errors, 2))
    assert result.quantile(0.5) == pytest.approx(np.median(worth), rel=0.04)


@pytest.mark.parametrize("design", ["levels", "continuous", "random follow-up"])
def test_follow_up_bids(design):
    rng = np.random.default_rng(3)
    worth, first = rng.gamma(4, 8, 40_000), rng.choice([10, 15, 25, 35, 50, 75.0], 40_000)
    first = rng.uniform(8, 75, len(worth)) if design == "continuous" else first
    step = rng.choice([1.2, 2.5], len(worth)) if design == "random follow-up" else 2
    bids = np.column_stack([first, np.where(worth >= first, first * step, first / step)])
    answers = worth[:, None] >= bids
    result = models.mean_threshold(answers, bids, support=(0, None))
    assert abs(result.value - 32) < 3 * result.standard_error < 0.8
    assert result.nobs == len(worth)
    assert "offer1 are used as follow-ups" in result.summary()
    assert result.value == pytest.approx(result.offset + np.sum(result.weights * answers))
    bids[answers[:, 0], 1] = np.nan  # asked only after a no
    partial = models.mean_threshold(answers, bids, support=(0, None), nan_policy="omit")
    assert abs(partial.value - 32) < 3 * partial.standard_error
    with pytest.raises(ValueError, match="offer1 must be above offer0 after a yes"):
        models.mean_threshold(answers, np.column_stack([first, 2 * first]))


@pytest.mark.parametrize("offers", [stats.uniform(8, 12), stats.randint(8, 20)])
@pytest.mark.parametrize("copies", [1, 3])
def test_quantile_intervals_cover_and_are_not_wide(offers, copies):
    truth, found = stats.norm(13.2, 1.2), []
    for rng in map(np.random.default_rng, range(60)):
        offer, counts = offers.rvs(size=800, random_state=rng), np.full(800, copies)
        accepted = truth.rvs(800, random_state=rng) >= offer
        result = models.mean_threshold(accepted, offer, counts=counts, clusters=np.arange(800))
        found.append([result.quantile(0.4), *result.quantile_interval(0.4)])
    error, low, high = np.transpose(found) - truth.ppf(0.4)
    assert np.mean((low < 0) & (high > 0)) >= 0.9
    assert np.median(high - low) < 6 * np.sqrt(np.mean(error**2)) < 1.1


def test_quantiles_beyond_the_offers_are_refused():
    rng = np.random.default_rng(4)
    offer = rng.choice([30, 40, 50], 3000)
    result = models.mean_threshold(100 * rng.beta(2, 3, 3000) >= offer, offer, support=(0, 100))
    assert result.quantile([0.4, 0.6]) == pytest.approx(
        100 * stats.beta(2, 3).ppf([0.4, 0.6]), abs=2
    )
    with pytest.raises(models.IdentificationError, match="beyond the offers"):
        result.quantile(0.9)
    with pytest.raises(ValueError, match="between 0 and 1"):
        result.quantile(50)


def test_refusals_speak_of_offers():
    offer = np.repeat([30, 40, 50], 100)
    with pytest.raises(
        models.IdentificationError, match=r"a yes is 0\.4.* highest offers"
    ) as error:
        models.mean_threshold(np.arange(300) % 100 < 90 - offer, offer)
    assert "residual" not in str(error.value)
