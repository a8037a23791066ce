"""Data as users hold it gives the result of clean data, or an error that names the cause."""

import datetime
import decimal
import importlib.util

import numpy as np
import pandas as pd
import pytest

import knnidw

X = np.random.default_rng(0).permutation(200)[:60].reshape(30, 2).astype(float)
Y = np.arange(30.0) % 2


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def unaligned(values):
    return np.frombuffer(b"." + values.tobytes(), offset=1).reshape(values.shape)


def pandas(values, dtype=float):
    return (pd.Series if values.ndim == 1 else pd.DataFrame)(values).astype(dtype)


def polars(values):
    pl = pytest.importorskip("polars")
    return (pl.Series if values.ndim == 1 else pl.DataFrame)(values)


def with_polars(make):
    """A test case made with polars, which has no wheels for free-threaded Python."""
    if importlib.util.find_spec("polars") is None:
        return pytest.param(None, marks=pytest.mark.skip(reason="polars is not installed"))
    return make(importlib.import_module("polars"))


FORMS = {
    "float32": lambda a: a.astype(np.float32),
    "uint8": lambda a: a.astype(np.uint8),
    "big-endian": lambda a: a.astype(">f8"),
    "long double": lambda a: a.astype(np.longdouble),
    "objects": lambda a: a.astype(object),
    "decimals": np.frompyfunc(decimal.Decimal, 1, 1),
    "list": lambda a: a.tolist(),
    "read-only": read_only,
    "unaligned": unaligned,
    "strided": lambda a: np.repeat(a, 2, axis=0)[::2],
    "backwards": lambda a: a[::-1].copy()[::-1],
    "column-major": np.asfortranarray,
    "nothing masked": lambda a: np.ma.masked_invalid(a),
    "pandas": pandas,
    "nullable": lambda a: pandas(a, "Float64"),
    "nullable integers": lambda a: pandas(a, "Int64"),
    "polars": polars,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(("y", "x"), [(Y, X), (Y, X[:, 0]), (X, X[:, :1])])
def test_every_form_gives_the_float64_result(form, y, x):
    held_y, held_x = form(y.copy()), form(x.copy())
    np.testing.assert_array_equal(knnidw.theta_knn(held_y, held_x, 3), knnidw.theta_knn(y, x, 3))
    np.testing.assert_array_equal(np.asarray(held_x, dtype=float), x)


def test_boolean_y_and_mapped_x(tmp_path):
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert knnidw.theta_knn(Y == 1, mapped, np.int8(3)) == knnidw.theta_knn(Y, X, 3)


def test_indexes_that_differ():
    y, x = pd.Series(Y), pd.DataFrame(X)
    with pytest.raises(ValueError, match=r"different indexes, first in row 2.*x\.loc\[y\.index\]"):
        knnidw.theta_knn(y.iloc[[0, 1, *range(29, 1, -1)]], x, 3)


@pytest.mark.parametrize(
    "values",
    [
        np.array([0, 1, np.nan, 3]),
        np.array([0, 1, -np.inf, 3]),
        [0, 1, None, 3],
        [0, 1, pd.NA, 3],
        np.ma.masked_equal([0, 1, 2, 3], 2),
        pd.Series([0, 1, None, 3], dtype="Int64"),
        pd.Series([True, False, None, True], dtype="boolean"),
        pd.DataFrame({"a": [0, 1, 2, 3], "b": pd.array([0, 1, None, 3], dtype="Float64")}),
        with_polars(lambda pl: pl.Series([0, 1, None, 3])),
        np.array([[0, 0], [1, 1], [2, np.nan], [3, 3]]),
    ],
)
def test_missing_and_infinite_values(values):
    with pytest.raises(ValueError, match=r"^x has an? \w+ value in row 2"):
        knnidw.kth_distance(values, 1)
    for theta in knnidw.theta_knn, knnidw.theta_ordered:
        with pytest.raises(ValueError, match=r"^y has an? \w+ value in row 2"):
            theta(values, [0, 1, 3, 2], 1)


def test_a_missing_y_is_refused_even_where_its_weight_is_zero():
    with pytest.raises(ValueError, match="y has a missing value in row 2"):
        knnidw.theta_ordered([0, 1, np.nan], [0, 1, 2], 1)


@pytest.mark.parametrize(
    "values",
    [
        [0, 1j, 2],
        ["0", "1", "2"],
        np.array([0, "1", 2], dtype=object),
        pd.Series([0, 1, 2], dtype="category"),
        pd.DataFrame({"a": [0, 1, 2], "b": pd.Categorical([0, 1, 2])}),
        with_polars(lambda pl: pl.Series(["a", "b", "c"], dtype=pl.Categorical)),
        {0, 1, 2},
        None,
    ],
)
def test_what_is_not_real_numbers(values):
    with pytest.raises(TypeError, match=r"^x.*(real numbers|categories|must be an array)"):
        knnidw.kth_distance(values, 1)


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        lambda stamps: np.array(stamps, dtype=np.uint64) + 2**63,
        lambda stamps: [stamp + 10**30 for stamp in stamps],
        lambda stamps: pd.Series(stamps, dtype="Int64"),
        lambda stamps: pd.DataFrame({"t": stamps, "z": 0.5}),
        with_polars(lambda pl: lambda stamps: pl.DataFrame({"t": stamps, "z": 0.5})),
    ],
)
def test_large_integers_keep_their_distances(form):
    stamps = [1_760_000_000_000_000_000 + offset for offset in (1, 4, 99, 50)]
    assert knnidw.kth_distance(form(stamps), 1).tolist() == [3, 3, 49, 46]


