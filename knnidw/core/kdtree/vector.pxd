# cython: cdivision=True
#
# The answers for vector x: build (space.pxd), walk (walk.pxd), collect (sorted_sets.pxd or
# filter.pxd) and report (report.pxd). This file chooses the kind of result set, and takes the
# square roots.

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
from .filter cimport Filter, collect_by_screen, collect_unsorted, cut_down, open_filter, results_of
from .metric cimport EUCLIDEAN, MAGNIFIED, Metric, magnification
from .scale cimport smallest_trusted_distance
from .screen cimport MAX_SCREENED_COLUMNS, take_screen
from .sorted_sets cimport collect_sorted
from .space cimport Space, group_at, open_space
from .tree cimport column_of
from .walk cimport Walk, open_walk


cdef enum:
    MOST_KEPT_SORTED = 20  # results; for more, unsorted sets are quicker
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
    size_t wanted  # squared distances for each query: the largest k, and its own
    bint screened  # where that works; the other groups go without
    bint keeps_sorted
    size_t group_size
    size_t workers
    Collector* collectors


cdef inline size_t fewest_screened_columns(size_t n, size_t wanted) noexcept nogil:
    if n <= SMALL:
        return 20
    return 9 if wanted <= 4 else 7 if wanted <= MOST_KEPT_SORTED else 5


cdef inline void open_search(
    Host* host, Search* search, const Request* request, const double* carried
) noexcept nogil:
    cdef size_t d = request.x.d, wanted = largest_k(request) + (request.queries.values == NULL)
    cdef size_t leaf_size = 32 if d <= 2 else 64, worker
    search.host = host
    search.request = request
    search.wanted = wanted
    search.keeps_sorted = wanted <= MOST_KEPT_SORTED
    search.screened = fewest_screened_columns(request.x.n, wanted) <= d <= MAX_SCREENED_COLUMNS
    search.group_size = leaf_size
    search.workers = workers_for(host, query_count(request) * (10.0 * d + 2 * wanted))
    search.collectors = <Collector*>take(host, search.workers, sizeof(Collector))
    open_space(host, &search.space, request, carried, leaf_size)

    cdef Collector* collector
    for worker in range(search.workers if host.status == OK else 0):
        collector = search.collectors + worker
        if search.screened or not search.keeps_sorted:
            open_filter(host, &collector.filter, wanted, request.k_count > 1, &search.space.points)
            search.group_size = collector.filter.group_size
        if search.screened:
            take_screen(host, &collector.filter.screen, d)
        if search.keeps_sorted or request.k_count >= MANY_KS:
            collector.lists = take_doubles(host, (leaf_size if search.keeps_sorted else 8) * wanted)
        if search.space.scale.has_specks:
            collector.magnified = take_doubles(host, request.k_count * BLOCK)


cdef inline size_t rank_of(const Search* search, size_t j) noexcept nogil:
    return search.request.ks[j] - 1 + search.space.itself


cdef inline void read_sorted(
    const Search* search, const double* lists, size_t count, double* squared
) noexcept nogil:
    """Copies out the requested ranks of up to eight sorted lists."""
    cdef size_t j
    for j in range(search.request.k_count):
        if count >= 8:
            simd.store(squared + j * BLOCK, simd.load(lists + 8 * rank_of(search, j)))
        else:
            memcpy(squared + j * BLOCK, lists + 8 * rank_of(search, j), count * sizeof(double))


