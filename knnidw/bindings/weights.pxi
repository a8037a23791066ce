# The passes behind `estimate`. Its Python layer owns every array here, and keeps them contiguous:
# x is sorted, and y has a row for each of the user's columns.

from libc.math cimport frexp, ldexp
from libc.stdint cimport int32_t
from libc.string cimport memset

from .core.integrate.interval cimport (
    ROOMS,
    Block,
    Tiling,
    add_block_to_ladders,
    find_residuals,
    find_weights,
    keep,
    lay_block,
    most_rows,
)
from .core.integrate.rung cimport Misfits, Rung, add_to_rung, mean
from .core.integrate.spacing cimport WideGap, describe_end, find_wide_gap, level_size, merge_levels
from .core.runtime.arrays cimport Interval, extent


cdef extern from "Python.h":
    int raise_signals "PyErr_CheckSignals" () except -1


cdef enum:
    BLOCKS_PER_SIGNAL = 64
    ROWS_PER_SIGNAL = 262144


cdef inline object new_table(size_t rows, size_t columns):
    cdef cnp.npy_intp[2] shape = [rows, columns]
    return cnp.PyArray_EMPTY(2, shape, cnp.NPY_DOUBLE, 0)


def gather_columns(y, rows):
    """The given rows of y, transposed, with each column divided by a power of two near its size.

    Returns those powers too. Squares and fourth powers are then safe at any scale of y.
    """
    cdef Points source = points_of(y)
    cdef size_t n = row_count(rows), column, start, i
    gathered, units = new_table(source.d, n), []
    cdef const double* order = doubles(rows)
    cdef double* target = doubles(gathered)
    cdef Interval span
    cdef int exponent
    cdef double scale
    for column in range(source.d):
        for start in range(0, n, ROWS_PER_SIGNAL):
            with nogil:
                for i in range(start, min(start + ROWS_PER_SIGNAL, n)):
                    target[i] = source.values[<Py_ssize_t>order[i] * source.row_stride]
            raise_signals()
        with nogil:
            span = extent(target, n)
            frexp(max(-span.low, span.high, 1e-300), &exponent)
            scale = ldexp(1, 1 - exponent)
            for i in range(n):
                target[i] *= scale
        if not all_finite(target, n):
            raise NotFiniteError("y holds a missing or infinite value")
        units.append(1 / scale)
        source.values += source.column_stride
        target += n
    return gathered, units


def count_levels(x):
    """The number of distinct values, after those that differ only by rounding are made equal."""
    cdef double* values = doubles(x)
    cdef Py_ssize_t n = row_count(x), levels
    with nogil:
        levels = merge_levels(values, n)
    return levels


def describe_ends(x):
    cdef Py_ssize_t n = row_count(x)
    return describe_end(doubles(x), n, 1), describe_end(doubles(x) + n - 1, n, -1)


def wide_gaps(x, double width):
    """(the row above, width, thinning) for each gap wider than `width` row spacings."""
    cdef const double* values = doubles(x)
    cdef Py_ssize_t n = row_count(x), row = 0
    cdef WideGap gap
    gaps = []
    while True:
        with nogil:
            row = find_wide_gap(values, n, width, row, &gap)
        if row == n:
            return gaps
        gaps.append((row, gap.width, gap.thinning))


def local_means(x, y, Py_ssize_t start, Py_ssize_t stop):
    """Each column's mean over the rows from start to stop, and all that are tied with them."""
    cdef Py_ssize_t n = row_count(x), columns = row_count(y), column
    start, stop = max(start, 0), min(stop, n)
    start -= level_size(doubles(x) + start, start + 1, -1, 0) - 1
    stop += level_size(doubles(x), n, 1, stop - 1) - 1
    return [mean(doubles(y) + column * n + start, stop - start) for column in range(columns)]


cdef Tiling tiling_of(x, piece, double size, Py_ssize_t top_k, room) except *:
    cdef Py_ssize_t start, stop
    start, stop, before, after = piece
    return Tiling(
        doubles(x) + start, stop - start, before, after, 1 / size, top_k, doubles(room)
    )


