# cython: cdivision=True
#
# The row numbers of each query's few nearest points, nearest first.
#
# Each squared distance carries its point's position in its last 31 bits through the sorted result
# sets. So distances that agree to six digits count as tied, and go by position.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from ..host cimport OK, Host, give_back, run, workers_for
from ..request cimport Points
from ..runtime.arrays cimport Interval, ceil_div
from .build cimport build_tree
from .metric cimport EUCLIDEAN
from .sorted_sets cimport collect_sorted
from .tree cimport MIN_LEAF, Node, Tree, column_of, leaf_at, load_points
from .walk cimport Group, Walk, open_walk


cdef enum:
    MAX_NEIGHBOURS = 12
    LEAF_SIZE = 32
    QUERIES_PER_TASK = 512

cdef struct NeighbourSearch:
    Host* host
    const Tree* points
    const Tree* queries
    size_t k
    int32_t* rows
    double* distances


cdef inline void open_tree(
    Host* host, Tree* tree, const double* points, size_t n, size_t d
) noexcept nogil:
    """For at least one row-major point, with coordinates whose squares cannot overflow."""
    load_points(host, tree, Points(points, n, d, <int>d, 1), NULL, LEAF_SIZE)
    if host.status == OK:
        build_tree(host, tree)


cdef inline void close_tree(Host* host, const Tree* tree) noexcept nogil:
    give_back(host, tree.columns, (tree.d + 1) * tree.stride, sizeof(double))
    give_back(host, tree.boxes, tree.n // MIN_LEAF * 2 * tree.d, sizeof(Interval))
    give_back(host, tree.nodes, tree.n // MIN_LEAF * 2, sizeof(Node))


cdef inline void search_block(void* job, size_t task, size_t worker) noexcept nogil:
    cdef const NeighbourSearch* search = <NeighbourSearch*>job
    cdef const Tree* queries = search.queries
    cdef const double* point_rows = column_of(search.points, queries.d)
    cdef size_t itself = queries == search.points, length = search.k + itself, query, row, j
    cdef size_t start = task * QUERIES_PER_TASK, end = min(queries.n, start + QUERIES_PER_TASK)
    cdef double[LEAF_SIZE * (MAX_NEIGHBOURS + 1)] lists
    cdef const double* found
    cdef const Node* leaf
    cdef uint64_t bits
    cdef Walk walk
    open_walk(&walk, search.host, worker)
    while start < end and search.host.status == OK:
        leaf = leaf_at(queries, start)
        walk.group = Group(
            search.points, EUCLIDEAN, queries.columns + start, queries.stride, start,
            min(min(end, leaf.start + leaf.count) - start, <size_t>LEAF_SIZE), 0,
        )
        collect_sorted(&walk, length, lists, True)
        for query in range(walk.group.count if search.host.status == OK else 0):
            row = <size_t>column_of(queries, queries.d)[start + query]
            found = &lists[query // 8 * 8 * length + 8 * itself + query % 8]
            search.distances[row] = sqrt(found[0])
            for j in range(search.k):
                memcpy(&bits, found + 8 * j, sizeof(double))
                search.rows[row * search.k + j] = <int32_t>point_rows[bits & 0x7FFFFFFF]
        start += walk.group.count


cdef inline void find_neighbours(
    Host* host, const Tree* points, const Tree* queries, size_t k, int32_t* rows, double* distances
) noexcept nogil:
    """Writes k rows and the nearest one's distance for each query.

    If both trees are one, its points must be distinct, and none is its own neighbour.
    """
    cdef NeighbourSearch search = NeighbourSearch(host, points, queries, k, rows, distances)
    if host.status == OK:
        run(
            host, search_block, &search, ceil_div(queries.n, QUERIES_PER_TASK),
            workers_for(host, queries.n * (10.0 * queries.d + 6 * k)),
        )
