# cython: cdivision=True
#
# The answers for scalar x: sort (sort.pxd), sweep (sweep.pxd), report (report.pxd).

from .. cimport simd
from ..host cimport Host, take_doubles, workers_for
from ..request cimport Request, largest_k, values_to_carry
from ..runtime.report cimport BLOCK, Finder, answer
from ..sort.cache_sort cimport Pairs
from ..sort.sort cimport sorted_pairs
from .sweep cimport follow_windows, merge_sides, sweep


cdef struct Line:
    const Request* request
    const double* x  # sorted
    const double* queries  # sorted
    size_t largest_k
    double* merged  # for each worker


cdef inline void find_each_k(
    void* search, size_t worker, size_t start, size_t count, double* radii
) noexcept nogil:
    cdef const Line* line = <Line*>search
    cdef size_t n = line.request.x.n, k, j
    for j in range(line.request.k_count):
        k = line.request.ks[j]
        if line.queries == NULL:
            sweep(line.x, n, k, start, count, radii + j * BLOCK)
        else:
            follow_windows(line.x, n, k - 1, line.queries + start, count, radii + j * BLOCK)


cdef inline void find_every_k(
    void* search, size_t worker, size_t start, size_t count, double* radii
) noexcept nogil:
    cdef const Line* line = <Line*>search
    cdef const size_t* ks = line.request.ks
    cdef size_t top = line.largest_k, i, j
    cdef double* negated = line.merged + worker * 8 * top
    for i in range(0, count, 8):
        merge_sides(line.x, line.request.x.n, top, start + i, negated)
        for j in range(line.request.k_count):
            simd.store(
                radii + j * BLOCK + i,
                simd.sub(simd.splat(0), simd.load(negated + 8 * (top - ks[j]))),
            )


cdef inline void answer_scalar(Host* host, const Request* request) noexcept nogil:
    cdef Line line = Line(request, NULL, NULL, largest_k(request), NULL)
    cdef Pairs points = sorted_pairs(host, request.x.values, values_to_carry(request), request.x.n)
    cdef size_t workers = workers_for(host, 1.5 * request.x.n * request.k_count)
    cdef Finder find = find_each_k
    line.x = points.keys
    if request.queries.values != NULL:
        points = sorted_pairs(host, request.queries.values, NULL, request.queries.n)
        line.queries = points.keys
    elif request.k_count > 4 and line.largest_k <= 3 * request.k_count:
        line.merged = take_doubles(host, workers * 8 * line.largest_k)
        find = find_every_k
    answer(host, request, find, &line, points.values, workers)
