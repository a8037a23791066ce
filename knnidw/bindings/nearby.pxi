# The passes behind `estimate` for vector x. Its Python layer owns every array here, and keeps them
# contiguous. `neighbours` is an int32 table with a row of site numbers for each query.

from libc.math cimport INFINITY

from .core.integrate.kriging cimport krige
from .core.integrate.nearby cimport blend, order_by_distance, spread
from .core.integrate.sharing cimport Site, share_cell
from .core.runtime.arrays cimport fill


cdef enum:
    ENTRIES_PER_SIGNAL = 65536

cdef struct Neighbours:
    int32_t* rows
    Py_ssize_t count
    Py_ssize_t size
    Py_ssize_t batch  # rows between checks for Ctrl-C


cdef inline Neighbours neighbours_of(neighbours) noexcept:
    cdef Py_ssize_t size = column_count(neighbours)
    return Neighbours(
        <int32_t*>doubles(neighbours), row_count(neighbours), size, 1 + ENTRIES_PER_SIGNAL // size
    )


def order_neighbours(sites, queries, neighbours):
    """Sorts each row by distance, and returns a table of the least and the greatest."""
    cdef Neighbours table = neighbours_of(neighbours)
    cdef Py_ssize_t d = column_count(sites), start, i
    room, spans = new_doubles(2 * table.size + 8), new_table(table.count, 2)
    cdef const double* known = doubles(sites)
    cdef const double* wanted = doubles(queries)
    cdef double* squares = doubles(room)
    cdef Interval* target = <Interval*>doubles(spans)
    fill(squares + table.size, 8, INFINITY)
    for start in range(0, table.count, table.batch):
        with nogil:
            for i in range(start, min(start + table.batch, table.count)):
                target[i] = order_by_distance(
                    known, d, wanted + i * d, table.rows + i * table.size, table.size, squares,
                    <int32_t*>(squares + table.size + 8),
                )
        raise_signals()
    return spans


def kriging_coefficients(sites, queries, neighbours, double reach, double nugget):
    """A coefficient for each of up to 12 neighbours."""
    cdef Neighbours table = neighbours_of(neighbours)
    cdef Py_ssize_t d = column_count(sites), start
    coefficients = new_table(table.count, table.size)
    cdef const double* known = doubles(sites)
    cdef const double* wanted = doubles(queries)
    cdef double* target = doubles(coefficients)
    for start in range(0, table.count, table.batch):
        with nogil:
            krige(
                known, d, wanted + start * d, min(table.batch, table.count - start),
                table.rows + start * table.size, table.size, reach, nugget,
                target + start * table.size,
            )
        raise_signals()
    return coefficients


def blend_values(coefficients, neighbours, values):
    """Each query's sum of coefficients times the sites' values. One row of them serves all."""
    cdef Neighbours table = neighbours_of(neighbours)
    cdef Py_ssize_t stride = table.size * is_matrix(coefficients), start, i
    blended = new_doubles(table.count)
    cdef const double* factors = doubles(coefficients)
    cdef const double* source = doubles(values)
    cdef double* target = doubles(blended)
    for start in range(0, table.count, table.batch):
        with nogil:
            for i in range(start, min(start + table.batch, table.count)):
                target[i] = blend(
                    factors + i * stride, table.rows + i * table.size, table.size, source
                )
        raise_signals()
    return blended


def spread_amounts(coefficients, neighbours, amounts, totals):
    """Adds each query's amount to the sites' totals, in the shares of its coefficients."""
    cdef Neighbours table = neighbours_of(neighbours)
    cdef const double* factors = doubles(coefficients)
    cdef const double* source = doubles(amounts)
    cdef double* target = doubles(totals)
    cdef Py_ssize_t size = table.size, start, i
    for start in range(0, table.count, table.batch):
        with nogil:
            for i in range(start, min(start + table.batch, table.count)):
                spread(factors + i * size, table.rows + i * size, size, source[i], target)
        raise_signals()


def share_cells(sites, Py_ssize_t first, neighbours, double k, weights):
    """Adds to `weights` what the sites from `first` on exchange with their ordered neighbours.

    `sites` has the columns of the struct Site.
    """
    cdef Neighbours table = neighbours_of(neighbours)
    room = new_doubles(table.size)
    cdef const Site* known = <Site*>doubles(sites)
    cdef double* shares = doubles(room)
    cdef double* target = doubles(weights)
    cdef Py_ssize_t start, i
    for start in range(0, table.count, table.batch):
        with nogil:
            for i in range(start, min(start + table.batch, table.count)):
                share_cell(
                    known, first + i, table.rows + i * table.size, table.size, k, shares, target
                )
        raise_signals()
