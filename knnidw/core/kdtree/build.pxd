# cython: cdivision=True
#
# Orders loaded points into a kd-tree (tree.pxd).
#
# A node splits its widest column near the median, at a whole number of leaves so that those are
# full. Where that would cut through many equal values, it splits beside them, which keeps the
# boxes of grids, dummies and duplicates apart. The splits are stable, so the tree is the same for
# every instruction set and number of workers.

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint32_t

from .. cimport simd
from ..host cimport OK, Host, give_back, run, stopped, take, take_doubles, workers_for
from ..runtime.arrays cimport Interval, ceil_div, extent, round_up
from ..runtime.select cimport select
from ..simd cimport Vec
from .tree cimport MAX_LOPSIDED, MIN_LEAF, POLL_SIZE, Node, Tree, column_of


cdef enum:
    OVERRUN = 16  # more than a task writes past its own part of the working memory

# Each task has a copy, whose working memory is the part under its own positions.
cdef struct Build:
    Host* host
    Tree* tree
    double* spare
    uint8_t* goes_left  # a bit for each point
    size_t depth  # of the nodes that the current tasks start from
    bint to_the_leaves
    size_t worker
    size_t last_pair  # of nodes that was used


cdef inline size_t widest_column(const Tree* tree, size_t index) noexcept nogil:
    """Or d, if all points are equal."""
    cdef const Interval* box = tree.boxes + index * tree.d
    cdef size_t widest = tree.d, column
    cdef double greatest = 0
    for column in range(tree.d):
        widest = column if box[column].high - box[column].low > greatest else widest
        greatest = max(greatest, box[column].high - box[column].low)
    return widest


