# cython: cdivision=True
#
# The collector for many neighbours, or with a screen: one query at a time, against a whole leaf.
#
# Each query packs the spans below its bound into a pile. When the pile is high, a span at or a
# little above the wanted rank becomes the bound, and all from there up go. Only the last cut is
# exact. The first bound is a guess from the group before; a query that finds too few below it
# starts again with none.
#
# With a screen (screen.pxd) the piles hold estimates, and each bound is raised by its doubt.
# A group for which they are too blurred is searched again without.

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from .. cimport simd
from ..host cimport OK, Host, take_doubles
from ..runtime.arrays cimport fill, round_up
from ..runtime.select cimport keep_below, select
from ..simd cimport Vec
from .metric cimport EUCLIDEAN, FourSpans, spans_to_32_points
from .piles cimport Piles, select_in_eight
from .screen cimport Screen, aim_screen, doubt, huge, measure_close_calls, screen_leaf
from .tree cimport Tree
from .walk cimport MAX_GROUP, Walk, first_leaf, next_leaf, whole_group, whole_leaf


cdef enum:
    LONGEST_PAUSE = 32  # groups that go without a screen, after many for which it did not pay
    PILE_BUDGET = 262144  # doubles for the piles of one group, unless a single pile needs more

# One for each worker.
cdef struct Filter:
    size_t wanted  # how many of the smallest spans
    bint keep_all  # of those, and not just the largest
    size_t limit  # the height at which a pile is cut down
    size_t group_size
    Piles piles
    double* spare
    double guess
    uint64_t proven  # the queries whose bound is no longer a guess
    Screen screen
    size_t pause  # the next one
    size_t unscreened  # what is left of this one
    bint screening
    bint blurred  # the estimates cannot set a safe bound, or cut a pile down
    size_t heights[MAX_GROUP]


cdef inline void open_filter(
    Host* host, Filter* filter, size_t wanted, bint keep_all, const Tree* tree
) noexcept nogil:
    filter.wanted = wanted
    filter.keep_all = keep_all
    filter.limit = 2 * wanted + 48
    if tree.n < 3 * filter.limit:  # cutting would not spare enough leaves
        filter.limit = tree.n + 1
    cdef size_t room = round_up(filter.limit + tree.leaf_size + 8, 8) | 8  # spreads over cache sets
    filter.group_size = tree.leaf_size
    while filter.group_size > 1 and filter.group_size * room > PILE_BUDGET:
        filter.group_size //= 2
    filter.piles.spans = take_doubles(host, filter.group_size * room)
    filter.piles.room = room
    filter.piles.heights = filter.heights
    filter.spare = take_doubles(host, (8 if filter.group_size >= 8 else 1) * room)
    filter.guess = INFINITY
    filter.pause = filter.unscreened = 0


cdef inline double* pile_of(const Filter* filter, size_t query) noexcept nogil:
    return filter.piles.spans + query * filter.piles.room


cdef inline void tighten(Filter* filter, Walk* walk, size_t first, bint roughly) noexcept nogil:
    """Lowers the bounds of eight queries to their spans of the wanted rank, or near, if any."""
    cdef double[8] spans
    cdef double bound
    cdef size_t query
    simd.store(spans, simd.load(&walk.bounds[first]))
    if filter.group_size >= 8:
        select_in_eight(
            Piles(pile_of(filter, first), filter.piles.room, &filter.heights[first], &spans[0]),
            filter.wanted, roughly, filter.spare,
        )
    for query in range(first, first + 8):
        if filter.heights[query] < filter.wanted:
            continue
        bound = spans[query - first] if filter.group_size >= 8 else select(
            pile_of(filter, query), filter.heights[query], filter.wanted - 1, filter.spare
        )
        if filter.screening:
            bound += doubt(&filter.screen, walk.group.tree.d, query, bound)
            if roughly and bound > walk.bounds[query]:
                continue
            filter.blurred |= bound > min(walk.bounds[query], huge())
        walk.bounds[query] = bound
        filter.proven |= <uint64_t>1 << query


cdef inline void cut_down(Filter* filter, const Walk* walk, size_t query) noexcept nogil:
    cdef double* pile = pile_of(filter, query)
    filter.heights[query] = keep_below(pile, filter.heights[query], walk.bounds[query], pile)


cdef inline void cut_high_piles(Filter* filter, Walk* walk) noexcept nogil:
    cdef size_t first, query, highest
    for first in range(0, walk.group.count, 8):
        highest = 0
        for query in range(first, first + 8):
            highest = max(highest, filter.heights[query])
        if highest < filter.limit:
            continue
        tighten(filter, walk, first, True)
        for query in range(first, min(first + 8, walk.group.count)):
            cut_down(filter, walk, query)
            filter.blurred |= 2 * filter.heights[query] > filter.wanted + filter.limit