def scalar_terms(x, y, pieces, double size, bint tied, Py_ssize_t k):
    """The weights at k, as shares of `size`, and the residuals of each of y's rows.

    A piece is (start, stop, before, after): its rows, and how far it reaches beyond them.
    """
    cdef Py_ssize_t n = row_count(x), columns = row_count(y), offset, column
    room = new_doubles(ROOMS * most_rows(n, tied, k))
    weights, residuals = new_doubles(n), new_table(columns, n)
    cdef const double* values = doubles(y)
    cdef double* all_weights = doubles(weights)
    cdef double* all_residuals = doubles(residuals)
    cdef Misfits unused = Misfits(0, 0, 0)
    cdef Tiling tiling
    cdef Block block
    for piece in pieces:
        tiling, offset, block.stop = tiling_of(x, piece, size, k, room), piece[0], 0
        while block.stop < tiling.n:
            with nogil:
                block = lay_block(&tiling, block.stop)
                find_weights(&block, k)
                keep(&block, block.weights, all_weights + offset)
                for column in range(columns):
                    find_residuals(&tiling, &block, values + column * n + offset, &unused)
                    keep(&block, block.residuals, all_residuals + column * n + offset)
            raise_signals()
    return weights, residuals


def line_weights(ordered, double lower, double upper, Py_ssize_t k):
    """The lengths that ascending values stand for, evened out over about k rows.

    They tile [lower, upper], which must hold the values. Tied rows get equal weights.
    """
    cdef Py_ssize_t n = row_count(ordered)
    x = ordered.copy()
    pieces = [(0, n, x[0] - lower, upper - x[n - 1])]
    return scalar_terms(x, new_table(0, n), pieces, 1, count_levels(x) < n, k)[0]


def scalar_ladders(x, y, pieces, double size, bint tied, ks):
    """For each of y's rows, the rungs at up to 8 ascending `ks`, and the misfits."""
    cdef Py_ssize_t n = row_count(x), columns = row_count(y), k_count = len(ks), column, j
    cdef Py_ssize_t[8] counts
    for j in range(k_count):
        counts[j] = ks[j]
    cdef size_t sums = columns * (sizeof(Misfits) + k_count * sizeof(Rung)) // sizeof(double)
    cdef Py_ssize_t rows = most_rows(n, tied, counts[k_count - 1])
    room = new_doubles((ROOMS + columns) * rows + sums)
    cdef double* noise = doubles(room) + ROOMS * rows
    cdef Misfits* misfits = <Misfits*>memset(noise + columns * rows, 0, sums * sizeof(double))
    cdef Rung* rungs = <Rung*>(misfits + columns)
    cdef const double* values
    cdef Tiling tiling
    cdef Block block
    for piece in pieces:
        tiling, block.stop = tiling_of(x, piece, size, counts[k_count - 1], room), 0
        values = doubles(y) + <Py_ssize_t>piece[0]
        while block.stop < tiling.n:
            with nogil:
                for j in range(BLOCKS_PER_SIGNAL):
                    block = lay_block(&tiling, block.stop)
                    add_block_to_ladders(
                        &tiling, &block, values, n, columns, counts, k_count, noise, rungs, misfits
                    )
                    if block.stop == tiling.n:
                        break
            raise_signals()
    ladders = [[rungs[column * k_count + j] for j in range(k_count)] for column in range(columns)]
    return ladders, [misfits[column] for column in range(columns)]


def ladder_of(weights, y, residuals):
    """One column's rungs, from a row of weights for each."""
    cdef Py_ssize_t n = row_count(y), k_count = row_count(weights), j
    cdef const double* first = doubles(weights)
    cdef Rung rung
    ladder = []
    for j in range(k_count):
        rung = Rung(0, 0, 0, 0, 0)
        add_to_rung(
            &rung, first + j * n, first + max(j - 1, 0) * n, doubles(y), doubles(residuals), n
        )
        ladder.append(rung)
    return ladder
