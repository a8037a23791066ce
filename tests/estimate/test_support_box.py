"""Bounds mean what the caller meant, and those that could be misread are refused."""

import numpy as np
import pandas as pd
import pytest

from knnidw import IdentificationError, average, estimate

RNG = np.random.default_rng(0)
X = RNG.random((400, 2))
Y = 1 + X[:, 0] + 0.5 * RNG.standard_normal(400)


@pytest.mark.parametrize("call", [estimate, average])
@pytest.mark.parametrize("x", [X[:, 0], X])
@pytest.mark.parametrize("support", [None, (0, 0.9), (0, None)])
def test_the_quick_path_gives_the_bits_of_the_full_reading(call, x, support):
    quick, full = call(Y, x, support=support), call(list(Y), x.tolist(), support=support)
    assert str(quick) == str(full)
    assert quick.confidence_interval() == full.confidence_interval()
    np.testing.assert_array_equal(quick.weights, full.weights)


def test_an_infinite_bound_is_worked_out():
    lower, upper = estimate(Y, X[:, 0], support=(0, np.inf)).support
    assert (lower, upper) == (0, pytest.approx(1, abs=0.02))
    assert estimate(Y, X[:, 0], support=(None, np.inf)).value == estimate(Y, X[:, 0]).value


def test_one_bound_serves_every_column():
    lower, upper = estimate(Y, X, support=(0, [1, 0.5])).support
    assert (lower.tolist(), upper.tolist()) == ([0, 0], [1, 0.5])


@pytest.mark.parametrize("labelled", [dict, pd.Series])
def test_labelled_bounds_are_matched_to_the_columns(labelled):
    support = labelled({"b": 0.1, "a": 0}), labelled({"b": 0.8, "a": 1})
    result = estimate(Y, pd.DataFrame(X, columns=["a", "b"]), support=support)
    assert result.value == estimate(Y, X, support=([0, 0.1], [1, 0.8])).value


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frames_own_extremes_are_bounds(library):
    frame = pytest.importorskip(library).DataFrame({"a": X[:, 0], "b": X[:, 1]})
    result = estimate(Y, frame, support=(frame.min(), frame.max()))
    assert result.value == estimate(Y, X, support=(X.min(0), X.max(0))).value


def test_a_range_for_each_column_is_not_taken_for_a_smaller_box():
    x = np.random.default_rng(0).uniform([0, 2], [5, 10], (2000, 2))
    with pytest.raises(ValueError, match=r"\(\[0.0, 2.0\], \[5.0, 10.0\]\)"):
        estimate(np.ones(2000), x, support=[(0, 5), (2, 10)])
    assert estimate(np.ones(2000), x, support=([0, 5], [3, 10])).value == pytest.approx(15)


def test_large_integers():
    ticks, start = (X[:, 0] * 5000).astype(np.int64), 1_760_000_000_000_000_001
    result = estimate(Y, ticks + start, support=(start, start + 5000))
    assert result.value == pytest.approx(estimate(Y, ticks, support=(0, 5000)).value)
    assert result.support == (start, start + 5000)


@pytest.mark.parametrize("scale", [1e160, 1e-170])
def test_a_volume_beyond_a_float_stops_only_the_integral(scale):
    expected = average(Y, X, support=(0, 1)).value
    assert average(Y, X * scale, support=(0, scale)).value == pytest.approx(expected)
    with pytest.raises(ValueError, match="rescale"):
        estimate(Y, X * scale, support=(0, scale))


def test_a_value_beyond_a_float_is_refused():
    with pytest.raises(ValueError, match="rescale"):
        estimate(Y * 1e300, X[:, 0] * 1e10, support=(0, 1e10))


@pytest.mark.parametrize(
    ("y", "x", "support", "message"),
    [
        ([1], [1], (0, 2), "too few rows"),
        (Y, X[:, 0].copy(), (0, 1e7), "far beyond the data"),
        (Y, X * [1, 0], None, "cannot be worked out"),
        (Y[:5], RNG.random((5, 50)), None, "fewer columns of x|more than 3 columns"),
    ],
)
def test_too_little_evidence_is_an_identification_error(y, x, support, message):
    with pytest.raises(IdentificationError, match=message):
        estimate(y, x, support=support)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be from 1"),
        ({"k": 400}, "k must be from 1"),
        ({"k": [1, 2]}, "k must be an integer"),
        ({"workers": 0}, "workers"),
        ({"support": (1, 0)}, "lower below upper"),
        ({"support": (0, np.nan)}, "missing bound"),
        ({"support": (0, 10**400)}, "too large for a float64"),
        ({"support": 1}, "support must be"),
        ({"support": "banana"}, "support must be"),
        ({"support": {}}, "support is empty"),
        ({"support": (0, 1, 2)}, "support must be"),
        ({"support": ([0, 0], [1, 1])}, "2 bounds"),
        ({"support": ("a", "b")}, "real numbers"),
        ({"support": ({"a": 0}, {"a": 1})}, "columns of x"),
        ({"support": (0, pd.Timestamp("2024"))}, "x holds numbers"),
        ({"nan_policy": "drop"}, "nan_policy must be"),
        ({"hold": "no"}, "hold must be"),
        ({"lonlat": "yes"}, "lonlat must be"),
        ({"unit": "h"}, "is for an integral over dates"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate(Y, X[:, 0].copy(), **options)


@pytest.mark.parametrize("name", ["x", "y"])
@pytest.mark.parametrize("support", [None, (0.4, 0.6)])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_missing_values_are_refused_wherever_they_lie(name, support, bad):
    data = {"y": Y.copy(), "x": np.linspace(0, 1, 400)}
    data[name][7] = bad
    with pytest.raises(ValueError, match=f"{name} has .* value in row 7"):
        estimate(**data, support=support)
