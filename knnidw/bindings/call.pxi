# One call into the core from Python: its memory, its threads, Ctrl-C and its errors.
#
#     cdef Call call
#     cdef Host* host = begin(&call, workers)
#     with nogil:
#         ...
#     end(&call)

from cpython.exc cimport PyErr_Occurred
from cpython.object cimport PyObject

import threading

from ._errors import NotFiniteError, OutOfRangeError, ZeroDistanceError

from .core.heap cimport Heap, close_heap, open_heap
from .core.host cimport INTERRUPTED, NOT_FINITE, OK, OUT_OF_RANGE, ZERO_DISTANCE, Host, Task


cdef extern from "Python.h" nogil:
    int PyErr_CheckSignals()
    PyObject* PyObject_CallFunction(PyObject* function, const char* format, ...)
    void Py_DecRef(PyObject* maybe_null)

cdef extern from "<time.h>" nogil:
    struct timespec:
        long tv_nsec
    int TIME_UTC
    int timespec_get(timespec* now, int base)

cdef struct Call:
    Heap heap  # first, so that a pointer to its Host is a pointer to the Call
    long last_tick
    PyObject* progress  # borrowed; called with the share done, unless it is NULL
    Team team


cdef void check_signals(Host* host) noexcept nogil:
    """Takes the GIL only now and then, as other threads may be slow to give it up."""
    cdef Call* call = <Call*>host
    cdef timespec now
    timespec_get(&now, TIME_UTC)
    cdef long tick = now.tv_nsec // (1000 * POLL_MICROSECONDS)
    if call.last_tick >= 0 and tick != call.last_tick and host.status == OK:
        with gil:
            if PyErr_CheckSignals() == 0 and call.progress != NULL:
                Py_DecRef(PyObject_CallFunction(call.progress, "d", host.done))
            if PyErr_Occurred() != NULL:
                host.status = INTERRUPTED
    call.last_tick = tick


cdef void share_tasks(
    Host* host, Task task, void* job, size_t count, size_t workers
) noexcept nogil:
    run_in_team(&(<Call*>host).team, task, job, count, workers)


cdef Host* begin(Call* call, size_t workers) except NULL:
    cdef Host* host = open_heap(&call.heap)
    host.share = share_tasks
    # Only the main thread handles signals, and team.pxi says why another must not look for them.
    if workers == 1 or threading.get_ident() == threading.main_thread().ident:
        host.poll = check_signals
    host.workers = workers
    call.last_tick, call.progress = -1, NULL
    call.team.host, call.team.guard, call.team.helper_count = host, NULL, 0
    return host


cdef int end(Call* call) except -1:
    """Frees the call's memory, and raises if it failed."""
    if call.team.guard != NULL:
        with nogil:
            dismiss_team(&call.team)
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
