"""Arguments in, results out, and the errors in between."""

import doctest
import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import knnidw
from knnidw import models
from knnidw.models._distributions import wald_tail


@pytest.fixture
def frame(sample):
    s = sample(1)
    return pd.DataFrame({"y": s.index >= 0, "v": s.v, "x": s.x, "d": s.d, "z": s.z})


def fit_frame(frame):
    return models.binary_choice(frame["y"], frame["v"], frame[["x"]], frame["d"], frame[["z"]])


def test_names_come_out_and_the_numbers_stay(frame):
    pl = pytest.importorskip("polars")  # it has no wheels for free-threaded Python
    plain = models.binary_choice(*(frame[name].tolist() for name in frame))
    labelled, polars = fit_frame(frame.convert_dtypes()), fit_frame(pl.from_pandas(frame))
    assert plain.names == ["const", "exog", "endog"]
    assert labelled.names == polars.names == ["const", "x", "d"]
    np.testing.assert_array_equal(labelled.params, plain.params)
    np.testing.assert_array_equal(polars.params, plain.params)
    assert labelled.cov.loc["d", "d"] == pytest.approx(labelled.std_errors["d"] ** 2)
    assert labelled.conf_int(0.9).loc["d"].tolist() == pytest.approx(
        stats.norm.interval(0.9, plain.params[2], plain.std_errors[2])
    )
    np.testing.assert_allclose(plain.pvalues, 2 * stats.norm.sf(np.abs(plain.tstats)))
    assert list(labelled.marginal_effects().params.index) == ["v", "x", "d"]


def test_inputs_stay_unchanged_and_results_can_be_pickled(model, sample):
    s = sample(2)
    for column in s.v, s.x, s.d, s.z, s.index, s.rest:
        column.flags.writeable = False
    fit = model.fit(s)
    assert pickle.loads(pickle.dumps(fit)).summary() == fit.summary()


def test_results_share_no_memory(sample):
    s = sample(2)
    y = 1.0 * (s.index >= 0)
    expected = models.binary_choice(y, s.v, s.x).marginal_effects().params
    fit, mean = models.binary_choice(y, s.v, s.x), models.mean_threshold(y, -s.v)
    size, variance = mean.effective_sample_size, mean.covariance.item()
    for array in y, s.v, s.x, fit.params, mean.weights, mean.covariance:
        array[::2] = 0
    np.testing.assert_array_equal(fit.marginal_effects().params, expected)
    assert (mean.effective_sample_size, mean.covariance.item()) == (size, variance)


def test_summary_as_text_and_as_html(frame):
    name = "<script>$a_$</script>"
    fit = models.binary_choice(frame.y.rename(name), frame.v.rename(name), frame.x.rename(name))
    summary = fit.summary()
    assert repr(summary) == str(fit)
    assert f"{fit.params[name]:.2f}" in summary
    assert "<script>" not in summary._repr_html_()
    assert "&lt;script&gt;" in fit._repr_html_()
    figure = pytest.importorskip("matplotlib.figure").Figure()
    fit.plot(figure.subplots())
    figure.draw_without_rendering()


def test_plot_shows_the_ends(model, sample):
    ax = model.fit(sample(3)).plot(pytest.importorskip("matplotlib.figure").Figure().subplots())
    residual, share = ax.lines[-1].get_data()
    assert np.all(np.diff(residual) > 0)
    assert share[0] < 0.05
    assert share[-1] > 0.95 if model.name in ("binary", "ordered") else share[-1] < 0.05
    assert share.max() > 0.5


def test_a_plot_of_bids_shows_the_bids_and_passes_no_verdict():
    rng = np.random.default_rng(0)
    bid = rng.choice([6, 12, 24, 48], 2000)
    fit = models.mean_threshold(rng.uniform(0, 80, 2000) >= bid, bid, support=(0, 80))
    fit.plot(ax := pytest.importorskip("matplotlib.figure").Figure().subplots())
    (line,) = ax.lines
    np.testing.assert_allclose(line.get_xdata(), [48, 24, 12, 6])
    assert not ax.get_title()


