"""`estimate` and `average` for vector x: interpolation, invariances, supports and intervals."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import spatial, stats

from knnidw import Region, average, estimate
from knnidw._estimate import sites
from knnidw._estimate.probes import halton

BOX = (0, 1)
DISC = Region(lambda points: np.hypot(*(points - 0.5).T) <= 0.5, [0, 0], [1, 1])
GRID = np.stack(np.meshgrid(*[np.linspace(0, 1, 20)] * 2), axis=-1).reshape(-1, 2)
LAWS = {
    "uniform": lambda rng: rng.random((400, 2)),
    "sloping": lambda rng: np.sqrt(0.25 + 2 * rng.random((400, 3))) - 0.5,
    "rounded": lambda rng: rng.random((600, 2)).round(1),
    "grid": lambda rng: GRID,
    "transects": lambda rng: np.c_[rng.random(600), rng.integers(0, 6, 600) / 5],
    "factorial": lambda rng: rng.integers(0, 3, (200, 2)) / 2,
    "half equal": lambda rng: np.r_[np.full((300, 2), 0.3), rng.random((300, 2))],
}


def draw(law="uniform", seed=0):
    """The integral over the unit box is 1.5."""
    rng = np.random.default_rng(seed)
    x = LAWS[law](rng)
    return 1 + x.mean(axis=1) + 0.5 * rng.standard_normal(len(x)), x


def coverage(results, truth):
    low, high = np.transpose([result.confidence_interval() for result in results])
    return np.mean((low <= truth) & (truth <= high))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(2, 40), st.integers(2, 7), st.integers(1, 20), st.integers(0, 99))
def test_kriging_solves_its_equations(n, d, count, seed):
    rng = np.random.default_rng(seed)
    known, queries = rng.random((n, d)), rng.random((count, d))
    kriging = sites.Interpolation(known, 1, queries)
    size = min(n, 12)
    distances, rows = spatial.KDTree(known).query(queries, size)
    np.testing.assert_array_equal(kriging.neighbours, rows)
    for near, row, coefficients in zip(distances, rows, kriging.coefficients, strict=True):
        scale = sites.REACH**2 * np.mean(near**2)
        system = np.ones((size + 1, size + 1))
        system[-1, -1] = 0
        squares = spatial.distance.cdist(known[row], known[row]) ** 2
        system[:size, :size] = scale / (scale + squares) + sites.NUGGET * np.eye(size)
        expected = np.linalg.solve(system, np.r_[scale / (scale + near**2), 1])[:size]
        np.testing.assert_allclose(coefficients, expected, atol=1e-10)


@pytest.mark.parametrize("d", [2, 5, 12])
def test_probes_are_more_even_than_chance(d):
    probes, random = halton(2048, d), np.random.default_rng(0).random((2048, d))
    assert stats.qmc.discrepancy(probes) < stats.qmc.discrepancy(random) / 2


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("k", [None, 1, 3, 150])
def test_constants_and_planes_are_exact(law, k):
    y, x = draw(law)
    sides = np.arange(2.0, 2 + x.shape[1])
    result = estimate(np.c_[y, np.ones(len(y)), x[:, 0]], x * sides, k=k, support=(0, sides))
    np.testing.assert_allclose(result.value[1:], sides.prod() * np.array([1, 0.5]), rtol=1e-9)
    assert result.value[0] == pytest.approx(result.weights @ y)
    assert result.k == (k or result.k)
    np.testing.assert_allclose(np.diag(result.covariance), result.standard_error**2, atol=1e-20)


@pytest.mark.parametrize("law", LAWS)
def test_row_order_cannot_matter(law):
    y, x = draw(law)
    order = np.random.default_rng(1).permutation(len(y))
    before, after = estimate(y, x, support=BOX), estimate(y[order], x[order], support=BOX)
    np.testing.assert_array_equal(after.weights, before.weights[order])
    np.testing.assert_allclose(after.confidence_interval(), before.confidence_interval())


@pytest.mark.parametrize("law", ["uniform", "rounded", "grid"])
@pytest.mark.parametrize(("scales", "shift"), [([1e160, 1e-170], 0), ([3, 1000], 77.7)])
def test_units_and_origins(law, scales, shift):
    y, x = draw(law)
    before, after = estimate(y, x), estimate(y, x * scales + shift)
    expected = np.prod(scales) * np.array(before.confidence_interval())
    np.testing.assert_allclose(after.confidence_interval(), expected, rtol=1e-8)


def test_columns_can_be_swapped_and_reversed():
    y, x = draw("sloping")
    assert estimate(y, x[:, ::-1] * [1, -1, 1]).value == pytest.approx(estimate(y, x).value)


def test_workers_change_no_bit():
    rng = np.random.default_rng(0)
    x, y = rng.random((40_000, 2)), rng.random(40_000)
    one, two = (estimate(y, x, support=BOX, workers=workers) for workers in (1, 2))
    np.testing.assert_array_equal(one.weights, two.weights)
    assert one.effective_sample_size > 0.8 * 40_000


@pytest.mark.parametrize("law", ["uniform", "sloping", "rounded", "transects"])
def test_intervals_cover_and_are_not_too_wide(law):
    results = [estimate(*draw(law, seed), support=BOX) for seed in range(150)]
    assert coverage(results, 1.5) > 0.9
    rmse = np.sqrt(np.mean([(result.value - 1.5) ** 2 for result in results]))
    assert np.median([result.standard_error for result in results]) < 1.25 * rmse


def test_k_steps_back_when_sampling_follows_the_surface():
    def height(x):
        return 2 + np.sin(10 * np.pi * x[:, 0]) * np.sin(8 * np.pi * x[:, 1])

    results = []
    for rng in map(np.random.default_rng, range(40)):
        x = rng.random((2000, 2))
        x = x[rng.random(2000) < (height(x) / 3) ** 2]
        results.append(estimate(height(x) + 0.2 * rng.standard_normal(len(x)), x, support=BOX))
    assert max(result.k for result in results) <= 2
    assert abs(np.mean([result.value for result in results]) - 2) < 0.02
    assert coverage(results, 2) >= 0.9


@pytest.mark.parametrize(
    ("law", "d", "support", "truth"),
    [
        ("standard_normal", 2, None, np.pi),
        ("standard_normal", 3, None, np.pi**1.5),
        ("standard_normal", 2, (-8, 8), np.pi),
        ("standard_cauchy", 2, None, np.pi),
        ("standard_exponential", 2, (0, np.inf), np.pi / 4),
    ],
)
def test_a_y_that_dies_away_needs_no_edge(law, d, support, truth):
    x = getattr(np.random.default_rng(0), law)((2000, d))
    result = estimate(np.exp(-np.square(x).sum(axis=1)), x, support=support)
    low, high = result.confidence_interval(0.99)
    assert 0.9 * truth < low < truth < high < 1.1 * truth
    with pytest.raises(ValueError, match="support"):
        estimate(np.ones(2000), x, support=support)


@pytest.mark.parametrize("support", [None, BOX])
@pytest.mark.parametrize(
    "kept",
    [
        lambda x: x.sum(axis=1) < 1,
        lambda x: x.min(axis=1) < 0.5,
        lambda x: np.hypot(*(x - 0.5).T) > 0.2,
        lambda x: np.abs(x[:, 0] - 0.5) > 0.1,
        lambda x: np.abs(x[:, 0] - x[:, 1]) > 0.15,
        DISC.contains,
    ],
)
def test_a_box_that_is_not_filled_is_refused(kept, support):
    x = np.random.default_rng(0).random((2000, 2))
    x = x[kept(x)]
    with pytest.raises(ValueError, match=r"holds no data|cannot be worked out"):
        estimate(1 + x[:, 0], x, support=support)


def test_a_dense_plot_does_not_make_its_surroundings_empty():
    for rng in map(np.random.default_rng, range(20)):
        x = np.r_[rng.random((150, 2)), 0.3 + 0.1 * rng.random((850, 2))]
        assert estimate(x[:, 0], x, support=BOX).value == pytest.approx(0.5)


def test_a_stray_row_is_named():
    y, x = draw()
    x[0, 0], x[17, 1] = 2, -999
    with pytest.raises(ValueError, match="column 1 of x has a stray value, -999 in row 17"):
        estimate(y, x, support=([0, -np.inf], [1, np.inf]))
    result = estimate(y, x, support=BOX)
    assert result.weights[0] == result.weights[17] == 0


def test_a_region():
    y, x = draw()
    result = estimate(y, x, support=DISC)
    assert result.support is DISC
    assert not result.weights[~DISC.contains(x)].any()
    assert result.weights.sum() == pytest.approx(DISC.size) == pytest.approx(np.pi / 4, rel=3e-4)
    assert result.value == pytest.approx(1.5 * np.pi / 4, abs=3 * result.standard_error)


def test_a_regions_size_is_in_the_error_of_an_integral_but_not_of_an_average():
    _, x = draw()
    low, high = estimate(np.ones(400), x, support=DISC).confidence_interval(0.999)
    assert low < np.pi / 4 < high < low + 1e-3
    mean = average(np.full(400, 340), x, support=DISC)
    assert (mean.value, mean.standard_error) == pytest.approx((340, 0), abs=1e-10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, [0, 0], [1, 1]), "must be a function"),
        ((DISC.contains, [0, 0], [1, np.inf]), "finite box"),
        ((DISC.contains, [0, 0], [1, 1, 1]), "one number for each column"),
        ((DISC.contains, [0, 0, 0], [1, 1, 1]), "3 dimensions"),
        ((lambda points: points > 0.5, [0, 0], [1, 1]), "one boolean for each point"),
        ((lambda points: points[:, 0], [0, 0], [1, 1]), "one boolean for each point"),
        ((lambda points: points[:, 0] > 5, [0, 0], [1, 1]), "no row of x"),
        ((DISC.contains, [-500, -500], [500, 500]), "too little of its box"),
    ],
)
def test_bad_regions(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate(*draw(), support=Region(*arguments))


def test_a_volume_beyond_a_float_stops_only_the_integral():
    y, x = draw()
    assert average(y, x * 1e160).value == pytest.approx(average(y, x).value)
    with pytest.raises(ValueError, match="rescale"):
        estimate(y, x * 1e160)


def test_points_on_a_line_have_no_area_to_integrate_over():
    x = np.random.default_rng(0).standard_normal((300, 1)) * [1, 2]
    with pytest.raises(ValueError, match="cannot be worked out"):
        estimate(np.exp(-(x[:, 0] ** 2)), x)


@pytest.mark.parametrize("held", [lambda steps: steps * 0.1, lambda steps: np.float32(steps / 10)])
def test_rows_that_miss_a_box_by_rounding_are_on_it(held):
    steps = np.random.default_rng(0).integers(0, 4, (300, 2))
    x = held(steps)
    result = average(steps[:, 0], x, support=(0, 0.3))
    assert result.value == pytest.approx(1.5)
    assert result.weights.all()
    np.testing.assert_array_equal(x, held(steps))


@pytest.mark.parametrize("labelled", [dict, pd.Series])
def test_labelled_bounds_are_matched_to_the_columns(labelled):
    y, x = draw()
    support = labelled({"b": 0.1, "a": 0}), labelled({"b": 0.8, "a": 1})
    result = estimate(y, pd.DataFrame(x, columns=["a", "b"]), support=support)
    assert result.value == estimate(y, x, support=([0, 0.1], [1, 0.8])).value


def test_a_small_ring_is_seldom_answered_wrongly():
    wrong = 0
    for rng in map(np.random.default_rng, range(60)):
        x = rng.random((200, 2))
        x = x[np.abs(np.hypot(*(x - 0.5).T) - 0.35) < 0.15][:30]
        with contextlib.suppress(ValueError):
            low, high = estimate(2 + 0.3 * rng.standard_normal(30), x).confidence_interval()
            wrong += not low < 0.42 * np.pi < high
    assert wrong <= 9


def test_k_steps_back_for_a_second_cluster():
    results = []
    for rng in map(np.random.default_rng, range(30)):
        offsets = rng.standard_normal((1000, 2))
        y = np.exp(-np.square(offsets).sum(axis=1)) * rng.normal(1, 0.5, 1000)
        results.append(estimate(y, offsets + rng.choice([-3, 3], (1000, 1))))
    assert np.mean([result.value for result in results]) == pytest.approx(2 * np.pi, abs=0.13)
    assert coverage(results, 2 * np.pi) >= 0.9


@pytest.mark.parametrize("support", [None, BOX])
@pytest.mark.parametrize(("side", "d"), [(20, 2), (8, 3)])
def test_a_grid_placed_by_hand_covers_its_box(side, d, support):
    rng = np.random.default_rng(0)
    cells = np.indices([side] * d).reshape(d, -1).T
    x = (cells + rng.normal(0.5, 0.05, cells.shape)) / side
    result = estimate(np.exp(x[:, 0]), x, support=support)
    assert result.value == pytest.approx(np.e - 1, abs=0.02)
    with pytest.raises(ValueError, match="holds no data"):
        estimate(x[:, 0], x, support=(0, 1.5))


def test_a_narrow_empty_strip_widens_the_interval_of_a_guessed_box():
    x = np.random.default_rng(0).random((3000, 2))
    x = x[np.abs(x[:, 0] - 0.5) > 0.02]
    low, high = estimate(np.ones(len(x)), x).confidence_interval()
    assert 0.85 < low < 0.96 < high


def test_repeats_at_a_site_may_share_an_error():
    results = []
    for rng in map(np.random.default_rng, range(60)):
        y = np.repeat(rng.standard_normal(150), 20) + rng.standard_normal(3000)
        results.append(average(y, np.repeat(rng.random((150, 2)), 20, axis=0), support=BOX))
    assert coverage(results, 0) >= 0.9


@pytest.mark.parametrize("levels", [3, 4, 5, 8])
def test_the_interval_allows_for_curvature_between_transects(levels):
    results = []
    for rng in map(np.random.default_rng, range(20)):
        x = np.c_[rng.integers(0, levels, 2000) / (levels - 1), rng.random(2000)]
        y = np.sin(np.pi * x[:, 0]) * (1 + x[:, 1]) + 0.05 * rng.standard_normal(2000)
        results.append(estimate(y, x, support=BOX))
    assert coverage(results, 3 / np.pi) >= 0.9
    assert estimate(1 + x[:, 0], x, support=BOX).standard_error < 1e-4  # no curvature, no doubt
