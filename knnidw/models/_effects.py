"""Average marginal effects: the mean slope of y in the index V + X'b, times the coefficients."""

import numpy as np

from ._data import Data
from ._moments import Moments, Parameters
from ._passes import Array

BINS = 8  # to a bandwidth
KERNEL = 1 - (np.arange(1 - BINS, BINS) / BINS) ** 2


def average_marginal_effects(
    y: Array, data: Data, parameters: Parameters, moments: Moments
) -> tuple[Parameters, Array]:
    """The effects of V and of each regressor, and the covariance that their `gradient` maps."""
    design, solution, n = data.design, moments.solution, len(y)
    slopes = solution.coefficients[1:]
    index = data.density.own.special + slopes @ design.loadings[1:] @ design.basis
    low, high = np.quantile(index, [0.25, 0.75])
    spread = min(index.std(), (high - low) / 1.349) or index.std()
    bandwidth = 1.5 * spread * n**-0.2
    if data.density.levels is not None:  # a slope needs more than one level in view
        steps = np.diff(data.density.levels.values)
        bandwidth = max(
            bandwidth, 1.5 * np.median(np.repeat(steps, data.density.levels.counts[1:]))
        )
    slope, influence = mean_slope(y, index, bandwidth)

    # The slopes' errors move the index too. Differences over one standard error are smooth.
    response = solution.response[1:]
    variances, axes = np.linalg.eigh(response @ moments.covariance @ response.T)
    through_index = np.zeros(design.moments)
    for sd, axis in zip(np.sqrt(np.abs(variances)), axes.T, strict=True):
        step = sd * axis @ design.loadings[1:] @ design.basis
        up, down = (mean_slope(y, index + sign * step, bandwidth)[0] for sign in (1, -1))
        through_index += (up - down) / (2 * sd) * axis @ response

    joint = Moments(
        solution,
        moments.values,
        np.vstack([moments.influence, influence]),
        [np.append(allowance, 0.0) for allowance in moments.allowances],
        np.pad(moments.lost, (0, 1)),
    )
    scaled = np.append(1.0, slopes)
    gradient = np.outer(scaled, np.append(through_index, 1.0))
    gradient[1:, :-1] += slope * response
    units = np.append(1.0, parameters.units[1:]) / data.scale.unit
    names = [data.special.name, *parameters.names[1:]]
    return Parameters(names, units * scaled * slope, units, gradient), joint.covariance


def mean_slope(y: Array, index: Array, bandwidth: float) -> tuple[float, Array]:
    """The mean slope of a local linear regression of y on `index`, and each row's influence.

    Rows are pooled in bins of an eighth of the bandwidth, so the cost is O(n).
    """
    n, width = len(y), bandwidth / BINS
    # A far tail, where y no longer changes, is drawn in so that the bins stay few.
    t = ((index - np.median(index)) / width).clip(-1e5, 1e5)
    t -= t.min() - BINS
    place = t.astype(np.intp)

    def smoothed(per_bin: Array) -> Array:
        return np.convolve(per_bin, KERNEL, "same")

    def binned(values: Array | None) -> Array:
        return np.bincount(place, values, place.max() + BINS)

    counts = binned(None)
    mass = np.maximum(smoothed(counts), 1e-9)
    mean_t, mean_y = smoothed(binned(t)) / mass, smoothed(binned(y)) / mass
    # One row at a bin's distance is added, so that a lone row has no slope.
    squares = smoothed(binned(t * t)) - mass * mean_t**2 + 1
    slopes = (smoothed(binned(t * y)) - mass * mean_t * mean_y) / squares
    slope = counts @ slopes / n

    pull = t * smoothed(counts / squares)[place] - smoothed(counts * mean_t / squares)[place]
    fitted = mean_y[place] + slopes[place] * (t - mean_t[place])
    influence = (slopes[place] - slope + pull * (y - fitted)) / n
    return float(slope / width), influence / width
