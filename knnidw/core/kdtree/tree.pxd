# cython: cdivision=True
#
# The kd-tree's layout. build.pxd orders it, and walk.pxd searches it.
#
# The points are copied into one array for each column, followed by a column that is carried
# along (y, or the row numbers). A node is a range of positions in all of them, with the tight box
# of its points. Each column can be read for a whole leaf's size past its last point.

from libc.math cimport INFINITY
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy

from ..host cimport OK, Host, run, take, take_doubles, workers_for
from ..request cimport Points
from ..runtime.arrays cimport Interval, all_finite, ceil_div, extent, fill


cdef enum:
    MIN_LEAF = 8  # unless the root is the only leaf
    MAX_LOPSIDED = 256  # splits on one path that leave a child over 7/8 of its parent
    MAX_DEPTH = 160 + MAX_LOPSIDED
    POLL_SIZE = 65536  # so many values are worth a look for Ctrl-C

cdef struct Node:
    uint32_t start
    uint32_t count
    uint32_t left  # 0 in a leaf; else even, and the right child follows the left
    uint32_t split_column
    uint32_t copies  # if all its points are equal, how many such points are known; else 0
    uint32_t lopsided  # splits above it

cdef struct Tree:
    size_t n
    size_t d
    size_t leaf_size  # at most: 32 or 64
    size_t stride  # from one column to the next
    double* columns
    Node* nodes
    Interval* boxes  # d for each node
    uint32_t* leaves  # the one that holds each MIN_LEAF-th position

cdef struct Loading:
    const Tree* tree
    Points points
    const double* carried
    size_t task_rows


cdef inline double* column_of(const Tree* tree, size_t column) noexcept nogil:
    """Column d is the carried one."""
    return tree.columns + column * tree.stride


cdef inline const Node* leaf_at(const Tree* tree, size_t position) noexcept nogil:
    cdef const Node* leaf = tree.nodes + tree.leaves[position // MIN_LEAF]
    if position < leaf.start + leaf.count:
        return leaf
    return tree.nodes + tree.leaves[position // MIN_LEAF + 1]


cdef inline void load_rows(void* job, size_t task, size_t worker) noexcept nogil:
    cdef const Loading* loading = <Loading*>job
    cdef Points points = loading.points
    cdef size_t end = min(points.n, (task + 1) * loading.task_rows), strip, column, i
    cdef const double* source
    cdef double* target
    for strip in range(task * loading.task_rows, end, 256):  # a strip's rows stay in the cache
        for column in range(points.d):
            source = points.values + <ptrdiff_t>column * points.column_stride
            target = column_of(loading.tree, column)
            for i in range(strip, min(strip + 256, end)):
                target[i] = source[<ptrdiff_t>i * points.row_stride]
    target = column_of(loading.tree, points.d)
    for i in range(task * loading.task_rows, end):
        target[i] = loading.carried[i] if loading.carried != NULL else <int32_t>i


cdef inline void load_points(
    Host* host, Tree* tree, Points points, const double* carried, size_t leaf_size
) noexcept nogil:
    """Copies the points in, unordered. With NULL `carried`, the tree carries row numbers."""
    cdef size_t most_leaves = points.n // MIN_LEAF + 1, column
    # An odd number of leaves, so that the columns use different cache sets.
    cdef size_t stride = (ceil_div(points.n, leaf_size) + 1 | 1) * leaf_size
    tree[0] = Tree(
        points.n, points.d, leaf_size, stride,
        take_doubles(host, (points.d + 1) * stride),
        <Node*>take(host, 2 * most_leaves, sizeof(Node)),
        <Interval*>take(host, 2 * most_leaves * points.d, sizeof(Interval)),
        <uint32_t*>take(host, most_leaves, sizeof(uint32_t)),
    )
    cdef Loading loading = Loading(tree, points, carried, 8 * POLL_SIZE // points.d)
    run(
        host, load_rows, &loading, ceil_div(points.n, loading.task_rows),
        workers_for(host, 1.0 * points.n * points.d),
    )
    for column in range(points.d + 1 if host.status == OK else 0):
        fill(column_of(tree, column) + points.n, stride - points.n, INFINITY)


cdef inline void drop_constant_columns(Tree* tree) noexcept nogil:
    """They add nothing to the distances between the tree's own points. One column always stays."""
    cdef size_t kept = 0, column
    cdef const double* values
    cdef Interval side
    for column in range(tree.d + 1):
        values = column_of(tree, column)
        if column + (kept == 0) < tree.d and values[0] == values[tree.n - 1]:
            side = extent(values, tree.n)
            if side.low == side.high and all_finite(values, tree.n):
                continue
        if kept < column:
            memcpy(column_of(tree, kept), values, tree.stride * sizeof(double))
        kept += 1
    tree.d = kept - 1
