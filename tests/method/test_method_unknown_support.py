"""Each rule by which a support that is not stated is worked out."""

import numpy as np
import pytest
from trials import repeated, within

from knnidw import IdentificationError, average, estimate

SHAPES = {
    "disc": (lambda x: np.hypot(*(x - 0.5).T) < 0.5, 2, np.pi / 4),
    "ring": (lambda x: np.abs(np.hypot(*(x - 0.5).T) - 0.35) < 0.15, 2, 0.21 * np.pi),
    "two fields": (lambda x: np.abs(x[:, 0] - 0.5) > 0.2, 2, 0.6),
    "simplex": (lambda x: x.sum(axis=1) < 1, 3, 1 / 6),
}


def size(x):
    return estimate(np.ones(len(x)), x)


def test_an_end_goes_on_for_one_spacing_or_half_a_step():
    record = repeated(lambda rng: size(rng.random(100)), 1, 300)
    assert abs(record.bias) < 0.003
    assert record.coverage > 0.88
    assert size(np.arange(10.0)).support == pytest.approx((-0.5, 9.5))


@pytest.mark.parametrize(
    "times", [[0, 0.5, 1, 2, 4, 8, 12, 24], [0, 0.37, 0.77, 1.02, 2.05, 3.55, 5.05, 7.1, 12.1, 72]]
)
def test_designed_times_span_the_first_row_to_the_last(times):
    assert size(times).support == (0, times[-1])
    assert size(times).value == times[-1]


@pytest.mark.parametrize(("shift", "rounded"), [(0, np.round), (0.5, np.floor)])
def test_the_last_level_of_rounded_x_tells_how_much_of_its_cell_counts(shift, rounded):
    x = np.random.default_rng(0).uniform(0, 20, 20_000)
    assert size(rounded(x) + shift).support == pytest.approx((0, 20), abs=0.1)


def test_heaps_at_round_numbers_leave_the_ends_in_doubt():
    rng = np.random.default_rng(0)
    steps = np.where(rng.random(30_000) < 0.5, 0.1, 0.01)
    low, high = size(np.round(rng.random(30_000) / steps) * steps).confidence_interval()
    assert 0.97 < low < 1 < high < 1.04


@pytest.mark.parametrize("d", [1, 2])
def test_the_interval_allows_for_an_edge_that_x_tapers_to(d):
    record = repeated(lambda rng: size(rng.beta(3, 3, (1000, d))), 1, 40)
    assert record.coverage > 0.87
    assert record.standard_error < 2 * record.rmse


@pytest.mark.parametrize("d", [2, 3])
def test_rows_that_thin_out_towards_a_sharp_edge(d):
    def trial(rng):
        def kept(x):
            squares = np.square(2 * x - 1).sum(axis=1)
            return (squares < 1) & (rng.random(len(x)) > 0.7 * squares)

        return size(within(rng, kept, 2000, d))

    record = repeated(trial, np.pi / (2 * d), 15)
    assert record.coverage > 0.9
    assert abs(record.bias) < 0.01 * (d - 1)  # the plain hull is 0.02 and 0.04 too small


def test_a_few_gaps_that_widen_may_do_so_by_chance():
    assert repeated(lambda rng: size(rng.random(8)), 1, 200).coverage > 0.75
    assert size(np.delete(np.arange(12), 1)).value == pytest.approx(12, abs=0.3)


def test_two_distant_fields_are_not_joined():
    x = np.random.default_rng(0).random((1000, 2))
    x[:500] += 10
    assert size(x).value == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(("shape", "jitter"), [((5, 5), 0.001), ((4, 365), 0)])
def test_small_and_long_grids_keep_their_half_step(shape, jitter):
    steps = np.indices(shape).reshape(2, -1).T
    x = (steps + np.random.default_rng(0).normal(0, jitter, steps.shape)) / shape
    assert size(x).value == pytest.approx(1, abs=0.01)


def test_a_small_missing_corner_is_in_the_interval():
    def trial(rng):
        return size(within(rng, lambda x: x.max(axis=1) > 0.25, 300))

    assert repeated(trial, 15 / 16).coverage > 0.88


def test_a_stray_after_designed_times():
    assert size([0, 0.5, 1, 2, 4, 8, 12, 24, 9999]).support == (0, 24)


