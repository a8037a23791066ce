# cython: cdivision=True
#
# Distances, column by column. A search compares "spans": squared Euclidean distances, or the
# maximum norm itself. Points and boxes go through the same operations in the same order, so
# even after rounding no point is nearer than its box.

from .. cimport simd
from ..simd cimport Vec


cdef enum Metric:
    EUCLIDEAN
    MAX_NORM
    MAGNIFIED  # Euclidean, for gaps whose squares would underflow: see scale.pxd


cdef inline double magnification() noexcept nogil:
    return 4.149515568880993e180  # 2^600


cdef inline Vec span_of(Metric metric, Vec gap) noexcept nogil:
    if metric == MAX_NORM:
        return simd.max(gap, simd.sub(simd.splat(0), gap))
    if metric == MAGNIFIED:
        gap = simd.mul(gap, simd.splat(magnification()))
    return simd.mul(gap, gap)


cdef inline Vec widen(Metric metric, Vec span, Vec gap) noexcept nogil:
    """The span with one more column."""
    if metric == MAX_NORM:
        return simd.max(span, span_of(metric, gap))
    return simd.add(span, span_of(metric, gap))


# The spans between one fixed Vec or point and four others: enough to keep the processor busy.
cdef struct FourSpans:
    Vec a
    Vec b
    Vec c
    Vec d


cdef inline FourSpans spans_to_4_points(
    Metric metric, size_t d, const double* queries, size_t query_stride,
    const double* points, size_t stride, const size_t* positions,
) noexcept nogil:
    """From eight queries, one in each lane."""
    cdef Vec query = simd.load(queries)
    cdef FourSpans spans = FourSpans(
        span_of(metric, simd.sub(query, simd.splat(points[positions[0]]))),
        span_of(metric, simd.sub(query, simd.splat(points[positions[1]]))),
        span_of(metric, simd.sub(query, simd.splat(points[positions[2]]))),
        span_of(metric, simd.sub(query, simd.splat(points[positions[3]]))),
    )
    for _ in range(1, d):
        queries += query_stride
        points += stride
        query = simd.load(queries)
        spans.a = widen(metric, spans.a, simd.sub(query, simd.splat(points[positions[0]])))
        spans.b = widen(metric, spans.b, simd.sub(query, simd.splat(points[positions[1]])))
        spans.c = widen(metric, spans.c, simd.sub(query, simd.splat(points[positions[2]])))
        spans.d = widen(metric, spans.d, simd.sub(query, simd.splat(points[positions[3]])))
    return spans


cdef inline FourSpans spans_to_32_points(
    Metric metric, size_t d, const double* queries, size_t query_stride,
    const double* points, size_t stride,
) noexcept nogil:
    """From one query."""
    cdef Vec query = simd.splat(queries[0])
    cdef FourSpans spans = FourSpans(
        span_of(metric, simd.sub(query, simd.load(points))),
        span_of(metric, simd.sub(query, simd.load(points + 8))),
        span_of(metric, simd.sub(query, simd.load(points + 16))),
        span_of(metric, simd.sub(query, simd.load(points + 24))),
    )
    for _ in range(1, d):
        queries += query_stride
        points += stride
        query = simd.splat(queries[0])
        spans.a = widen(metric, spans.a, simd.sub(query, simd.load(points)))
        spans.b = widen(metric, spans.b, simd.sub(query, simd.load(points + 8)))
        spans.c = widen(metric, spans.c, simd.sub(query, simd.load(points + 16)))
        spans.d = widen(metric, spans.d, simd.sub(query, simd.load(points + 24)))
    return spans
