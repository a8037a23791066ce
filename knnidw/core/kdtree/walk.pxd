# cython: cdivision=True
#
# The search: which leaves a group of nearby queries has to look at, nearest first.
#
# Up to 64 queries go through the tree together, from their own leaf up to the root. A bit mask
# holds those to which a node's box is still nearer than their bound. What is done with a leaf is up
# to the caller (sorted_sets.pxd, filter.pxd, neighbours.pxd), which lowers the bounds as it goes.

from libc.stdint cimport uint32_t, uint64_t

from .. cimport simd
from ..host cimport Host, stopped
from ..runtime.arrays cimport Interval
from ..simd cimport Vec
from .metric cimport (
    Metric,
    SquaredDistances,
    add_square,
    measure_4_points,
    measure_32_points,
    square,
)
from .result_sets cimport ResultSets, add_results
from .tree cimport MAX_DEPTH, Node, Tree


cdef enum:
    MAX_GROUP = 64  # the bits of a mask
    COLUMNS_PER_POLL = 4096  # of leaves, which take about a millisecond

# Consecutive points of a tree: the one that is searched, or one built on outside queries.
cdef struct Group:
    const Tree* tree  # the one that is searched
    Metric metric
    const double* queries  # the first query's first column
    size_t stride
    size_t start
    size_t count
    size_t copies  # so many points are known to equal every query

cdef struct Walk:
    double bounds[MAX_GROUP]  # only squared distances below its bound matter to a query
    Group group
    size_t pending
    uint32_t pending_nodes[MAX_DEPTH]
    uint64_t pending_masks[MAX_DEPTH]
    size_t leaf_start  # of the leaf that was found last
    size_t leaf_count
    Host* host
    size_t worker
    size_t unpolled_columns


cdef inline void open_walk(Walk* walk, Host* host, size_t worker) noexcept nogil:
    walk.host, walk.worker, walk.unpolled_columns = host, worker, 0


cdef inline bint is_own_tree(const Group* group) noexcept nogil:
    return group.queries == group.tree.columns + group.start


cdef inline uint64_t whole_group(const Group* group) noexcept nogil:
    return <uint64_t>-1 >> (64 - group.count)


cdef inline uint64_t whole_leaf(const Walk* walk) noexcept nogil:
    return <uint64_t>-1 >> (64 - walk.leaf_count)


