"""Formulas and column names give what the arrays give."""

import pickle

import numpy as np
import pandas as pd
import pytest

from knnidw import models

pytest.importorskip("formulaic")
RIGHT = "~ x + C(region) + [d ~ z]"


@pytest.fixture
def data(sample):
    s = sample(0, 4000)
    columns = {"v": s.v, "x": s.x, "d": s.d, "z": s.z, "level": s.index, "rest": s.rest}
    frame = pd.DataFrame(columns, index=s.rng.permutation(4000) // 2)
    frame["grade"] = pd.cut(s.index, [-99, 0, 1.5, 99], labels=["low", "mid", "high"])
    return frame.assign(
        y=s.index >= 0,
        seen=np.abs(s.index) < 2,
        region=s.rng.choice(list("ens"), 4000),
        village=np.arange(4000) % 80,
        C=np.nan,  # named like a function, and never used
    )


def arrays(data):
    exog = np.column_stack([data.x, data.region == "n", data.region == "s"])
    return data.v.to_numpy(), exog, data.d.to_numpy(), data.z.to_numpy()


def assert_same(first, second):
    figures = (fit.to_frame().select_dtypes("number") for fit in (first, second))
    np.testing.assert_allclose(*figures, rtol=1e-6, atol=1e-12)


def test_every_model_takes_a_formula(data):
    fit = models.binary_choice("y" + RIGHT, "v", data=data, clusters="village")
    assert fit.names == ["const", "x", "C(region)[T.n]", "C(region)[T.s]", "d"]
    assert_same(fit, models.binary_choice(data.y, *arrays(data), clusters=data.village))
    ordered = models.ordered_choice("grade" + RIGHT, "v", data=data)
    assert ordered.names[:2] == ["cut mid", "cut high"]
    assert_same(ordered, models.ordered_choice(data.grade, *arrays(data)))
    assert_same(
        models.latent_index("np.exp(level)" + RIGHT, "v", data=data, within=(0.5, 3)),
        models.latent_index(np.exp(data.level), *arrays(data), within=(0.5, 3)),
    )
    hidden = data.assign(rest=data.rest.where(data.seen))
    assert_same(
        models.selection("rest" + RIGHT, "v", data=hidden, selected="seen"),
        models.selection(data.rest, *arrays(data), selected=data.seen),
    )
    seen, (v, exog, _, z) = data[data.y], arrays(data)
    assert_same(
        models.truncated_regression("level" + RIGHT, "v", data=seen, population=data),
        models.truncated_regression(seen.level, *arrays(seen), population=(v, exog, z)),
    )
    assert_same(
        models.mean_threshold("y ~ x", "I(-v)", data=data),
        models.mean_threshold(data.y, -data.v, data.x),
    )


def test_names_without_a_formula_and_other_frames(data):
    expected = models.binary_choice(data.y, data.v, data[["x", "d"]])
    columns = {name: data[name].to_numpy() for name in ("y", "v", "x", "d")}
    assert_same(models.binary_choice("y", "v", ["x", "d"], data=data), expected)
    assert_same(models.binary_choice("y ~ x + d", "v", data=columns), expected)
    pytest.importorskip("pyarrow")
    polars = pytest.importorskip("polars").DataFrame(columns)
    assert_same(models.binary_choice("y ~ x + d", "v", data=polars), expected)


def test_missing_categories_are_not_taken_for_the_base(data):
    data["region"] = pd.Categorical(data.region, ["a", "e", "n", "s"])
    data.iloc[7, data.columns.get_loc("region")] = np.nan
    data.iloc[8, [data.columns.get_loc("region"), 0]] = "a", np.nan  # a level that is left out
    with pytest.raises(ValueError, match="'region' of data has a missing value in row 7"):
        models.binary_choice("y ~ region", "v", data=data.fillna({"v": 0}))
    formula, kept = "y ~ center(x) + region", data.dropna(subset=["region", "v"])
    fit = models.binary_choice(formula, "v", data=data, nan_policy="omit")
    assert fit.names[2:] == ["region[T.n]", "region[T.s]"]
    assert_same(fit, models.binary_choice(formula, "v", data=kept))


def test_decreasing_gives_the_coefficients_for_minus_special(data):
    rising = models.binary_choice("y" + RIGHT, "v", data=data)
    falling = models.binary_choice("y" + RIGHT, "v", data=data.assign(v=-data.v), decreasing=True)
    assert_same(falling, rising)
    effects = rising.marginal_effects().params
    np.testing.assert_allclose(falling.marginal_effects().params, effects * [-1, 1, 1, 1, 1])
    for model, options in (models.ordered_choice, {}), (models.latent_index, {"within": (1, 1)}):
        fits = [
            model(data.grade.cat.codes, sign * data.v, data.x, decreasing=sign < 0, **options)
            for sign in (1, -1)
        ]
        assert_same(*fits)


def test_predict_codes_new_rows_as_the_fit_did(data):
    fit = pickle.loads(pickle.dumps(models.binary_choice("y" + RIGHT, "v", data=data)))
    south = data[data.region == "s"].drop(columns=["y", "z"])
    predicted = fit.predict("v", data=south)
    assert predicted.index.equals(south.index)
    plain = models.binary_choice(data.y, *arrays(data)).predict(*arrays(data)[:3])
    np.testing.assert_allclose(predicted, plain[data.region == "s"], atol=1e-9)
    with pytest.raises(ValueError, match=r"does not fit the data.*'w'}$"):
        fit.predict("v", data=south.assign(region="w"))


def test_predict_gives_nan_for_the_rows_that_the_fit_omitted(data):
    for row, name in enumerate(["region", "x", "v", "d"]):
        data.iloc[row, data.columns.get_loc(name)] = np.nan
    fit = models.binary_choice("y" + RIGHT, "v", data=data, nan_policy="omit")
    predicted = fit.predict(data=data)
    assert predicted[:4].isna().all()
    assert predicted[4:].equals(fit.predict(data=data[4:]))


def test_a_population_may_have_missing_values(data):
    data.iloc[:9, data.columns.get_loc("region")] = np.nan
    fits = [
        models.truncated_regression(
            "level" + RIGHT, "v", data=each[each.y], population=each, nan_policy="omit"
        )
        for each in (data, data[9:])
    ]
    assert_same(*fits)


def test_a_misspelt_name_in_a_list_is_named(data):
    with pytest.raises(ValueError, match="`dd` is not present"):
        models.binary_choice("y", "v", ["x", "dd"], data=data)


def test_a_truncated_sample_and_its_population_share_their_sampling(data):
    def fit(frame, **options):
        seen = frame[frame.y]
        return models.truncated_regression("level ~ x", "v", data=seen, population=frame, **options)

    data["person"], data["two"] = range(len(data)), 2
    plain, doubled = fit(data), fit(data, counts="two", clusters="person")
    np.testing.assert_allclose(doubled.std_errors, plain.std_errors, rtol=0.15)
    assert_same(fit(data, weights="two"), plain)
    seen = data[data.y]
    with pytest.raises(ValueError, match="needs clusters and weights as they do"):
        models.truncated_regression(
            seen.level, seen.v, population=(data.v, None, None), clusters=seen.village
        )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x - 1", "has an intercept"),
        ("y ~ x | region", "must read"),
        ("y ~ [d ~ z] + [x ~ z]", "must read"),
        ("y ~ .", "must read"),
        ("y ~ x + .", "must read"),
        ("level==0 ~ x", "Unknown operator '='$"),
        ("y ~ age", "does not fit the data"),
        ("y ~ x + d + [d ~ z]", "endog are among its exog"),
        ("y ~ [d ~ d]", "its own instrument"),
        ("y ~ np.log(x)", "missing value in row"),
    ],
)
def test_each_fault_has_its_own_error(data, formula, message):
    with pytest.raises(ValueError, match=message):
        models.binary_choice(formula, "v", data=data)


def test_an_outcome_of_text_is_refused_with_the_way_out(data):
    with pytest.raises(TypeError, match="y == 'yes'"):
        models.binary_choice("region ~ x", "v", data=data)


def test_a_formula_needs_data_and_no_other_regressors(data):
    with pytest.raises(TypeError, match="data="):
        models.binary_choice("y ~ x", data.v)
    with pytest.raises(TypeError, match="leave out exog"):
        models.binary_choice("y ~ x", "v", data.d, data=data)
