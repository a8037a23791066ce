"""What an `Estimate` offers besides its value."""

import pickle

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

from knnidw import average, estimate
from knnidw._estimate.student import critical_value

matplotlib.use("Agg")
RNG = np.random.default_rng(0)
X = RNG.random((300, 2))
Y = X + RNG.standard_normal((300, 2))


@pytest.mark.parametrize("freedom", [1, 1.5, 2, 3.7, 30, 1e3, 1e9])
@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.999])
def test_critical_values(freedom, level):
    expected = stats.t.ppf((1 + level) / 2, freedom)
    assert critical_value(level, freedom) == pytest.approx(expected, rel=1e-5)


def test_interval_and_diagnostics():
    y = Y[:, 0]
    result = estimate(y, X[:, 0], support=(0, 1))
    expected = stats.t.interval(0.9, result.degrees_of_freedom, result.value, result.standard_error)
    assert result.confidence_interval(confidence_level=0.9) == pytest.approx(expected)
    assert type(result.value) is type(result.standard_error) is float
    assert result.effective_sample_size == pytest.approx(1 / np.square(result.weights).sum())
    terms = np.abs(result.weights * y)
    assert result.largest_share == pytest.approx(terms.max() / terms.sum())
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
    np.testing.assert_allclose(
        stated, np.cov([result.value for result in results], rowvar=False), rtol=0.2
    )


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_summary_keeps_names(library):
    frame = pytest.importorskip(library).DataFrame  # polars has no free-threaded wheels
    result = estimate(frame({"zinc": Y[:, 0], "lead": Y[:, 1]}), X, support=(0, [1, 0.5]))
    assert result.names == ["zinc", "lead"]
    title, _, zinc, lead, last = str(result).splitlines()
    assert title == "Integral, support [0, 1] x [0, 0.5]"
    assert zinc.split()[:2] == ["zinc", f"{result.value[0]:.3f}"]
    assert lead.startswith("lead")
    assert last.startswith(f"k = {result.k}, {np.count_nonzero(result.weights)} of 300 rows")


@pytest.mark.parametrize("scale", [0, 1e-200, 1e-5, 1e7, 1e200])
def test_the_summary_at_any_scale(scale):
    result = estimate(Y[:, 0] * scale, X[:, 0])
    printed = float(str(result).splitlines()[2].split()[1])
    assert printed == pytest.approx(result.value, abs=result.standard_error / 10, rel=0)


@pytest.mark.parametrize("x", [X[:, 0], X])
def test_a_result_owns_its_data(x):
    y, x = Y.copy(), x.copy()
    expected, result = estimate(y, x), estimate(y, x)
    y[:] = x[:] = 0
    result = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(result.weights, expected.weights)
    np.testing.assert_array_equal(result.covariance, expected.covariance)


@pytest.mark.parametrize(
    "x", [X[:, 0], pd.DataFrame(X, columns=["$ per $", "_b"]), pd.date_range("2020", periods=300)]
)
def test_the_plot_shows_the_ladder_and_the_weights(x):
    result = average(pd.Series(Y[:, 0], name=r"$\bad$"), x)
    figure = result.plot()
    figure.canvas.draw()
    by_k, by_x = figure.axes[:2]
    ks, values = by_k.lines[0].get_data()
    assert values[list(ks).index(result.k)] == pytest.approx(result.value)
    drawn = by_x.lines[0].get_ydata() if by_x.lines else by_x.collections[0].get_array()
    np.testing.assert_allclose(np.sort(drawn), np.sort(result.weights))
    pyplot.close(figure)
