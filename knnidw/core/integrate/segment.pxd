# cython: cdivision=True
#
# The weights that one segment of a line gives to the sites in and around it.
#
# A long line is cut into segments that fit in the cache. Each hands out its own length and no
# other, so the weights always sum to the whole, and threads cannot change them.

from libc.math cimport sqrt

from ..host cimport Host, take_doubles
from ..runtime.arrays cimport Interval, count_below, dot, fill, sum_of
from .markov cimport Ladder, Stretch, build_ladder, conduct, rise, solve_ladder, step_over, stretch_of
from .sites cimport row_noise, rows_at
from .survey cimport FEW, Survey
from .trend cimport add_moments
from .variance cimport Sums, drift_share


cdef enum:
    SEGMENT = 2048  # sites at most
    MARGIN = 128  # on each side
    NEARBY = 6  # sites on each side, whose residuals set a site's scale
    ARRAYS = 19

cdef struct Segment:
    const Survey* survey
    size_t first  # of the sites, with the margin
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
    cdef size_t size = min(sites, <size_t>(SEGMENT + 2 * MARGIN)) + 2 * NEARBY
    cdef double* room = take_doubles(host, ARRAYS * size)
    if room == NULL:
        return
    segment.ladder = Ladder(
        0, 0, 0, room, &room[size], &room[2 * size], &room[3 * size], &room[4 * size],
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
    cdef double total, error, precision, pull
    solve_ladder(ladder, 0, count, ladder.leaks, segment.pulls)
    for i in range(count):
        segment.sources[i] = ladder.rows[i] * y[i]
    segment.pull = dot(ladder.rows, segment.pulls, count)
    segment.mean = dot(segment.sources, segment.pulls, count) / segment.pull
    cdef double mean = segment.mean, inverse_pull = 1 / segment.pull
    conduct(ladder, 0, count, segment.sources, segment.potentials)
    for i in range(count):
        total = ladder.rows[i] / (ladder.precisions[i] + ladder.rows[i])
        pull = ladder.rows[i] * segment.pulls[i]
        error = total * (ladder.precisions[i] * y[i] - segment.potentials[i]) - pull * mean
        precision = total * ladder.precisions[i] - pull * pull * inverse_pull
        segment.residuals[i] = error / precision
        misfits[i] = error * segment.residuals[i]


cdef inline double movement(const Segment* segment, size_t a, size_t b) noexcept nogil:
    """The squared change in y between two sites of the line, over its modelled variance."""
    cdef const Survey* survey = segment.survey
    cdef double gaps = abs(survey.sites.points[a] - survey.sites.points[b]) / survey.gap
    cdef double change = survey.rest[a] - survey.rest[b]
    return change * change / (
        1 / rows_at(&survey.sites, a) + 1 / rows_at(&survey.sites, b)
        + 2 * segment.ladder.sill * rise(step_over(gaps * segment.ladder.decay))
    )


cdef inline double scale_at_lag(
    const Segment* segment, size_t above, double lag, double nearby
) noexcept nogil:
    """How far y moves over `lag` on both sides of the wide gap below a site.

    Over one spacing a smooth y hardly moves, which says nothing of what an outage hides.
    """
    cdef const double* x = segment.survey.sites.points
    cdef size_t count = segment.survey.sites.count, left = max(above, <size_t>1) - 1
    cdef size_t right = min(above, count - 1), most = 4 if segment.survey.tails else count, next
    cdef double total = 3 * nearby, terms = 3, drift = 1
    if left < right:
        total, terms = total + movement(segment, left, right), terms + 1
    for _ in range(2):
        if above > 0 and left > 0:
            next = left - min(left, most)
            next += max(count_below(x + next, left - next, x[left] - lag), <size_t>1) - 1
            drift = max(1.0, lag / (x[left] - x[next])) if above == count else 1
            total, terms, left = total + drift * movement(segment, left, next), terms + 1, next
        if above < count and right < count - 1:
            next = right + 1 + count_below(x + right + 1, min(count - 1 - right, most) - 1, x[right] + lag)
            drift = max(1.0, lag / (x[next] - x[right])) if above == 0 else 1
            total, terms, right = total + drift * movement(segment, right, next), terms + 1, next
    return total / terms


cdef inline void find_scales(Segment* segment, double* padded, Interval reach) noexcept nogil:
    """From the misfits, which lie NEARBY places into `padded`. `reach` is the whole support."""
    cdef const Survey* survey = segment.survey
    cdef const double* x = survey.sites.points
    cdef size_t count = segment.ladder.count, last = survey.sites.count - 1, site, i, j
    cdef double wide = 4 * (x[last] - x[0]) / last, total, length
    fill(padded, NEARBY, 0)
    fill(padded + NEARBY + count, NEARBY, 0)
    for i in range(count):
        total = 0
        for j in range(2 * NEARBY + 1):
            total += padded[i + j]
        segment.scales[i] = total / (min(<int>i, <int>NEARBY) + min(<int>(count - i), NEARBY + 1))
    segment.mean_scale = sum_of(segment.scales, count) / count
    for i in range(count):
        segment.noise[i] = row_noise(&survey.sites, segment.first + i, segment.scales[i]) / segment.ladder.rows[i]
    segment.gap_scales[0], segment.gap_scales[count] = segment.scales[0], segment.scales[count - 1]
    for i in range(1, count):
        segment.gap_scales[i] = (segment.scales[i - 1] + segment.scales[i]) / 2
    for i in range(count + 1):
        site = segment.first + i
        # An end is half of a gap that is twice as wide.
        length = (
            2 * (x[0] - reach.low) if site == 0 else
            2 * (reach.high - x[last]) if site > last else x[site] - x[site - 1]
        )
        if length > wide:
            segment.gap_scales[i] = scale_at_lag(segment, site, 0.5 * length, segment.gap_scales[i])


cdef inline void open_segment(
    Segment* segment, const Survey* survey, size_t first, size_t end, double decay, double nugget,
    Interval reach,
) noexcept nogil:
    cdef Ladder* ladder = &segment.ladder
    cdef double per_gap = 1 / survey.gap
    cdef size_t i
    first, end = first - min(first, <size_t>MARGIN), min(end + MARGIN, survey.sites.count)
    segment.survey, segment.first = survey, first
    ladder.count, ladder.decay = end - first, decay
    ladder.sill = 1 / (nugget * rise(step_over(decay)))
    cdef const double* x = survey.sites.points + first
    for i in range(ladder.count):
        ladder.rows[i] = rows_at(&survey.sites, first + i)
    for i in range(ladder.count - 1):
        ladder.gaps[i] = (x[i + 1] - x[i]) * per_gap
    build_ladder(ladder)
    find_residuals(segment, segment.change + NEARBY)
    find_scales(segment, segment.change, reach)


cdef inline double add_stretch(
    Segment* segment, size_t above, double low, double high
) noexcept nogil:
    """Gives a stretch of the gap below a site to the sources, and returns its variance."""
    cdef const double* x = segment.survey.sites.points + segment.first
    cdef double gap = segment.survey.gap
    cdef size_t count = segment.ladder.count
    cdef Stretch stretch = stretch_of(
        &segment.ladder, (low - x[above - 1]) / gap if above > 0 else 1e100, (high - low) / gap,
        (x[above] - high) / gap if above < count else 1e100,
    )
    if above > 0:
        segment.sources[above - 1] += stretch.left
    if above < count:
        segment.sources[above] += stretch.right
    return stretch.variance * segment.gap_scales[above]


cdef inline void lay_sources(
    Segment* segment, Interval span, size_t first, size_t end, Sums* sums
) noexcept nogil:
    """The length that each site stands for before smoothing. Those from `first` to `end` are in."""
    cdef const Ladder* ladder = &segment.ladder
    cdef const double* x = segment.survey.sites.points + segment.first
    cdef double lean, leans = 0, squares = 0, cubes = 0
    cdef size_t i
    if first == end:
        sums.interpolation = add_stretch(segment, first, span.low, span.high)
        return
    for i in range(first + 1, end - 1):
        segment.sources[i] = ladder.halves[i - 1] + ladder.halves[i]
        lean = (ladder.gaps[i] - ladder.gaps[i - 1]) / 2 * segment.residuals[i]
        leans += lean
        squares += lean * lean
        cubes += ladder.gaps[i] * ladder.gaps[i] * ladder.gaps[i]
    if end - first > 1:
        segment.sources[first], segment.sources[end - 1] = ladder.halves[first], ladder.halves[end - 2]
    sums.lean, sums.lean_squares, sums.node_gaps = leans, squares, cubes / 12
    sums.interpolation = dot(ladder.bridges + first, segment.gap_scales + first + 1, end - first - 1)
    sums.interpolation += add_stretch(segment, first, span.low, x[first])
    sums.interpolation += add_stretch(segment, end, x[end - 1], span.high)


cdef inline double smoothing_variance(
    const Segment* segment, size_t first, size_t end, double to_mean
) noexcept nogil:
    """What it costs to move weight along the line and to the mean: the ladder's spent energy."""
    cdef const Ladder* ladder = &segment.ladder
    cdef double ground = to_mean / segment.pull, drop
    cdef double* energies = segment.change
    cdef size_t i
    for i in range(first, end):
        drop = segment.potentials[i] + ground * (segment.pulls[i] - 1)
        energies[i] = ladder.leaks[i] * drop * drop * segment.scales[i]
    for i in range(first + 1, end):
        drop = segment.potentials[i] - segment.potentials[i - 1]
        drop += ground * (segment.pulls[i] - segment.pulls[i - 1])
        energies[i] += drop * drop / ladder.resistances[i - 1] * segment.gap_scales[i]
    return sum_of(energies + first, end - first)


cdef inline void weigh_residuals(Segment* segment, size_t first, size_t end) noexcept nogil:
    """Sets `change` to the weights on y that give the sum of `sources` times the residuals."""
    cdef const Ladder* ladder = &segment.ladder
    cdef size_t i
    for i in range(first, end):
        segment.potentials[i] = segment.sources[i] * (1 + ladder.rows[i] / ladder.precisions[i])
    conduct(ladder, first, end, segment.potentials, segment.change)
    for i in range(first, end):
        segment.change[i] = segment.sources[i] - segment.change[i] / (1 + ladder.precisions[i] / ladder.rows[i])


cdef inline void measure_drift(Segment* segment, size_t first, size_t end, Sums* sums) noexcept nogil:
    cdef const Ladder* ladder = &segment.ladder
    cdef double detail = 0.1 * ladder.sill * rise(step_over(ladder.decay)), nearest
    cdef size_t count = end - first, i
    for i in range(first, end):
        segment.sources[i] = segment.weights[i]
    weigh_residuals(segment, first, end)
    for i in range(first, end):
        segment.change[i] *= segment.change[i]
        segment.sources[i] = segment.noise[i] + detail * segment.scales[i]
    for i in range(first + 1, end - 1):
        nearest = min(ladder.gaps[i - 1], ladder.gaps[i])
        segment.potentials[i] = nearest * nearest
    sums.drift = dot(segment.weights + first, segment.residuals + first, count)
    sums.drift_squares = dot(segment.change + first, segment.sources + first, count)
    sums.site_gaps = dot(segment.weights + first + 1, segment.potentials + first + 1, max(count, <size_t>2) - 2)


cdef inline void weigh_span(
    Segment* segment, Interval span, Sums* sums, double* moments, double* detail
) noexcept nogil:
    """Fills the sums, with weights that are lengths in typical gaps. The last two can be NULL."""
    cdef const Survey* survey = segment.survey
    cdef const Ladder* ladder = &segment.ladder
    cdef const double* x = survey.sites.points + segment.first
    cdef const double* y = survey.rest + segment.first
    cdef size_t inside = count_below(x, ladder.count, span.low), i
    cdef size_t beyond = count_below(x, ladder.count, span.high)
    cdef size_t reach = <size_t>min(FEW + 2 * survey.k, <double>MARGIN)
    cdef size_t first = inside - min(inside, reach), end = min(beyond + reach, ladder.count)
    cdef size_t count = end - first
    cdef double* weights = segment.weights
    cdef double length = (span.high - span.low) / survey.gap

    fill(segment.sources + first, count, 0)
    lay_sources(segment, span, inside, beyond, sums)
    cdef double to_mean = length - sum_of(segment.sources + first, count)
    to_mean += dot(segment.sources + first, segment.pulls + first, count)
    solve_ladder(ladder, first, end, segment.sources, segment.potentials)
    sums.interpolation += smoothing_variance(segment, first, end, to_mean)
    for i in range(first, end):
        weights[i] = ladder.rows[i] * segment.potentials[i]
    measure_drift(segment, first, end, sums)

    # The bias correction adds the weighted residuals, each as far as smoothing left it unheard.
    for i in range(first, end):
        segment.sources[i] = weights[i] * ladder.precisions[i] / (ladder.precisions[i] + ladder.rows[i])
    weigh_residuals(segment, first, end)
    to_mean = max(to_mean - dot(weights + first, segment.pulls + first, count), 0.0) / segment.pull
    for i in range(first, end):
        weights[i] = max(weights[i] + segment.change[i] + to_mean * ladder.rows[i] * segment.pulls[i], 0.0)
        segment.sources[i] = ladder.rows[i] * segment.pulls[i]
    cdef double farther = 0  # the mean's weight on the sites out of reach
    if count < ladder.count:
        farther = max(to_mean * (segment.pull - sum_of(segment.sources + first, count)), 0.0)
        sums.value = to_mean * (segment.pull * segment.mean - dot(segment.sources + first, y + first, count))
        sums.interpolation += farther * to_mean * segment.mean_scale
    cdef double scale = max(length - farther, 0.0) / (sum_of(weights + first, count) + 1e-300)
    for i in range(first, end):
        weights[i] *= scale
        segment.sources[i] = weights[i] * weights[i]
        segment.change[i] = segment.sources[i] / ladder.rows[i]
    sums.value += dot(weights + first, y + first, count)
    sums.noise = dot(segment.sources + first, segment.noise + first, count)
    sums.site_squares = sum_of(segment.sources + first, count) + farther * farther / ladder.count
    sums.weight_squares = sum_of(segment.change + first, count) + farther * farther / ladder.count
    sums.places = beyond - inside
    if moments == NULL and detail == NULL:
        return
    if farther > 0:
        for i in range(ladder.count):
            weights[i] = weights[i] if first <= i < end else to_mean * ladder.rows[i] * segment.pulls[i]
        first, count = 0, ladder.count
    if moments != NULL:
        add_moments(&survey.trend, x + first, weights + first, count, moments)
    for i in range(first, first + count if detail != NULL else 0):
        detail[segment.first + i] += weights[i]
        survey.residuals[segment.first + i] = segment.residuals[i]
