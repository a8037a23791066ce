"""Each rule of the method for vector x, on the kind of data that needs it."""

import numpy as np
import pytest
from scipy import special
from trials import repeated, rough, within

from knnidw import Population, Region, average, estimate

UNIT = (0, 1)


def bell(x):
    return np.exp(-np.square(x).sum(axis=1))


@pytest.mark.parametrize("d", [2, 5])
def test_noise_is_averaged_near_the_efficiency_bound(d):
    def trial(rng):
        x = rng.random((1000, d))
        y = x.sum(axis=1) ** 2 / d + 0.5 * rng.standard_normal(1000)
        return estimate(y, x, support=UNIT)

    record = repeated(trial, 1 / 12 + d / 4, 100)
    assert record.coverage > 0.88
    assert max(record.rmse / 1.1, record.standard_error) < 1.2 * 0.5 / np.sqrt(1000)


def test_a_smooth_surface_is_interpolated_smoothly():
    def trial(rng):
        x = rng.random((1000, 2))
        return estimate(np.sin(7 * x[:, 0] + 4 * x[:, 1]), x, support=UNIT)

    record = repeated(trial, (np.sin(7) + np.sin(4) - np.sin(11)) / 28, 20)
    assert record.coverage > 0.9
    assert record.rmse < 4e-4  # Voronoi cells err by 1e-3


def test_curvature_in_many_columns_is_integrated_exactly():
    def trial(rng):
        x = rng.beta(1.3, 1.3, (1000, 12))
        y = np.square(x - 0.5).sum(axis=1) + 0.1 * rng.standard_normal(1000)
        return average(y, x, support=UNIT)

    record = repeated(trial, 1, 10)
    assert record.coverage > 0.7
    assert record.rmse < 0.02  # the plain mean is 0.17 too low


@pytest.mark.parametrize("scheme", ["hole", "bursts", "lines"])
def test_gaps_widen_the_interval_by_what_they_hide(scheme):
    def trial(rng):
        field, truth = rough(rng, 2, 0.15)
        x = {
            "hole": within(rng, lambda x: np.hypot(*(x - 0.5).T) > 0.3, 300),
            "bursts": np.repeat(rng.random((15, 2)), 20, axis=0) + rng.normal(0, 0.004, (300, 2)),
            "lines": np.c_[np.repeat([0.1, 0.35, 0.6, 0.9], 200), rng.random(800)],
        }[scheme]
        return average(field(x), x, support=UNIT), truth

    record = repeated(trial, samples=80)
    assert record.coverage > 0.87
    assert record.standard_error < 1.5 * record.rmse
    assert record.rmse < (0.27 if scheme == "bursts" else 0.11)


def test_dense_survey_lines_do_not_crowd_out_each_other():
    def trial(rng):
        field, truth = rough(rng, 2, 0.15)
        x = np.c_[(rng.integers(5, size=3000) + 0.5) / 5, rng.random(3000)]
        return average(field(x) + rng.normal(0, 0.4, 3000), x, support=UNIT), truth

    record = repeated(trial, samples=20)
    assert record.coverage > 0.85
    assert record.standard_error < 0.06


def test_a_trend_serves_where_the_rows_thin_out_but_reach_the_edge():
    def trial(rng):
        x = rng.standard_normal((1000, 2))
        return estimate(np.square(x).sum(axis=1) + rng.normal(0, 0.5, 1000), x, support=(-2, 2))

    assert abs(repeated(trial, 128 / 3).bias) < 0.2  # without it, 0.5


def test_the_nodes_own_error_is_in_the_interval():
    def trial(rng):
        x = rng.random((1000, 2))
        return estimate(np.exp(3 * x[:, 0]), x, support=disc)

    disc = Region(lambda x: np.hypot(*(x - 0.5).T) < 0.5, [0, 0], [1, 1])
    assert repeated(trial, np.pi * np.exp(1.5) * special.i1(1.5) / 3, 40).coverage > 0.9


def test_districts_with_few_rows_or_none_are_covered():
    shapely = pytest.importorskip("shapely")
    cells = np.indices((8, 8)).reshape(2, -1).T / 8
    districts = dict(enumerate(shapely.box(*cells.T, *cells.T + 1 / 8)))
    places = cells[:, None] + (np.indices((6, 6)).reshape(2, -1).T + 0.5) / 48
    covered = []
    for rng in map(np.random.default_rng, range(15)):
        field, x = rough(rng, 2, 0.3)[0], rng.random((60, 2))
        truth = np.exp(field(places.reshape(-1, 2))).reshape(64, -1).mean(axis=1)
        low, high = average(np.exp(field(x)), x, support=districts).confidence_interval()
        covered.append((low < truth) & (truth < high))
    assert 0.92 < np.mean(covered) < 0.985


