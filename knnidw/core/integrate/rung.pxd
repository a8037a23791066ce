# cython: cdivision=True
#
# The sums that judge one set of weights, a rung of the ladder of k, for one column of y.

from libc.math cimport sqrt
from libc.string cimport memcpy

from .. cimport simd
from ..runtime.arrays cimport sum_lanes
from ..simd cimport Vec
from .ties cimport Level, level_means


cdef struct Rung:
    double value  # sum w y
    double mass  # sum |w y|
    double variance  # sum (w e)^2, for residuals e
    double fourth  # sum (w e)^4
    double step_variance  # sum ((w - w') e)^2, against the rung below

cdef struct Misfits:
    # What the levels' distances from the lines through their neighbours show.
    double bend  # the trapezoid rule's error, which is right for a parabola on a grid
    double excess  # variance between levels that the scatter within them does not explain
    double excess_squares  # the sum of the squares of its terms


cdef inline void add_to_rung(
    Rung* rung, const double* weights, const double* below, const double* y,
    const double* residuals, Py_ssize_t n,
) noexcept nogil:
    cdef Vec zero = simd.splat(0), w, e, term
    cdef Vec value = zero, mass = zero, variance = zero, fourth = zero, step = zero
    cdef Py_ssize_t i
    for i in range(0, n, 8):
        w = simd.load_first(weights + i, n - i, 0)
        e = simd.load_first(residuals + i, n - i, 0)
        term = simd.mul(w, simd.load_first(y + i, n - i, 0))
        value = simd.add(value, term)
        mass = simd.add(mass, simd.max(term, simd.sub(zero, term)))
        term = simd.mul(w, e)
        term = simd.mul(term, term)
        variance = simd.add(variance, term)
        fourth = simd.add(fourth, simd.mul(term, term))
        term = simd.mul(simd.sub(w, simd.load_first(below + i, n - i, 0)), e)
        step = simd.add(step, simd.mul(term, term))
    rung.value += sum_lanes(value)
    rung.mass += sum_lanes(mass)
    rung.variance += sum_lanes(variance)
    rung.fourth += sum_lanes(fourth)
    rung.step_variance += sum_lanes(step)


cdef inline double mean(const double* values, Py_ssize_t count) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(1, count):
        total += values[i] - values[0]
    return values[0] + total / count


cdef inline void level_residuals(
    const double* x, const double* y, const Level* levels, const double* edges, Py_ssize_t n,
    Py_ssize_t start, Py_ssize_t stop, double* means, double* residuals, Misfits* misfits,
) noexcept nogil:
    """Residuals whose squares estimate var(y | x), for the levels from start to stop.

    Each level's mean is compared with the line through the levels beside it.
    """
    cdef Level here, lower, upper
    cdef double share, misfit, spread, width, scatter, excess
    cdef Py_ssize_t size, i
    level_means(levels, n, y, means)
    while start < stop:
        here = levels[start]
        lower, upper = levels[max(start - 1, 0)], levels[min(<Py_ssize_t>here.stop, n - 1)]
        share = start == 0  # of the upper level in the line
        if start > 0 and here.stop < n:
            share = (x[start] - x[start - 1]) / (x[here.stop] - x[start - 1])
        misfit = (
            (1 - share) * (means[here.stop - 1] - means[lower.stop - 1])
            + share * (means[here.stop - 1] - means[upper.stop - 1])
        )
        size = here.stop - start
        width = (edges[here.stop] - edges[start]) * (start > 0 and here.stop < n)
        misfits.bend -= width * misfit / 6
        spread = (
            (1 - share) * (1 - share) / (lower.stop - lower.start)
            + share * share / (upper.stop - upper.start)
        )
        misfit /= sqrt(1 + size * spread)
        scatter = 0
        for i in range(start, here.stop):
            residuals[i] = y[i] - means[here.stop - 1]
            scatter += residuals[i] * residuals[i]
            residuals[i] += misfit
        if size > 1:
            excess = width * width * ((size - 1) * misfit * misfit - scatter / size) / size
            misfits.excess += excess
            misfits.excess_squares += excess * excess
        start = here.stop


cdef inline double untied_residuals(
    const double* x, const double* y, const double* edges, Py_ssize_t n, double* residuals
) noexcept nogil:
    """`level_residuals` for all of n rows without ties, eight at a time. Returns the bend."""
    cdef Vec one = simd.splat(1), curvature = simd.splat(0), lower, upper, here, misfit
    cdef double[8] last
    cdef Py_ssize_t i, left
    for i in range(1, n - 1, 8):
        left = n - 1 - i
        lower = simd.load_first(x + i - 1, left, 0)
        upper = simd.div(
            simd.sub(simd.load_first(x + i, left, 0), lower),
            simd.sub(simd.load_first(x + i + 1, left, 1), lower),
        )
        lower = simd.sub(one, upper)
        here = simd.load_first(y + i, left, 0)
        misfit = simd.add(
            simd.mul(lower, simd.sub(here, simd.load_first(y + i - 1, left, 0))),
            simd.mul(upper, simd.sub(here, simd.load_first(y + i + 1, left, 0))),
        )
        here = simd.load_first(edges + i + 1, left, 0)
        here = simd.sub(here, simd.load_first(edges + i, left, 0))
        curvature = simd.sub(curvature, simd.mul(here, misfit))
        here = simd.add(one, simd.add(simd.mul(lower, lower), simd.mul(upper, upper)))
        simd.store(residuals + i if left >= 8 else last, simd.div(misfit, simd.sqrt(here)))
        if left < 8:
            memcpy(residuals + i, last, left * sizeof(double))
    residuals[0] = (y[0] - y[1]) / sqrt(2)
    residuals[n - 1] = (y[n - 1] - y[n - 2]) / sqrt(2)
    return sum_lanes(curvature) / 6
