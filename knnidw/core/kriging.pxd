# cython: cdivision=True
#
# Local interpolation in d dimensions: ordinary kriging from a few neighbours, for eight query
# points at once, one in each lane.
#
# The covariance at squared distance z is s / (s + z), where s follows the neighbours' own distance
# from the query, so no scale has to be fitted. A nugget keeps close pairs from taking huge
# coefficients of opposite sign.

from libc.stdint cimport int32_t

from . cimport simd
from .simd cimport Vec


cdef enum:
    MAX_NEIGHBOURS = 12

cdef struct System:
    Py_ssize_t size
    Vec[MAX_NEIGHBOURS][MAX_NEIGHBOURS] between  # lower triangle
    Vec[MAX_NEIGHBOURS] to_query


cdef inline void measure(
    System* system, const double* sites, Py_ssize_t d, const double** queries,
    const int32_t** neighbours,
) noexcept nogil:
    """Squared distances among each lane's neighbours, and from them to its query."""
    cdef Vec[MAX_NEIGHBOURS] offsets
    cdef double[MAX_NEIGHBOURS][8] gathered
    cdef Vec gap
    cdef Py_ssize_t column, lane, i, j
    for i in range(system.size):
        system.to_query[i] = simd.splat(0)
        for j in range(i):
            system.between[i][j] = simd.splat(0)
    for column in range(d):
        for lane in range(8):
            for i in range(system.size):
                gathered[i][lane] = sites[neighbours[lane][i] * d + column] - queries[lane][column]
        for i in range(system.size):
            offsets[i] = simd.load(gathered[i])
            system.to_query[i] = simd.add(system.to_query[i], simd.mul(offsets[i], offsets[i]))
            for j in range(i):
                gap = simd.sub(offsets[i], offsets[j])
                system.between[i][j] = simd.add(system.between[i][j], simd.mul(gap, gap))


cdef inline void to_covariances(System* system, double reach, double nugget) noexcept nogil:
    cdef Vec scale = simd.splat(1e-300)
    cdef Py_ssize_t i, j
    for i in range(system.size):
        scale = simd.add(scale, system.to_query[i])
    scale = simd.mul(scale, simd.splat(reach * reach / system.size))
    for i in range(system.size):
        system.to_query[i] = simd.div(scale, simd.add(scale, system.to_query[i]))
        system.between[i][i] = simd.splat(1 + nugget)
        for j in range(i):
            system.between[i][j] = simd.div(scale, simd.add(scale, system.between[i][j]))


cdef inline void solve_for_coefficients(System* system) noexcept nogil:
    """Replaces `to_query` by the best coefficients that sum to one, by an LDL' factorisation."""
    cdef Vec[MAX_NEIGHBOURS] ones, inverse, row
    cdef Vec* solution = system.to_query
    cdef Vec total, shortfall = simd.splat(1), precision = simd.splat(0)
    cdef Py_ssize_t i, j, m
    for i in range(system.size):
        ones[i] = simd.splat(1)
        for j in range(i + 1):
            row[j] = system.between[i][j]
        for j in range(i):
            total = simd.mul(row[j], inverse[j])
            system.between[i][j] = total
            for m in range(j + 1, i + 1):
                row[m] = simd.sub(row[m], simd.mul(row[j], system.between[m][j]))
            ones[i] = simd.sub(ones[i], simd.mul(total, ones[j]))
            solution[i] = simd.sub(solution[i], simd.mul(total, solution[j]))
        inverse[i] = simd.div(simd.splat(1), row[i])
        total = simd.mul(ones[i], inverse[i])
        shortfall = simd.sub(shortfall, simd.mul(total, solution[i]))
        precision = simd.add(precision, simd.mul(total, ones[i]))
    shortfall = simd.div(shortfall, precision)
    for i in range(system.size):
        solution[i] = simd.mul(simd.add(solution[i], simd.mul(shortfall, ones[i])), inverse[i])
    for i in range(system.size - 1, 0, -1):
        for j in range(i):
            solution[j] = simd.sub(solution[j], simd.mul(system.between[i][j], solution[i]))


cdef inline void krige(
    const double* sites, Py_ssize_t d, const double* queries, Py_ssize_t count,
    const int32_t* neighbours, Py_ssize_t stride, Py_ssize_t size, double reach, double nugget,
    double* coefficients,
) noexcept nogil:
    """Fills a row of `size` coefficients for each query, from its row of `neighbours`."""
    cdef System system
    cdef (const double*)[8] lane_queries
    cdef (const int32_t*)[8] lane_neighbours
    cdef double[8] lanes
    cdef Py_ssize_t start, lane, i
    system.size = size
    for start in range(0, count, 8):
        for lane in range(8):
            i = min(start + lane, count - 1)
            lane_queries[lane] = queries + i * d
            lane_neighbours[lane] = neighbours + i * stride
        measure(&system, sites, d, lane_queries, lane_neighbours)
        to_covariances(&system, reach, nugget)
        solve_for_coefficients(&system)
        for i in range(size):
            simd.store(lanes, system.to_query[i])
            for lane in range(min(8, count - start)):
                coefficients[(start + lane) * size + i] = lanes[lane]
