# cython: cdivision=True
#
# The weights that a span of a segment gives to the sites in and around it.

from ..runtime.arrays cimport Interval, count_below, dot, fill, sum_of
from .markov cimport Ladder, Stretch, conduct, rise, solve_ladder, step_over, stretch_of
from .segment cimport MARGIN, Segment
from .survey cimport FEW, Survey
from .trend cimport add_moments
from .variance cimport Sums, fine_detail


cdef inline void add_gap(Sums* sums, double variance) noexcept nogil:
    sums.interpolation += variance
    sums.gap_squares += variance * variance


cdef inline double add_stretch(
    Segment* segment, size_t above, double low, double high
) noexcept nogil:
    """Gives a stretch of the gap below a site to the sources, and returns its variance."""
    cdef const double* x = segment.survey.sites.points + segment.first
    cdef double gap = segment.survey.gap
    cdef size_t count = segment.ladder.count
    cdef Stretch stretch = stretch_of(
        &segment.ladder, min(max(above, <size_t>1), count - 1) - 1,
        (low - x[above - 1]) / gap if above > 0 else 1e100, (high - low) / gap,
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
        add_gap(sums, add_stretch(segment, first, span.low, span.high))
        return
    for i in range(first + 1, end - 1):
        segment.sources[i] = ladder.halves[i - 1] + ladder.halves[i]
        lean = (ladder.gaps[i] - ladder.gaps[i - 1]) / 2 * segment.residuals[i]
        leans += lean
        squares += lean * lean
        cubes += ladder.gaps[i] * ladder.gaps[i] * ladder.gaps[i]
    if end - first > 1:
        segment.sources[first] = ladder.halves[first]
        segment.sources[end - 1] = ladder.halves[end - 2]
    sums.lean, sums.lean_squares, sums.node_gaps = leans, squares, cubes / 12
    cdef double* variances = segment.change
    for i in range(end - first - 1):
        variances[i] = ladder.bridges[first + i] * segment.gap_scales[first + i + 1]
    sums.interpolation = sum_of(variances, end - first - 1)
    sums.gap_squares = dot(variances, variances, end - first - 1)
    add_gap(sums, add_stretch(segment, first, span.low, x[first]))
    add_gap(sums, add_stretch(segment, end, x[end - 1], span.high))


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
    cdef double heard
    cdef size_t i
    for i in range(first, end):
        segment.potentials[i] = segment.sources[i] * (1 + ladder.rows[i] / ladder.precisions[i])
    conduct(ladder, first, end, segment.potentials, segment.change)
    for i in range(first, end):
        heard = ladder.rows[i] / (ladder.rows[i] + ladder.precisions[i])
        segment.change[i] = segment.sources[i] - heard * segment.change[i]


cdef inline void measure_drift(
    Segment* segment, size_t first, size_t end, size_t inside, size_t beyond, Sums* sums
) noexcept nogil:
    cdef const Ladder* ladder = &segment.ladder
    cdef double detail = fine_detail() * ladder.sill * rise(step_over(ladder.decay)), nearest
    cdef size_t count = end - first, i
    for i in range(first, end):
        segment.sources[i] = segment.weights[i]
    # Each site's own cell shows how often such a y was sampled, which smoothed weights hide.
    for i in range(inside + 1, max(beyond, <size_t>1) - 1):
        segment.sources[i] = (ladder.gaps[i - 1] + ladder.gaps[i]) / 2
    sums.drift = dot(segment.sources + first, segment.residuals + first, count)
    weigh_residuals(segment, first, end)
    for i in range(first, end):
        segment.change[i] *= segment.change[i]
        segment.sources[i] = segment.noise[i] + detail * segment.scales[i]
    for i in range(first + 1, end - 1):
        nearest = min(ladder.gaps[i - 1], ladder.gaps[i])
        segment.potentials[i] = nearest * nearest
    sums.drift_squares = dot(segment.change + first, segment.sources + first, count)
    sums.site_gaps = dot(
        segment.weights + first + 1, segment.potentials + first + 1, max(count, <size_t>2) - 2
    )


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
    cdef double length = (span.high - span.low) / survey.gap, unheard

    fill(segment.sources + first, count, 0)
    lay_sources(segment, span, inside, beyond, sums)
    cdef double to_mean = length - sum_of(segment.sources + first, count)
    to_mean += dot(segment.sources + first, segment.pulls + first, count)
    solve_ladder(ladder, first, end, segment.sources, segment.potentials)
    sums.interpolation += smoothing_variance(segment, first, end, to_mean)
    for i in range(first, end):
        weights[i] = ladder.rows[i] * segment.potentials[i]
    if survey.designed:  # such times follow y on purpose
        sums.lean = 0
    else:
        measure_drift(segment, first, end, inside, beyond, sums)

    # The bias correction adds the weighted residuals, each as far as smoothing left it unheard.
    for i in range(first, end):
        unheard = ladder.precisions[i] / (ladder.precisions[i] + ladder.rows[i])
        segment.sources[i] = weights[i] * unheard
    weigh_residuals(segment, first, end)
    to_mean = max(to_mean - dot(weights + first, segment.pulls + first, count), 0.0) / segment.pull
    for i in range(first, end):
        weights[i] = max(
            weights[i] + segment.change[i] + to_mean * ladder.rows[i] * segment.pulls[i], 0.0
        )
        segment.sources[i] = ladder.rows[i] * segment.pulls[i]
    cdef double farther = 0  # the mean's weight on the sites out of reach
    if count < ladder.count:
        farther = max(to_mean * (segment.pull - sum_of(segment.sources + first, count)), 0.0)
        sums.value = segment.pull * segment.mean - dot(segment.sources + first, y + first, count)
        sums.value *= to_mean
    cdef double scale = max(length - farther, 0.0) / (sum_of(weights + first, count) + 1e-300)
    for i in range(first, end):
        weights[i] *= scale
        segment.sources[i] = weights[i] * weights[i]
        segment.change[i] = segment.sources[i] / ladder.rows[i]
    sums.value += dot(weights + first, y + first, count)
    cdef double middle = span.low / 2 + span.high / 2, per_gap = 1 / survey.gap
    for i in range(first, end):
        segment.potentials[i] = (x[i] - middle) * per_gap
    sums.offset = dot(weights + first, segment.potentials + first, count)
    sums.places = beyond - inside
    # The mean's weights reach into the margins, where they add to the next segments' own.
    cdef double margins = 2.0 * (ladder.count - segment.own_count) / ladder.count
    cdef double spread = to_mean * segment.pull / length
    cdef double overlap = 1 + margins * spread * sums.places / segment.own_count
    cdef double far_squares = farther * to_mean * segment.pull / ladder.count
    sums.noise = overlap * dot(segment.sources + first, segment.noise + first, count)
    sums.site_squares = overlap * (sum_of(segment.sources + first, count) + far_squares)
    sums.weight_squares = overlap * (sum_of(segment.change + first, count) + far_squares)
    if moments == NULL and detail == NULL:
        return
    if farther > 0:
        for i in range(ladder.count):
            if not first <= i < end:
                weights[i] = to_mean * ladder.rows[i] * segment.pulls[i]
        first, count = 0, ladder.count
    if moments != NULL:
        add_moments(&survey.trend, x + first, weights + first, count, moments)
    for i in range(first, first + count if detail != NULL else 0):
        detail[segment.first + i] += weights[i]
        survey.residuals[segment.first + i] = segment.residuals[i]
