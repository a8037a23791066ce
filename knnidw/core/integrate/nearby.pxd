# cython: cdivision=True
#
# Passes over one query's row of neighbours, given as row numbers of the sites.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from .. cimport simd
from ..runtime.arrays cimport Interval, extent
from ..simd cimport Vec


cdef inline Interval order_by_distance(
    const double* sites, Py_ssize_t d, const double* query, int32_t* neighbours, Py_ssize_t size,
    double* squares, int32_t* copy,
) noexcept nogil:
    """Sorts the neighbours, and returns the least and greatest distance.

    `squares` must be followed by eight infinities.
    """
    cdef uint64_t bits, index_mask = 15
    cdef double gap, total
    cdef Py_ssize_t i, j, rank
    cdef Vec here
    while index_mask < <uint64_t>size:
        index_mask += index_mask + 1
    for i in range(size):
        copy[i], total = neighbours[i], 1e-300
        for j in range(d):
            gap = sites[copy[i] * d + j] - query[j]
            total += gap * gap
        # With i in its last bits each square is distinct, and its rank is a count.
        memcpy(&bits, &total, 8)
        bits = bits & ~index_mask | <uint64_t>i
        memcpy(squares + i, &bits, 8)
    for i in range(size):
        here, rank = simd.splat(squares[i]), 0
        for j in range(0, size, 8):
            rank += simd.count(simd.less(simd.load(squares + j), here))
        neighbours[rank] = copy[i]
    cdef Interval span = extent(squares, size)
    return Interval(sqrt(span.low), sqrt(span.high))


cdef inline double blend(
    const double* coefficients, const int32_t* neighbours, Py_ssize_t size, const double* values
) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(size):
        total += coefficients[i] * values[neighbours[i]]
    return total


cdef inline void spread(
    const double* coefficients, const int32_t* neighbours, Py_ssize_t size, double amount,
    double* totals,
) noexcept nogil:
    """The transpose of `blend`."""
    cdef Py_ssize_t i
    for i in range(size):
        totals[neighbours[i]] += coefficients[i] * amount