def test_mean_threshold_is_an_estimate():
    rng = np.random.default_rng(5)
    offer = rng.uniform(5, 25, 4000)
    accepted = rng.normal(13, 2, len(offer)) >= offer
    result = models.mean_threshold(accepted, offer)
    assert isinstance(result, knnidw.Estimate)
    for name in dir(knnidw.Estimate):
        if not name.startswith("_"):  # inherited members would read state that is not there
            assert name in vars(result) or name in {*vars(type(result)), *vars(models.Table)}
    figures = result.to_frame(confidence_level=0.9).loc["mean", ["low", "high", "rows"]]
    assert figures.tolist() == [*result.confidence_interval(0.9), 4000]
    weights = result.weights
    assert result.value == pytest.approx(result.offset + weights @ accepted)
    assert result.offset == pytest.approx(5, abs=0.2)
    assert result.covariance.tolist() == [[pytest.approx(result.standard_error**2)]]
    assert result.confidence_interval(0.9) == pytest.approx(
        stats.t.interval(0.9, result.degrees_of_freedom, result.value, result.standard_error)
    )
    assert result.support == (offer.min(), offer.max())
    assert result.support_size == pytest.approx(weights.sum(), rel=0.02)
    assert result.effective_sample_size == pytest.approx(weights.sum() ** 2 / (weights @ weights))
    assert result.largest_share == pytest.approx(weights[accepted].max() / (weights @ accepted))
    assert (result.k, result.names) == (63, ["mean"])
    figure = pytest.importorskip("matplotlib.figure").Figure()
    assert result.plot(figure.subplots()) is figure
    assert pickle.loads(pickle.dumps(result)).value == result.value
    assert models.mean_threshold(accepted, offer, support=(0, None)).support == (0, offer.max())


def test_ordered_categories_and_their_labels(sample):
    s = sample(6)
    y = pd.cut(pd.Series(s.index), [-99, 0, 1.5, 99], labels=["low", "mid", "high"])
    labelled, coded = (models.ordered_choice(each, s.v) for each in (y, y.cat.codes + 2e7))
    assert labelled.names == models.ordered_choice(y.array, s.v).names == ["cut mid", "cut high"]
    assert coded.names == ["cut 20000001", "cut 20000002"]
    np.testing.assert_array_equal(labelled.params, coded.params)
    with pytest.raises(ValueError, match="y has a missing value in row 3"):
        models.ordered_choice(y.mask(y.index == 3), s.v)
    with pytest.raises(TypeError, match="ordered categories"):
        models.ordered_choice(y.cat.as_unordered(), s.v)


def test_truncated_outcome_of_huge_scale(sample):
    s = sample(7)
    seen = s.index >= 0
    plain, huge = (
        models.truncated_regression(s.index[seen] * unit, s.v[seen], population=(s.v, None, None))
        for unit in (1, 2.0**700)
    )
    np.testing.assert_allclose(huge.params, plain.params * 2.0**700)


BAD = {
    "too few instruments": lambda f: {"instruments": None},
    "'x2' is constant, or collinear": lambda f: {"exog": f[["x"]].assign(x2=2 * f.x + 1)},
    "'x' is constant, or collinear": lambda f: {"instruments": f.x},
    "'d' is its own instrument": lambda f: {"instruments": f[["z"]].assign(w=2 * f.d - f.x)},
    "'one' is constant": lambda f: {"exog": f[["x"]].assign(one=1)},
    "'sum' is constant": lambda f: {"exog": f[["x"]].assign(sum=(f.z + 0.1) + (0.9 - f.z))},
    "special is collinear": lambda f: {"exog": f[["x", "v"]]},
    "instruments are too weak": lambda f: {"instruments": np.arange(len(f)) % 2},
    "y never varies": lambda f: {"y": f.y & False},
    "special never varies": lambda f: {"special": f.v * 0},
    "only 0 and 1.*row 0": lambda f: {"y": f.y + 2},
    "exog has a missing value in row 5": lambda f: {"exog": f.x.mask(f.index == 5)},
    "special has an infinite value in row 7": lambda f: {"special": f.v.mask(f.index == 7, np.inf)},
    "different indexes": lambda f: {"endog": f.d[::-1]},
    "2000 rows but instruments has 1999": lambda f: {"instruments": f.z[1:]},
    "2000 rows but special has 1999": lambda f: {"special": f.v[1:]},
    "special must be one column": lambda f: {"special": f[["v", "x"]]},
    "real numbers": lambda f: {"exog": f.x.astype(str)},
    "dates or durations": lambda f: {"special": pd.to_datetime(f.v, unit="D")},
    "y holds text": lambda f: {"y": f.y.map({True: "yes", False: "no"})},
    "weights must be one column": lambda f: {"weights": f[["x", "z"]].abs()},
    "cannot hold the coefficients": lambda f: {"special": f.v * 1e200, "exog": f.x * 1e-200},
    "k must be from 4": lambda f: {"k": 1},
    "a quarter of the rows, but it is 0": lambda f: {"k": 0},
    "k must be an integer": lambda f: {"k": 9.5},
    "density must be positive": lambda f: {"density": np.zeros(len(f))},
    "times what the sample shows": lambda f: {"density": 1.0},
}


