# cython: cdivision=True
#
# The row numbers of each query's k nearest points, in no particular order.
#
# The search for distances gives the k-th squared distance, and a second walk gathers the points
# within it. Which of the points tied at that squared distance are taken depends on the order of the
# rows.

from libc.float cimport DBL_MIN
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t

from .. cimport simd
from ..host cimport OK, Host, run
from ..request cimport Request
from ..runtime.arrays cimport ceil_div, fill
from ..runtime.report cimport BLOCK
from ..simd cimport Vec
from .metric cimport EUCLIDEAN, MAGNIFIED, Metric, SquaredDistances
from .scale cimport smallest_trusted_distance
from .space cimport group_at
from .tree cimport Tree, column_of
from .vector cimport Search, find_squared_distances, open_search
from .walk cimport (
    MAX_GROUP,
    Walk,
    first_leaf,
    next_leaf,
    open_walk,
    points_in_reach,
    measure_in_lanes,
    whole_group,
)


cdef struct Gathering:
    Search search
    int32_t* rows  # k for each query

# Nearer points fill a query's rows from the front, over tied ones that fill them from the back.
cdef struct Tally:
    int32_t* rows
    double squared
    size_t nearer
    size_t tied


cdef inline void offer(
    Walk* walk, Tally* tallies, size_t k, size_t first, size_t position, Vec squared, size_t itself
) noexcept nogil:
    """Offers one point to the eight queries from `first` on."""
    cdef const Tree* tree = walk.group.tree
    cdef unsigned mask = simd.less(squared, simd.load(walk.bounds + first))
    cdef double[8] lanes
    cdef size_t query
    cdef Tally* tally
    simd.store(lanes, squared)
    while mask != 0:
        query = first + simd.lowest_bit(mask)
        mask &= mask - 1
        tally = tallies + query
        if itself and position == walk.group.start + query:
            continue
        if lanes[query - first] < tally.squared:
            tally.rows[tally.nearer] = <int32_t>column_of(tree, tree.d)[position]
            tally.nearer += 1
        elif lanes[query - first] == tally.squared and tally.nearer + tally.tied < k:
            tally.tied += 1
            tally.rows[k - tally.tied] = <int32_t>column_of(tree, tree.d)[position]


cdef inline void gather_group(
    const Gathering* gathering, Walk* walk, const double* kth_squared
) noexcept nogil:
    cdef const Tree* tree = walk.group.tree
    cdef const Tree* queries = &gathering.search.space.queries
    cdef size_t k = gathering.search.request.ks[0], itself = gathering.search.space.itself
    cdef size_t query, first
    cdef size_t[4] positions
    cdef uint64_t points
    cdef Tally[MAX_GROUP] tallies
    cdef SquaredDistances squared
    fill(walk.bounds, MAX_GROUP, 0)
    for query in range(walk.group.count):
        tallies[query] = Tally(
            gathering.rows + k * <int32_t>column_of(queries, tree.d)[walk.group.start + query],
            kth_squared[query], 0, 0,
        )
        walk.bounds[query] = kth_squared[query] * 1.000001 + DBL_MIN

    cdef uint64_t mask = first_leaf(walk, whole_group(&walk.group))
    while mask != 0:
        for first in range(0, walk.group.count, 8):
            points = points_in_reach(walk, mask & <uint64_t>0xFF << first)
            while points != 0:
                squared = measure_in_lanes(walk, first, &points, positions)
                offer(walk, tallies, k, first, positions[0], squared.a, itself)
                offer(walk, tallies, k, first, positions[1], squared.b, itself)
                offer(walk, tallies, k, first, positions[2], squared.c, itself)
                offer(walk, tallies, k, first, positions[3], squared.d, itself)
        for query in range(walk.group.count):
            if tallies[query].nearer + tallies[query].tied >= k:  # no more ties are needed
                walk.bounds[query] = tallies[query].squared
        mask = next_leaf(walk)


cdef inline void gather(
    const Gathering* gathering, Metric metric, size_t worker, size_t start, size_t count,
    const double* squared,
) noexcept nogil:
    """Skips the queries whose squared distance is negative."""
    cdef const Search* search = &gathering.search
    cdef size_t done = 0
    cdef Walk walk
    open_walk(&walk, search.host, worker)
    while done < count and search.host.status == OK:
        walk.group = group_at(
            &search.space, metric, start + done, min(count - done, search.group_size)
        )
        gather_group(gathering, &walk, squared + done)
        done += walk.group.count


cdef inline void gather_block(void* job, size_t block, size_t worker) noexcept nogil:
    cdef const Gathering* gathering = <Gathering*>job
    cdef const Search* search = &gathering.search
    cdef size_t start = block * BLOCK, count = min(search.space.queries.n - start, <size_t>BLOCK), i
    cdef double[BLOCK] squared
    find_squared_distances(search, EUCLIDEAN, worker, start, count, squared)
    gather(gathering, EUCLIDEAN, worker, start, count, squared)

    if not search.space.scale.has_specks:
        return
    cdef double* magnified = search.collectors[worker].magnified
    find_squared_distances(search, MAGNIFIED, worker, start, count, magnified)
    for i in range(count if search.host.status == OK else 0):
        if sqrt(squared[i]) > smallest_trusted_distance():
            magnified[i] = -1
    gather(gathering, MAGNIFIED, worker, start, count, magnified)


cdef inline void find_neighbours(Host* host, const Request* request, int32_t* rows) noexcept nogil:
    """For a DISTANCE request with one k."""
    cdef Gathering gathering
    gathering.rows = rows
    open_search(host, &gathering.search, request, NULL)
    if host.status == OK:
        run(
            host, gather_block, &gathering, ceil_div(gathering.search.space.queries.n, BLOCK),
            gathering.search.workers,
        )
