# cython: cdivision=True
#
# The answers for vector x: build (space.pxd), walk (walk.pxd), collect (lanes.pxd or filter.pxd)
# and report (report.pxd). This file chooses the collector and turns its spans into distances.

from libc.float cimport DBL_MIN
from libc.string cimport memcpy

from .. cimport simd
from ..host cimport OK, OUT_OF_RANGE, Host, fail, take, take_doubles, workers_for
from ..request cimport Request, largest_k, query_count, values_to_carry
from ..runtime.arrays cimport extent, fill
from ..runtime.networks cimport sort_lists
from ..runtime.report cimport BLOCK, answer
from ..runtime.select cimport select
from ..simd cimport Vec
from .filter cimport Filter, collect_by_screen, collect_in_piles, cut_down, open_filter, pile_of
from .lanes cimport collect_in_lanes
from .metric cimport MAGNIFIED, MAX_NORM, Metric, magnification
from .scale cimport smallest_trusted_distance
from .screen cimport MAX_SCREENED_COLUMNS, take_screen
from .space cimport Space, group_at, open_space
from .tree cimport column_of
from .walk cimport Walk, open_walk


cdef enum:
    LONGEST_LIST = 20  # that lanes are the quicker for
    SMALL = 512  # rows, among which a search skips few
    MANY_KS = 8  # from so many on, sorting the nearest is quicker than selecting each

# One for each worker.
cdef struct Collector:
    Filter filter
    double* lists
    double* magnified

cdef struct Search:
    Host* host
    const Request* request
    Space space
    size_t wanted  # spans for each query: the largest k, and its own
    bint screened  # where that works; the other groups go in lanes or in piles
    bint in_lanes
    size_t group_size
    size_t workers
    Collector* collectors


cdef inline size_t fewest_screened_columns(size_t n, size_t wanted) noexcept nogil:
    if n <= SMALL:
        return 20
    return 9 if wanted <= 4 else 7 if wanted <= LONGEST_LIST else 5


cdef inline void open_search(
    Host* host, Search* search, const Request* request, const double* carried
) noexcept nogil:
    cdef size_t d = request.x.d, wanted = largest_k(request) + (request.queries.values == NULL)
    cdef size_t leaf_size = 32 if d <= 2 else 64, worker
    search.host = host
    search.request = request
    search.wanted = wanted
    search.in_lanes = wanted <= LONGEST_LIST
    search.screened = fewest_screened_columns(request.x.n, wanted) <= d <= MAX_SCREENED_COLUMNS
    search.group_size = leaf_size
    search.workers = workers_for(host, query_count(request) * (10.0 * d + 2 * wanted))
    search.collectors = <Collector*>take(host, search.workers, sizeof(Collector))
    open_space(host, &search.space, request, carried, leaf_size)

    cdef Collector* collector
    for worker in range(search.workers if host.status == OK else 0):
        collector = search.collectors + worker
        if search.screened or not search.in_lanes:
            open_filter(host, &collector.filter, wanted, request.k_count > 1, &search.space.points)
            search.group_size = collector.filter.group_size
        if search.screened:
            take_screen(host, &collector.filter.screen, d)
        if search.in_lanes or request.k_count >= MANY_KS:
            collector.lists = take_doubles(host, (leaf_size if search.in_lanes else 8) * wanted)
        if search.space.scale.has_specks:
            collector.magnified = take_doubles(host, request.k_count * BLOCK)


cdef inline size_t rank_of(const Search* search, size_t j) noexcept nogil:
    return search.request.ks[j] - 1 + search.space.itself


cdef inline void read_lists(
    const Search* search, const double* lists, size_t count, double* spans
) noexcept nogil:
    """Copies out the requested ranks of up to eight sorted lists."""
    cdef size_t j
    for j in range(search.request.k_count):
        if count >= 8:
            simd.store(spans + j * BLOCK, simd.load(lists + 8 * rank_of(search, j)))
        else:
            memcpy(spans + j * BLOCK, lists + 8 * rank_of(search, j), count * sizeof(double))


