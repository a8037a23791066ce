# cython: cdivision=True
#
# From neighbour distances to the answer: the distances themselves, densities or a sum.
#
# A search supplies a Finder, which gives the radii of a BLOCK of points in the search's own order.
# They are used at once, so nothing of size n by k is ever stored. The blocks are grouped into
# tasks by n alone, and each task keeps its own sums, so `workers` cannot change a bit.

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int32_t

from .. cimport simd
from ..host cimport (
    NOT_FINITE,
    OK,
    OUT_OF_RANGE,
    ZERO_DISTANCE,
    Host,
    fail,
    run,
    stopped,
    take,
    take_doubles,
    touch_pages,
)
from ..request cimport DENSITY, ORDERED, THETA, Request, query_count
from ..simd cimport Vec
from .arrays cimport Interval, ceil_div, extent, round_up, sum_lanes
from .wide cimport Wide, narrow, wide_inverse, wide_power, wide_product, wide_sum


cdef enum:
    BLOCK = 256
    MAX_TASKS = 256

# Sets radii[j * BLOCK + i] to the ks[j]-th distance of the point at position start + i.
ctypedef void (*Finder)(
    void* search, size_t worker, size_t start, size_t count, double* radii
) noexcept nogil

cdef struct Report:
    Host* host
    const Request* request
    Finder find
    void* search
    const double* carried  # in the search's order: see `values_to_carry`
    size_t task_size
    Wide unit_ball
    double* radii  # for each worker
    Wide* sums  # for each task


cdef inline Wide unit_ball_volume(size_t d) noexcept nogil:
    cdef Wide volume = Wide(2 if d & 1 else 1, 0)
    cdef size_t dimension
    for dimension in range(2 + (d & 1), d + 1, 2):
        volume = wide_product(volume, Wide(6.283185307179586 / dimension, 0))
    return volume


cdef inline Vec power(Vec base, size_t exponent) noexcept nogil:
    cdef Vec result = base if exponent & 1 else simd.splat(1)
    while exponent > 1:
        exponent >>= 1
        base = simd.mul(base, base)
        if exponent & 1:
            result = simd.mul(result, base)
    return result


cdef inline bint is_all_zero(const double* values, size_t count) noexcept nogil:
    cdef Interval span = extent(values, count)
    return span.low == 0 and span.high == 0


cdef inline Wide sum_terms(
    const Report* report, const double* y, const double* radii, size_t count
) noexcept nogil:
    """The sum of y R^d: in doubles, or term by term if that overflows or underflows."""
    cdef size_t d = report.request.x.d, i
    cdef bint allow_zero = report.request.quantity == ORDERED
    cdef Vec total = simd.splat(0), smallest = simd.splat(INFINITY), volumes
    for i in range(0, count, 8):
        volumes = simd.load_first(radii + i, count - i, 1)
        if d > 1:
            volumes = power(volumes, d)
        smallest = simd.min(smallest, volumes)
        total = simd.add(total, simd.mul(volumes, simd.load_first(y + i, count - i, 0)))
    cdef Wide result = Wide(sum_lanes(total), 0)
    if isfinite(result.value) and (allow_zero or not simd.less(smallest, simd.splat(DBL_MIN))):
        # In a tiny sum, products that underflowed can matter.
        if abs(result.value) > 1e-290 or is_all_zero(y, count) or is_all_zero(radii, count):
            return result

    result = Wide(0, 0)
    for i in range(count):
        if not isfinite(y[i]):
            fail(report.host, NOT_FINITE)
        elif radii[i] == 0 and not allow_zero:
            fail(report.host, ZERO_DISTANCE)
        elif radii[i] == INFINITY:
            fail(report.host, OUT_OF_RANGE)
        else:
            result = wide_sum(result, wide_product(Wide(y[i], 0), wide_power(radii[i], d)))
    return result


cdef inline void add_block(
    const Report* report, const double* carried, const double* radii, size_t count, Wide* sums
) noexcept nogil:
    cdef size_t columns = report.request.y_columns, k_count = report.request.k_count, column, i, j
    cdef double[BLOCK] gathered
    cdef const double* y = carried if columns == 1 else <const double*>gathered
    for column in range(columns):
        if columns > 1:
            for i in range(count):
                gathered[i] = report.request.y[<int32_t>carried[i] * columns + column]
        for j in range(k_count):
            sums[j] = wide_sum(sums[j], sum_terms(report, y, radii + j * BLOCK, count))
        sums += k_count


