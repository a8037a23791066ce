"""The compiled matrix products, against NumPy's."""

import numpy as np
import pytest

from knnidw._dispatch import native


@pytest.mark.parametrize("rows", [1, 7, 8, 17, 255, 256, 257, 1000])
@pytest.mark.parametrize(("first", "second"), [(1, 1), (3, 5), (20, 2)])
def test_products(rows, first, second):
    rng = np.random.default_rng(rows)
    left, right = (rng.standard_normal((size, rows + 9))[:, 4:-5] for size in (first, second))
    weights, matrix = rng.standard_normal(rows), rng.standard_normal((second, first)).T
    np.testing.assert_allclose(native.cross(left, right, weights), left * weights @ right.T)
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
