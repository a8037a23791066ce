# One call into the core from Python: its memory, its threads, Ctrl-C and its errors.
#
#     cdef Call call
#     cdef Host* host = begin(&call, workers)
#     with nogil:
#         ...
#     end(&call)
#
# Threads live for one step of one call, as a pool would not survive `fork`.

from cpython.exc cimport PyErr_Occurred

from ._errors import NotFiniteError, OutOfRangeError, ZeroDistanceError

from .core.heap cimport Heap, close_heap, open_heap
from .core.host cimport (
    INTERRUPTED,
    NO_MEMORY,
    NOT_FINITE,
    OK,
    OUT_OF_RANGE,
    ZERO_DISTANCE,
    Host,
    Task,
    fail,
    stopped,
)


cdef extern from "Python.h" nogil:
    ctypedef void* PyThread_type_lock
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock lock)
    int PyThread_acquire_lock(PyThread_type_lock lock, int wait)
    void PyThread_release_lock(PyThread_type_lock lock)
    int PyErr_CheckSignals()
    unsigned long PyThread_start_new_thread(void (*function)(void*) noexcept nogil, void* argument)
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int interrupt)

cdef extern from "<time.h>" nogil:
    struct timespec:
        long tv_nsec
    int TIME_UTC
    int timespec_get(timespec* now, int base)

cdef enum:
    POLL_MICROSECONDS = 40000

cdef struct Call:
    Heap heap  # first, so that a pointer to its Host is a pointer to the Call
    long last_tick

cdef struct Team:
    Host* host
    Task task
    void* job
    size_t task_count
    size_t workers
    PyThread_type_lock finished  # held until the last helper leaves
    PyThread_type_lock guard  # of the fields below
    size_t next_task
    size_t next_worker
    size_t members


cdef void check_signals(Host* host) noexcept nogil:
    """Takes the GIL only now and then, as other threads may be slow to give it up."""
    cdef Call* call = <Call*>host
    cdef timespec now
    timespec_get(&now, TIME_UTC)
    cdef long tick = now.tv_nsec // (1000 * POLL_MICROSECONDS)
    if call.last_tick >= 0 and tick != call.last_tick and host.status == OK:
        with gil:
            if PyErr_CheckSignals() != 0:
                host.status = INTERRUPTED
    call.last_tick = tick


cdef size_t count_under_guard(Team* team, size_t* counter, int step) noexcept nogil:
    PyThread_acquire_lock(team.guard, 1)
    cdef size_t before = counter[0]
    counter[0] += step
    PyThread_release_lock(team.guard)
    return before


cdef bint work(Team* team, size_t worker) noexcept nogil:
    """Runs tasks until none is left, and tells whether this member was the last to leave."""
    cdef size_t first = 0, batch, index
    while first < team.task_count and team.host.status == OK:
        # Large batches at first, as the guard is slow; single tasks at last, to end together.
        batch = 1 + (team.task_count - first) // (8 * team.workers)
        first = count_under_guard(team, &team.next_task, <int>batch)
        for index in range(first, min(first + batch, team.task_count)):
            if not stopped(team.host, worker):
                team.task(team.job, index, worker)
    return count_under_guard(team, &team.members, -1) == 1


cdef void help_team(void* argument) noexcept nogil:
    cdef Team* team = <Team*>argument
    if work(team, count_under_guard(team, &team.next_worker, 1)):
        PyThread_release_lock(team.finished)


cdef void share_tasks(
    Host* host, Task task, void* job, size_t count, size_t workers
) noexcept nogil:
    cdef Team team = Team(host, task, job, count, workers, NULL, NULL, 0, 1, workers)
    with gil:
        team.finished = PyThread_allocate_lock()
        team.guard = PyThread_allocate_lock()
        if team.finished == NULL or team.guard == NULL:
            fail(host, NO_MEMORY)
        else:
            PyThread_acquire_lock(team.finished, 1)
            for _ in range(1, workers):
                if PyThread_start_new_thread(help_team, &team) == <unsigned long>-1:
                    count_under_guard(&team, &team.members, -1)  # the others do its share
    if team.finished != NULL and team.guard != NULL and not work(&team, 0):
        while not PyThread_acquire_lock_timed(team.finished, POLL_MICROSECONDS, 0):
            check_signals(host)
    if team.finished != NULL:
        PyThread_free_lock(team.finished)
    if team.guard != NULL:
        PyThread_free_lock(team.guard)


cdef Host* begin(Call* call, size_t workers) noexcept nogil:
    cdef Host* host = open_heap(&call.heap)
    host.share = share_tasks
    host.poll = check_signals
    host.workers = workers
    call.last_tick = -1
    return host


cdef int end(Call* call) except -1:
    """Frees the call's memory, and raises if it failed."""
    close_heap(&call.heap)
    cdef int status = call.heap.host.status
    if status == OK:
        return 0
    if PyErr_Occurred() != NULL:  # raised by a signal handler
        return -1
    if status == NOT_FINITE:
        raise NotFiniteError("the input holds a missing or infinite value")
    if status == ZERO_DISTANCE:
        raise ZeroDistanceError("more than k rows of x are equal")
    if status == OUT_OF_RANGE:
        raise OutOfRangeError("the result is too large or too small for a float64: rescale x or y")
    raise MemoryError("not enough memory for the neighbour search")