cdef inline bint left_is_nearer(const Group* group, size_t index) noexcept nogil:
    cdef const Tree* tree = group.tree
    cdef size_t column = tree.nodes[index].split_column
    return (
        group.queries[column * group.stride + group.count // 2]
        <= tree.boxes[tree.nodes[index].left * tree.d + column].high
    )


cdef inline size_t step_down(Walk* walk, size_t index, bint left, uint64_t mask) noexcept nogil:
    """Returns one child, and leaves the other for later."""
    cdef size_t near = walk.group.tree.nodes[index].left + (not left)
    walk.pending_nodes[walk.pending] = <uint32_t>(near ^ 1)
    walk.pending_masks[walk.pending] = mask
    walk.pending += 1
    return near


cdef inline uint64_t first_leaf(Walk* walk, uint64_t mask) noexcept nogil:
    """Starts a walk for the queries in `mask`, at the leaf that holds or is near the group."""
    cdef const Node* nodes = walk.group.tree.nodes
    cdef size_t index = 0
    cdef bint left
    walk.pending = 0
    while nodes[index].left != 0:
        if is_own_tree(&walk.group):
            left = walk.group.start < nodes[nodes[index].left + 1].start
        else:
            left = left_is_nearer(&walk.group, index)
        index = step_down(walk, index, left, mask)
    walk.leaf_start, walk.leaf_count = nodes[index].start, nodes[index].count
    return mask


cdef inline uint64_t scan_leaf(
    const Walk* walk, uint64_t mask, const ResultSets* sets
) noexcept nogil:
    """The points of the leaf that are nearer than its bound to any query in `mask`.

    Unless `sets` is NULL, each query's result set gains their squared distances.
    """
    cdef const Tree* tree = walk.group.tree
    cdef uint64_t in_leaf = whole_leaf(walk), reached = 0
    cdef size_t query, point
    cdef SquaredDistances squared
    cdef Vec bound
    while mask != 0:
        query = simd.lowest_bit(mask)
        mask &= mask - 1
        bound = simd.splat(walk.bounds[query])
        for point in range(0, walk.leaf_count, 32):
            squared = measure_32_points(
                walk.group.metric, tree.d, walk.group.queries + query, walk.group.stride,
                tree.columns + walk.leaf_start + point, tree.stride,
            )
            reached |= <uint64_t>(
                simd.less(squared.a, bound) | simd.less(squared.b, bound) << 8
                | simd.less(squared.c, bound) << 16 | simd.less(squared.d, bound) << 24
            ) << point
            if sets != NULL:
                add_results(sets, query, squared, bound, <uint32_t>(in_leaf >> point))
    return reached & in_leaf


cdef inline uint64_t points_in_reach(const Walk* walk, uint64_t mask) noexcept nogil:
    return scan_leaf(walk, mask, NULL)


cdef inline SquaredDistances measure_in_lanes(
    const Walk* walk, size_t first, uint64_t* points, size_t* positions
) noexcept nogil:
    """From the eight queries from `first` on to four of the leaf's `points`, which it takes out.

    If they run out, the infinite point after the tree's last stands in.
    """
    cdef const Tree* tree = walk.group.tree
    cdef size_t i, next
    for i in range(4):
        next = walk.leaf_start + simd.lowest_bit(points[0] | <uint64_t>1 << 63)
        positions[i] = next if points[0] else tree.n
        points[0] &= points[0] - 1
    return measure_4_points(
        walk.group.metric, tree.d, walk.group.queries + first, walk.group.stride,
        tree.columns, tree.stride, positions,
    )


cdef inline Vec gap_to(Interval side, const double* queries) noexcept nogil:
    cdef Vec query = simd.load(queries)
    return simd.sub(query, simd.min(simd.max(query, simd.splat(side.low)), simd.splat(side.high)))


cdef inline uint64_t within_reach(const Walk* walk, size_t index, uint64_t mask) noexcept nogil:
    """The queries in `mask` to which the node's box is nearer than their bound."""
    cdef size_t d = walk.group.tree.d, stride = walk.group.stride, first, column
    cdef Metric metric = walk.group.metric
    cdef const Interval* box = walk.group.tree.boxes + index * d
    cdef const double* queries
    cdef uint64_t reached = 0
    cdef Vec lower, upper
    for first in range(0, walk.group.count, 16):
        if mask >> first & 0xFFFF == 0:
            continue
        queries = walk.group.queries + first
        lower = square(metric, gap_to(box[0], queries))
        upper = square(metric, gap_to(box[0], queries + 8))
        for column in range(1, d):
            queries += stride
            lower = add_square(metric, lower, gap_to(box[column], queries))
            upper = add_square(metric, upper, gap_to(box[column], queries + 8))
        reached |= <uint64_t>(
            simd.less(lower, simd.load(walk.bounds + first))
            | simd.less(upper, simd.load(walk.bounds + first + 8)) << 8
        ) << first
    return mask & reached


cdef inline uint64_t next_leaf(Walk* walk) noexcept nogil:
    """Moves on to a leaf and returns the queries that it can improve; 0 at the end or a stop."""
    cdef const Node* nodes = walk.group.tree.nodes
    cdef size_t index
    cdef uint64_t mask
    walk.unpolled_columns += walk.group.tree.d
    if walk.unpolled_columns >= COLUMNS_PER_POLL:
        walk.unpolled_columns = 0
        if stopped(walk.host, walk.worker):
            return 0
    while walk.pending > 0:
        walk.pending -= 1
        index = walk.pending_nodes[walk.pending]
        mask = within_reach(walk, index, walk.pending_masks[walk.pending])
        while mask != 0:
            if nodes[index].left == 0:
                walk.leaf_start, walk.leaf_count = nodes[index].start, nodes[index].count
                return mask
            index = step_down(walk, index, left_is_nearer(&walk.group, index), mask)
            mask = within_reach(walk, index, mask)
    return 0
