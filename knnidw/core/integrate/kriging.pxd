# cython: cdivision=True
#
# Local interpolation in d dimensions: ordinary kriging from a few neighbours, for eight query
# points at once, one in each lane.
#
# The covariance at squared distance z is s / (s + z), where s follows the neighbours' own distance
# from the query, so no scale has to be fitted. A nugget keeps close pairs from taking huge
# coefficients of opposite sign.

from libc.stdint cimport int32_t

from .. cimport simd
from ..simd cimport Vec, load, store


cdef enum:
    MAX_NEIGHBOURS = 12

cdef struct System:
    double[MAX_NEIGHBOURS][MAX_NEIGHBOURS][8] between  # lower triangle
    double[MAX_NEIGHBOURS][8] to_query


cdef inline void add_product(double* total, Vec a, Vec b) noexcept nogil:
    store(total, simd.add(load(total), simd.mul(a, b)))


cdef inline void measure(
    System* system, Py_ssize_t size, const double* sites, Py_ssize_t d, const double** queries,
    const int32_t** neighbours,
) noexcept nogil:
    """Squared distances among each lane's neighbours, and from them to its query."""
    cdef double[MAX_NEIGHBOURS][8] offsets
    cdef Vec gap, here, zero = simd.splat(0)
    cdef Py_ssize_t column, lane, i, j
    for i in range(size):
        store(system.to_query[i], zero)
        for j in range(i):
            store(system.between[i][j], zero)
    for column in range(d):
        for lane in range(8):
            for i in range(size):
                offsets[i][lane] = sites[neighbours[lane][i] * d + column] - queries[lane][column]
        for i in range(size):
            here = load(offsets[i])
            add_product(system.to_query[i], here, here)
            for j in range(i):
                gap = simd.sub(here, load(offsets[j]))
                add_product(system.between[i][j], gap, gap)


cdef inline void to_covariances(
    System* system, Py_ssize_t size, double reach, double nugget
) noexcept nogil:
    cdef Vec scale = simd.splat(1e-300)
    cdef double* entry
    cdef Py_ssize_t i, j
    for i in range(size):
        scale = simd.add(scale, load(system.to_query[i]))
    scale = simd.mul(scale, simd.splat(reach * reach / size))
    for i in range(size):
        store(system.to_query[i], simd.div(scale, simd.add(scale, load(system.to_query[i]))))
        store(system.between[i][i], simd.splat(1 + nugget))
        for j in range(i):
            entry = system.between[i][j]
            store(entry, simd.div(scale, simd.add(scale, load(entry))))


cdef inline void solve_for_coefficients(System* system, Py_ssize_t size) noexcept nogil:
    """Replaces `to_query` by the best coefficients that sum to one, by Gaussian elimination."""
    cdef double[MAX_NEIGHBOURS][8] ones, inverse
    cdef Vec factor, zero = simd.splat(0), shortfall = simd.splat(1), precision = zero
    cdef Py_ssize_t pivot, i, j
    for i in range(size):
        store(ones[i], simd.splat(1))
    for pivot in range(size):
        store(inverse[pivot], simd.div(simd.splat(-1), load(system.between[pivot][pivot])))
        for i in range(pivot + 1, size):
            factor = simd.mul(load(system.between[i][pivot]), load(inverse[pivot]))
            for j in range(pivot + 1, i + 1):
                add_product(system.between[i][j], factor, load(system.between[j][pivot]))
            add_product(ones[i], factor, load(ones[pivot]))
            add_product(system.to_query[i], factor, load(system.to_query[pivot]))
        factor = simd.mul(load(ones[pivot]), load(inverse[pivot]))
        shortfall = simd.add(shortfall, simd.mul(factor, load(system.to_query[pivot])))
        precision = simd.sub(precision, simd.mul(factor, load(ones[pivot])))
    shortfall = simd.div(shortfall, precision)
    for i in range(size):
        add_product(system.to_query[i], shortfall, load(ones[i]))
    for pivot in range(size - 1, -1, -1):
        factor = simd.mul(load(system.to_query[pivot]), load(inverse[pivot]))
        store(system.to_query[pivot], simd.sub(zero, factor))
        for j in range(pivot):
            add_product(system.to_query[j], factor, load(system.between[pivot][j]))


cdef inline void krige(
    const double* sites, Py_ssize_t d, const double* queries, Py_ssize_t count,
    const int32_t* neighbours, Py_ssize_t size, double reach, double nugget,
    double* coefficients,
) noexcept nogil:
    """Fills a row of `size` coefficients for each query, from its row of `neighbours`."""
    cdef System system
    cdef (const double*)[8] lane_queries
    cdef (const int32_t*)[8] lane_neighbours
    cdef Py_ssize_t start, lane, i
    for start in range(0, count, 8):
        for lane in range(8):
            i = min(start + lane, count - 1)
            lane_queries[lane] = queries + i * d
            lane_neighbours[lane] = neighbours + i * size
        measure(&system, size, sites, d, lane_queries, lane_neighbours)
        to_covariances(&system, size, reach, nugget)
        solve_for_coefficients(&system, size)
        for lane in range(min(8, count - start)):
            for i in range(size):
                coefficients[(start + lane) * size + i] = system.to_query[i][lane]
