# cython: cdivision=True
#
# Nodes: points with volumes, which stand for a support.
#
# Halving the unit cube along each column in turn gives nested *cells*. A point's *key* lists the
# halves that it falls in, so the points of a cell are a run among sorted keys.

from libc.math cimport ldexp
from libc.stdint cimport int64_t, uint64_t

from ..host cimport OK, Host, give_back, take_doubles
from ..runtime.arrays cimport count_below
from ..sort.cache_sort cimport Pairs, take_pairs
from ..sort.sort cimport sort_into


cdef enum:
    KEY_BITS = 52  # which a double holds exactly
    CELL_ROWS = 4  # at most

cdef struct Lattice:
    size_t count
    double* points
    double* volumes

cdef struct Laying:
    Lattice nodes  # only counted while its points are NULL
    size_t d
    const double* keys
    size_t key_count
    size_t least_depth
    uint64_t random
    double[KEY_BITS] corner
    double[KEY_BITS] sides


cdef inline size_t keyed_columns(size_t d) noexcept nogil:
    return min(d, <size_t>KEY_BITS)


cdef inline size_t key_bits(size_t d) noexcept nogil:
    return KEY_BITS // keyed_columns(d) * keyed_columns(d)


cdef inline Pairs sorted_keys(
    Host* host, const double* points, size_t count, size_t d, double low, double side
) noexcept nogil:
    """The keys of points in the cube of this side, in order, with their row numbers."""
    cdef size_t columns = keyed_columns(d), bits = KEY_BITS // columns, shift, i, j
    cdef uint64_t[256] spread  # a byte's bits, `columns` apart
    cdef uint64_t key, steps
    cdef double last = ldexp(1, <int>bits) - 1, scale = (last + 1) / side
    cdef double* keys = take_doubles(host, count)
    cdef Pairs sorted = take_pairs(host, count)
    if host.status != OK or count == 0:
        return sorted
    spread[0] = 0
    for i in range(1, 256):
        spread[i] = spread[i // 2] << columns | i % 2
    for i in range(count):
        key = 0
        for j in range(columns):
            steps = <int64_t>min(max((points[i * d + j] - low) * scale, 0.0), last)
            key <<= 1
            for shift in range(0, bits, 8):
                key |= spread[steps >> shift & 255] << shift * columns
        keys[i] = <int64_t>key
    sort_into(host, keys, NULL, count, sorted)
    give_back(host, keys, count, sizeof(double))
    return sorted


cdef inline void place_pair(Laying* laying, double volume) noexcept nogil:
    """At a random place in the cell and at its mirror image, which integrates a plane exactly."""
    cdef size_t d = laying.d, at = laying.nodes.count, j
    cdef double corner, side, offset
    laying.nodes.count += 2
    if laying.nodes.points == NULL:
        return
    laying.nodes.volumes[at] = laying.nodes.volumes[at + 1] = volume / 2
    for j in range(d):
        laying.random = laying.random * 6364136223846793005ULL + 1442695040888963407ULL
        offset = <int64_t>(laying.random >> 11) / 9007199254740992.0
        corner, side = (laying.corner[j], laying.sides[j]) if j < KEY_BITS else (0.0, 1.0)
        laying.nodes.points[at * d + j] = corner + side * offset
        laying.nodes.points[(at + 1) * d + j] = corner + side * (1 - offset)


cdef inline void fill_cell(
    Laying* laying, double key, double volume, size_t depth, size_t first, size_t count,
    size_t deepest,
) noexcept nogil:
    """Halves a cell until it is small and holds few rows. A small burst of rows is not followed."""
    cdef size_t column = depth % keyed_columns(laying.d), bits = key_bits(laying.d), below
    if 8 * count > laying.key_count:
        deepest = min(depth + laying.least_depth + 2, bits)
    if depth >= laying.least_depth and (
        count <= CELL_ROWS or depth >= deepest
        or laying.keys[first] == laying.keys[first + count - 1]
    ):
        place_pair(laying, volume)
        return
    cdef double middle = key + <int64_t>(<uint64_t>1 << bits - depth - 1)
    cdef double corner = laying.corner[column]
    below = count_below(laying.keys + first, count, middle)
    laying.sides[column] /= 2
    fill_cell(laying, key, volume / 2, depth + 1, first, below, deepest)
    laying.corner[column] += laying.sides[column]
    fill_cell(laying, middle, volume / 2, depth + 1, first + below, count - below, deepest)
    laying.corner[column] = corner
    laying.sides[column] *= 2


cdef inline Lattice lay_nodes(
    Host* host, const double* points, size_t n, size_t d, double least_count
) noexcept nogil:
    """Nodes for the unit cube: at least so many, and more where the points are dense."""
    cdef Laying laying
    cdef size_t j
    laying.nodes, laying.d, laying.random = Lattice(0, NULL, NULL), d, 1
    laying.keys, laying.key_count = sorted_keys(host, points, n, d, 0, 1).keys, n
    laying.least_depth = 0
    while ldexp(2, <int>laying.least_depth) < min(least_count, 6e7):
        laying.least_depth += 1
    for j in range(keyed_columns(d)):
        laying.corner[j], laying.sides[j] = 0, 1
    if host.status == OK:
        fill_cell(&laying, 0, 1, 0, 0, n, 0)
    laying.nodes = Lattice(
        0, take_doubles(host, laying.nodes.count * d), take_doubles(host, laying.nodes.count)
    )
    if host.status == OK:
        fill_cell(&laying, 0, 1, 0, 0, n, 0)
    give_back(host, <double*>laying.keys, 2 * n, sizeof(double))
    return laying.nodes


cdef inline double nodes_wanted(size_t n, double filled) noexcept nogil:
    """For n rows in a support that fills this share of the cube."""
    return max(512.0, min(<double>n, 4096 + n / 4.0)) / max(filled, 1 / 64.0)
