# cython: cdivision=True
#
# The kd-tree: its layout and its build.
#
# The points are copied into one array for each column, followed by a column that is carried
# along (y, or the row numbers). A node is a range of positions in all of them, with the tight box
# of its points. It splits its widest column at a whole number of leaves, so every leaf but the
# last is full, and that one is padded with points at infinity.
#
# Nodes are stored depth first: the left child follows its parent. The splits are stable, so the
# tree is the same for every instruction set and number of workers.

from libc.math cimport INFINITY
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from . cimport simd
from .arrays cimport Interval, ceil_div, extent, fill
from .host cimport OK, Host, run, stopped, take, take_doubles, workers_for
from .request cimport Points
from .select cimport select
from .simd cimport Vec


cdef enum:
    POLL_SIZE = 65536  # nodes of this size are worth a look for Ctrl-C

cdef struct Node:
    uint32_t start
    uint32_t count
    uint32_t right  # 0 in a leaf
    uint32_t split_column

cdef struct Tree:
    size_t n
    size_t d
    size_t leaf_size  # 16, 32 or 64
    size_t stride  # from one column to the next
    double* columns
    Node* nodes
    Interval* boxes  # d for each node

# Working memory, in which each node may use the part under its own positions.
cdef struct Build:
    Host* host
    Tree* tree
    double* spare
    uint8_t* goes_left  # a bit for each point
    size_t depth  # of the nodes that the current tasks start from
    bint to_the_leaves


cdef inline double* column_of(const Tree* tree, size_t column) noexcept nogil:
    """Column d is the carried one."""
    return tree.columns + column * tree.stride


cdef inline void load_points(
    Host* host, Tree* tree, Points points, const double* carried, size_t leaf_size
) noexcept nogil:
    """Copies the points in, unordered. With NULL `carried`, the tree carries row numbers."""
    cdef size_t leaves = ceil_div(points.n, leaf_size), start, count, column, i
    cdef size_t stride = (leaves | 1) * leaf_size  # odd, so that columns use different cache sets
    tree[0] = Tree(
        points.n, points.d, leaf_size, stride,
        take_doubles(host, (points.d + 1) * stride),
        <Node*>take(host, 2 * leaves, sizeof(Node)),
        <Interval*>take(host, 2 * leaves * points.d, sizeof(Interval)),
    )
    cdef const double* source
    cdef double* target
    for start in range(0, points.n, 512):
        if host.status != OK or (start % POLL_SIZE == 512 and stopped(host, 0)):
            return
        count = min(points.n - start, <size_t>512)
        for column in range(points.d):
            source = points.values + <ptrdiff_t>column * points.column_stride
            target = column_of(tree, column)
            for i in range(start, start + count):
                target[i] = source[<ptrdiff_t>i * points.row_stride]
        target = column_of(tree, points.d)
        for i in range(start, start + count):
            target[i] = carried[i] if carried != NULL else <int32_t>i
    for column in range(points.d + 1):
        fill(column_of(tree, column) + points.n, stride - points.n, INFINITY)


cdef inline void mark_smallest(
    const double* keys, size_t count, size_t wanted, double* spare, uint8_t* marks
) noexcept nogil:
    """Sets the bits of the `wanted` smallest keys. Of equal keys, the first ones count."""
    cdef Vec largest = simd.splat(select(keys, count, wanted - 1, spare))
    cdef size_t groups = ceil_div(count, 8), marked = 0, group
    cdef unsigned mask, tied
    for group in range(groups):
        mask = simd.at_most(simd.load(keys + 8 * group), largest)
        marks[group] = <uint8_t>mask
        marked += simd.count(mask)
    while marked > wanted:
        groups -= 1
        tied = marks[groups] & simd.at_most(largest, simd.load(keys + 8 * groups))
        marks[groups] ^= tied
        marked -= simd.count(tied)
        while marked < wanted:
            marks[groups] |= 1 << simd.lowest_bit(tied)
            tied &= tied - 1
            marked += 1


