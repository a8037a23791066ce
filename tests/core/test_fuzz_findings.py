"""Inputs on which tests/c/fuzz.c found the core wrong."""

import numpy as np
import pytest

import knnidw

TINIEST = 2.0**-1074


@pytest.mark.parametrize("theta", [knnidw.theta_knn, knnidw.theta_ordered])
def test_terms_that_underflow_one_by_one_still_add_up(theta):
    x = np.arange(4096) / 4096
    expected = theta(np.ones(4096), x, 1) * 100 * TINIEST
    assert theta(np.full(4096, 100 * TINIEST), x, 1) == expected > 0


@pytest.mark.parametrize("theta", [knnidw.theta_knn, knnidw.theta_ordered])
def test_a_sum_that_is_too_small_for_a_double_is_refused_not_zero(theta):
    with pytest.raises(ValueError, match="too small"):
        theta(np.full(4, 1e-200), np.array([0, 1, 3, 7]) * 1e-200, 1)


@pytest.mark.parametrize(("y", "gap"), [(3 * TINIEST, 2.0**900), (2.0**1023, 2.0**-900)])
def test_the_mean_of_a_tie_neither_underflows_nor_overflows(y, gap):
    assert knnidw.theta_ordered(np.full(65, y), [0] * 64 + [gap], 1) == y * gap


def test_a_tiny_gap_keeps_its_digits_beside_a_huge_row():
    corner, gap = 2.0**-845, 2.0**-890
    x = [[corner, corner], [corner + gap, corner + gap], [2.0**650, 0]]
    assert knnidw.kth_distance(x, 1)[0] == np.sqrt(2) * gap
