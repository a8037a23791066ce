# cython: cdivision=True
#
# Rows that share a place are one *site*. The method sees only sites, in an order that depends on
# their places alone, so the order of the rows cannot matter.

from libc.math cimport INFINITY, frexp, ldexp
from libc.stdint cimport int32_t

from ..host cimport OK, OUT_OF_RANGE, Host, fail, take, take_doubles
from ..runtime.arrays cimport Interval, extent, sum_of
from ..sort.cache_sort cimport Pairs


cdef struct Sites:
    size_t count
    size_t d
    double* points  # row-major
    int32_t* starts  # of each site's rows in `order`, and the end of the last
    const double* order  # row numbers; NULL if the y to be loaded is in this order already
    # One column of y, less `centre` and over `unit`, which keeps its squares in range:
    double* means
    double* scatter  # the sum of squares about each site's mean; NULL if no rows share a site
    double centre
    double unit
    bint varies


cdef inline double rows_at(const Sites* sites, size_t site) noexcept nogil:
    return sites.starts[site + 1] - sites.starts[site]


cdef inline size_t row_total(const Sites* sites) noexcept nogil:
    return sites.starts[sites.count] - sites.starts[0]


cdef inline size_t row_at(const Sites* sites, size_t position) noexcept nogil:
    return position if sites.order == NULL else <size_t><int32_t>sites.order[position]


cdef inline void pool_ties(
    Host* host, Sites* sites, Pairs sorted, size_t n, double jitter
) noexcept nogil:
    """Makes sites of n sorted values, in place. Those within `jitter`, or rounding, are tied."""
    cdef double* x = sorted.keys
    cdef int32_t* starts = <int32_t*>take(host, n + 1, sizeof(int32_t))
    cdef size_t count = 0, i
    if host.status != OK:
        return
    cdef double limit = -INFINITY
    for i in range(n):
        if x[i] > limit:
            x[count], starts[count] = x[i], <int32_t>i
            limit, count = x[i] + max(jitter, 2e-14 * abs(x[i])), count + 1
    starts[count] = <int32_t>n
    sites[0] = Sites(count, 1, x, starts, sorted.values, NULL, NULL, 0, 1, False)


cdef inline bint is_in_range(Host* host, const Sites* sites) noexcept nogil:
    """Fails unless a double holds the range of these ascending sites, and its inverse."""
    if not 1e-300 < sites.points[sites.count - 1] - sites.points[0] < 1e307:
        fail(host, OUT_OF_RANGE)
    return host.status == OK


cdef inline void keep_sites(Sites* sites, size_t first, size_t end) noexcept nogil:
    sites.points += first
    sites.starts += first
    sites.count = end - first


cdef inline void take_column_room(Host* host, Sites* sites) noexcept nogil:
    sites.means = take_doubles(host, row_total(sites))
    sites.scatter = take_doubles(host, sites.count) if row_total(sites) > sites.count else NULL


cdef inline void load_column(Sites* sites, const double* y, size_t stride) noexcept nogil:
    cdef size_t n = row_total(sites), offset = sites.starts[0], site, i
    cdef double* values = sites.means
    cdef double mean, squares
    cdef int exponent = 0
    for i in range(n):
        values[i] = y[row_at(sites, offset + i) * stride]
    cdef Interval span = extent(values, n)
    frexp(max(span.high / 2 - span.low / 2, 1e-20 * abs(span.low), 1e-300), &exponent)
    cdef double centre = min(max(span.low, 0.0), span.high), scale = ldexp(1, -1 - exponent)
    sites.centre, sites.unit, sites.varies = centre, 1 / scale, span.high > span.low
    for i in range(n):
        values[i] = (values[i] - centre) * scale
    for site in range(sites.count if sites.scatter != NULL else 0):
        n, mean, squares = sites.starts[site + 1] - sites.starts[site], values[0], 0
        if n > 1:
            mean = sum_of(values, n) / n
            for i in range(n):
                squares += (values[i] - mean) * (values[i] - mean)
        sites.means[site], sites.scatter[site] = mean, squares
        values += n


cdef inline double row_noise(const Sites* sites, size_t site, double nugget) noexcept nogil:
    """A row's variance: what the site's own rows show, and the nugget as four more."""
    if sites.scatter == NULL:
        return nugget
    return (4 * nugget + sites.scatter[site]) / (3 + rows_at(sites, site))
