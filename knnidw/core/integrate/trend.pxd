# cython: cdivision=True
#
# The trend: a least-squares fit that is integrated exactly, so that kriging meets only the rest.
# Its terms are polynomials for vector x, and daily and weekly waves for dates.

from libc.math cimport sqrt
from libc.stdint cimport uint8_t

from ..host cimport OK, Host, stopped, take_doubles
from ..runtime.arrays cimport Interval, ceil_div, dot, fill, sum_of
from ..runtime.elementary cimport Phasor, phasor
from .sites cimport Sites


cdef enum:
    MAX_TERMS = 64
    SITES_PER_TERM = 25
    MAX_WAVES = 5
    BATCH = 32  # points whose terms are found at once

cdef struct Trend:
    size_t terms  # 0 if there is no trend; else the first is the constant
    size_t d
    const Interval* box  # NULL for waves
    uint8_t[MAX_TERMS] parents  # each polynomial is an earlier one times a linear one
    uint8_t[MAX_TERMS] factors
    double[MAX_WAVES] frequencies  # each has a cosine and a sine
    double* cholesky  # of the terms' products, with the inverse diagonal; 0 for a dropped term
    double[MAX_TERMS] coefficients
    double* fitted  # at the sites
    double variance  # of those
    double scatter  # the mean square of the sites' residuals
    double cost  # in log likelihood, which it must repay


cdef inline void add_polynomial(Trend* trend, size_t parent, size_t factor) noexcept nogil:
    trend.parents[trend.terms], trend.factors[trend.terms] = <uint8_t>parent, <uint8_t>factor
    trend.terms += 1


cdef inline void choose_polynomials(Trend* trend, size_t d, size_t most) noexcept nogil:
    """As many as fit of: a plane, squares, products, and cubic terms."""
    cdef size_t linear, other, quadratic
    trend.terms = d + 1 if d < most else 0
    for linear in range(1, d + 1 if 2 * d < most else 0):
        add_polynomial(trend, linear, linear)
    for linear in range(1, d + 1 if (d + 1) * (d + 2) <= 2 * most else 0):
        for other in range(1, linear):
            add_polynomial(trend, linear, other)
    for quadratic in range(d + 1, trend.terms if (d + 1) * (d + 2) * (d + 3) <= 6 * most else 0):
        for other in range(1, <size_t>trend.factors[quadratic] + 1):
            add_polynomial(trend, quadratic, other)