def test_the_edges_of_holes_are_unsure():
    def trial(rng):
        x = rng.uniform(0, 5, 1000)
        return estimate(np.abs(x - 2.5) < 2.3, x + np.floor(x))

    assert repeated(trial, 4.6, 100).coverage > 0.88


def test_rounding_does_not_split_the_levels_of_a_grid():
    steps = np.random.default_rng(0).integers(0, 10, (2000, 2))
    x = np.where(np.arange(2000)[:, None] % 2, steps * 0.1, steps / 10)
    assert size(x).value == pytest.approx(size(steps / 10).value)
    assert size(x).standard_error == pytest.approx(size(steps / 10).standard_error)


def test_a_hole_is_left_out_and_many_clusters_are_spanned():
    rng = np.random.default_rng(0)
    x = rng.random(1000)
    assert size(np.where(x > 0.5, x + 3, x)).value == pytest.approx(1, abs=0.01)
    assert size(np.floor(10 * x) + 0.1 * rng.random(1000)).value > 9
    clusters = np.repeat(rng.random((30, 2)), 20, axis=0) + rng.normal(0, 0.005, (600, 2))
    assert size(clusters).value > 0.5


def test_a_gap_that_may_be_a_hole_is_in_the_interval():
    def trial(rng):
        x = rng.uniform(0, 0.95, 400)
        return size(np.where(x > 0.45, x + 0.05, x))

    assert repeated(trial, 0.95, 100).coverage > 0.88


@pytest.mark.parametrize("strays", [[-999], [3], [-999] * 40, [-999, -9999], [-999, 999]])
@pytest.mark.parametrize(("d", "digits"), [(1, 15), (1, 2), (2, 15)])
def test_strays_get_no_weight_and_a_note(strays, d, digits):
    x = np.random.default_rng(0).random((500, d)).round(digits)
    x[: len(strays), 0] = strays
    result = average(x[:, 0], x)
    assert result.value == pytest.approx(0.5, abs=0.01)
    assert not result.weights[: len(strays)].any()
    assert result.note


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape(shape):
    keep, d, volume = SHAPES[shape]
    record = repeated(lambda rng: size(within(rng, keep, 600, d)), volume, 50)
    assert record.coverage > 0.87
    assert record.standard_error < 1.5 * record.rmse < 0.06 * volume


def test_the_tip_of_a_shape_is_no_stray():
    samples = [
        within(np.random.default_rng(seed), SHAPES["simplex"][0], 300, 3) for seed in range(20)
    ]
    assert not any(size(x).note for x in samples)


def test_a_small_ring_leaves_its_hole_in_doubt():
    keep, _, volume = SHAPES["ring"]
    assert repeated(lambda rng: size(within(rng, keep, 60)), volume).coverage > 0.87


@pytest.mark.parametrize("d", [2, 3, 5])
def test_a_box_that_is_filled_stays(d):
    record = repeated(lambda rng: size(rng.random((1000, d))), 1, 20)
    assert record.standard_error < 0.006 * np.sqrt(d)  # a hull's is twice that
    assert record.coverage > 0.85


def test_a_box_stays_where_the_rows_thin_out_towards_its_corner():
    def trial(rng):
        return size(-np.log(rng.uniform(np.exp(-2), 1, (2000, 3))) / 2)

    assert repeated(trial, 1, 10).rmse < 0.02


def test_grids_and_survey_lines_keep_their_half_step():
    grid = (np.indices((20, 20)).reshape(2, -1).T + 0.5) / 20
    assert size(grid).value == pytest.approx(1)
    disc = grid[SHAPES["disc"][0](grid)]
    assert size(disc).value == pytest.approx(len(disc) / 400, abs=0.012)
    lines = (np.indices((20, 100)).reshape(2, -1).T + 0.5) / [20, 100]
    lines[:, 0] += np.random.default_rng(0).normal(0, 5e-4, 2000)
    assert size(lines).value == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "x",
    [
        np.random.default_rng(0).standard_normal((300, 1)) * [1, 2],
        np.random.default_rng(0).standard_normal((1000, 5)),
    ],
)
def test_a_line_and_an_unfilled_box_in_many_columns_are_refused(x):
    with pytest.raises(IdentificationError, match="cannot be worked out"):
        size(x)
