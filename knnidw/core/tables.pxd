# cython: cdivision=True
# Products of a small matrix with a table of a few variables and many rows, for the models.
# BLAS is tuned for other shapes, and takes several times as long on these.

from .simd cimport Vec, add, load, load_first, mul, splat, store


cdef enum:
    STRIP = 256  # rows at a time, so that a strip of every variable stays in the first cache

cdef struct Table:
    double* values  # variable j starts at values + j * stride
    size_t variables
    size_t rows
    size_t stride


cdef inline size_t strip_length(Table table, size_t start) noexcept nogil:
    return table.rows - start if table.rows - start < STRIP else STRIP


cdef inline double dot(const double* a, const double* b, size_t count) noexcept nogil:
    cdef Vec even = splat(0), odd = splat(0)
    cdef double[8] lanes
    cdef size_t i = 0
    while i + 16 <= count:
        even = add(even, mul(load(a + i), load(b + i)))
        odd = add(odd, mul(load(a + i + 8), load(b + i + 8)))
        i += 16
    while i < count:
        even = add(even, mul(load_first(a + i, count - i, 0), load_first(b + i, count - i, 0)))
        i += 8
    store(lanes, add(even, odd))
    return (
        ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3]))
        + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))
    )


cdef inline void mix(
    const double* coefficients, Table table, size_t start, size_t count, double* mixed
) noexcept nogil:
    """A linear combination of the variables, over one strip."""
    cdef size_t i, j
    cdef double coefficient
    for i in range(count):
        mixed[i] = 0
    for j in range(table.variables):
        coefficient = coefficients[j]
        for i in range(count):
            mixed[i] += coefficient * table.values[j * table.stride + start + i]


cdef inline void add_cross(
    Table left, Table right, const double* weights, double* total
) noexcept nogil:
    """Adds the sum over rows of weight * left * right' to the row-major `total`."""
    cdef double[STRIP] weighted
    cdef size_t start = 0, count, i, a, b
    while start < left.rows:
        count = strip_length(left, start)
        for a in range(left.variables):
            for i in range(count):
                weighted[i] = left.values[a * left.stride + start + i] * weights[start + i]
            for b in range(right.variables):
                total[a * right.variables + b] += dot(
                    weighted, right.values + b * right.stride + start, count
                )
        start += count


cdef inline void add_product(
    const double* matrix, Table table, const double* weights, Table target
) noexcept nogil:
    """Adds weight * (matrix @ row) to each row of `target`."""
    cdef double[STRIP] mixed
    cdef size_t start = 0, count, i, a
    while start < table.rows:
        count = strip_length(table, start)
        for a in range(target.variables):
            mix(matrix + a * table.variables, table, start, count, mixed)
            for i in range(count):
                target.values[a * target.stride + start + i] += mixed[i] * weights[start + i]
        start += count


cdef inline void add_quadratic(const double* matrix, Table table, double* forms) noexcept nogil:
    """Adds row' @ matrix @ row to each of `forms`."""
    cdef size_t start = 0, a
    cdef Table strip = table
    while start < table.rows:
        strip.values, strip.rows = table.values + start, strip_length(table, start)
        for a in range(table.variables):
            add_product(
                matrix + a * table.variables,
                strip,
                strip.values + a * table.stride,
                Table(forms + start, 1, strip.rows, 0),
            )
        start += strip.rows
