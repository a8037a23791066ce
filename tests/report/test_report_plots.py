"""Each plot draws the result's own figures, and users' labels stay text."""

import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib import pyplot

from knnidw import IdentificationError, Population, Region, average, estimate

RNG = np.random.default_rng(0)
X = RNG.random((200, 2))
BAD = r"$\bad$"  # which matplotlib would fail to read as mathematics
Y = pd.Series(X[:, 0] + RNG.standard_normal(200), name=BAD)
TIMES = pd.date_range("2024-03-30", periods=200, freq="20min", tz="Europe/Paris")


def drawn(result):
    figure = result.plot()
    figure.canvas.draw()
    pyplot.close(figure)
    return figure.axes


@pytest.mark.parametrize(
    ("x", "support"),
    [
        (pd.Series(X[:, 0], name=BAD), None),
        (TIMES, None),
        (TIMES - TIMES[0], None),
        (X[:, 0], Region(lambda x: np.abs(x - 0.5) > 0.1, 0, 1)),
        (X[:, 0], Population([0.1, 0.9])),
    ],
)
def test_scalar_x_shows_y_its_mean_and_the_weights(x, support):
    result = average(Y, x, support=support)
    top, bottom = drawn(result)
    np.testing.assert_array_equal(top.lines[0].get_ydata(), Y)
    assert top.lines[1].get_ydata()[0] == result.value
    np.testing.assert_array_equal(bottom.lines[0].get_ydata(), result.weights)


def test_a_gap_is_marked():
    x = np.r_[0:40, 60:100]
    _, bottom = drawn(estimate(np.sin(x), x))
    assert bottom.collections[1].get_paths()[0].get_extents().intervalx.tolist() == [39, 60]


@pytest.mark.parametrize(
    ("support", "lines"),
    [
        (None, 1),
        (shapely.box(0, 0, 1, 1) - shapely.box(0.2, 0.2, 0.4, 0.4), 2),
        (Region(lambda x: x.sum(axis=1) < 1.5, [0, 0], [1, 1]), 0),
        (Population(X), 0),
    ],
)
def test_a_map_has_equal_aspect_the_outline_and_the_weights(support, lines):
    result = average(Y, pd.DataFrame(X, columns=[BAD, "_b"]), support=support)
    _, right, *_ = drawn(result)
    dots, *outline = right.lines
    assert (right.get_aspect(), len(outline), len(dots.get_xdata()) > 0) == (1, lines, lines == 0)
    np.testing.assert_array_equal(right.collections[0].get_array(), result.weights)


def test_a_shape_that_was_worked_out_is_not_drawn_as_its_box():
    x = np.random.default_rng(0).random((1000, 2))
    x = x[x.min(axis=1) < 0.4]
    left, *_ = drawn(average(x[:, 0], x))
    assert [len(line.get_xdata()) for line in left.lines] == [0]


def test_a_plot_of_many_results_names_y():
    (axes,) = drawn(average(Y.rename("ozone"), TIMES, every="12h"))
    assert axes.figure.get_suptitle() == "Averages of ozone, with 95% intervals"


def test_a_map_has_no_seam_at_the_date_line():
    x = np.c_[(170 + 20 * X[:, 0] + 180) % 360 - 180, 55 + 10 * X[:, 1]]
    left, *_ = drawn(average(Y, x, support=([170, 55], [-170, 65]), lonlat=True))
    assert np.ptp(left.get_xlim()) < 25
    assert left.get_aspect() == pytest.approx(2)


def test_windows_are_a_band_for_each_group_and_column():
    y = pd.DataFrame({BAD: Y, "_b": -Y})
    results = average(y, TIMES, by=np.arange(200) % 2, every="12h")
    (axes,) = drawn(results)
    assert [text.get_text() for text in axes.get_legend().texts][1::2] == ["0, _b", "1, _b"]
    np.testing.assert_array_equal(axes.lines[3].get_ydata()[::2], results[1].value[:, 1])
    assert len(drawn(results[1])[0].lines) == 2


def test_groups_are_points_with_intervals():
    results = average(Y, X, by=np.where(X[:, 0] > 0.5, BAD, "b"))
    (axes,) = drawn(results)
    np.testing.assert_array_equal(axes.lines[0].get_xdata(), results.value)
    ends = np.array(axes.collections[0].get_segments())[..., 0].T
    np.testing.assert_array_equal(ends, results.confidence_interval())


def test_a_result_without_an_answer_says_why():
    with pytest.raises(IdentificationError, match="too few rows"):
        average(Y, X, by=np.arange(200) > 0)[False].plot()
