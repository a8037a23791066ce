# cython: cdivision=True
#
# The sums that one part's weights leave, and the components of variance that follow from them.

from libc.math cimport INFINITY, sqrt

from .problem cimport Answer


# With weights that sum to one, and y in the sites' unit. A *residual* is a site's error when it
# is predicted from the others.
cdef struct Sums:
    double value
    double weight_squares  # of the rows
    double site_squares
    double noise
    double interpolation
    double gap_squares  # of each gap's own share of that
    double places  # the sites whose residuals set the scale of those two
    double drift  # of weights times residuals
    double drift_squares
    double lean  # of residuals times how far a site's cell lies to one side of it
    double lean_squares
    double node_gaps  # the mean squared distance from a node to the nearest site
    double site_gaps  # the same from a site to the nearest other
    double offset  # of the weights' centre from the part's, on a line and in gaps


cdef inline Sums no_sums() noexcept nogil:
    return Sums(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)


cdef inline double fine_detail() noexcept nogil:
    """The share of the variogram at one gap that acts on a sum of residuals as noise does."""
    return 0.1


cdef inline double far_share() noexcept nogil:
    """The share of a gap's scale that comes from all the rows, as calm edges prove little."""
    return 0.3


cdef inline double beyond_chance(double total, double squares, double errors) noexcept nogil:
    """The share of a sum that so many standard errors cannot explain."""
    return max(0.0, 1 - errors * errors * squares / (total * total + 1e-300))


cdef inline double drift_share(const Sums* sums, double errors) noexcept nogil:
    """How much of the drift is the estimate's own bias, beyond so many standard errors.

    Leaving a site out opens a gap. Among random places such gaps are the usual ones, and on a grid
    they are far wider than any that a node meets.
    """
    cdef double likeness = min(1.5 * sums.node_gaps / (sums.site_gaps + 1e-300), 1.0)
    return likeness * beyond_chance(sums.drift, sums.drift_squares, errors)


cdef inline Answer components(const Sums* sums, double rows) noexcept nogil:
    """All but the support's. The bias has the sign of the drift."""
    # Sampling that follows y between the sites leaves more bias than their residuals can show.
    cdef double drift = 1.5 * drift_share(sums, 2) * sums.drift
    cdef double lean = 0.75 * beyond_chance(sums.lean, sums.lean_squares, 2) * sums.lean
    cdef double bias = sqrt(drift * drift + lean * lean)
    cdef double noise = max(sums.noise, 0.0), variance = noise + sums.interpolation + 1e-300
    # Satterthwaite's rule, as rows that share a site show their noise but not the gaps' cost.
    cdef double share = noise / variance, places = max(sums.places - 1, 1.0)
    rows = max(rows, places)
    cdef double freedom = 1 / (
        share * share / rows + (1 - share) * (1 - share) / places
        + sums.gap_squares / variance / variance / 8  # a gap's scale rests on about eight moves
    )
    freedom = min(freedom, rows) if freedom > 1 else 1
    return Answer(
        sums.value, sqrt(noise), sqrt(sums.interpolation), -bias if drift < 0 else bias, 0,
        freedom,
    )


cdef inline double standard_error(const Answer* answer) noexcept nogil:
    cdef double largest = max(answer.noise, answer.interpolation, answer.bias, answer.support)
    if not 0 < largest < INFINITY:
        return answer.noise + answer.interpolation + answer.bias + answer.support
    cdef double noise = answer.noise / largest, interpolation = answer.interpolation / largest
    cdef double bias = answer.bias / largest, support = answer.support / largest
    return largest * sqrt(
        noise * noise + interpolation * interpolation + bias * bias + support * support
    )
