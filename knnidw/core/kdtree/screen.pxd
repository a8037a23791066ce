# cython: cdivision=True
#
# In many dimensions, estimates squared distances in float32 and measures only the close calls.
#
# With a query q and a point p taken from the middle of the group, the estimate is
# |q|^2 + |p|^2 - 2 q.p: one fused multiply-add a column, on twice as many lanes as doubles.
#
# Its error. Let u = 2^-24, and let s be the true squared distance. Rounding q and p to float32
# changes s by at most about 2 u (|q| + |p|)^2. The sums take 2 d roundings in a row, of terms whose
# magnitudes add up to at most (|q| + |p|)^2. The threshold and the tag cost under 10 u of the same.
# As |p| <= |q| + sqrt(s), that square is at most 8 |q|^2 + 2 s, and so
#
#     |estimate - s| <= (2 d + 12) u (8 |q|^2 + 2 s) + TINY = e(s),
#
# where TINY covers underflow. If t is the estimate of some rank, the squared distance of that rank
# is within e of t. So a point whose estimate is over 2 e from t is surely on that side, and the
# others are measured as metric.pxd would. `error_margin` exceeds 2 e. The result is thus exact to
# the last bit, although the estimates differ between instruction sets.

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from .. cimport simd
from ..host cimport Host, take, take_doubles
from ..runtime.arrays cimport extent, median_of_three
from ..runtime.select cimport select
from ..simd cimport Floats, Vec
from .result_sets cimport ResultSets
from .tree cimport Tree
from .walk cimport MAX_GROUP, Group, Walk


cdef enum:
    LEAF = 64  # the only leaf size that is screened
    MAX_SCREENED_COLUMNS = 8192  # keeps the terms in u^2 negligible

cdef struct Screen:
    double* centre
    float* queries  # times -2; LEAF for each column
    float* points  # of the current leaf; LEAF for each column, then their squared norms
    double query_norms[MAX_GROUP]  # squared


cdef inline double tiny() noexcept nogil:
    return 1e-30


cdef inline double huge() noexcept nogil:
    """No estimate of a smaller squared distance overflows."""
    return 1e30


cdef inline double error_margin(
    const Screen* screen, size_t d, size_t query, double squared
) noexcept nogil:
    return (5.0 * d + 32) / 16777216 * (8 * screen.query_norms[query] + 2 * squared) + 4 * tiny()


cdef inline double tagged(double estimate, size_t position) noexcept nogil:
    """The estimate, with the point's position in its lowest 31 bits."""
    cdef uint64_t bits
    memcpy(&bits, &estimate, sizeof(bits))
    bits = bits >> 31 << 31 | position
    memcpy(&estimate, &bits, sizeof(bits))
    return estimate


cdef inline size_t position_of(double estimate) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &estimate, sizeof(bits))
    return <size_t>(bits & 0x7FFFFFFF)


cdef inline void take_screen(Host* host, Screen* screen, size_t d) noexcept nogil:
    screen.centre = take_doubles(host, d)
    screen.queries = <float*>take(host, LEAF * d, sizeof(float))
    screen.points = <float*>take(host, LEAF * (d + 1), sizeof(float))


