# cython: cdivision=True
# Passes over a table of a few variables and many rows, for the models.
# BLAS and NumPy are tuned for other shapes, and take several times as long on these.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .. cimport simd
from ..simd cimport Vec, add, load, load_first, mul, splat, store
from .arrays cimport Interval, extent


cdef enum:
    STRIP = 256  # rows at a time, so that a strip of every variable stays in the first cache

cdef struct Table:
    double* values  # variable j starts at values + j * stride
    size_t variables
    size_t rows
    size_t stride


cdef inline size_t strip_length(Table table, size_t start) noexcept nogil:
    return table.rows - start if table.rows - start < STRIP else STRIP


cdef inline double total_of(Vec sums) noexcept nogil:
    cdef double[8] lanes
    store(lanes, sums)
    return (
        ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3]))
        + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))
    )


cdef inline void add_dots(
    const double* weighted, const double* first, size_t stride, size_t wanted, size_t count,
    double* totals,
) noexcept nogil:
    """Adds the dot products of `weighted` with up to three variables, which share its loads."""
    cdef const double* second = first + stride * (wanted > 1)
    cdef const double* third = second + stride * (wanted > 2)
    cdef Vec a = splat(0), b = splat(0), c = splat(0), factor
    cdef size_t i = 0
    while i + 8 <= count:
        factor = load(weighted + i)
        a = add(a, mul(factor, load(first + i)))
        b = add(b, mul(factor, load(second + i)))
        c = add(c, mul(factor, load(third + i)))
        i += 8
    if i < count:
        factor = load_first(weighted + i, count - i, 0)
        a = add(a, mul(factor, load_first(first + i, count - i, 0)))
        b = add(b, mul(factor, load_first(second + i, count - i, 0)))
        c = add(c, mul(factor, load_first(third + i, count - i, 0)))
    totals[0] += total_of(a)
    if wanted > 1:
        totals[1] += total_of(b)
    if wanted > 2:
        totals[2] += total_of(c)


cdef inline void mix(
    const double* coefficients, Table table, size_t start, size_t count, double* mixed
) noexcept nogil:
    """A linear combination of the variables, over one strip."""
    cdef size_t i = 0, j
    cdef const double* values
    cdef Vec a, b, c, d, coefficient
    while i + 32 <= count:
        a = b = c = d = splat(0)
        for j in range(table.variables):
            coefficient = splat(coefficients[j])
            values = table.values + j * table.stride + start + i
            a = add(a, mul(coefficient, load(values)))
            b = add(b, mul(coefficient, load(values + 8)))
            c = add(c, mul(coefficient, load(values + 16)))
            d = add(d, mul(coefficient, load(values + 24)))
        store(mixed + i, a)
        store(mixed + i + 8, b)
        store(mixed + i + 16, c)
        store(mixed + i + 24, d)
        i += 32
    for i in range(i, count):
        mixed[i] = 0
        for j in range(table.variables):
            mixed[i] += coefficients[j] * table.values[j * table.stride + start + i]


cdef inline void add_cross(
    Table left, Table right, const double* weights, bint symmetric, double* total
) noexcept nogil:
    """Adds the sum over rows of weight * left * right' to the row-major `total`."""
    cdef double[STRIP] weighted
    cdef size_t start = 0, width = right.variables, count, i, a, b
    while start < left.rows:
        count = strip_length(left, start)
        for a in range(left.variables):
            for i in range(count):
                weighted[i] = left.values[a * left.stride + start + i] * weights[start + i]
            for b in range(a if symmetric else 0, width, 3):
                add_dots(
                    weighted, right.values + b * right.stride + start, right.stride, width - b,
                    count, total + a * width + b,
                )
        start += count
    if symmetric:
        for a in range(width):
            for b in range(a):
                total[a * width + b] = total[b * width + a]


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


cdef inline size_t rank_of(const double* marks, size_t count, double value) noexcept nogil:
    cdef size_t rank = 0, half
    while count > 0:
        half = (count + 1) // 2
        rank += half * (marks[rank + half - 1] < value)
        count //= 2
    return rank


cdef inline void find_ranks(Table marks, Table values, Py_ssize_t* ranks) noexcept nogil:
    """The number of ascending `marks` below each value.

    A strip's bisections go in step, so none waits for a load or a branch. They start from the
    marks within the strip's range, which are few if the values are nearly in order.
    """
    cdef size_t start = 0, count, first, left, half, i
    cdef Interval span
    while start < values.rows:
        count = strip_length(values, start)
        span = extent(values.values + start, count)
        first = rank_of(marks.values, marks.rows, span.low)
        left = rank_of(marks.values, marks.rows, span.high) - first
        for i in range(start, start + count):
            ranks[i] = first
        while left > 0:
            half = (left + 1) // 2
            for i in range(start, start + count):
                ranks[i] += half * (marks.values[ranks[i] + half - 1] < values.values[i])
            left //= 2
        start += count


cdef inline void to_integers(double* values, size_t count) noexcept nogil:
    """Overwrites each whole number with the bytes of its int64."""
    cdef int64_t whole
    cdef size_t i
    for i in range(count):
        whole = <int64_t>values[i]
        memcpy(values + i, &whole, 8)


cdef inline bint add_by_group(Table table, const Py_ssize_t* groups, Table sums) noexcept nogil:
    """Adds each row to the row of `sums` that its group names. False if there is no such row."""
    cdef size_t i, j
    for i in range(table.rows):
        if <size_t>groups[i] >= sums.rows:
            return False
        for j in range(table.variables):
            sums.values[j * sums.stride + groups[i]] += table.values[j * table.stride + i]
    return True


cdef inline void find_scores(
    const double* residuals, const double* spreads, const double* leverages, size_t count,
    double typical, double clip, Table scores,
) noexcept nogil:
    """The two variables of `scores` in models/_first_stage.py, for `count` rounded up to eight."""
    cdef Vec residual, spread, ratio, lost, size
    cdef size_t i
    for i in range(0, count, 8):
        residual = load_first(residuals + i, count - i, 0)
        spread = load_first(spreads + i, count - i, 1)
        ratio = simd.div(splat(typical), spread)
        lost = mul(load_first(leverages + i, count - i, 0), mul(ratio, ratio))
        size = simd.min(simd.sqrt(add(mul(residual, residual), lost)), splat(clip))
        residual = simd.min(simd.max(residual, splat(-clip)), splat(clip))
        store(scores.values + i, simd.div(residual, spread))
        store(scores.values + scores.stride + i, simd.sub(size, splat(1)))
