"""The estimates and their errors, against known truths and exact identities."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from knnidw import models

SPECIALS = {
    "logistic": None,
    "integer": lambda rng, x, z: np.round(rng.logistic(0, 2, len(x))),
    "rounded": lambda rng, x, z: np.round(z + rng.logistic(0, 2, len(x))),
    "jittered": lambda rng, x, z: np.round(rng.logistic(0, 2, len(x))) + 1e-3 * rng.random(len(x)),
    "spread": lambda rng, x, z: np.exp(0.4 * x) * rng.laplace(0, 3, len(x)),
    "cauchy": lambda rng, x, z: 3 * rng.standard_cauchy(len(x)),
}


@pytest.mark.parametrize("special", SPECIALS)
def test_large_samples_find_the_truth(model, sample, special):
    fit = model.fit(sample(1, 60_000, SPECIALS[special]))
    assert np.all(fit.std_errors < 0.03)
    assert np.all(np.abs(fit.params - model.truth) < 4 * fit.std_errors)


def test_errors_match_the_spread_of_estimates(model, sample):
    fits = [model.fit(sample(seed, 1500)) for seed in range(200)]
    z = np.array([(fit.params - model.truth) / fit.std_errors for fit in fits])
    np.testing.assert_allclose(np.sqrt(np.mean(z**2, axis=0)), 1, atol=0.2)


@pytest.mark.parametrize("special", ["logistic", "integer"])
def test_row_order_does_not_matter(model, sample, special):
    s = sample(2, special=SPECIALS[special])
    order = s.rng.permutation(len(s.v))
    shuffled = SimpleNamespace(**{key: v[order] for key, v in vars(s).items() if key != "rng"})
    first, second = model.fit(s), model.fit(shuffled)
    np.testing.assert_allclose(second.params, first.params, atol=1e-7)
    np.testing.assert_allclose(second.std_errors, first.std_errors, rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-140, 7.0, 1e160])
def test_coefficients_are_in_the_users_units(sample, unit):
    s = sample(3)
    y = s.index >= 0
    plain = models.binary_choice(y, s.v, s.x, s.d, s.z)
    moved = models.binary_choice(y, unit * (s.v + 1e6), 3 * s.x + 1e4, s.d, s.z * 1e-200)
    np.testing.assert_allclose(moved.params[1:], unit * plain.params[1:] / [3, 1], rtol=1e-6)
    np.testing.assert_allclose(
        moved.std_errors[1:], unit * plain.std_errors[1:] / [3, 1], rtol=1e-6
    )
    intercept = plain.params[0] - 1e6 - 1e4 * plain.params[1] / 3
    assert moved.params[0] / unit == pytest.approx(intercept, abs=1e-3)


def test_integers_too_large_for_a_float(sample):
    s = sample(3, special=SPECIALS["integer"])
    v, x, far = s.v.astype(int), np.round(9 * s.x).astype(int), 1_760_000_000_000_000_000
    near, shifted = (models.binary_choice(s.index >= 0, v + by, x - by) for by in (0, far))
    assert shifted.params[1] == pytest.approx(near.params[1])
    assert shifted.params[0] == pytest.approx(far * (near.params[1] - 1))


def test_two_categories_are_binary_choice(sample):
    s = sample(4)
    binary = models.binary_choice(s.index >= 0, s.v, s.x, s.d, s.z)
    ordered = models.ordered_choice(np.where(s.index >= 0, 7, 2), s.v, s.x, s.d, s.z)
    np.testing.assert_allclose(ordered.params, binary.params * [-1, 1, 1])
    np.testing.assert_allclose(ordered.std_errors[1:], binary.std_errors[1:])
    assert ordered.std_errors[0] == pytest.approx(binary.std_errors[0], rel=0.01)


def test_known_density_agrees_with_the_textbook_formula(sample):
    s = sample(5, special=lambda rng, x, z: rng.logistic(0, 2, len(x)))
    density, seen = stats.logistic(0, 2).pdf, np.abs(s.index) < 2
    y = np.where(seen, s.rest, np.nan)
    fit = models.selection(y, s.v, s.x, s.d, s.z, selected=seen, density=density)
    x, z = (np.column_stack([np.ones(len(y)), s.x, last])[seen] for last in (s.d, s.z))
    weighted = z.T / density(s.v[seen])
    textbook = np.linalg.solve(weighted @ x, weighted @ y[seen])
    influence = np.linalg.solve(weighted @ x, weighted * (y[seen] - x @ textbook))
    # Calibration takes out noise, whose variance is the gap between the two variances.
    removed = np.sum(influence**2, axis=1) - fit.std_errors**2
    assert np.all(removed > 0)
    assert np.all(np.abs(fit.params - textbook) < 3 * np.sqrt(removed))


def test_known_density_as_a_number_an_array_or_a_function(sample):
    s = sample(6, 20_000, lambda rng, x, z: rng.uniform(-10, 10, len(x)))
    forms = 0.05, np.full(len(s.v), 0.05), stats.uniform(-10, 20).pdf
    for density in forms:
        fit = models.binary_choice(s.index >= 0, s.v, s.x, s.d, s.z, density=density)
        assert np.all(np.abs(fit.params - [0.5, -0.5, 1]) < 3 * fit.std_errors)
        assert "known density" in fit.summary()


def test_controls_enter_the_first_stage_only(sample):
    s = sample(7, 50_000, lambda rng, x, z: 2 * (z**2 - 1) + rng.logistic(0, 3, len(x)))
    options = {"within": (-1, 2), "controls": s.z**2}
    fit = models.latent_index(s.index, s.v, s.x, s.d, s.z, **options)
    assert fit.names == ["exog", "endog"]
    assert np.all(fit.std_errors < 0.03)
    assert np.all(np.abs(fit.params - [-0.5, 1]) < 3 * fit.std_errors)


@pytest.mark.parametrize("link", ["mean", "spread"])
def test_a_curved_first_stage_does_no_harm(model, sample, link):
    def special(rng, x, z):
        noise = rng.logistic(0, 2, len(x))
        return z * z - 1 + 1.3 * noise if link == "mean" else (1 + 0.7 * np.abs(z)) * noise

    fit = model.fit(sample(7, 60_000, special))
    assert np.all(np.abs(fit.params - model.truth) < 3 * fit.std_errors)


def test_a_truncated_sample_is_recognised_in_its_population():
    def z_scores(seed):
        rng = np.random.default_rng(seed)
        v, x = np.round(rng.logistic(0, 2.5, 1500)), rng.integers(0, 2, 1500)
        y = v + x + rng.standard_normal(1500)
        fit = models.truncated_regression(y[y > 0], v[y > 0], x[y > 0], population=(v, x, None))
        return (fit.params - [0, 1, 1]) / fit.std_errors

    np.testing.assert_allclose(np.std([z_scores(seed) for seed in range(300)], axis=0), 1, atol=0.1)


def test_censored_rows_do_not_count_in_latent_index(sample):
    s = sample(8, 30_000)
    fit = models.latent_index(s.index.clip(0, 2), s.v, s.x, s.d, s.z, within=(0, 2))
    assert np.all(np.abs(fit.params - [-0.5, 1]) < 3 * fit.std_errors)


@pytest.mark.parametrize(("slope", "shift"), [(-2, 0), (1, 6), (0.5, 100)])
def test_truncation_of_any_direction_and_severity(sample, slope, shift):
    s, other = sample(9, 30_000), sample(10, 20_000)
    y = slope * s.v + shift + s.rest
    seen = (column[y >= 0] for column in (y, s.v, s.x, s.d, s.z))
    fit = models.truncated_regression(*seen, population=(other.v, other.x, other.z))
    assert np.all(fit.std_errors < 0.04)
    assert np.all(np.abs(fit.params - [0.5 + shift, slope, -0.5, 1]) < 3.5 * fit.std_errors)


def test_a_dummy_on_few_rows_gets_a_wide_error_and_spoils_nothing(sample):
    s = sample(11, 50_000)
    exog = np.column_stack([s.x, np.arange(len(s.x)) == 1, np.arange(len(s.x)) % 5000 == 2])
    fit = models.binary_choice(s.index >= 0, s.v, exog, s.d, s.z)
    assert 1 < fit.std_errors[2] < 30
    assert np.all(np.abs(fit.params - [0.5, -0.5, 0, 0, 1]) < 3.5 * fit.std_errors)


def test_an_outcome_without_noise(sample):
    s = sample(12)
    fit = models.binary_choice(s.v + 1 - s.x >= 0, s.v, s.x)
    np.testing.assert_allclose(fit.params, [1, -1], atol=0.03)


def test_marginal_effects_and_their_errors():
    # The index V + x is N(0, 10) and e is N(0, 1), so the mean slope is the N(0, 11) density at 0.
    truth, z = stats.norm.pdf(0, scale=11**0.5) * np.array([1, 0.5]), []
    for seed in range(200):
        v, x, e = np.random.default_rng(seed).standard_normal((3, 1500)) * [[3], [2], [1]]
        effects = models.binary_choice(v + 0.5 * x + e > 0, v, x).marginal_effects()
        z.append((effects.params - truth) / effects.std_errors)
    np.testing.assert_allclose(np.sqrt(np.mean(np.square(z), axis=0)), 1, atol=0.2)


def test_overidentification_has_size_and_power(sample):
    valid, invalid = [], []
    for seed in range(150):
        s = sample(seed)
        for pvalues, second in (valid, s.z**2), (invalid, s.e + s.rng.standard_normal(len(s.e))):
            fit = models.binary_choice(s.index >= 0, s.v, s.x, s.d, np.column_stack([s.z, second]))
            test = fit.overidentification()
            assert test.pvalue == pytest.approx(stats.chi2.sf(test.statistic, 1))
            pvalues.append(test.pvalue)
    assert stats.kstest(valid, "uniform").pvalue > 0.01
    assert max(invalid) < 0.01


@pytest.mark.parametrize(
    ("offers", "thresholds", "support"),
    [
        (stats.uniform(8, 12), stats.norm(13, 1.1), None),
        (stats.randint(8, 20), stats.norm(13.2, 1.1), None),
        (stats.uniform(0, 10), stats.expon(), None),  # the offers stop just where W does
        (stats.uniform(0.3, 10), stats.expon(), (0, np.inf)),
        (
            stats.rv_discrete(values=([0, 5, 10, 15, 20, 30, 70], [1 / 7] * 7)),
            stats.gamma(4, 0, 4),
            None,
        ),
    ],
)
def test_mean_threshold(offers, thresholds, support):
    rng = np.random.default_rng(13)
    offer = offers.rvs(size=50_000, random_state=rng)
    accepted = thresholds.rvs(len(offer), random_state=rng) >= offer
    result = models.mean_threshold(accepted, offer, support=support)
    low, high = result.confidence_interval(0.999)
    assert low < thresholds.mean() < high
    assert result.standard_error < 0.04 * thresholds.std()
    assert result.weights.sum() == pytest.approx(np.ptp(offer), rel=0.02)


@pytest.mark.parametrize("noise", [0, 0.05, 1])
def test_a_large_sample_gives_one_answer_in_any_order(noise):
    rng = np.random.default_rng(0)
    v, x = rng.logistic(0, 4, 50_000), rng.standard_normal(50_000)
    v[0], rare = -15, np.arange(50_000) < 17  # a logit's first rows hold one row of this group
    y = v + x + noise * rng.standard_normal(50_000) >= 0
    exog = np.column_stack([x, rare])
    first, second = (models.binary_choice(y[::by], v[::by], exog[::by]) for by in (1, -1))
    assert np.all(np.abs(first.params - second.params) < 0.05 * first.std_errors)
    assert np.all(np.abs(first.params - [0, 1, 0]) < 4 * first.std_errors)


@pytest.mark.parametrize("link", ["dummy", "wave"])
def test_the_shape_of_v_may_depend_on_a_covariate(link):
    rng = np.random.default_rng(14)
    v, error = rng.uniform(-9, 9, 200_000), 1.5 * (rng.exponential(1, 200_000) - 1)
    x = rng.logistic(size=len(v)) < 0.5 * v
    if link == "wave":
        x = np.cos(v / 3) + 0.8 * rng.standard_normal(len(v))
    choice = models.binary_choice(v - 0.5 + x + error >= 0, v, x)
    selection = models.selection(x - 0.5 + error, v, x, selected=np.abs(v + error) < 2.5)
    for fit in choice, selection:
        np.testing.assert_allclose(fit.params, [-0.5, 1], atol=0.07)


def test_whole_numbers_with_a_weak_link(model, sample):
    s = sample(16, 50_000, lambda rng, x, z: np.round(0.08 * z + rng.logistic(0, 2, len(x))))
    fit = model.fit(s)
    assert np.all(fit.std_errors < 0.02)
    assert np.all(np.abs(fit.params - model.truth) < 4 * fit.std_errors)


def test_whole_years_that_differ_by_group():
    rng = np.random.default_rng(15)
    x = rng.random(20_000) < 0.1
    v = np.round(1.4 * x + rng.uniform(-9, 9, len(x)))
    fit = models.binary_choice(v + x + rng.standard_normal(len(x)) >= 0, v, x)
    assert np.all(fit.std_errors < [0.03, 0.085])
    assert np.all(np.abs(fit.params - [0, 1]) < 3 * fit.std_errors)


@pytest.mark.parametrize("levels", [[-4, -2.4, -0.8, 0.8, 2.4, 4], [-9, -7, -5, -3, -2, -1]])
def test_levels_that_differ_by_rounding_are_one(levels):
    counts = [67, 296, 4, 23, 134, 50, 6, 20]
    exact, fuzzy = (np.repeat([*levels, 0.3, twin], counts) for twin in (0.3, 0.1 * 3))
    x, error = np.random.default_rng(0).standard_normal((2, 600))
    y = exact - np.mean(levels) + x + error > 0
    expected = models.binary_choice(y, exact, x, assume_support=True).params
    assert models.binary_choice(y, fuzzy, x, assume_support=True).params == pytest.approx(expected)