def test_a_population_may_be_the_rows_themselves():
    x = np.random.default_rng(0).random((200, 2))
    y = np.sin(5 * x[:, 0])
    assert average(y, x, support=Population(x)).value == pytest.approx(y.mean(), abs=1e-3)


@pytest.mark.parametrize("other", ["noise", "constant"])
def test_a_column_that_tells_nothing_does_not_set_the_shared_smoothing(other):
    rng = np.random.default_rng(0)
    x = rng.random(300)
    y = {"noise": np.sin(40 * x), "constant": rng.standard_normal(300)}[other]
    both = np.c_[y, rng.standard_normal(300) if other == "noise" else np.ones(300)]
    assert average(both, x).k == pytest.approx(average(y, x).k, abs=2)


def test_sampling_that_follows_the_surface_is_corrected_and_noted():
    def height(x):
        return 2 + np.sin(10 * np.pi * x[:, 0]) * np.sin(8 * np.pi * x[:, 1])

    def trial(rng):
        x = within(rng, lambda x: rng.random(len(x)) < (height(x) / 3) ** 2, 400)
        return estimate(height(x) + 0.2 * rng.standard_normal(400), x, support=UNIT)

    record = repeated(trial, 2, 40)
    assert abs(record.bias) < 0.06  # the plain mean is 0.24 too high
    assert record.coverage > 0.9
    assert "follow y" in trial(np.random.default_rng(0)).note


def test_a_grid_is_not_corrected_for_gaps_that_it_does_not_have():
    x = (np.indices((15, 15)).reshape(2, -1).T + 0.5) / 15
    result = estimate(np.exp(-20 * np.abs(x - 0.5).sum(axis=1) ** 2), x, support=UNIT)
    assert result.variance_components["bias"] < result.standard_error**2 / 2


@pytest.mark.parametrize(
    ("law", "d", "support", "truth"),
    [
        ("standard_normal", 2, None, np.pi),
        ("standard_normal", 3, None, np.pi**1.5),
        ("standard_normal", 2, (-6, 6), np.pi),
        ("standard_cauchy", 2, (-30, 30), np.pi),
        ("standard_exponential", 2, (0, np.inf), np.pi / 4),
    ],
)
def test_tails_do_not_borrow_from_the_bulk(law, d, support, truth):
    def trial(rng):
        x = getattr(rng, law)((1000, d))
        return estimate(bell(x) * rng.normal(1, 0.5, 1000), x, support=support)

    record = repeated(trial, truth, 25)
    assert record.coverage > 0.8
    assert record.rmse < 0.05 * truth


def test_repeats_at_a_site_may_share_an_error():
    def trial(rng):
        y = np.repeat(rng.standard_normal(150), 20) + 0.3 * rng.standard_normal(3000)
        return average(y, np.repeat(rng.random((150, 2)), 20, axis=0), support=UNIT)

    assert repeated(trial, 0).coverage > 0.88


def test_repeats_show_their_noise_where_few_sites_cannot():
    rng = np.random.default_rng(0)
    x = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 50, axis=0)
    y = np.tile([-1.0, 1.0], 100) + 1e-3 * rng.random(200)
    assert average(y, x, support=UNIT).standard_error == pytest.approx(200**-0.5, rel=0.15)


def test_rows_outside_serve_only_where_those_inside_do_not_reach():
    x = np.random.default_rng(0).uniform(-0.5, 1.5, (2000, 2))
    inside = ((x > 0) & (x < 1)).all(axis=1)
    assert not average(x[:, 0], x, support=UNIT).weights[~inside].any()
    kept = ~inside | (x[:, 0] < 0.5)
    y = np.exp(2 * x[kept, 0])
    assert average(y, x[kept], support=UNIT).weights[~inside[kept]].sum() > 0.2
    tiny = average(x[:, 0], x, support=(0.5, 0.501))
    assert (tiny.rows, tiny.value) == (0, pytest.approx(0.5005, abs=0.002))


def test_all_rows_at_a_place_outside_serve_together():
    x = np.random.default_rng(0).uniform(-0.5, 1.5, (400, 2))
    x = np.repeat(x[(x[:, 0] < 0.5) | (x[:, 0] > 1)], 3, axis=0)
    weights = average(x[:, 0], x, support=UNIT).weights.reshape(-1, 3)
    assert weights[x[::3, 0] > 1].any()
    assert not np.ptp(weights, axis=1).any()


def test_a_small_district_hears_as_many_stations_however_often_they_report():
    x = np.repeat(np.indices((10, 10)).reshape(2, -1).T, 30, axis=0)
    result = average(x[:, 0], x, support=(3.6, 4.4))
    assert result.value == pytest.approx(4, abs=0.05)
    assert len(np.unique(x[result.weights != 0], axis=0)) >= 12


