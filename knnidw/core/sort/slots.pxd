# cython: cdivision=True
#
# The map from keys to slots on which the sort rests. A larger key never gets a lower slot.
#
# It is linear near a centre and logarithmic away from it, which spreads both light and heavy
# tails well; the farthest keys share the end slots. The centre is the middle of a small sample,
# or zero if that spans many magnitudes.
# Keys that still share a slot after FITTED_ROUNDS such maps are split by their bits instead.
# That settles at least three of the 64 bits in each round, so the number of rounds is bounded.

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from .. cimport simd
from ..runtime.arrays cimport Interval, median_of_three
from ..simd cimport Vec


cdef enum:
    FITTED_ROUNDS = 6
    WIDTHS_REACHED = 4  # so that a few far keys do not take most of the slots

cdef struct SlotMap:
    bint by_bits
    double centre
    double linear_width
    double reach  # from the centre; keys beyond it share the end slots
    double origin
    double scale
    uint64_t lowest_bits
    int shift


cdef inline uint64_t ordered_bits(double key) noexcept nogil:
    cdef uint64_t bits, sign = <uint64_t>1 << 63
    memcpy(&bits, &key, sizeof(bits))
    return sign - (bits - sign) if bits & sign else sign + bits


cdef inline Vec stretch(const SlotMap* slots, Vec keys) noexcept nogil:
    cdef Vec width = simd.splat(slots.linear_width)
    cdef Vec offset = simd.sub(keys, simd.splat(slots.centre))
    offset = simd.max(simd.min(offset, simd.splat(slots.reach)), simd.splat(-slots.reach))
    return simd.sub(
        simd.rough_log(simd.max(simd.add(width, offset), width)),
        simd.rough_log(simd.max(simd.sub(width, offset), width)),
    )


cdef inline SlotMap fit_slots(
    const double* keys, size_t count, Interval span, size_t slot_count, size_t round
) noexcept nogil:
    """A map from `span` onto `slot_count` slots. Needs at least 9 keys and 16 slots."""
    cdef SlotMap slots = SlotMap(
        round >= FITTED_ROUNDS, 0, 0, INFINITY, 0, 0, ordered_bits(span.low), 0
    )
    if slots.by_bits:
        while (ordered_bits(span.high) - slots.lowest_bits) >> slots.shift >= slot_count:
            slots.shift += 1
        return slots

    cdef size_t step = count // 9, i
    cdef double[3] typical
    cdef double smallest = DBL_MAX, largest = 0
    for i in range(3):
        typical[i] = median_of_three(keys[i * step], keys[(i + 3) * step], keys[(i + 6) * step])
    for i in range(9):
        smallest, largest = min(smallest, abs(keys[i * step])), max(largest, abs(keys[i * step]))
    cdef double width = 4 * (
        max(typical[0], typical[1], typical[2]) - min(typical[0], typical[1], typical[2])
    )
    if 0 < 2048 * smallest < largest:  # many orders of magnitude
        width = smallest if 1e9 * smallest > largest else smallest * (smallest / largest)
    else:
        slots.centre = median_of_three(typical[0], typical[1], typical[2])
        width = width if width > 0 else (span.high - span.low) / 4
        slots.reach = WIDTHS_REACHED * width
    slots.linear_width = min(max(width, DBL_MIN), DBL_MAX / 4)
    slots.origin = simd.least(stretch(&slots, simd.splat(span.low)))
    slots.scale = (slot_count - 0.5) / max(
        simd.least(stretch(&slots, simd.splat(span.high))) - slots.origin, 1.0
    )
    return slots


cdef inline void find_slots(
    SlotMap slots, const double* keys, size_t count, int32_t* slot_of
) noexcept nogil:
    """`slot_of` needs room for `count` rounded up to eight."""
    cdef Vec stretched
    cdef size_t i
    if slots.by_bits:
        for i in range(count):
            slot_of[i] = <int32_t>((ordered_bits(keys[i]) - slots.lowest_bits) >> slots.shift)
        return
    for i in range(0, count, 8):
        stretched = stretch(&slots, simd.load_first(keys + i, count - i, slots.centre))
        simd.store_ints(
            slot_of + i,
            simd.mul(simd.sub(stretched, simd.splat(slots.origin)), simd.splat(slots.scale)),
        )
