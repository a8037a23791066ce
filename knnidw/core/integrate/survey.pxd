# cython: cdivision=True
#
# What the method knows of a sample, whether it lies on a line or in space.

from ..host cimport Host
from ..runtime.arrays cimport dot, sum_of
from .problem cimport FOLLOWS_Y, Problem, part_at
from .sites cimport Sites
from .trend cimport MAX_TERMS, Trend, whiten
from .variance cimport Sums, beyond_chance


cdef enum:
    FEW = 12  # sites, which are about as few as can show how y varies
    SLOPE_SITES = 512
    MAX_SLOPES = 8
    FARTHEST = 4  # times the rows' own range, beyond which they say nothing of a support

cdef struct Survey:
    Host* host
    const Problem* problem
    Sites sites
    Trend trend
    bint tails  # the rows thin out, so that the level of their bulk says little there
    bint designed  # the gaps were chosen to be narrow where y changes fast, so each counts as one
    double gap  # the typical one, in the sites' coordinates
    # Left by a pass over one column:
    double* rest  # the sites' means, less the trend
    double[MAX_SLOPES] slopes
    Sums* sums  # for each part
    double k  # about how many rows share a node's volume
    double* weights  # of the sites in the problem's `detail`, if it has one
    double* residuals
    double[MAX_TERMS] imbalance  # of the trend's terms under those weights


cdef inline bint is_refused(const Survey* survey, size_t part) noexcept nogil:
    return part_at(survey.problem, part).verdict > <int>FOLLOWS_Y


cdef inline void find_slopes(Survey* survey) noexcept nogil:
    """Of what is left of y, along each of the first columns, per gap and beyond chance."""
    cdef const Sites* sites = &survey.sites
    cdef size_t count = min(sites.count, <size_t>SLOPE_SITES), column, site, i
    cdef double[SLOPE_SITES] x, y
    cdef double x_mean, y_mean, squares, products, scatter
    for column in range(min(sites.d, <size_t>MAX_SLOPES)):
        for i in range(count):
            site = i * sites.count // count
            x[i] = (sites.points[site * sites.d + column] - sites.points[column]) / survey.gap
            y[i] = survey.rest[site]
        x_mean, y_mean = sum_of(x, count) / count, sum_of(y, count) / count
        for i in range(count):
            x[i], y[i] = x[i] - x_mean, y[i] - y_mean
        squares, products = dot(x, x, count) + 1e-300, dot(x, y, count)
        scatter = max(dot(y, y, count) - products * products / squares, 0.0) / (count - 1)
        survey.slopes[column] = beyond_chance(products, scatter * squares, 2) * products / squares


cdef inline void allow_for_slope(Sums* sums, double change) noexcept nogil:
    """Noise can hide a slope from the variogram, and it may go on where the rows do not."""
    sums.interpolation = max(sums.interpolation, change * change)


cdef inline void add_trend(
    Survey* survey, size_t part, double share, double* means, double* moments, double sparseness
) noexcept nogil:
    """Completes a part's sums, given the terms' means over it and their sums under its weights.

    `sparseness` is the share of the part that a typical empty ball takes up.
    """
    cdef const Trend* trend = &survey.trend
    cdef Sums* sums = survey.sums + part
    cdef size_t terms = trend.terms, i
    cdef double[MAX_TERMS] imbalance
    sums.value += share * dot(moments, trend.coefficients, terms)
    for i in range(terms):
        imbalance[i] = means[i] = share * (means[i] - moments[i])
    cdef double change = dot(means, trend.coefficients, terms)
    whiten(trend, means)
    whiten(trend, moments)
    # The trend is trusted only as far out as the sites are spread, in their standard deviations.
    cdef double leverage = dot(means, means, terms), beyond = leverage * survey.sites.count / 25
    cdef double trust = 1 / (1 + beyond * beyond)
    sums.value += trust * change
    for i in range(terms if <int>part == survey.problem.detail else 0):
        survey.imbalance[i] = trust * imbalance[i]
    sums.interpolation += (1 - trust) * (change * change + trend.variance) / 2
    # It is unsure too when its terms are many beside the separate places that it rests on.
    sums.interpolation += 3 * (trust * change) * (trust * change) * min(1.0, terms * sparseness)
    leverage *= trust * trust
    sums.interpolation += leverage * max(trend.scatter - sums.noise / sums.site_squares, 0.0)
    cdef double squares = leverage + 2 * trust * dot(means, moments, terms)
    cdef double growth = max(1 + squares / sums.site_squares, 0.5)
    sums.noise *= growth
    sums.weight_squares *= growth
