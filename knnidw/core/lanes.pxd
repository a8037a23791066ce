# cython: cdivision=True
#
# The collector for few neighbours in few dimensions: one query in each lane.
#
# Each lane keeps its smallest spans so far in order, as a list of networks.pxd. Candidates sink
# through those lists by min and max, four at a time, so every smaller k is found as well.

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from . cimport simd
from .arrays cimport fill, round_up
from .metric cimport FourSpans
from .simd cimport Vec
from .walk cimport Walk, first_leaf, is_own_tree, next_leaf, spans_in_lanes, whole_group


cdef inline Vec keep_smaller(Vec* kept, Vec candidate) noexcept nogil:
    """Returns the larger."""
    cdef Vec larger = simd.max(kept[0], candidate)
    kept[0] = simd.min(kept[0], candidate)
    return larger


cdef inline void sink_leaf(Walk* walk, size_t first, double* lists, size_t length) noexcept nogil:
    """Offers the current leaf to the eight queries from `first` on."""
    cdef Vec kept = simd.load(walk.bounds + first), nearest
    cdef FourSpans spans
    cdef size_t point, i
    for point in range(0, walk.leaf_count, 4):
        spans = spans_in_lanes(walk, first, point)
        nearest = simd.min(simd.min(spans.a, spans.b), simd.min(spans.c, spans.d))
        if length == 1:
            kept = simd.min(kept, nearest)
            continue
        if not simd.less(nearest, kept):
            continue
        for i in range(length):
            kept = simd.load(lists + 8 * i)
            spans.a = keep_smaller(&kept, spans.a)
            spans.b = keep_smaller(&kept, spans.b)
            spans.c = keep_smaller(&kept, spans.c)
            spans.d = keep_smaller(&kept, spans.d)
            simd.store(lists + 8 * i, kept)
    simd.store(lists + 8 * (length - 1), kept)
    simd.store(walk.bounds + first, kept)


cdef inline void collect_in_lanes(Walk* walk, size_t length, double* lists) noexcept nogil:
    """Leaves the `length` smallest spans of the queries from 8 g on at `lists + 8 * g * length`."""
    cdef size_t settled = 0, first
    fill(lists, round_up(walk.group.count, 8) * length, INFINITY)
    fill(walk.bounds, walk.group.tree.leaf_size, INFINITY)
    cdef uint64_t mask = first_leaf(walk, whole_group(&walk.group))
    while mask != 0:
        for first in range(0, walk.group.count, 8):
            if mask >> first & 0xFF:
                sink_leaf(walk, first, lists + first * length + 8 * settled, length - settled)
        settled = is_own_tree(&walk.group)  # after its own leaf, a query's first span stays 0
        mask = next_leaf(walk)
