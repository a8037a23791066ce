"""Labelled data keep their names, and are never paired by position against their labels."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from formulaic import model_matrix

import knnidw
from knnidw import _input

T = np.random.default_rng(0).random(20)
TABLE = pd.DataFrame({"age": T, "region": list("ns") * 10})


@pytest.mark.parametrize("output", ["pandas", "numpy"])
def test_formulaic_matrices_keep_their_names(output):
    matrix = model_matrix("age + region", TABLE, output=output)
    assert _input.column_names(matrix) == ["Intercept", "age", "region[T.s]"]
    np.testing.assert_array_equal(_input.floats(matrix, "x"), np.c_[T**0, T, np.arange(20) % 2])


def test_patsy_matrices_keep_their_names():
    matrix = pytest.importorskip("patsy").dmatrix("0 + age + I(age**2)", TABLE)
    assert _input.column_names(matrix) == ["age", "I(age ** 2)"]


def test_a_table_in_xarray_is_labelled_by_its_second_dimension():
    table = xr.DataArray(np.ones((20, 2)), dims=["t", "site"], name="tmax")
    assert _input.column_names(table) is None
    assert _input.column_names(table.assign_coords(site=["a", "b"])) == ["a", "b"]
    assert _input.column_names(table[:, 0]) == ["tmax"]


def test_a_column_named_like_an_attribute_is_only_a_column():
    names = ["column_names", "dims", "name", "dtype", "model_spec"]
    frame = pd.DataFrame(np.outer(T, np.ones(5)), columns=names)
    assert _input.column_names(frame) == names
    np.testing.assert_array_equal(_input.floats(frame, "x"), frame.to_numpy())


@pytest.mark.parametrize("form", [lambda array: array, lambda array: array.to_series()])
def test_misaligned_data_arrays_are_refused(form):
    y = xr.DataArray(T**2, coords={"t": T}, dims="t")
    assert knnidw.theta_knn(form(y), y.t, 2) == knnidw.theta_knn(T**2, T, 2)
    with pytest.raises(ValueError, match=r"different indexes.*x\.reindex_like\(y\)"):
        knnidw.theta_knn(form(y.sortby("t")), y.t, 2)


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        pd.Series,
        lambda cells: pd.DataFrame({"a": 1.0, "b": cells}),
        lambda cells: pytest.importorskip("polars").Series(cells),
        lambda cells: pytest.importorskip("pyarrow").array(cells),
    ],
)
def test_the_cell_that_is_no_number_is_blamed(form):
    with pytest.raises(TypeError, match=r"row 7 holds '<0\.1'"):
        _input.floats(form(["0.4"] * 7 + ["<0.1", "0.3", "n/a"]), "y")


@pytest.mark.parametrize(
    "form",
    [
        lambda cells: pd.Series(cells, dtype="category"),
        lambda cells: pytest.importorskip("pyarrow").array(cells).dictionary_encode(),
    ],
)
def test_categories_are_shown_the_way_to_dummies(form):
    with pytest.raises(TypeError, match=r"categories.*get_dummies"):
        _input.floats(form([1, 2, 1]), "exog")
