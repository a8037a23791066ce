# cython: cdivision=True
#
# One segment of a line, with its ladder, its residuals and the scale of y's variation along it.
#
# A long line is cut into segments that fit in the cache. Each hands out its own length and no
# other (span.pxd), so the weights always sum to the whole, and threads cannot change them.

from .. cimport simd
from ..host cimport Host, take_doubles
from ..runtime.arrays cimport Interval, dot, fill, sum_of
from ..simd cimport Vec, add, div, load, mul, splat, store, sub
from .markov cimport Ladder, build_ladder, conduct, rise, solve_ladder, step_over
from .sites cimport row_noise, rows_at
from .survey cimport Survey
from .variance cimport beyond_chance, far_share


cdef enum:
    SEGMENT = 2048  # sites at most
    MARGIN = 128  # on each side
    NEARBY = 6  # sites on each side, whose residuals set a site's scale
    ARRAYS = 19

cdef struct Segment:
    const Survey* survey
    size_t first  # of the sites, with the margin
    size_t own_count  # without it
    Ladder ladder
    double* pulls  # the mean's share in each site's smoothed value
    double pull  # their sum over the rows, which is the mean's precision
    double mean
    double mean_scale
    double* residuals
    double* scales  # observed over modelled variance, around each site
    double* gap_scales  # the same for the gap before each site, and after the last
    double* sources
    double* potentials
    double* weights
    double* change
    double* noise  # the variance of a site's mean


