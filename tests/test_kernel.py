import numpy as np
import pytest
from scipy import stats

from knnidw import theta_kernel


@pytest.mark.parametrize("bandwidth", [1e-9, 0.003, 0.2, 5.0, 1e6])
@pytest.mark.parametrize("law", ["standard_normal", "standard_cauchy", "poisson"])
def test_equals_the_double_sum(law, bandwidth):
    rng = np.random.default_rng(0)
    x, y = getattr(rng, law)(size=400), rng.random((400, 2))
    density = stats.norm.pdf(x[:, None] - x, scale=bandwidth).mean(axis=1)
    expected = (y / density[:, None]).mean(axis=0)
    np.testing.assert_allclose(theta_kernel(y, x, bandwidth), expected, rtol=1e-11)


@pytest.mark.parametrize("scale", [1, 1e160, 1e-170])
def test_default_is_silvermans_rule(scale):
    rng = np.random.default_rng(1)
    x, y = rng.exponential(size=300), rng.random(300)
    bandwidth = 0.9 * min(x.std(ddof=1), stats.iqr(x) / 1.34) * 300**-0.2
    assert theta_kernel(y, x * scale) / scale == pytest.approx(theta_kernel(y, x, bandwidth))


@pytest.mark.parametrize(
    ("y", "x", "bandwidth", "message"),
    [
        ([1, 2], [0, 1], 0, "positive"),
        ([1, 2], [0, 1], np.nan, "positive"),
        ([1, 2], [0, 1], "wide", "must be a number"),
        ([1, 2], [3, 3], None, "only one value"),
        ([1, np.nan], [0, 1], None, "y has a missing value in row 1"),
        ([1, 2], [[0, 1], [1, 2]], None, "scalar x"),
    ],
)
def test_bad_input(y, x, bandwidth, message):
    with pytest.raises((ValueError, TypeError), match=message):
        theta_kernel(y, x, bandwidth)
