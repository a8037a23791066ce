"""`by`, several supports and `nan_policy`: each result is that of the call on its rows alone."""

import pickle
import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from knnidw import Estimate, Estimates, IdentificationError, Population, Region, average, estimate

RNG = np.random.default_rng(0)
X = RNG.random((300, 2))
Y = X + 0.3 * RNG.standard_normal((300, 2))
BY = RNG.choice(["n", "e", "s"], 300)
DISC = Region(lambda x: np.hypot(*(x - 0.5).T) < 0.5, [0, 0], [1, 1])


def assert_same(result, expected):
    assert type(result) is Estimate
    for name in "value", "standard_error", "weights", "covariance", "k", "rows", "support_size":
        np.testing.assert_array_equal(getattr(result, name), getattr(expected, name))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("x", "support"),
    [
        (X[:, 0], None),
        (X[:, 0], (0, 1)),
        (X, None),
        (X, (0, 1)),
        (X, DISC),
        (X, Population(X[:50])),
    ],
)
def test_a_group_equals_the_call_on_its_rows_alone(x, support, workers):
    results = estimate(Y, x, by=BY, support=support, workers=workers)
    results = results if support is DISC else pickle.loads(pickle.dumps(results))
    assert (results.labels, results.value.shape) == (["e", "n", "s"], (3, 2))
    for at, label in enumerate(results):
        assert_same(results[label], estimate(Y[label == BY], x[label == BY], support=support))
        np.testing.assert_array_equal(results.value[at], results[label].value)


@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda by: by.astype(object),
        pd.Series,
        pd.Categorical,
        xr.DataArray,
        lambda by: pytest.importorskip("polars").Series(by),
        lambda by: pytest.importorskip("pyarrow").array(by),
    ],
)
def test_labels_in_any_container(form):
    expected = average(Y, X[:, 0], by=BY).to_frame()
    pd.testing.assert_frame_equal(
        average(Y, X[:, 0], by=form(BY)).to_frame(),
        expected,
        check_index_type=False,
        check_categorical=False,
    )


def test_categories_keep_their_order_and_unused_ones_get_no_result():
    assert average(Y, X[:, 0], by=pd.Categorical(BY, list("swne"))).labels == ["s", "n", "e"]


def test_several_keys():
    keys = pd.DataFrame({"side": BY, "high": X[:, 1] > 0.5})
    results = average(Y[:, 0], X[:, 0], by=keys)
    assert results.to_frame().index.equals(keys.groupby(["side", "high"]).size().index)
    rows = (BY == "n") & keys.high
    assert_same(results["n", True], average(Y[rows, 0], X[rows, 0]))


def test_the_frame_is_indexed_by_group_then_support_then_column():
    supports = {"all": (0, 1), (0, 0.5): (0, 0.5), "places": Population([0.2, 0.4])}
    y = pd.DataFrame(Y, columns=["a", "b"])
    results = estimate(y, X[:, 0], by=pd.Series(BY, name="side"), support=supports)
    frame = results.to_frame()
    assert list(frame) == ["value", "standard_error", "low", "high", "rows", "note"]
    assert frame.index.names == ["side", "support", "column"]
    for name, support in supports.items():
        alone = estimate(y[BY == "n"], X[BY == "n", 0], support=support)
        assert_same(results["n"][name], alone)
        at = frame.index.tolist().index(("n", name, "b"))
        assert frame.iloc[at].tolist() == alone.to_frame().loc["b"].tolist()
    with pytest.raises(KeyError, match="no result has the label 'w'"):
        results["w"]


@pytest.mark.parametrize(("x", "support"), [(X[:, 0], (0, 1)), (X, DISC)])
def test_a_bad_group_spoils_no_other(x, support):
    y, by = Y[:, 0].copy(), BY.copy()
    by[:1], y[by == "s"] = "a", np.nan
    results = average(y, x, by=by, support=support, nan_policy="omit")
    assert np.isnan(results.value).tolist() == [True, False, False, True]
    assert ["too few rows" in note for note in results.note] == [True, False, False, True]
    assert "For 2 of 4 results: There are too few rows" in str(results)
    assert np.isnan(results["s"].weights).all()
    assert "nan" in str(results["s"])
    assert_same(results["n"], average(y[by == "n"], x[by == "n"], support=support))


def test_omitted_rows_have_no_weight_and_are_counted():
    y, x = Y.copy(), X[:, 0].copy()
    y[:3], x[3:5], y[4, 0] = np.nan, np.nan, np.nan
    result, expected = average(y, x, nan_policy="omit"), average(y[5:], x[5:])
    np.testing.assert_array_equal(result.weights, np.r_[np.zeros(5), expected.weights])
    np.testing.assert_array_equal(result.largest_share, expected.largest_share)
    assert "Left out as missing: 5 rows" in str(result)
    with pytest.raises(IdentificationError, match="too few rows"):
        average(y[:4], x[:4], nan_policy="omit")


