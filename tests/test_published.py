"""The published formulas against plain transcriptions of the paper."""

import doctest
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import nearest, sample

import knnidw
from knnidw import _kernel, _published
from knnidw.simulation import _run

sizes_and_seeds = st.integers(2, 400), st.integers(1, 5), st.integers(0, 2**32)


def log_unit_ball(d):
    return d / 2 * math.log(math.pi) - math.lgamma(d / 2 + 1)


def ordered_formula(y, x, k):
    order = np.argsort(x, kind="stable")
    return y[order][:-k] @ (x[order][k:] - x[order][:-k]) / k


@pytest.mark.parametrize("module", [_published, _kernel, _run])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


@given(*sizes_and_seeds, st.data())
def test_density_and_theta(n, d, seed, data):
    k = data.draw(st.integers(1, n - 1))
    x, y = sample("normal", n, d, seed), np.random.default_rng(seed + 1).random(n)
    expected = k / (n * math.exp(log_unit_ball(d)) * nearest(x)[:, k] ** d)
    np.testing.assert_allclose(knnidw.density(x, k), expected, rtol=1e-13)
    assert knnidw.theta_knn(y, x, k) == pytest.approx(np.mean(y / expected), rel=1e-13)


@given(st.integers(2, 700), st.integers(0, 2**32), st.data())
def test_ordered(n, seed, data):
    k = data.draw(st.integers(1, n - 1))
    y, x = np.random.default_rng(seed).random((2, n))
    assert knnidw.theta_ordered(y, x, k) == pytest.approx(ordered_formula(y, x, k), rel=1e-13)


@pytest.mark.parametrize("k", [1, 2, 4])
@pytest.mark.parametrize("x", [[1, 5, 1, 2, 5, 1], [1, 1, 1, 2, 5, 5]])
def test_ordered_is_the_mean_over_the_ways_to_break_ties(x, k):
    x, y = np.array(x, dtype=float), np.array([3.0, -1, 4, 1, 5, 9])
    orders = map(list, itertools.permutations(range(6)))
    expected = np.mean([ordered_formula(y[order], x[order], k) for order in orders])
    assert knnidw.theta_ordered(y, x, k) == pytest.approx(expected)
    assert y.tolist() == [3, -1, 4, 1, 5, 9]


@pytest.mark.parametrize(
    ("theta", "d"), [(knnidw.theta_knn, 1), (knnidw.theta_knn, 3), (knnidw.theta_ordered, 1)]
)
def test_columns_and_ks_give_the_results_of_separate_calls(theta, d):
    x, y, ks = sample("normal", 900, d), sample("normal", 900, 3, seed=1), [5, 1, 30]
    separately = [[theta(column, x, k) for k in ks] for column in y.T]
    np.testing.assert_allclose(theta(y, x, ks), separately, rtol=1e-13)
    np.testing.assert_array_equal(theta(y, x, 5), np.array(separately)[:, 0])
    assert type(separately[0][0]) is float
    assert theta(y[:, :1], x, 2).shape == theta(y[:, 0], x, [2]).shape == (1,)


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize("exponent", [-560, -300, 300, 530])
def test_theta_is_right_when_only_the_volumes_leave_the_range_of_a_double(d, exponent):
    x, y = sample("normal", 500, d), np.linspace(1, 2, 500)
    y_exponent = max(-1000, min(1000, -exponent * d))
    found = knnidw.theta_knn(np.ldexp(y, y_exponent), np.ldexp(x, exponent), 4)
    expected = Fraction(knnidw.theta_knn(y, x, 4)) * Fraction(2) ** (exponent * d + y_exponent)
    assert found == pytest.approx(float(expected), rel=1e-13, abs=0)


@pytest.mark.parametrize(("d", "scale"), [(200, 1), (200, 3), (1000, 0.2)])
def test_many_dimensions(d, scale):
    x = scale * sample("normal", 60, d)
    volumes = np.exp(log_unit_ball(d) + d * np.log(nearest(x)[:, 3]))
    np.testing.assert_allclose(knnidw.density(x, 3), 3 / (60 * volumes), rtol=1e-10)
    assert knnidw.theta_knn(np.ones(60), x, 3) == pytest.approx(volumes.sum() / 3, rel=1e-10)


@pytest.mark.parametrize("scale", [1e170, 1e-170])
def test_results_that_no_double_holds_are_refused(scale):
    x = scale * sample("normal", 50, 2)
    with pytest.raises(ValueError, match="rescale"):
        knnidw.theta_knn(np.ones(50), x, 3)
    with pytest.raises(ValueError, match="rescale"):
        knnidw.density(x, 3)


@pytest.mark.parametrize("x", [[-1e308, 1e308], [[-1e308, 0], [1e308, 0]]])
def test_distances_that_no_double_holds_are_refused(x):
    with pytest.raises(ValueError, match="rescale"):
        knnidw.kth_distance(x, 1)


@pytest.mark.parametrize("d", [1, 2])
def test_ties_are_refused_with_the_smallest_k_that_works(d):
    x = sample("normal", 100, d)
    x[[7, 20, 21, 50, 99]] = x[7]
    message = r"up to 5 rows are equal.*first in row 7.*smallest k that works is 5.*estimate"
    with pytest.raises(ValueError, match=message):
        knnidw.density(x, [9, 4])
    with pytest.raises(ValueError, match=message):
        knnidw.theta_knn(np.zeros(100), x, 4)
    assert np.isfinite(knnidw.density(x, 5)).all()


def test_row_order_changes_no_bit_of_the_ordered_estimator():
    x = np.array([0, 0, 0, 1, 1, 2.0])
    y = np.array([1e16, 1, -1e16, 0.1, 0.7, 5])
    orders = map(list, itertools.permutations(range(6)))
    (found,) = {knnidw.theta_ordered(y[order], x[order], 1) for order in orders}
    assert found == pytest.approx(1 / 3 + 0.4)


def test_a_huge_constant_column_does_not_hide_tiny_distances():
    x = np.column_stack([np.full(4, 1e300), np.array([1, 2, 4, 8]) * 1e-170])
    np.testing.assert_allclose(knnidw.kth_distance(x, 1), np.array([1, 1, 2, 4]) * 1e-170)