cdef inline bint aim_screen(Screen* screen, const Group* group) noexcept nogil:
    """Centres the screen on a group, and tells whether float32 can hold its queries."""
    cdef const double* values
    cdef double centre, offset
    cdef size_t column, query
    for query in range(group.count):
        screen.query_norms[query] = 0
    for column in range(group.tree.d):
        values = group.queries + column * group.stride
        centre = median_of_three(values[0], values[group.count // 2], values[group.count - 1])
        screen.centre[column] = centre
        for query in range(group.count):
            offset = values[query] - centre
            screen.queries[column * LEAF + query] = <float>(-2 * offset)
            screen.query_norms[query] += offset * offset
    return tiny() < extent(screen.query_norms, group.count).high < huge()


cdef inline void convert_leaf(const Screen* screen, const Walk* walk) noexcept nogil:
    cdef const Tree* tree = walk.group.tree
    cdef float[LEAF] norms
    cdef float* points = screen.points
    cdef const double* values
    cdef double centre
    cdef size_t column, i
    for i in range(<size_t>LEAF):
        norms[i] = 0
    for i in range(walk.leaf_count, <size_t>LEAF):
        norms[i] = <float>INFINITY
    for column in range(tree.d):
        values = tree.columns + column * tree.stride + walk.leaf_start
        centre = screen.centre[column]
        for i in range(<size_t>LEAF):
            points[i] = <float>(values[i] - centre)
            norms[i] += points[i] * points[i]
        points += LEAF
    memcpy(points, norms, sizeof(norms))


cdef inline void estimate_four(
    const Screen* screen, size_t d, const size_t* queries, float* estimates
) noexcept nogil:
    """|p|^2 - 2 q.p, for four queries and each point of the leaf, in eight registers at a time."""
    cdef Floats[8] sums
    cdef Floats lower, upper, coordinate
    cdef size_t width = simd.FLOAT_LANES, first = 0, column, i
    while first < LEAF:
        for i in range(8):
            sums[i] = simd.load_floats(screen.points + d * LEAF + first + i % 2 * width)
        for column in range(d):
            lower = simd.load_floats(screen.points + column * LEAF + first)
            upper = simd.load_floats(screen.points + column * LEAF + first + width)
            for i in range(4):
                coordinate = simd.splat_floats(screen.queries[column * LEAF + queries[i]])
                sums[2 * i] = simd.multiply_add(coordinate, lower, sums[2 * i])
                sums[2 * i + 1] = simd.multiply_add(coordinate, upper, sums[2 * i + 1])
        for i in range(8):
            simd.store_floats(estimates + i // 2 * LEAF + first + i % 2 * width, sums[i])
        first += 2 * width


cdef inline bint any_below(const float* estimates, double limit) noexcept nogil:
    cdef Floats limits = simd.splat_floats(<float>min(limit, 4 * huge()))
    cdef unsigned mask = 0
    cdef size_t first = 0
    while first < LEAF:
        mask |= simd.floats_less(simd.load_floats(estimates + first), limits)
        first += simd.FLOAT_LANES
    return mask != 0


cdef inline size_t append_estimates(
    const float* estimates, double norm, size_t start, double bound, double* results
) noexcept nogil:
    cdef double[LEAF] squared
    cdef size_t count = 0, i
    cdef Vec some
    for i in range(<size_t>LEAF):
        squared[i] = tagged(abs(estimates[i] + norm) + tiny(), start + i)
    for i in range(0, <size_t>LEAF, 8):
        some = simd.load(&squared[i])
        count += simd.compress(results + count, some, simd.less(some, simd.splat(bound)))
    return count


cdef inline void screen_leaf(
    const Screen* screen, const Walk* walk, uint64_t mask, ResultSets sets
) noexcept nogil:
    """Adds the tagged estimates below its bound to the result set of each query in `mask`."""
    cdef float[LEAF * LEAF] estimates
    cdef size_t[LEAF + 4] queries
    cdef size_t count = 0, query, i
    cdef uint64_t promising = 0
    convert_leaf(screen, walk)
    while mask != 0:
        queries[count] = simd.lowest_bit(mask)
        mask &= mask - 1
        count += 1
    for i in range(3):
        queries[count + i] = queries[0]
    for i in range(0, count, 4):
        estimate_four(screen, walk.group.tree.d, &queries[i], &estimates[i * LEAF])
    for i in range(count):
        query = queries[i]
        promising |= <uint64_t>any_below(
            &estimates[i * LEAF], sets.bounds[query] - screen.query_norms[query]
        ) << i
    while promising != 0:
        i = simd.lowest_bit(promising)
        promising &= promising - 1
        query = queries[i]
        sets.sizes[query] += append_estimates(
            &estimates[i * LEAF], screen.query_norms[query], walk.leaf_start, sets.bounds[query],
            sets.squared + query * sets.room + sets.sizes[query],
        )


cdef inline double measure(const Group* group, size_t query, size_t position) noexcept nogil:
    cdef const Tree* tree = group.tree
    cdef double squared = 0, gap
    cdef size_t column
    for column in range(tree.d):
        gap = (
            group.queries[column * group.stride + query]
            - tree.columns[column * tree.stride + position]
        )
        squared += gap * gap
    return squared


cdef inline void measure_close_calls(
    const Group* group, ResultSets sets, size_t query, double surely_below, size_t wanted,
    double* spare,
) noexcept nogil:
    """Sets the bound to the true value of the wanted rank, and leaves measured ones in the set."""
    cdef double* results = sets.squared + query * sets.room
    cdef size_t size = sets.sizes[query], close = 0, i
    cdef Vec some
    for i in range(0, size, 8):
        some = simd.load_first(results + i, size - i, -1)
        close += simd.compress(results + close, some, simd.at_most(simd.splat(surely_below), some))
    for i in range(close):
        results[i] = measure(group, query, position_of(results[i]))
    sets.bounds[query] = select(results, close, wanted - 1 - (size - close), spare)
    sets.sizes[query] = close
