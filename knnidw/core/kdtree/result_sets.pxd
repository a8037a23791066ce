# cython: cdivision=True
#
# Unsorted result sets: for each query, the squared distances that were found below its bound.
#
# The value of a given rank is selected in eight sets at once, as a single selection mostly waits
# for its own last step. Each round interpolates a pivot for each set in the lanes of a Vec, and
# counts what lies below. That brackets each answer with few values, among which select.pxd picks.

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t

from .. cimport simd
from ..runtime.arrays cimport extent, round_up
from ..runtime.select cimport select
from ..simd cimport Vec
from .metric cimport SquaredDistances


cdef enum:
    PIVOT_ROUNDS = 8
    NARROW = 16  # a bracket with so few squared distances needs no more pivots

cdef struct ResultSets:
    double* squared
    size_t room  # from one result set to the next; at least 8 more than any size
    size_t* sizes
    double* bounds  # above every squared distance of the result set

# Each answer lies in [low, high), and so many squared distances lie below each end.
cdef struct Brackets:
    double low[8]
    double high[8]
    double below_low[8]
    double below_high[8]


cdef inline void add_results(
    const ResultSets* sets, size_t query, SquaredDistances squared, Vec bound, uint32_t mask
) noexcept nogil:
    """Appends those of the 32 squared distances that are in `mask` and below the bound."""
    cdef double* results = sets.squared + query * sets.room
    cdef size_t size = sets.sizes[query]
    size += simd.compress(results + size, squared.a, simd.less(squared.a, bound) & mask)
    size += simd.compress(results + size, squared.b, simd.less(squared.b, bound) & mask >> 8)
    size += simd.compress(results + size, squared.c, simd.less(squared.c, bound) & mask >> 16)
    size += simd.compress(results + size, squared.d, simd.less(squared.d, bound) & mask >> 24)
    sets.sizes[query] = size


cdef inline size_t pad_to_one_size(ResultSets sets) noexcept nogil:
    """Pads the result sets with infinities to one size, so that loops over them are predictable."""
    cdef size_t largest = 0, smallest = sets.room, which, i
    for which in range(8):
        largest = max(largest, sets.sizes[which])
        smallest = min(smallest, sets.sizes[which])
    for i in range(0, largest - smallest + 8, 8):
        for which in range(8):
            simd.store(
                sets.squared + which * sets.room + min(sets.sizes[which] + i, largest),
                simd.splat(INFINITY),
            )
    return largest


cdef inline Vec count_below(ResultSets sets, size_t size, Vec limits) noexcept nogil:
    cdef double[8] lanes
    cdef size_t[8] counts
    cdef size_t which, i
    simd.store(lanes, limits)
    for which in range(8):
        counts[which] = 0
    for i in range(0, size, 8):
        for which in range(8):
            counts[which] += simd.count(
                simd.less(simd.load(sets.squared + which * sets.room + i), simd.splat(lanes[which]))
            )
    for which in range(8):
        lanes[which] = <int>counts[which]
    return simd.load(lanes)


cdef inline void open_brackets(Brackets* brackets, ResultSets sets, size_t wanted) noexcept nogil:
    cdef size_t which, size
    cdef double high
    for which in range(8):
        size = sets.sizes[which] if sets.sizes[which] >= wanted else 0
        high = sets.bounds[which] if size > 0 else 0
        if high == INFINITY:
            high = extent(sets.squared + which * sets.room, size).high * 1.001 + DBL_MIN
        brackets.low[which] = brackets.below_low[which] = 0
        brackets.high[which] = high
        brackets.below_high[which] = <int>size


cdef inline bint narrow_brackets(
    Brackets* brackets, ResultSets sets, size_t size, size_t wanted, double enough
) noexcept nogil:
    """Tells whether each is left with at most `enough` squared distances."""
    cdef Vec low = simd.load(brackets.low), below_low = simd.load(brackets.below_low)
    cdef Vec high = simd.load(brackets.high), below_high = simd.load(brackets.below_high)
    cdef Vec target = simd.splat(wanted - 0.5), inside, aim, share, pivot, below
    cdef Vec least_share = simd.splat(0.1)
    for _ in range(<int>PIVOT_ROUNDS):
        inside = simd.sub(below_high, below_low)
        if not simd.less(simd.splat(enough), inside) & simd.less(simd.splat(DBL_MIN), high):
            break
        # Aim a little past the target, towards the farther end, so as to replace that end.
        aim = simd.if_less(
            simd.sub(target, below_low), simd.sub(below_high, target),
            simd.splat(wanted + 2.0), simd.splat(wanted - 3.0),
        )
        share = simd.div(simd.sub(aim, below_low), simd.max(inside, simd.splat(1)))
        share = simd.min(simd.max(share, least_share), simd.splat(0.95))
        pivot = simd.add(low, simd.mul(share, simd.sub(high, low)))
        below = count_below(sets, size, pivot)
        # In many dimensions only the query itself is near 0, so the pivots stride over that gap.
        least_share = simd.if_less(below, simd.splat(2), simd.splat(0.3), simd.splat(0.1))
        low = simd.if_less(below, target, pivot, low)
        below_low = simd.if_less(below, target, below, below_low)
        high = simd.if_less(below, target, high, pivot)
        below_high = simd.if_less(below, target, below_high, below)
    simd.store(brackets.low, low)
    simd.store(brackets.high, high)
    simd.store(brackets.below_low, below_low)
    return not simd.less(simd.splat(enough), simd.sub(below_high, below_low))


cdef inline void select_in_eight(
    ResultSets sets, size_t wanted, bint roughly, double* spare
) noexcept nogil:
    """Lowers the bound of each set that has `wanted` results to the largest of those.

    `roughly` allows a bound with a quarter more below it. `spare` needs room for eight more sets.
    """
    cdef size_t size = pad_to_one_size(sets), which, count, i
    cdef size_t[8] counts
    cdef Brackets brackets
    cdef Vec some, low, high
    cdef double* inside
    open_brackets(&brackets, sets, wanted)
    roughly &= wanted >= 2 * NARROW
    cdef double enough = wanted / 4.0 if roughly else NARROW
    if narrow_brackets(&brackets, sets, size, wanted, enough) and roughly:
        for which in range(8):
            sets.bounds[which] = brackets.high[which]
        return
    for which in range(8):
        inside = spare + which * sets.room
        low = simd.splat(brackets.low[which])
        high = simd.splat(brackets.high[which])
        count = 0
        for i in range(0, size, 8):
            some = simd.load(sets.squared + which * sets.room + i)
            count += simd.compress(
                inside + count, some, simd.at_most(low, some) & simd.less(some, high)
            )
        simd.store(inside + count, simd.splat(INFINITY))
        counts[which] = round_up(count, 8)
    for which in range(8):
        inside = spare + which * sets.room
        if sets.sizes[which] >= wanted:
            sets.bounds[which] = select(
                inside, counts[which], wanted - 1 - <int>brackets.below_low[which], inside
            )
