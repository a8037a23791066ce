# cython: cdivision=True
#
# What the core asks of the program that runs it: memory, threads and a chance to stop.
#
# The core never frees, though it reuses what it has: the host releases everything when the call is
# over. The first failure stays in `status`, and from then on tasks are skipped, so a caller checks
# it only before it touches memory or results.

from libc.stdint cimport SIZE_MAX, uintptr_t
from libc.string cimport memset


cdef extern from * nogil:
    """
    #ifndef KNNIDW_CHECKS
    #define KNNIDW_CHECKS 0
    #endif
    """
    const bint CHECKS "KNNIDW_CHECKS"  # a sanitizer watches only the blocks that come from malloc

cdef enum Status:
    OK = 0
    NO_MEMORY = 1
    NOT_FINITE = 2  # x or y holds a NaN or an infinity
    ZERO_DISTANCE = 3  # more than k points coincide, so the density is infinite
    OUT_OF_RANGE = 4  # a double cannot hold the result
    INTERRUPTED = 5

cdef enum:
    MAX_ROWS = 2147483647  # positions are 32-bit
    MAX_COLUMNS = 65536
    CACHE_LINE = 64
    LONG_ARRAY = 4194304  # doubles, whose pages take tens of milliseconds to fault in

# One of many independent pieces of a job. No two tasks run at once under the same `worker`.
ctypedef void (*Task)(void* job, size_t index, size_t worker) noexcept nogil

# The start of a block that can be taken again.
cdef struct Spare:
    Spare* next
    size_t lines

cdef struct Host:
    # Called from the calling thread only. Returns NULL on failure.
    void* (*allocate)(Host* host, size_t size) noexcept nogil
    # Runs tasks 0 to count - 1, with the calling thread as worker 0. Needed if workers > 1.
    void (*share)(Host* host, Task task, void* job, size_t count, size_t workers) noexcept nogil
    # Called often from the calling thread, and may set the status. Can be NULL.
    void (*poll)(Host* host) noexcept nogil
    size_t workers
    volatile int status
    double done  # a rough share of the call, for `poll` to show
    Spare* spare

cdef struct Untouched:
    double* values
    size_t count


cdef inline void fail(Host* host, Status status) noexcept nogil:
    if host.status == OK:
        host.status = status


cdef inline void* take(Host* host, size_t count, size_t item_size) noexcept nogil:
    """Room for `count` items that starts on a cache line, and a line to spare after it."""
    cdef char* memory = NULL
    cdef size_t lines = count * item_size // CACHE_LINE + 2
    cdef Spare* spare = host.spare
    if host.status == OK and count <= (SIZE_MAX // 2) // item_size:
        while spare != NULL and spare.lines <= lines:
            spare = spare.next
        if spare != NULL:
            spare.lines -= lines
            return <char*>spare + spare.lines * CACHE_LINE
        memory = <char*>host.allocate(host, count * item_size + 2 * CACHE_LINE)
    if memory == NULL:
        fail(host, NO_MEMORY)
        return NULL
    return memory + (CACHE_LINE - <uintptr_t>memory % CACHE_LINE) % CACHE_LINE


cdef inline double* take_doubles(Host* host, size_t count) noexcept nogil:
    return <double*>take(host, count, sizeof(double))


cdef inline void give_back(Host* host, void* block, size_t count, size_t item_size) noexcept nogil:
    """What `take` returned for at least so many items."""
    if host.status != OK:
        return
    if CHECKS:
        memset(block, 0xFF, count * item_size)
    else:
        (<Spare*>block)[0] = Spare(host.spare, count * item_size // CACHE_LINE + 1)
        host.spare = <Spare*>block


cdef inline bint stopped(Host* host, size_t worker) noexcept nogil:
    if worker == 0 and host.poll != NULL:
        host.poll(host)
    return host.status != OK


cdef inline size_t workers_for(const Host* host, double nanoseconds) noexcept nogil:
    """How many threads repay their start on a step that takes one about this long."""
    return <size_t>max(1.0, min(<double>host.workers, nanoseconds / 70e3))


cdef inline void run(Host* host, Task task, void* job, size_t count, size_t workers) noexcept nogil:
    cdef size_t index
    if workers > 1 and count > 1 and host.status == OK:
        host.share(host, task, job, count, min(workers, count))
        return
    for index in range(count):
        if host.status != OK or (index > 0 and stopped(host, 0)):
            return
        task(job, index, 0)


cdef inline void touch_stretch(void* job, size_t task, size_t worker) noexcept nogil:
    cdef const Untouched* array = <Untouched*>job
    cdef size_t i
    for i in range(task * LONG_ARRAY, min(array.count, (task + 1) * LONG_ARRAY), 512):
        array.values[i] = 0


cdef inline void touch_pages(Host* host, double* unused, size_t count) noexcept nogil:
    """Before scattered writes, the first few of which would fault in every page without a poll."""
    cdef Untouched array = Untouched(unused, count)
    if count > LONG_ARRAY:
        run(host, touch_stretch, &array, (count - 1) // LONG_ARRAY + 1, host.workers)