@pytest.mark.parametrize("message", BAD)
def test_each_fault_has_its_own_error(frame, message):
    f = frame
    arguments = {"y": f.y, "special": f.v, "exog": f.x, "endog": f.d, "instruments": f.z}
    with pytest.raises((ValueError, TypeError), match=message):
        models.binary_choice(**arguments | BAD[message](f))


def test_a_misspelt_keyword_is_named_beside_the_right_ones(model, sample):
    s = sample(0)
    with pytest.raises(TypeError, match=r"unexpected keyword 'cluster'.*'clusters'"):
        model.fit(s, cluster=s.x)
    with pytest.raises(TypeError, match="unexpected keyword 'decreasing'"):
        models.mean_threshold(s.e >= s.v, s.v, decreasing=True)


def test_faults_of_single_models(sample, frame):
    s = sample(4)
    seen, positive = np.abs(s.index) < 2, np.abs(s.index)
    calls = {
        "too few rows": lambda: fit_frame(frame[:12]),
        "exactly identified": lambda: fit_frame(frame).overidentification(),
        "it is 95": lambda: fit_frame(frame).conf_int(95),
        "level is the coverage": lambda: fit_frame(frame).conf_int(0.05),
        "binary_choice only": lambda: models.ordered_choice(frame.y, frame.v).marginal_effects(),
        "past the limit": lambda: models.ordered_choice(s.index, s.v),
        "low <= high": lambda: models.latent_index(s.index, s.v, s.x, within=(1, 0)),
        "holds no y": lambda: models.latent_index(s.index, s.v, s.x, within=(90, 99)),
        "slopes only": lambda: models.latent_index(s.index, s.v, within=(0, 1)),
        "y has a missing value in row 5": lambda: models.selection(
            np.where(s.x > 0, s.rest, np.nan), s.v, selected=seen
        ),
        "y never varies": lambda: models.selection(1.0 * seen, s.v, selected=seen),
        "among the .* rows used, 'exog'": lambda: models.selection(
            s.rest, s.v, ~seen & (s.x > 0.9), selected=seen
        ),
        "endog is missing mostly in .* not selected": lambda: models.selection(
            s.rest, s.v, s.x, np.where(seen, s.d, np.nan), s.z, selected=seen
        ),
        "population's exog must have the columns": lambda: models.truncated_regression(
            positive, s.v, frame.x, frame.d, frame.z, population=(s.v, frame.z, frame.x)
        ),
        "cannot hold the variances": lambda: models.binary_choice(frame.y, frame.v * 1e160).cov,
        "rescale the columns": lambda: models.binary_choice(frame.y, frame.v * 1e-170).cov,
        "only if y >= 0": lambda: models.truncated_regression(
            s.index, s.v, population=(s.v, None, None)
        ),
        "population must be": lambda: models.truncated_regression(positive, s.v, population=s.v),
        "population's instruments must have": lambda: models.truncated_regression(
            positive, s.v, frame.x, population=(s.v, frame.x, frame.z)
        ),
    }
    for message, call in calls.items():
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_a_dummy_of_unused_rows_is_refused_however_it_rounds(sample):
    """Its variance in the rows used is rounding error, and positive in half of the samples."""
    for s in map(sample, range(20)):
        seen = np.abs(s.index) < 2
        with pytest.raises(ValueError, match="rows used, 'exog' is constant, or collinear"):
            models.selection(s.rest, s.v, ~seen & (s.x > 0.9), selected=seen)


@pytest.mark.parametrize("df", [1, 2, 3, 8, 41, 400])
def test_tail_probabilities(df):
    for statistic in 0, 0.1, df, 3 * df + 20:
        assert wald_tail(statistic, df) == pytest.approx(stats.chi2.sf(statistic, df))
        for freedom in 1.5, 30, 1e6:
            expected = stats.f.sf(statistic / df, df, freedom)
            assert wald_tail(statistic, df, freedom) == pytest.approx(expected, rel=1e-5)