cdef inline void choose_waves(Trend* trend, double day, double span, size_t most) noexcept nogil:
    """Of the day and the week, if the sites span three of them."""
    cdef double[5] per_day = [1, 2, 1 / 7.0, 2 / 7.0, 3 / 7.0]
    cdef size_t waves = 5 if span >= 21 * day else 2 if span >= 3 * day else 0, j
    waves = min(waves, most // 2)
    for j in range(waves):
        trend.frequencies[j] = per_day[j] / day
    trend.terms = 1 + 2 * waves if waves else 0


cdef inline void find_terms(
    const Trend* trend, const double* points, size_t count, double* table
) noexcept nogil:
    """A row of BATCH for each term."""
    cdef size_t d = trend.d, term, parent, factor, i
    cdef double* row
    cdef double low, scale
    cdef Phasor wave
    fill(table, count, 1)
    for term in range(1, trend.terms):
        row = table + term * BATCH
        if trend.box == NULL:
            scale = trend.frequencies[(term - 1) // 2]
            for i in range(count if term % 2 else 0):
                wave = phasor(points[i] * scale)
                row[i], row[BATCH + i] = wave.cosine, wave.sine
        elif term <= d:
            low = trend.box[term - 1].low
            scale = 2 / (trend.box[term - 1].high - low + 1e-300)
            for i in range(count):
                row[i] = (points[i * d + term - 1] - low) * scale - 1
        else:
            parent, factor = trend.parents[term] * BATCH, trend.factors[term] * BATCH
            for i in range(count):
                row[i] = table[parent + i] * table[factor + i]


cdef inline void add_moments(
    const Trend* trend, const double* points, const double* weights, size_t count, double* moments
) noexcept nogil:
    """Adds each term's weighted sum over the points."""
    cdef double[MAX_TERMS * BATCH] table
    cdef size_t batch, start, size, term
    for batch in range(ceil_div(count, BATCH)):
        start = batch * BATCH
        size = min(count - start, <size_t>BATCH)
        find_terms(trend, points + start * trend.d, size, table)
        for term in range(trend.terms):
            moments[term] += dot(&table[term * BATCH], weights + start, size)


cdef inline void box_means(const Trend* trend, double* means) noexcept nogil:
    """Of the polynomials over their box: only the constant and the squares are even."""
    cdef size_t term
    for term in range(trend.terms):
        means[term] = 1 / 3.0 if trend.d < term <= 2 * trend.d else term == 0


cdef inline void wave_means(const Trend* trend, Interval span, double* means) noexcept nogil:
    cdef double turns, damping
    cdef Phasor middle
    cdef size_t j
    means[0] = 1
    for j in range(trend.terms // 2):
        turns = (span.high - span.low) * trend.frequencies[j]
        damping = phasor(turns / 2).sine / (3.141592653589793 * turns)
        middle = phasor((span.low + span.high) / 2 * trend.frequencies[j])
        means[2 * j + 1], means[2 * j + 2] = damping * middle.cosine, damping * middle.sine


cdef inline void whiten(const Trend* trend, double* moments) noexcept nogil:
    """Turns moments of the terms into those of terms that are orthonormal over the sites."""
    cdef size_t terms = trend.terms, i
    for i in range(terms):
        moments[i] -= dot(trend.cholesky + i * terms, moments, i)
        moments[i] *= trend.cholesky[i * terms + i]


cdef inline void project(Trend* trend, const Sites* sites, double* moments) noexcept nogil:
    """Sets `fitted` to the combination of terms that has these moments over the sites."""
    cdef double[MAX_TERMS * BATCH] table
    cdef size_t terms = trend.terms, batch, start, size, term, i
    whiten(trend, moments)
    for term in range(terms - 1, -1, -1):
        moments[term] *= trend.cholesky[term * terms + term]
        for i in range(term):
            moments[i] -= trend.cholesky[term * terms + i] * moments[term]
    for batch in range(ceil_div(sites.count, BATCH)):
        start = batch * BATCH
        size = min(sites.count - start, <size_t>BATCH)
        find_terms(trend, sites.points + start * trend.d, size, table)
        fill(trend.fitted + start, size, 0)
        for term in range(terms):
            for i in range(size):
                trend.fitted[start + i] += moments[term] * table[term * BATCH + i]


cdef inline void fit_trend(Trend* trend, const Sites* sites) noexcept nogil:
    fill(trend.coefficients, trend.terms, 0)
    add_moments(trend, sites.points, sites.means, sites.count, trend.coefficients)
    project(trend, sites, trend.coefficients)
    # A trend that rests on a few wild rows is as much less sure as their residuals are larger.
    cdef double mean = sum_of(trend.fitted, sites.count) / sites.count, fit, residual
    cdef double fits = 1e-100, residuals = 1e-100, products = 0
    cdef size_t site
    for site in range(sites.count):
        fit, residual = trend.fitted[site] - mean, sites.means[site] - trend.fitted[site]
        fits += fit * fit
        residuals += residual * residual
        products += fit * fit * residual * residual
    trend.variance = (fits - 1e-100) / sites.count
    trend.scatter = (residuals - 1e-100) / (sites.count - trend.terms)
    # Waves are asked for more, as a few visits at odd hours may have been made because of y.
    trend.cost = (1.3 if trend.box != NULL else 2.2) * (trend.terms - 1.0) * max(
        1.0, sites.count * products / (fits * residuals)
    )


cdef inline double factor_products(Host* host, Trend* trend, const Sites* sites) noexcept nogil:
    """Drops terms that the sites hardly tell from earlier ones. Returns the least mean square."""
    cdef double[MAX_TERMS * BATCH] table
    cdef size_t terms = trend.terms, batch, start, size, i, j
    cdef double* matrix = take_doubles(host, terms * terms)
    cdef double* row
    # A twenty-fifth of what evenly spread sites leave to the last term.
    cdef double needed = (0.001 if trend.box != NULL else 0.02) * sites.count, least = 1, pivot
    trend.cholesky = matrix
    if host.status != OK:
        return 0
    fill(matrix, terms * terms, 0)
    for batch in range(ceil_div(sites.count, BATCH)):
        start = batch * BATCH
        if start % 65536 == 65536 - BATCH and stopped(host, 0):
            return 0
        size = min(sites.count - start, <size_t>BATCH)
        find_terms(trend, sites.points + start * trend.d, size, table)
        for i in range(terms):
            for j in range(i + 1):
                matrix[i * terms + j] += dot(&table[i * BATCH], &table[j * BATCH], size)
    for i in range(terms):
        row = matrix + i * terms
        for j in range(i):
            row[j] = (row[j] - dot(row, matrix + j * terms, j)) * matrix[j * terms + j]
        pivot = row[i] - dot(row, row, i)
        least = min(least, pivot / sites.count)
        row[i] = 1 / sqrt(pivot) if pivot > needed else 0
    return least


cdef inline void open_trend(
    Host* host, Trend* trend, const Sites* sites, const Interval* box, double day
) noexcept nogil:
    """Polynomials over `box`, or else waves if `day` is given, or else no trend."""
    cdef size_t most = min(sites.count // SITES_PER_TERM, <size_t>MAX_TERMS)
    trend.terms, trend.d, trend.box, trend.cost = 0, sites.d, box, 0
    if box != NULL:
        choose_polynomials(trend, sites.d, most)
    elif day > 0:
        choose_waves(trend, day, sites.points[sites.count - 1] - sites.points[0], 2 * most)
    if trend.terms > 0:
        trend.fitted = take_doubles(host, sites.count)
        factor_products(host, trend, sites)