cdef inline void read_unsorted(
    const Search* search, Collector* collector, const Walk* walk, double* squared
) noexcept nogil:
    """Copies out the requested ranks. Those that a result set does not reach equal its bound."""
    cdef Filter* filter = &collector.filter
    cdef size_t count = walk.group.count, k_count = search.request.k_count
    cdef size_t query, size, rank, i, j
    cdef double* results
    if k_count == 1:
        memcpy(squared, walk.bounds, count * sizeof(double))
        return
    for query in range(count):
        cut_down(filter, walk, query)
        results = results_of(filter, query)
        size = filter.sizes[query]
        if k_count < MANY_KS:
            for j in range(k_count):
                squared[j * BLOCK + query] = walk.bounds[query]
                rank = rank_of(search, j)
                if rank < size:
                    squared[j * BLOCK + query] = select(results, size, rank, filter.spare)
            continue
        for i in range(search.wanted):
            collector.lists[8 * i + query % 8] = results[i] if i < size else walk.bounds[query]
        if query % 8 == 7 or query == count - 1:
            sort_lists(collector.lists, search.wanted)
            read_sorted(search, collector.lists, query % 8 + 1, squared + query // 8 * 8)


cdef inline void collect(
    const Search* search, Collector* collector, Walk* walk, double* squared
) noexcept nogil:
    cdef bint unsorted = search.screened and collect_by_screen(&collector.filter, walk)
    cdef size_t count = walk.group.count, first
    if not (unsorted or search.keeps_sorted):
        collect_unsorted(&collector.filter, walk)
        unsorted = True
    elif not unsorted:
        collect_sorted(walk, search.wanted, collector.lists, False)
    if search.host.status != OK:
        return
    collector.filter.guess = 1.1 * extent(walk.bounds, count).high + DBL_MIN
    if unsorted:
        read_unsorted(search, collector, walk, squared)
        return
    for first in range(0, count, 8):
        read_sorted(search, collector.lists + first * search.wanted, count - first, squared + first)


cdef inline void find_squared_distances(
    const Search* search, Metric metric, size_t worker, size_t start, size_t count, double* squared
) noexcept nogil:
    """Like a Finder, but for squared distances between scaled points."""
    cdef size_t done = 0, j
    cdef Walk walk
    open_walk(&walk, search.host, worker)
    while done < count and search.host.status == OK:
        walk.group = group_at(
            &search.space, metric, start + done, min(count - done, search.group_size)
        )
        if walk.group.copies >= search.wanted:
            for j in range(search.request.k_count):
                fill(squared + j * BLOCK + done, walk.group.count, 0)
        else:
            collect(search, search.collectors + worker, &walk, squared + done)
        done += walk.group.count


cdef inline void to_distances(
    const Search* search, Metric metric, size_t count, double* radii
) noexcept nogil:
    """Takes square roots in place, and undoes the scaling."""
    cdef Vec unit = simd.splat(1 / search.space.scale.factor), some
    cdef size_t i, j
    for j in range(search.request.k_count):
        for i in range(0, count, 8):
            some = simd.mul(simd.sqrt(simd.load_first(radii + j * BLOCK + i, count - i, 0)), unit)
            if metric == MAGNIFIED:  # last, as the scaled distance may be subnormal
                some = simd.div(some, simd.splat(magnification()))
            simd.store(radii + j * BLOCK + i, some)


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
            if not measured:
                find_squared_distances(search, MAGNIFIED, worker, start, count, magnified)
                to_distances(search, MAGNIFIED, count, magnified)
                measured = True
            radii[i] = magnified[i]
            if search.space.scale.lost_specks and radii[i] * search.space.scale.factor < 1e-300:
                fail(search.host, OUT_OF_RANGE)


cdef inline void find_radii(
    void* job, size_t worker, size_t start, size_t count, double* radii
) noexcept nogil:
    cdef const Search* search = <Search*>job
    find_squared_distances(search, EUCLIDEAN, worker, start, count, radii)
    to_distances(search, EUCLIDEAN, count, radii)
    if search.space.scale.has_specks and search.host.status == OK:
        mend_tiny_radii(search, worker, start, count, radii)


cdef inline void answer_vector(Host* host, const Request* request) noexcept nogil:
    cdef Search search
    cdef const double* carried
    open_search(host, &search, request, values_to_carry(request))
    if host.status == OK:
        carried = column_of(&search.space.queries, search.space.queries.d)
        answer(host, request, find_radii, &search, carried, search.workers)
