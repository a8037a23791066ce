# cython: cdivision=True
#
# A stable sort for as many pairs as fit in the cache, with almost no unpredictable branch.
#
# 1. A counting sort deals the pairs into about one slot each (slots.pxd).
# 2. Every key is then within REACH places of its own, and finds it by comparing itself with
#    that many keys on each side, eight keys at a time.
# 3. The few slots that were too crowded for that are sorted again in the same way.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .. cimport simd
from ..host cimport Host, take, take_doubles
from ..runtime.arrays cimport Interval, extent
from ..simd cimport Vec
from .slots cimport find_slots, fit_slots


cdef enum:
    CACHE_SORT_LIMIT = 32768  # a place must fit in 16 bits
    REACH = 7
    FEW = 24  # so few keys are compared with each other, with no slots
    MARGIN = FEW + 8

# Keys, and the values that move with them. In a source, NULL values stand for 0, 1, 2, ...
cdef struct Pairs:
    double* keys
    double* values

cdef struct Crowd:
    uint32_t start
    uint32_t count
    uint32_t round

cdef struct SortRoom:
    Pairs dealt  # its keys have a MARGIN on each side
    int32_t* places
    uint16_t* slots  # first their sizes, then their next free places
    Crowd* crowds
    size_t crowd_count


cdef inline Pairs take_pairs(Host* host, size_t count) noexcept nogil:
    cdef double* memory = take_doubles(host, 2 * count)
    if memory == NULL:
        return Pairs(NULL, NULL)
    return Pairs(memory, memory + count)


cdef inline Pairs pairs_from(Pairs pairs, size_t start) noexcept nogil:
    return Pairs(pairs.keys + start, pairs.values + start)


cdef inline void copy_pairs(Pairs source, size_t count, Pairs target) noexcept nogil:
    cdef size_t i
    if source.keys == target.keys:
        return
    memcpy(target.keys, source.keys, count * sizeof(double))
    if source.values != NULL:
        memcpy(target.values, source.values, count * sizeof(double))
    else:
        for i in range(count):
            target.values[i] = <int32_t>i


cdef inline void move_pair(Pairs source, size_t row, Pairs target, size_t place) noexcept nogil:
    target.keys[place] = source.keys[row]
    target.values[place] = source.values[row] if source.values != NULL else <int32_t>row


cdef inline void take_sort_room(Host* host, SortRoom* room, size_t count) noexcept nogil:
    cdef size_t i
    room.dealt = take_pairs(host, count + 2 * MARGIN)
    room.places = <int32_t*>take(host, count, sizeof(int32_t))
    room.slots = <uint16_t*>take(host, count + 3, sizeof(uint16_t))
    room.crowds = <Crowd*>take(host, count // REACH, sizeof(Crowd))
    room.crowd_count = 0
    if room.dealt.keys != NULL:
        for i in range(0, <size_t>MARGIN, 8):
            simd.store(room.dealt.keys + i, simd.splat(-INFINITY))
        room.dealt.keys += MARGIN


cdef inline void settle(SortRoom* room, size_t count, size_t reach, Pairs target) noexcept nogil:
    """Moves each dealt pair past the keys within `reach` that are on the wrong side of it."""
    cdef Pairs dealt = room.dealt
    cdef int32_t* moves = room.places
    cdef Vec one = simd.splat(1), own, up, down
    cdef size_t i, step
    for i in range(0, reach + 8, 8):
        simd.store(dealt.keys + count + i, simd.splat(INFINITY))
    for i in range(0, count, 8):
        own = simd.load(dealt.keys + i)
        up = down = simd.splat(0)
        for step in range(1, reach + 1):
            up = simd.add_if_less(simd.load(dealt.keys + i + step), own, up, one)
            down = simd.add_if_less(own, simd.load(dealt.keys + i - step), down, one)
        simd.store_ints(moves + i, simd.sub(up, down))
    for i in range(count):
        target.keys[i + moves[i]] = dealt.keys[i]
        target.values[i + moves[i]] = dealt.values[i]


cdef inline size_t place_slots(SortRoom* room, Crowd crowd) noexcept nogil:
    """Turns the slots' sizes into starts, records new crowds, and counts the pairs in those.

    Four sizes share a little-endian word, in which one product gives their running sums.
    """
    cdef uint64_t ones = 0x0001000100010001ULL, start = 0, sizes, sums, starts
    cdef uint16_t* slots = room.slots
    cdef size_t crowded = 0, i, j
    for i in range(0, crowd.count, 4):
        memcpy(&sizes, slots + i, sizeof(sizes))
        sums = sizes * ones
        starts = start * ones + sums - sizes
        start += sums >> 48
        if (sizes + ones * (0x7FFF - REACH - 1)) & ones << 15:
            for j in range(4):
                if slots[i + j] > REACH + 1:
                    room.crowds[room.crowd_count] = Crowd(
                        crowd.start + <uint16_t>(starts >> 16 * j), slots[i + j], crowd.round + 1
                    )
                    room.crowd_count += 1
                    crowded += slots[i + j]
        memcpy(slots + i, &starts, sizeof(starts))
    return crowded


cdef inline void sort_round(SortRoom* room, Pairs source, Crowd crowd, Pairs whole) noexcept nogil:
    """Sorts `source` into the crowd's part of `whole`, but for new crowds, which it records."""
    cdef Pairs target = pairs_from(whole, crowd.start)
    cdef size_t count = crowd.count, i
    cdef Interval span = extent(source.keys, count)
    if span.low == span.high:
        copy_pairs(source, count, target)
        return
    if count <= FEW:
        copy_pairs(source, count, room.dealt)
        settle(room, count, count - 1, target)
        return

    cdef int32_t* slot_of = room.places
    cdef uint16_t* slots = room.slots
    find_slots(fit_slots(source.keys, count, span, count, crowd.round), source.keys, count, slot_of)
    memset(slots, 0, (count + 3) * sizeof(uint16_t))
    for i in range(count):
        slots[slot_of[i]] += 1

    cdef size_t first_new = room.crowd_count, crowded = place_slots(room, crowd), place, start
    cdef Pairs dealt = room.dealt
    for i in range(count):
        place = slots[slot_of[i]]
        slots[slot_of[i]] = <uint16_t>(place + 1)
        move_pair(source, i, dealt, place)
    if crowded < count:
        settle(room, count, REACH, target)

    # In a crowd two pairs may have settled on one place, so restore it.
    for i in range(first_new, room.crowd_count):
        start = room.crowds[i].start - crowd.start
        copy_pairs(pairs_from(room.dealt, start), room.crowds[i].count, pairs_from(target, start))


cdef inline void sort_in_cache(
    SortRoom* room, Pairs source, size_t count, Pairs target
) noexcept nogil:
    """`target` may be `source`."""
    cdef Crowd crowd = Crowd(0, <uint32_t>count, 0)
    while True:
        sort_round(room, source, crowd, target)
        if room.crowd_count == 0:
            return
        room.crowd_count -= 1
        crowd = room.crowds[room.crowd_count]
        source = pairs_from(target, crowd.start)