cdef inline size_t mark_up_to(
    const double* keys, size_t count, double limit, bint inclusive, uint8_t* marks
) noexcept nogil:
    cdef size_t marked = 0, i
    cdef unsigned mask
    cdef Vec some, limits = simd.splat(limit)
    for i in range(0, count, 8):
        some = simd.load_first(keys + i, count - i, INFINITY)
        mask = simd.at_most(some, limits) if inclusive else simd.less(some, limits)
        marks[i // 8] = <uint8_t>mask
        marked += simd.count(mask)
    return marked


cdef inline bint is_lopsided(size_t count, size_t left) noexcept nogil:
    return min(left, count - left) < count // 8


cdef inline size_t mark_left(
    const Build* build, const Node* node, const double* keys, size_t wanted
) noexcept nogil:
    """Marks the `wanted` smallest keys, or up to the nearer end of a large tie. Counts them."""
    cdef size_t count = node.count, i = 0, beside
    cdef double last = select(keys, count, wanted - 1, build.spare)
    cdef size_t up_to = mark_up_to(keys, count, last, True, build.goes_left)
    if up_to == wanted:
        return wanted
    cdef size_t below = mark_up_to(keys, count, last, False, build.goes_left)
    # In many dimensions few boxes are skipped, so full leaves count for more.
    if up_to - below >= count // (10 if build.tree.d < 10 else 4):
        beside = below if below + up_to > count else up_to
        beside = min(max(beside, <size_t>MIN_LEAF), count - MIN_LEAF)
        if not is_lopsided(count, beside) or node.lopsided < MAX_LOPSIDED:
            wanted = beside
    if wanted == up_to:
        return mark_up_to(keys, count, last, True, build.goes_left)
    cdef unsigned tied
    while below < wanted:
        tied = build.goes_left[i // 8] ^ simd.at_most(
            simd.load_first(keys + i, count - i, INFINITY), simd.splat(last)
        )
        while tied != 0 and below < wanted:
            build.goes_left[i // 8] |= 1 << simd.lowest_bit(tied)
            tied &= tied - 1
            below += 1
        i += 8
    return wanted


cdef inline void partition(const Build* build, double* values, size_t count) noexcept nogil:
    cdef const uint8_t* goes_left = build.goes_left
    cdef double* spare = build.spare
    cdef size_t left = 0, right, moved, i
    cdef unsigned mask
    cdef Vec some
    for i in range(0, count, 8):
        some = simd.load_first(values + i, count - i, 0)
        mask = goes_left[i // 8]
        moved = simd.compress(values + left, some, mask)
        simd.compress(spare + i - left, some, mask ^ 0xFF)
        left += moved
    right = count - left
    for i in range(0, right - 8, 8):
        simd.store(values + left + i, simd.load(spare + i))
    simd.store(values + count - 8, simd.load(spare + right - 8))


cdef inline void split(Build* build, size_t index, size_t widest) noexcept nogil:
    cdef const Tree* tree = build.tree
    cdef Node* node = tree.nodes + index
    cdef size_t d = tree.d, count = node.count, column
    cdef size_t left = ceil_div(count, 2 * tree.leaf_size) * tree.leaf_size
    if count - left < MIN_LEAF:
        left -= MIN_LEAF
    if widest < d:
        left = mark_left(build, node, column_of(tree, widest) + node.start, left)

    # Pair i of the nodes belongs to position i * MIN_LEAF, so that tasks need not agree on any.
    # A task that has a subtree to itself uses that subtree's pairs from the first on.
    if build.to_the_leaves:
        build.last_pair += 1
    else:
        build.last_pair = (node.start + left) // MIN_LEAF
    node.left = <uint32_t>(2 * build.last_pair)
    node.split_column = <uint32_t>(widest if widest < d else 0)
    cdef uint32_t lopsided = node.lopsided + is_lopsided(count, left)
    tree.nodes[node.left] = Node(node.start, <uint32_t>left, 0, 0, node.copies, lopsided)
    tree.nodes[node.left + 1] = Node(
        <uint32_t>(node.start + left), <uint32_t>(count - left), 0, 0, node.copies, lopsided
    )

    cdef const Interval* box = tree.boxes + index * d
    cdef Interval* child_boxes = tree.boxes + node.left * d
    cdef double* values
    for column in range(d):
        if count * d >= POLL_SIZE and stopped(build.host, build.worker):
            return
        if box[column].low == box[column].high:
            child_boxes[column] = child_boxes[d + column] = box[column]
            continue
        values = column_of(tree, column) + node.start
        partition(build, values, count)
        child_boxes[column] = extent(values, left)
        child_boxes[d + column] = extent(values + left, count - left)
    if widest < d:
        partition(build, column_of(tree, d) + node.start, count)


cdef inline void grow(Build* build, size_t index) noexcept nogil:
    cdef Tree* tree = build.tree
    cdef Node* node
    cdef size_t widest, smaller, end, i
    while build.host.status == OK:
        node = tree.nodes + index
        widest = widest_column(tree, index)
        if widest == tree.d:
            node.copies = max(node.copies, node.count)
        if node.count <= tree.leaf_size:
            end = node.start + node.count
            for i in range(ceil_div(node.start, MIN_LEAF), ceil_div(end, MIN_LEAF)):
                tree.leaves[i] = <uint32_t>index
            return
        split(build, index, widest)
        if not build.to_the_leaves:
            return
        smaller = node.left + (2 * tree.nodes[node.left].count > node.count)
        grow(build, smaller)  # so the recursion is shallow
        index = smaller ^ 1


cdef inline void grow_task(void* job, size_t path, size_t worker) noexcept nogil:
    """The bits of `path`, from the highest, lead from the root to this task's node."""
    cdef Build build = (<Build*>job)[0]
    cdef const Node* nodes = build.tree.nodes
    cdef size_t index = 0, level
    for level in range(build.depth):
        if nodes[index].left == 0:
            return
        index = nodes[index].left + (path >> build.depth - 1 - level & 1)
    cdef size_t room = round_up(nodes[index].start, 8) + OVERRUN * path
    build.spare += room
    build.goes_left += room // 8
    build.worker = worker
    build.last_pair = nodes[index].start // MIN_LEAF
    grow(&build, index)


cdef inline void build_tree(Host* host, Tree* tree) noexcept nogil:
    """Level by level until each worker has a subtree, and then by subtrees."""
    cdef size_t workers = workers_for(host, 4.0 * tree.n * tree.d), column
    cdef size_t room = tree.n + 2 * workers * OVERRUN
    cdef Build build = Build(
        host, tree, take_doubles(host, room), <uint8_t*>take(host, room // 8, 1), 0, False, 0, 0
    )
    if host.status != OK:
        return
    tree.nodes[0] = Node(0, <uint32_t>tree.n, 0, 0, 0, 0)
    for column in range(tree.d):
        tree.boxes[column] = extent(column_of(tree, column), tree.n)
    while not build.to_the_leaves:
        build.to_the_leaves = <size_t>1 << build.depth >= workers
        run(host, grow_task, &build, <size_t>1 << build.depth, workers)
        build.depth += 1
    give_back(host, build.spare, room, sizeof(double))
