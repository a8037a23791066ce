# The matrix products behind the models. A table has shape (variables, rows).

from .core.tables cimport Table, add_cross, add_product, add_quadratic


cdef Table table_of(object array, size_t variables, size_t rows) except *:
    """A view of an array of that shape, or of `rows` values if there is one variable."""
    if not (
        cnp.PyArray_CheckExact(array)
        and cnp.PyArray_TYPE(<cnp.ndarray>array) == cnp.NPY_DOUBLE
        and (array.shape == (variables, rows) or (variables == 1 and array.shape == (rows,)))
        and (rows == 1 or array.strides[array.ndim - 1] == 8)
        and array.strides[0] >= 0
    ):
        raise TypeError(f"expected float64 of shape ({variables}, {rows}) with adjacent rows")
    return Table(doubles(array), variables, rows, array.strides[0] // 8)


def cross(left, right, weights):
    """The sum over rows of weight * left * right'."""
    cdef size_t rows = len(weights)
    cdef Table first = table_of(left, len(left), rows), second = table_of(right, len(right), rows)
    cdef double* factors = table_of(weights, 1, rows).values
    cdef cnp.npy_intp[2] shape = [first.variables, second.variables]
    total = cnp.PyArray_ZEROS(2, shape, cnp.NPY_DOUBLE, 0)
    cdef double* sums = doubles(total)
    with nogil:
        add_cross(first, second, factors, sums)
    return total


def accumulate(target, matrix, table, weights):
    """Adds `matrix @ table * weights` to `target`."""
    cdef size_t rows = len(weights)
    cdef Table source = table_of(table, len(table), rows)
    cdef Table sums = table_of(target, len(target), rows)
    cdef double* factors = table_of(weights, 1, rows).values
    flat = matrix.ravel()
    cdef double* coefficients = table_of(flat, 1, sums.variables * source.variables).values
    with nogil:
        add_product(coefficients, source, factors, sums)


def quadratic(matrix, table):
    """Each row's `row' @ matrix @ row`."""
    cdef cnp.npy_intp rows = table.shape[1]
    cdef Table source = table_of(table, len(table), rows)
    flat = matrix.ravel()
    cdef double* coefficients = table_of(flat, 1, source.variables * source.variables).values
    forms = cnp.PyArray_ZEROS(1, &rows, cnp.NPY_DOUBLE, 0)
    cdef double* sums = doubles(forms)
    with nogil:
        add_quadratic(coefficients, source, sums)
    return forms