cdef inline void read_piles(
    const Search* search, Collector* collector, const Walk* walk, double* spans
) noexcept nogil:
    """Copies out the requested ranks. Those that a pile does not reach equal its bound."""
    cdef Filter* filter = &collector.filter
    cdef size_t count = walk.group.count, k_count = search.request.k_count
    cdef size_t query, height, rank, i, j
    cdef double* pile
    if k_count == 1:
        memcpy(spans, walk.bounds, count * sizeof(double))
        return
    for query in range(count):
        cut_down(filter, walk, query)
        pile = pile_of(filter, query)
        height = filter.heights[query]
        if k_count < MANY_KS:
            for j in range(k_count):
                spans[j * BLOCK + query] = walk.bounds[query]
                rank = rank_of(search, j)
                if rank < height:
                    spans[j * BLOCK + query] = select(pile, height, rank, filter.spare)
            continue
        for i in range(search.wanted):
            collector.lists[8 * i + query % 8] = pile[i] if i < height else walk.bounds[query]
        if query % 8 == 7 or query == count - 1:
            sort_lists(collector.lists, search.wanted)
            read_lists(search, collector.lists, query % 8 + 1, spans + query // 8 * 8)


cdef inline void collect(
    const Search* search, Collector* collector, Walk* walk, double* spans
) noexcept nogil:
    cdef bint in_piles = search.screened and collect_by_screen(&collector.filter, walk)
    cdef size_t count = walk.group.count, first
    if not (in_piles or search.in_lanes):
        collect_in_piles(&collector.filter, walk)
        in_piles = True
    elif not in_piles:
        collect_in_lanes(walk, search.wanted, collector.lists)
    if search.host.status != OK:
        return
    collector.filter.guess = 1.1 * extent(walk.bounds, count).high + DBL_MIN
    if in_piles:
        read_piles(search, collector, walk, spans)
        return
    for first in range(0, count, 8):
        read_lists(search, collector.lists + first * search.wanted, count - first, spans + first)


cdef inline void find_spans(
    const Search* search, Metric metric, size_t worker, size_t start, size_t count, double* spans
) noexcept nogil:
    """Like a Finder, but for spans between scaled points."""
    cdef size_t done = 0, j
    cdef Walk walk
    open_walk(&walk, search.host, worker)
    while done < count and search.host.status == OK:
        walk.group = group_at(
            &search.space, metric, start + done, min(count - done, search.group_size)
        )
        if walk.group.copies >= search.wanted:
            for j in range(search.request.k_count):
                fill(spans + j * BLOCK + done, walk.group.count, 0)
        else:
            collect(search, search.collectors + worker, &walk, spans + done)
        done += walk.group.count


cdef inline void to_distances(
    const Search* search, Metric metric, size_t count, double* spans
) noexcept nogil:
    cdef Vec unit = simd.splat(1 / search.space.scale.factor), some
    cdef size_t i, j
    for j in range(search.request.k_count):
        for i in range(0, count, 8):
            some = simd.load_first(spans + j * BLOCK + i, count - i, 0)
            if metric != MAX_NORM:
                some = simd.sqrt(some)
            some = simd.mul(some, unit)
            if metric == MAGNIFIED:  # last, as the scaled distance may be subnormal
                some = simd.div(some, simd.splat(magnification()))
            simd.store(spans + j * BLOCK + i, some)


cdef inline void mend_tiny_radii(
    const Search* search, size_t worker, size_t start, size_t count, double* radii
) noexcept nogil:
    """Measures again, magnified, the radii that specks may have spoilt."""
    cdef double trusted = smallest_trusted_distance() / search.space.scale.factor
    cdef double* magnified = search.collectors[worker].magnified
    cdef bint measured = False
    cdef size_t i, j
    for j in range(search.request.k_count):
        for i in range(j * BLOCK, j * BLOCK + count):
            if radii[i] > trusted:
                continue
            if search.space.metric == MAX_NORM:  # which squares nothing
                magnified[i] = radii[i]
            elif not measured:
                find_spans(search, MAGNIFIED, worker, start, count, magnified)
                to_distances(search, MAGNIFIED, count, magnified)
                measured = True
            radii[i] = magnified[i]
            if search.space.scale.lost_specks and radii[i] * search.space.scale.factor < 1e-300:
                fail(search.host, OUT_OF_RANGE)


cdef inline void find_radii(
    void* job, size_t worker, size_t start, size_t count, double* radii
) noexcept nogil:
    cdef const Search* search = <Search*>job
    find_spans(search, search.space.metric, worker, start, count, radii)
    to_distances(search, search.space.metric, count, radii)
    if search.space.scale.has_specks and search.host.status == OK:
        mend_tiny_radii(search, worker, start, count, radii)


cdef inline void answer_vector(Host* host, const Request* request) noexcept nogil:
    cdef Search search
    cdef const double* carried
    open_search(host, &search, request, values_to_carry(request))
    if host.status == OK:
        carried = column_of(&search.space.queries, search.space.queries.d)
        answer(host, request, find_radii, &search, carried, search.workers)
