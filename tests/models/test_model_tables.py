"""The compiled passes over tables, against NumPy's."""

import numpy as np
import pytest

from knnidw._dispatch import native


@pytest.mark.parametrize("rows", [1, 7, 8, 17, 255, 256, 257, 1000])
@pytest.mark.parametrize(("first", "second"), [(1, 1), (3, 5), (20, 2), (2, 7)])
def test_products(rows, first, second):
    rng = np.random.default_rng(rows)
    left, right = (rng.standard_normal((size, rows + 9))[:, 4:-5] for size in (first, second))
    weights, matrix = rng.standard_normal(rows), rng.standard_normal((second, first)).T
    np.testing.assert_allclose(native.cross(left, right, weights), left * weights @ right.T)
    np.testing.assert_allclose(native.cross(right, right, weights), right * weights @ right.T)
    square = matrix.T @ matrix + np.tri(second)
    np.testing.assert_allclose(native.quadratic(square, right), np.sum(square @ right * right, 0))
    expected = left + matrix @ right * weights
    native.accumulate(left, matrix, right, weights)
    np.testing.assert_allclose(left, expected)


def test_a_table_of_the_wrong_form_is_refused():
    table = np.ones((2, 10))
    for bad in table[:, :9], np.asfortranarray(table), table.astype(np.float32):
        with pytest.raises(TypeError, match="expected float64"):
            native.cross(table, bad, np.ones(10))


@pytest.mark.parametrize("count", [0, 1, 2, 3, 6, 64, 1000])
def test_ranks(count):
    rng = np.random.default_rng(count)
    marks, values = np.sort(rng.integers(0, 50, count) / 2), rng.integers(-4, 110, 700) / 4
    for each in values, np.sort(values), values[:1]:
        np.testing.assert_array_equal(native.ranks(marks, each), np.searchsorted(marks, each))


def test_group_sums():
    rng = np.random.default_rng(0)
    table, groups = rng.standard_normal((3, 500))[:, 7:], rng.integers(0, 9, 493, np.intp)
    expected = [np.bincount(groups, variable, 10) for variable in table]
    np.testing.assert_array_equal(native.group_sums(table, groups, 10), expected)
    for bad in groups - 1, groups + 2:
        with pytest.raises(ValueError, match="from 0 to below 10"):
            native.group_sums(table, bad, 10)


@pytest.mark.parametrize("rows", [1, 100, 100_000])
def test_sort_to(rows):
    values, (keys, room) = (
        np.random.default_rng(rows).normal(size=rows).round(2),
        np.empty((2, rows)),
    )
    order = native.sort_to(values + 0.0, keys, room)
    np.testing.assert_array_equal(order, np.argsort(values, kind="stable"))
    np.testing.assert_array_equal(keys, values[order])


@pytest.mark.parametrize("rows", [1, 8, 9, 100])
def test_stage_scores(rows):
    rng = np.random.default_rng(rows)
    u, (spread, leverage) = rng.normal(0, 4, rows), rng.random((2, rows))
    size = np.hypot(u, np.sqrt(leverage) * 0.7 / spread)
    expected = [u.clip(-5, 5) / spread, np.minimum(size, 5) - 1]
    np.testing.assert_allclose(native.stage_scores(u, spread, leverage, 0.7, 5), expected)