def test_missing_times_and_labels_are_omitted_on_request():
    times = pd.Series(pd.date_range("2024", periods=300, freq="h", tz="UTC")).mask(X[:, 0] < 0.1)
    by = np.where(X[:, 1] < 0.1, None, BY)
    with pytest.raises(ValueError, match=r"x has a missing value.*nan_policy='omit'"):
        average(Y, times, by=BY)
    with pytest.raises(ValueError, match="by has a missing value"):
        average(Y, X[:, 0], by=by)
    results, kept = average(Y, times, by=by, nan_policy="omit"), (X >= 0.1).all(axis=1)
    np.testing.assert_allclose(results.value, average(Y[kept], times[kept], by=BY[kept]).value)
    assert f"Left out as missing: {(~kept).sum()} rows" in str(results)


@pytest.mark.parametrize("options", [{}, {"by": BY}, {"every": 0.25}])
def test_columns_with_gaps_of_their_own_are_results_of_their_own(options):
    y = pd.DataFrame(Y, columns=["a", "b"])
    gappy = y.mask(RNG.random((300, 2)) < 0.3)
    results = average(gappy, X[:, 0], nan_policy="omit", **options)
    whole = average(y, X[:, 0], nan_policy="omit", **options)
    assert type(results) is Estimates
    assert results.value.shape == whole.value.shape
    assert results.quantile([0.1, 0.5, 0.9]).shape == whole.quantile([0.1, 0.5, 0.9]).shape
    assert results.to_frame().index.equals(whole.to_frame().index)
    alone = average(gappy.b, X[:, 0], nan_policy="omit", **options)
    np.testing.assert_array_equal(results.value[..., 1], alone.value)
    assert_same(results[results.labels[-1]], alone[alone.labels[-1]] if options else alone)


def test_propagate_spoils_only_the_group_and_column_with_the_gap():
    y = Y.copy()
    y[np.argmax(BY == "n"), 1] = np.nan
    results = average(y, X[:, 0], by=BY, nan_policy="propagate")
    assert np.argwhere(np.isnan(results.value)).tolist() == [[1, 1]]
    assert np.isnan(average(y[:, 1], X, nan_policy="propagate").value)


@pytest.mark.parametrize(
    ("y", "by", "message"),
    [
        (np.r_[np.nan, np.inf, Y[2:, 0]], BY, "y has an infinite value in row 1"),
        (Y, BY[1:], "y has 300 rows but by has 299"),
        (Y, "side", "one label for each row"),
        (Y, [None] * 300, "by has a missing value"),
        (Y, [1, "a"] * 150, "labels of one kind"),
        (pd.DataFrame(Y), pd.Series(BY)[::-1], "different indexes"),
    ],
)
def test_bad_groups(y, by, message):
    with pytest.raises((TypeError, ValueError), match=message):
        average(y, X, by=by, nan_policy="omit")


def test_a_label_that_occurs_twice_names_no_result():
    y = pd.DataFrame(np.where(X < 0.1, np.nan, Y), columns=["a", "a"])
    results = average(y, X[:, 0], by=BY, nan_policy="omit")
    with pytest.raises(KeyError, match="2 results have the label"):
        results["n", "a"]
    np.testing.assert_array_equal([at.value for _, at in results["n"].items()], results.value[1])


def test_a_list_is_not_paired_with_the_labels():
    with pytest.raises(TypeError, match="list"):
        average(Y, X[:, 0], every=0.5)[[0, 7]]


def test_finding_a_label_compares_it_with_no_other(monkeypatch):
    results = average(Y, X[:, 0], by=BY.tolist())
    module = sys.modules[Estimates.__module__]
    monkeypatch.setattr(module, "_matches", matches := Mock(wraps=module._matches))
    assert results["s"].rows == (BY == "s").sum()
    assert matches.call_args.args[0].tolist() == ["s"]


def test_pandas_own_missing_label_among_objects():
    by = np.array([pd.NA, *BY[1:]], object)
    results = average(Y, X[:, 0], by=by, nan_policy="omit")
    np.testing.assert_array_equal(results.value, average(Y[1:], X[1:, 0], by=BY[1:]).value)


def test_bounds_keyed_by_the_columns_of_x_are_not_read_as_several_supports():
    with pytest.raises(ValueError, match="For one box"):
        average(Y, pd.DataFrame(X, columns=["e", "n"]), support={"e": (0, 1), "n": (0, 0.5)})


def test_a_coordinate_with_one_value_is_no_x():
    y = xr.DataArray(Y, {"time": X[:, 0], "site": ["p", "q"]}).isel(time=0)
    with pytest.raises(ValueError, match="no coordinate 'time' that varies"):
        average(y, "time")