cdef inline void filter_leaf(const Walk* walk, uint64_t mask, Piles piles) noexcept nogil:
    """Adds the spans that are below its bound to the pile of each query in `mask`."""
    cdef const Tree* tree = walk.group.tree
    cdef uint64_t in_leaf = whole_leaf(walk)
    cdef unsigned real
    cdef size_t query, height, point
    cdef double* pile
    cdef FourSpans spans
    cdef Vec bound
    while mask != 0:
        query = simd.lowest_bit(mask)
        mask &= mask - 1
        pile, height = piles.spans + query * piles.room, piles.heights[query]
        bound = simd.splat(piles.bounds[query])
        for point in range(0, walk.leaf_count, 32):
            spans = spans_to_32_points(
                walk.group.metric, tree.d, walk.group.queries + query, walk.group.stride,
                tree.columns + walk.leaf_start + point, tree.stride,
            )
            real = <unsigned>(in_leaf >> point)
            height += simd.compress(pile + height, spans.a, simd.less(spans.a, bound) & real)
            height += simd.compress(pile + height, spans.b, simd.less(spans.b, bound) & real >> 8)
            height += simd.compress(pile + height, spans.c, simd.less(spans.c, bound) & real >> 16)
            height += simd.compress(pile + height, spans.d, simd.less(spans.d, bound) & real >> 24)
        piles.heights[query] = height


cdef inline uint64_t restart_missed(Filter* filter, Walk* walk) noexcept nogil:
    """Returns the queries whose guess was too low, and takes their bounds away."""
    cdef uint64_t missed = 0
    cdef size_t query
    for query in range(walk.group.count):
        if filter.heights[query] < filter.wanted and not filter.proven >> query & 1:
            missed |= <uint64_t>1 << query
            filter.heights[query] = 0
            walk.bounds[query] = INFINITY
    filter.proven |= missed
    return missed


cdef inline bint fill_piles(Filter* filter, Walk* walk, bint screening) noexcept nogil:
    """Returns False if it gave up."""
    cdef uint64_t mask = whole_group(&walk.group)
    cdef size_t query
    filter.piles.bounds = walk.bounds
    filter.screening = screening
    filter.blurred = False
    filter.proven = 0
    fill(walk.bounds, MAX_GROUP, filter.guess)
    for query in range(<size_t>MAX_GROUP):
        filter.heights[query] = 0
    while mask != 0:
        mask = first_leaf(walk, mask)
        while mask != 0:
            if screening:
                screen_leaf(&filter.screen, walk, mask, filter.piles)
            else:
                filter_leaf(walk, mask, filter.piles)
            cut_high_piles(filter, walk)
            if filter.blurred:
                return False
            mask = next_leaf(walk)
        if walk.host.status != OK:
            return False
        mask = restart_missed(filter, walk)
    for query in range(0, walk.group.count, 8):
        tighten(filter, walk, query, False)
    return not filter.blurred


cdef inline void pause_screen(Filter* filter) noexcept nogil:
    filter.unscreened = filter.pause
    filter.pause = min(2 * filter.pause + 1, <size_t>LONGEST_PAUSE)


cdef inline bint collect_by_screen(Filter* filter, Walk* walk) noexcept nogil:
    """As `collect_in_piles`, but False if the screen is paused or cannot settle the group."""
    cdef size_t measured = 0, query
    cdef double bound, surely_below
    if filter.unscreened > 0:
        filter.unscreened -= 1
        return False
    if not (  # the smallest guess means duplicates, which no estimate can tell apart
        walk.group.metric == EUCLIDEAN and filter.guess > DBL_MIN
        and aim_screen(&filter.screen, &walk.group)
    ):
        return False
    if not fill_piles(filter, walk, True):
        pause_screen(filter)
        return False
    for query in range(walk.group.count):
        if filter.heights[query] < filter.wanted:  # the others overflowed
            return False
        cut_down(filter, walk, query)
        bound = walk.bounds[query]
        surely_below = bound - 2 * doubt(&filter.screen, walk.group.tree.d, query, bound)
        measure_close_calls(
            &walk.group, filter.piles, query, 0 if filter.keep_all else max(surely_below, 0.0),
            filter.wanted, filter.spare,
        )
        measured += filter.heights[query]
    # Many close calls are ties, which are slow to measure and keep leaves from being skipped.
    if measured > walk.group.count * (6 + filter.wanted * (1 if filter.keep_all else 0.25)):
        pause_screen(filter)
    else:
        filter.pause = 0
    return True


cdef inline void collect_in_piles(Filter* filter, Walk* walk) noexcept nogil:
    """Sets each bound to the query's span of the wanted rank, unless the host stops.

    With `keep_all`, its pile holds all smaller ones.
    """
    fill_piles(filter, walk, False)
