# cython: cdivision=True
#
# Where the support of one column ends, and where it has holes, if the caller does not say.

from libc.math cimport INFINITY, ldexp, sqrt

from ..runtime.arrays cimport Interval
from ..runtime.elementary cimport exponential, logarithm
from .sites cimport Sites, keep_sites, row_total, rows_at


cdef enum:
    MAX_HOLES = 4  # if more gaps are as wide, they are the usual ones between clusters
    MAX_STRAYS = 3  # sites at each end
    OUTER = 16  # gaps, among which thinning shows

# A length that may or may not belong to the support, near the sites from `first` to `end`.
cdef struct Guess:
    double error
    size_t first
    size_t end

cdef struct Ends:
    Interval bounds
    double closed  # the length of the holes, which are taken out of the sites' positions
    size_t strays  # rows
    size_t guess_count
    Guess[MAX_HOLES + 2] guesses

cdef struct WideGaps:
    double[MAX_HOLES + 1] widths  # descending
    size_t[MAX_HOLES + 1] sites  # below each
    bint designed
    size_t trend  # how many more gaps widen than narrow, or the reverse


cdef inline WideGaps survey_gaps(const Sites* sites) noexcept nogil:
    """Gaps that mostly widen, or mostly narrow, were set by design, as for blood samples."""
    cdef const double* x = sites.points
    cdef WideGaps wide
    cdef size_t rises = 0, falls = 0, i, j
    cdef double gap
    for j in range(<size_t>MAX_HOLES + 1):
        wide.widths[j], wide.sites[j] = 0, 0
    for i in range(1, sites.count - 1):
        rises += x[i + 1] - x[i] > 1.4 * (x[i] - x[i - 1])
        falls += x[i] - x[i - 1] > 1.4 * (x[i + 1] - x[i])
    wide.trend = max(rises, falls) - min(rises, falls)
    wide.designed = wide.trend >= max(2 * min(rises, falls), <size_t>2) + sites.count // 16
    for i in range(sites.count - 1):
        gap, j = x[i + 1] - x[i], MAX_HOLES + 1
        while j > 0 and gap > wide.widths[j - 1]:
            if j <= MAX_HOLES:
                wide.widths[j], wide.sites[j] = wide.widths[j - 1], wide.sites[j - 1]
            j -= 1
            wide.widths[j], wide.sites[j] = gap, i
    return wide


