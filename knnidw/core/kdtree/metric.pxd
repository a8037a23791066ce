# cython: cdivision=True
#
# Squared Euclidean distances, column by column. Points and boxes go through the same operations
# in the same order, so even after rounding no point is nearer than its box.

from .. cimport simd
from ..simd cimport Vec


cdef enum Metric:
    EUCLIDEAN
    MAGNIFIED  # Euclidean, for gaps whose squares would underflow: see scale.pxd


cdef inline double magnification() noexcept nogil:
    return 4.149515568880993e180  # 2^600


cdef inline Vec square(Metric metric, Vec gap) noexcept nogil:
    if metric == MAGNIFIED:
        gap = simd.mul(gap, simd.splat(magnification()))
    return simd.mul(gap, gap)


cdef inline Vec add_square(Metric metric, Vec total, Vec gap) noexcept nogil:
    return simd.add(total, square(metric, gap))


# Between one fixed Vec or point and four others: enough to keep the processor busy.
cdef struct SquaredDistances:
    Vec a
    Vec b
    Vec c
    Vec d


cdef inline SquaredDistances measure_4_points(
    Metric metric, size_t d, const double* queries, size_t query_stride,
    const double* points, size_t stride, const size_t* positions,
) noexcept nogil:
    """From eight queries, one in each lane."""
    cdef Vec query = simd.load(queries)
    cdef SquaredDistances squared = SquaredDistances(
        square(metric, simd.sub(query, simd.splat(points[positions[0]]))),
        square(metric, simd.sub(query, simd.splat(points[positions[1]]))),
        square(metric, simd.sub(query, simd.splat(points[positions[2]]))),
        square(metric, simd.sub(query, simd.splat(points[positions[3]]))),
    )
    for _ in range(1, d):
        queries += query_stride
        points += stride
        query = simd.load(queries)
        squared.a = add_square(metric, squared.a, simd.sub(query, simd.splat(points[positions[0]])))
        squared.b = add_square(metric, squared.b, simd.sub(query, simd.splat(points[positions[1]])))
        squared.c = add_square(metric, squared.c, simd.sub(query, simd.splat(points[positions[2]])))
        squared.d = add_square(metric, squared.d, simd.sub(query, simd.splat(points[positions[3]])))
    return squared


cdef inline SquaredDistances measure_32_points(
    Metric metric, size_t d, const double* queries, size_t query_stride,
    const double* points, size_t stride,
) noexcept nogil:
    """From one query."""
    cdef Vec query = simd.splat(queries[0])
    cdef SquaredDistances squared = SquaredDistances(
        square(metric, simd.sub(query, simd.load(points))),
        square(metric, simd.sub(query, simd.load(points + 8))),
        square(metric, simd.sub(query, simd.load(points + 16))),
        square(metric, simd.sub(query, simd.load(points + 24))),
    )
    for _ in range(1, d):
        queries += query_stride
        points += stride
        query = simd.splat(queries[0])
        squared.a = add_square(metric, squared.a, simd.sub(query, simd.load(points)))
        squared.b = add_square(metric, squared.b, simd.sub(query, simd.load(points + 8)))
        squared.c = add_square(metric, squared.c, simd.sub(query, simd.load(points + 16)))
        squared.d = add_square(metric, squared.d, simd.sub(query, simd.load(points + 24)))
    return squared
