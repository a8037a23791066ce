"""The weights against dense linear algebra, and the promises that hold for every sample."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import spatial, stats

from knnidw import Population, _dispatch, average, estimate

LAWS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "normal": lambda rng, shape: rng.normal(0.5, 0.2, shape),
    "rounded": lambda rng, shape: rng.random(shape).round(1 if shape[1] > 1 else 2),
    "clump": lambda rng, shape: (
        np.where(rng.random((shape[0], 1)) < 0.5, 0.4, 0)
        + rng.random(shape) * np.where(rng.random((shape[0], 1)) < 0.5, 1e-3, 0.6)
    ),
}
SHAPES = [(37, 1), (9000, 1), (400, 2), (300, 3), (400, 5)]


def draw(law, shape, seed=0):
    rng = np.random.default_rng(seed)
    x = LAWS[law](rng, shape)
    return np.cos(4 * x[:, 0]) + 0.3 * rng.standard_normal(len(x)), x


def kriging(between, to_places, nugget):
    """Ordinary kriging's coefficients, from the variogram among rows and from rows to places."""
    n = len(between)
    system = np.block([[nugget * np.eye(n) - between, np.ones((n, 1))], [np.ones(n), 0]])
    return np.linalg.solve(system, np.vstack([-to_places, np.ones(to_places.shape[1])]))[:n]


