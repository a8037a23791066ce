# The threads of one call. They start when a step first needs them and end with the call, as a
# lasting pool would not survive `fork`. Python's locks serve as signals between them.
#
# When Python exits, it ends any other thread that asks for the GIL, and that thread's stack goes.
# So a helper that is idle reads only memory from malloc, and only the main thread asks for the GIL
# while its helpers work (see `begin`).

from libc.stdlib cimport free, malloc

from .core.host cimport NO_MEMORY, OK, Host, Task, fail, stopped
from .core.runtime.arrays cimport ceil_div


cdef extern from "Python.h" nogil:
    ctypedef void* PyThread_type_lock
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock lock)
    int PyThread_acquire_lock(PyThread_type_lock lock, int wait)
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int interrupt)
    void PyThread_release_lock(PyThread_type_lock lock)
    unsigned long PyThread_start_new_thread(void (*function)(void*) noexcept nogil, void* argument)

cdef enum:
    POLL_MICROSECONDS = 40000
    SPINS = 4000  # about as long as it takes to wake a thread that sleeps

cdef struct Helper:
    Team* team
    size_t worker
    PyThread_type_lock start  # released by the caller for each step
    PyThread_type_lock done  # released by the helper after it

cdef struct Team:
    Host* host
    Helper* helpers
    size_t helper_count
    Task task  # NULL tells the helpers to leave
    void* job
    size_t task_count
    size_t workers
    PyThread_type_lock guard  # of next_task
    size_t next_task


cdef void wait_for(PyThread_type_lock lock, Host* polled) noexcept nogil:
    """`polled` is NULL, or the host that the calling thread polls meanwhile."""
    for _ in range(<int>SPINS):
        if PyThread_acquire_lock(lock, 0):
            return
    while not PyThread_acquire_lock_timed(lock, POLL_MICROSECONDS if polled else -1, 0):
        stopped(polled, 0)


cdef void work(Team* team, size_t worker) noexcept nogil:
    cdef size_t first, batch, index
    while team.host.status == OK:
        wait_for(team.guard, NULL)
        first = team.next_task
        # Large batches at first, as the guard is slow; single tasks at last, to end together.
        batch = ceil_div(team.task_count - first, 4 * team.workers)
        team.next_task += batch
        PyThread_release_lock(team.guard)
        if batch == 0:
            return
        for index in range(first, first + batch):
            if not stopped(team.host, worker):
                team.task(team.job, index, worker)


cdef void serve(void* argument) noexcept nogil:
    cdef Helper helper = (<Helper*>argument)[0]
    cdef bint leaving = False
    while not leaving:
        wait_for(helper.start, NULL)
        leaving = helper.team.task == NULL
        if not leaving:
            work(helper.team, helper.worker)
        PyThread_release_lock(helper.done)


cdef void free_locks(Helper* helper) noexcept nogil:
    if helper.start != NULL:
        PyThread_free_lock(helper.start)
    if helper.done != NULL:
        PyThread_free_lock(helper.done)


cdef bint hire_helper(Team* team) noexcept with gil:
    cdef Helper* helper = team.helpers + team.helper_count
    helper[0] = Helper(
        team, team.helper_count + 1, PyThread_allocate_lock(), PyThread_allocate_lock()
    )
    if helper.start != NULL and helper.done != NULL:
        PyThread_acquire_lock(helper.start, 1)
        PyThread_acquire_lock(helper.done, 1)
        if PyThread_start_new_thread(serve, helper) != <unsigned long>-1:
            team.helper_count += 1
            return True
    free_locks(helper)
    return False


cdef void run_in_team(
    Team* team, Task task, void* job, size_t count, size_t workers
) noexcept nogil:
    """If no more threads can be had, the others do their share."""
    if team.guard == NULL:
        team.guard = PyThread_allocate_lock()
        team.helpers = <Helper*>malloc(team.host.workers * sizeof(Helper)) if team.guard else NULL
    if team.helpers == NULL:
        fail(team.host, NO_MEMORY)
        return
    while team.helper_count < workers - 1 and hire_helper(team):
        pass
    team.task, team.job, team.task_count, team.next_task = task, job, count, 0
    team.workers = min(workers, team.helper_count + 1)
    cdef size_t i
    for i in range(team.workers - 1):
        PyThread_release_lock(team.helpers[i].start)
    work(team, 0)
    for i in range(team.workers - 1):
        if not PyThread_acquire_lock(team.helpers[i].start, 0):  # or else it never woke
            wait_for(team.helpers[i].done, team.host)


cdef void dismiss_team(Team* team) noexcept nogil:
    cdef size_t i
    team.task = NULL
    for i in range(team.helper_count):
        PyThread_release_lock(team.helpers[i].start)
    for i in range(team.helper_count):
        wait_for(team.helpers[i].done, NULL)
        free_locks(team.helpers + i)
    free(team.helpers)
    PyThread_free_lock(team.guard)
