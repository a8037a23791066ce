# The neighbour searches and the sort.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from .core.request cimport DISTANCE, ORDERED, THETA, Quantity, Request, query_count
from .core.runtime.arrays cimport all_finite
from .core.solve cimport solve
from .core.sort.cache_sort cimport Pairs
from .core.sort.sort cimport sort_into


cdef bint read_ks(object k, size_t largest, Request* request, size_t* single) except -1:
    cdef size_t j
    if type(k) is int:
        if not 1 <= k <= largest:
            return False
        single[0] = k
        request.ks = single
        request.k_count = 1
        return True
    if not (
        cnp.PyArray_CheckExact(k)
        and cnp.PyArray_TYPE(<cnp.ndarray>k) == cnp.NPY_UINTP
        and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>k)
        and cnp.PyArray_NDIM(<cnp.ndarray>k) == 1
    ):
        return False
    request.ks = <size_t*>cnp.PyArray_DATA(<cnp.ndarray>k)
    request.k_count = row_count(k)
    for j in range(request.k_count):
        if not 1 <= request.ks[j] <= largest:
            return False
    return request.k_count > 0


cdef bint read_search(Request* request, size_t* single_k, x, k, workers, queries) except -1:
    """Fills in a request for distances, or returns False if an argument is not ready for it."""
    if not (are_points(x) and type(workers) is int and 1 <= workers <= 1024):
        return False
    request[0] = Request(DISTANCE, points_of(x), Points(NULL, 0, 0, 0, 0), NULL, 0, NULL, 0, NULL)
    if queries is not None:
        if not (are_points(queries) and column_count(queries) == request.x.d):
            return False
        request.queries = points_of(queries)
    return read_ks(k, request.x.n - (queries is None), request, single_k)


def answer(int quantity, y, x, k, workers, queries=None):
    """The core's answer, or None unless every argument is valid and in the form that it reads.

    That form is float64 arrays, an int or a uintp array for k, and a positive int for workers.
    """
    cdef Request request
    cdef size_t single_k
    if not read_search(&request, &single_k, x, k, workers, queries):
        return None
    request.quantity = <Quantity>quantity

    cdef cnp.npy_intp[2] shape
    cdef int axes = 0
    if request.quantity < THETA:
        shape[0] = query_count(&request)
        axes = 1
    elif not (is_float_table(y) and is_contiguous(y) and row_count(y) == query_count(&request)):
        return None
    elif request.quantity == ORDERED and request.x.d > 1:
        return None
    else:
        request.y = doubles(y)
        request.y_columns = shape[0] = column_count(y)
        axes = is_matrix(y)
    if type(k) is not int:
        shape[axes] = request.k_count
        axes += 1

    cdef double single_result
    result = cnp.PyArray_EMPTY(axes, shape, cnp.NPY_DOUBLE, 0) if axes > 0 else None
    request.out = doubles(result) if axes > 0 else &single_result
    cdef Call call
    cdef Host* host = begin(&call, workers)
    with nogil:
        solve(host, &request)
    end(&call)
    return result if axes > 0 else single_result


def sort(x, size_t workers=1):
    """Scalar x in ascending order, and the row of each value as an int64. Ties keep row order."""
    if not (are_points(x) and column_count(x) == 1):
        raise TypeError("x must be a contiguous float64 vector")
    cdef Points points = points_of(x)
    cdef cnp.npy_intp length = points.n
    cdef int64_t row
    cdef size_t i
    keys, rows = new_doubles(points.n), cnp.PyArray_EMPTY(1, &length, cnp.NPY_INT64, 0)
    cdef Pairs target = Pairs(doubles(keys), doubles(rows))
    cdef Call call
    cdef Host* host = begin(&call, workers)
    with nogil:
        if not all_finite(points.values, points.n):
            fail(host, NOT_FINITE)
        sort_into(host, points.values, NULL, points.n, target)
        for i in range(points.n if host.status == OK else 0):  # the sort carries rows as doubles
            row = <int64_t>target.values[i]
            memcpy(target.values + i, &row, sizeof(row))
    end(&call)
    return keys, rows
