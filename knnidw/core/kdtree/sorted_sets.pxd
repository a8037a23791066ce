# cython: cdivision=True
#
# Sorted result sets, for few neighbours: one query in each lane.
#
# Each lane keeps its smallest squared distances so far in order, as a list of networks.pxd.
# Candidates sink through those lists by min and max, four at a time, so every smaller k is found as
# well. Beyond its own leaf few points matter to a query, so those are picked out first.

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from .. cimport simd
from ..runtime.arrays cimport fill, round_up
from ..simd cimport Vec
from .metric cimport SquaredDistances
from .walk cimport (
    Walk,
    first_leaf,
    is_own_tree,
    next_leaf,
    points_in_reach,
    measure_in_lanes,
    whole_group,
    whole_leaf,
)


cdef inline Vec keep_smaller(Vec* kept, Vec candidate) noexcept nogil:
    """Returns the larger."""
    cdef Vec larger = simd.max(kept[0], candidate)
    kept[0] = simd.min(kept[0], candidate)
    return larger


cdef inline Vec with_position(Vec squared, size_t position) noexcept nogil:
    """Keeps clear of infinity, which would become NaN, and of subnormals, which may be flushed."""
    return simd.tag(simd.min(simd.max(squared, simd.splat(1e-300)), simd.splat(1e300)), position)


cdef inline void sink_points(
    Walk* walk, uint64_t points, size_t first, double* lists, size_t length, bint tagged
) noexcept nogil:
    """Offers some points of the current leaf to the eight queries from `first` on."""
    cdef Vec kept = simd.load(walk.bounds + first)
    cdef SquaredDistances squared
    cdef size_t[4] positions
    cdef size_t i
    while points != 0:
        squared = measure_in_lanes(walk, first, &points, positions)
        if tagged:
            squared = SquaredDistances(
                with_position(squared.a, positions[0]), with_position(squared.b, positions[1]),
                with_position(squared.c, positions[2]), with_position(squared.d, positions[3]),
            )
        for i in range(length):
            kept = simd.load(lists + 8 * i)
            squared.a = keep_smaller(&kept, squared.a)
            squared.b = keep_smaller(&kept, squared.b)
            squared.c = keep_smaller(&kept, squared.c)
            squared.d = keep_smaller(&kept, squared.d)
            simd.store(lists + 8 * i, kept)
    simd.store(walk.bounds + first, kept)


cdef inline void collect_sorted(
    Walk* walk, size_t length, double* lists, bint tagged
) noexcept nogil:
    """Leaves the result sets of the queries from 8 g on at `lists + 8 * g * length`."""
    cdef size_t settled = is_own_tree(&walk.group), first
    cdef uint64_t eight
    fill(lists, round_up(walk.group.count, 8) * length, INFINITY)
    fill(walk.bounds, walk.group.tree.leaf_size, INFINITY)
    first_leaf(walk, whole_group(&walk.group))
    for first in range(0, walk.group.count, 8):
        sink_points(walk, whole_leaf(walk), first, lists + first * length, length, tagged)
    cdef uint64_t mask = next_leaf(walk)
    while mask != 0:
        first = simd.lowest_bit(mask) // 8 * 8
        eight = mask & <uint64_t>0xFF << first
        sink_points(  # after its own leaf, a query's first squared distance stays 0
            walk, points_in_reach(walk, eight), first, lists + first * length + 8 * settled,
            length - settled, tagged,
        )
        mask = mask ^ eight or next_leaf(walk)