def test_wald_test(frame):
    pytest.importorskip("formulaic")
    fit = fit_frame(frame)
    matrix, value = np.array([[0, 1, 1], [1, 0, 0]]), np.array([0.5, 0.4])
    gaps = matrix @ fit.params - value
    expected = gaps @ np.linalg.solve(matrix @ fit.cov.to_numpy() @ matrix.T, gaps)
    shuffled = pd.DataFrame(matrix, columns=fit.names)[["d", "const", "x"]]
    for test in (
        fit.wald_test(matrix, value),
        fit.wald_test(shuffled, value),
        fit.wald_test(formula="x + d = 0.5, const = 0.4"),
        fit.wald_test("x + d = 0.5, const = 0.4"),
        fit.wald_test(["x + d = 0.5", "const = 0.4"]),
        fit.wald_test(formula=["x + d = 0.5", "const = 0.4"]),
    ):
        assert (test.statistic, test.df) == (pytest.approx(expected), 2)
        assert test.pvalue == pytest.approx(stats.chi2.sf(expected, 2))
        assert "np.float64" not in repr(test)
    assert fit.wald_test([0, 1, 0]).pvalue == pytest.approx(fit.pvalues["x"])
    for message, arguments in {
        "either": {},
        "give either": {"restriction": "x = 1", "value": 2},
        "the columns": {"restriction": [1, 0]},
        "follow from": {"restriction": [[0, 1, 0], [0, 2, 0]]},
        "linear in": {"formula": "age = 1"},
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            fit.wald_test(**arguments)


def test_to_frame(frame):
    fit = fit_frame(frame)
    table = fit.to_frame(0.9)
    assert list(table) == ["value", "standard_error", "low", "high", "statistic", "pvalue"]
    assert list(table.index) == fit.names
    expected = [
        fit.params,
        fit.std_errors,
        *fit.conf_int(0.9).to_numpy().T,
        fit.tstats,
        fit.pvalues,
    ]
    np.testing.assert_array_equal(table.T, expected)


def test_predicted_probabilities():
    v, x, e = np.random.default_rng(0).standard_normal((3, 100_000)) * [[3], [1], [1]]
    new_v, new_x = np.array([-30, -2, -1, 0, 1.0]), np.array([0, 0, 1, 0.5, 0])
    above = stats.norm.cdf(new_v + 2 * new_x - np.array([[0], [1]]))
    for sign in 1, -1:
        binary = models.binary_choice(v + 2 * x + e >= 0, sign * v, x, decreasing=sign < 0)
        np.testing.assert_allclose(binary.predict(sign * new_v, new_x), above[0], atol=0.04)
    assert binary.predict(0, 0.5) == binary.predict([0], [0.5])
    ordered = models.ordered_choice(np.digitize(v + 2 * x + e, [0, 1]), v, x)
    shares = ordered.predict(pd.Series(new_v, list("abcde")), new_x)
    assert (list(shares.index), list(shares)) == (list("abcde"), ["0", "1", "2"])
    np.testing.assert_allclose(shares.T, [1 - above[0], above[0] - above[1], above[1]], atol=0.05)
    valuation = models.mean_threshold(2 * x + e >= v, v, x)
    np.testing.assert_allclose(valuation.predict(-new_v, new_x), above[0], atol=0.04)


def test_predicted_indexes(model, sample):
    s = sample(3)
    fit = model.fit(s)
    columns = {"latent": [s.x, s.d], "selection": [1 + 0 * s.x, s.x, s.d]}
    columns["truncated"] = [1 + 0 * s.x, s.v, s.x, s.d]
    if model.name in columns:
        expected = fit.params @ columns[model.name] + s.v * (model.name == "latent")
        np.testing.assert_allclose(fit.predict(s.v, s.x, s.d), expected)
    with pytest.raises(ValueError, match="endog must have the columns"):
        fit.predict(s.v, s.x)


def test_predict_matches_columns_by_name(frame):
    fit = models.binary_choice(frame.y, frame.v, frame[["x", "d"]])
    assert fit.predict(frame.v, frame[["d", "x"]]).equals(fit.predict(frame.v, frame[["x", "d"]]))
    with pytest.raises(ValueError, match="exog must have the columns"):
        fit.predict(frame.v, frame[["x", "z"]])


def test_predict_finds_the_fitted_columns_in_data(frame):
    fit = models.binary_choice("y", "v", ["x", "d"], data=frame)
    two = frame[:2]  # as many rows as names
    expected = fit.predict(two.v, two[["x", "d"]])
    for arguments in (), ("v",), ("v", ["x", "d"]):
        assert fit.predict(*arguments, data=two).equals(expected)
    for arguments in (), (frame,):
        with pytest.raises(TypeError, match="a whole frame as data="):
            fit.predict(*arguments)


def test_a_population_matches_columns_by_name(frame, sample):
    seen = (y := sample(1).index) >= 0
    columns = y[seen], frame.v.to_numpy()[seen], frame[["x", "z"]][seen]
    first, second = (
        models.truncated_regression(*columns, population=(frame.v, frame[names], None)).params
        for names in (["x", "z"], ["z", "x"])
    )
    assert first.equals(second)


def test_docstring_examples():
    for function in (getattr(models, name) for name in models.__all__ if name.islower()):
        (example,) = doctest.DocTestFinder().find(function)
        assert doctest.DocTestRunner().run(example) == (0, len(example.examples))


def test_card_example_recovers_the_return_to_schooling():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "card_wages.py"))
    assert example["full_data"] == pytest.approx(0.0781, abs=5e-5)
    assert np.mean(example["returns"]) == pytest.approx(0.0781, abs=0.002)