cdef inline void take_segment_room(Host* host, Segment* segment, size_t sites) noexcept nogil:
    # An odd number of cache lines, so that the arrays use different cache sets.
    cdef size_t size = 8 * (min(sites, <size_t>(SEGMENT + 2 * MARGIN)) // 8 + 4 | 1)
    cdef double* room = take_doubles(host, ARRAYS * size)
    if room == NULL:
        return
    segment.ladder = Ladder(
        0, 0, 0, False, room, &room[size], &room[2 * size], &room[3 * size], &room[4 * size],
        &room[5 * size], &room[6 * size], &room[7 * size], &room[8 * size], &room[9 * size],
    )
    segment.pulls, segment.residuals = room + 10 * size, room + 11 * size
    segment.scales, segment.gap_scales = room + 12 * size, room + 13 * size
    segment.sources, segment.potentials = room + 14 * size, room + 15 * size
    segment.weights, segment.change = room + 16 * size, room + 17 * size
    segment.noise = room + 18 * size


cdef inline void find_residuals(Segment* segment, double* misfits) noexcept nogil:
    """A misfit is a squared residual over its modelled variance."""
    cdef const Ladder* ladder = &segment.ladder
    cdef const double* y = segment.survey.rest + segment.first
    cdef size_t count = ladder.count, i
    cdef Vec rows, others, heard, pull, error, residual
    solve_ladder(ladder, 0, count, ladder.leaks, segment.pulls)
    for i in range(count):
        segment.sources[i] = ladder.rows[i] * y[i]
    segment.pull = dot(ladder.rows, segment.pulls, count)
    segment.mean = dot(segment.sources, segment.pulls, count) / segment.pull
    cdef Vec mean = splat(segment.mean), inverse_pull = splat(1 / segment.pull)
    conduct(ladder, 0, count, segment.sources, segment.potentials)
    for i in range(0, count, 8):
        rows, others = load(ladder.rows + i), load(ladder.precisions + i)
        heard = div(rows, add(others, rows))
        pull = mul(rows, load(segment.pulls + i))
        error = sub(mul(others, simd.load_first(y + i, count - i, 0)), load(segment.potentials + i))
        error = sub(mul(error, heard), mul(pull, mean))
        residual = div(error, sub(mul(heard, others), mul(mul(pull, pull), inverse_pull)))
        store(segment.residuals + i, residual)
        store(misfits + i, mul(error, residual))


cdef inline double movement(const Segment* segment, size_t a, size_t b) noexcept nogil:
    """The squared change in y between two sites of the line, over its modelled variance."""
    cdef const Survey* survey = segment.survey
    cdef double gaps = abs(survey.sites.points[a] - survey.sites.points[b]) / survey.gap
    cdef double change = survey.rest[a] - survey.rest[b]
    return change * change / (
        1 / rows_at(&survey.sites, a) + 1 / rows_at(&survey.sites, b)
        + 2 * segment.ladder.sill * rise(step_over(gaps * segment.ladder.decay))
    )


cdef inline size_t site_at_lag(
    const Survey* survey, size_t site, int direction, double lag
) noexcept nogil:
    """The first that far away, or the last on that side. A tail's walk stops short of the bulk."""
    cdef const double* x = survey.sites.points + site
    cdef int most = <int>(site if direction < 0 else survey.sites.count - 1 - site), steps = 0
    if survey.tails:
        most = min(most, 4)
    while steps < most and abs(x[steps * direction] - x[0]) < lag:
        steps += 1
    return <int>site + steps * direction


cdef inline double scale_at_lag(
    const Segment* segment, size_t above, double length, double nearby
) noexcept nogil:
    """How far y moves over about half of the wide gap below a site, on both sides of it.

    Over one spacing a smooth y hardly moves, which says nothing of what an outage hides.
    """
    cdef const Survey* survey = segment.survey
    cdef const double* x = survey.sites.points
    cdef bint at_end = above == 0 or above == survey.sites.count
    cdef double total = nearby, terms = 1, lag, drift
    cdef size_t side, step, site, next
    for side in range(<size_t>(above == 0), 1 + <size_t>(above < survey.sites.count)):
        site = above + side - 1
        for step in range(2):
            # Unlike each other, so that they cannot all be a whole number of y's cycles.
            lag = length * (0.33 + 0.13 * side + 0.27 * step)
            next = site_at_lag(survey, site, 1 if side else -1, lag)
            if next != site:  # beyond an end, a move over less than the lag may go on as a slope
                drift = max(1.0, lag / abs(x[next] - x[site])) if at_end else 1
                total, terms, site = total + drift * movement(segment, site, next), terms + 1, next
    return total / terms


cdef inline double hidden_noise(const Segment* segment) noexcept nogil:
    """The share of the residuals' variance that is noise, though the fit took it for a walk.

    A steep y on a grid has that effect. Neighbouring residuals then have a correlation of -2/3,
    while a walk's have -1/2 at the least.
    """
    cdef const double* residuals = segment.residuals
    cdef double* scaled = segment.sources
    cdef size_t count = segment.ladder.count, i
    for i in range(count):
        scaled[i] = residuals[i] / (segment.scales[i] + 1e-6 * segment.mean_scale + 1e-300)
    cdef double squares = dot(scaled, residuals, count) + 1e-300
    cdef double products = dot(scaled, residuals + 1, count - 1)
    cdef double excess = max(-4 * products / squares - 2, 0.0)
    return min(excess, 2 / 3.0) * beyond_chance(excess, 8.0 / count, 1.5)


cdef inline void find_scales(Segment* segment, double* padded, Interval reach) noexcept nogil:
    """From the misfits, which lie NEARBY places into `padded`. `reach` is the whole support."""
    cdef const Survey* survey = segment.survey
    cdef const double* x = survey.sites.points
    cdef size_t count = segment.ladder.count, last = survey.sites.count - 1, site, i, j
    cdef double wide = 4 * (x[last] - x[0]) / last, length, noise
    cdef int side = 1 if survey.designed else <int>NEARBY  # a design's few sites differ greatly
    cdef Vec total
    fill(padded, NEARBY, 0)
    fill(padded + NEARBY + count, NEARBY + 8, 0)
    for i in range(0, count, 8):
        total = splat(0)
        for j in range(<size_t>(NEARBY - side), <size_t>(NEARBY + side + 1)):
            total = add(total, load(padded + i + j))
        store(segment.scales + i, total)
    for i in range(count):
        segment.scales[i] /= min(<int>i, side) + min(<int>count - <int>i, side + 1)
    segment.mean_scale = sum_of(segment.scales, count) / count
    cdef double hidden = 0.8 * hidden_noise(segment)  # the rest counts as the walk's error
    for i in range(count):
        segment.noise[i] = segment.scales[i] * (1 + hidden / segment.ladder.precisions[i])
    for i in range(count if survey.sites.scatter != NULL else 0):
        # A site's rows cannot show an error that they share.
        noise = row_noise(&survey.sites, segment.first + i, segment.noise[i])
        segment.noise[i] = max(noise, segment.noise[i]) / segment.ladder.rows[i]
    segment.gap_scales[0], segment.gap_scales[count] = segment.scales[0], segment.scales[count - 1]
    for i in range(1, count):
        segment.gap_scales[i] = (segment.scales[i - 1] + segment.scales[i]) / 2
    for i in range(0 if survey.designed else count + 1):
        site = segment.first + i
        # An end is half of a gap that is twice as wide.
        length = (
            2 * (x[0] - reach.low) if site == 0 else
            2 * (reach.high - x[last]) if site > last else x[site] - x[site - 1]
        )
        if length > wide:
            segment.gap_scales[i] = scale_at_lag(segment, site, length, segment.gap_scales[i])
    for i in range(0 if survey.tails or survey.designed else count + 1):
        segment.gap_scales[i] += far_share() * (segment.mean_scale - segment.gap_scales[i])


cdef inline void open_segment(
    Segment* segment, const Survey* survey, size_t first, size_t end, double decay, double nugget,
    Interval reach,
) noexcept nogil:
    cdef Ladder* ladder = &segment.ladder
    cdef double per_gap = 1 / survey.gap
    cdef size_t i
    segment.own_count = end - first
    first, end = first - min(first, <size_t>MARGIN), min(end + MARGIN, survey.sites.count)
    segment.survey, segment.first = survey, first
    ladder.count, ladder.decay, ladder.by_rank = end - first, decay, survey.designed
    ladder.sill = 1 / (nugget * rise(step_over(decay)))
    cdef const double* x = survey.sites.points + first
    for i in range(ladder.count):
        ladder.rows[i] = rows_at(&survey.sites, first + i)
    for i in range(ladder.count - 1):
        ladder.gaps[i] = (x[i + 1] - x[i]) * per_gap
    build_ladder(ladder)
    find_residuals(segment, segment.change + NEARBY)
    find_scales(segment, segment.change, reach)