cdef inline void to_densities(
    const Report* report, size_t k, double* radii, size_t count
) noexcept nogil:
    cdef size_t d = report.request.x.d, i
    cdef Wide factor = wide_product(
        Wide(<double>k / report.request.x.n, 0), wide_inverse(report.unit_ball)
    )
    cdef double plain_factor = 0
    cdef Vec volumes, densities
    cdef bint plain = narrow(factor, &plain_factor)
    cdef size_t done = 0
    while plain and done < count:
        volumes = power(simd.load_first(radii + done, count - done, radii[done]), d)
        densities = simd.div(simd.splat(plain_factor), volumes)
        plain = not (
            simd.less(simd.min(volumes, densities), simd.splat(DBL_MIN))
            | simd.less(simd.splat(DBL_MAX), densities)
        )
        if plain:
            simd.store(radii + done, densities)
            done += 8
    for i in range(done, count):
        if radii[i] == 0:
            fail(report.host, ZERO_DISTANCE)
        elif radii[i] == INFINITY or not narrow(
            wide_product(factor, wide_inverse(wide_power(radii[i], d))), radii + i
        ):
            fail(report.host, OUT_OF_RANGE)


cdef inline void write_block(
    const Report* report, const double* rows, double* radii, size_t count
) noexcept nogil:
    cdef size_t k_count = report.request.k_count, i, j
    cdef double* out = report.request.out
    for j in range(k_count):
        if report.request.quantity == DENSITY:
            to_densities(report, report.request.ks[j], radii + j * BLOCK, count)
        elif extent(radii + j * BLOCK, count).high == INFINITY:
            fail(report.host, OUT_OF_RANGE)
    if k_count == 1:
        for i in range(count):
            out[<int32_t>rows[i]] = abs(radii[i])  # a search may give -0.0
        return
    for i in range(count):
        for j in range(k_count):
            out[<int32_t>rows[i] * k_count + j] = abs(radii[j * BLOCK + i])


cdef inline size_t sums_per_task(const Request* request) noexcept nogil:
    """Rounded up to whole cache lines, which threads then do not share."""
    return round_up(request.y_columns * request.k_count, 4)


cdef inline void report_task(void* job, size_t task, size_t worker) noexcept nogil:
    cdef const Report* report = <Report*>job
    cdef const Request* request = report.request
    cdef double* radii = report.radii + worker * request.k_count * BLOCK
    cdef Wide* sums = report.sums + task * sums_per_task(request)
    cdef size_t start = task * report.task_size, count, j
    cdef size_t end = min(start + report.task_size, query_count(request))
    for j in range(request.y_columns * request.k_count):
        sums[j] = Wide(0, 0)
    while start < end and report.host.status == OK:
        count = min(end - start, <size_t>BLOCK)
        report.find(report.search, worker, start, count, radii)
        if report.host.status != OK:
            return
        if request.y_columns > 0:
            add_block(report, report.carried + start, radii, count, sums)
        else:
            write_block(report, report.carried + start, radii, count)
        start += count
        if start % (16 * BLOCK) == 0:
            stopped(report.host, worker)


cdef inline void answer(
    Host* host, const Request* request, Finder find, void* search, const double* carried,
    size_t workers,
) noexcept nogil:
    """Runs a search over all its points and fills `request.out`."""
    cdef size_t n = query_count(request), stride = sums_per_task(request)
    cdef size_t task_size = round_up(
        max(ceil_div(n, MAX_TASKS), <size_t>(8192 if request.x.d == 1 else 1)), BLOCK
    )
    cdef size_t tasks = ceil_div(n, task_size), task, j
    cdef Report report = Report(
        host, request, find, search, carried, task_size, unit_ball_volume(request.x.d),
        take_doubles(host, workers * request.k_count * BLOCK),
        <Wide*>take(host, tasks * stride, sizeof(Wide)),
    )
    if request.y_columns == 0:
        touch_pages(host, request.out, n * request.k_count)
    run(host, report_task, &report, tasks, workers)

    cdef Wide total
    for j in range(request.y_columns * request.k_count if host.status == OK else 0):
        total = report.sums[j]
        for task in range(1, tasks):
            total = wide_sum(total, report.sums[task * stride + j])
        if request.quantity == THETA:
            total = wide_product(total, report.unit_ball)
        total = wide_product(total, Wide(1.0 / request.ks[j % request.k_count], 0))
        if not narrow(total, request.out + j):
            fail(host, OUT_OF_RANGE)
