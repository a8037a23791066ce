# cython: cdivision=True
#
# The value of a given rank among unsorted values, by vector counts and with few branches.
#
# Each round takes a pivot from a sample, counts the values below it, and keeps the side that
# holds the rank. Once few are left, each is ranked against all the others.

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from .. cimport simd
from ..simd cimport Vec


cdef enum:
    FEW_TO_RANK = 32


cdef inline Vec keep_up_to_rank(
    const double* values, size_t count, Vec some, size_t rank
) noexcept nogil:
    """Those of `some` that have at most `rank` values below them, and -inf in other lanes."""
    cdef Vec one = simd.splat(1), below_even = simd.splat(0), below_odd = below_even
    cdef size_t i
    for i in range(1, count, 2):
        below_even = simd.add_if_less(simd.splat(values[i - 1]), some, below_even, one)
        below_odd = simd.add_if_less(simd.splat(values[i]), some, below_odd, one)
    if count & 1:
        below_even = simd.add_if_less(simd.splat(values[count - 1]), some, below_even, one)
    return simd.if_less(
        simd.add(below_even, below_odd), simd.splat(<int>rank + 1), some, simd.splat(-INFINITY)
    )


cdef inline double select_from_few(const double* values, size_t count, size_t rank) noexcept nogil:
    cdef Vec best = simd.splat(-INFINITY)
    cdef size_t i
    for i in range(0, count, 8):
        best = simd.max(
            best,
            keep_up_to_rank(values, count, simd.load_first(values + i, count - i, INFINITY), rank),
        )
    return simd.greatest(best)


cdef inline double choose_pivot(const double* values, size_t count, size_t rank) noexcept nogil:
    """Aims a little to the middle of `rank`, so that the side to keep is likely the smaller."""
    cdef double[8] sample
    cdef uint64_t eighth = count // 8, jitter = count  # fixed places would fail on periodic data
    cdef size_t i
    for i in range(8):
        jitter = jitter * 6364136223846793005ULL + 1
        sample[i] = values[i * eighth + ((jitter >> 32) * eighth >> 32)]
    return select_from_few(sample, 8, <size_t>(1 + 6 * (<double>rank / <double>count)))


cdef inline size_t keep_below(
    const double* values, size_t count, double limit, double* kept
) noexcept nogil:
    """`kept` may be `values`, and needs room for `count` rounded up to eight."""
    cdef size_t kept_count = 0, i
    cdef Vec some
    for i in range(0, count, 8):
        some = simd.load_first(values + i, count - i, INFINITY)
        kept_count += simd.compress(kept + kept_count, some, simd.less(some, simd.splat(limit)))
    return kept_count


cdef inline double select(
    const double* values, size_t count, size_t rank, double* spare
) noexcept nogil:
    """Rank 0 is the smallest. `spare` needs room for `count` rounded up to eight."""
    cdef size_t below, up_to, kept, i
    cdef double pivot
    cdef Vec some, pivots
    while count > FEW_TO_RANK:
        pivot = choose_pivot(values, count, rank)
        pivots = simd.splat(pivot)
        below = up_to = 0
        for i in range(0, count, 8):
            some = simd.load_first(values + i, count - i, INFINITY)
            below += simd.count(simd.less(some, pivots))
            up_to += simd.count(simd.at_most(some, pivots))
        if rank < below:
            count = keep_below(values, count, pivot, spare)
        elif rank < up_to:
            return pivot
        else:
            kept = 0
            for i in range(0, count, 8):
                some = simd.load_first(values + i, count - i, pivot)
                kept += simd.compress(spare + kept, some, simd.less(pivots, some))
            count = kept
            rank -= up_to
        values = spare
    return select_from_few(values, count, rank)