def test_integers_that_span_too_much_to_resolve():
    assert knnidw.kth_distance(np.array([-(2**63), 2**62]), 1).tolist() == [1.5 * 2**63] * 2
    with pytest.raises(ValueError, match="cannot resolve"):
        knnidw.kth_distance([0, 1, 2**62, 2**62 + 1], 1)


@pytest.mark.parametrize(
    "times",
    [
        np.arange(3).astype("datetime64[D]"),
        np.arange(3).astype("timedelta64[s]"),
        pd.Series(pd.date_range("2020", periods=3, tz="UTC")),
        [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        with_polars(lambda pl: pl.Series([datetime.datetime(2020, 1, day) for day in (1, 2, 3)])),
    ],
)
def test_times_are_refused_with_the_conversion(times):
    with pytest.raises(TypeError, match=r"hidden unit.*np\.timedelta64\(1, 'D'\)"):
        knnidw.theta_knn([1, 2, 3], times, 1)


@pytest.mark.parametrize("k", [0, -1, 30, 10**30, 2.5, 3.0, True, None, "3", [], [1, 0], [[1]]])
def test_bad_k(k):
    with pytest.raises((ValueError, TypeError), match=r"^k (must|is empty)"):
        knnidw.density(X, k)


@pytest.mark.parametrize("workers", [0, -2, 1.5, None, True])
def test_bad_workers(workers):
    with pytest.raises((ValueError, TypeError), match=r"^workers must"):
        knnidw.density(X, 1, workers=workers)


@pytest.mark.parametrize(
    ("y", "x", "message"),
    [
        ([], [], "x has no rows"),
        (Y, X[:, :0], "x has no columns"),
        (X[:, :0], X, "y has no columns"),
        ([1], [1], "x has 1 row"),
        (Y, X.T, "y has 30 rows but x has 2"),
        (Y, X[:, :, None], "x must have shape"),
        (1.0, X, "y must have shape"),
        ([1, 2], [[1], [1, 2]], "x must have rows of equal length"),
    ],
)
def test_bad_shapes(y, x, message):
    with pytest.raises(ValueError, match=message):
        knnidw.theta_knn(y, x, 1)


@pytest.mark.parametrize("shape", [(2**31,), (2**31, 2), (30, 65537)])
def test_past_the_limits(shape):
    with pytest.raises(ValueError, match="past the limit"):
        knnidw.kth_distance(np.broadcast_to(1.0, shape), 1)


def test_the_ordered_estimator_needs_scalar_x():
    with pytest.raises(ValueError, match="needs scalar x"):
        knnidw.theta_ordered(Y, X, 1)


STAMPS = [1_760_000_000_000_000_000 + offset for offset in (0, 10, 30, 70)]


@pytest.mark.parametrize(
    "x",
    [
        [(stamp, 0.5) for stamp in STAMPS],
        np.array([(stamp, 0.5) for stamp in STAMPS], dtype=object),
        [stamp - STAMPS[1] + 2**63 for stamp in STAMPS],
        [decimal.Decimal(stamp) for stamp in STAMPS],
    ],
)
def test_large_integers_in_rows_of_mixed_type(x):
    assert knnidw.kth_distance(x, 1).tolist() == [10, 10, 20, 40]


def test_large_floats_in_a_list_are_not_shifted():
    assert knnidw.kth_distance([-1e160, 1, 2], 1).tolist() == [1e160, 1, 1]


def test_one_blurred_gap_among_many_is_refused():
    x = STAMPS[0] + np.arange(2000) * 15_000_000_000_000
    x[-1] = x[-2] + 1001
    with pytest.raises(ValueError, match="cannot resolve"):
        knnidw.kth_distance(x, 1)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (list(np.ma.masked_equal([[1.0, 2], [3, -999], [5, 6]], -999)), "missing value in row 1"),
        (np.array([np.timedelta64(1, "s"), np.timedelta64(1, "D")], object), "hidden unit"),
        ([1.0, 2, "n/a", 4], "row 2 holds 'n/a'"),
        (pd.DataFrame({"a": [1, 2], "day": pd.date_range("2020", periods=2)}), r"x\['day'\] holds"),
    ],
)
def test_the_error_names_what_is_wrong(x, message):
    with pytest.raises((TypeError, ValueError), match=message):
        knnidw.kth_distance(x, 1)


def test_polars_frames_that_are_not_tables_of_numbers():
    pl = pytest.importorskip("polars")
    with pytest.raises(TypeError, match="holds lists"):
        knnidw.kth_distance(pl.DataFrame({"a": np.eye(3)}), 1)
    with pytest.raises(TypeError, match="not LazyFrame"):
        knnidw.kth_distance(pl.LazyFrame({"a": [1, 2]}), 1)
