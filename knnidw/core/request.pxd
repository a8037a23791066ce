# cython: cdivision=True
#
# A question for the core. The caller checks the sizes and k; the core checks the values.

from libc.stddef cimport ptrdiff_t


cdef enum Quantity:
    DISTANCE  # R, for each point and k
    DENSITY  # k / (n c_d R^d), for each point and k
    THETA  # (c_d / k) sum y R^d, for each column of y and k
    ORDERED  # (1 / k) sum y R, where R is a spacing and may be zero

# The strides count doubles. Scalar points must be contiguous.
cdef struct Points:
    const double* values
    size_t n
    size_t d
    ptrdiff_t row_stride
    ptrdiff_t column_stride

cdef struct Request:
    Quantity quantity
    Points x
    Points queries  # NULL values: the rows of x, none of which is its own neighbour
    const size_t* ks  # each from 1 to the number of possible neighbours, in any order
    size_t k_count
    const double* y  # row-major, for THETA and ORDERED
    size_t y_columns  # 0 otherwise
    double* out  # row-major, with k as the last axis


cdef inline size_t query_count(const Request* request) noexcept nogil:
    return request.x.n if request.queries.values == NULL else request.queries.n


cdef inline size_t largest_k(const Request* request) noexcept nogil:
    cdef size_t largest = 0, j
    for j in range(request.k_count):
        largest = max(largest, request.ks[j])
    return largest


cdef inline const double* values_to_carry(const Request* request) noexcept nogil:
    """What a search reorders with the points: a single column of y, or NULL for row numbers."""
    return request.y if request.y_columns == 1 else NULL
