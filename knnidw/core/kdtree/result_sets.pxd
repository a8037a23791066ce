# cython: cdivision=True
#
# The span of one rank in each of eight unsorted piles.
#
# A single selection mostly waits for its own last step, so eight share that wait. Each round
# probes all piles at values interpolated in the lanes of a Vec, and counts what lies below.
# That brackets each answer with few spans, among which select.pxd then picks.

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY

from .. cimport simd
from ..runtime.arrays cimport extent, round_up
from ..runtime.select cimport select
from ..simd cimport Vec


cdef enum:
    PROBING_ROUNDS = 5
    NARROW = 16  # a bracket with so few spans needs no more probes

cdef struct Piles:
    double* spans
    size_t room  # from one pile to the next; at least 8 more than any height
    size_t* heights
    double* bounds  # above every span of the pile

# Each answer lies in [low, high), and so many spans lie below each end.
cdef struct Brackets:
    double low[8]
    double high[8]
    double below_low[8]
    double below_high[8]


cdef inline size_t level(Piles piles) noexcept nogil:
    """Pads the piles with infinities to one height, so that loops over them are predictable."""
    cdef size_t highest = 0, lowest = piles.room, pile, i
    for pile in range(8):
        highest = max(highest, piles.heights[pile])
        lowest = min(lowest, piles.heights[pile])
    for i in range(0, highest - lowest + 8, 8):
        for pile in range(8):
            simd.store(
                piles.spans + pile * piles.room + min(piles.heights[pile] + i, highest),
                simd.splat(INFINITY),
            )
    return highest


cdef inline Vec count_below(Piles piles, size_t height, Vec limits) noexcept nogil:
    cdef double[8] lanes
    cdef size_t[8] counts
    cdef size_t pile, i
    simd.store(lanes, limits)
    for pile in range(8):
        counts[pile] = 0
    for i in range(0, height, 8):
        for pile in range(8):
            counts[pile] += simd.count(
                simd.less(simd.load(piles.spans + pile * piles.room + i), simd.splat(lanes[pile]))
            )
    for pile in range(8):
        lanes[pile] = <int>counts[pile]
    return simd.load(lanes)


cdef inline void open_brackets(Brackets* brackets, Piles piles, size_t wanted) noexcept nogil:
    cdef size_t pile, height
    cdef double high
    for pile in range(8):
        height = piles.heights[pile] if piles.heights[pile] >= wanted else 0
        high = piles.bounds[pile] if height > 0 else 0
        if high == INFINITY:
            high = extent(piles.spans + pile * piles.room, height).high * 1.001 + DBL_MIN
        brackets.low[pile] = brackets.below_low[pile] = 0
        brackets.high[pile] = high
        brackets.below_high[pile] = <int>height


cdef inline bint narrow_brackets(
    Brackets* brackets, Piles piles, size_t height, size_t wanted, double enough
) noexcept nogil:
    """Tells whether each is left with at most `enough` spans."""
    cdef Vec low = simd.load(brackets.low), below_low = simd.load(brackets.below_low)
    cdef Vec high = simd.load(brackets.high), below_high = simd.load(brackets.below_high)
    cdef Vec target = simd.splat(wanted - 0.5), inside, aim, share, probe, below
    for _ in range(<int>PROBING_ROUNDS):
        inside = simd.sub(below_high, below_low)
        if not simd.less(simd.splat(enough), inside) & simd.less(simd.splat(DBL_MIN), high):
            break
        # Aim a little past the target, towards the farther end, so as to replace that end.
        aim = simd.if_less(
            simd.sub(target, below_low), simd.sub(below_high, target),
            simd.splat(wanted + 2.0), simd.splat(wanted - 3.0),
        )
        share = simd.div(simd.sub(aim, below_low), simd.max(inside, simd.splat(1)))
        share = simd.min(simd.max(share, simd.splat(0.1)), simd.splat(0.95))
        probe = simd.add(low, simd.mul(share, simd.sub(high, low)))
        below = count_below(piles, height, probe)
        low = simd.if_less(below, target, probe, low)
        below_low = simd.if_less(below, target, below, below_low)
        high = simd.if_less(below, target, high, probe)
        below_high = simd.if_less(below, target, below_high, below)
    simd.store(brackets.low, low)
    simd.store(brackets.high, high)
    simd.store(brackets.below_low, below_low)
    return not simd.less(simd.splat(enough), simd.sub(below_high, below_low))


cdef inline void select_in_eight(
    Piles piles, size_t wanted, bint roughly, double* spare
) noexcept nogil:
    """Lowers the bound of each pile that has `wanted` spans to the largest of those.

    `roughly` allows a bound with a quarter more below it. `spare` needs room for eight more piles.
    """
    cdef size_t height = level(piles), pile, count, i
    cdef size_t[8] counts
    cdef Brackets brackets
    cdef Vec some, low, high
    cdef double* inside
    open_brackets(&brackets, piles, wanted)
    roughly &= wanted >= 2 * NARROW
    cdef double enough = wanted / 4.0 if roughly else NARROW
    if narrow_brackets(&brackets, piles, height, wanted, enough) and roughly:
        for pile in range(8):
            piles.bounds[pile] = brackets.high[pile]
        return
    for pile in range(8):
        inside = spare + pile * piles.room
        low = simd.splat(brackets.low[pile])
        high = simd.splat(brackets.high[pile])
        count = 0
        for i in range(0, height, 8):
            some = simd.load(piles.spans + pile * piles.room + i)
            count += simd.compress(
                inside + count, some, simd.at_most(low, some) & simd.less(some, high)
            )
        simd.store(inside + count, simd.splat(INFINITY))
        counts[pile] = round_up(count, 8)
    for pile in range(8):
        inside = spare + pile * piles.room
        if piles.heights[pile] >= wanted:
            piles.bounds[pile] = select(
                inside, counts[pile], wanted - 1 - <int>brackets.below_low[pile], inside
            )
