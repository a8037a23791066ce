"""The core's searches against brute force, on every instruction set."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from samples import distances, nearest, points, sample

from knnidw import _dispatch
from knnidw._published import DENSITY, DISTANCE, ORDERED, THETA


def kth(native, x, k, workers=1, **options):
    k = k if isinstance(k, int) else np.array(k, dtype=np.uintp)
    return native.answer(DISTANCE, None, x, k, workers, **options)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-13, atol=0)


@given(points(), st.data())
def test_one_k(native, x, data):
    k = data.draw(st.integers(1, min(len(x) - 1, 20)) | st.integers(1, len(x) - 1))
    assert_close(kth(native, x, k), nearest(x)[:, k])


@given(points(), st.data())
@settings(max_examples=60)
def test_many_ks_in_any_order(native, x, data):
    top = data.draw(st.integers(1, len(x) - 1))
    ks = data.draw(st.lists(st.integers(1, top), min_size=1) | st.just(range(1, top + 1)))
    assert_close(kth(native, x, ks), nearest(x)[:, ks])


@given(
    arrays(
        float, st.tuples(st.integers(2, 40), st.integers(1, 3)), elements=st.floats(-1e150, 1e150)
    )
)
def test_any_floats(native, x):
    found = kth(native, x, range(1, len(x)))
    np.testing.assert_allclose(found, nearest(x)[:, 1:], rtol=1e-13, atol=1e-323)
    assert not np.signbit(found).any()


@given(points(), st.data())
@settings(max_examples=60)
def test_outside_queries(native, x, data):
    k = data.draw(st.integers(1, min(len(x), 5)) | st.integers(1, len(x)))
    queries = np.concatenate([x[:9], 1.5 * x[::3], -x[:2]])
    expected = np.sort(distances(queries, x), axis=1)[:, k - 1]
    assert_close(kth(native, x, k, queries=queries), expected)


# Each pair of cases lies on the two sides of a change of strategy.
STRATEGY_EDGES = [
    *[(n, 1, 3) for n in (24, 25, 256, 257, 8192, 8193, 32768, 32769)],
    *[(2000, 1, k) for k in (12, 13, 1999)],
    *[(n, 2, 2) for n in (32, 33, 256, 257)],
    *[(n, 3, 2) for n in (64, 65)],
    *[(n, d, k) for n in (512, 513) for d in (19, 20) for k in (19, 20)],
    *[(n, 3, 50) for n in (449, 450)],
    *[
        (2000, d, k)
        for d, k in [(2, 19), (2, 20), (3, 30), (3, 31), (6, 4), (7, 4), (8, 3), (9, 3)]
    ],
    *[(3000, d, k) for d in (4, 5, 8, 33) for k in (1, 30)],
    *[(n, 2, k) for n, k in [(15000, 4100), (20000, 9000), (34000, 33000)]],
]


@pytest.mark.parametrize(("n", "d", "k"), STRATEGY_EDGES)
def test_where_the_strategy_changes(native, n, d, k):
    rows = np.linspace(0, n - 1, 24).astype(int)
    for shape in ("normal", "heavy tails", "rounded", "clusters")[: 1 if k > 2000 else 4]:
        x = sample(shape, n, d)
        assert_close(kth(native, x, k)[rows], nearest(x, rows)[:, k])


@pytest.mark.parametrize(
    ("n", "d", "k"), [(300_000, 1, 7), (40_000, 2, 3), (20_000, 3, 40), (3000, 12, 5)]
)
def test_neither_instruction_set_nor_workers_change_a_bit(native, n, d, k):
    x, y = sample("normal", n, d), sample("normal", n, 2, seed=1)
    reference = _dispatch.load("baseline")
    for quantity in (DISTANCE, DENSITY, THETA, ORDERED)[: 4 if d == 1 else 3]:
        expected = reference.answer(quantity, y, x, k, 1)
        np.testing.assert_array_equal(native.answer(quantity, y, x, k, 3), expected)


@pytest.mark.parametrize("scale", [1e-22, 1e-15, 1, 1e14, 1e19])
@pytest.mark.parametrize("blur", [0, 1e-12, 1e-7, 1e-4])
@pytest.mark.parametrize("k", [2, 60, [1, 9, 25]])
def test_the_float32_screen_changes_no_bit_among_near_ties_and_outliers(native, scale, blur, k):
    rng = np.random.default_rng(0)
    x = scale * (rng.integers(0, 9, (900, 7)) + blur * rng.standard_normal((900, 7)))
    x[::40] *= 10 ** rng.uniform(0, 22, (23, 1))
    squares = sum((column[::9, None] - column) ** 2 for column in x.T)
    np.testing.assert_array_equal(kth(native, x, k)[::9], np.sqrt(np.sort(squares))[:, k])


def test_more_lopsided_splits_than_the_tree_allows(native):
    x = np.eye(300).repeat(9, axis=0)
    assert_close(kth(native, x, [8, 9], workers=2), np.tile([0, np.sqrt(2)], (len(x), 1)))
