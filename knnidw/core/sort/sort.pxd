# cython: cdivision=True
#
# The stable sort of scalar x, with y or the row numbers carried along.
#
# Input too large for the cache is dealt into buckets (slots.pxd), which are then sorted in the
# cache (cache_sort.pxd) or, if still too large, dealt again. Threads take chunks of the input,
# then buckets. A stable sort has one result, so their number cannot change it.

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from .. cimport simd
from ..host cimport NOT_FINITE, OK, Host, fail, run, stopped, take, touch_pages, workers_for
from ..runtime.arrays cimport Interval, all_finite, ceil_div, extent, is_ascending
from .cache_sort cimport (
    CACHE_SORT_LIMIT,
    Pairs,
    SortRoom,
    copy_pairs,
    move_pair,
    pairs_from,
    sort_in_cache,
    take_pairs,
    take_sort_room,
)
from .slots cimport SlotMap, find_slots, fit_slots


cdef enum:
    BUCKET_SIZE = 768  # aimed at
    MAX_BUCKETS = 1024  # more would not keep a cache line each
    MAX_CHUNK = 1048576
    STRIP = 512  # keys whose slots are found at once

cdef struct Dealing:
    Pairs source
    Pairs buckets
    Pairs target
    size_t count
    SlotMap slots
    size_t bucket_count
    size_t chunk_size
    uint32_t* places  # for each chunk and bucket: first a count, then the next free place
    uint32_t* starts  # of each bucket, and the end of the last
    bint counting
    SortRoom* rooms  # one for each worker


cdef inline void deal(
    Pairs source, size_t start, size_t count, const int32_t* bucket_of, uint32_t* next_place,
    Pairs buckets,
) noexcept nogil:
    cdef size_t i, place
    for i in range(count):
        place = next_place[bucket_of[i]]
        next_place[bucket_of[i]] = <uint32_t>(place + 1)
        move_pair(source, start + i, buckets, place)
        # There are more buckets than streams that the processor follows by itself.
        simd.prefetch(buckets.keys + place + 8)
        simd.prefetch(buckets.values + place + 8)


cdef inline void pass_over_chunk(void* job, size_t chunk, size_t worker) noexcept nogil:
    cdef Dealing* dealing = <Dealing*>job
    cdef uint32_t* places = dealing.places + chunk * dealing.bucket_count
    cdef size_t end = min(dealing.count, (chunk + 1) * dealing.chunk_size), count, i
    cdef size_t start = chunk * dealing.chunk_size
    cdef int32_t[STRIP] bucket_of
    while start < end:
        count = min(end - start, <size_t>STRIP)
        find_slots(dealing.slots, dealing.source.keys + start, count, bucket_of)
        if dealing.counting:
            for i in range(count):
                places[bucket_of[i]] += 1
        else:
            deal(dealing.source, start, count, bucket_of, places, dealing.buckets)
        start += count


cdef inline void sort_bucket(void* job, size_t bucket, size_t worker) noexcept nogil:
    cdef Dealing* dealing = <Dealing*>job
    cdef size_t start = dealing.starts[bucket], count = dealing.starts[bucket + 1] - start
    cdef Pairs source = pairs_from(dealing.buckets, start)
    cdef SortRoom room = dealing.rooms[worker]  # a copy, so that threads share no cache line
    if count > CACHE_SORT_LIMIT:
        copy_pairs(source, count, pairs_from(dealing.target, start))
    elif count > 0:
        sort_in_cache(&room, source, count, pairs_from(dealing.target, start))


cdef inline void sort_by_buckets(
    Host* host, SortRoom* rooms, Pairs source, size_t count, Pairs spare, Pairs target, size_t round
) noexcept nogil:
    """Sorts `source` into `target` by way of `spare`. In round 0, `spare` is `target`."""
    cdef Interval span = extent(source.keys, count)
    if span.low == span.high:
        copy_pairs(source, count, target)
        return

    cdef size_t workers = workers_for(host, 2.0 * count)
    cdef size_t chunks = workers * ceil_div(count, workers * MAX_CHUNK)
    cdef size_t buckets = min(count // BUCKET_SIZE, <size_t>MAX_BUCKETS)
    cdef Dealing dealing = Dealing(
        source=source, buckets=spare, target=target, count=count,
        slots=fit_slots(source.keys, count, span, buckets, round),
        bucket_count=buckets, chunk_size=ceil_div(count, chunks),
        places=<uint32_t*>take(host, chunks * buckets, sizeof(uint32_t)),
        starts=<uint32_t*>take(host, buckets + 1, sizeof(uint32_t)),
        counting=True, rooms=rooms,
    )
    if host.status != OK:
        return
    memset(dealing.places, 0, chunks * buckets * sizeof(uint32_t))
    run(host, pass_over_chunk, &dealing, chunks, workers)

    cdef uint32_t start = 0, size, largest = 0
    cdef size_t bucket, chunk
    for bucket in range(buckets):
        dealing.starts[bucket] = start
        for chunk in range(chunks):
            size = dealing.places[chunk * buckets + bucket]
            dealing.places[chunk * buckets + bucket] = start
            start += size
        largest = max(largest, start - dealing.starts[bucket])
    dealing.starts[buckets] = start
    dealing.counting = False
    touch_pages(host, spare.keys, count)
    touch_pages(host, spare.values, count)
    run(host, pass_over_chunk, &dealing, chunks, workers)
    run(host, sort_bucket, &dealing, buckets, workers_for(host, 3.0 * count))

    if round == 0 and largest > CACHE_SORT_LIMIT:
        spare = take_pairs(host, largest)
    for bucket in range(buckets):
        size = dealing.starts[bucket + 1] - dealing.starts[bucket]
        if size > CACHE_SORT_LIMIT and host.status == OK:
            source = pairs_from(target, dealing.starts[bucket])
            sort_by_buckets(host, rooms, source, size, spare, source, round + 1)


cdef inline void sort_into(
    Host* host, const double* keys, const double* values, size_t count, Pairs target
) noexcept nogil:
    """Sorts finite keys. With NULL `values`, the target's values are the keys' row numbers."""
    cdef Pairs source = Pairs(<double*>keys, <double*>values)
    cdef size_t workers = workers_for(host, 3.0 * count), worker
    cdef SortRoom* rooms = <SortRoom*>take(host, workers, sizeof(SortRoom))
    if host.status != OK:
        return
    if is_ascending(keys, count):
        copy_pairs(source, count, target)
        return
    for worker in range(workers):
        take_sort_room(host, rooms + worker, min(count, <size_t>CACHE_SORT_LIMIT))
    if host.status != OK:
        return
    if count <= CACHE_SORT_LIMIT:
        sort_in_cache(rooms, source, count, target)
    else:
        sort_by_buckets(host, rooms, source, count, target, target, 0)


cdef inline Pairs sorted_pairs(
    Host* host, const double* keys, const double* values, size_t count
) noexcept nogil:
    """Checks and sorts the keys. The result is read-only, as it may be the input itself."""
    if not all_finite(keys, count):
        fail(host, NOT_FINITE)
    if count > MAX_CHUNK:
        stopped(host, 0)
    if values != NULL and is_ascending(keys, count):
        return Pairs(<double*>keys, <double*>values)
    cdef Pairs target = take_pairs(host, count)
    sort_into(host, keys, values, count, target)
    return target