cdef inline double hole_width(const WideGaps* wide, size_t count) noexcept nogil:
    """Beyond which a gap is more likely a hole than not. Few sites leave more to chance."""
    if wide.designed:
        return 12 * wide.widths[1]
    return wide.widths[min(<size_t>MAX_HOLES, (count - 1) // 2)] * (3.7 + 6 / logarithm(count))


cdef inline void add_guess(Ends* ends, double error, size_t middle, size_t count) noexcept nogil:
    ends.guesses[ends.guess_count] = Guess(
        error, max(middle, <size_t>4) - 4, min(middle + 4, count)
    )
    ends.guess_count += 1


cdef inline double inward(const Sites* sites, bint upper, size_t rank) noexcept nogil:
    """How far the site of this rank from one end lies from it."""
    if upper:
        return sites.points[sites.count - 1] - sites.points[sites.count - 1 - rank]
    return sites.points[rank] - sites.points[0]


cdef inline double guess_end(
    Ends* ends, const Sites* sites, bint upper, double hole
) noexcept nogil:
    """How far the support goes on: one spacing among random sites, and half a step on a grid."""
    cdef size_t last = sites.count - 1, outer = min(<size_t>OUTER, sites.count // 2), rank
    cdef size_t gaps = max(outer, min(last // 8, <size_t>1024)), inner = min(5 * outer, last)
    cdef double unit = inward(sites, upper, gaps), length = 0, squares = 0, rows = 0, gap
    cdef double row_squares = 0, count
    for rank in range(gaps):
        gap = inward(sites, upper, rank + 1) - inward(sites, upper, rank)
        gap = gap / unit if gap < hole else 0
        length += gap
        squares += gap * gap
        count = rows_at(sites, last - 1 - rank if upper else rank + 1)
        rows, row_squares = rows + count / gaps, row_squares + count * count / gaps
    cdef double reach = unit * squares / (2 * length + 1e-300)
    cdef double variance = max(0.0, 2 - length * length / (gaps * squares + 1e-300) * 2)
    # Where x was rounded, the rows at the last level tell how much of its cell is in the support.
    cdef double filled = min(max(2 * rows_at(sites, last if upper else 0) / rows - 1, 0.0), 1.0)
    variance += max(row_squares / (rows * rows) - 1, 0.0)
    # Where the sites thin out, the edge may lie as far beyond them as the outer ones are spread.
    cdef double span = inward(sites, upper, outer), taper = 0
    if inner > outer and span < hole * outer:
        taper = span * (inner - outer) / (outer * (inward(sites, upper, inner) - span)) - 1.2
        taper = min(max(taper, 0.0), 3.0)
    add_guess(
        ends, reach * sqrt(variance) + span * taper * 0.45, last + 1 if upper else 0, last + 1
    )
    return reach * filled


cdef inline void drop_strays(Ends* ends, Sites* sites, Interval stated, size_t d) noexcept nogil:
    """A few sites that a hole cuts off at an unknown end."""
    cdef WideGaps wide = survey_gaps(sites)
    cdef double hole = hole_width(&wide, sites.count), rest = inward(sites, False, sites.count - 1)
    cdef size_t first = 0, end = sites.count, most = min(<size_t>MAX_STRAYS, end // 8), above, j
    for j in range(<size_t>MAX_HOLES):
        rest -= wide.widths[j]
    if d > 1:  # the tip of a shape is sparse in one column, but no farther out than rows lie apart
        hole = max(hole, 3 * rest * exponential(-logarithm(row_total(sites)) / d))
    for j in range(<size_t>MAX_HOLES):
        above = wide.sites[j] + 1
        if wide.widths[j] > hole and above <= most and stated.low == -INFINITY:
            first = max(first, above)
        if wide.widths[j] > hole and sites.count - above <= most and stated.high == INFINITY:
            end = min(end, above)
    ends.strays = row_total(sites)
    keep_sites(sites, first, end)
    ends.strays -= row_total(sites)


cdef inline void close_holes(Ends* ends, Sites* sites, WideGaps* wide, double hole) noexcept nogil:
    """Shrinks each wide gap by the chance that it is a hole, at most to two ordinary gaps."""
    cdef double* x = sites.points
    cdef double odds, chance, ordinary, cut
    cdef size_t below, first, last, j, i
    for j in range(<size_t>MAX_HOLES):
        odds = min(wide.widths[j] / hole, 1e6)
        odds *= odds
        odds *= odds
        chance, below = 1 - 1 / (1 + odds * odds), wide.sites[j]
        if chance < 1e-3:
            return
        first, last = max(below, <size_t>OUTER) - OUTER, min(below + 1 + OUTER, sites.count - 1)
        ordinary = 0
        for i in range(first, last):
            ordinary += x[i + 1] - x[i] if x[i + 1] - x[i] < wide.widths[j] / 2 else 0
        ordinary /= last - first - 1
        cut = chance * max(wide.widths[j] - 2 * ordinary - 1e-9 * wide.widths[j], 0.0)
        for i in range(below + 1, sites.count):
            x[i] = max(x[i] - cut, x[below])
        ends.closed += cut
        add_guess(
            ends, sqrt(chance) * (sqrt(1 - chance) * wide.widths[j] + 1.4 * ordinary), below + 1,
            sites.count,
        )


cdef inline void find_ends(Ends* ends, Sites* sites, Interval stated, size_t d) noexcept nogil:
    """For one of d columns, with two or more sites, and a stated bound that is infinite."""
    ends.closed, ends.guess_count = 0, 0
    drop_strays(ends, sites, stated, d)
    cdef WideGaps wide = survey_gaps(sites)
    cdef double hole = hole_width(&wide, sites.count), error
    cdef size_t last = sites.count - 1
    ends.bounds = stated
    if stated.low == -INFINITY:
        ends.bounds.low = sites.points[0]
    if stated.high == INFINITY:
        ends.bounds.high = sites.points[sites.count - 1]
    if wide.designed:  # unless chance made a few gaps look so
        error = ldexp(inward(sites, False, last) / last, 2 - <int>min(wide.trend, <size_t>60))
        if stated.low == -INFINITY:
            add_guess(ends, error, 0, last + 1)
        if stated.high == INFINITY:
            add_guess(ends, error, last + 1, last + 1)
        return
    if d == 1:
        close_holes(ends, sites, &wide, hole)
    else:  # holes are the hull's business
        hole = INFINITY
    if stated.low == -INFINITY:
        ends.bounds.low -= guess_end(ends, sites, False, hole)
    if stated.high == INFINITY:
        ends.bounds.high += guess_end(ends, sites, True, hole)
