# cython: cdivision=True
#
# The collector for many neighbours or many dimensions: one query at a time, against a whole leaf.
#
# Each query packs the spans below its bound into a pile. When the pile is high, the span of the
# wanted rank becomes the bound, and all from there up go. The first bound is a guess from the
# group before; a query that finds too few below it starts again with none.

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from . cimport simd
from .arrays cimport fill, round_up
from .host cimport Host, stopped, take_doubles
from .metric cimport FourSpans, spans_to_32_points
from .piles cimport Piles, select_in_eight
from .select cimport keep_below, select
from .simd cimport Vec
from .tree cimport Tree
from .walk cimport MAX_GROUP, Walk, first_leaf, next_leaf, whole_group


cdef enum:
    PILE_BUDGET = 131072  # doubles for the piles of one group, unless a single pile needs more

# One for each worker.
cdef struct Filter:
    size_t wanted  # how many of the smallest spans
    size_t limit  # the height at which a pile is cut down
    size_t room  # from one pile to the next
    size_t group_size
    double* piles
    double* spare
    double guess
    uint64_t proven  # the queries whose bound is a span of the wanted rank, not a guess
    size_t heights[MAX_GROUP]


cdef inline void open_filter(
    Host* host, Filter* filter, size_t wanted, size_t n, size_t leaf_size
) noexcept nogil:
    filter.wanted = wanted
    filter.limit = 2 * wanted + 16
    if n < 3 * filter.limit:  # cutting would not spare enough leaves
        filter.limit = n + 1
    filter.room = round_up(filter.limit + leaf_size + 8, 8) | 8  # odd, to spread over cache sets
    filter.group_size = leaf_size
    while filter.group_size > 1 and filter.group_size * filter.room > PILE_BUDGET:
        filter.group_size //= 2
    filter.piles = take_doubles(host, filter.group_size * filter.room)
    filter.spare = take_doubles(host, (8 if filter.group_size >= 8 else 1) * filter.room)
    filter.guess = INFINITY


cdef inline double* pile_of(const Filter* filter, size_t query) noexcept nogil:
    return filter.piles + query * filter.room


cdef inline void tighten(Filter* filter, Walk* walk, size_t first) noexcept nogil:
    """Lowers the bounds of eight queries to their spans of the wanted rank, if they have one."""
    cdef size_t query
    if filter.group_size >= 8:
        select_in_eight(
            Piles(pile_of(filter, first), filter.room, &filter.heights[first], &walk.bounds[first]),
            filter.wanted, filter.spare,
        )
    for query in range(first, first + 8):
        if filter.group_size < 8 and filter.heights[query] >= filter.wanted:
            walk.bounds[query] = select(
                pile_of(filter, query), filter.heights[query], filter.wanted - 1, filter.spare
            )
        filter.proven |= <uint64_t>(filter.heights[query] >= filter.wanted) << query


cdef inline void cut_down(Filter* filter, const Walk* walk, size_t query) noexcept nogil:
    cdef double* pile = pile_of(filter, query)
    filter.heights[query] = keep_below(pile, filter.heights[query], walk.bounds[query], pile)


cdef inline void filter_leaf(Filter* filter, Walk* walk, uint64_t mask) noexcept nogil:
    cdef const Tree* tree = walk.group.tree
    cdef size_t query, height, point, first
    cdef uint64_t high = 0
    cdef double* pile
    cdef FourSpans spans
    cdef Vec bound
    while mask != 0:
        query = simd.lowest_bit(mask)
        mask &= mask - 1
        pile = pile_of(filter, query)
        height = filter.heights[query]
        bound = simd.splat(walk.bounds[query])
        for point in range(0, tree.leaf_size, 32):
            spans = spans_to_32_points(
                walk.group.metric, tree.d, walk.group.queries + query, walk.group.stride,
                tree.columns + walk.leaf_start + point, tree.stride,
            )
            height += simd.compress(pile + height, spans.a, simd.less(spans.a, bound))
            height += simd.compress(pile + height, spans.b, simd.less(spans.b, bound))
            height += simd.compress(pile + height, spans.c, simd.less(spans.c, bound))
            height += simd.compress(pile + height, spans.d, simd.less(spans.d, bound))
        filter.heights[query] = height
        high |= <uint64_t>(height >= filter.limit) << query

    while high != 0:
        first = simd.lowest_bit(high) // 8 * 8
        high &= ~(<uint64_t>0xFF << first)
        tighten(filter, walk, first)
        for query in range(first, min(first + 8, walk.group.count)):
            cut_down(filter, walk, query)


cdef inline uint64_t restart_missed(Filter* filter, Walk* walk) noexcept nogil:
    """Returns the queries whose guess was too low, and takes their bounds away."""
    cdef uint64_t missed = 0
    cdef size_t query
    for query in range(walk.group.count):
        if filter.heights[query] < filter.wanted and not filter.proven >> query & 1:
            missed |= <uint64_t>1 << query
            filter.proven |= missed
            filter.heights[query] = 0
            walk.bounds[query] = INFINITY
    return missed


cdef inline void collect_in_piles(
    Filter* filter, Walk* walk, Host* host, size_t worker
) noexcept nogil:
    """Sets each bound to the query's span of the wanted rank. Its pile holds all smaller ones."""
    cdef uint64_t mask = whole_group(&walk.group)
    cdef size_t count = walk.group.count, leaves = 0, query
    filter.proven = 0
    fill(walk.bounds, MAX_GROUP, filter.guess)
    for query in range(<size_t>MAX_GROUP):
        filter.heights[query] = 0
    while mask != 0:
        mask = first_leaf(walk, mask)
        while mask != 0:
            filter_leaf(filter, walk, mask)
            leaves += 1
            if leaves % 256 == 0 and stopped(host, worker):
                return
            mask = next_leaf(walk)
        mask = restart_missed(filter, walk)
    for query in range(0, count, 8):
        tighten(filter, walk, query)
    filter.guess = 1.25 * select(walk.bounds, count, count * 4 // 5, filter.spare) + DBL_MIN