def test_a_trend_costs_no_more_for_rows_that_the_fit_does_not_read():
    def trial(rng):
        x = rng.beta(1.4, 1.4, (10_000, 5))
        y = np.square(x - 0.5).sum(axis=1) + rng.normal(0, 0.3, len(x))
        return average(y, x, support=UNIT)

    assert repeated(trial, 5 / 12, 5).rmse < 0.009


def test_a_district_within_one_gap_is_as_unsure_as_a_point():
    rng = np.random.default_rng(0)
    x = rng.random((100, 2))
    y = rough(rng, 2, 0.3)[0](x)
    district = average(y, x, support=(0.499, 0.501))
    assert district.degrees_of_freedom < 12


def test_a_constant_y_gets_even_weights():
    result = average(np.zeros(1000, bool), np.random.default_rng(0).random((1000, 2)), support=UNIT)
    assert result.confidence_interval()[1] < 0.005


def test_a_rare_y_is_fitted_where_it_varies():
    x = np.random.default_rng(0).random((3000, 2))
    y = np.maximum(0.03 - np.hypot(*(x - [0.37, 0.61]).T), 0)
    assert average(y, x, support=UNIT).k < 5


def test_one_wild_cell_of_x_does_not_merge_the_other_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(0.3, 1, (1000, 10))
    y, x[0, 3] = x[:, 0].copy(), 999
    result = average(y, x, support=Population(rng.standard_normal((2000, 10))))
    assert abs(result.value) < 0.1  # the plain mean is 0.3


def test_rows_that_fill_a_box_of_many_columns_reach_it():
    x = np.random.default_rng(0).random((200, 150))
    assert average(x[:, 0], x, support=UNIT).value == pytest.approx(0.5, abs=0.1)


def test_rows_in_long_tails_stand_for_no_cell_beyond_them():
    def trial(rng):
        x = rng.standard_normal((1000, 3))
        return estimate(bell(x) + rng.normal(0, 0.5, 1000) * np.sqrt(bell(x)), x)

    assert repeated(trial, np.pi**1.5, 200).rmse < 0.37


def test_no_trend_is_followed_into_long_tails():
    def trial(rng):
        x = rng.standard_normal((1000, 3))
        chance = np.maximum(1 - np.square(x).sum(axis=1) / 4, 0) ** 2
        return estimate(rng.random(1000) < chance, x)

    assert repeated(trial, 256 * np.pi / 105, 200).rmse < 0.6  # with one, some err by 50


def test_no_parabola_is_followed_into_long_tails():
    def trial(rng):
        x = rng.standard_normal((1000, 2))
        return estimate(bell(x) * rng.normal(1, 0.1, 1000), x, support=(-6, 6))

    assert repeated(trial, np.pi, 100).rmse < 0.05


def test_rows_that_miss_a_box_by_rounding_are_on_it():
    steps = np.random.default_rng(0).integers(0, 6, (300, 2))
    assert average(steps[:, 0], np.float32(steps * 0.06), support=(0, 0.3)).rows == 300


def test_a_small_district_is_as_unsure_as_its_few_gaps():
    disc = Region(lambda x: np.hypot(*(x - 0.5).T) < 0.06, [0.44, 0.44], [0.56, 0.56])
    points = np.indices((25, 25)).reshape(2, -1).T / 200 + 0.44
    points = points[disc.contains(points)]

    def trial(rng):
        field, x = rough(rng, 2, 0.2)[0], rng.random((200, 2))
        return average(field(x), x, support=disc), field(points).mean()

    record = repeated(trial)
    assert record.coverage > 0.87
    assert record.standard_error < 1.6 * record.rmse


@pytest.mark.parametrize("d", [1, 2])
def test_columns_share_weights_and_each_keeps_an_honest_error(d):
    def trial(rng, column):
        x = np.indices([round(400 ** (1 / d))] * d).reshape(d, -1).T + rng.random((400, d))
        x /= round(400 ** (1 / d))
        result = average(np.c_[x[:, 0] ** 2, rng.standard_normal(400)], x, support=UNIT)
        return result.value[column] - [1 / 3, 0][column], result.standard_error[column]

    for column, largest in enumerate([2e-3, 0.065]):
        errors, stated = np.transpose([trial(np.random.default_rng(s), column) for s in range(60)])
        assert np.mean(np.abs(errors) < 2 * stated) > 0.85
        assert np.median(stated) < largest


@pytest.mark.parametrize("d", [1, 2])
def test_a_k_that_smooths_too_much_is_paid_for_in_the_interval(d):
    x = np.random.default_rng(0).random((300, d)) ** 2
    y = np.cos(20 * x[:, 0])
    own, smoothed = (average(y, x, support=UNIT, k=k) for k in (None, 100))
    assert smoothed.standard_error >= abs(smoothed.value - own.value) > own.standard_error / 4
