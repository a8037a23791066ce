# cython: cdivision=True
#
# The levels of sorted data with ties. Each row knows where its level starts and stops, so that
# passes over levels need no branch that depends on the data.

from libc.stdint cimport int32_t


cdef struct Level:
    int32_t start
    int32_t stop


cdef inline void find_levels(const double* x, Py_ssize_t n, Level* levels) noexcept nogil:
    cdef int32_t i, start = 0, stop = <int32_t>n
    for i in range(1, <int32_t>n):
        levels[i - 1].start = start
        start += (i - start) * (x[i] != x[i - 1])
    levels[n - 1] = Level(start, stop)
    for i in range(<int32_t>n - 1, 0, -1):
        stop += (i - stop) * (x[i] != x[i - 1])
        levels[i - 1].stop = stop


cdef inline void split_cells(
    const Level* levels, Py_ssize_t n, const double* joint, double* edges
) noexcept nogil:
    """Divides each level's cell, as the edges `joint` give it, evenly among its rows."""
    cdef double width
    cdef Py_ssize_t i
    cdef Level level
    for i in range(n):
        level = levels[i]
        width = joint[level.stop] - joint[level.start]
        edges[i] = joint[level.start] + width * (i - level.start) / (level.stop - level.start)
    edges[n] = joint[n]


cdef inline void equal_widths(
    const Level* levels, Py_ssize_t n, const double* edges, double* weights
) noexcept nogil:
    """The mean width of the cells in each row's level."""
    cdef Py_ssize_t i
    cdef Level level
    for i in range(n):
        level = levels[i]
        weights[i] = (edges[level.stop] - edges[level.start]) / (level.stop - level.start)


cdef inline void level_means(
    const Level* levels, Py_ssize_t n, const double* y, double* means
) noexcept nogil:
    """Leaves each level's mean of y in its last row."""
    cdef Py_ssize_t i
    cdef double total = 0, first
    for i in range(n):
        first = y[levels[i].start]
        total = total * (i != levels[i].start) + (y[i] - first)
        means[i] = first + total / (i + 1 - levels[i].start)