@settings(max_examples=60)
@given(st.integers(33, 90), st.integers(2, 30), st.integers(0, 99))
def test_the_line_solves_the_dense_equations(n, k, seed):
    x = np.sort(np.random.default_rng(seed).uniform(0.1, 0.95, n))
    spacing = (x[n - 1 - n // 4] - x[n // 4]) / (n - 1 - 2 * (n // 4))
    between, nugget = np.abs(x - x[:, None]), (k * k - 1) / 8 * spacing
    smoothed = kriging(between, (x**2 + (1 - x) ** 2)[:, None] / 2, nugget).ravel()
    corrected = np.maximum(2 * smoothed - kriging(between, between, nugget) @ smoothed, 0)
    weights = average(x, x, support=(0, 1), k=k).weights
    np.testing.assert_allclose(weights, corrected / corrected.sum(), atol=1e-7)


@settings(max_examples=40)
@given(st.sampled_from([(7, 2), (4, 3)]), st.integers(2, 12), st.integers(0, 99))
def test_space_solves_the_local_equations(native, grid, k, seed):
    rng, (side, d) = np.random.default_rng(seed), grid
    x = np.indices([side] * d).reshape(d, -1).T + rng.normal(0, 0.03, (side**d, d))
    nodes, volumes = x + rng.normal(0, 0.1, x.shape), rng.uniform(1, 2, len(x))
    support = nodes, volumes, np.array([0, len(x)], np.intp), np.ones(len(x), bool), 0
    weights = native.integrate(x[:, 0].copy(), x, None, None, k, 1, True, nodes=support, detail=0)[
        2
    ]

    tree, shares = spatial.KDTree(x), volumes / volumes.sum()
    nugget = ((k - 1) / 4 + 1e-3) * 2 * (shares @ np.sqrt(tree.query(nodes)[0])) ** 2

    def predict(place, rows):
        between, to_place = (spatial.distance.cdist(x[rows], to) for to in (x[rows], [place]))
        own = kriging(between, to_place, nugget).ravel()
        variance = 2 * own @ to_place.ravel() - own @ between @ own + nugget * own @ own
        return np.bincount(rows, own, len(x)), variance

    expected = shares @ [predict(node, tree.query(node, 12)[1])[0] for node in nodes]
    others, variances = zip(*(predict(row, tree.query(row, 13)[1][1:]) for row in x), strict=True)
    unheard = expected * nugget / (nugget + np.array(variances))
    np.testing.assert_allclose(weights, expected + unheard - unheard @ others, atol=1e-7)


def test_k_of_one_is_the_trapezoid_rule():
    y, x = draw("uniform", (5000, 1))
    order = np.argsort(x[:, 0])
    expected = np.diff(x[order, 0]) @ (y[order][1:] + y[order][:-1]) / 2
    assert estimate(y, x, k=1, support=(x.min(), x.max())).value == pytest.approx(expected)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("k", [None, 1, 30])
def test_weights_tile_the_support_and_give_the_value(law, shape, k):
    y, x = draw(law, shape)
    result = estimate(np.c_[y, y**2], x, support=(0, 0.9), k=k)
    assert result.weights.sum() == pytest.approx(0.9 ** shape[1], rel=1e-9)
    np.testing.assert_allclose(result.weights @ np.c_[y, y**2], result.value, rtol=1e-7)
    assert shape[1] > 1 or result.weights.min() >= 0
    if k is not None:
        assert (
            estimate(x[:, 0], x, support=(0, 0.9), k=k).weights.tobytes()
            == result.weights.tobytes()
        )


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("shape", SHAPES[:4])
@pytest.mark.parametrize(
    ("scale", "shift", "unit"), [(1, 0, 1), (3e90, 0, 1e-200), (7, 1e3, 1e200)]
)
def test_row_order_and_units_change_nothing(law, shape, scale, shift, unit):
    y, x = draw(law, shape)
    order = np.random.default_rng(1).permutation(len(x))
    before, after = average(y, x), average(y[order] * unit, x[order] * scale + shift)
    expected = np.multiply(before.confidence_interval(), unit)
    np.testing.assert_allclose(after.confidence_interval(), expected, rtol=1e-5)
    np.testing.assert_allclose(after.weights, before.weights[order], atol=1e-6)


@pytest.mark.parametrize("d", [1, 2])
def test_jitter_changes_next_to_nothing(d):
    rng = np.random.default_rng(0)
    x, y = np.repeat(rng.random((60, d)), 20, axis=0), np.repeat(rng.standard_normal(60), 20)
    y += rng.normal(0, 0.1, 1200)
    tied, moved = (average(y, at, support=(0, 1)) for at in (x, x + rng.normal(0, 1e-7, x.shape)))
    np.testing.assert_allclose(moved.confidence_interval(), tied.confidence_interval(), atol=0.01)


def test_scalar_weights_at_a_given_k_are_never_negative_over_a_population():
    x = np.random.default_rng(0).random(100)
    assert average(x, x, support=Population([0.3, 0.31, 1.2]), k=5).weights.min() == 0


@pytest.mark.parametrize("shape", [*SHAPES, (12_000, 2)])
@pytest.mark.parametrize("bounds", [(0.1, 1), (-np.inf, np.inf)])
def test_no_instruction_set_or_worker_changes_a_bit(native, shape, bounds):
    y, x = draw("uniform", shape)
    lower, upper = np.repeat(bounds, shape[1]).astype(float).reshape(2, -1)
    for detail in -1, 0:
        found = native.integrate(y, x, lower, upper, 0, 2, False, 0.01, detail=detail)
        expected = _dispatch.native.integrate(y, x, lower, upper, 0, 1, False, 0.01, detail=0)
        for table, other in zip(found[: 4 + 2 * detail], expected, strict=False):
            assert table.tobytes() == other.tobytes()


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("support", [None, (0, 1)])
def test_a_constant_is_exact(d, support):
    result = average(np.full(300, 340.0), draw("uniform", (300, d))[1], support=support)
    assert (result.value, result.standard_error) == (340, 0)


@pytest.mark.parametrize("freedom", [1, 1.5, 2, 3.7, 30, 1e3, 1e9])
@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.999999])
def test_students_critical_values(native, freedom, level):
    expected = stats.t.ppf((1 + level) / 2, freedom)
    assert native.critical_value(level, freedom) == pytest.approx(expected, rel=1e-5)
