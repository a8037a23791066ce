"""Formula (1.2) with a Gaussian kernel density, summed by the fast Gauss transform."""

from math import factorial, inf, pi, sqrt
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from ._dispatch import native
from ._errors import OutOfRangeError
from ._input import Floats, require_finite
from ._input.options import positive
from ._published import AnyShape, Vector, read_terms

REACH = 9  # bandwidths; the kernel is below 1e-17 of its peak beyond
TERMS = 20  # of each Taylor series, which leaves an error near 1e-15


@overload
def theta_kernel(y: AnyShape, x: ArrayLike, bandwidth: float | None = None) -> Any: ...
@overload
def theta_kernel(y: Vector, x: ArrayLike, bandwidth: float | None = None) -> float: ...
@overload
def theta_kernel(y: ArrayLike, x: ArrayLike, bandwidth: float | None = None) -> float | Floats: ...
def theta_kernel(y: ArrayLike, x: ArrayLike, bandwidth: float | None = None) -> float | Floats:
    """The kernel estimate of E[Y / f(X)] for scalar x: mean(y / f(x)), formula (1.2).

    f is the Gaussian kernel density of all rows, which takes O(n log n) time at any bandwidth.
    The formula is biased where E[Y|X] is not zero at the edge of the support; `knnidw.estimate`
    corrects for that.

    Parameters
    ----------
    y : array_like of shape (n,) or (n, p)
        The value at each point, or p columns of values.
    x : array_like of shape (n,)
        The points.
    bandwidth : float, optional
        The kernel's standard deviation. The default is Silverman's rule,
        0.9 min(sd, IQR / 1.34) n^(-1/5).

    Returns
    -------
    float or ndarray of shape (p,)
        A float, unless `y` has columns.

    Examples
    --------
    >>> round(theta_kernel([1, 1], [0, 100], bandwidth=1), 4)  # 2 sqrt(2 pi)
    5.0133
    """
    values, points = read_terms(y, x, "theta_kernel")
    require_finite(points, "x")
    require_finite(values, "y")
    ordered, order = native.sort(points)
    if not ordered.item(-1) - ordered.item(0) < inf:
        raise OutOfRangeError("x spans more than a float64 can hold: rescale it")
    width = _silverman(ordered) if bandwidth is None else positive(bandwidth, "bandwidth")

    # Rows further apart than the kernel reaches may as well be just that far, which keeps
    # positions small, and so precise, under any tail.
    steps = np.minimum(np.diff(ordered), (REACH + 2) * width) / width
    inverse_sums = np.empty(len(ordered))
    inverse_sums[order] = 1 / _kernel_sums(np.r_[0, np.cumsum(steps)])
    with np.errstate(over="ignore", invalid="ignore"):
        theta = inverse_sums @ values * width * sqrt(2 * pi)
    if not np.isfinite(theta).all():
        raise OutOfRangeError("the result is too large for a float64: rescale x or y")
    return theta if theta.ndim else float(theta)


def _silverman(ordered: Floats) -> float:
    span = ordered.item(-1) - ordered.item(0)
    if span == 0:
        raise ValueError("x takes only one value, so it suggests no bandwidth: pass one")
    deviation = float(np.std((ordered - ordered[0]) / span, ddof=1)) * span
    lower, upper = np.quantile(ordered - ordered[len(ordered) // 2], [0.25, 0.75])
    spread = min(deviation, (upper - lower) / 1.34) or deviation
    return float(0.9 * spread * len(ordered) ** -0.2)


def _kernel_sums(z: Floats) -> Floats:
    """The sum over j of exp(-(z[i] - z[j])^2 / 2), for each i of ascending z.

    Rows go in boxes of width 1. A box's moments about its centre give its effect on each box in
    reach as a polynomial about that one's centre.
    """
    corners = np.floor(z)
    offsets = z - corners - 0.5
    starts = np.flatnonzero(np.diff(corners, prepend=-1))
    boxes, sizes = corners[starts], np.diff(starts, append=len(z))

    moments, powers = np.empty((TERMS, len(boxes))), np.ones(len(z))
    for moment in moments:
        moment[:] = np.add.reduceat(powers, starts)
        powers *= offsets
    polynomials = np.zeros_like(moments)
    for distance in range(-REACH, REACH + 1):
        sources = np.minimum(boxes.searchsorted(boxes - distance), len(boxes) - 1)
        present = boxes[sources] == boxes - distance
        polynomials[:, present] += _translation(distance) @ moments[:, sources[present]]

    sums = np.zeros(len(z))
    for coefficients in polynomials[::-1]:
        sums *= offsets
        sums += np.repeat(coefficients, sizes)
    return sums


def _translation(distance: int) -> Floats:
    """The coefficient of t^a s^b in exp(-(distance + t - s)^2 / 2), at [a, b]."""
    derivatives = [0.0, float(np.exp(-(distance**2) / 2))]  # of the kernel, from order -1
    for order in range(2 * TERMS):
        derivatives.append(-distance * derivatives[-1] - order * derivatives[-2])
    orders = np.arange(TERMS)
    inverse = np.array([1 / factorial(order) for order in range(TERMS)])
    table = np.array(derivatives[1:])[orders[:, None] + orders]
    return np.asarray(table * np.outer(inverse, inverse * (-1.0) ** orders))
