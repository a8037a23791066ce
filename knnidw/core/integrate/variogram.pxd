# cython: cdivision=True
#
# The model: how far y moves over a distance, and the choice among its candidates.
#
# Distances are in typical gaps, at which every curve is 1. Only the variogram's shape is fitted,
# as that decides the weights. Its scale is measured afresh around each node.

from libc.math cimport INFINITY, sqrt

from ..runtime.elementary cimport exponential


cdef enum:
    CURVES = 5
    NUGGETS = 8  # one in each lane

cdef struct Variogram:
    double nugget  # the variance of a row's own noise
    double decay  # one over the distance at which the curve levels off
    double smoothness  # the distance within which it rises as a parabola
    double trend  # the share of the fitted trend that is taken off y first

# Of every candidate, for y as it is and for y less its trend.
cdef struct Likelihoods:
    double[2][CURVES][NUGGETS] logs
    double[2][CURVES][NUGGETS] scales


cdef inline double candidate_nugget(size_t index) noexcept nogil:
    cdef double[8] nuggets = [1e-3, 0.1, 0.5, 2, 8, 32, 160, 1600]
    return nuggets[index]


cdef inline Variogram candidate_curve(size_t index, bint smooth) noexcept nogil:
    """Curve 0 is the straightest. Without `smooth`, all are those of a Markov process."""
    cdef double[5] rough_decays = [0, 3, 0.7, 0.2, 0.04]
    cdef double[5] decays = [0.15, 3, 0.7, 1, 0]
    cdef double[5] smoothnesses = [0, 0, 0, 0.5, 2]
    if smooth:
        return Variogram(0, decays[index], smoothnesses[index], 0)
    return Variogram(0, rough_decays[index], 0, 0)


cdef inline Variogram likely_variogram(
    const Likelihoods* fits, size_t curves, bint smooth, bint trended, double trend_cost
) noexcept nogil:
    """The candidates averaged by their likelihood, so that no answer jumps with one row."""
    cdef Variogram mean = Variogram(0, 0, 0, 0), curve
    cdef double[2][CURVES][NUGGETS] logs
    cdef double best = -INFINITY, total = 0, total_scale = 0, chance
    cdef size_t trend, i, j
    for trend in range(1 + <size_t>trended):
        for i in range(curves):
            for j in range(<size_t>NUGGETS):
                logs[trend][i][j] = fits.logs[trend][i][j] - trend * trend_cost
                best = max(best, logs[trend][i][j])
    for trend in range(1 + <size_t>trended):
        for i in range(curves):
            curve = candidate_curve(i, smooth)
            for j in range(<size_t>NUGGETS):
                chance = exponential(logs[trend][i][j] - best)
                total += chance
                mean.decay += chance * sqrt(curve.decay)
                mean.smoothness += chance * curve.smoothness
                mean.trend += chance * trend
                total_scale += chance * fits.scales[trend][i][j]
                mean.nugget += chance * fits.scales[trend][i][j] * candidate_nugget(j)
    return Variogram(
        mean.nugget / total_scale, mean.decay * mean.decay / (total * total),
        mean.smoothness / total, mean.trend / total,
    )
