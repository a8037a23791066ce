# cython: cdivision=True
#
# The ordered-data estimator: the sum of y[i] (x[i + k] - x[i]) / k over sorted x.
#
# Its mean over all ways to break ties in x is the same sum, with y averaged within each tie.

from libc.math cimport NAN, frexp, ldexp
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from .. cimport simd
from ..host cimport OK, Host, take_doubles
from ..request cimport Request, values_to_carry
from ..runtime.arrays cimport Interval, all_finite, extent, fill
from ..runtime.report cimport BLOCK, answer
from ..sort.cache_sort cimport Pairs
from ..sort.sort cimport sorted_pairs


cdef inline void find_spacings(
    void* search, size_t worker, size_t start, size_t count, double* spacings
) noexcept nogil:
    cdef const Request* request = <Request*>search
    cdef const double* x = request.x.values + start
    cdef size_t left = request.x.n - start, within, k, i, j
    for j in range(request.k_count):
        k = request.ks[j]
        within = min(count, left - min(left, k))
        for i in range(within):
            spacings[i] = x[i + k] - x[i]
        fill(spacings + within, count - within, 0)
        spacings += BLOCK


cdef inline size_t next_tie(const double* x, size_t n, size_t start) noexcept nogil:
    """The first position from `start` on whose value is repeated after it, or n."""
    cdef unsigned tied
    cdef size_t i
    for i in range(start + 1, n, 8):
        tied = simd.at_most(simd.load_first(x + i, n - i, 1), simd.load_first(x + i - 1, n - i, 0))
        if tied:
            return i - 1 + simd.lowest_bit(tied)
    return n


cdef inline double mean_in_any_order(const double* values, size_t count) noexcept nogil:
    """Sums in integers, three digits of 31 bits each, so that the order cannot change a bit."""
    if not all_finite(values, count):
        return NAN
    cdef Interval span = extent(values, count)
    cdef int exponent = 0
    frexp(max(-span.low, span.high), &exponent)
    exponent = max(exponent, -1000)
    cdef double unit = ldexp(1, -exponent), base = 2147483648.0, rest
    cdef int64_t[3] sums = [0, 0, 0]
    cdef size_t digit, i
    for i in range(count):
        rest = values[i] * unit
        for digit in range(3):
            rest *= base
            sums[digit] += <int64_t>rest
            rest -= <int64_t>rest
    return ldexp((sums[0] + (sums[1] + sums[2] / base) / base) / base / count, exponent)


cdef inline void average_ties(const double* x, size_t n, size_t start, double* y) noexcept nogil:
    cdef size_t end
    while start < n:
        end = start + 2
        while end < n and x[end] == x[start]:
            end += 1
        fill(y + start, end - start, mean_in_any_order(y + start, end - start))
        start = next_tie(x, n, end)


cdef inline void answer_ordered(Host* host, const Request* request) noexcept nogil:
    cdef size_t n = request.x.n, columns = request.y_columns, column, i
    cdef Pairs points = sorted_pairs(host, request.x.values, values_to_carry(request), n)
    if host.status != OK:
        return
    cdef size_t first_tie = next_tie(points.keys, n, 0)
    cdef double* y = points.values
    if columns > 1 or (first_tie < n and y == request.y):
        y = take_doubles(host, n)

    cdef Request one_column = request[0]
    one_column.x.values = points.keys
    one_column.y_columns = 1
    for column in range(columns):
        if host.status != OK:
            return
        if columns > 1:
            for i in range(n):
                y[i] = request.y[<int32_t>points.values[i] * columns + column]
        elif y != points.values:
            memcpy(y, points.values, n * sizeof(double))
        average_ties(points.keys, n, first_tie, y)
        answer(host, &one_column, find_spacings, &one_column, y, 1)
        one_column.out += request.k_count