cdef inline void partition(
    double* values, size_t count, const uint8_t* goes_left, double* spare
) noexcept nogil:
    cdef size_t left = 0, right = 0, moved, i
    cdef unsigned mask
    cdef Vec some
    for i in range(0, count, 8):
        some = simd.load(values + i)
        mask = goes_left[i // 8]
        moved = simd.compress(values + left, some, mask)
        simd.compress(spare + right, some, mask ^ 0xFF)
        left += moved
        right += 8 - moved
    for i in range(0, right, 8):
        simd.store(values + left + i, simd.load(spare + i))


cdef inline void split(
    const Build* build, size_t index, size_t room, size_t worker
) noexcept nogil:
    """Makes the two children of a node, using the working memory from position `room` on."""
    cdef const Tree* tree = build.tree
    cdef Node* node = tree.nodes + index
    cdef size_t d = tree.d, widest = 0, column
    cdef size_t left_leaves = ceil_div(node.count, 2 * tree.leaf_size)
    cdef uint32_t left_count = <uint32_t>(left_leaves * tree.leaf_size)
    cdef const Interval* box = tree.boxes + index * d
    for column in range(1, d):
        if box[column].high - box[column].low > box[widest].high - box[widest].low:
            widest = column
    node.split_column = <uint32_t>widest
    node.right = <uint32_t>(index + 2 * left_leaves)
    tree.nodes[index + 1] = Node(node.start, left_count, 0, 0)
    tree.nodes[node.right] = Node(node.start + left_count, node.count - left_count, 0, 0)

    cdef Interval* left_box = tree.boxes + (index + 1) * d
    cdef Interval* right_box = tree.boxes + node.right * d
    if box[widest].low == box[widest].high:  # all its points are equal
        memcpy(left_box, box, d * sizeof(Interval))
        memcpy(right_box, box, d * sizeof(Interval))
        return
    cdef double* spare = build.spare + room
    cdef uint8_t* goes_left = build.goes_left + room // 8
    cdef double* values = column_of(tree, widest) + node.start
    mark_smallest(values, node.count, left_count, spare, goes_left)
    for column in range(d + 1):
        if node.count >= POLL_SIZE and stopped(build.host, worker):
            return
        values = column_of(tree, column) + node.start
        partition(values, node.count, goes_left, spare)
        if column < d:
            left_box[column] = extent(values, left_count)
            right_box[column] = extent(values + left_count, node.count - left_count)


cdef inline void grow(const Build* build, size_t index, size_t room, size_t worker) noexcept nogil:
    while build.tree.nodes[index].count > build.tree.leaf_size and build.host.status == OK:
        split(build, index, room, worker)
        if not build.to_the_leaves:
            return
        grow(build, index + 1, room, worker)
        index = build.tree.nodes[index].right


cdef inline void grow_task(void* job, size_t path, size_t worker) noexcept nogil:
    """The bits of `path` lead from the root to this task's node."""
    cdef const Build* build = <Build*>job
    cdef size_t index = 0, level
    for level in range(build.depth):
        index = build.tree.nodes[index].right if path >> level & 1 else index + 1
    grow(build, index, build.tree.nodes[index].start, worker)


cdef inline void build_tree(Host* host, Tree* tree) noexcept nogil:
    """Orders loaded points: level by level until each worker has a subtree, then by subtrees."""
    cdef size_t workers = workers_for(host, 4.0 * tree.n * tree.d), column
    cdef Build build = Build(
        host, tree, take_doubles(host, tree.stride), <uint8_t*>take(host, tree.stride // 8, 1),
        0, False,
    )
    if host.status != OK:
        return
    tree.nodes[0] = Node(0, <uint32_t>tree.n, 0, 0)
    for column in range(tree.d):
        tree.boxes[column] = extent(column_of(tree, column), tree.n)
    while not build.to_the_leaves:
        build.to_the_leaves = (
            <size_t>1 << build.depth >= workers or tree.n >> build.depth < 4 * tree.leaf_size
        )
        run(host, grow_task, &build, <size_t>1 << build.depth, workers)
        build.depth += 1
