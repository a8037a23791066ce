# NumPy arrays as pointers, through the C API: memoryviews would triple the cost of a small call.

cimport numpy as cnp

from .core.host cimport MAX_COLUMNS, MAX_ROWS
from .core.request cimport Points

cnp.import_array()

ROW_LIMIT = MAX_ROWS
COLUMN_LIMIT = MAX_COLUMNS


cdef inline bint is_float_table(object values) noexcept:
    """Whether this is a plain float64 array of one or two dimensions, within the limits."""
    return (
        cnp.PyArray_CheckExact(values)
        and cnp.PyArray_TYPE(<cnp.ndarray>values) == cnp.NPY_DOUBLE
        and cnp.PyArray_ISBEHAVED_RO(<cnp.ndarray>values)
        and 1 <= cnp.PyArray_NDIM(<cnp.ndarray>values) <= 2
        and 1 <= row_count(values) <= <size_t>MAX_ROWS
        and 1 <= column_count(values) <= <size_t>MAX_COLUMNS
    )


cdef inline bint is_contiguous(object array) noexcept:
    return cnp.PyArray_IS_C_CONTIGUOUS(<cnp.ndarray>array)


cdef inline bint is_matrix(object array) noexcept:
    return cnp.PyArray_NDIM(<cnp.ndarray>array) == 2


cdef inline size_t row_count(object array) noexcept:
    return cnp.PyArray_DIM(<cnp.ndarray>array, 0)


cdef inline size_t column_count(object array) noexcept:
    return cnp.PyArray_DIM(<cnp.ndarray>array, 1) if is_matrix(array) else 1


cdef inline double* doubles(object array) noexcept:
    return <double*>cnp.PyArray_DATA(<cnp.ndarray>array)


cdef inline bint are_points(object x) noexcept:
    return is_float_table(x) and (column_count(x) > 1 or is_contiguous(x))


cdef inline Points points_of(object x) noexcept:
    cdef cnp.npy_intp* strides = cnp.PyArray_STRIDES(<cnp.ndarray>x)
    return Points(
        doubles(x), row_count(x), column_count(x),
        strides[0] // 8, strides[1] // 8 if is_matrix(x) else 0,
    )


cdef inline object new_doubles(size_t count):
    cdef cnp.npy_intp length = count
    return cnp.PyArray_EMPTY(1, &length, cnp.NPY_DOUBLE, 0)
