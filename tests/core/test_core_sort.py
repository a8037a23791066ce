"""The core's sort against NumPy's, on every instruction set."""

import numpy as np
import pytest
from samples import SHAPES, sample


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1, 9, 25, 1000, 32768, 32769, 300_000])
def test_sort_is_stable(native, shape, n):
    x = sample(shape, n, 1).ravel()
    keys, rows = native.sort(x, 3)
    np.testing.assert_array_equal(rows, np.argsort(x, kind="stable"), strict=True)
    np.testing.assert_array_equal(keys, np.sort(x))


@pytest.mark.parametrize("n", [1000, 100_000])
def test_sort_falls_back_on_bits_when_no_fitted_map_separates_the_keys(native, n):
    x = np.random.default_rng(0).integers(-500, 500, n) * 5e-324
    x[::7] = -0.0
    np.testing.assert_array_equal(native.sort(x)[1], np.argsort(x, kind="stable"))
