# cython: cdivision=True
#
# Weights for sorted scalar data, as the widths of cells that tile an interval.
#
# Row i owns the cell from edges[i] to edges[i + 1], times a common scale. At k = 1 the
# edges lie midway between neighbours. A larger k smooths the edges over ranks, which evens out the
# weights while they still tile the interval.

from libc.math cimport sqrt

from .ties cimport Level, equal_widths


cdef inline void cell_edges(
    const double* x, Py_ssize_t n, double before, double after, double scale, double* edges
) noexcept nogil:
    """The n + 1 edges over [x[0] - before, x[n - 1] + after]."""
    cdef double origin = x[n // 2]  # keeps full precision in the bulk, however long the tails
    cdef Py_ssize_t i
    edges[0] = (x[0] - origin - before) * scale
    for i in range(1, n):
        edges[i] = ((x[i - 1] - origin) * scale + (x[i] - origin) * scale) * 0.5
    edges[n] = (x[n - 1] - origin + after) * scale


cdef inline void running_mean(
    const double* values, Py_ssize_t n, Py_ssize_t half, double* means
) noexcept nogil:
    """Means of values[0..n] over `half` ranks each way, or as many as the nearer end allows."""
    cdef double low = values[0], high = values[n], share
    cdef Py_ssize_t i
    half = min(half, n // 2)
    means[0], means[n] = low, high
    for i in range(1, half + 1):
        low += values[2 * i - 1] + values[2 * i]
        high += values[n - 2 * i + 1] + values[n - 2 * i]
        share = 1.0 / (2 * i + 1)
        means[i], means[n - i] = low * share, high * share
    share = 1.0 / (2 * half + 1)
    for i in range(half + 1, n - half):
        low += values[i + half] - values[i - half - 1]
        means[i] = low * share


cdef inline void limit_moves(
    const double* edges, Py_ssize_t n, Py_ssize_t ranks, double* moved
) noexcept nogil:
    """Keep each moved edge within `ranks` ranks of where it was."""
    cdef Py_ssize_t i
    ranks = min(ranks, n // 2)
    for i in range(ranks):
        moved[i] = min(max(moved[i], edges[0]), edges[i + ranks])
        moved[n - i] = min(max(moved[n - i], edges[n - i - ranks]), edges[n])
    for i in range(ranks, n - ranks + 1):
        moved[i] = min(max(moved[i], edges[i - ranks]), edges[i + ranks])


cdef inline void restore_order(double* moved, Py_ssize_t n, double* scratch) noexcept nogil:
    """Make moved[0..n] nondecreasing, favouring neither direction."""
    cdef double highest = moved[0]
    cdef Py_ssize_t i
    scratch[n] = moved[n]
    for i in range(n - 1, -1, -1):
        scratch[i] = min(moved[i], scratch[i + 1])
    for i in range(n + 1):
        highest = max(highest, moved[i])
        moved[i] = 0.5 * (highest + scratch[i])


cdef inline bint widths(const double* edges, Py_ssize_t n, double* weights) noexcept nogil:
    """Store the cells' widths, and say whether none is negative."""
    cdef Py_ssize_t i, negative = 0
    for i in range(n):
        weights[i] = edges[i + 1] - edges[i]
        negative += weights[i] < 0
    return negative == 0


cdef inline void cell_weights(
    const double* edges, const Level* levels, Py_ssize_t n, Py_ssize_t k, double* moved,
    double* weights,
) noexcept nogil:
    """The n weights at k. `levels` is NULL without ties; both outputs need room for n + 1."""
    cdef Py_ssize_t i
    if k == 1 and levels:
        equal_widths(levels, n, edges, weights)
        return
    if k == 1:
        widths(edges, n, weights)
        return
    # S(2 - S) for the running mean S: the second pass undoes the first one's bias on curves.
    running_mean(edges, n, k - 1, weights)
    for i in range(n + 1):
        weights[i] = 2 * edges[i] - weights[i]
    running_mean(weights, n, k - 1, moved)
    # Chance moves an edge by about sqrt(k) / 3 ranks. Much more is a real change of density.
    limit_moves(edges, n, <Py_ssize_t>(1.5 * sqrt(k)), moved)
    if not widths(moved, n, weights):
        restore_order(moved, n, weights)
        widths(moved, n, weights)
    if levels:
        equal_widths(levels, n, moved, weights)
