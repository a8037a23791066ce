"""Average marginal effects: the mean slope of y in the index V + X'b, times the coefficients."""

import numpy as np

from .._input import Array
from ._covariance import Covariance, Moments
from ._prediction import Index
from ._two_stage import Parameters

BINS = 64  # to a bandwidth
KERNEL = 1 - (np.arange(1 - BINS, BINS) / BINS) ** 2


def average_marginal_effects(
    index: Index, parameters: Parameters, moments: Moments
) -> tuple[Parameters, Covariance]:
    """The effects of V and of each regressor."""
    sample, y, unit = index.sample, np.asarray(index.outcomes)[0], parameters.units[0]
    table = np.array([each.values for each in index.columns])
    units = np.append(1.0, parameters.units[1:])
    values = index.coefficients / unit @ table
    spread = min(values.std(), np.ptp(np.quantile(values, [0.25, 0.75])) / 1.349) or values.std()
    levels, counts = np.unique(table[0], return_counts=True)
    step = np.median(np.repeat(np.diff(levels), counts[1:])) / unit
    bandwidth = 1.5 * max(spread * len(y) ** -0.2, step)  # a slope needs two levels in view
    slope, influence = mean_slope(y, values, sample.mass, bandwidth)

    # The slopes' errors move the index too. Differences over one standard error are smooth.
    response, through_index = parameters.response[1:], np.zeros(len(moments.influence))
    variances, axes = np.linalg.eigh((own := response @ moments.influence) @ own.T)
    for sd, axis in zip(np.sqrt(np.abs(variances)) + 1e-12, axes.T, strict=True):
        move = sd * axis * units[1:] / unit @ table[1:]
        up, down = (mean_slope(y, values + x, sample.mass, bandwidth)[0] for x in (move, -move))
        through_index += (up - down) / (2 * sd) * axis @ response
    gradient = np.outer(index.coefficients / units, np.append(through_index, 1.0))
    gradient[1:, :-1] += slope * response
    names, effects = [each.name for each in index.columns], index.coefficients / unit * slope
    errors = moments.extended(influence[None]).covariance(gradient, sample)
    return Parameters(names, effects, units / unit, gradient), errors


def mean_slope(y: Array, index: Array, mass: Array, bandwidth: float) -> tuple[float, Array]:
    """The mean slope of a local linear regression of y on `index`, and each row's influence.

    Rows are pooled in bins of a 64th of the bandwidth, so the cost is O(n).
    """
    n, width = len(y), bandwidth / BINS
    # A far tail, where y no longer changes, is drawn in so that the bins stay few.
    t = ((index - np.median(index)) / width).clip(-1e5, 1e5)
    t -= np.floor(t.min()) - BINS
    place = t.astype(np.intp)

    def smoothed(per_bin: Array) -> Array:
        return np.convolve(per_bin, KERNEL, "same")

    size = place.max() + BINS
    counts, *sums = (np.bincount(place, mass * each, size) for each in (1, t, y, t * t, t * y))
    total = np.maximum(smoothed(counts), 1e-9)
    mean_t, mean_y, mean_tt, mean_ty = (smoothed(each) / total for each in sums)
    # One row at an eighth of the bandwidth is added, so that a lone row has no slope.
    squares = total * (mean_tt - mean_t**2) + (BINS / 8) ** 2
    slopes = total * (mean_ty - mean_t * mean_y) / squares
    slope = counts @ slopes / n

    pull = t * smoothed(counts / squares)[place] - smoothed(counts * mean_t / squares)[place]
    fitted = mean_y[place] + slopes[place] * (t - mean_t[place])
    influence = mass * (slopes[place] - slope + pull * (y - fitted)) / n
    return float(slope / width), influence / width
