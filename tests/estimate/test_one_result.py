"""What an `Estimate` offers besides its value."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from knnidw import average, estimate
from knnidw._estimate.student import critical_value

RNG = np.random.default_rng(0)
X = RNG.random((300, 2))
Y = X + RNG.standard_normal((300, 2))


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.999])
def test_critical_values(level):
    freedom = np.array([1, 1.01, 1.5, 2, 3.7, 30, 1e3, 1e9, np.inf])
    expected = stats.t.ppf((1 + level) / 2, freedom)
    np.testing.assert_allclose(critical_value(level, freedom), expected, rtol=1e-5)


@pytest.mark.parametrize("x", [X[:, 0], X])
def test_interval_and_diagnostics(x):
    y = Y[:, 0]
    result = estimate(y, 2 * x, support=(0, 2))
    expected = stats.t.interval(0.9, result.degrees_of_freedom, result.value, result.standard_error)
    assert result.confidence_interval(confidence_level=0.9) == pytest.approx(expected)
    assert type(result.value) is type(result.standard_error) is type(result.quantile(0.5)) is float
    assert (type(result.k), result.names, result.note) == (int, None, "")
    assert result.value == pytest.approx(result.weights @ y)
    shares = result.weights / result.support_size
    assert result.effective_sample_size == pytest.approx(1 / (shares @ shares), rel=0.01)
    terms = np.abs(result.weights * y)
    assert result.largest_share == pytest.approx(terms.max() / terms.sum())
    assert list(result.variance_components) == ["noise", "interpolation", "bias", "support"]
    assert sum(result.variance_components.values()) == pytest.approx(result.standard_error**2)
    with pytest.raises(ValueError, match="between 0 and 1"):
        result.confidence_interval(95)


def test_covariance_matches_the_scatter():
    rng = np.random.default_rng(1)
    mixing = np.array([[1, 0.8], [0, 0.6]])
    results = [
        estimate(x[:, None] * (rng.standard_normal((400, 2)) @ mixing), x, support=(0, 1))
        for x in rng.random((600, 400))
    ]
    stated = np.mean([result.covariance for result in results], axis=0)
    scatter = np.cov([result.value for result in results], rowvar=False)
    np.testing.assert_allclose(stated, scatter, rtol=0.2)


def test_declustering_weights_undo_uneven_sampling():
    x = RNG.random((3000, 2)) ** 2
    result = estimate(3 * x, 5 * x, support=(0, 5))
    assert result.declustering_weights.min() >= 0
    assert result.declustering_weights.sum() == pytest.approx(1)
    np.testing.assert_allclose(result.quantile([0.25, 0.5]), [[0.75] * 2, [1.5] * 2], atol=0.05)
    with pytest.raises(ValueError, match="q must be from 0 to 1"):
        result.quantile(50)


def test_the_extreme_quantiles_come_from_rows_with_weight():
    result = average([9, 1, 5, -4], [0, 1, 2, 3], support=(1, 3), hold=True)
    assert result.quantile([0, 0.5, 0.51, 1]).tolist() == [1, 1, 5, 5]


def test_a_yes_no_that_never_varies_gets_the_binomial_limit():
    x = np.linspace(0.01, 1.99, 100)
    never, always = (estimate(np.full(100, y), x, support=(0, 2)) for y in (False, True))
    limit = 2 * stats.binomtest(0, 100).proportion_ci().high
    assert never.confidence_interval() == pytest.approx((0, limit), rel=0.02)
    assert always.confidence_interval() == pytest.approx((2 - limit, 2), rel=1e-3)
    assert estimate(np.ones(100), x, support=(0, 2)).confidence_interval() == pytest.approx((2, 2))


def test_floats_that_are_all_zero_are_no_yes_no():
    x = np.linspace(0.01, 1.99, 100)
    y = pd.DataFrame({"rain": 0.0, "cases": 0, "wet": False}, x)
    rain, cases, wet = average(y).confidence_interval()[1]
    assert rain == 0 < cases == wet
    assert average(np.zeros(100), x).confidence_interval() == (0, 0)


def test_a_window_with_no_yes_gets_a_limit_but_a_dry_spell_does_not():
    x, wet = np.linspace(0, 10, 1000, endpoint=False), RNG.random(1000) < np.r_[0:1:1000j] - 0.5
    results = average(np.c_[wet, 2.5 * wet], x, every=1)
    low, high = results.confidence_interval()
    assert low[0, 0] <= 0 < 0.005 < high[0, 0] < 0.05
    freedom, error = results.degrees_of_freedom[0, 1], results.standard_error[0, 1]
    assert high[0, 1] - low[0, 1] == pytest.approx(2 * stats.t.ppf(0.975, freedom) * error)
    assert results[0].confidence_interval()[1].tolist() == high[0].tolist()


def test_a_stray_row_gets_a_note():
    x = np.r_[X[1:, 0], -999]
    assert "leaves out 1 stray row" in average(Y, x).note


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_summary_keeps_names(library):
    frame = pytest.importorskip(library).DataFrame
    result = estimate(frame({"zinc": Y[:, 0], "<lead>": Y[:, 1]}), X, support=(0, [1, 0.5]))
    assert result.names == ["zinc", "<lead>"] == result.to_frame().index.tolist()
    title, header, zinc, lead, last = str(result).splitlines()
    assert title == "Integral, support [0, 1] x [0, 0.5]"
    assert header.split()[-4:] == list(result.variance_components)
    noise = result.variance_components["noise"][0] / result.standard_error[0] ** 2
    assert [zinc.split()[at] for at in (0, 1, -4)] == [
        "zinc",
        f"{result.value[0]:.3f}",
        f"{noise:.0%}",
    ]
    assert lead.startswith("<lead>")
    assert last.startswith(f"k = {result.k}, {(X[:, 1] <= 0.5).sum()} of 300 rows")
    assert "<td>&lt;lead&gt;</td>" in result._repr_html_()


@pytest.mark.parametrize("scale", [0, 1e-200, 1e-5, 1e7, 1e200])
def test_the_summary_at_any_scale(scale):
    result = estimate(Y[:, 0] * scale, X[:, 0])
    printed = float(str(result).splitlines()[2].split()[1])
    assert printed == pytest.approx(result.value, abs=result.standard_error / 10, rel=0)


def test_a_variance_beyond_a_float_is_refused():
    with pytest.raises(ValueError, match="rescale"):
        _ = estimate(Y * 1e200, X[:, 0]).covariance


def test_a_long_summary_shows_its_two_ends():
    lines = str(average(Y[:, 0], X[:, 0], every=0.01)).splitlines()
    assert [line.split()[0] for line in lines[2:4] + lines[8:9] + lines[14:15]] == [
        "0.0",
        "0.01",
        "...",
        "0.99",
    ]


@pytest.mark.parametrize("form", [np.array, pd.Series, pd.DataFrame])
@pytest.mark.parametrize("options", [{}, {"support": (0, 1)}, {"hold": True}])
def test_a_result_owns_its_data(form, options):
    y, x = form(Y[:, 0].copy()), form(X[:, 0].copy())
    expected, result = estimate(y.copy(), x.copy(), **options), estimate(y, x, **options)
    y[:] = x[:] = 0
    result = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(result.weights, expected.weights)
    result.weights[:100] *= 5
    for name in "covariance", "declustering_weights", "effective_sample_size", "largest_share":
        np.testing.assert_array_equal(getattr(result, name), getattr(expected, name))
