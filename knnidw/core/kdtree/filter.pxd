# cython: cdivision=True
#
# Fills unsorted result sets, for many neighbours or with a screen: one query at a time, against a
# whole leaf.
#
# Each query keeps the squared distances below its bound. When its set is full, a value at or a
# little above the wanted rank becomes the bound, and all from there up go. Only the last cut is
# exact. The first bound is a guess from the group before; a query that finds too few below it
# starts again with none.
#
# With a screen (screen.pxd) the sets hold estimates, and each bound is raised by its error margin.
# A group for which they are too blurred is searched again without.

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from .. cimport simd
from ..host cimport OK, Host, take_doubles
from ..runtime.arrays cimport fill, round_up
from ..runtime.select cimport keep_below, select
from .metric cimport EUCLIDEAN
from .result_sets cimport ResultSets, select_in_eight
from .screen cimport Screen, aim_screen, error_margin, huge, measure_close_calls, screen_leaf
from .tree cimport Tree
from .walk cimport MAX_GROUP, Walk, first_leaf, next_leaf, scan_leaf, whole_group


cdef enum:
    LONGEST_PAUSE = 32  # groups that go without a screen, after many for which it did not pay
    SETS_BUDGET = 262144  # doubles for the result sets of one group, unless one set needs more

# One for each worker.
cdef struct Filter:
    size_t wanted  # how many of the smallest squared distances
    bint keep_all  # of those, and not just the largest
    size_t limit  # the size at which a result set is cut down
    size_t group_size
    ResultSets sets
    double* spare
    double guess
    uint64_t proven  # the queries whose bound is no longer a guess
    Screen screen
    size_t pause  # the next one
    size_t unscreened  # what is left of this one
    bint screening
    bint blurred  # the estimates cannot set a safe bound, or cut a result set down
    size_t sizes[MAX_GROUP]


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
    while filter.group_size > 1 and filter.group_size * room > SETS_BUDGET:
        filter.group_size //= 2
    filter.sets.squared = take_doubles(host, filter.group_size * room)
    filter.sets.room = room
    filter.sets.sizes = filter.sizes
    filter.spare = take_doubles(host, (8 if filter.group_size >= 8 else 1) * room)
    filter.guess = INFINITY
    filter.pause = filter.unscreened = 0


cdef inline double* results_of(const Filter* filter, size_t query) noexcept nogil:
    return filter.sets.squared + query * filter.sets.room


cdef inline void tighten(Filter* filter, Walk* walk, size_t first, bint roughly) noexcept nogil:
    """Lowers the bounds of eight queries to their results of the wanted rank, or near, if any."""
    cdef double[8] squared
    cdef double bound
    cdef size_t query
    simd.store(squared, simd.load(&walk.bounds[first]))
    if filter.group_size >= 8:
        select_in_eight(
            ResultSets(
                results_of(filter, first), filter.sets.room, &filter.sizes[first], &squared[0]
            ),
            filter.wanted, roughly, filter.spare,
        )
    for query in range(first, first + 8):
        if filter.sizes[query] < filter.wanted:
            continue
        bound = squared[query - first] if filter.group_size >= 8 else select(
            results_of(filter, query), filter.sizes[query], filter.wanted - 1, filter.spare
        )
        if filter.screening:
            bound += error_margin(&filter.screen, walk.group.tree.d, query, bound)
            if roughly and bound > walk.bounds[query]:
                continue
            filter.blurred |= bound > min(walk.bounds[query], huge())
        walk.bounds[query] = bound
        filter.proven |= <uint64_t>1 << query


cdef inline void cut_down(Filter* filter, const Walk* walk, size_t query) noexcept nogil:
    cdef double* results = results_of(filter, query)
    filter.sizes[query] = keep_below(results, filter.sizes[query], walk.bounds[query], results)


cdef inline void cut_full_sets(Filter* filter, Walk* walk) noexcept nogil:
    cdef size_t first, query, largest
    for first in range(0, walk.group.count, 8):
        largest = 0
        for query in range(first, first + 8):
            largest = max(largest, filter.sizes[query])
        if largest < filter.limit:
            continue
        tighten(filter, walk, first, True)
        for query in range(first, min(first + 8, walk.group.count)):
            cut_down(filter, walk, query)
            filter.blurred |= 2 * filter.sizes[query] > filter.wanted + filter.limit


cdef inline uint64_t restart_missed(Filter* filter, Walk* walk) noexcept nogil:
    """Returns the queries whose guess was too low, and takes their bounds away."""
    cdef uint64_t missed = 0
    cdef size_t query
    for query in range(walk.group.count):
        if filter.sizes[query] < filter.wanted and not filter.proven >> query & 1:
            missed |= <uint64_t>1 << query
            filter.sizes[query] = 0
            walk.bounds[query] = INFINITY
    filter.proven |= missed
    return missed


cdef inline bint fill_sets(Filter* filter, Walk* walk, bint screening) noexcept nogil:
    """Returns False if it gave up."""
    cdef uint64_t mask = whole_group(&walk.group)
    cdef size_t query
    filter.sets.bounds = walk.bounds
    filter.screening = screening
    filter.blurred = False
    filter.proven = 0
    fill(walk.bounds, MAX_GROUP, filter.guess)
    for query in range(<size_t>MAX_GROUP):
        filter.sizes[query] = 0
    while mask != 0:
        mask = first_leaf(walk, mask)
        while mask != 0:
            if screening:
                screen_leaf(&filter.screen, walk, mask, filter.sets)
            else:
                scan_leaf(walk, mask, &filter.sets)
            cut_full_sets(filter, walk)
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
    """As `collect_unsorted`, but False if the screen is paused or cannot settle the group."""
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
    if not fill_sets(filter, walk, True):
        pause_screen(filter)
        return False
    for query in range(walk.group.count):
        if filter.sizes[query] < filter.wanted:  # the others overflowed
            return False
        cut_down(filter, walk, query)
        bound = walk.bounds[query]
        surely_below = bound - 2 * error_margin(&filter.screen, walk.group.tree.d, query, bound)
        measure_close_calls(
            &walk.group, filter.sets, query, 0 if filter.keep_all else max(surely_below, 0.0),
            filter.wanted, filter.spare,
        )
        measured += filter.sizes[query]
    # Many close calls are ties, which are slow to measure and keep leaves from being skipped.
    if measured > walk.group.count * (6 + filter.wanted * (1 if filter.keep_all else 0.25)):
        pause_screen(filter)
    else:
        filter.pause = 0
    return True


cdef inline void collect_unsorted(Filter* filter, Walk* walk) noexcept nogil:
    """Sets each bound to the query's squared distance of the wanted rank, unless the host stops.

    With `keep_all`, its result set holds all smaller ones.
    """
    fill_sets(filter, walk, False)
