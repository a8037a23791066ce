# cython: cdivision=True
#
# Small passes over plain arrays of doubles. None reads past `count`.

from libc.math cimport INFINITY, nextafter

from .. cimport simd
from ..simd cimport Vec


cdef struct Interval:
    double low
    double high


cdef inline size_t ceil_div(size_t a, size_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline size_t round_up(size_t a, size_t multiple) noexcept nogil:
    return ceil_div(a, multiple) * multiple


cdef inline double median_of_three(double a, double b, double c) noexcept nogil:
    return max(min(a, b), min(max(a, b), c))


cdef inline void fill(double* values, size_t count, double value) noexcept nogil:
    cdef size_t i
    for i in range(count):
        values[i] = value


cdef inline double sum_lanes(Vec a) noexcept nogil:
    """Adds in a fixed order, so that every instruction set gives the same bits."""
    cdef double[8] lane
    simd.store(lane, a)
    return ((lane[0] + lane[1]) + (lane[2] + lane[3])) + ((lane[4] + lane[5]) + (lane[6] + lane[7]))


cdef inline Interval extent(const double* values, size_t count) noexcept nogil:
    cdef Vec low = simd.splat(values[0]), high = low, some
    cdef size_t i
    for i in range(0, count, 8):
        some = simd.load_first(values + i, count - i, values[0])
        low = simd.min(low, some)
        high = simd.max(high, some)
    return Interval(simd.least(low), simd.greatest(high))


cdef inline Interval column_extent(const double* values, size_t n, size_t stride) noexcept nogil:
    cdef Interval side = Interval(INFINITY, -INFINITY)
    cdef size_t i
    for i in range(n):
        side = Interval(min(side.low, values[i * stride]), max(side.high, values[i * stride]))
    return side


cdef inline bint all_finite(const double* values, size_t count) noexcept nogil:
    cdef unsigned finite = 0xFF
    cdef Vec some
    cdef size_t i
    for i in range(0, count, 8):
        some = simd.load_first(values + i, count - i, 0)
        finite &= simd.less(simd.sub(some, some), simd.splat(1))
    return finite == 0xFF


cdef inline bint is_ascending(const double* values, size_t count) noexcept nogil:
    cdef size_t i
    for i in range(1, count, 8):
        if simd.at_most(
            simd.load_first(values + i - 1, count - i, 0),
            simd.load_first(values + i, count - i, INFINITY),
        ) != 0xFF:
            return False
    return True


cdef inline double dot(const double* a, const double* b, size_t count) noexcept nogil:
    cdef Vec total = simd.splat(0)
    cdef size_t i
    for i in range(0, count, 8):
        total = simd.add(total, simd.mul(
            simd.load_first(a + i, count - i, 0), simd.load_first(b + i, count - i, 0)
        ))
    return sum_lanes(total)


cdef inline double sum_of(const double* values, size_t count) noexcept nogil:
    cdef Vec total = simd.splat(0)
    cdef size_t i
    for i in range(0, count, 8):
        total = simd.add(total, simd.load_first(values + i, count - i, 0))
    return sum_lanes(total)


cdef inline size_t count_below(const double* ascending, size_t count, double limit) noexcept nogil:
    cdef size_t below = 0, half
    while count > 1:
        half = count // 2
        below += half * (ascending[below + half - 1] < limit)
        count -= half
    return below + (count == 1 and ascending[below] < limit)


cdef inline size_t count_up_to(const double* ascending, size_t count, double limit) noexcept nogil:
    return count if limit == INFINITY else count_below(ascending, count, nextafter(limit, INFINITY))
