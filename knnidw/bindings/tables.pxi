# The passes behind the models. A table has shape (variables, rows).

from .core.runtime.tables cimport (
    Table,
    add_by_group,
    add_cross,
    add_product,
    add_quadratic,
    find_ranks,
    find_scores,
    to_integers,
)


cdef Table table_of(object array, size_t variables, size_t rows) except *:
    """A view of an array of that shape, or of `rows` values if there is one variable."""
    if not (
        cnp.PyArray_CheckExact(array)
        and cnp.PyArray_TYPE(<cnp.ndarray>array) == cnp.NPY_DOUBLE
        and (array.shape == (variables, rows) or (variables == 1 and array.shape == (rows,)))
        and (rows <= 1 or array.strides[array.ndim - 1] == 8)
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
    cdef bint symmetric = left is right
    with nogil:
        add_cross(first, second, factors, symmetric, sums)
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


def ranks(marks, values):
    """`np.searchsorted(marks, values)`, for ascending marks and no NaN."""
    cdef cnp.npy_intp rows = len(values)
    cdef Table ladder = table_of(marks, 1, len(marks)), queries = table_of(values, 1, rows)
    found = cnp.PyArray_EMPTY(1, &rows, cnp.NPY_INTP, 0)
    cdef Py_ssize_t* places = <Py_ssize_t*>cnp.PyArray_DATA(<cnp.ndarray>found)
    with nogil:
        find_ranks(ladder, queries, places)
    return found


def group_sums(table, cnp.ndarray groups not None, size_t count):
    """The sum of each variable in each of `count` groups."""
    if groups.ndim != 1 or groups.dtype != "intp" or not is_contiguous(groups):
        raise TypeError("groups must be a contiguous intp vector")
    cdef Table source = table_of(table, len(table), len(groups))
    cdef cnp.npy_intp[2] shape = [source.variables, count]
    total = cnp.PyArray_ZEROS(2, shape, cnp.NPY_DOUBLE, 0)
    cdef Table sums = table_of(total, source.variables, count)
    if not add_by_group(source, <Py_ssize_t*>cnp.PyArray_DATA(groups), sums):
        raise ValueError(f"groups must be from 0 to below {count}")
    return total


def stage_scores(residual, spread, leverage, double typical, double clip):
    """The first stage's scores for location and for spread, as a table."""
    cdef size_t rows = len(residual)
    cdef double* residuals = table_of(residual, 1, rows).values
    cdef double* spreads = table_of(spread, 1, rows).values
    cdef double* leverages = table_of(leverage, 1, rows).values
    padded = new_doubles(2 * (rows + 7)).reshape(2, rows + 7)
    cdef Table scores = table_of(padded, 2, rows + 7)
    with nogil:
        find_scores(residuals, spreads, leverages, rows, typical, clip, scores)
    return padded[:, :rows]


def sort_to(values, keys, rows):
    """`sort` into the caller's memory. Returns the row numbers, which it keeps in `rows`."""
    cdef size_t count = len(values)
    cdef double* source = table_of(values, 1, count).values
    cdef Pairs target = Pairs(table_of(keys, 1, count).values, table_of(rows, 1, count).values)
    cdef Call call
    cdef Host* host = begin(&call, 1)
    with nogil:
        if not all_finite(source, count):
            fail(host, NOT_FINITE)
        sort_into(host, source, NULL, count, target)
    end(&call)
    to_integers(target.values, count)
    return rows.view("int64").astype("intp", copy=False)
